/* Text and plain values: trimming and comparing them. */
#include "basics.h"

tk_text tk_text_of(const char *string) {
  return (tk_text){string, strlen(string)};
}

tk_text tk_text_trim(tk_text text) {
  while (text.size > 0 && tk_is_space(text.bytes[text.size - 1]))
    text.size--;
  while (text.size > 0 && tk_is_space(text.bytes[0])) {
    text.bytes++;
    text.size--;
  }
  return text;
}

int tk_text_compare(tk_text a, tk_text b) {
  size_t shared = tk_min_size(a.size, b.size);
  int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool tk_text_same_word(tk_text a, tk_text b) {
  if (a.size != b.size)
    return false;
  for (size_t i = 0; i < a.size; i++)
    if (a.bytes[i] != b.bytes[i] && tk_lower_case(a.bytes[i]) != tk_lower_case(b.bytes[i]))
      return false;
  return true;
}

static int compare_integer_to_real(int64_t integer, double real) {
  double rounded = (double)integer;
  int64_t whole;
  if (rounded != real)
    return rounded < real ? -1 : 1;
  return tk_is_whole(real, &whole) ? (integer > whole) - (integer < whole) : -1;
}

int tk_value_compare(tk_value a, tk_value b) {
  if (a.type == TK_INTEGER && b.type == TK_REAL)
    return compare_integer_to_real(a.integer, b.real);
  if (a.type == TK_REAL && b.type == TK_INTEGER)
    return -compare_integer_to_real(b.integer, a.real);
  if (a.type != b.type)
    return a.type < b.type ? -1 : 1;
  switch (a.type) {
  case TK_NULL:
    return 0;
  case TK_INTEGER:
    return (a.integer > b.integer) - (a.integer < b.integer);
  case TK_REAL:
    return (a.real > b.real) - (a.real < b.real);
  default:
    return tk_text_compare(a.text, b.text);
  }
}
