/* A record is its signature, a version byte, three zeros and a u32 count. Each field is then a
 * name's u32 size and bytes, and a value in the codec's packed layout.
 *
 * Fields are sorted by name, so that matching a wide record to a wide fit is not quadratic. */
#include "record.h"

#include <stdlib.h>

#include "../base/codec.h"
#include "../base/names.h"
#include "../syntax/json.h"

#define RECORD_START TK_RECORD_SIGNATURE "\1\0\0\0"
enum { RECORD_START_SIZE = sizeof RECORD_START - 1 };

typedef struct record_field {
  tk_text name;
  tk_value value;
} record_field;

static int compare_record_names(const void *a, const void *b) {
  return tk_text_compare(*(const tk_text *)a, *(const tk_text *)b);
}

static tk_status append_field_name(tk_context *cx, tk_buffer *out, tk_text text) {
  uint32_t size = (uint32_t)text.size;
  TK_TRY(tk_buffer_append(cx, out, &size, sizeof size));
  return tk_buffer_append(cx, out, text.bytes, text.size);
}

static bool take_record_field(tk_text *rest, tk_text *name, tk_value *value) {
  const tk_u32 *size = tk_text_take(rest, sizeof *size);
  if (!size)
    return false;
  *name = (tk_text){tk_text_take(rest, *size), *size};
  return name->bytes && tk_take_value(rest, TK_PACKED_VALUES, value) && !tk_is_nan_value(*value);
}

static tk_status check_field_count(tk_context *cx, size_t count) {
  return count <= TK_MAX_RECORD_FIELDS
             ? TK_OK
             : TK_FAIL(cx, "a record has at most %d fields", TK_MAX_RECORD_FIELDS);
}

static tk_status write_record_fields(tk_context *cx, record_field *fields, size_t count,
                                     tk_buffer *out) {
  uint32_t stored_count = (uint32_t)count;
  qsort(fields, count, sizeof *fields, compare_record_names);
  out->size = 0;
  TK_TRY(tk_buffer_append(cx, out, RECORD_START, RECORD_START_SIZE));
  TK_TRY(tk_buffer_append(cx, out, &stored_count, sizeof stored_count));
  for (size_t i = 0; i < count; i++) {
    if (i > 0 && tk_text_compare(fields[i - 1].name, fields[i].name) == 0)
      return TK_FAIL(cx, "the name %s is given twice", tk_quote_text(fields[i].name).text);
    TK_TRY(append_field_name(cx, out, fields[i].name));
    TK_TRY(tk_append_value(cx, out, fields[i].value, TK_PACKED_VALUES));
  }
  return TK_OK;
}

tk_status tk_record_write(tk_context *cx, const tk_value *pairs, size_t count, tk_buffer *out) {
  TK_TRY(check_field_count(cx, count));
  for (size_t i = 0; i < count; i++)
    if (pairs[2 * i].type != TK_STRING)
      return TK_FAIL(cx, "argument %zu must be a name, not %s", 2 * i + 1,
                     tk_describe_value(pairs[2 * i]).text);
  record_field *fields = tk_new(cx, (count + 1) * sizeof *fields);
  if (!fields)
    return TK_NO_MEMORY;
  for (size_t i = 0; i < count; i++)
    fields[i] = (record_field){pairs[2 * i].text, pairs[2 * i + 1]};
  tk_status status = write_record_fields(cx, fields, count, out);
  tk_delete(cx, fields);
  return status;
}

/* The reader's strings last for one scalar, so fields are copied here and sorted at the end. */
typedef struct json_record {
  tk_json json;
  tk_buffer unsorted, tensor;
  tk_array fields;
} json_record;

/* Only finds the array's end. Reading it as a tensor checks the rest. */
static tk_status skip_json_field_array(tk_context *cx, tk_json *json) {
  size_t depth = 0;
  do {
    if (tk_json_accept(json, '['))
      depth++;
    else if (tk_json_accept(json, ']'))
      depth--;
    else if (!tk_json_accept(json, ','))
      TK_TRY(tk_json_scalar(cx, json, &(tk_value){0}));
    TK_TRY(tk_tick(cx, 16));
  } while (depth > 0);
  return TK_OK;
}

static tk_status read_json_field_value(tk_context *cx, json_record *record, tk_value *value) {
  tk_json *json = &record->json;
  char first = tk_json_peek(json);
  size_t start = json->at;
  if (first == '{')
    return TK_FAIL(cx, "expected a value or an array, not an object");
  if (first == '[') {
    TK_TRY(skip_json_field_array(cx, json));
    TK_TRY(tk_tensor_from_json(cx, (tk_text){json->text.bytes + start, json->at - start},
                               &record->tensor));
    *value = tk_blob(tk_buffer_text(&record->tensor));
    return TK_OK;
  }
  TK_TRY(tk_json_scalar(cx, json, value));
  if (first == 't' || first == 'f')
    *value = tk_string(tk_text_of(first == 't' ? "true" : "false"));
  if (tk_is_nan_value(*value))
    *value = tk_null();
  return TK_OK;
}

static tk_status read_json_field(tk_context *cx, json_record *record) {
  tk_text name;
  tk_value value;
  TK_TRY(tk_json_key(cx, &record->json, &name));
  TK_TRY(append_field_name(cx, &record->unsorted, name));
  name.bytes = record->unsorted.bytes + record->unsorted.size - name.size;
  tk_status status = read_json_field_value(cx, record, &value);
  TK_TRY(TK_AT(cx, status, "field %s", tk_quote_text(name).text));
  return tk_append_value(cx, &record->unsorted, value, TK_PACKED_VALUES);
}

static tk_status convert_json_record(tk_context *cx, json_record *record, tk_buffer *out) {
  size_t count = 0;
  if (!tk_json_accept(&record->json, '{'))
    return TK_FAIL(cx, "expected a JSON object, or names and values, not %s",
                   tk_quote_text(record->json.text).text);
  for (bool more;; count++) {
    TK_TRY(tk_json_next(cx, &record->json, count, '}', &more));
    if (!more)
      break;
    TK_TRY(check_field_count(cx, count + 1));
    TK_TRY(read_json_field(cx, record));
  }
  TK_TRY(tk_json_expect_end(cx, &record->json));
  TK_TRY(tk_array_resize(cx, &record->fields, count + 1, sizeof(record_field)));
  record_field *fields = record->fields.data;
  tk_text rest = tk_buffer_text(&record->unsorted);
  for (size_t i = 0; i < count; i++)
    take_record_field(&rest, &fields[i].name, &fields[i].value);
  assert(rest.size == 0);
  return write_record_fields(cx, fields, count, out);
}

tk_status tk_record_of_json(tk_context *cx, tk_text json, tk_buffer *out) {
  json_record record = {.json = {.text = tk_text_trim_unicode(json)}};
  tk_status status = convert_json_record(cx, &record, out);
  tk_json_free(cx, &record.json);
  tk_buffer_free(cx, &record.unsorted);
  tk_buffer_free(cx, &record.tensor);
  tk_array_free(cx, &record.fields);
  return status;
}

tk_status tk_record_open(tk_context *cx, tk_text bytes, tk_array *storage, tk_fields *fields) {
  const char *start = tk_text_take(&bytes, RECORD_START_SIZE);
  const tk_u32 *count = tk_text_take(&bytes, sizeof *count);
  if (!start || !count || memcmp(start, RECORD_START, RECORD_START_SIZE) != 0 ||
      *count > TK_MAX_RECORD_FIELDS)
    return TK_FAIL(cx, "the record is damaged, or is from another release");
  TK_TRY(tk_array_grow(cx, storage, *count * (sizeof(tk_value) + sizeof(tk_text))));
  tk_value *values = storage->data;
  tk_text *names = (tk_text *)(values + *count);
  for (size_t i = 0; i < *count; i++)
    if (!take_record_field(&bytes, &names[i], &values[i]) ||
        (i > 0 && tk_text_compare(names[i - 1], names[i]) >= 0))
      return TK_FAIL(cx, "the record is damaged");
  *fields = (tk_fields){*count, names, values};
  return bytes.size ? TK_FAIL(cx, "the record is damaged") : TK_OK;
}

static tk_status join_records(tk_context *cx, const tk_value *records, size_t count,
                              tk_array *storage, tk_array *all, tk_buffer *out) {
  size_t total = 0;
  assert(count > 0);
  for (size_t i = 0; i < count; i++) {
    tk_fields fields;
    if (!tk_is_record(&records[i]))
      return TK_FAIL(cx, "argument %zu must be a record like the first, not %s", i + 1,
                     tk_describe_value(records[i]).text);
    TK_TRY(tk_record_open(cx, records[i].text, storage, &fields));
    TK_TRY(check_field_count(cx, total + fields.count));
    TK_TRY(tk_array_grow(cx, all, (total + fields.count) * sizeof(record_field)));
    for (size_t k = 0; k < fields.count; k++)
      ((record_field *)all->data)[total++] = (record_field){fields.names[k], fields.values[k]};
  }
  return write_record_fields(cx, all->data, total, out);
}

tk_status tk_record_join(tk_context *cx, const tk_value *records, size_t count, tk_buffer *out) {
  tk_array storage = {0}, all = {0};
  tk_status status = join_records(cx, records, count, &storage, &all, out);
  tk_array_free(cx, &storage);
  tk_array_free(cx, &all);
  return status;
}

tk_status tk_fields_find(tk_context *cx, const tk_fields *fields, tk_text name, bool required,
                         tk_value *value) {
  const tk_text *exact =
      bsearch(&name, fields->names, fields->count, sizeof name, compare_record_names);
  int found = exact ? (int)(exact - fields->names) : -1;
  if (!exact) {
    TK_TRY(tk_match_name(cx, fields->names, (int)fields->count, "field", name, required, &found));
    TK_TRY(tk_tick(cx, 4 * fields->count));
  }
  *value = found < 0 ? tk_null() : fields->values[found];
  return TK_OK;
}
