/* The fuzz target `pages`, whose input damages a database file. */
#ifndef FUZZ_DAMAGE_H
#define FUZZ_DAMAGE_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>

#include "../faults/files.h"

typedef struct damaged_file {
  char path[TEMPORARY_PATH_SIZE];
  FILE *file;
  unsigned char *sound, *damaged;
  size_t size;
} damaged_file;

/* Attaches a new file to `db` as `damaged`, and fills it by damaged.sql. */
void damaged_file_open(damaged_file *self, sqlite3 *db);
/* Every three bytes of the input are a place in the sound file, and bits to flip there. */
void damaged_file_write(damaged_file *self, const unsigned char *input, size_t size);
/* Aborts unless both give the same rows or one reports the damage. True for the same rows. */
bool compare_on_damaged_file(sqlite3_stmt *ours, sqlite3_stmt *plain);
void damaged_file_close(damaged_file *self);

#endif
