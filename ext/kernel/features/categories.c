/* What a value means as a category: see categories.h. */
#include "categories.h"

bool tk_number_is_marker(tk_text markers, tk_value number, bool single) {
  while (markers.size) {
    tk_value marker;
    if (!tk_parse_number(tk_take_marker(&markers), &marker) || marker.type == TK_NULL)
      continue;
    if (single)
      marker = tk_real((float)tk_number_real(marker));
    if (tk_value_compare(marker, number) == 0)
      return true;
  }
  return false;
}

static tk_status append_fold_token(tk_context *cx, void *user, tk_text token) {
  tk_array *folded = user;
  if (!token.size)
    return TK_OK;
  TK_TRY(tk_array_grow(cx, folded, folded->size + token.size + 1));
  char *end = (char *)folded->data + folded->size;
  if (folded->size)
    *end++ = ' ';
  memcpy(end, token.bytes, token.size);
  folded->size = (size_t)(end + token.size - (char *)folded->data);
  return tk_tick(cx, 32 + token.size);
}

static tk_status fold_category(tk_context *cx, const tk_category_reader *reader, tk_text *text) {
  const tk_tokenizers *tokenizers = reader->tokenizers;
  reader->scratch->size = 0;
  TK_TRY(tk_tokenize(cx, tokenizers, tk_text_of(TK_DEFAULT_TOKENIZER), *text, append_fold_token,
                     reader->scratch));
  *text = (tk_text){reader->scratch->data, reader->scratch->size};
  if (tk_is_marker(reader->markers, *text))
    text->size = 0;
  return TK_OK;
}

/* *text is empty if the value is missing. */
TK_INLINE tk_status read_category(tk_context *cx, const tk_category_reader *reader,
                                  const tk_value *value, bool single, tk_phrase *digits,
                                  tk_text *text) {
  tk_text read = value->type == TK_STRING ? value->text : tk_plain_text(value, single, digits);
  /* As signed bytes, all that can be padding is at or below a space. */
  if (read.size && ((int8_t)read.bytes[0] <= ' ' || (int8_t)read.bytes[read.size - 1] <= ' '))
    read = reader->trims_ascii_only ? tk_text_trim(read) : tk_text_trim_unicode(read);
  if (tk_is_marker(reader->markers, read))
    read.size = 0;
  text->bytes = read.bytes;
  text->size = read.size;
  return reader->folds && read.size ? fold_category(cx, reader, text) : TK_OK;
}

static tk_status each_tensor_category(tk_context *cx, tk_category_reader *reader, tk_text bytes,
                                      tk_token_visitor visit, void *user) {
  tk_tensor x;
  TK_TRY(tk_tensor_decode(cx, bytes, &x));
  reader->present = reader->is_list = x.rank > 0;
  if (reader->refuses_floats && tk_dtype_is_float(x.dtype) && x.rank > 0 && (x.count || x.sparse))
    return TK_FAIL(cx, "expected a category or text, not a tensor of floats; the model holds its "
                       "fit, so pass the raw values and not their features");
  if (reader->is_list && reader->single_kind)
    return TK_FAIL(cx, "%s takes one category, not shape %s; onehot takes a list",
                   reader->single_kind, tk_quote_shape(&x).text);
  for (size_t i = 0; i < x.count; i++) {
    tk_phrase digits;
    tk_text text;
    tk_value element = tk_tensor_element(&x, i);
    TK_TRY(read_category(cx, reader, &element, x.dtype == TK_FLOAT32, &digits, &text));
    reader->present |= text.size > 0;
    if (text.size)
      TK_TRY(visit(cx, user, text));
    TK_TRY(tk_tick(cx, 32 + text.size + reader->markers.size));
  }
  return TK_OK;
}

tk_status tk_each_category(tk_context *cx, tk_category_reader *reader, const tk_value *value,
                           tk_token_visitor visit, void *user) {
  if (value->type == TK_BLOB)
    return each_tensor_category(cx, reader, value->text, visit, user);
  tk_phrase digits;
  tk_text text;
  TK_TRY(read_category(cx, reader, value, false, &digits, &text));
  reader->is_list = false;
  reader->present = text.size > 0;
  return text.size ? visit(cx, user, text) : TK_OK;
}
