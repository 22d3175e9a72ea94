/* Reads NumPy's .npy files: a signature, a version, a Python dict that describes the array, and its
 * elements. The dict is parsed, never evaluated, and every size is checked against the file. */
#include "../syntax/json.h"
#include "values.h"

typedef struct {
  tk_tensor form;
  bool fortran_order, big_endian;
  char kind;               /* NumPy's letter */
  size_t item_size;        /* An item takes this many bytes. */
  const tk_raw_type *type; /* It is NULL for strings. */
  tk_text data;
  tk_buffer reordered;
  tk_array string;
  tk_builder strings;
} npy_file;

bool tk_looks_like_npy(tk_text bytes) {
  return bytes.size >= TK_NPY_SIGNATURE_SIZE &&
         memcmp(bytes.bytes, TK_NPY_SIGNATURE, TK_NPY_SIGNATURE_SIZE) == 0;
}

/* The dict's punctuation is JSON's, so that reader walks it; its literals are read here. */

static tk_status npy_fail_header(tk_context *cx, const tk_json *dict) {
  return TK_FAIL(cx, "malformed .npy header %s", tk_quote_text(tk_text_trim(dict->text)).text);
}

static bool npy_accept_word(tk_json *dict, const char *word) {
  size_t size = strlen(word);
  tk_json_peek(dict);
  if (dict->text.size - dict->at < size || memcmp(dict->text.bytes + dict->at, word, size) != 0)
    return false;
  dict->at += size;
  return true;
}

static bool npy_accept_string(tk_json *dict, tk_text *string) {
  char quote = tk_json_peek(dict);
  if (quote != '\'' && quote != '"')
    return false;
  const char *start = dict->text.bytes + dict->at + 1;
  const char *end = memchr(start, quote, dict->text.size - dict->at - 1);
  if (!end)
    return false;
  *string = (tk_text){start, (size_t)(end - start)};
  dict->at += string->size + 2;
  return true;
}

static bool npy_accept_size(tk_json *dict, int64_t *size) {
  tk_json_peek(dict);
  tk_text digits = {dict->text.bytes + dict->at, 0};
  for (; dict->at < dict->text.size && tk_is_digit(dict->text.bytes[dict->at]); dict->at++)
    digits.size++;
  tk_value number;
  if (!tk_parse_number(digits, &number) || number.type != TK_INTEGER)
    return false;
  *size = number.integer;
  return true;
}

/* Reads a type string such as "<f4". */
static bool npy_parse_dtype(tk_text descr, npy_file *file) {
  tk_json parts = {.text = descr};
  file->big_endian = tk_json_accept(&parts, '>');
  if (!file->big_endian && !tk_json_accept(&parts, '<') && !tk_json_accept(&parts, '|'))
    tk_json_accept(&parts, '=');
  file->kind = tk_json_peek(&parts);
  int64_t size;
  if (!file->kind || !tk_json_accept(&parts, file->kind) || !npy_accept_size(&parts, &size) ||
      parts.at != descr.size || size > INT32_MAX)
    return false;
  file->item_size = tk_multiply_sizes((size_t)size, file->kind == 'U' ? 4 : 1);
  file->type = tk_raw_type_find(file->kind, file->item_size);
  return file->type || file->kind == 'U' || file->kind == 'S';
}

static tk_status npy_read_descr(tk_context *cx, tk_json *dict, npy_file *file) {
  tk_text descr;
  if (tk_json_peek(dict) == '[')
    return TK_FAIL(cx, "the .npy file has a record dtype; save each field as an array of its own");
  if (!npy_accept_string(dict, &descr))
    return npy_fail_header(cx, dict);
  if (npy_parse_dtype(descr, file))
    return TK_OK;
  if (file->kind == 'O')
    return TK_FAIL(cx, "the .npy file holds an object array, which is a pickle and is never read");
  return TK_FAIL(cx, "the .npy file has the unsupported dtype %s", tk_quote_text(descr).text);
}

static tk_status npy_read_order(tk_context *cx, tk_json *dict, npy_file *file) {
  file->fortran_order = npy_accept_word(dict, "True");
  return file->fortran_order || npy_accept_word(dict, "False") ? TK_OK : npy_fail_header(cx, dict);
}

static tk_status npy_read_shape(tk_context *cx, tk_json *dict, npy_file *file) {
  tk_tensor *form = &file->form;
  if (!tk_json_accept(dict, '('))
    return npy_fail_header(cx, dict);
  while (!tk_json_accept(dict, ')')) {
    int64_t size;
    if (!npy_accept_size(dict, &size))
      return npy_fail_header(cx, dict);
    if (form->rank == TK_MAX_RANK)
      return TK_FAIL(cx, "the .npy file has more than %d axes", TK_MAX_RANK);
    form->shape[form->rank++] = size;
    tk_json_accept(dict, 'L'); /* Python 2's long integers */
    if (!tk_json_accept(dict, ',') && tk_json_peek(dict) != ')')
      return npy_fail_header(cx, dict);
  }
  return TK_OK;
}

static const struct {
  const char *key;
  tk_status (*read)(tk_context *cx, tk_json *dict, npy_file *file);
} npy_fields[] = {
    {"descr", npy_read_descr}, {"fortran_order", npy_read_order}, {"shape", npy_read_shape}};

/* Each field comes once, in any order. */
static tk_status npy_read_dict(tk_context *cx, tk_json *dict, npy_file *file) {
  enum { FIELDS = TK_COUNT_OF(npy_fields) };
  bool seen[FIELDS] = {false};
  for (size_t i = 0; i < FIELDS; i++) {
    tk_text key;
    if (!tk_json_accept(dict, i ? ',' : '{') || !npy_accept_string(dict, &key))
      return npy_fail_header(cx, dict);
    size_t field = 0;
    while (field < FIELDS && tk_text_compare(key, tk_text_of(npy_fields[field].key)) != 0)
      field++;
    if (field == FIELDS || seen[field] || !tk_json_accept(dict, ':'))
      return npy_fail_header(cx, dict);
    seen[field] = true;
    TK_TRY(npy_fields[field].read(cx, dict, file));
  }
  tk_json_accept(dict, ',');
  if (!tk_json_accept(dict, '}') || tk_json_peek(dict) || dict->at != dict->text.size)
    return npy_fail_header(cx, dict);
  return TK_OK;
}

static tk_status npy_require_bytes(tk_context *cx, tk_text bytes, size_t size) {
  if (size == SIZE_MAX)
    return TK_FAIL(cx, "the .npy file is cut short: no file can hold its shape");
  if (bytes.size < size)
    return TK_FAIL(cx, "the .npy file is cut short: expected at least %zu bytes, not %zu", size,
                   bytes.size);
  return TK_OK;
}

static tk_status npy_read_header(tk_context *cx, tk_text bytes, npy_file *file) {
  if (!tk_looks_like_npy(bytes))
    return TK_FAIL(cx, "not a .npy file");
  size_t at = TK_NPY_SIGNATURE_SIZE;
  TK_TRY(npy_require_bytes(cx, bytes, at + 2));
  int major = (uint8_t)bytes.bytes[at++];
  int minor = (uint8_t)bytes.bytes[at++];
  if (major < 1 || major > 3 || minor != 0)
    return TK_FAIL(cx, "expected .npy version 1.0, 2.0 or 3.0, not %d.%d", major, minor);

  size_t length_size = major == 1 ? 2 : 4;
  uint32_t length = 0;
  TK_TRY(npy_require_bytes(cx, bytes, at + length_size));
  memcpy(&length, bytes.bytes + at, length_size);
  at += length_size;
  TK_TRY(npy_require_bytes(cx, bytes, at + length));
  tk_json dict = {.text = {bytes.bytes + at, length}};
  TK_TRY(npy_read_dict(cx, &dict, file));
  at += length;

  file->form.count = tk_shape_product(&file->form);
  size_t end = tk_add_sizes(at, tk_multiply_sizes(file->form.count, file->item_size));
  TK_TRY(npy_require_bytes(cx, bytes, end));
  if (bytes.size > end)
    return TK_FAIL(cx, "the .npy file goes on after its array: expected %zu bytes, not %zu", end,
                   bytes.size);
  file->data = (tk_text){bytes.bytes + at, end - at};
  return TK_OK;
}

static void npy_swap_bytes(char *bytes, size_t size, size_t unit) {
  for (size_t start = 0; start < size; start += unit)
    for (char *low = bytes + start, *high = low + unit - 1; low < high; low++, high--) {
      char byte = *low;
      *low = *high;
      *high = byte;
    }
}

/* Makes the data, which is not empty, row-major and little-endian. */
static tk_status npy_reorder(tk_context *cx, npy_file *file) {
  const tk_tensor *form = &file->form;
  size_t item_size = file->item_size;
  size_t strides[TK_MAX_RANK] = {0};
  size_t stride = item_size;
  for (int i = 0; i < form->rank; i++) {
    int axis = file->fortran_order ? i : form->rank - 1 - i;
    strides[axis] = stride;
    stride *= (size_t)form->shape[axis];
  }

  char *to;
  TK_TRY(tk_buffer_extend(cx, &file->reordered, file->data.size, &to));
  int64_t coordinates[TK_MAX_RANK] = {0};
  for (size_t i = 0; i < form->count; i++, to += item_size) {
    size_t from = 0;
    for (int axis = 0; axis < form->rank; axis++)
      from += (size_t)coordinates[axis] * strides[axis];
    memcpy(to, file->data.bytes + from, item_size);
    if (file->big_endian && file->kind != 'S')
      npy_swap_bytes(to, item_size, file->kind == 'U' ? 4 : item_size);
    tk_next_coordinates(form, coordinates);
    TK_TRY(tk_tick(cx, item_size));
  }
  file->data = tk_buffer_text(&file->reordered);
  return TK_OK;
}

/* A string is padded with zeros: bytes if its kind is S, and code points if it is U. */
static tk_status npy_read_string(tk_context *cx, npy_file *file, const char *item, tk_text *text) {
  size_t size = file->item_size;
  while (size > 0 && item[size - 1] == '\0')
    size--;
  *text = (tk_text){item, size};
  if (file->kind == 'S' || size == 0)
    return TK_OK;
  file->string.size = 0;
  for (size_t at = 0; at < size; at += 4) {
    uint32_t code = *(const tk_u32 *)(item + at);
    if (!tk_is_character(code))
      return TK_FAIL(cx, "the .npy file holds U+%04" PRIX32 ", which is no character", code);
    TK_TRY(tk_append_utf8(cx, &file->string, code));
  }
  *text = (tk_text){file->string.data, file->string.size};
  return TK_OK;
}

static tk_status npy_read_strings(tk_context *cx, npy_file *file, tk_buffer *out) {
  size_t count = file->form.count;
  /* Strings of width 0 take no room in the file, so its size does not bound their number. */
  TK_TRY(tk_check_value_size(cx, tk_multiply_sizes(count, tk_dtype_size(TK_TEXT))));
  file->strings.form = file->form;
  file->strings.form.dtype = TK_TEXT;
  file->strings.form.count = 0;
  for (size_t i = 0; i < count; i++) {
    tk_text text;
    TK_TRY(npy_read_string(cx, file, file->data.bytes + i * file->item_size, &text));
    TK_TRY(tk_builder_add(cx, &file->strings, NULL, tk_string(text)));
    TK_TRY(tk_tick(cx, file->item_size + 8));
  }
  return tk_builder_finish(cx, &file->strings, out);
}

static tk_status npy_read(tk_context *cx, tk_text bytes, npy_file *file, tk_buffer *out) {
  TK_TRY(npy_read_header(cx, bytes, file));
  if (file->data.size > 0 && (file->fortran_order || file->big_endian))
    TK_TRY(npy_reorder(cx, file));
  if (file->type)
    return tk_raw_widen(cx, file->type, file->data.bytes, &file->form, out);
  return npy_read_strings(cx, file, out);
}

tk_status tk_tensor_from_npy(tk_context *cx, tk_text file, tk_buffer *out) {
  npy_file reading = {0};
  tk_status status = npy_read(cx, file, &reading, out);
  tk_buffer_free(cx, &reading.reordered);
  tk_array_free(cx, &reading.string);
  tk_builder_free(cx, &reading.strings);
  return status;
}
