/* Each target is a list of statements, with the input as ?1. The first one parses it, and the
 * others use what was accepted. Every BLOB that they give must be a valid tensor, and must(x) stops
 * the program if x is false. */
#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sqlite_tensor.h"
#include "tkernel.h"

enum { MOST_STATEMENTS = 80, LENGTH_LIMIT = 20000, PROGRESS_LIMIT = 100000 };

static const char *const tensor_statements[] = {
    "SELECT tensor_shape(?1), tensor_dtype(?1), tensor_layout(?1)",
    "SELECT must(tensor(tensor(?1)) = tensor(?1)) WHERE tensor_shape(?1) <> '[]'",
    "SELECT must(json_valid(tensor_axes(?1))) WHERE tensor_axes(?1) NOT NULL",
    "SELECT must(json_valid(tensor_json(?1)))",
    ("SELECT must(tensor(tensor_transpose(tensor_transpose(?1))) = tensor(?1))"
     " WHERE tensor_shape(?1) <> '[]'"),
    "SELECT coords, value, i0, i7, coord_labels FROM tensor_each(?1) LIMIT 20",
    "SELECT tensor(?1, 'float32'), tensor(?1, 'int32')",
    "SELECT tensor(?1, 'text'), tensor(?1, 'bool')",
    "SELECT tensor(tensor_npy(?1)), length(tensor_raw(?1, 'float64'))",
    "SELECT tensor_sparse(?1)",
    "SELECT tensor_dense(?1), tensor_dense(?1, 'nan')",
    "SELECT tensor_sparse(tensor_indices(?1), tensor_values(?1), tensor_shape(?1))",
    "SELECT tensor_csr(?1, 'indices'), tensor_csr(?1, 'data'), tensor_csr(?1, 'indptr')",
    "SELECT tensor_libsvm(?1, 1, 1), tensor_bars(?1)",
    "SELECT tensor_batch_size(?1, ?1), tensor_at(?1, -1), tensor_at(?1, 0, 1)",
    "SELECT tensor_slice(?1, -1, 1), tensor_slice(?1, 0, -2, -1)",
    "SELECT tensor_take(?1, -1, '[1,0]'), tensor_select(?1, 0, 0)",
    "SELECT tensor_select(?1, 'b', 'x'), tensor_rename(?1, 'a', 'c')",
    "SELECT tensor_label(?1, '[]'), tensor_label(?1, tensor_axes(?1))",
    "SELECT tensor_reshape(?1, '[-1]'), tensor_reshape(?1, '[2,-1]')",
    "SELECT tensor_concat(0, ?1, ?1), tensor_concat(-1, ?1, '[[1],[2]]')",
    "SELECT tensor_matmul(?1, tensor_transpose(?1))",
    "SELECT tensor_matmul(?1, '[[1],[2],[3]]')",
    "SELECT tensor_unique(?1), tensor_ngrams(?1, 1, 3)",
    "SELECT tensor_abs(?1), tensor_sqrt(?1), tensor_square(?1), tensor_digamma(?1)",
    "SELECT tensor_add(?1, ?1), tensor_mul(?1, 2), tensor_div(?1, '[1,2,3]')",
    "SELECT tensor_sub(?1, tensor_transpose(?1))",
    "SELECT tensor_mod(?1, ?1), tensor_pow(?1, ?1)",
    "SELECT tensor_where(tensor_less(?1, ?1), ?1, ?1)",
    "SELECT tensor_sum(?1), tensor_sum(?1, 0), tensor_sum(?1, -1, 1)",
    "SELECT tensor_mean(?1, 0), tensor_min(?1, -1), tensor_max(?1)",
    "SELECT tensor_logsumexp(?1, 0), tensor_any(?1, -1), tensor_prod(?1, 0)",
    "SELECT tensor_sum('[[1,2],[3,4]]', ?1)",
    "SELECT tensor_take('[1,2,3]', 0, ?1), tensor_reshape('[1,2,3,4]', ?1)",
    "SELECT tmean(?1), tvar(?1), tmin(?1), tsize(?1), tsum(?1) FROM two",
    "SELECT tmean(?1, 0), tvar(?1, 0), tmax(?1, 0), tsize(?1, 0), tsum(?1, 0) FROM two",
    "SELECT tuniques(?1), tquantiles(?1, 3), thistogram(?1, '[0,2]') FROM two",
    "SELECT thistogram(1, ?1)",
    "SELECT tcovariance(?1) FROM two",
    "SELECT tstack(?1) FROM two",
    "SELECT tensor_apply(tfit('a zscore', ?1), ?1) FROM two",
    "SELECT tensor_apply(tfit('a onehot, b tfidf, c hash(n=4)', ?1, ?1, ?1), ?1, ?1, ?1) FROM two",
    NULL};

static const char *const fit_statements[] = {
    "SELECT 1",
    "SELECT must(json_valid(tensor_fit_json(?1)))",
    "SELECT must(json_valid(tensor_feature_names(?1)))",
    "SELECT tensor_apply(?1, n) FROM source",
    "SELECT tensor_apply(?1, word) FROM source",
    "SELECT tensor_apply(?1, vector) FROM source",
    "SELECT tensor_apply(?1, n, word) FROM source",
    "SELECT tensor_apply(?1, x, word, note) FROM source",
    "SELECT tensor_apply_column(?1, 'a', x) FROM source",
    "SELECT tensor_apply_column(?1, 'b', note) FROM source",
    NULL};

static const char *const json_statements[] = {
    "SELECT 1",
    "SELECT must(tensor_json(tensor(tensor_json(?1))) = tensor_json(?1))",
    "SELECT tensor(?1, 'float32'), tensor(?1, 'int32')",
    "SELECT tensor(?1, 'text')",
    "SELECT tensor_label('[[1,2],[3,4]]', ?1)",
    "SELECT tensor_sum(tensor_label('[[1,2],[3,4]]', '[\"a\",\"b\"]'), ?1)",
    "SELECT tensor_reshape('[1,2,3,4]', ?1)",
    "SELECT tensor_take(tensor_label('[1,2]', '[{\"a\":[\"x\",7]}]'), 0, ?1)",
    "SELECT thistogram(1, ?1)",
    NULL};

static const char *const npy_statements[] = {
    "SELECT tensor(?1)",
    "SELECT must(tensor_json(tensor(tensor_npy(tensor(?1)))) = tensor_json(tensor(?1)))", NULL};

static const char *const spec_statements[] = {
    "SELECT 1",
    "SELECT tensor_apply(tfit(?1, n), 2) FROM source",
    "SELECT tensor_apply(f, 'red'), tensor_fit_json(f) FROM (SELECT tfit(?1, word) f FROM source)",
    "SELECT tensor_apply(tfit(?1, n, word), 1, 'new') FROM source",
    "SELECT tensor_feature_names(tfit(?1, x, word, note)) FROM source",
    NULL};

/* Its input is part of a statement. */
static const char *const options_statements[] = {NULL};

static const struct fuzz_target {
  const char *name;
  const char *const *statements;
  bool takes_text;
} fuzz_targets[] = {{"tensor", tensor_statements, false}, {"fit", fit_statements, false},
                    {"json", json_statements, true},      {"npy", npy_statements, false},
                    {"spec", spec_statements, true},      {"options", options_statements, true}};

static const char fuzz_schema[] =
    "CREATE TABLE two AS VALUES (1), (2);"
    "CREATE TABLE source(i INTEGER, j, n INTEGER, x REAL, word TEXT, note, vector, \"a b\");"
    "INSERT INTO source VALUES (0, 1, 1, 0.5, 'red', 'a b a', '[1,2]', 1),"
    " (0, 2, 2, NULL, 'blue', 'b c', '[3,4]', 1), (1, 1, 3, -2.5, 'red', NULL, NULL, x'00');"
    "CREATE VIEW viewed AS SELECT i, n FROM source;";

struct fuzzer {
  const struct fuzz_target *target;
  sqlite3 *db;
  sqlite3_stmt *statements[MOST_STATEMENTS];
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

static void execute(fuzzer *self, const char *sql) {
  int code = sqlite3_exec(self->db, sql, NULL, NULL, NULL);
  require(code == SQLITE_OK, sql, sqlite3_errmsg(self->db));
}

fuzzer *fuzzer_open(const char *target) {
  fuzzer *self = calloc(1, sizeof *self);
  require(self, target, "out of memory");
  for (size_t i = 0; i < sizeof fuzz_targets / sizeof fuzz_targets[0]; i++)
    if (strcmp(fuzz_targets[i].name, target) == 0)
      self->target = &fuzz_targets[i];
  require(self->target, target, "no such target");
  require(sqlite3_open(":memory:", &self->db) == SQLITE_OK, target, "cannot open a database");
  /* SQLite's own tables are not ours to fuzz, but FTS5 owns the tokenizers. */
  sqlite3_drop_modules(self->db, (const char *[]){"fts5", NULL});
  require(sqlite3_tensor_init(self->db, NULL, NULL) == SQLITE_OK, target, "cannot load");
  sqlite3_create_function(self->db, "must", 1, SQLITE_UTF8, NULL, must, NULL, NULL);
  sqlite3_limit(self->db, SQLITE_LIMIT_LENGTH, LENGTH_LIMIT);
  execute(self, fuzz_schema);
  execute(self, "SELECT tensor_memory_limit(1000000)");
  for (int i = 0; self->target->statements[i]; i++) {
    const char *sql = self->target->statements[i];
    int code = sqlite3_prepare_v2(self->db, sql, -1, &self->statements[i], NULL);
    require(code == SQLITE_OK, sql, sqlite3_errmsg(self->db));
  }
  return self;
}

void fuzzer_close(fuzzer *self) {
  for (int i = 0; self->statements[i]; i++)
    sqlite3_finalize(self->statements[i]);
  require(sqlite3_close(self->db) == SQLITE_OK, self->target->name, "cannot close");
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
  if (self->target->takes_text)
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
  tk_fitter_new(&cx, text, &fitter);
  tk_fitter_free(&cx, fitter);
}

bool fuzzer_run(fuzzer *self, const void *input, size_t size) {
  if (!self->statements[0])
    return run_options(self, input, size);
  if (self->target->takes_text)
    parse_unterminated((tk_text){input, size});
  if (!run_statement(self, self->statements[0], input, size))
    return false;
  bool used = false;
  for (int i = 1; self->statements[i]; i++)
    used |= run_statement(self, self->statements[i], input, size);
  return used;
}
