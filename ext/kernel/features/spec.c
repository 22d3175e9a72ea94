/* Parses a spec, and refuses anything in it that would be ignored or that passes a limit.
 *
 *   spec   = item {"," item} ["," star] | star
 *   star   = "*" ["(" options ")"]
 *   item   = word kind ["(" options ")"]
 *
 * syntax/option_text.h has the rest of the grammar. */
#include "../syntax/dates.h"
#include "kind.h"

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
  TK_TRY(tk_add_marker(cx, tk_plain_text(&number, false, &digits), markers));
  tk_value real = tk_real(tk_number_real(number) + 0.0); /* -0.0 becomes 0.0 */
  if (tk_value_compare(real, number) != 0)
    return TK_OK;
  digits = tk_format_real(real.real, false);
  return tk_add_marker(cx, tk_text_of(digits.text), markers);
}

static tk_status spec_add_marker(tk_context *cx, tk_spec_item *item) {
  tk_text marker = tk_text_trim_unicode(tk_options_value(&item->options, "missing").text);
  if (++item->markers_given > TK_MAX_FIT_MARKERS)
    return TK_FAIL(cx, "missing is given more than %d times", TK_MAX_FIT_MARKERS);
  TK_TRY(tk_add_marker(cx, marker, &item->markers));
  tk_value number;
  if (!item->kind->takes_categories || !marker_is_quantity(marker, &number))
    return TK_OK;
  return spec_store_spellings(cx, number, &item->markers);
}

static tk_status spec_parse_option(tk_context *cx, tk_lexer *lexer, tk_spec_item *item,
                                   const tk_option **parsed) {
  TK_TRY(tk_lex_option(cx, lexer, &item->options, parsed));
  const tk_option *option = *parsed;
  TK_TRY(tk_buffer_append_string(cx, &item->text, option->name));
  TK_TRY(tk_buffer_append_string(cx, &item->text, "="));
  TK_TRY(tk_buffer_append(cx, &item->text, lexer->written.bytes, lexer->written.size));
  return option->repeats ? spec_add_marker(cx, item) : TK_OK;
}

/* Reads the options that say how values are read, which several kinds have. */
static tk_status read_shared_options(tk_context *cx, tk_spec_item *item) {
  tk_value nocase = tk_options_value(&item->options, "nocase");
  bool loose = nocase.type != TK_NULL && tk_text_same_word(nocase.text, tk_text_of("loose"));
  bool folds = false;
  if (!loose && tk_option_flag(cx, "nocase", nocase, &folds) != TK_OK)
    return TK_FAIL(cx, "nocase must be 0 or 1, or loose, not %s", tk_quote(nocase).text);
  item->case_rule = loose ? TK_FOLD_LOOSELY : (tk_case_rule)folds;
  return tk_writing_of_options(cx, &item->options, &item->writing);
}

/* Parses all that follows a column's name, up to its comma. */
static tk_status spec_parse_kind(tk_context *cx, tk_lexer *lexer, tk_spec_item *item) {
  tk_text word = {0};
  TK_TRY(tk_lex_bare_word(cx, lexer, ",()\"", "a kind", &word));
  TK_TRY(tk_kind_named(cx, word, &item->kind));
  TK_TRY(tk_buffer_append_string(cx, &item->text, " "));
  TK_TRY(tk_buffer_append_string(cx, &item->text, item->kind->name));
  item->options.declared = item->kind->options;
  if (tk_lex_accept(lexer, '(') && !tk_lex_accept(lexer, ')')) {
    const char *separator = "(";
    do {
      TK_TRY(tk_buffer_append_string(cx, &item->text, separator));
      TK_TRY(spec_parse_option(cx, lexer, item, &(const tk_option *){NULL}));
      separator = ", ";
    } while (tk_lex_accept(lexer, ','));
    if (!tk_lex_accept(lexer, ')'))
      return tk_lex_fail(cx, lexer, "',' or ')'");
    TK_TRY(tk_buffer_append_string(cx, &item->text, ")"));
  }
  TK_TRY(read_shared_options(cx, item));
  char next = tk_lex_peek(lexer);
  return next == ',' || next == '\0' ? TK_OK : tk_lex_fail(cx, lexer, "','");
}

static tk_status spec_parse_item(tk_context *cx, tk_lexer *lexer, tk_spec *spec) {
  if (spec->count == TK_MAX_FIT_COLUMNS)
    return TK_FAIL(cx, "the spec has more than %d columns", TK_MAX_FIT_COLUMNS);
  TK_TRY(tk_array_grow(cx, &spec->items, (spec->count + 1) * sizeof(tk_spec_item)));
  tk_spec_item *item = memset(tk_spec_item_at(spec, spec->count++), 0, sizeof *item);
  TK_TRY(tk_lex_word(cx, lexer, "a column's name", &item->name));
  TK_TRY(tk_buffer_append(cx, &item->text, lexer->written.bytes, lexer->written.size));
  tk_text name = tk_buffer_text(&item->name);
  if (!name.size)
    return TK_FAIL(cx, "a column's name in the spec is empty");
  for (size_t i = 0; i + 1 < spec->count; i++) {
    if (tk_text_compare(name, tk_buffer_text(&tk_spec_item_at(spec, i)->name)) == 0)
      return TK_FAIL(cx, "column %s is in the spec twice", tk_quote_text(name).text);
    TK_TRY(tk_tick(cx, name.size));
  }
  tk_status status = spec_parse_kind(cx, lexer, item);
  TK_TRY(TK_IN_COLUMN(cx, status, name));
  if (item->kind->role != TK_ROLE_LABEL)
    return TK_OK;
  TK_TRY(tk_add_marker_keys(cx, &item->markers, item->case_rule));
  if (spec->label >= 0)
    return TK_FAIL(cx, "a spec has one label, but column %s is a second", tk_quote_text(name).text);
  spec->label = (int)spec->count - 1;
  return TK_OK;
}

/* With a kind after it, * is a column's name. */
static bool spec_accept_star(tk_lexer *lexer) {
  tk_lexer ahead = {.rest = lexer->rest};
  if (!tk_lex_accept(&ahead, '*') || !strchr(",(", tk_lex_peek(&ahead)))
    return false;
  lexer->rest = ahead.rest;
  return true;
}

static bool is_writing_option(const tk_option *option) {
  static const char *const names[] = {"decimal", "unit", "invalid", "format", "pivot"};
  for (size_t i = 0; i < TK_COUNT_OF(names); i++)
    if (strcmp(option->name, names[i]) == 0)
      return true;
  return false;
}

/* A kind that refuses the option's value, as date does fill=0, does not take it. A refused value
 * would stay set, so it is tried apart first. */
static tk_status offer_star_option(tk_context *cx, tk_lexer *lexer, tk_spec_item *item) {
  const tk_option *option = NULL;
  tk_options trial = {.declared = item->kind->options};
  tk_lexer ahead = *lexer;
  size_t before = item->text.size;
  tk_status status = tk_lex_option(cx, &ahead, &trial, &option);
  tk_options_free(cx, &trial);
  TK_TRY(status);
  TK_TRY(tk_buffer_append_string(cx, &item->text, before ? ", " : ""));
  TK_TRY(spec_parse_option(cx, lexer, item, &option));
  if (is_writing_option(option))
    item->text.size = before;
  return TK_OK;
}

static bool kind_declares(const tk_kind *kind, tk_text name) {
  const tk_option *option = kind->options;
  while (option->name && !tk_text_same_word(name, tk_text_of(option->name)))
    option++;
  return option->name != NULL;
}

static tk_status spec_parse_star_option(tk_context *cx, tk_lexer *lexer, tk_spec *spec) {
  const tk_lexer start = *lexer;
  tk_text name = {0};
  bool is_declared = false, is_taken = false;
  TK_TRY(tk_lex_bare_word(cx, &(tk_lexer){start.rest, start.whole, start.written},
                          ",()\"=", "an option", &name));
  for (tk_spec_item *item = spec->star; item < spec->star + TK_STAR_KINDS; item++) {
    tk_lexer own = start;
    if (!kind_declares(item->kind, name))
      continue;
    tk_status status = offer_star_option(cx, &own, item);
    if (status != TK_INVALID)
      TK_TRY(status);
    is_declared = true;
    is_taken |= status == TK_OK;
    *lexer = status == TK_OK ? own : *lexer;
  }
  if (is_declared)
    return is_taken ? TK_OK : TK_INVALID;
  return TK_FAIL(cx, "unknown option %s; * takes those of zscore, date, onehot and tfidf",
                 tk_quote_text(name).text);
}

static tk_status spec_parse_star_options(tk_context *cx, tk_lexer *lexer, tk_spec *spec) {
  do
    TK_TRY(spec_parse_star_option(cx, lexer, spec));
  while (tk_lex_accept(lexer, ','));
  for (tk_spec_item *item = spec->star; item < spec->star + TK_STAR_KINDS; item++) {
    tk_value format = tk_options_value(&item->options, "format");
    TK_TRY(read_shared_options(cx, item));
    if (format.type != TK_NULL)
      TK_TRY(tk_check_date_format(cx, format.text));
  }
  return tk_lex_accept(lexer, ')') ? TK_OK : tk_lex_fail(cx, lexer, "',' or ')'");
}

static tk_status spec_parse_star(tk_context *cx, tk_lexer *lexer, tk_spec *spec) {
  const tk_kind *kinds[TK_STAR_KINDS] = {&tk_kind_zscore, &tk_kind_date, &tk_kind_onehot,
                                         &tk_kind_tfidf};
  for (int i = 0; i < TK_STAR_KINDS; i++)
    spec->star[i] = (tk_spec_item){.kind = kinds[i], .options.declared = kinds[i]->options};
  if (tk_lex_accept(lexer, '(') && !tk_lex_accept(lexer, ')')) {
    tk_status status = spec_parse_star_options(cx, lexer, spec);
    TK_TRY(TK_AT(cx, status, "*"));
  }
  return tk_lex_peek(lexer) ? TK_FAIL(cx, "* must be the last item of the spec") : TK_OK;
}

static tk_status spec_parse_items(tk_context *cx, tk_lexer *lexer, tk_spec *spec) {
  do {
    spec->has_star = spec_accept_star(lexer);
    if (spec->has_star)
      return spec_parse_star(cx, lexer, spec);
    TK_TRY(spec_parse_item(cx, lexer, spec));
  } while (tk_lex_accept(lexer, ','));
  return TK_OK;
}

tk_status tk_spec_parse(tk_context *cx, tk_text text, tk_spec *spec) {
  spec->label = -1;
  if (text.size && memchr(text.bytes, '\0', text.size))
    return TK_FAIL(cx, "the spec holds a zero byte");
  tk_lexer lexer = {.rest = text.size ? text : tk_text_of(""), .whole = "spec"};
  return spec_parse_items(cx, &lexer, spec);
}

static void free_spec_item(tk_context *cx, tk_spec_item *item) {
  tk_buffer_free(cx, &item->name);
  tk_buffer_free(cx, &item->markers);
  tk_buffer_free(cx, &item->text);
  tk_options_free(cx, &item->options);
}

void tk_spec_free(tk_context *cx, tk_spec *spec) {
  for (size_t i = 0; i < spec->count; i++)
    free_spec_item(cx, tk_spec_item_at(spec, i));
  for (int i = 0; i < TK_STAR_KINDS; i++)
    free_spec_item(cx, &spec->star[i]);
  tk_array_free(cx, &spec->items);
  spec->count = 0;
}

tk_status tk_spec_append_text(tk_context *cx, const tk_spec *spec, tk_buffer *out) {
  for (size_t i = 0; i < spec->count; i++) {
    const tk_buffer *text = &tk_spec_item_at(spec, i)->text;
    TK_TRY(tk_buffer_append_string(cx, out, i ? ", " : ""));
    TK_TRY(tk_buffer_append(cx, out, text->bytes, text->size));
  }
  return TK_OK;
}
