/* Builds fixtures and runs scripts. It holds none of SQLite's memory between calls. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(size_t size) {
  void *memory = calloc(1, size);
  if (!memory)
    abort();
  return memory;
}

static void execute(sqlite3 *db, const char *sql) {
  if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
    fail_msg("%s", sqlite3_errmsg(db));
}

static void take_operands(fixture *made, sqlite3 *db) {
  sqlite3_stmt *rows;
  assert_int_equal(sqlite3_prepare_v2(db, "SELECT * FROM operand", -1, &rows, NULL), SQLITE_OK);
  for (operand *next = made->operands; sqlite3_step(rows) == SQLITE_ROW; next++) {
    assert_true(next < made->operands + MOST_OPERANDS - 1);
    snprintf(next->name, sizeof next->name, ":%s", (const char *)sqlite3_column_text(rows, 0));
    next->size = (size_t)sqlite3_column_bytes(rows, 1);
    next->memory = allocate(made->offset + next->size);
    memcpy(next->memory + made->offset, sqlite3_column_blob(rows, 1), next->size);
  }
  assert_int_equal(sqlite3_finalize(rows), SQLITE_OK);
}

void fixture_make(fixture *made, const char *name, const char *encoding, size_t offset) {
  sqlite3 *db;
  sqlite3_int64 size;
  char pragma[64], *sql = read_test_file(name);
  *made = (fixture){.offset = offset};
  assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
  snprintf(pragma, sizeof pragma, "PRAGMA encoding='%s'; PRAGMA page_size=1024", encoding);
  execute(db, pragma);
  assert_int_equal(sqlite3_tensor_init(db, NULL, NULL), SQLITE_OK);
  execute(db, sql);
  free(sql);
  take_operands(made, db);
  unsigned char *image = sqlite3_serialize(db, "main", &size, 0);
  assert_non_null(image);
  made->image_size = (size_t)size;
  made->image = memcpy(allocate(made->image_size), image, made->image_size);
  sqlite3_free(image);
  assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

void fixture_store(fixture *made) {
  FILE *file = open_temporary_file(made->path);
  assert_int_equal(fwrite(made->image, 1, made->image_size, file), made->image_size);
  assert_int_equal(fclose(file), 0);
}

void fixture_free(fixture *made) {
  if (*made->path)
    assert_int_equal(remove(made->path), 0);
  for (operand *next = made->operands; next->memory; next++)
    free(next->memory);
  free(made->image);
}

static bool open_copy(const fixture *made, sqlite3 **db) {
  sqlite3_int64 size = (sqlite3_int64)made->image_size;
  /* A connection takes its encoding from the first schema that it reads, but deserializing is an
   * ATTACH, which insists on the connection's. */
  bool is_utf16 = made->image[59] != 1;
  unsigned flags = SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE;
  int code = is_utf16 ? sqlite3_open16(u":memory:", db) : sqlite3_open(":memory:", db);
  unsigned char *copy = code == SQLITE_OK ? sqlite3_malloc64(made->image_size) : NULL;
  return copy && !sqlite3_deserialize(*db, "main", memcpy(copy, made->image, made->image_size),
                                      size, size, flags);
}

static void run_argument(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  const char *text = (const char *)sqlite3_value_text(argv[0]);
  int code = text ? sqlite3_exec(sqlite3_context_db_handle(sql), text, 0, 0, 0) : SQLITE_NOMEM;
  (void)argc;
  if (code != SQLITE_OK)
    sqlite3_result_error_code(sql, code);
}

sqlite3 *fixture_open(const fixture *made) {
  sqlite3 *db;
  if ((*made->path ? !sqlite3_open(made->path, &db) : open_copy(made, &db)) &&
      !sqlite3_tensor_init(db, NULL, NULL) &&
      !sqlite3_create_function(db, "run", 1, SQLITE_UTF8, NULL, run_argument, NULL, NULL) &&
      !sqlite3_exec(db, "PRAGMA synchronous = OFF; SELECT 1 FROM sqlite_schema", NULL, NULL, NULL))
    return db;
  sqlite3_close(db);
  return NULL;
}

static int bind_operands(const fixture *made, sqlite3_stmt *statement) {
  int bound = 0;
  for (const operand *next = made->operands; next->memory; next++) {
    int position = sqlite3_bind_parameter_index(statement, next->name);
    if (position)
      bound += sqlite3_bind_blob64(statement, position, next->memory + made->offset, next->size,
                                   SQLITE_STATIC) == SQLITE_OK;
  }
  return bound == sqlite3_bind_parameter_count(statement) ? SQLITE_OK : SQLITE_RANGE;
}

static void digest_bytes(uint64_t *digest, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    *digest = (*digest + ((const unsigned char *)bytes)[i] + 1) * 1000003;
}

static int digest_row(sqlite3_stmt *statement, uint64_t *digest) {
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    int type = sqlite3_column_type(statement, i);
    digest_bytes(digest, &type, sizeof type);
    if (type == SQLITE_INTEGER) {
      digest_bytes(digest, &(int64_t){sqlite3_column_int64(statement, i)}, sizeof(int64_t));
    } else if (type == SQLITE_FLOAT) {
      digest_bytes(digest, &(double){sqlite3_column_double(statement, i)}, sizeof(double));
    } else if (type != SQLITE_NULL) {
      const void *bytes = type == SQLITE_TEXT ? sqlite3_column_text(statement, i)
                                              : sqlite3_column_blob(statement, i);
      if (!bytes && sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM)
        return SQLITE_NOMEM;
      digest_bytes(digest, bytes, bytes ? (size_t)sqlite3_column_bytes(statement, i) : 0);
    }
  }
  return SQLITE_OK;
}

static int run_statement(const fixture *made, sqlite3_stmt *statement, uint64_t *digest) {
  int code = bind_operands(made, statement);
  while (code == SQLITE_OK && (code = sqlite3_step(statement)) == SQLITE_ROW)
    code = digest_row(statement, digest);
  return code == SQLITE_DONE ? SQLITE_OK : code;
}

outcome run_script(const fixture *made, sqlite3 *db, const char *script) {
  outcome result = {SQLITE_OK, 0, ""};
  while (result.code == SQLITE_OK && *script) {
    sqlite3_stmt *statement;
    result.code = sqlite3_prepare_v2(db, script, -1, &statement, &script);
    if (statement)
      result.code = run_statement(made, statement, &result.digest);
    if (result.code != SQLITE_OK)
      snprintf(result.message, sizeof result.message, "%s", sqlite3_errmsg(db));
    sqlite3_finalize(statement);
  }
  return result;
}

uint64_t expected_digest(const fixture *made, sqlite3 *db, const char *script) {
  assert_non_null(db);
  outcome result = run_script(made, db, script);
  if (result.code != SQLITE_OK)
    fail_msg("%s\n  %s", script, result.message);
  return result.digest;
}
