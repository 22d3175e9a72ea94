/* A target is a file in targets/ with one statement to a line, in which the input is :blob or
 * :text. The first statement parses it, and the others use what was accepted. Every BLOB that they
 * give must be a valid tensor, and must(x) stops the program if x is false. */
#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../ext/kernel/keys/hash.h"
#include "../faults/files.h"
#include "damage.h"
#include "sqlite_tensor.h"
#include "tkernel_learning.h"

enum { LENGTH_LIMIT = 20000, PROGRESS_LIMIT = 100000 };

struct fuzzer {
  bool takes_text;
  sqlite3 *db;
  damaged_file pages; /* only that target opens it */
  sqlite3_stmt *statements[MOST_SCRIPTS];
};

static void require(bool condition, const char *what, const char *detail) {
  if (condition)
    return;
  fprintf(stderr, "%s: %s\n", what, detail);
  abort();
}

static void must(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  (void)argc;
  if (sqlite3_value_type(argv[0]) == SQLITE_INTEGER && sqlite3_value_int(argv[0]) == 0)
    sqlite3_result_error_code(sql, SQLITE_INTERNAL);
}

/* Appends a sketch's checksum, so that an input gets past it. */
static void sealed(sqlite3_context *sql, int argc, sqlite3_value **argv) {
  (void)argc;
  const void *input = sqlite3_value_blob(argv[0]);
  size_t size = (size_t)sqlite3_value_bytes(argv[0]);
  uint64_t checksum = XXH3_64bits(input, size);
  char *bytes = malloc(size + sizeof checksum);
  require(bytes, "sealed", "out of memory");
  if (size > 0)
    memcpy(bytes, input, size);
  memcpy(bytes + size, &checksum, sizeof checksum);
  sqlite3_result_blob64(sql, bytes, size + sizeof checksum, free);
}

static void execute(fuzzer *self, const char *sql) {
  int code = sqlite3_exec(self->db, sql, NULL, NULL, NULL);
  require(code == SQLITE_OK, sql, sqlite3_errmsg(self->db));
}

fuzzer *fuzzer_open(const char *target) {
  fuzzer *self = calloc(1, sizeof *self);
  require(self, target, "out of memory");
  char name[64], *schema = read_test_file("fuzz/schema");
  script_list scripts;
  snprintf(name, sizeof name, "fuzz/targets/%s.sql", target);
  read_scripts(name, &scripts);
  require(sqlite3_open(":memory:", &self->db) == SQLITE_OK, target, "cannot open a database");
  /* SQLite's own tables are not ours to fuzz, but FTS5 owns the tokenizers. */
  sqlite3_drop_modules(self->db, (const char *[]){"fts5", NULL});
  require(sqlite3_tensor_init(self->db, NULL, NULL) == SQLITE_OK, target, "cannot load");
  sqlite3_create_function(self->db, "must", 1, SQLITE_UTF8, NULL, must, NULL, NULL);
  sqlite3_create_function(self->db, "sealed", 1, SQLITE_UTF8, NULL, sealed, NULL, NULL);
  sqlite3_limit(self->db, SQLITE_LIMIT_LENGTH, LENGTH_LIMIT);
  execute(self, schema);
  free(schema);
  execute(self, "SELECT tensor_memory_limit(1000000)");
  if (strcmp(target, "pages") == 0)
    damaged_file_open(&self->pages, self->db);
  for (int i = 0; scripts.lines[i]; i++) {
    const char *sql = scripts.lines[i];
    int code = sqlite3_prepare_v2(self->db, sql, -1, &self->statements[i], NULL);
    require(code == SQLITE_OK, sql, sqlite3_errmsg(self->db));
    self->takes_text |= strstr(sql, ":text") != NULL;
  }
  free(scripts.text);
  return self;
}

void fuzzer_close(fuzzer *self) {
  for (int i = 0; self->statements[i]; i++)
    sqlite3_finalize(self->statements[i]);
  require(sqlite3_close(self->db) == SQLITE_OK, "fuzzer", "cannot close");
  if (self->pages.file)
    damaged_file_close(&self->pages);
  free(self);
}

static void check_tensors(sqlite3_stmt *statement) {
  tk_context cx;
  tk_tensor x;
  tk_context_init(&cx, tk_libc_host());
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    if (sqlite3_column_type(statement, i) != SQLITE_BLOB)
      continue;
    tk_text bytes = {sqlite3_column_blob(statement, i), (size_t)sqlite3_column_bytes(statement, i)};
    require(tk_tensor_decode(&cx, bytes, &x) == TK_OK, sqlite3_sql(statement), cx.message);
  }
}

static bool run_statement(fuzzer *self, sqlite3_stmt *statement, const void *input, size_t size) {
  if (self->takes_text)
    sqlite3_bind_text64(statement, 1, input, size, SQLITE_STATIC, SQLITE_UTF8);
  else
    sqlite3_bind_blob64(statement, 1, input, size, SQLITE_STATIC);
  while (sqlite3_step(statement) == SQLITE_ROW)
    check_tensors(statement);
  int code = sqlite3_reset(statement);
  require(code == SQLITE_OK || code == SQLITE_ERROR || code == SQLITE_TOOBIG,
          sqlite3_sql(statement), sqlite3_errmsg(self->db));
  sqlite3_clear_bindings(statement);
  return code == SQLITE_OK;
}

static int stop_endless_source(void *unused) {
  (void)unused;
  return 1;
}

/* The input is what follows USING. */
static bool run_options(fuzzer *self, const char *input, size_t size) {
  char *sql = sqlite3_mprintf("CREATE VIRTUAL TABLE temp.fuzzed USING %.*s", (int)size, input);
  sqlite3_stmt *create = NULL;
  sqlite3_progress_handler(self->db, PROGRESS_LIMIT, stop_endless_source, NULL);
  sqlite3_prepare_v2(self->db, sql, -1, &create, NULL);
  bool created = create && sqlite3_step(create) == SQLITE_DONE;
  sqlite3_finalize(create);
  sqlite3_free(sql);
  int code = created ? sqlite3_exec(self->db, "SELECT rowid, * FROM fuzzed", NULL, NULL, NULL) : 0;
  require(code != SQLITE_NOMEM && code != SQLITE_MISUSE, "options", sqlite3_errmsg(self->db));
  sqlite3_progress_handler(self->db, 0, NULL, NULL);
  if (created)
    execute(self, "DROP TABLE fuzzed");
  return created && code == SQLITE_OK;
}

/* SQLite adds a terminator to text, which would hide a read of one byte too many. */
static void parse_unterminated(tk_text text) {
  tk_context cx;
  tk_buffer out = {0};
  tk_fitter *fitter = NULL;
  tk_context_init(&cx, tk_libc_host());
  cx.value_limit = LENGTH_LIMIT;
  tk_tensor_from_value(&cx, tk_string(text), TK_ANY_DTYPE, &out);
  tk_buffer_free(&cx, &out);
  tk_fitter_of_spec(&cx, text, &(tk_fitter_options){0}, &fitter);
  tk_fitter_free(&cx, fitter);
}

static bool run_pages(fuzzer *self, const void *input, size_t size) {
  bool same = true;
  damaged_file_write(&self->pages, input, size);
  for (sqlite3_stmt **pair = self->statements; *pair; pair += 2)
    same &= compare_on_damaged_file(pair[0], pair[1]);
  return same;
}

bool fuzzer_run(fuzzer *self, const void *input, size_t size) {
  if (self->pages.file)
    return run_pages(self, input, size);
  if (!self->statements[0])
    return run_options(self, input, size);
  if (self->takes_text)
    parse_unterminated((tk_text){input, size});
  if (!run_statement(self, self->statements[0], input, size))
    return false;
  bool used = false;
  for (int i = 1; self->statements[i]; i++)
    used |= run_statement(self, self->statements[i], input, size);
  return used;
}
