/* Tokens, parts and n-grams as text vectors. Bytes pass through unchanged, valid UTF-8 or not. */
#include "../core/core.h"

static tk_status document_text(tk_context *cx, const tk_value *document, tk_phrase *digits,
                               tk_text *text) {
  if (document->type == TK_BLOB && tk_has_tensor_signature(document->text))
    return TK_FAIL(cx, "expected text, not a tensor; tensor_each gives its elements");
  if (document->type == TK_BLOB)
    return TK_FAIL(cx, "expected text, not a BLOB; CAST it AS TEXT");
  *text = tk_plain_text(document, false, digits);
  return TK_OK;
}

static tk_status collect_token(tk_context *cx, void *builder, tk_text token) {
  TK_TRY(tk_tick(cx, 16 + token.size));
  return tk_builder_add(cx, builder, NULL, tk_string(token));
}

tk_status tk_tokens(tk_context *cx, const tk_tokenizer *tokenizer, tk_value document,
                    tk_buffer *out) {
  tk_phrase digits;
  tk_text text;
  TK_TRY(document_text(cx, &document, &digits, &text));
  tk_builder builder = {.form = {.dtype = TK_TEXT, .rank = 1}};
  tk_status status = tokenizer->tokenize(cx, tokenizer->settings, text, collect_token, &builder);
  builder.form.shape[0] = (int64_t)builder.form.count;
  if (status == TK_OK)
    status = tk_builder_finish(cx, &builder, out);
  tk_builder_free(cx, &builder);
  return status;
}

static tk_status split_at_spaces(tk_context *cx, const void *settings, tk_text document,
                                 tk_token_visitor visit, void *user) {
  (void)settings;
  for (size_t at = 0; at < document.size; at++) {
    size_t start = at;
    while (at < document.size && !tk_is_space(document.bytes[at]))
      at++;
    if (at > start)
      TK_TRY(visit(cx, user, (tk_text){document.bytes + start, at - start}));
  }
  return TK_OK;
}

static tk_status split_at_separator(tk_context *cx, const void *settings, tk_text document,
                                    tk_token_visitor visit, void *user) {
  const tk_text *separator = settings;
  size_t start = 0;
  for (size_t at = 0; at + separator->size <= document.size; at++) {
    if (document.bytes[at] != separator->bytes[0])
      continue;
    TK_TRY(tk_tick(cx, separator->size));
    if (memcmp(document.bytes + at, separator->bytes, separator->size) != 0)
      continue;
    TK_TRY(visit(cx, user, (tk_text){document.bytes + start, at - start}));
    start = at + separator->size;
    at = start - 1;
  }
  return visit(cx, user, (tk_text){document.bytes + start, document.size - start});
}

tk_status tk_split(tk_context *cx, tk_value document, tk_value separator, tk_buffer *out) {
  if (separator.type == TK_NULL)
    return tk_tokens(cx, &(tk_tokenizer){split_at_spaces, NULL}, document, out);
  tk_phrase digits;
  tk_text text = {"", 0};
  if (separator.type != TK_BLOB)
    text = tk_plain_text(&separator, false, &digits);
  if (text.size == 0 || text.size > TK_MAX_SEPARATOR)
    return TK_FAIL(cx, "separator must be text of 1 to %d bytes, not %s", TK_MAX_SEPARATOR,
                   tk_quote(separator).text);
  return tk_tokens(cx, &(tk_tokenizer){split_at_separator, &text}, document, out);
}

static size_t token_start(const tk_tensor *tokens, size_t position) {
  return position ? ((const tk_u32 *)tokens->values)[position - 1] : 0;
}

/* Finds how many n-grams there are and their bytes, stopping as soon as they are too many. */
static tk_status measure_ngrams(tk_context *cx, const tk_tensor *tokens, size_t least, size_t most,
                                size_t *count, size_t *size) {
  *count = *size = 0;
  for (size_t length = most; length >= least; length--) {
    size_t starts = tokens->count - length + 1;
    /* The sum of (end - start) over all windows, in which all but the outermost terms cancel. */
    for (size_t i = 0; i < length; i++)
      *size += token_start(tokens, starts + i) - token_start(tokens, i);
    *count += starts;
    *size += starts * (length - 1);
    TK_TRY(tk_check_value_size(cx, *size + *count * sizeof(uint32_t)));
  }
  return TK_OK;
}

static char *join_tokens(const tk_tensor *tokens, size_t start, size_t length, char *to) {
  for (size_t i = start; i < start + length; i++) {
    size_t size = token_start(tokens, i + 1) - token_start(tokens, i);
    if (i > start)
      *to++ = ' ';
    if (size)
      memcpy(to, tokens->text + token_start(tokens, i), size);
    to += size;
  }
  return to;
}

static tk_status write_ngrams(tk_context *cx, const tk_tensor *tokens, size_t least, size_t most,
                              tk_buffer *out) {
  size_t count;
  size_t size;
  TK_TRY(measure_ngrams(cx, tokens, least, most, &count, &size));
  tk_slots slots;
  tk_tensor form = {.dtype = TK_TEXT, .rank = 1, .shape = {(int64_t)count}};
  TK_TRY(tk_tensor_allocate(cx, &form, out, &slots));
  char *text;
  TK_TRY(tk_buffer_extend(cx, out, size, &text));
  tk_u32 *ends = (tk_u32 *)text - count; /* Extending may have moved the slots. */
  char *to = text;
  for (size_t start = 0; start + least <= tokens->count; start++) {
    const char *before = to;
    for (size_t length = least; length <= most && start + length <= tokens->count; length++) {
      to = join_tokens(tokens, start, length, to);
      *ends++ = (uint32_t)(to - text);
    }
    TK_TRY(tk_tick(cx, 8 + (size_t)(to - before)));
  }
  return TK_OK;
}

/* Numbers are spelled as categories are. NaN keeps its place, lest its neighbours meet. */
static tk_status spell_numbers(tk_context *cx, const void *settings, tk_text document,
                               tk_token_visitor visit, void *user) {
  (void)document;
  const tk_tensor *numbers = settings;
  for (size_t i = 0; i < numbers->count; i++) {
    tk_phrase digits;
    tk_value number = tk_tensor_element(numbers, i);
    tk_text word = tk_plain_text(&number, numbers->dtype == TK_FLOAT32, &digits);
    TK_TRY(visit(cx, user, word.size ? word : tk_text_of("nan")));
    TK_TRY(tk_tick(cx, 256));
  }
  return TK_OK;
}

tk_status tk_ngrams(tk_context *cx, const tk_tensor *tokens, int64_t least, int64_t most,
                    tk_buffer *out) {
  TK_TRY(tk_option_integer(cx, "min", tk_integer(least), 1, INT64_MAX, &least));
  TK_TRY(tk_option_integer(cx, "max", tk_integer(most), least, INT64_MAX, &most));
  TK_TRY(tk_require_dense(cx, tokens));
  if (tokens->rank != 1)
    return TK_FAIL(cx, "expected a vector of tokens, not shape %s", tk_quote_shape(tokens).text);
  /* No n-gram is longer than the tokens, so the limit is on those that there are. */
  int64_t count = tokens->shape[0];
  size_t shortest = (size_t)(least > count ? count + 1 : least);
  size_t longest = (size_t)(most > count ? count : most);
  if (shortest <= longest && longest > TK_MAX_NGRAM)
    return TK_FAIL(cx, "max must be at most %d for %" PRId64 " tokens, not %" PRId64, TK_MAX_NGRAM,
                   count, most);
  if (tokens->dtype == TK_TEXT)
    return write_ngrams(cx, tokens, shortest, longest, out);
  tk_buffer spelled = {0};
  tk_tensor words;
  tk_status status =
      tk_tokens(cx, &(tk_tokenizer){spell_numbers, tokens}, tk_string(tk_text_of("")), &spelled);
  if (status == TK_OK)
    status = tk_tensor_decode(cx, tk_buffer_text(&spelled), &words);
  if (status == TK_OK)
    status = write_ngrams(cx, &words, shortest, longest, out);
  tk_buffer_free(cx, &spelled);
  return status;
}
