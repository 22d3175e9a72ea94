/* Parses a spec, and refuses anything in it that would be ignored or that passes a limit.
 *
 *   spec   = column {"," column}
 *   column = word kind ["(" [option {"," option}] ")"]
 *   option = name "=" word
 *
 * A word is bare, or in double quotes, inside which a quote is doubled. */
#include "spec.h"
#include "cells.h"

typedef struct spec_parser {
  tk_text rest;
  tk_buffer value;  /* of the present option */
  unsigned options; /* a bit for each that the present column has given */
  int markers;
} spec_parser;

typedef enum {
  SPEC_MISSING,
  SPEC_N,
  SPEC_TOP_K,
  SPEC_THRESHOLD,
  SPEC_OOV_BUCKETS,
  SPEC_NORM
} spec_option;

static const char *const spec_option_names[] = {
    "missing", "n", "top_k", "frequency_threshold", "oov_buckets", "norm", NULL};

static bool kind_takes_option(tk_kind kind, spec_option option) {
  switch (option) {
  case SPEC_N:
    return kind == TK_KIND_BUCKETS || kind == TK_KIND_HASH;
  case SPEC_TOP_K:
  case SPEC_THRESHOLD:
    return tk_kind_has_words(kind);
  case SPEC_OOV_BUCKETS:
    return kind == TK_KIND_VOCAB || kind == TK_KIND_ONEHOT;
  case SPEC_NORM:
    return kind == TK_KIND_TFIDF;
  default:
    return true;
  }
}

static tk_text spec_take(spec_parser *parser, size_t size) {
  tk_text taken = {parser->rest.bytes, size};
  parser->rest = (tk_text){taken.bytes + size, parser->rest.size - size};
  return taken;
}

/* The next character after white space, or '\0' at the end. */
static char spec_peek(spec_parser *parser) {
  while (parser->rest.size && tk_is_space(*parser->rest.bytes))
    spec_take(parser, 1);
  return parser->rest.size ? *parser->rest.bytes : (char)'\0';
}

static bool spec_accept(spec_parser *parser, char c) {
  if (spec_peek(parser) != c)
    return false;
  spec_take(parser, 1);
  return true;
}

static tk_status spec_fail(tk_context *cx, spec_parser *parser, const char *wanted) {
  if (!spec_peek(parser))
    return TK_FAIL(cx, "expected %s, not the end of the spec", wanted);
  return TK_FAIL(cx, "expected %s in the spec, not %s", wanted, tk_quote_text(parser->rest).text);
}

static tk_status spec_bare_word(tk_context *cx, spec_parser *parser, const char *stops,
                                const char *wanted, tk_text *word) {
  /* As part of a marker, single quotes would silently match nothing. */
  if (spec_peek(parser) == '\'')
    return spec_fail(cx, parser, "double quotes");
  size_t size = 0;
  while (size < parser->rest.size && !tk_is_space(parser->rest.bytes[size]) &&
         !strchr(stops, parser->rest.bytes[size]))
    size++;
  *word = spec_take(parser, size);
  return size ? TK_OK : spec_fail(cx, parser, wanted);
}

static tk_status spec_word(tk_context *cx, spec_parser *parser, const char *wanted,
                           tk_buffer *word) {
  word->size = 0;
  if (!spec_accept(parser, '"')) {
    tk_text bare = {0};
    TK_TRY(spec_bare_word(cx, parser, ",()\"", wanted, &bare));
    return tk_buffer_append(cx, word, bare.bytes, bare.size);
  }
  for (;;) {
    const char *start = parser->rest.bytes;
    const char *quote = memchr(start, '"', parser->rest.size);
    if (!quote)
      return TK_FAIL(cx, "expected a closing quote after %s", tk_quote_text(parser->rest).text);
    size_t size = (size_t)(quote - start);
    bool doubled = size + 1 < parser->rest.size && quote[1] == '"';
    TK_TRY(tk_buffer_append(cx, word, start, size + doubled));
    spec_take(parser, size + 1 + doubled);
    if (!doubled)
      return TK_OK;
  }
}

static tk_status spec_store_marker(tk_context *cx, tk_text marker, tk_buffer *markers) {
  if (tk_is_marker(tk_buffer_text(markers), marker))
    return TK_OK;
  TK_TRY(tk_buffer_append(cx, markers, marker.bytes, marker.size));
  return tk_buffer_append(cx, markers, "", 1);
}

/* With a leading zero it is a code: 00 must not swallow the category 0. */
static bool marker_is_quantity(tk_text marker, tk_value *number) {
  if (!tk_parse_number(marker, number) || number->type == TK_NULL)
    return false;
  size_t at = marker.bytes[0] == '-' || marker.bytes[0] == '+';
  return !(at + 1 < marker.size && marker.bytes[at] == '0' && marker.bytes[at + 1] >= '0' &&
           marker.bytes[at + 1] <= '9');
}

/* Categories are compared as text, so the number's own category is stored too, and what a REAL
 * column exports for it. Applying then parses nothing. */
static tk_status spec_store_spellings(tk_context *cx, tk_value number, tk_buffer *markers) {
  tk_phrase digits;
  TK_TRY(spec_store_marker(cx, tk_plain_text(&number, false, &digits), markers));
  tk_value real = tk_real(tk_number_real(number) + 0.0); /* -0.0 becomes 0.0 */
  if (tk_value_compare(real, number) != 0)
    return TK_OK;
  digits = tk_format_real(real.real, false);
  return spec_store_marker(cx, tk_text_of(digits.text), markers);
}

static tk_status spec_add_marker(tk_context *cx, spec_parser *parser, tk_text marker,
                                 tk_column_spec *column) {
  if (++parser->markers > TK_MAX_FIT_MARKERS)
    return TK_FAIL(cx, "missing is given more than %d times", TK_MAX_FIT_MARKERS);
  TK_TRY(spec_store_marker(cx, marker, &column->markers));
  tk_value number;
  if (tk_kind_is_numeric(column->kind) || !marker_is_quantity(marker, &number))
    return TK_OK;
  return spec_store_spellings(cx, number, &column->markers);
}

static tk_status spec_set_option(tk_context *cx, spec_parser *parser, spec_option option,
                                 tk_column_spec *column) {
  static const char *const norms[] = {"length", "l2", NULL};
  const char *name = spec_option_names[option];
  tk_value value = tk_string(tk_text_trim(tk_buffer_text(&parser->value)));
  int norm = 0;
  switch (option) {
  case SPEC_N:
    if (column->kind == TK_KIND_BUCKETS)
      return tk_option_integer(cx, name, value, 1, TK_MAX_BUCKETS, &column->quantiles);
    return tk_option_integer(cx, name, value, 1, TK_MAX_FIT_WIDTH, &column->buckets);
  case SPEC_TOP_K:
    return tk_option_integer(cx, name, value, 0, INT64_MAX, &column->top_k);
  case SPEC_THRESHOLD:
    return tk_option_integer(cx, name, value, 0, INT64_MAX, &column->frequency_threshold);
  case SPEC_OOV_BUCKETS:
    return tk_option_integer(cx, name, value, 0, TK_MAX_FIT_WIDTH, &column->buckets);
  case SPEC_NORM:
    TK_TRY(tk_option_word(cx, name, value, norms, &norm));
    column->l2 = norm == 1;
    return TK_OK;
  default:
    return spec_add_marker(cx, parser, value.text, column);
  }
}

static tk_status spec_parse_option(tk_context *cx, spec_parser *parser, tk_column_spec *column) {
  tk_text name = {0};
  TK_TRY(spec_bare_word(cx, parser, ",()\"=", "an option", &name));
  if (!spec_accept(parser, '='))
    return TK_FAIL(cx, "expected option=value, not %s", tk_quote_text(name).text);
  unsigned option = 0;
  while (spec_option_names[option] &&
         !tk_text_same_word(name, tk_text_of(spec_option_names[option])))
    option++;
  if (!spec_option_names[option] || !kind_takes_option(column->kind, option))
    return TK_FAIL(cx, "%s has no option %s", tk_kind_names()[column->kind],
                   tk_quote_text(name).text);
  if (option != SPEC_MISSING && parser->options & 1U << option)
    return TK_FAIL(cx, "option %s is given twice", spec_option_names[option]);
  parser->options |= 1U << option;
  tk_status status = spec_word(cx, parser, "a value", &parser->value);
  TK_TRY(TK_AT(cx, status, "option %s", spec_option_names[option]));
  return spec_set_option(cx, parser, option, column);
}

/* All that follows a column's name, up to its comma. */
static tk_status spec_parse_kind(tk_context *cx, spec_parser *parser, tk_column_spec *column) {
  tk_text word = {0};
  int kind = 0;
  TK_TRY(spec_bare_word(cx, parser, ",()\"", "a kind", &word));
  TK_TRY(tk_option_word(cx, "kind", tk_string(word), tk_kind_names(), &kind));
  column->kind = (tk_kind)kind;
  column->quantiles = 10;
  column->buckets = column->kind == TK_KIND_HASH ? 1024 : 0;
  column->top_k = INT64_MAX;
  parser->options = 0;
  parser->markers = 0;
  if (spec_accept(parser, '(') && !spec_accept(parser, ')')) {
    do
      TK_TRY(spec_parse_option(cx, parser, column));
    while (spec_accept(parser, ','));
    if (!spec_accept(parser, ')'))
      return spec_fail(cx, parser, "',' or ')'");
  }
  char next = spec_peek(parser);
  return next == ',' || next == '\0' ? TK_OK : spec_fail(cx, parser, "','");
}

static tk_status spec_parse_column(tk_context *cx, spec_parser *parser, tk_spec *spec) {
  if (spec->count == TK_MAX_FIT_COLUMNS)
    return TK_FAIL(cx, "the spec has more than %d columns", TK_MAX_FIT_COLUMNS);
  TK_TRY(tk_array_resize(cx, &spec->columns, spec->count + 1, sizeof(tk_column_spec)));
  tk_column_spec *column = tk_spec_column(spec, spec->count++);
  TK_TRY(spec_word(cx, parser, "a column's name", &column->name));
  tk_text name = tk_buffer_text(&column->name);
  if (!name.size)
    return TK_FAIL(cx, "a column's name in the spec is empty");
  for (size_t i = 0; i + 1 < spec->count; i++) {
    if (tk_text_compare(name, tk_buffer_text(&tk_spec_column(spec, i)->name)) == 0)
      return TK_FAIL(cx, "column %s is in the spec twice", tk_quote_text(name).text);
    TK_TRY(tk_tick(cx, name.size));
  }
  tk_status status = spec_parse_kind(cx, parser, column);
  return TK_IN_COLUMN(cx, status, name);
}

tk_status tk_check_fit_width(tk_context *cx, uint64_t width) {
  if (width <= TK_MAX_FIT_WIDTH)
    return TK_OK;
  return TK_FAIL(cx, "a fit's width must be at most %d, not %" PRIu64, TK_MAX_FIT_WIDTH, width);
}

static tk_status spec_parse_columns(tk_context *cx, spec_parser *parser, tk_spec *spec) {
  uint64_t hashed_width = 0;
  do {
    TK_TRY(spec_parse_column(cx, parser, spec));
    const tk_column_spec *column = tk_spec_column(spec, spec->count - 1);
    hashed_width += tk_kind_is_sparse(column->kind) ? (uint64_t)column->buckets : 0;
  } while (spec_accept(parser, ','));
  return tk_check_fit_width(cx, hashed_width);
}

tk_status tk_spec_parse(tk_context *cx, tk_text text, tk_spec *spec) {
  if (text.size && memchr(text.bytes, '\0', text.size))
    return TK_FAIL(cx, "the spec holds a zero byte");
  spec_parser parser = {.rest = text.size ? text : tk_text_of("")};
  tk_status status = spec_parse_columns(cx, &parser, spec);
  tk_buffer_free(cx, &parser.value);
  return status;
}

void tk_spec_free(tk_context *cx, tk_spec *spec) {
  for (size_t i = 0; i < spec->count; i++) {
    tk_buffer_free(cx, &tk_spec_column(spec, i)->name);
    tk_buffer_free(cx, &tk_spec_column(spec, i)->markers);
  }
  tk_array_free(cx, &spec->columns);
  spec->count = 0;
}
