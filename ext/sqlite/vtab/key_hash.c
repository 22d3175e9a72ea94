/* Hashes join keys without knowing their affinity, which xFilter is not told.
 *
 * A comparison may read text as a number, or write a number as text with 15 digits. So text that
 * spells a number hashes as that number, and a fraction as its 15 digits. SQLite does both
 * conversions, since its rounding is its own.
 *
 * Text of more digits may be an identifier, whose neighbours share those 15. It hashes as text
 * until its key meets a number. Far beyond int64 it always does, and only a scan can find a REAL
 * that equals it. */
#include <math.h>

#include "cursor.h"

#define LEAST_REAL_WITH_LOST_DIGITS 1e15
#define WELL_BEYOND_INT64 9.3e18

enum { LONGEST_SHORT_NUMERAL = 17 };
enum {
  KEY_TEXT = 1,
  KEY_LONG_NUMERAL = 2,
  KEY_HUGE_NUMERAL = 4,
  KEY_NUMBER = 8,
  KEY_LARGE_REAL = 16
};

bool tsql_hasher_adapts(tsql_key_hasher *hasher, unsigned sought) {
  unsigned kinds = sought | hasher->indexed;
  if (hasher->meets_numbers || !(kinds & KEY_LONG_NUMERAL && kinds & KEY_NUMBER))
    return false;
  hasher->meets_numbers = true;
  return true;
}

bool tsql_can_look_up(const tsql_key_hasher *hasher, unsigned sought) {
  return !(sought & KEY_LARGE_REAL && hasher->indexed & KEY_TEXT) &&
         !(sought & KEY_HUGE_NUMERAL && hasher->indexed & KEY_LARGE_REAL);
}

tk_status tsql_nocase_is_ascii(tk_context *cx, bool *is_ascii) {
  int differ = 0;
  const char *sql = "SELECT '\xc3\x89' COLLATE NOCASE NOT IN ('\xc3\xa9', 'E', '\xc3\x89 ')";
  TK_TRY(tsql_unless_refused(cx, tsql_query_integer(cx, sql, &differ)));
  *is_ascii = differ;
  return TK_OK;
}

static bool is_whole_number(tk_value number) {
  int64_t whole;
  return number.type == TK_INTEGER || tk_is_whole(number.real, &whole);
}

static tk_status run_converter(tk_context *cx, sqlite3_stmt *converter, tk_value *value) {
  TK_TRY(tsql_bind(cx, converter, 1, *value));
  TK_TRY(tsql_check(cx, sqlite3_step(converter)));
  TK_TRY(tsql_read_value(sqlite3_column_value(converter, 0), value));
  return is_whole_number(*value) ? TK_OK
                                 : tsql_read_value(sqlite3_column_value(converter, 1), value);
}

static tk_status convert_as_sqlite_does(tk_context *cx, sqlite3_stmt **converter, tk_value *value) {
  if (!*converter)
    TK_TRY(tsql_prepare(cx, converter,
                        "SELECT CAST(?1 AS NUMERIC), "
                        "CAST(CAST(CAST(?1 AS NUMERIC) AS TEXT) AS NUMERIC)"));
  tk_status status = run_converter(cx, *converter, value);
  sqlite3_reset(*converter);
  return status;
}

static uint64_t hash_without_case(uint64_t hash, tk_text text) {
  char folded[64];
  for (size_t at = 0; at < text.size; at += sizeof folded) {
    size_t size = tk_min_size(text.size - at, sizeof folded);
    for (size_t i = 0; i < size; i++)
      folded[i] = (char)tk_lower_case(text.bytes[at + i]);
    hash = tk_hash_value(hash, tk_string((tk_text){folded, size}));
  }
  return hash;
}

/* Makes text that must hash as a number that number. NOCASE stops at a zero byte, and so does the
 * newest SQLite when it reads a number. */
static tk_status read_text_key(tk_context *cx, const tsql_key_hasher *hasher,
                               sqlite3_stmt **converter, tk_value *value, unsigned *kinds) {
  const char *zero = memchr(value->text.bytes, 0, value->text.size);
  tk_text start = {value->text.bytes, zero ? (size_t)(zero - value->text.bytes) : value->text.size};
  tk_value number;
  bool is_numeral = tk_parse_number(start, &number) && number.type != TK_NULL;
  *kinds |= KEY_TEXT;
  if (is_numeral || hasher->ignores_case)
    value->text = start;
  if (!is_numeral)
    return TK_OK;
  if (number.type == TK_INTEGER)
    *value = number;
  else if (fabs(number.real) >= WELL_BEYOND_INT64)
    *kinds |= KEY_HUGE_NUMERAL;
  else if (start.size > LONGEST_SHORT_NUMERAL && !hasher->meets_numbers)
    *kinds |= KEY_LONG_NUMERAL;
  else
    return convert_as_sqlite_does(cx, converter, value);
  return TK_OK;
}

tk_status tsql_hash_key(tk_context *cx, const tsql_key_hasher *hasher, sqlite3_stmt **converter,
                        tk_value value, uint64_t *hash, unsigned *kinds) {
  if (value.type == TK_STRING) {
    TK_TRY(read_text_key(cx, hasher, converter, &value, kinds));
  } else if (value.type == TK_INTEGER) {
    *kinds |= KEY_NUMBER;
  } else if (value.type == TK_REAL) {
    *kinds |= KEY_NUMBER | (fabs(value.real) >= LEAST_REAL_WITH_LOST_DIGITS ? KEY_LARGE_REAL : 0);
    if (!is_whole_number(value))
      TK_TRY(convert_as_sqlite_does(cx, converter, &value));
  }
  *hash = value.type == TK_STRING && hasher->ignores_case ? hash_without_case(*hash, value.text)
                                                          : tk_hash_value(*hash, value);
  return TK_OK;
}
