/* Reads a snapshot. It may have been stored for years, passed through a tool that reorders keys, or
 * edited, so its members may come in any order and nothing in it is trusted. */
#include "reference.h"

#include "../syntax/dates.h"
#include "../syntax/json.h"

enum { MOST_SNAPSHOT_COLUMNS = 32767 }; /* SQLite's own limit */

enum { SNAPSHOT_VERSION_KEY, SNAPSHOT_ROWS_KEY, SNAPSHOT_COLUMNS_KEY };
static const char *const snapshot_keys[] = {"snapshot", "rows", "columns", NULL};

enum {
  NAME_KEY,
  TYPE_KEY,
  MISSING_KEY,
  ONCE_KEY,
  ONE_IN_KEY,
  MIN_KEY,
  MAX_KEY,
  FORMAT_KEY,
  PIVOT_KEY,
  DECIMAL_KEY,
  UNIT_KEY,
  BOUNDARIES_KEY,
  TOP_KEY,
  COUNTS_KEY,
  VALUES_KEY,
  HASHES_KEY
};
static const char *const snapshot_column_keys[] = {
    "name",    "type", "missing",    "once", "one_in", "min",    "max",    "format", "pivot",
    "decimal", "unit", "boundaries", "top",  "counts", "values", "hashes", NULL};

typedef struct snapshot_reader {
  tk_json json;
  tk_reference *reference;
  size_t splits; /* the boundaries or top values of the column being read */
  tk_array room;
} snapshot_reader;

typedef tk_status (*snapshot_member_reader)(tk_context *cx, snapshot_reader *reader, int key);

/* Bit k of *given is set if it had keys[k]. */
static tk_status read_snapshot_object(tk_context *cx, snapshot_reader *reader,
                                      const char *const *keys, snapshot_member_reader read_member,
                                      unsigned *given) {
  *given = 0;
  TK_TRY(tk_json_expect(cx, &reader->json, '{'));
  for (size_t members = 0;; members++) {
    bool more;
    tk_text name;
    int key = 0;
    TK_TRY(tk_json_next(cx, &reader->json, members, '}', &more));
    if (!more)
      return TK_OK;
    TK_TRY(tk_json_key(cx, &reader->json, &name));
    TK_TRY(tk_option_word(cx, "a key", tk_string(name), keys, &key));
    if (*given >> key & 1)
      return TK_FAIL(cx, "it has %s twice", keys[key]);
    *given |= 1U << key;
    TK_TRY(read_member(cx, reader, key));
  }
}

static tk_status read_snapshot_count(tk_context *cx, tk_json *json, int64_t *count) {
  tk_value value;
  TK_TRY(tk_json_scalar(cx, json, &value));
  if (value.type != TK_INTEGER || value.integer < 0)
    return TK_FAIL(cx, "expected a count, not %s", tk_quote(value).text);
  *count = value.integer;
  return TK_OK;
}

static tk_status read_snapshot_string(tk_context *cx, tk_json *json, tk_value *value) {
  return tk_json_peek(json) == '"' ? tk_json_scalar(cx, json, value)
                                   : tk_json_fail(cx, json, "a string");
}

static tk_status read_snapshot_real(tk_context *cx, tk_json *json, double *real) {
  tk_value value;
  TK_TRY(tk_json_scalar(cx, json, &value));
  if (value.type != TK_INTEGER && value.type != TK_REAL)
    return TK_FAIL(cx, "expected a number, not %s", tk_quote(value).text);
  *real = tk_number_real(value);
  return TK_OK;
}

static tk_status read_snapshot_boundary(tk_context *cx, tk_json *json, tk_value *boundaries,
                                        size_t position) {
  tk_value *boundary = &boundaries[position];
  TK_TRY(tk_json_scalar(cx, json, boundary));
  if ((boundary->type != TK_INTEGER && boundary->type != TK_REAL) ||
      (position > 0 && tk_value_compare(*boundary, boundary[-1]) <= 0))
    return TK_FAIL(cx, "boundaries must be numbers that increase, not %s",
                   tk_quote(*boundary).text);
  return TK_OK;
}

static tk_status read_snapshot_element(tk_context *cx, snapshot_reader *reader, int key,
                                       size_t position) {
  tk_reference *reference = reader->reference;
  tk_reference_column *column = tk_reference_at(reference, reference->width - 1);
  tk_value value = tk_null();
  if (key == COUNTS_KEY)
    return read_snapshot_count(cx, &reader->json, &column->counts[column->bins++]);
  reader->splits += key < COUNTS_KEY;
  if (key == BOUNDARIES_KEY)
    return read_snapshot_boundary(cx, &reader->json, column->boundaries, position);
  if (key == HASHES_KEY) {
    value = tk_integer(0);
    TK_TRY(read_snapshot_count(cx, &reader->json, &value.integer));
  } else {
    TK_TRY(read_snapshot_string(cx, &reader->json, &value));
    tk_text canonical = value.text;
    TK_TRY(tk_canonical_category(cx, &canonical, &reader->room));
    column->has_other_forms |= !tk_same_text(canonical, value.text);
  }
  int64_t row = key == TOP_KEY ? TK_FIRST_BIN_ROW - (int64_t)position : TK_LISTED_ROW;
  return tk_column_counts_add(cx, &reference->categories, reference->width - 1, &value,
                              (tk_occurrences){0, row});
}

static tk_status read_snapshot_list(tk_context *cx, snapshot_reader *reader, int key) {
  static const size_t longest[] = {[BOUNDARIES_KEY] = 2 * TK_DECILES,
                                   [TOP_KEY] = TK_TOP_BINNED,
                                   [COUNTS_KEY] = TK_MOST_BINS,
                                   [VALUES_KEY] = TK_MOST_SNAPSHOT_VALUES,
                                   [HASHES_KEY] = TK_MOST_SNAPSHOT_VALUES};
  TK_TRY(tk_json_expect(cx, &reader->json, '['));
  for (size_t position = 0;; position++) {
    bool more;
    TK_TRY(tk_json_next(cx, &reader->json, position, ']', &more));
    if (!more)
      return TK_OK;
    if (position == longest[key])
      return TK_FAIL(cx, "it has more than %zu %s", position, snapshot_column_keys[key]);
    TK_TRY(read_snapshot_element(cx, reader, key, position));
  }
}

static tk_status read_snapshot_writing(tk_context *cx, tk_json *json, int key,
                                       tk_writing *writing) {
  tk_value value = tk_null();
  int64_t pivot = 0;
  int mark = 0;
  if (key == PIVOT_KEY) {
    TK_TRY(read_snapshot_count(cx, json, &pivot));
    writing->pivot = (uint16_t)pivot;
    return tk_option_integer(cx, "pivot", tk_integer(pivot), TK_LEAST_PIVOT, TK_GREATEST_PIVOT,
                             &pivot);
  }
  TK_TRY(read_snapshot_string(cx, json, &value));
  if (key == UNIT_KEY)
    return tk_writing_set_unit(writing, value.text)
               ? TK_OK
               : TK_FAIL(cx, "expected a unit, not %s", tk_quote(value).text);
  TK_TRY(tk_option_word(cx, "decimal", value, TK_WORDS("point", "comma"), &mark));
  writing->decimal = (uint8_t)(TK_DECIMAL_POINT + mark);
  return TK_OK;
}

static tk_status read_column_member(tk_context *cx, snapshot_reader *reader, int key) {
  tk_reference_column *column = tk_reference_at(reader->reference, reader->reference->width - 1);
  tk_value value = tk_null();
  if (key >= BOUNDARIES_KEY)
    return read_snapshot_list(cx, reader, key);
  if (key >= PIVOT_KEY)
    return read_snapshot_writing(cx, &reader->json, key, &column->writing);
  if (key == MISSING_KEY || key == ONCE_KEY)
    return read_snapshot_count(cx, &reader->json,
                               key == ONCE_KEY ? &column->seen_once : &column->missing);
  if (key == ONE_IN_KEY)
    return read_snapshot_count(cx, &reader->json, &column->one_in);
  if (key == MIN_KEY || key == MAX_KEY)
    return read_snapshot_real(cx, &reader->json, key == MIN_KEY ? &column->min : &column->max);
  TK_TRY(read_snapshot_string(cx, &reader->json, &value));
  if (key == TYPE_KEY) {
    int type = 0;
    TK_TRY(tk_option_word(cx, "type", value, tk_column_type_names, &type));
    column->type = (tk_column_type)type;
    return TK_OK;
  }
  if (key == FORMAT_KEY)
    TK_TRY(tk_check_date_format(cx, value.text));
  return tk_buffer_append(cx, key == NAME_KEY ? &column->name : &column->format, value.text.bytes,
                          value.text.size);
}

static tk_status check_column_keys(tk_context *cx, const tk_reference *reference,
                                   const tk_reference_column *column) {
  tk_column_type type = column->type;
  unsigned given = column->keys;
  unsigned needed = 1U << NAME_KEY | 1U << TYPE_KEY | 1U << MISSING_KEY;
  if (tk_type_is_ordered(type))
    needed |= 1U << BOUNDARIES_KEY | 1U << COUNTS_KEY;
  if (type == TK_COLUMN_CATEGORY || type == TK_COLUMN_EMPTY)
    needed |= 1U << TOP_KEY | 1U << COUNTS_KEY;
  if (!reference->is_version_1)
    needed |= (tk_type_is_ordered(type) ? 1U << MIN_KEY | 1U << MAX_KEY : 0) |
              (type == TK_COLUMN_CATEGORY ? 1U << ONCE_KEY : 0);
  unsigned optional = (type == TK_COLUMN_DATE ? 1U << FORMAT_KEY : 0) |
                      (type == TK_COLUMN_CATEGORY ? 1U << VALUES_KEY : 0);
  if (!reference->is_version_1 && tk_type_is_ordered(type))
    optional |= type == TK_COLUMN_DATE ? 1U << PIVOT_KEY : 1U << DECIMAL_KEY | 1U << UNIT_KEY;
  if (!reference->is_version_1 && type == TK_COLUMN_CATEGORY && column->one_in &&
      !column->lists_values)
    needed |= 1U << ONE_IN_KEY | 1U << HASHES_KEY;
  if (needed & ~given)
    return TK_FAIL(cx, "it lacks %s", snapshot_column_keys[__builtin_ctz(needed & ~given)]);
  if (given & ~(needed | optional))
    return TK_FAIL(cx, "its type has no %s",
                   snapshot_column_keys[__builtin_ctz(given & ~(needed | optional))]);
  return TK_OK;
}

static tk_status read_snapshot_column(tk_context *cx, snapshot_reader *reader) {
  tk_reference *reference = reader->reference;
  unsigned given;
  if (reference->width == MOST_SNAPSHOT_COLUMNS)
    return TK_FAIL(cx, "a source has no more than %d", MOST_SNAPSHOT_COLUMNS);
  TK_TRY(tk_array_grow(cx, &reference->columns,
                       ((size_t)reference->width + 1) * sizeof(tk_reference_column)));
  tk_reference_column *column = tk_reference_at(reference, reference->width++);
  *column = (tk_reference_column){0};
  reader->splits = 0;
  TK_TRY(read_snapshot_object(cx, reader, snapshot_column_keys, read_column_member, &given));
  column->keys = given;
  column->lists_values = given >> VALUES_KEY & 1;
  if (given >> COUNTS_KEY & 1 && column->bins != reader->splits + 1)
    return TK_FAIL(cx, "expected %zu counts, not %zu", reader->splits + 1, column->bins);
  return tk_tick(cx, 256);
}

static tk_status read_snapshot_member(tk_context *cx, snapshot_reader *reader, int key) {
  if (key == SNAPSHOT_ROWS_KEY)
    return read_snapshot_count(cx, &reader->json, &reader->reference->rows);
  if (key == SNAPSHOT_VERSION_KEY) {
    int64_t version = 0;
    TK_TRY(read_snapshot_count(cx, &reader->json, &version));
    reader->reference->is_version_1 = version == 1;
    if (version < 1 || version > TK_SNAPSHOT_VERSION)
      return TK_FAIL(cx, "it has version %" PRId64 ", and this release reads versions 1 to %d",
                     version, TK_SNAPSHOT_VERSION);
    return TK_OK;
  }
  TK_TRY(tk_json_expect(cx, &reader->json, '['));
  for (size_t columns = 0;; columns++) {
    bool more;
    TK_TRY(tk_json_next(cx, &reader->json, columns, ']', &more));
    if (!more)
      return TK_OK;
    tk_status status = read_snapshot_column(cx, reader);
    TK_TRY(TK_AT(cx, status, "column %zu", columns + 1));
  }
}

static bool counts_add_up(const tk_reference_column *column, int64_t rows) {
  int64_t left = rows - column->missing;
  for (size_t bin = 0; bin < column->bins && left >= 0; bin++)
    left -= column->counts[bin];
  return column->bins ? left == 0 : left >= 0;
}

/* This waits for the end, since the version and the rows may come after the columns. */
static tk_status check_snapshot_column(tk_context *cx, const tk_reference *reference,
                                       const tk_reference_column *column) {
  TK_TRY(check_column_keys(cx, reference, column));
  if (column->min > column->max)
    return TK_FAIL(cx, "its min is above its max");
  if (!counts_add_up(column, reference->rows) || column->seen_once > reference->rows)
    return TK_FAIL(cx, "its counts do not add up to the rows");
  return TK_OK;
}

static tk_status read_whole_snapshot(tk_context *cx, snapshot_reader *reader) {
  const tk_reference *reference = reader->reference;
  unsigned given;
  TK_TRY(read_snapshot_object(cx, reader, snapshot_keys, read_snapshot_member, &given));
  TK_TRY(tk_json_expect_end(cx, &reader->json));
  for (int key = 0; snapshot_keys[key]; key++)
    if (!(given >> key & 1))
      return TK_FAIL(cx, "it lacks the key %s", snapshot_keys[key]);
  for (int c = 0; c < reference->width; c++) {
    tk_status status = check_snapshot_column(cx, reference, tk_reference_at(reference, c));
    TK_TRY(TK_AT(cx, status, "column %d", c + 1));
  }
  return TK_OK;
}

tk_status tk_reference_read(tk_context *cx, tk_text snapshot, tk_reference *reference) {
  snapshot_reader reader = {.json = {.text = snapshot}, .reference = reference};
  tk_status status = read_whole_snapshot(cx, &reader);
  tk_json_free(cx, &reader.json);
  tk_array_free(cx, &reader.room);
  return status == TK_INVALID ? TK_AT(cx, status, "not a snapshot from tprofile") : status;
}

void tk_reference_free(tk_context *cx, tk_reference *reference) {
  for (int c = 0; c < reference->width; c++) {
    tk_buffer_free(cx, &tk_reference_at(reference, c)->name);
    tk_buffer_free(cx, &tk_reference_at(reference, c)->format);
  }
  tk_array_free(cx, &reference->columns);
  tk_column_counts_free(cx, &reference->categories);
}
