/* Every function gives the same bytes wherever its BLOBs lie. */
#include <stdlib.h>

#include "harness.h"

static void note_offset(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  (void)argc;
  *(size_t *)sqlite3_user_data(sql) = (uintptr_t)sqlite3_value_blob(argv[0]) % 8;
}

static void any_address_will_do(void **state) {
  fixture aligned, moved;
  script_list scripts;
  size_t seen = 0;
  (void)state;
  read_scripts("faults/functions", &scripts);
  fixture_make(&aligned, "faults/fixture", "UTF-8", 0);
  sqlite3 *db = fixture_open(&aligned);
  sqlite3_create_function(db, "note_offset", 1, SQLITE_UTF8, &seen, note_offset, NULL, NULL);
  for (size_t offset = 1; offset < 8; offset++) {
    fixture_make(&moved, "faults/fixture", "UTF-8", offset);
    expected_digest(&moved, db, "SELECT note_offset(:matrix)");
    assert_int_equal(seen, offset); /* SQLite made no aligned copy */
    for (const char *const *script = scripts.lines; *script; script++)
      if (expected_digest(&moved, db, *script) != expected_digest(&aligned, db, *script))
        fail_msg("%s\n  differs at offset %zu", *script, offset);
    fixture_free(&moved);
  }
  assert_int_equal(sqlite3_close(db), SQLITE_OK);
  fixture_free(&aligned);
  free(scripts.text);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(any_address_will_do)};
  choose_subject(argc, argv);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
