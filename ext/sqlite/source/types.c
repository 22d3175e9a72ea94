/* The types of a source's columns, for a table that passes them through.
 *
 * A column of a view or a query has an affinity that its declared type does not show: a CAST has
 * none, and a UNION has that of one side. No API gives it, but the program of an IN lists it. */
#include "source.h"

tsql_affinity tsql_affinity_of(const char *type) {
  static const struct {
    const char *pattern;
    tsql_affinity affinity;
  } rules[] = {{"%int%", TSQL_AFFINITY_INTEGER}, {"%char%", TSQL_AFFINITY_TEXT},
               {"%clob%", TSQL_AFFINITY_TEXT},   {"%text%", TSQL_AFFINITY_TEXT},
               {"%blob%", TSQL_AFFINITY_NONE},   {"%real%", TSQL_AFFINITY_REAL},
               {"%floa%", TSQL_AFFINITY_REAL},   {"%doub%", TSQL_AFFINITY_REAL},
               {"any", TSQL_AFFINITY_NONE}, /* as in a STRICT table */
               {"", TSQL_AFFINITY_NONE}};
  for (size_t i = 0; type && i < TK_COUNT_OF(rules); i++)
    if (sqlite3_strlike(rules[i].pattern, type, 0) == 0)
      return rules[i].affinity;
  return type ? TSQL_AFFINITY_NUMERIC : TSQL_AFFINITY_NONE;
}

typedef struct affinity_listing {
  size_t count;
  tsql_kept_value letters;
} affinity_listing;

static tk_status note_affinities(const tsql_instruction *instruction, void *user) {
  affinity_listing *listing = user;
  bool lists = strcmp(instruction->opcode, "Affinity") == 0 && instruction->p4.type == TK_STRING &&
               instruction->p4.text.size == listing->count;
  return lists ? tsql_keep_value(&listing->letters, instruction->p4) : TK_OK;
}

/* One more column keeps a lone rowid from being looked up without an affinity. */
static tk_status list_affinities(tk_context *cx, const tsql_source *source,
                                 affinity_listing *listing) {
  sqlite3_str *builder = sqlite3_str_new(NULL);
  char *sql;
  listing->count = (size_t)source->column_count + 1;
  sqlite3_str_appendall(builder, "SELECT (?1");
  for (int column = 0; column < source->column_count; column++)
    sqlite3_str_appendall(builder, ",?1");
  sqlite3_str_appendf(builder,
                      source->table ? ") IN (SELECT *, 0 FROM %s)" : ") IN (SELECT *, 0 FROM (%s))",
                      source->table ? source->table : source->query);
  TK_TRY(tsql_finish_text(cx, builder, &sql));
  tk_status status = tsql_each_instruction(cx, sql, note_affinities, listing);
  sqlite3_free(sql);
  return status;
}

/* `letter` is SQLite's for the affinity, or '\0' if that is unknown. */
static const char *type_with_affinity(const char *declared, char letter) {
  static const char *const types[] = {NULL, "TEXT", "NUMERIC", "INTEGER", "REAL"};
  tsql_affinity has = tsql_affinity_of(declared);
  if (!letter)
    return declared;
  if (letter > 'E') /* numeric, but it converts no number */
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

/* ANY is numeric, except in a STRICT table. */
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
  affinity_listing listing = {0};
  tk_status status = TK_OK;
  assert(!source->types);
  if (source->absent)
    return TK_OK;
  if (!declared_types_suffice(source))
    status = list_affinities(cx, source, &listing);
  if (status == TK_OK)
    status = copy_types(source, listing.letters.bytes);
  tsql_kept_value_free(&listing.letters);
  return status;
}

const char *tsql_source_picked_type(const tsql_source *source, int position) {
  return position < source->type_count ? source->types[position] : NULL;
}
