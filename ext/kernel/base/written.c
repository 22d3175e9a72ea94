/* Reads written numbers: see written.h. The digits are copied out as plain ones for
 * tk_parse_number, so a written number has the bits of the clean one. */
#include "written.h"

#include "number.h"

enum { LONGEST_NUMERAL = 96 };

const tk_writing tk_plain_writing = {0};

/* Gives the ASCII character that the first one of `text` stands for, '?' for any other, and '\0' at
 * the end. */
TK_INLINE char plain_character(tk_text text, size_t *size) {
  *size = text.size > 0;
  if (text.size == 0 || (int8_t)text.bytes[0] > 0)
    return text.size ? text.bytes[0] : (char)'\0';
  char plain = tk_ascii_stand_in(text, size);
  return plain ? plain : (char)'?';
}

static char peek_plain(tk_text text) {
  size_t size;
  return plain_character(text, &size);
}

static char take_plain(tk_text *rest) {
  size_t size;
  char plain = plain_character(*rest, &size);
  tk_text_take(rest, size);
  return plain;
}

static bool accept_plain(tk_text *rest, char wanted) {
  return peek_plain(*rest) == wanted && take_plain(rest);
}

static char peek_second_plain(tk_text text) {
  take_plain(&text);
  return peek_plain(text);
}

/* Excel translates its errors, but most still start with # and end with ! or ?. */
static bool is_spreadsheet_error(tk_text text) {
  static const char *const others[] = {"#n/a", "#na", "#nv", "#n/d", "#n/b", "#n/v", "#н/д", NULL};
  enum { LONGEST_ERROR = 20 };
  char last = text.bytes[text.size - 1];
  if (text.size > LONGEST_ERROR || memchr(text.bytes, ' ', text.size))
    return false;
  if (text.size > 3 && (last == '!' || last == '?'))
    return true;
  return tk_is_one_of(text, others) || tk_same_text(text, tk_text_of("#Н/Д"));
}

bool tk_is_missing_word(tk_text text) {
  static const char *const words[] = {"?",   "na",  "n/a", "nan", "null", "none", "n.a.", "<na>",
                                      "nat", "\\n", "--",  ".",   "..",   "...",  NULL};
  if (text.size == 0)
    return false;
  if (text.bytes[0] == '#')
    return is_spreadsheet_error(text);
  return text.size <= 4 &&
         (tk_is_one_of(text, words) || (accept_plain(&text, '-') && text.size == 0));
}

bool tk_is_missing_class(tk_text text) {
  static const char *const words[] = {"?", "n/a", "#n/a", "null", NULL};
  return text.size <= 4 && tk_is_one_of(text, words);
}

/* What has been seen of the signs around a numeral. */
typedef struct numeral_signs {
  int signs, opened, closed;
  bool minus;
} numeral_signs;

static void take_leading_signs(tk_text *rest, numeral_signs *seen) {
  for (char c; (c = peek_plain(*rest)) == ' ' || c == '(' || c == '-' || c == '+';) {
    seen->opened += c == '(';
    seen->signs += c != ' ';
    seen->minus |= c == '-';
    take_plain(rest);
  }
}

/* A hyphen that joins a word, as in 5-star, is no minus. */
static void take_trailing_signs(tk_text *rest, numeral_signs *seen) {
  if (peek_plain(*rest) == '-' && (peek_second_plain(*rest) == ' ' || !peek_second_plain(*rest))) {
    seen->minus = accept_plain(rest, '-');
    seen->signs++;
  }
  for (char c; (c = peek_plain(*rest)) == ' ' || c == ')'; take_plain(rest))
    seen->closed += c == ')';
}

/* A unit may end with a point, as in Rs.500, so only a mark that follows no letter is decimal. */
static tk_text take_leading_unit(tk_text *rest) {
  tk_text unit = {rest->bytes, 0};
  for (char c, before = ' '; (c = peek_plain(*rest)); before = take_plain(rest)) {
    bool after_letter = tk_lower_case(before) >= 'a' && tk_lower_case(before) <= 'z';
    if (tk_is_digit(c) || c == '(' || c == '-' || c == '+' ||
        ((c == '.' || c == ',') && !after_letter && tk_is_digit(peek_second_plain(*rest))))
      break;
  }
  unit.size = (size_t)(rest->bytes - unit.bytes);
  return unit;
}

static tk_text take_trailing_unit(tk_text *rest) {
  tk_text unit = *rest;
  while (unit.size > 0 && (unit.bytes[unit.size - 1] == ')' || unit.bytes[unit.size - 1] == '-'))
    unit.size--;
  tk_text_take(rest, unit.size);
  return tk_text_trim_unicode(unit);
}

static bool is_group_separator(char c) {
  return c == '.' || c == ',' || c == ' ' || c == '\'';
}

/* Takes digits with any marks between them, and an exponent. A price may end in ,- for no cents,
 * or in India in /-. */
static tk_text take_numeral_digits(tk_text *rest) {
  const char *start = rest->bytes;
  for (char c; tk_is_digit(c = peek_plain(*rest)) ||
               (is_group_separator(c) && tk_is_digit(peek_second_plain(*rest)));)
    take_plain(rest);
  tk_text ahead = *rest;
  char next = rest->bytes > start ? take_plain(&ahead) : (char)'\0';
  if (next == '.' || next == ',') {
    (void)accept_plain(&ahead, '-');
    *rest = ahead;
  } else if (next == 'e' || next == 'E') {
    (void)(accept_plain(&ahead, '-') || accept_plain(&ahead, '+'));
    for (; tk_is_digit(peek_plain(ahead)); *rest = ahead)
      take_plain(&ahead);
  }
  tk_text digits = {start, (size_t)(rest->bytes - start)};
  if (next == '/' && accept_plain(&ahead, '-') && ahead.size == 0)
    *rest = ahead;
  return digits;
}

static bool join_units(tk_numeral *numeral, tk_text trailing) {
  tk_text leading = numeral->unit;
  if (tk_unit_form_of(leading) != TK_UNIT_CURRENCY ||
      leading.size + trailing.size > sizeof numeral->joined)
    return false;
  memcpy(numeral->joined, leading.bytes, leading.size);
  memcpy(numeral->joined + leading.size, trailing.bytes, trailing.size);
  numeral->unit = (tk_text){numeral->joined, leading.size + trailing.size};
  return tk_unit_form_of(numeral->unit) == TK_UNIT_CURRENCY;
}

bool tk_split_numeral(tk_text text, tk_numeral *numeral) {
  numeral_signs seen = {0};
  if (text.size > LONGEST_NUMERAL)
    return false;
  const char *start = text.bytes;
  take_leading_signs(&text, &seen);
  bool spaced = text.bytes > start && text.bytes[-1] == ' ';
  tk_text leading = take_leading_unit(&text);
  *numeral = (tk_numeral){.unit = tk_text_trim_unicode(leading), .unit_leads = leading.size > 0};
  numeral->unit_touches = numeral->unit_leads && numeral->unit.size == leading.size;
  take_leading_signs(&text, &seen);
  numeral->digits = take_numeral_digits(&text);
  if (numeral->digits.size == 0) {
    numeral->unit_touches &= !spaced;
    return numeral->unit_leads && seen.minus && seen.signs == 1 && text.size == 0;
  }
  const char *end = text.bytes;
  take_trailing_signs(&text, &seen);
  if (!numeral->unit_leads && text.size > 0) {
    numeral->unit_touches = text.bytes == end;
    numeral->unit = take_trailing_unit(&text);
  } else if (text.size > 0 && !join_units(numeral, take_trailing_unit(&text))) {
    return false;
  }
  take_trailing_signs(&text, &seen);
  numeral->negative = seen.minus || seen.opened;
  return text.size == 0 && seen.signs <= 1 && seen.opened == seen.closed;
}

static size_t copy_plain_digits(tk_text *rest, char **out) {
  size_t count = 0;
  for (; tk_is_digit(peek_plain(*rest)); count++)
    *(*out)++ = take_plain(rest);
  return count;
}

/* The last group has three digits. Those before it have three each, or in India two each. */
static bool copy_whole_part(tk_text *rest, char mark, char **out) {
  bool starts_with_zero = peek_plain(*rest) == '0';
  size_t first = copy_plain_digits(rest, out), middle = 0;
  char separator = peek_plain(*rest);
  if (separator == mark || !is_group_separator(separator))
    return true;
  while (accept_plain(rest, separator)) {
    size_t group = copy_plain_digits(rest, out);
    if (peek_plain(*rest) != separator)
      return group == 3 && first > 0 && first <= (middle ? middle : 3) && !starts_with_zero;
    if (middle ? group != middle : group != 2 && group != 3)
      return false;
    middle = group;
  }
  return false;
}

bool tk_numeral_value(const tk_numeral *numeral, tk_decimal_mark decimal, tk_value *number) {
  char plain[LONGEST_NUMERAL + 1], *end = plain;
  char mark = decimal == TK_DECIMAL_COMMA ? ',' : '.';
  tk_text rest = numeral->digits;
  *number = tk_integer(0);
  if (rest.size == 0)
    return true;
  if (numeral->negative)
    *end++ = '-';
  if (!copy_whole_part(&rest, mark, &end))
    return false;
  if (accept_plain(&rest, mark) && !accept_plain(&rest, '-'))
    *end++ = '.';
  while (rest.size > 0) {
    if (is_group_separator(peek_plain(rest)))
      return false;
    *end++ = take_plain(&rest);
  }
  return tk_parse_number((tk_text){plain, (size_t)(end - plain)}, number);
}

static bool is_currency_sign(uint32_t code) {
  enum { BAHT = 0xe3f, YEN = 0x5186, YUAN = 0x5143, WON = 0xc6d0 };
  return code == '$' || (code >= 0xa2 && code <= 0xa5) || (code >= 0x20a0 && code <= 0x20cf) ||
         (code >= 0xffe0 && code <= 0xffe6) || code == BAHT || code == YEN || code == YUAN ||
         code == WON;
}

/* Without Unicode's tables, all but the blocks of punctuation and symbols count as letters. */
static bool is_unit_letter(uint32_t code) {
  if (code < 0x80)
    return tk_lower_case((char)code) >= 'a' && tk_lower_case((char)code) <= 'z';
  return code == 0xb5 || (code >= 0xc0 && code < 0x2000) || (code >= 0x3040 && code < 0xd800);
}

tk_unit_form tk_unit_form_of(tk_text unit) {
  enum { DEGREE = 0xb0, PER_MILLE = 0x2030, CELSIUS = 0x2103, WIDE_PERCENT = 0xff05 };
  static const char *const rating_scales[] = {"/5", "/10", "/100", NULL};
  size_t letters = 0, spaces = 0, currencies = 0, signs = 0, size;
  if (unit.size == 0 || unit.size > TK_LONGEST_UNIT)
    return unit.size ? TK_UNIT_UNLIKELY : TK_UNIT_ABSENT;
  if (unit.bytes[0] == '/' && tk_is_one_of(unit, rating_scales))
    return TK_UNIT_SIGN;
  for (uint32_t code; (size = tk_utf8_decode(unit, &code)) > 0; tk_text_take(&unit, size)) {
    bool is_power =
        code == 0xb2 || code == 0xb3 || ((code == '2' || code == '3') && unit.size == 1);
    if (is_currency_sign(code))
      currencies++;
    else if (code == '%' || code == WIDE_PERCENT || code == PER_MILLE || code == DEGREE ||
             code == CELSIUS)
      signs++;
    else if (is_unit_letter(code))
      letters++;
    else if (tk_is_unicode_space(code))
      spaces++;
    else if (letters + currencies == 0 || !(code == '.' || code == '/' || is_power))
      return TK_UNIT_UNLIKELY;
  }
  if (unit.size > 0 || spaces > 1 || currencies + signs > 1)
    return TK_UNIT_UNLIKELY;
  if (currencies)
    return TK_UNIT_CURRENCY;
  return signs ? TK_UNIT_SIGN : TK_UNIT_WORD;
}

/* One letter is no stem, or ms would be the plural of m. */
tk_text tk_unit_stem(tk_text unit) {
  unit.size -=
      unit.size > 2 && unit.bytes[unit.size - 1] == 's' && unit.bytes[unit.size - 2] != '/';
  return unit;
}

static bool parse_numeral(const tk_writing *writing, tk_text text, tk_value *number) {
  tk_numeral numeral;
  return tk_split_numeral(text, &numeral) &&
         (numeral.unit.size == 0 ||
          tk_same_text(tk_unit_stem(numeral.unit), tk_unit_stem(tk_writing_unit(writing)))) &&
         tk_numeral_value(&numeral, (tk_decimal_mark)writing->decimal, number);
}

bool tk_parse_written(const tk_writing *writing, tk_text text, tk_value *number) {
  if ((writing->decimal != TK_DECIMAL_COMMA || !memchr(text.bytes, '.', text.size)) &&
      tk_parse_data_number(text, number))
    return true;
  text = tk_text_trim_unicode(text);
  if (writing->decimal && parse_numeral(writing, text, number))
    return true;
  *number = tk_null();
  return writing->forgives || tk_is_missing_word(text);
}

static bool has_some_reading(tk_text text, tk_numeral *numeral) {
  tk_value number;
  return tk_split_numeral(tk_text_trim_unicode(text), numeral) && numeral->digits.size > 0 &&
         tk_unit_form_of(numeral->unit) != TK_UNIT_UNLIKELY &&
         !(numeral->unit_touches && tk_unit_form_of(numeral->unit) == TK_UNIT_WORD) &&
         (tk_numeral_value(numeral, TK_DECIMAL_POINT, &number) ||
          tk_numeral_value(numeral, TK_DECIMAL_COMMA, &number));
}

bool tk_looks_written(tk_text text) {
  return tk_is_missing_word(tk_text_trim_unicode(text)) || has_some_reading(text, &(tk_numeral){0});
}

static tk_status fail_unread_number(tk_context *cx, const tk_writing *writing, tk_text text) {
  tk_numeral numeral;
  tk_set_message(cx, "expected a number");
  if (writing->decimal)
    tk_set_message(cx, "%s with a decimal %s", cx->message, tk_decimal_name(writing->decimal));
  if (writing->unit_size)
    tk_set_message(cx, "%s and the unit %s", cx->message,
                   tk_quote_text(tk_writing_unit(writing)).text);
  tk_set_message(cx, "%s, not %s", cx->message, tk_quote_text(text).text);
  if (!writing->decimal && has_some_reading(text, &numeral))
    return TK_FAIL(cx,
                   "%s; say how it is written, with %sdecimal=point or decimal=comma, or give "
                   "invalid=missing",
                   cx->message, numeral.unit.size ? "unit= and " : "");
  return TK_FAIL(cx, "%s; invalid=missing takes such values as missing", cx->message);
}

tk_status tk_read_written(tk_context *cx, const tk_writing *writing, tk_value value,
                          tk_value *number) {
  if (value.type == TK_BLOB && writing->forgives)
    value = tk_null();
  if (value.type != TK_STRING)
    return tk_read_number(cx, value, number);
  return tk_parse_written(writing, value.text, number)
             ? TK_OK
             : fail_unread_number(cx, writing, value.text);
}

/* A unit must be what splitting finds after a number, or nothing could match it. */
bool tk_writing_set_unit(tk_writing *writing, tk_text unit) {
  char sample[2 + TK_LONGEST_UNIT] = "1 ";
  tk_numeral numeral;
  if (unit.size == 0 || unit.size > TK_LONGEST_UNIT)
    return false;
  memcpy(sample + 2, unit.bytes, unit.size);
  if (!tk_split_numeral((tk_text){sample, 2 + unit.size}, &numeral) ||
      !tk_same_text(numeral.unit, unit))
    return false;
  memset(writing->unit, 0, sizeof writing->unit);
  memcpy(writing->unit, unit.bytes, unit.size);
  writing->unit_size = (uint8_t)unit.size;
  return true;
}

tk_status tk_writing_of_options(tk_context *cx, const tk_options *options, tk_writing *writing) {
  tk_value unit = tk_options_value(options, "unit");
  *writing = (tk_writing){.forgives = (uint8_t)tk_options_word(options, "invalid"),
                          .pivot = (uint16_t)tk_options_integer(options, "pivot")};
  if (unit.type != TK_NULL || tk_options_has(options, "decimal"))
    writing->decimal = (uint8_t)(TK_DECIMAL_POINT + tk_options_word(options, "decimal"));
  if (unit.type == TK_NULL || tk_writing_set_unit(writing, tk_text_trim_unicode(unit.text)))
    return TK_OK;
  return TK_FAIL(cx, "unit must be a sign or a word of at most %d bytes, such as $ or kg, not %s",
                 TK_LONGEST_UNIT, tk_quote(unit).text);
}

bool tk_writing_is_valid(const tk_writing *writing) {
  return writing->decimal <= TK_DECIMAL_COMMA &&
         (writing->forgives | writing->refuses_numbers) <= 1 &&
         writing->unit_size <= TK_LONGEST_UNIT && writing->pivot <= TK_GREATEST_PIVOT;
}
