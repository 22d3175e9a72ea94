/* What the fault tests share: a small database, named operands, and files of SQL with one script to
 * a line. A script's :name parameters are the operands of that name. */
#ifndef FAULTS_HARNESS_H
#define FAULTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "files.h"
#include "sqlite_tensor.h"

enum {
  MOST_OPERANDS = 128,
};

typedef struct operand {
  char name[32];
  char *memory; /* the BLOB is its last `size` bytes, so that ASan sees a read past them */
  size_t size;
} operand;

typedef struct fixture {
  unsigned char *image;
  size_t image_size;
  char path[TEMPORARY_PATH_SIZE]; /* of the image as a file, or empty */
  size_t offset;                  /* of each operand from an aligned address */
  operand operands[MOST_OPERANDS];
} fixture;

typedef struct outcome {
  int code;
  uint64_t digest; /* of every value of every row */
  char message[256];
} outcome;

/* Runs the SQL file `name`, which must leave a table operand(name, value). */
void fixture_make(fixture *made, const char *name, const char *encoding, size_t offset);
/* Puts the database in a file, whose pages the extension can read. */
void fixture_store(fixture *made);
void fixture_free(fixture *made);
/* A connection to the file, or else to a private copy in memory, or NULL. It has the extension, and
 * a function run(sql) that executes its argument. Any thread may call these. */
sqlite3 *fixture_open(const fixture *made);
outcome run_script(const fixture *made, sqlite3 *db, const char *script);

/* As run_script, but it must succeed. */
uint64_t expected_digest(const fixture *made, sqlite3 *db, const char *script);

/* Counts calls of something, and fails one of them, or that one and all after it. */
typedef struct fault {
  long calls, failing; /* `failing` counts from 1; 0 fails none */
  bool persists;
} fault;

static inline bool fault_strikes(fault *plan) {
  if (!plan->failing)
    return false;
  plan->calls++;
  return plan->persists ? plan->calls >= plan->failing : plan->calls == plan->failing;
}

#endif
