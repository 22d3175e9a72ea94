/* What a value means to a column: see cells.h. */
#include "cells.h"

/* A marker that spells a number stands for it, however the value spells it. */
static bool number_is_marker(tk_text markers, tk_value number, bool single) {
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

TK_INLINE bool is_missing_number(tk_text markers, const tk_value *number, bool single) {
  return number->type == TK_NULL || (number->type == TK_REAL && isnan(number->real)) ||
         (markers.size && number_is_marker(markers, *number, single));
}

/* Member by member: copying a whole value that was just written in parts stalls the processor. */
TK_INLINE tk_status set_one_number(tk_text markers, const tk_value *number, bool single,
                                   tk_numbers *numbers) {
  bool missing = is_missing_number(markers, number, single);
  numbers->number.type = missing ? TK_NULL : number->type;
  numbers->number.integer = missing ? 0 : number->integer; /* the bits of either kind */
  numbers->count = !missing;
  numbers->real = missing ? NAN : number->type == TK_REAL ? number->real : (double)number->integer;
  numbers->reals = &numbers->real;
  return TK_OK;
}

static tk_status read_tensor_numbers(tk_context *cx, tk_text markers, const tk_tensor *x,
                                     tk_numbers *numbers) {
  TK_TRY(tk_require_numeric(cx, x));
  TK_TRY(tk_require_dense(cx, x));
  if (x->rank > 1 || x->count == 0)
    return TK_FAIL(cx, "expected a number or a vector of numbers, not shape %s",
                   tk_quote_shape(x).text);
  bool single = x->dtype == TK_FLOAT32;
  tk_value element = tk_tensor_element(x, 0);
  set_one_number(markers, &element, single, numbers);
  if (x->rank == 0)
    return TK_OK;
  TK_TRY(tk_array_resize(cx, &numbers->vector, x->count, sizeof(double)));
  numbers->count = x->count;
  numbers->reals = numbers->vector.data;
  TK_TRY(tk_convert(cx, x, 0, x->count, TK_FLOAT64, numbers->reals));
  for (size_t i = 0; markers.size && i < x->count; i++) {
    element = tk_tensor_element(x, i);
    if (is_missing_number(markers, &element, single))
      numbers->reals[i] = NAN;
    TK_TRY(tk_tick(cx, markers.size));
  }
  return TK_OK;
}

tk_status tk_read_numbers(tk_context *cx, tk_text markers, const tk_value *value,
                          tk_numbers *numbers) {
  if (value->type != TK_STRING && value->type != TK_BLOB)
    return set_one_number(markers, value, false, numbers);
  if (value->type == TK_STRING) {
    tk_value number = tk_null();
    if ((markers.size && tk_is_marker(markers, tk_text_trim(value->text))) ||
        tk_parse_number(value->text, &number))
      return set_one_number(markers, &number, false, numbers);
  }
  tk_input input;
  input.storage = (tk_buffer){0};
  tk_status status = tk_input_read(cx, *value, &input);
  if (status == TK_OK)
    status = read_tensor_numbers(cx, markers, &input.tensor, numbers);
  tk_input_free(cx, &input);
  return status;
}

tk_status tk_check_numbers_width(tk_context *cx, const tk_numbers *numbers, size_t width) {
  if (numbers->count == width)
    return TK_OK;
  return TK_FAIL(cx, "expected shape [%zu], not [%zu]", width, numbers->count);
}

static tk_text integer_text(int64_t integer, tk_phrase *digits) {
  char *end = digits->text + sizeof digits->text;
  char *start = end;
  uint64_t rest = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
  do
    *--start = (char)('0' + rest % 10);
  while (rest /= 10);
  if (integer < 0)
    *--start = '-';
  return (tk_text){start, (size_t)(end - start)};
}

tk_text tk_plain_text(const tk_value *value, bool single, tk_phrase *digits) {
  int64_t whole;
  if (value->type == TK_STRING)
    return value->text;
  if (value->type == TK_INTEGER)
    return integer_text(value->integer, digits);
  if (value->type == TK_NULL || isnan(value->real))
    return (tk_text){"", 0};
  if (tk_is_whole(value->real, &whole))
    return integer_text(whole, digits);
  *digits = tk_format_real(value->real, single);
  return tk_text_of(digits->text);
}

static tk_status each_listed_category(tk_context *cx, tk_text markers, const tk_tensor *list,
                                      tk_token_visitor visit, void *user) {
  for (size_t i = 0; i < list->count; i++) {
    tk_phrase digits;
    tk_value element = tk_tensor_element(list, i);
    tk_text category = tk_plain_category(markers, &element, list->dtype == TK_FLOAT32, &digits);
    if (category.size)
      TK_TRY(visit(cx, user, category));
    TK_TRY(tk_tick(cx, 32 + category.size + markers.size));
  }
  return TK_OK;
}

typedef struct token_relay {
  tk_token_visitor visit;
  void *user;
} token_relay;

/* A token is a category like any other, whichever tokenizer made it. */
static tk_status relay_token(tk_context *cx, void *user, tk_text token) {
  const token_relay *relay = user;
  token = tk_text_trim(token);
  TK_TRY(tk_tick(cx, 32 + token.size));
  return token.size ? relay->visit(cx, relay->user, token) : TK_OK;
}

tk_status tk_each_category(tk_context *cx, tk_kind kind, tk_text markers,
                           const tk_tokenizer *tokenizer, const tk_value *value,
                           tk_token_visitor visit, void *user, bool *present) {
  tk_value element;
  bool single = false;
  if (value->type == TK_BLOB) {
    tk_tensor x;
    TK_TRY(tk_tensor_decode(cx, value->text, &x));
    *present = true;
    if (x.rank > 0 && kind == TK_KIND_VOCAB)
      return TK_FAIL(cx, "vocab takes one category, not shape %s; onehot takes a list",
                     tk_quote_shape(&x).text);
    if (x.rank > 0)
      return each_listed_category(cx, markers, &x, visit, user);
    element = tk_tensor_element(&x, 0);
    single = x.dtype == TK_FLOAT32;
    value = &element;
  }
  tk_phrase digits;
  tk_text text = tk_plain_category(markers, value, single, &digits);
  *present = text.size > 0;
  if (!*present)
    return TK_OK;
  if (kind != TK_KIND_TFIDF)
    return visit(cx, user, text);
  token_relay relay = {visit, user};
  return tokenizer->tokenize(cx, tokenizer->settings, text, relay_token, &relay);
}
