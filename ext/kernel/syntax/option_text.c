/* Options as text: see option_text.h. */
#include "option_text.h"

#include "../core/core.h"

static tk_text lex_take(tk_lexer *lexer, size_t size) {
  tk_text taken = {lexer->rest.bytes, size};
  lexer->rest = (tk_text){taken.bytes + size, lexer->rest.size - size};
  return taken;
}

char tk_lex_peek(tk_lexer *lexer) {
  while (lexer->rest.size && tk_is_space(*lexer->rest.bytes))
    lex_take(lexer, 1);
  return lexer->rest.size ? *lexer->rest.bytes : (char)'\0';
}

bool tk_lex_accept(tk_lexer *lexer, char c) {
  if (tk_lex_peek(lexer) != c)
    return false;
  lex_take(lexer, 1);
  return true;
}

tk_status tk_lex_fail(tk_context *cx, tk_lexer *lexer, const char *wanted) {
  if (!tk_lex_peek(lexer))
    return TK_FAIL(cx, "expected %s, not the end of the %s", wanted, lexer->whole);
  return TK_FAIL(cx, "expected %s in the %s, not %s", wanted, lexer->whole,
                 tk_quote_text(lexer->rest).text);
}

tk_status tk_lex_bare_word(tk_context *cx, tk_lexer *lexer, const char *stops, const char *wanted,
                           tk_text *word) {
  /* As part of a marker, single quotes would silently match nothing. */
  if (tk_lex_peek(lexer) == '\'')
    return tk_lex_fail(cx, lexer, "double quotes");
  size_t size = 0;
  while (size < lexer->rest.size && !tk_is_space(lexer->rest.bytes[size]) &&
         !strchr(stops, lexer->rest.bytes[size]))
    size++;
  *word = lex_take(lexer, size);
  return size ? TK_OK : tk_lex_fail(cx, lexer, wanted);
}

static tk_status lex_unquoted(tk_context *cx, tk_lexer *lexer, const char *wanted,
                              tk_buffer *word) {
  word->size = 0;
  if (!tk_lex_accept(lexer, '"')) {
    tk_text bare = {0};
    TK_TRY(tk_lex_bare_word(cx, lexer, ",()\"", wanted, &bare));
    return tk_buffer_append(cx, word, bare.bytes, bare.size);
  }
  for (;;) {
    const char *start = lexer->rest.bytes;
    const char *quote = memchr(start, '"', lexer->rest.size);
    if (!quote)
      return TK_FAIL(cx, "expected a closing quote after %s", tk_quote_text(lexer->rest).text);
    size_t size = (size_t)(quote - start);
    bool doubled = size + 1 < lexer->rest.size && quote[1] == '"';
    TK_TRY(tk_buffer_append(cx, word, start, size + doubled));
    lex_take(lexer, size + 1 + doubled);
    if (!doubled)
      return TK_OK;
  }
}

tk_status tk_lex_word(tk_context *cx, tk_lexer *lexer, const char *wanted, tk_buffer *word) {
  tk_lex_peek(lexer);
  const char *start = lexer->rest.bytes;
  TK_TRY(lex_unquoted(cx, lexer, wanted, word));
  lexer->written = (tk_text){start, (size_t)(lexer->rest.bytes - start)};
  return TK_OK;
}

tk_status tk_lex_option(tk_context *cx, tk_lexer *lexer, tk_options *options,
                        const tk_option **option) {
  tk_text name = {0};
  tk_buffer word = {0};
  int position = 0;
  TK_TRY(tk_lex_bare_word(cx, lexer, ",()\"=", "an option", &name));
  if (!tk_lex_accept(lexer, '='))
    return TK_FAIL(cx, "expected option=value, not %s", tk_quote_text(name).text);
  TK_TRY(tk_options_find(cx, options, name, &position));
  *option = &options->declared[position];
  tk_status status = tk_lex_word(cx, lexer, "a value", &word);
  status = status == TK_OK
               ? tk_options_set_text(cx, options, position, tk_text_trim(tk_buffer_text(&word)))
               : TK_AT(cx, status, "option %s", (*option)->name);
  tk_buffer_free(cx, &word);
  return status;
}

tk_status tk_options_parse(tk_context *cx, tk_value text, tk_options *options) {
  const tk_option *option;
  if (text.type == TK_NULL)
    return TK_OK;
  if (text.type != TK_STRING || memchr(text.text.bytes, '\0', text.text.size))
    return TK_FAIL(cx, "options must be text such as 'name=value, name=value', not %s",
                   tk_describe_value(text).text);
  tk_lexer lexer = {.rest = text.text, .whole = "options"};
  for (bool more = tk_lex_peek(&lexer); more; more = tk_lex_accept(&lexer, ','))
    TK_TRY(tk_lex_option(cx, &lexer, options, &option));
  return tk_lex_peek(&lexer) ? tk_lex_fail(cx, &lexer, "','") : TK_OK;
}

tk_status tk_append_word(tk_context *cx, tk_buffer *out, tk_text word) {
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

tk_text tk_take_word(tk_text *rest) {
  tk_text word = {rest->bytes, 0};
  while (word.size < rest->size && !tk_is_space(word.bytes[word.size]))
    word.size++;
  for (tk_text_take(rest, word.size); rest->size && tk_is_space(*rest->bytes);)
    tk_text_take(rest, 1);
  return word;
}
