/* Every distinct text of a source comes through here, and most are plain words or identifiers. So
 * each test first looks for a cheap reason to say no. */
#include "spelling.h"

#include "../base/text.h"
#include "../syntax/dates.h"

enum { LONGEST_WRITTEN_NUMBER = 40, LONGEST_WRITTEN_DATE = 48, LONGEST_UNIT = 3 };

static bool take_prefix(tk_text *text, const char *prefix) {
  size_t size = strlen(prefix);
  if (text->size < size || memcmp(text->bytes, prefix, size) != 0)
    return false;
  *text = (tk_text){text->bytes + size, text->size - size};
  return true;
}

/* Takes the first of `prefixes` that the text starts with, and gives its position or -1. */
static int take_any_prefix(tk_text *text, const char *const *prefixes) {
  for (int i = 0; prefixes[i]; i++)
    if (take_prefix(text, prefixes[i]))
      return i;
  return -1;
}

static size_t take_digit_run(tk_text *text) {
  size_t digits = 0;
  while (digits < text->size && tk_is_digit(text->bytes[digits]))
    digits++;
  *text = (tk_text){text->bytes + digits, text->size - digits};
  return digits;
}

static bool is_ascii_letter(char c) {
  return tk_lower_case(c) >= 'a' && tk_lower_case(c) <= 'z';
}

static bool has_leading_zero(tk_text text) {
  return text.size > 1 && text.bytes[0] == '0' && tk_is_digit(text.bytes[1]);
}

bool tk_spells_number(tk_text text, tk_value *number) {
  return !has_leading_zero(text) && tk_parse_data_number(text, number) && number->type != TK_NULL;
}

bool tk_spells_marker(tk_text text) {
  static const char *const markers[] = {"?", "-", "na", "n/a", "nan", "null", "none"};
  for (size_t i = 0; text.size <= 4 && i < TK_COUNT_OF(markers); i++)
    if (tk_text_same_word(text, tk_text_of(markers[i])))
      return true;
  return false;
}

/* Takes digits in groups, with the separators of any country. */
static tk_spelling take_written_number(tk_text *text) {
  enum { COMMA, POINT };
  static const char *const separators[] = {",", ".", "'", " ", "\u00a0", "\u202f", "\u2019", NULL};
  (void)(take_prefix(text, "-") || take_prefix(text, "+"));
  size_t digits = take_digit_run(text);
  if (digits == 0)
    return TK_SPELLS_OTHER;
  int thousands = -1;
  for (;;) {
    tk_text rest = *text;
    int separator = take_any_prefix(&rest, separators);
    size_t group = take_digit_run(&rest);
    if (group == 0)
      return thousands < 0 ? TK_SPELLS_NUMBER : TK_SPELLS_THOUSANDS;
    *text = rest;
    if (group == 3 && digits <= 3 && (thousands < 0 || separator == thousands))
      thousands = separator;
    else if (separator > POINT || separator == thousands)
      return TK_SPELLS_OTHER;
    else if (separator == COMMA)
      return TK_SPELLS_DECIMAL_COMMA;
    else
      return thousands < 0 ? TK_SPELLS_NUMBER : TK_SPELLS_THOUSANDS;
  }
}

static bool is_unit_word(tk_text text) {
  for (size_t i = 0; i < text.size; i++)
    if (!is_ascii_letter(text.bytes[i]))
      return false;
  return text.size > 0 && text.size <= LONGEST_UNIT;
}

/* Of text that is no plain number. The last sign is the typographic minus. */
static tk_spelling written_number_spelling(tk_text text) {
  static const char *const signs[] = {"$", "€", "£", "¥", "%", "(", ")", "-$", "\u2212", NULL};
  if (text.size > LONGEST_WRITTEN_NUMBER || is_ascii_letter(text.bytes[0]))
    return TK_SPELLS_OTHER;
  bool signed_before = !tk_is_digit(text.bytes[0]) && take_any_prefix(&text, signs) >= 0;
  text = tk_text_trim_unicode(text);
  tk_spelling spelling = take_written_number(&text);
  if (spelling == TK_SPELLS_OTHER)
    return spelling;
  if (text.size == 0 && !signed_before)
    return spelling == TK_SPELLS_NUMBER ? TK_SPELLS_OTHER : spelling;
  tk_text unit = tk_text_trim_unicode(text);
  if (unit.size < text.size && is_unit_word(unit))
    return TK_SPELLS_AMOUNT;
  (void)take_any_prefix(&unit, signs);
  return unit.size == 0 ? TK_SPELLS_AMOUNT : TK_SPELLS_OTHER;
}

tk_spelling tk_spelling_of(tk_text text, tk_value *number) {
  if (tk_spells_marker(text))
    return TK_SPELLS_MARKER;
  if (!tk_parse_data_number(text, number))
    return written_number_spelling(text);
  if (number->type == TK_NULL)
    return TK_SPELLS_OTHER;
  return has_leading_zero(text) ? TK_SPELLS_CODE : TK_SPELLS_NUMBER;
}

/* A layout alone, and with a time of one colon and of two. */
#define WITH_TIMES(layout) layout, layout " %H:%M", layout " %H:%M:%S"

tk_text tk_common_date_format(int format) {
  static const char *const formats[TK_DATE_FORMATS] = {
      "",
      WITH_TIMES("%d/%m/%Y"),
      WITH_TIMES("%m/%d/%Y"),
      WITH_TIMES("%Y/%m/%d"),
      WITH_TIMES("%d/%m/%y"),
      WITH_TIMES("%m/%d/%y"),
      WITH_TIMES("%y/%m/%d"),
      WITH_TIMES("%d-%b-%Y"),
      WITH_TIMES("%d-%b-%y"),
      WITH_TIMES("%d %b %Y"),
      WITH_TIMES("%d %b %y"),
      WITH_TIMES("%b %d, %Y"),
      WITH_TIMES("%b %d %Y"),
  };
  return tk_text_of(formats[format]);
}

/* The formats that also read ISO 8601: all but those that start with %Y. */
static uint64_t formats_reading_iso(void) {
  enum { FIRST_WITH_FULL_YEAR_FIRST = 7 };
  return ((UINT64_C(1) << TK_DATE_FORMATS) - 1) & ~(UINT64_C(7) << FIRST_WITH_FULL_YEAR_FIRST);
}

uint64_t tk_date_formats_of(tk_text text, bool *date_like) {
  int groups = 0, colons = 0, letters = 0;
  bool has_year = false;
  double seconds;
  *date_like = false;
  if (text.size > LONGEST_WRITTEN_DATE)
    return 0;
  for (tk_text rest = text; rest.size > 0;) {
    const char *start = rest.bytes;
    size_t digits = take_digit_run(&rest);
    groups += digits > 0;
    has_year |= digits == 4 && (memcmp(start, "19", 2) == 0 || memcmp(start, "20", 2) == 0);
    if (digits > 0)
      continue;
    colons += *start == ':';
    letters += is_ascii_letter(*start);
    rest = (tk_text){start + 1, rest.size - 1};
  }
  if (groups < 2 || (groups == 2 && letters < 3))
    return 0;
  *date_like = has_year && letters <= 20;
  if (tk_parse_iso_date(text, &seconds) == TK_DATE_READ)
    return formats_reading_iso();
  uint64_t formats = 0;
  for (int format = 1 + colons; colons < 3 && format < TK_DATE_FORMATS; format += 3)
    if (tk_parse_formatted_date(text, tk_common_date_format(format), 0, &(tk_date){0}) ==
        TK_DATE_READ)
      formats |= UINT64_C(1) << format;
  return formats;
}

int64_t tk_count_words(tk_text text) {
  int64_t words = 1;
  bool after_space = false;
  for (size_t at = 0; at < text.size;) {
    uint32_t code = (uint8_t)text.bytes[at];
    size_t size =
        code < 0x80 ? 1 : tk_utf8_decode((tk_text){text.bytes + at, text.size - at}, &code);
    bool space = code < 0x80 ? tk_is_space((char)code) : size > 0 && tk_is_unicode_space(code);
    words += after_space && !space;
    after_space = space;
    at += tk_max_size(size, 1);
  }
  return words;
}

/* U+0300 to U+036F. */
static bool starts_with_accent(const uint8_t *bytes, size_t size) {
  return size > 1 && (bytes[0] == 0xcc || (bytes[0] == 0xcd && bytes[1] < 0xb0));
}

const char *tk_text_flaw(tk_text text) {
  const uint8_t *bytes = (const uint8_t *)text.bytes;
  if (bytes[0] == '"' && !memchr(bytes + 1, '"', text.size - 1))
    return "a quote that is not closed";
  for (size_t at = 0; at < text.size;) {
    uint32_t code = bytes[at];
    size_t size =
        code < 0x80 ? 1 : tk_utf8_decode((tk_text){text.bytes + at, text.size - at}, &code);
    if (size == 0)
      return "text that is not UTF-8";
    if (code < ' ' && !tk_is_space((char)code))
      return "a control character";
    if (at > 0 && is_ascii_letter(text.bytes[at - 1]) && starts_with_accent(bytes + at, size))
      return "an accent apart from its letter";
    at += size;
  }
  return NULL;
}

static tk_status append_folded_token(tk_context *cx, void *out, tk_text token) {
  return tk_buffer_append(cx, out, token.bytes, token.size);
}

/* What has no token is kept, as an emoji or a currency sign is, unless it is white space or an
 * accent that follows its letter. A host without the tokenizer gives no token. */
static tk_status append_folded_run(tk_context *cx, const tk_tokenizers *tokenizers, tk_text run,
                                   tk_buffer *out) {
  size_t before = out->size;
  tk_status status =
      tk_tokenize(cx, tokenizers, tk_text_of(TK_DEFAULT_TOKENIZER), run, append_folded_token, out);
  if (status != TK_INVALID)
    TK_TRY(status);
  if (out->size > before || starts_with_accent((const uint8_t *)run.bytes, run.size))
    return TK_OK;
  return append_folded_token(cx, out, tk_text_trim_unicode(run));
}

tk_status tk_append_folded(tk_context *cx, const tk_tokenizers *tokenizers, tk_text text,
                           tk_buffer *out) {
  for (size_t at = 0; at < text.size;) {
    tk_text run = {text.bytes + at, 0};
    while (at + run.size < text.size && (uint8_t)run.bytes[run.size] >= 0x80)
      run.size++;
    char lower = (char)tk_lower_case(run.bytes[0]);
    if (run.size > 0)
      TK_TRY(append_folded_run(cx, tokenizers, run, out));
    else if (lower > ' ')
      TK_TRY(tk_buffer_append(cx, out, &lower, 1));
    at += tk_max_size(run.size, 1);
  }
  return TK_OK;
}
