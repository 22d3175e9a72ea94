/* Parses a spec, and refuses anything in it that would be ignored or that passes a limit.
 *
 *   spec   = item {"," item} ["," "*"] | "*"
 *   item   = word kind ["(" [option {"," option}] ")"]
 *   option = name "=" word
 *
 * A word is bare, or in double quotes, inside which a quote is doubled. */
#include "kind.h"

typedef struct spec_parser {
  tk_text rest;
  tk_buffer marker;
  int markers;       /* that the present item has given */
  bool has_no_items; /* it reads options alone, among which `missing` is not */
} spec_parser;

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
  const char *whole = parser->has_no_items ? "options" : "spec";
  if (!spec_peek(parser))
    return TK_FAIL(cx, "expected %s, not the end of the %s", wanted, whole);
  return TK_FAIL(cx, "expected %s in the %s, not %s", wanted, whole,
                 tk_quote_text(parser->rest).text);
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

static tk_status spec_add_marker(tk_context *cx, spec_parser *parser, tk_spec_item *item) {
  tk_text marker = tk_text_trim_unicode(tk_buffer_text(&parser->marker));
  if (++parser->markers > TK_MAX_FIT_MARKERS)
    return TK_FAIL(cx, "missing is given more than %d times", TK_MAX_FIT_MARKERS);
  TK_TRY(spec_store_marker(cx, marker, &item->markers));
  tk_value number;
  if (!item->kind->takes_categories || !marker_is_quantity(marker, &number))
    return TK_OK;
  return spec_store_spellings(cx, number, &item->markers);
}

/* spec_word, which also copies the word, as it was written, to the item's text. */
static tk_status spec_kept_word(tk_context *cx, spec_parser *parser, const char *wanted,
                                tk_spec_item *item, tk_buffer *word) {
  spec_peek(parser);
  const char *start = parser->rest.bytes;
  TK_TRY(spec_word(cx, parser, wanted, word));
  return tk_buffer_append(cx, &item->text, start, (size_t)(parser->rest.bytes - start));
}

/* -1 if the kind has no such option. */
static int find_kind_option(const tk_kind *kind, tk_text name) {
  for (int i = 0; i < TK_MAX_KIND_OPTIONS && kind->options[i]; i++)
    if (tk_text_same_word(name, tk_text_of(kind->options[i])))
      return i;
  return -1;
}

static tk_status fail_unknown_option(tk_context *cx, const spec_parser *parser, const tk_kind *kind,
                                     tk_text name) {
  tk_set_message(cx, "%s has no option %s; it has", kind->name, tk_quote_text(name).text);
  for (int i = 0; i < TK_MAX_KIND_OPTIONS && kind->options[i]; i++)
    tk_set_message(cx, "%s%s %s", cx->message, i ? "," : "", kind->options[i]);
  return parser->has_no_items
             ? TK_INVALID
             : TK_FAIL(cx, "%s%s missing", cx->message, kind->options[0] ? "," : "");
}

static tk_status spec_parse_option(tk_context *cx, spec_parser *parser, tk_spec_item *item) {
  tk_text written = {0};
  TK_TRY(spec_bare_word(cx, parser, ",()\"=", "an option", &written));
  if (!spec_accept(parser, '='))
    return TK_FAIL(cx, "expected option=value, not %s", tk_quote_text(written).text);
  bool is_marker = !parser->has_no_items && tk_text_same_word(written, tk_text_of("missing"));
  int option = find_kind_option(item->kind, written);
  if (option < 0 && !is_marker)
    return fail_unknown_option(cx, parser, item->kind, written);
  const char *name = is_marker ? "missing" : item->kind->options[option];
  if (!is_marker && item->given[option])
    return TK_FAIL(cx, "option %s is given twice", name);
  TK_TRY(tk_buffer_append_string(cx, &item->text, name));
  TK_TRY(tk_buffer_append_string(cx, &item->text, "="));
  tk_status status = spec_kept_word(cx, parser, "a value", item,
                                    is_marker ? &parser->marker : &item->options[option]);
  TK_TRY(TK_AT(cx, status, "option %s", name));
  if (is_marker)
    return spec_add_marker(cx, parser, item);
  item->given[option] = true;
  return TK_OK;
}

/* All that follows a column's name, up to its comma. */
static tk_status spec_parse_kind(tk_context *cx, spec_parser *parser, tk_spec_item *item) {
  tk_text word = {0};
  TK_TRY(spec_bare_word(cx, parser, ",()\"", "a kind", &word));
  TK_TRY(tk_kind_named(cx, word, &item->kind));
  TK_TRY(tk_buffer_append_string(cx, &item->text, " "));
  TK_TRY(tk_buffer_append_string(cx, &item->text, item->kind->name));
  parser->markers = 0;
  if (spec_accept(parser, '(') && !spec_accept(parser, ')')) {
    const char *separator = "(";
    do {
      TK_TRY(tk_buffer_append_string(cx, &item->text, separator));
      TK_TRY(spec_parse_option(cx, parser, item));
      separator = ", ";
    } while (spec_accept(parser, ','));
    if (!spec_accept(parser, ')'))
      return spec_fail(cx, parser, "',' or ')'");
    TK_TRY(tk_buffer_append_string(cx, &item->text, ")"));
  }
  char next = spec_peek(parser);
  return next == ',' || next == '\0' ? TK_OK : spec_fail(cx, parser, "','");
}

static tk_status spec_parse_item(tk_context *cx, spec_parser *parser, tk_spec *spec) {
  if (spec->count == TK_MAX_FIT_COLUMNS)
    return TK_FAIL(cx, "the spec has more than %d columns", TK_MAX_FIT_COLUMNS);
  TK_TRY(tk_array_grow(cx, &spec->items, (spec->count + 1) * sizeof(tk_spec_item)));
  tk_spec_item *item = memset(tk_spec_item_at(spec, spec->count++), 0, sizeof *item);
  TK_TRY(spec_kept_word(cx, parser, "a column's name", item, &item->name));
  tk_text name = tk_buffer_text(&item->name);
  if (!name.size)
    return TK_FAIL(cx, "a column's name in the spec is empty");
  for (size_t i = 0; i + 1 < spec->count; i++) {
    if (tk_text_compare(name, tk_buffer_text(&tk_spec_item_at(spec, i)->name)) == 0)
      return TK_FAIL(cx, "column %s is in the spec twice", tk_quote_text(name).text);
    TK_TRY(tk_tick(cx, name.size));
  }
  tk_status status = spec_parse_kind(cx, parser, item);
  TK_TRY(TK_IN_COLUMN(cx, status, name));
  if (item->kind->role != TK_ROLE_LABEL)
    return TK_OK;
  if (spec->label >= 0)
    return TK_FAIL(cx, "a spec has one label, but column %s is a second", tk_quote_text(name).text);
  spec->label = (int)spec->count - 1;
  return TK_OK;
}

/* With a kind after it, * is a column's name. */
static bool spec_accept_star(spec_parser *parser) {
  spec_parser ahead = {.rest = parser->rest};
  if (!spec_accept(&ahead, '*') || (spec_peek(&ahead) && spec_peek(&ahead) != ','))
    return false;
  parser->rest = ahead.rest;
  return true;
}

static tk_status spec_parse_items(tk_context *cx, spec_parser *parser, tk_spec *spec) {
  do {
    spec->has_star = spec_accept_star(parser);
    if (spec->has_star)
      return spec_peek(parser) ? TK_FAIL(cx, "* must be the last item of the spec") : TK_OK;
    TK_TRY(spec_parse_item(cx, parser, spec));
  } while (spec_accept(parser, ','));
  return TK_OK;
}

tk_status tk_spec_parse(tk_context *cx, tk_text text, tk_spec *spec) {
  spec->label = -1;
  if (text.size && memchr(text.bytes, '\0', text.size))
    return TK_FAIL(cx, "the spec holds a zero byte");
  spec_parser parser = {.rest = text.size ? text : tk_text_of("")};
  tk_status status = spec_parse_items(cx, &parser, spec);
  tk_buffer_free(cx, &parser.marker);
  return status;
}

tk_status tk_parse_options(tk_context *cx, tk_value text, const tk_kind *owner,
                           tk_spec_item *item) {
  item->kind = owner;
  if (text.type == TK_NULL)
    return TK_OK;
  if (text.type != TK_STRING || memchr(text.text.bytes, '\0', text.text.size))
    return TK_FAIL(cx, "options must be text such as 'name=value, name=value', not %s",
                   tk_describe_value(text).text);
  spec_parser parser = {.rest = text.text, .has_no_items = true};
  for (bool more = spec_peek(&parser); more; more = spec_accept(&parser, ','))
    TK_TRY(spec_parse_option(cx, &parser, item));
  return spec_peek(&parser) ? spec_fail(cx, &parser, "','") : TK_OK;
}

tk_text tk_take_word(tk_text *rest) {
  tk_text word = {rest->bytes, 0};
  while (word.size < rest->size && !tk_is_space(word.bytes[word.size]))
    word.size++;
  for (tk_text_take(rest, word.size); rest->size && tk_is_space(*rest->bytes);)
    tk_text_take(rest, 1);
  return word;
}

void tk_spec_item_free(tk_context *cx, tk_spec_item *item) {
  tk_buffer_free(cx, &item->name);
  tk_buffer_free(cx, &item->markers);
  tk_buffer_free(cx, &item->text);
  for (int option = 0; option < TK_MAX_KIND_OPTIONS; option++)
    tk_buffer_free(cx, &item->options[option]);
}

void tk_spec_free(tk_context *cx, tk_spec *spec) {
  for (size_t i = 0; i < spec->count; i++)
    tk_spec_item_free(cx, tk_spec_item_at(spec, i));
  tk_array_free(cx, &spec->items);
  spec->count = 0;
}

tk_value tk_item_option(const tk_spec_item *item, const char *name) {
  int option = find_kind_option(item->kind, tk_text_of(name));
  return option >= 0 && item->given[option]
             ? tk_string(tk_text_trim(tk_buffer_text(&item->options[option])))
             : tk_null();
}

tk_status tk_spec_append_text(tk_context *cx, const tk_spec *spec, tk_buffer *out) {
  for (size_t i = 0; i < spec->count; i++) {
    const tk_buffer *text = &tk_spec_item_at(spec, i)->text;
    TK_TRY(tk_buffer_append_string(cx, out, i ? ", " : ""));
    TK_TRY(tk_buffer_append(cx, out, text->bytes, text->size));
  }
  return TK_OK;
}

tk_status tk_spec_append_word(tk_context *cx, tk_buffer *out, tk_text word) {
  bool bare = word.size && word.bytes[0] != '\'' && word.bytes[0] != '*';
  for (size_t i = 0; bare && i < word.size; i++)
    bare = !tk_is_space(word.bytes[i]) && !strchr(",()\"", word.bytes[i]);
  if (bare)
    return tk_buffer_append(cx, out, word.bytes, word.size);
  TK_TRY(tk_buffer_append_string(cx, out, "\""));
  for (size_t i = 0; i < word.size; i++)
    TK_TRY(word.bytes[i] == '"' ? tk_buffer_append_string(cx, out, "\"\"")
                                : tk_buffer_append(cx, out, word.bytes + i, 1));
  return tk_buffer_append_string(cx, out, "\"");
}
