/* The page reader on a VFS that is not SQLite's own. It must get the rows of the SQL reader by
 * reads of exactly one page, and report a failed read. Its helper threads must use neither the VFS
 * nor SQLite's heap. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { PAGE_SIZE_OF_FIXTURE = 512, FILE_HEADER_SIZE = 100 };

static struct {
  sqlite3_vfs *vfs;
  sqlite3_io_methods methods;
  sqlite3_mem_methods heap;
} real;

static pthread_t caller;
static long reads, odd_reads;
static fault read_fault;
static int read_fault_code;

static void require_caller(void) {
  if (!pthread_equal(pthread_self(), caller))
    abort();
}

static void *watched_malloc(int size) {
  require_caller();
  return real.heap.xMalloc(size);
}

static int watched_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 at) {
  require_caller();
  if (at >= FILE_HEADER_SIZE) { /* the pager reads parts of the header */
    reads++;
    odd_reads += size != PAGE_SIZE_OF_FIXTURE || at % PAGE_SIZE_OF_FIXTURE != 0;
  }
  /* To the pager a short read is a page of zeros. */
  if (at >= FILE_HEADER_SIZE && fault_strikes(&read_fault)) {
    memset(bytes, 0, (size_t)size);
    return read_fault_code;
  }
  return real.methods.xRead(file, bytes, size, at);
}

static int watched_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                        int *given_flags) {
  static sqlite3_io_methods methods;
  int code = real.vfs->xOpen(real.vfs, name, file, flags, given_flags);
  (void)vfs;
  if (code == SQLITE_OK && flags & SQLITE_OPEN_MAIN_DB) {
    methods = real.methods = *file->pMethods;
    methods.xRead = watched_read;
    file->pMethods = &methods;
  }
  return code;
}

static int install_watchers(void **state) {
  static sqlite3_vfs watched;
  (void)state;
  caller = pthread_self();
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real.heap);
  sqlite3_mem_methods heap = real.heap;
  heap.xMalloc = watched_malloc;
  if (sqlite3_config(SQLITE_CONFIG_MALLOC, &heap) != SQLITE_OK)
    return 1;
  real.vfs = sqlite3_vfs_find(NULL);
  watched = *real.vfs;
  watched.zName = "watched";
  watched.xOpen = watched_open;
  return sqlite3_vfs_register(&watched, 1);
}

typedef void (*script_check)(const fixture *made, sqlite3 *db, const char *script, uint64_t by_sql);

/* The SQL reader goes first. It leaves every page in SQLite's cache, so later reads are ours. */
static void check_each_script(script_check check) {
  fixture made;
  script_list scripts;
  fixture_make(&made, "faults/pages.sql", "UTF-8", 0);
  fixture_store(&made);
  read_scripts("faults/pages", &scripts);
  for (const char *const *script = scripts.lines; *script; script++) {
    sqlite3_int64 held = sqlite3_memory_used();
    sqlite3 *db = fixture_open(&made);
    expected_digest(&made, db, "SELECT tensor_page_reader(0), tensor_memory_limit(1000000)");
    uint64_t by_sql = expected_digest(&made, db, *script);
    expected_digest(&made, db, "SELECT tensor_page_reader(1); PRAGMA threads = 2");
    check(&made, db, *script, by_sql);
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
    assert_int_equal(sqlite3_memory_used(), held);
  }
  free(scripts.text);
  fixture_free(&made);
}

static void check_reads(const fixture *made, sqlite3 *db, const char *script, uint64_t by_sql) {
  reads = odd_reads = 0;
  assert_int_equal(expected_digest(made, db, script), by_sql);
  assert_true(reads > 0);
  assert_int_equal(odd_reads, 0);
}

static void each_read_is_one_page(void **state) {
  (void)state;
  check_each_script(check_reads);
}

static void check_faults(const fixture *made, sqlite3 *db, const char *script, uint64_t by_sql) {
  int expected = read_fault_code == SQLITE_IOERR_SHORT_READ ? SQLITE_CORRUPT : SQLITE_IOERR;
  for (long n = 1;; n++) {
    read_fault = (fault){.failing = n};
    outcome actual = run_script(made, db, script);
    bool struck = read_fault.calls >= n;
    read_fault.failing = 0;
    if (struck ? actual.code != expected : actual.code != SQLITE_OK || actual.digest != by_sql)
      fail_msg("%s\n  with read %ld failing, gives code %d: %s", script, n, actual.code,
               actual.message);
    if (!struck)
      return;
  }
}

static void a_failed_read_is_reported(void **state) {
  (void)state;
  read_fault_code = SQLITE_IOERR_READ;
  check_each_script(check_faults);
}

static void a_short_read_is_damage(void **state) {
  (void)state;
  read_fault_code = SQLITE_IOERR_SHORT_READ;
  check_each_script(check_faults);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_read_is_one_page),
                                     cmocka_unit_test(a_failed_read_is_reported),
                                     cmocka_unit_test(a_short_read_is_damage)};
  return cmocka_run_group_tests(tests, install_watchers, NULL);
}
