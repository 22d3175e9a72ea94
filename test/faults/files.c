#define _POSIX_C_SOURCE 200809L
#include "files.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef TEST_DIRECTORY
#define TEST_DIRECTORY "test"
#endif

enum { LONGEST_TEXT = 1 << 20 };

static void require(bool condition, const char *name) {
  if (condition)
    return;
  fprintf(stderr, "cannot read %s\n", name);
  abort();
}

static char *find_files(const char *name, glob_t *found) {
  char pattern[4096], *text = calloc(1, LONGEST_TEXT);
  snprintf(pattern, sizeof pattern, "%s/%s%s", TEST_DIRECTORY, name,
           strchr(name, '.') ? "" : "/*.sql");
  require(text && glob(pattern, 0, NULL, found) == 0, pattern);
  return text;
}

char *read_test_file(const char *name) {
  glob_t found;
  size_t size = 0;
  char *text = find_files(name, &found);
  for (int basic = 1; basic >= 0; basic--) {
    for (size_t i = 0; i < found.gl_pathc; i++) {
      if ((strstr(found.gl_pathv[i], "/basic.sql") != NULL) != basic)
        continue;
      FILE *file = fopen(found.gl_pathv[i], "rb");
      require(file, found.gl_pathv[i]);
      size += fread(text + size, 1, LONGEST_TEXT - size, file);
      require(fclose(file) == 0 && size < LONGEST_TEXT, found.gl_pathv[i]);
    }
  }
  globfree(&found);
  return text;
}

static void split_lines(const char *name, script_list *list) {
  int count = 0;
  for (char *line = strtok(list->text, "\n"); line; line = strtok(NULL, "\n")) {
    require(count < MOST_SCRIPTS - 1, name);
    if (strncmp(line, "--", 2) != 0)
      list->lines[count++] = line;
  }
  list->lines[count] = NULL;
}

static const char *subject;

bool choose_subject(int argc, char **argv) {
  if (argc < 2)
    return false;
  glob_t found;
  char name[256];
  snprintf(name, sizeof name, "faults/*/%s.sql", subject = argv[1]);
  free(find_files(name, &found)); /* or a misspelt subject would pass */
  globfree(&found);
  return true;
}

static char *read_subject_file(const char *directory) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s/%s.sql", TEST_DIRECTORY, directory, subject);
  char *text =
      access(path, F_OK) == 0 ? read_test_file(path + sizeof TEST_DIRECTORY) : calloc(1, 1);
  require(text, path);
  return text;
}

void read_scripts(const char *name, script_list *list) {
  list->text = subject ? read_subject_file(name) : read_test_file(name);
  split_lines(name, list);
}

void list_test_files(const char *directory, script_list *list) {
  glob_t found;
  char *end = list->text = find_files(directory, &found);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    const char *name = strrchr(found.gl_pathv[i], '/') + 1;
    end += snprintf(end, 256, "%.*s\n", (int)(strlen(name) - strlen(".sql")), name);
  }
  globfree(&found);
  split_lines(directory, list);
}

FILE *open_temporary_file(char path[TEMPORARY_PATH_SIZE]) {
  const char *directory = getenv("TMPDIR");
  snprintf(path, TEMPORARY_PATH_SIZE, "%s/tensor-test-XXXXXX", directory ? directory : "/tmp");
  int descriptor = mkstemp(path);
  FILE *file = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
  require(file, path);
  return file;
}
