/* Reads a tensor from JSON or a notation like it, straight into typed elements. */
#include "notation.h"

bool tk_looks_like_json(tk_text text) {
  tk_json json = {.text = text};
  char first = tk_json_peek(&json);
  return first == '[' || first == '{';
}

bool tk_looks_like_tensor(tk_text text) {
  return tk_looks_like_json(tk_text_trim_unicode(text));
}

typedef struct nested_arrays {
  tk_notation notation;
  /* Its rank grows as the first arrays open, and a size is -1 until one closes. */
  tk_builder elements;
  bool rank_known;
  tk_dtype wanted;              /* TK_ANY_DTYPE leaves it to the elements */
  bool strings, numbers, nulls; /* These say which kinds of element have been seen. */
  tk_text text;
} nested_arrays;

static tk_status uneven_nesting(tk_context *cx, const tk_json *json) {
  return TK_FAIL(cx, "uneven nesting at byte %zu of %s", json->at + 1,
                 tk_quote_text(json->text).text);
}

/* A number goes as it was written wherever its double would give another result. */
static tk_value element_for_dtype(tk_value element, tk_text token, tk_dtype dtype) {
  if (element.type == TK_NULL && dtype == TK_TEXT)
    return tk_real(NAN);
  if (element.type != TK_REAL || dtype == TK_FLOAT64 || dtype == TK_BOOL ||
      (dtype == TK_FLOAT32 && !tk_may_round_twice(element.real)))
    return element;
  bool word = tk_lower_case(token.bytes[token.size - 1]) >= 'a'; /* Infinity is a word. */
  return word ? element : tk_string(token);
}

static tk_status read_json_element(tk_context *cx, tk_json *json, nested_arrays *arrays) {
  tk_builder *elements = &arrays->elements;
  size_t start = json->at;
  tk_value element;
  bool boolean;
  TK_TRY(tk_notation_scalar(cx, json, &arrays->notation, &element, &boolean));
  arrays->strings |= element.type == TK_STRING;
  arrays->nulls |= element.type == TK_NULL;
  arrays->numbers |= element.type == TK_INTEGER || element.type == TK_REAL;
  bool casts_strings = arrays->wanted != TK_ANY_DTYPE && arrays->wanted != TK_TEXT;
  if (arrays->strings && (arrays->numbers || (arrays->nulls && !casts_strings)))
    return TK_FAIL(cx, "strings are beside numbers or null in %s", tk_quote_text(json->text).text);
  if (arrays->wanted != TK_ANY_DTYPE) {
    tk_text token = {json->text.bytes + start, json->at - start};
    return tk_builder_add(cx, elements, NULL, element_for_dtype(element, token, arrays->wanted));
  }
  tk_dtype dtype = element.type == TK_STRING    ? TK_TEXT
                   : element.type != TK_INTEGER ? TK_FLOAT64
                   : boolean                    ? TK_BOOL
                                                : TK_INT64;
  tk_dtype so_far = elements->form.count ? elements->form.dtype : dtype;
  TK_TRY(tk_builder_retype(cx, elements, tk_dtype_promote(so_far, dtype)));
  return tk_builder_add(cx, elements, NULL, element);
}

static tk_status read_json_level(tk_context *cx, tk_json *json, nested_arrays *arrays, int depth) {
  tk_tensor *form = &arrays->elements.form;
  if (tk_json_peek(json) != arrays->notation.opener) {
    arrays->rank_known = true;
    return depth == form->rank ? read_json_element(cx, json, arrays) : uneven_nesting(cx, json);
  }
  if (depth == form->rank) {
    if (arrays->rank_known)
      return uneven_nesting(cx, json);
    if (depth == TK_MAX_RANK)
      return TK_FAIL(cx, "JSON is nested too deeply: the rank is at most %d", TK_MAX_RANK);
    form->shape[form->rank++] = -1;
  }
  json->at++;
  size_t items = 0;
  for (bool more;; items++) {
    TK_TRY(tk_notation_next(cx, json, &arrays->notation, items, &more));
    if (!more)
      break;
    TK_TRY(read_json_level(cx, json, arrays, depth + 1));
  }
  arrays->rank_known = true;
  if (form->shape[depth] >= 0 && form->shape[depth] != (int64_t)items)
    return TK_FAIL(cx, "uneven nesting: expected %" PRId64 " items on axis %d, not %zu",
                   form->shape[depth], depth, items);
  form->shape[depth] = (int64_t)items;
  return TK_OK;
}

static tk_status read_json_arrays(tk_context *cx, tk_json *json, nested_arrays *arrays) {
  /* With no elements at all, this dtype stays. */
  arrays->elements.form.dtype = arrays->wanted == TK_ANY_DTYPE ? TK_FLOAT64 : arrays->wanted;
  size_t start = json->at;
  TK_TRY(read_json_level(cx, json, arrays, 0));
  arrays->text = (tk_text){json->text.bytes + start, json->at - start};
  return TK_OK;
}

enum { PART_SHAPE, PART_INDICES, PART_VALUES, SPARSE_PARTS };
static const char *const sparse_part_names[] = {"shape", "indices", "values", NULL};

static tk_status read_sparse_json_parts(tk_context *cx, tk_json *json, nested_arrays *parts) {
  bool more;
  for (size_t items = 0;; items++) {
    tk_text key;
    int part;
    TK_TRY(tk_json_next(cx, json, items, '}', &more));
    if (!more)
      break;
    TK_TRY(tk_json_key(cx, json, &key));
    TK_TRY(tk_option_word(cx, "a sparse tensor's key", tk_string(key), sparse_part_names, &part));
    if (parts[part].rank_known)
      return TK_FAIL(cx, "key '%s' is repeated", sparse_part_names[part]);
    tk_status status = read_json_arrays(cx, json, &parts[part]);
    TK_TRY(TK_AT(cx, status, "%s", sparse_part_names[part]));
  }
  for (int part = 0; part < SPARSE_PARTS; part++)
    if (!parts[part].rank_known)
      return TK_FAIL(cx, "a sparse tensor needs '%s', which %s lacks", sparse_part_names[part],
                     tk_quote_text(json->text).text);
  return TK_OK;
}

static tk_status read_json_tensor(tk_context *cx, tk_json *json, nested_arrays *parts,
                                  tk_buffer *out) {
  tk_builder *values = &parts[PART_VALUES].elements;
  bool sparse = parts[PART_VALUES].notation.opener != '{' && tk_json_accept(json, '{');
  TK_TRY(sparse ? read_sparse_json_parts(cx, json, parts)
                : read_json_arrays(cx, json, &parts[PART_VALUES]));
  TK_TRY(tk_json_expect_end(cx, json));
  if (!sparse)
    return tk_builder_finish(cx, values, out);
  tk_tensor form = {0};
  TK_TRY(tk_option_shape(cx, tk_string(parts[PART_SHAPE].text), 0, &form));
  /* A null stays a stored NaN, so that a sparse tensor's JSON reads back the same. */
  return tk_assemble_sparse_parts(cx, tk_builder_view(&parts[PART_INDICES].elements),
                                  tk_builder_view(values), &form,
                                  (tk_assembly){.holds_value = true}, out);
}

static tk_status parse_tensor(tk_context *cx, tk_text text, bool json_only, tk_dtype dtype,
                              tk_buffer *out) {
  tk_json json = {.text = text, .unescaped.holds_value = true};
  tk_notation notation = json_only ? TK_JSON_NOTATION : tk_notation_of(&json);
  nested_arrays parts[SPARSE_PARTS] = {
      [PART_INDICES].wanted = TK_INT64, [PART_VALUES].wanted = dtype};
  for (int part = 0; part < SPARSE_PARTS; part++) {
    parts[part].notation = notation;
    tk_builder_hold_value(&parts[part].elements, true);
  }
  tk_status status = read_json_tensor(cx, &json, parts, out);
  for (int part = 0; part < SPARSE_PARTS; part++)
    tk_builder_free(cx, &parts[part].elements);
  tk_json_free(cx, &json);
  return status;
}

tk_status tk_tensor_from_text(tk_context *cx, tk_text text, tk_dtype dtype, tk_buffer *out) {
  return parse_tensor(cx, tk_text_trim_unicode(text), false, dtype, out);
}

tk_status tk_tensor_from_json(tk_context *cx, tk_text text, tk_buffer *out) {
  return parse_tensor(cx, text, true, TK_ANY_DTYPE, out);
}
