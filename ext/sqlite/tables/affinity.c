/* Hashes join keys without knowing their affinity, which xFilter is not told.
 *
 * A comparison may read text as a number, or write a number as text with 15 digits. So text that
 * spells a number hashes as that number, and a fraction as its 15 digits. SQLite does both
 * conversions, since its rounding is its own.
 *
 * Text that spells a number far beyond int64 is an identifier, whose neighbours share those 15
 * digits. It hashes as text, and only a scan can find a REAL that equals it. */
#include <math.h>

#include "table.h"

#define LEAST_REAL_WITH_LOST_DIGITS 1e15
#define WELL_BEYOND_INT64 9.3e18

enum { KEY_TEXT = 1, KEY_LONG_DIGITS = 2, KEY_LARGE_REAL = 4 };

bool tsql_can_look_up(unsigned sought, unsigned indexed) {
  return !(sought & KEY_LARGE_REAL && indexed & KEY_TEXT) &&
         !(sought & KEY_LONG_DIGITS && indexed & KEY_LARGE_REAL);
}

static bool is_whole_number(tk_value number) {
  int64_t whole;
  return number.type == TK_INTEGER || tk_is_whole(number.real, &whole);
}

static tk_status convert_as_sqlite_does(tk_context *cx, sqlite3_stmt *converter, tk_value *value) {
  TK_TRY(tsql_check(cx, value->type == TK_REAL
                            ? sqlite3_bind_double(converter, 1, value->real)
                            : sqlite3_bind_text64(converter, 1, value->text.bytes, value->text.size,
                                                  SQLITE_TRANSIENT, SQLITE_UTF8)));
  TK_TRY(tsql_check(cx, sqlite3_step(converter)));
  TK_TRY(tsql_read_value(sqlite3_column_value(converter, 0), value));
  return is_whole_number(*value) ? TK_OK
                                 : tsql_read_value(sqlite3_column_value(converter, 1), value);
}

tk_status tsql_hash_loosely(tk_context *cx, sqlite3_stmt **converter, tk_value value,
                            uint64_t *hash, unsigned *kinds) {
  tk_value number = value;
  if (value.type == TK_STRING && !tk_parse_number(value.text, &number))
    number = tk_null();
  double size = number.type == TK_REAL ? fabs(number.real) : 0;
  if (value.type == TK_STRING)
    *kinds |= KEY_TEXT;
  else if (size >= LEAST_REAL_WITH_LOST_DIGITS)
    *kinds |= KEY_LARGE_REAL;
  if (value.type == TK_STRING && size >= WELL_BEYOND_INT64) {
    *kinds |= KEY_LONG_DIGITS;
  } else if (number.type == TK_INTEGER) {
    value = number;
  } else if (number.type == TK_REAL && (value.type == TK_STRING || !is_whole_number(number))) {
    if (!*converter)
      TK_TRY(tsql_prepare(cx, converter,
                          "SELECT CAST(?1 AS NUMERIC), "
                          "CAST(CAST(CAST(?1 AS NUMERIC) AS TEXT) AS NUMERIC)"));
    tk_status status = convert_as_sqlite_does(cx, *converter, &value);
    sqlite3_reset(*converter);
    TK_TRY(status);
  }
  *hash = tk_hash_value(*hash, value);
  return TK_OK;
}
