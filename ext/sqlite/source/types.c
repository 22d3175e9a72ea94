/* The types of a source's columns, for a table that passes them through.
 *
 * A column of a view or a query has an affinity that its declared type does not show: a CAST has
 * none, and a UNION has that of one side. No API gives it or its collation, but the program of an
 * IN lists both. */
#include "program.h"

tsql_affinity tsql_affinity_of(const char *type) {
  static const struct {
    const char *pattern;
    tsql_affinity affinity;
  } rules[] = {{"%int%", TSQL_AFFINITY_INTEGER}, {"%char%", TSQL_AFFINITY_TEXT},
               {"%clob%", TSQL_AFFINITY_TEXT},   {"%text%", TSQL_AFFINITY_TEXT},
               {"%blob%", TSQL_AFFINITY_NONE},   {"%real%", TSQL_AFFINITY_REAL},
               {"%floa%", TSQL_AFFINITY_REAL},   {"%doub%", TSQL_AFFINITY_REAL},
               {"any", TSQL_AFFINITY_NONE}, /* So it is in a STRICT table. */
               {"", TSQL_AFFINITY_NONE}};
  for (size_t i = 0; type && i < TK_COUNT_OF(rules); i++)
    if (sqlite3_strlike(rules[i].pattern, type, 0) == 0)
      return rules[i].affinity;
  return type ? TSQL_AFFINITY_NUMERIC : TSQL_AFFINITY_NONE;
}

/* One more column keeps a lone rowid from being looked up without an affinity, and any index from
 * standing in for the list. The OFFSET keeps a UNION's last side from lending its collations. The
 * program is empty if the host refuses it. */
static tk_status explain_in(tk_context *cx, const tsql_source *source, tsql_program *program) {
  sqlite3_str *builder = sqlite3_str_new(NULL);
  char *sql;
  sqlite3_str_appendall(builder, "SELECT (?1");
  for (int column = 0; column < source->column_count; column++)
    sqlite3_str_appendall(builder, ",?1");
  sqlite3_str_appendf(builder,
                      source->table
                          ? ") IN (SELECT *, 0 FROM (SELECT * FROM %s LIMIT 1 OFFSET 1))"
                          : ") IN (SELECT *, 0 FROM (SELECT * FROM (%s) LIMIT 1 OFFSET 1))",
                      source->table ? source->table : source->query);
  TK_TRY(tsql_finish_text(cx, builder, &sql));
  tk_status status = tsql_program_read(cx, sql, program);
  sqlite3_free(sql);
  return tsql_unless_refused(cx, status);
}

/* Gives a letter for each column, or NULL. */
static const char *listed_affinities(const tsql_source *source, const tsql_program *in) {
  for (int i = in->count - 1; i >= 0; i--)
    if (in->at[i].opcode == TSQL_OP_Affinity && in->at[i].p4 &&
        strlen(in->at[i].p4) == (size_t)source->column_count + 1)
      return in->at[i].p4;
  return NULL;
}

static tk_status copy_collations(tsql_source *source, const tsql_program *in) {
  const tsql_instruction *list = tsql_program_find(in, TSQL_OP_OpenEphemeral);
  if (!list)
    return TK_OK;
  source->collations = sqlite3_malloc64(((size_t)source->width + 1) * sizeof *source->collations);
  if (!source->collations)
    return TK_NO_MEMORY;
  for (; source->collation_count < source->width; source->collation_count++) {
    int column = source->picked[source->collation_count];
    tk_text name = column == TSQL_ROWID ? tk_text_of("BINARY") : tsql_key_collation(list, column);
    bool is_binary = tk_text_same_word(name, tk_text_of("BINARY"));
    char *copy = is_binary ? NULL : sqlite3_mprintf("%.*s", (int)name.size, name.bytes);
    if (!is_binary && !copy)
      return TK_NO_MEMORY;
    source->collations[source->collation_count] = copy;
  }
  return TK_OK;
}

/* `letter` is SQLite's for the affinity, or '\0' if that is unknown. */
static const char *type_with_affinity(const char *declared, char letter) {
  static const char *const types[] = {NULL, "TEXT", "NUMERIC", "INTEGER", "REAL"};
  tsql_affinity has = tsql_affinity_of(declared);
  if (!letter)
    return declared;
  if (letter > 'E') /* It is numeric, but converts no number. */
    return has >= TSQL_AFFINITY_NUMERIC ? declared : "NUMERIC";
  tsql_affinity needs = letter <= 'A' ? TSQL_AFFINITY_NONE : (tsql_affinity)(letter - 'A');
  return has == needs ? declared : types[needs];
}

static const char *declared_type(const tsql_source *source, int column) {
#ifndef SQLITE_OMIT_DECLTYPE
  if (TSQL_HOST_HAS(column_decltype))
    return sqlite3_column_decltype(source->columns, column);
#endif
  (void)source, (void)column;
  return NULL;
}

static tk_status copy_types(tsql_source *source, const char *letters) {
  source->types = sqlite3_malloc64(((size_t)source->width + 1) * sizeof *source->types);
  if (!source->types)
    return TK_NO_MEMORY;
  for (; source->type_count < source->width; source->type_count++) {
    int column = source->picked[source->type_count];
    const char *type = column == TSQL_ROWID ? "INTEGER"
                                            : type_with_affinity(declared_type(source, column),
                                                                 letters ? letters[column] : '\0');
    source->types[source->type_count] = type ? sqlite3_mprintf("%s", type) : NULL;
    if (type && !source->types[source->type_count])
      return TK_NO_MEMORY;
  }
  return TK_OK;
}

/* A table's declared type gives the affinity, but ANY is numeric only outside a STRICT table. */
static bool declared_types_suffice(const tsql_source *source) {
#ifndef SQLITE_OMIT_DECLTYPE
  bool suffice = source->table && !source->is_view && TSQL_HOST_HAS(column_decltype);
#else
  bool suffice = false;
#endif
  for (int column = 0; suffice && column < source->column_count; column++)
    suffice = sqlite3_stricmp(declared_type(source, column), "ANY") != 0;
  return suffice;
}

tk_status tsql_source_find_types(tk_context *cx, tsql_source *source) {
  tsql_program in = {0};
  if (source->absent || source->types)
    return TK_OK;
  bool lists_affinities = !declared_types_suffice(source);
  if (lists_affinities || source->has_collations)
    TK_TRY(explain_in(cx, source, &in));
  tk_status status = copy_types(source, lists_affinities ? listed_affinities(source, &in) : NULL);
  if (status == TK_OK)
    status = copy_collations(source, &in);
  tsql_program_free(&in);
  return status;
}

const char *tsql_source_picked_type(const tsql_source *source, int position) {
  return position < source->type_count ? source->types[position] : NULL;
}

const char *tsql_source_picked_collation(const tsql_source *source, int position) {
  return position < source->collation_count ? source->collations[position] : NULL;
}
