/* Reads numbers from text, correctly rounded and the same in every locale.
 *
 * Where one operation on doubles cannot round correctly, the C library does. Only its decimal point
 * depends on the locale, so it is given digits and an exponent with no point. */
#include <float.h>
#include <stdlib.h>

#include "number.h"
#include "signature.h"

/* No double lies so near a tie that more digits than these could change how it rounds. */
enum { DECIDING_DIGITS = 768, INT64_DIGITS = 19 };

/* digits × 10^exponent, without leading zeros. */
typedef struct decimal_digits {
  size_t count;
  int64_t exponent;
  char digits[DECIDING_DIGITS + 2 + TK_NUMBER_ROOM];
} decimal_digits;

static uint64_t decimal_significand(const decimal_digits *number) {
  uint64_t significand = 0;
  for (size_t i = 0; i < number->count; i++)
    significand = significand * 10 + (uint64_t)(number->digits[i] - '0');
  return significand;
}

static void drop_last_zeros(decimal_digits *number) {
  for (; number->count > 1 && number->digits[number->count - 1] == '0'; number->count--)
    number->exponent++;
}

/* Of the digits alone. False if they do not fit int64. */
TK_INLINE bool decimal_to_integer(const decimal_digits *number, bool negative, tk_value *integer) {
  if (number->count > INT64_DIGITS)
    return false;
  uint64_t magnitude = decimal_significand(number);
  if (magnitude > (uint64_t)INT64_MAX + negative)
    return false;
  *integer = tk_integer((int64_t)(negative ? -magnitude : magnitude));
  return true;
}

static const char *decimal_for_libc(decimal_digits *number) {
  char *mark = number->digits + number->count;
  *mark = 'e';
  *tk_write_number(mark + 1, tk_integer(number->exponent), false) = '\0';
  return number->digits;
}

static double decimal_to_real(decimal_digits *number) {
  static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  if (number->count == 0)
    return 0;
  /* Both operands are exact here, so one operation rounds correctly. */
  if (number->count <= DBL_DIG && llabs(number->exponent) < (int64_t)TK_COUNT_OF(powers)) {
    double significand = (double)decimal_significand(number);
    return number->exponent < 0 ? significand / powers[-number->exponent]
                                : significand * powers[number->exponent];
  }
  return strtod(decimal_for_libc(number), NULL);
}

/* Adds the digits at `at` and gives their end. Past those that decide, one more digit records
 * whether any of the rest is not zero. */
static const char *scan_digits(const char *at, const char *end, bool fraction,
                               decimal_digits *number) {
  for (; at < end && tk_is_digit(*at); at++) {
    number->exponent -= fraction;
    if (number->count > DECIDING_DIGITS) {
      number->exponent++;
      if (*at != '0')
        number->digits[DECIDING_DIGITS] = '1';
    } else if (number->count > 0 || *at != '0') {
      number->digits[number->count++] = *at;
    }
  }
  return at;
}

static bool scan_sign(const char **at, const char *end) {
  return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

/* Reads all that is left as an exponent, after its 'e'. */
static bool scan_exponent(const char *at, const char *end, decimal_digits *number) {
  bool negative = scan_sign(&at, end);
  int64_t exponent = 0;
  if (at == end)
    return false;
  for (; at < end && tk_is_digit(*at); at++)
    /* That is far past any text's length, and so past every double. */
    if (exponent < INT64_C(1) << 40)
      exponent = exponent * 10 + (*at - '0');
  number->exponent += negative ? -exponent : exponent;
  return at == end;
}

static bool parse_number_word(tk_text word, bool negative, tk_value *number) {
  if (tk_text_same_word(word, tk_text_of("inf")))
    *number = tk_real(negative ? -INFINITY : INFINITY);
  else if (tk_text_same_word(word, tk_text_of("nan")))
    *number = tk_null();
  else
    return false;
  return true;
}

/* Leaves the digits of a REAL in `read`, and none for a word. */
TK_INLINE bool scan_number(tk_text text, decimal_digits *read, tk_value *number) {
  read->count = 0;
  read->exponent = 0;
  text = tk_text_trim(text);
  if (text.size == 0) {
    *number = tk_null();
    return true;
  }
  const char *start = text.bytes;
  const char *end = start + text.size;
  bool negative = scan_sign(&start, end);
  const char *at = scan_digits(start, end, false, read);
  bool has_digits = at > start;
  if (has_digits && at == end && decimal_to_integer(read, negative, number))
    return true;
  if (at < end && *at == '.') {
    const char *fraction = at + 1;
    at = scan_digits(fraction, end, true, read);
    has_digits |= at > fraction;
  }
  if (!has_digits)
    return parse_number_word((tk_text){start, (size_t)(end - start)}, negative, number);
  if (at < end && !((*at == 'e' || *at == 'E') && scan_exponent(at + 1, end, read)))
    return false;
  double magnitude = decimal_to_real(read);
  *number = tk_real(negative ? -magnitude : magnitude);
  return true;
}

bool tk_parse_number(tk_text text, tk_value *number) {
  decimal_digits read;
  return scan_number(text, &read, number);
}

/* Goes by the digits, since their double may be another integer, or whole when they are not. False
 * unless *number is an INTEGER; *fraction then tells whether that is for want of being whole. */
static bool parse_whole_number(tk_text text, tk_value *number, bool *fraction) {
  decimal_digits read;
  *fraction = false;
  if (!scan_number(text, &read, number))
    return false;
  if (number->type != TK_REAL)
    return number->type == TK_INTEGER;
  if (read.count == 0) {
    if (number->real == 0)
      *number = tk_integer(0);
    return number->type == TK_INTEGER;
  }
  drop_last_zeros(&read);
  for (; read.exponent > 0 && read.count <= INT64_DIGITS; read.exponent--)
    read.digits[read.count++] = '0';
  *fraction = read.exponent < 0;
  return !*fraction && decimal_to_integer(&read, signbit(number->real), number);
}

tk_status tk_read_number(tk_context *cx, tk_value value, tk_value *number) {
  if (value.type == TK_BLOB && tk_blob_kind_of(value.text) == TK_BLOB_OTHER)
    return TK_FAIL(cx, "expected a number, not %s; tensor_from_raw reads headerless elements",
                   tk_quote(value).text);
  if (value.type == TK_BLOB)
    return TK_FAIL(cx, "expected a number, not %s", tk_describe_value(value).text);
  if (value.type == TK_STRING && !tk_parse_number(value.text, &value))
    return TK_FAIL(cx, "expected a number, not %s", tk_quote(value).text);
  *number = value.type == TK_REAL && isnan(value.real) ? tk_null() : value;
  return TK_OK;
}

static tk_status read_single(tk_context *cx, tk_value value, tk_value *number) {
  decimal_digits read;
  TK_TRY(tk_read_data_number(cx, value, number));
  if (number->type == TK_REAL && tk_may_round_twice(number->real) &&
      scan_number(tk_text_trim_unicode(value.text), &read, number))
    number->real = copysign(strtof(decimal_for_libc(&read), NULL), number->real);
  return TK_OK;
}

tk_status tk_read_number_as(tk_context *cx, tk_value value, tk_dtype dtype, tk_value *number) {
  enum { LONGEST_SHOWN = 60 };
  bool fraction;
  if (value.type == TK_STRING && dtype == TK_FLOAT32)
    return read_single(cx, value, number);
  if (value.type != TK_STRING || (dtype != TK_INT32 && dtype != TK_INT64))
    return tk_read_data_number(cx, value, number);
  tk_text shown = tk_text_trim_unicode(value.text);
  if (parse_whole_number(shown, number, &fraction))
    return TK_OK;
  TK_TRY(tk_read_data_number(cx, value, number));
  if (number->type != TK_REAL)
    return TK_OK;
  return TK_FAIL(cx, "%s%s cannot hold %.*s%s",
                 fraction ? "" : "integer overflow: ", tk_dtype_name(dtype),
                 (int)tk_min_size(shown.size, LONGEST_SHOWN), shown.bytes,
                 shown.size > LONGEST_SHOWN ? "..." : "");
}

bool tk_value_is_integer(tk_value value, int64_t *integer) {
  bool fraction;
  if (value.type == TK_STRING && !parse_whole_number(value.text, &value, &fraction))
    return false;
  if (value.type == TK_INTEGER)
    *integer = value.integer;
  return value.type == TK_INTEGER || (value.type == TK_REAL && tk_is_whole(value.real, integer));
}
