/* Fails the n-th opening, write or read of a temporary file, for every n. The statement must fail
 * with the disk's own code, close its files, and work again afterwards. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

typedef enum { OPENING, WRITING, READING } file_call;

static struct {
  sqlite3_vfs *real;
  file_call call;
  int code;
  fault plan;
  int open_files;
} disk;

/* The real file follows the wrapper. */
static sqlite3_file *real_file(sqlite3_file *file) {
  return file + 1;
}

static bool call_fails(file_call call) {
  return call == disk.call && fault_strikes(&disk.plan);
}

static int failing_close(sqlite3_file *file) {
  disk.open_files--;
  return real_file(file)->pMethods->xClose(real_file(file));
}

static int failing_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 at) {
  sqlite3_file *real = real_file(file);
  return call_fails(READING) ? disk.code : real->pMethods->xRead(real, bytes, size, at);
}

static int failing_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 at) {
  sqlite3_file *real = real_file(file);
  return call_fails(WRITING) ? disk.code : real->pMethods->xWrite(real, bytes, size, at);
}

/* The database is in memory, so only the extension opens files. */
static int failing_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                        int *given_flags) {
  static const sqlite3_io_methods methods = {
      .iVersion = 1, .xClose = failing_close, .xRead = failing_read, .xWrite = failing_write};
  (void)vfs;
  assert_null(name);
  assert_true(flags & SQLITE_OPEN_DELETEONCLOSE); /* so a closed file is not left behind */
  file->pMethods = NULL;
  if (call_fails(OPENING))
    return disk.code;
  assert_int_equal(disk.real->xOpen(disk.real, name, real_file(file), flags, given_flags), 0);
  file->pMethods = &methods;
  disk.open_files++;
  return SQLITE_OK;
}

static int install_failing_disk(void **state) {
  static sqlite3_vfs failing;
  (void)state;
  disk.real = sqlite3_vfs_find(NULL);
  failing = *disk.real;
  failing.zName = "failing";
  failing.szOsFile += (int)sizeof(sqlite3_file);
  failing.xOpen = failing_open;
  return sqlite3_vfs_register(&failing, 1);
}

static sqlite3 *open_with_little_memory(const fixture *made) {
  sqlite3 *db = fixture_open(made);
  expected_digest(made, db, "SELECT tensor_memory_limit(20000)");
  return db;
}

/* Did the fault strike? */
static bool run_with_fault(const fixture *made, const char *script, uint64_t expected, fault plan) {
  sqlite3_int64 held = sqlite3_memory_used();
  sqlite3 *db = open_with_little_memory(made);
  disk.plan = plan;
  outcome actual = run_script(made, db, script);
  bool struck = disk.plan.calls >= plan.failing;
  disk.plan.failing = 0;
  if (struck ? actual.code != (disk.code & 0xff) || !strstr(actual.message, ": temporary file: ")
             : actual.code != SQLITE_OK || actual.digest != expected)
    fail_msg("%s\n  with call %ld failing, gives code %d: %s", script, plan.failing, actual.code,
             actual.message);
  assert_int_equal(disk.open_files, 0);
  assert_int_equal(expected_digest(made, db, script), expected);
  assert_int_equal(sqlite3_close(db), SQLITE_OK);
  assert_int_equal(sqlite3_memory_used(), held);
  return struck;
}

static void sweep_disk(file_call call, int code, bool persists) {
  fixture made;
  script_list scripts;
  fixture_make(&made, "faults/fixture", "UTF-8", 0);
  read_scripts("faults/spills", &scripts);
  disk.call = call;
  disk.code = code;
  for (const char *const *script = scripts.lines; *script; script++) {
    sqlite3 *db = fixture_open(&made);
    uint64_t in_memory = expected_digest(&made, db, *script);
    sqlite3_close(db);
    fault plan = {.failing = 1, .persists = persists};
    while (run_with_fault(&made, *script, in_memory, plan))
      plan.failing++;
    if (plan.failing == 1)
      fail_msg("%s\n  uses no temporary file", *script);
  }
  free(scripts.text);
  fixture_free(&made);
}

static void a_file_cannot_be_opened(void **state) {
  (void)state;
  sweep_disk(OPENING, SQLITE_CANTOPEN, false);
}

static void the_disk_fills_up(void **state) {
  (void)state;
  sweep_disk(WRITING, SQLITE_FULL, true);
}

static void one_write_fails(void **state) {
  (void)state;
  sweep_disk(WRITING, SQLITE_IOERR_WRITE, false);
}

static void one_read_fails(void **state) {
  (void)state;
  sweep_disk(READING, SQLITE_IOERR_READ, false);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_file_cannot_be_opened), cmocka_unit_test(the_disk_fills_up),
      cmocka_unit_test(one_write_fails), cmocka_unit_test(one_read_fails)};
  choose_subject(argc, argv);
  return cmocka_run_group_tests(tests, install_failing_disk, NULL);
}
