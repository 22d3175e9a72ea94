/* Records: named values in one BLOB, which stands for the columns of a fit or a model. */
#ifndef TK_RECORD_H
#define TK_RECORD_H

#include "../core/core.h"

enum { TK_MAX_RECORD_FIELDS = 32767 };

/* `pairs` holds a name and a value for each of `count` fields. */
tk_status tk_record_write(tk_context *cx, const tk_value *pairs, size_t count, tk_buffer *out);
/* Writes a record with the fields of all of these. */
tk_status tk_record_join(tk_context *cx, const tk_value *records, size_t count, tk_buffer *out);
tk_status tk_record_of_json(tk_context *cx, tk_text json, tk_buffer *out);

static inline bool tk_is_record(const tk_value *value) {
  return value->type == TK_BLOB && tk_blob_kind_of(value->text) == TK_BLOB_RECORD;
}

/* A view of a record's fields, in the order of their names. */
typedef struct tk_fields {
  size_t count;
  const tk_text *names;
  const tk_value *values;
} tk_fields;

/* The view lasts as long as `bytes` and `storage`, which the caller frees. */
tk_status tk_record_open(tk_context *cx, tk_text bytes, tk_array *storage, tk_fields *fields);
/* By the rule of tk_match_name. An absent field that is not `required` is NULL. */
tk_status tk_fields_find(tk_context *cx, const tk_fields *fields, tk_text name, bool required,
                         tk_value *value);

#endif
