/* What a value means as a category: see categories.h. */
#include "categories.h"

#include "unicode.h"

tk_status tk_add_marker(tk_context *cx, tk_text marker, tk_buffer *markers) {
  if (tk_is_marker(tk_buffer_text(markers), marker))
    return TK_OK;
  TK_TRY(tk_buffer_append(cx, markers, marker.bytes, marker.size));
  return tk_buffer_append(cx, markers, "", 1);
}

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

/* A whole number loses its point and zeros, which a column of REALs gains when it is exported. With
 * a leading zero it is a code, and keeps them. */
static size_t size_without_zero_decimals(tk_text text) {
  size_t point = text.size - 1, first = text.bytes[0] == '-';
  while (point > 0 && text.bytes[point] == '0')
    point--;
  if (text.bytes[point] != '.' || point == first || (text.bytes[first] == '0' && point > first + 1))
    return text.size;
  for (size_t at = first; at < point; at++)
    if (!tk_is_digit(text.bytes[at]))
      return text.size;
  return point;
}

tk_status tk_canonical_category(tk_context *cx, tk_text *text, tk_array *room) {
  if (text->size > 2 && text->bytes[text->size - 1] == '0') {
    size_t size = size_without_zero_decimals(*text);
    if (size == 2 && size < text->size && memcmp(text->bytes, "-0", 2) == 0)
      *text = (tk_text){text->bytes + 1, 1};
    else
      text->size = size;
  }
  return tk_compose_text(cx, text, room);
}

void tk_category_room_free(tk_context *cx, tk_category_room *room) {
  tk_array *arrays[] = {&room->canonical, &room->tokens, &room->caseless};
  for (size_t i = 0; i < TK_COUNT_OF(arrays); i++)
    if (arrays[i]->data)
      tk_array_free(cx, arrays[i]);
}

tk_status tk_category_key(tk_context *cx, tk_text *text, tk_case_rule case_rule,
                          tk_category_room *room) {
  TK_TRY(tk_canonical_category(cx, text, &room->canonical));
  return tk_fold_case(cx, text, case_rule, &room->caseless);
}

tk_status tk_add_marker_keys(tk_context *cx, tk_buffer *markers, tk_case_rule case_rule) {
  tk_buffer given = {0};
  tk_category_room room = {0};
  tk_status status =
      markers->size ? tk_buffer_append(cx, &given, markers->bytes, markers->size) : TK_OK;
  for (tk_text rest = tk_buffer_text(&given); status == TK_OK && rest.size;) {
    tk_text key = tk_take_marker(&rest);
    status = tk_category_key(cx, &key, case_rule, &room);
    if (status == TK_OK)
      status = tk_add_marker(cx, key, markers);
  }
  tk_category_room_free(cx, &room);
  tk_buffer_free(cx, &given);
  return status;
}

static void drop_marker(const tk_category_reader *reader, tk_text *text) {
  if (tk_is_marker(reader->markers, *text))
    text->size = 0;
}

static tk_status fold_category(tk_context *cx, tk_category_reader *reader, tk_text *text) {
  const tk_tokenizers *tokenizers = reader->tokenizers;
  tk_array *tokens = &reader->room->tokens;
  if (reader->folds) {
    tokens->size = 0;
    TK_TRY(tokenizers->tokenize(cx, tokenizers->settings, tk_text_of(TK_DEFAULT_TOKENIZER), *text,
                                append_fold_token, tokens));
    *text = (tk_text){tokens->data, tokens->size};
  }
  reader->spelling = *text;
  if (text->size)
    TK_TRY(tk_fold_case(cx, text, reader->case_rule, &reader->room->caseless));
  drop_marker(reader, text);
  return TK_OK;
}

/* *text is empty if the value is missing. */
TK_INLINE tk_status read_category(tk_context *cx, tk_category_reader *reader, const tk_value *value,
                                  bool single, tk_phrase *digits, tk_text *text) {
  reader->is_number = value->type != TK_STRING;
  tk_text read = reader->is_number ? tk_plain_text(value, single, digits) : value->text;
  /* As signed bytes, all that can be padding is at or below a space. */
  if (read.size && ((int8_t)read.bytes[0] <= ' ' || (int8_t)read.bytes[read.size - 1] <= ' '))
    read = reader->rules->trims_ascii_only ? tk_text_trim(read) : tk_text_trim_unicode(read);
  text->bytes = read.bytes;
  text->size = read.size;
  if (!reader->is_number && !reader->rules->compares_bytes)
    TK_TRY(tk_canonical_category(cx, text, &reader->room->canonical));
  drop_marker(reader, text);
  return (reader->folds || reader->case_rule) && text->size ? fold_category(cx, reader, text)
                                                            : TK_OK;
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
