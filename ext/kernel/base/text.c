/* Text and plain values: decoding, trimming and comparing them. */
#include "text.h"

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

size_t tk_utf8_decode(tk_text text, uint32_t *code) {
  const uint8_t *bytes = (const uint8_t *)text.bytes;
  *code = text.size ? bytes[0] : 0;
  if (*code < 0x80)
    return text.size > 0;
  size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
  if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || size > text.size)
    return 0;
  *code &= 0x7fU >> size;
  for (size_t i = 1; i < size; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    *code = *code << 6 | (bytes[i] & 0x3fU);
  }
  bool overlong = *code < (size == 4 ? 0x10000U : size == 3 ? 0x800U : 0x80U);
  return overlong || !tk_is_character(*code) ? 0 : size;
}

bool tk_is_unicode_space(uint32_t code) {
  if (code < 0x80)
    return tk_is_space((char)code);
  return code == 0x85 || code == 0xa0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200a) ||
         code == 0x2028 || code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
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

char tk_ascii_stand_in(tk_text text, size_t *size) {
  enum { FULL_WIDTH_OFFSET = 0xfee0 };
  uint32_t code = text.size ? (uint8_t)text.bytes[0] : 0;
  *size = text.size > 0;
  if (code < 0x80)
    return (char)code;
  *size = tk_max_size(tk_utf8_decode(text, &code), 1);
  if (*size == 1)
    return '\0';
  if (tk_is_unicode_space(code))
    return ' ';
  if (code == 0x2212 || (code >= 0x2010 && code <= 0x2014))
    return '-';
  if (code == 0x2018 || code == 0x2019 || code == 0x02bc)
    return '\'';
  if (code >= 0x201c && code <= 0x201e)
    return '"';
  return (char)(code >= 0xff01 && code <= 0xff5e ? code - FULL_WIDTH_OFFSET : 0);
}

bool tk_is_one_of(tk_text text, const char *const *words) {
  for (; text.size > 0 && *words; words++)
    if (tk_lower_case(text.bytes[0]) == **words && tk_text_same_word(text, tk_text_of(*words)))
      return true;
  return false;
}
