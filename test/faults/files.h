/* Reads the tests' SQL files. A file that is missing or too long stops the program. */
#ifndef FAULTS_FILES_H
#define FAULTS_FILES_H

#include <stdbool.h>
#include <stdio.h>

enum { MOST_SCRIPTS = 1024, TEMPORARY_PATH_SIZE = 512 };

typedef struct script_list {
  char *text;
  const char *lines[MOST_SCRIPTS]; /* NULL after the last */
} script_list;

/* `name` is relative to test/. A directory stands for its .sql files, basic.sql first and then by
 * name, so each subject has its own. Free the text. */
char *read_test_file(const char *name);
/* A test's one argument, if it has any, names a subject. From then on read_scripts takes only that
 * subject's file of a directory, and no scripts if there is none. False without an argument. */
bool choose_subject(int argc, char **argv);
/* One script to a line, less comments and empty lines. Free list->text. */
void read_scripts(const char *name, script_list *list);
/* The names of a directory's .sql files, without that ending. Free list->text. */
void list_test_files(const char *directory, script_list *list);
/* Makes an empty file, which the caller is to close and remove. */
FILE *open_temporary_file(char path[TEMPORARY_PATH_SIZE]);

#endif
