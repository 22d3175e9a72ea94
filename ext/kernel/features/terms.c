/* From a document to its terms: see terms.h. */
#include "terms.h"

#include "../keys/keys.h"
#include "unicode.h"

/* "1-2", or "2" for that length alone. */
static tk_status read_term_lengths(tk_context *cx, const char *name, tk_text text,
                                   tk_term_parameters *parameters) {
  const char *dash = memchr(text.bytes, '-', text.size);
  tk_text first = text, last = text;
  int64_t shortest = 0, longest = 0;
  if (dash) {
    first.size = (size_t)(dash - text.bytes);
    tk_text_take(&last, first.size + 1);
  }
  if (!tk_value_is_integer(tk_string(first), &shortest) ||
      !tk_value_is_integer(tk_string(last), &longest) || shortest < 1 || longest < shortest ||
      longest > TK_LONGEST_TERM)
    return TK_FAIL(cx, "%s must be a range within 1-%d, such as 1-2, not %s", name, TK_LONGEST_TERM,
                   tk_quote_text(text).text);
  parameters->shortest = (uint8_t)(shortest - 1);
  parameters->longest = (uint8_t)(longest - 1);
  return TK_OK;
}

static tk_status read_term_options(tk_context *cx, const tk_learner *learner,
                                   tk_term_parameters *parameters) {
  tk_value ngrams = tk_options_value(learner->options, "ngrams");
  tk_value chars = tk_options_value(learner->options, "chars");
  parameters->sublinear = tk_options_flag(learner->options, "sublinear");
  parameters->min_length = (uint32_t)tk_options_integer(learner->options, "min_length");
  parameters->of_characters = chars.type != TK_NULL;
  if (ngrams.type != TK_NULL && chars.type != TK_NULL)
    return TK_FAIL(cx, "give ngrams or chars, not both; for both, fit the text as two columns");
  if (chars.type != TK_NULL)
    return read_term_lengths(cx, "chars", chars.text, parameters);
  return ngrams.type == TK_NULL ? TK_OK : read_term_lengths(cx, "ngrams", ngrams.text, parameters);
}

typedef struct stop_list {
  tk_keys words;
  tk_key_batch batch;
  tk_keys_reader reader;
  tk_buffer token, text;
  size_t tokens;
  tk_array composed;
} stop_list;

static tk_status add_stop_word(tk_context *cx, stop_list *list, tk_text word) {
  void *payload;
  tk_key_batch_clear(&list->batch);
  TK_TRY(tk_key_add_bytes(cx, &list->batch, word));
  tk_key_end(&list->batch);
  return tk_keys_lookup(cx, &list->words, &list->batch, &payload);
}

static tk_status keep_stop_token(tk_context *cx, void *user, tk_text token) {
  stop_list *list = user;
  list->tokens++;
  list->token.size = 0;
  return tk_buffer_append(cx, &list->token, token.bytes, token.size);
}

/* A word also stops the token that it becomes, or "The" and "für" would silently stop nothing. */
static tk_status collect_stop_words(tk_context *cx, const tk_tokenizers *tokenizers,
                                    tk_text tokenizer, tk_text rest, stop_list *list) {
  while (rest.size) {
    tk_text word = tk_take_word(&rest);
    TK_TRY(add_stop_word(cx, list, word));
    list->tokens = 0;
    if (tokenizer.size)
      TK_TRY(tk_tokenize(cx, tokenizers, tokenizer, word, keep_stop_token, list));
    if (list->tokens == 1 && list->token.size)
      TK_TRY(add_stop_word(cx, list, tk_buffer_text(&list->token)));
    TK_TRY(tk_tick(cx, 256));
  }
  return TK_OK;
}

static tk_status store_stop_words(tk_context *cx, tk_learner *learner, tk_text tokenizer,
                                  tk_text words, stop_list *list) {
  if (!learner->fitting->rules->compares_bytes)
    TK_TRY(tk_compose_text(cx, &words, &list->composed));
  TK_TRY(collect_stop_words(cx, &learner->fitting->tokenizers, tokenizer, words, list));
  TK_TRY(tk_keys_read(cx, &list->words, true, &list->reader));
  for (size_t i = 0; i < list->words.count; i++) {
    TK_TRY(tk_keys_next(cx, &list->reader));
    TK_TRY(tk_buffer_append(cx, &list->text, list->reader.key.bytes, list->reader.key.size));
    TK_TRY(tk_buffer_append(cx, &learner->parameters, &(uint32_t){(uint32_t)list->text.size},
                            sizeof(uint32_t)));
  }
  ((tk_term_parameters *)learner->parameters.bytes)->stop_words = (uint32_t)list->words.count;
  return tk_buffer_append(cx, &learner->parameters, list->text.bytes, list->text.size);
}

static tk_status ignore_token(tk_context *cx, void *user, tk_text token) {
  (void)cx, (void)user, (void)token;
  return TK_OK;
}

static tk_status choose_tokenizer(tk_context *cx, const tk_learner *learner, tk_text *name) {
  const tk_tokenizers *tokenizers = &learner->fitting->tokenizers;
  tk_value named = tk_options_value(learner->options, "tokenizer");
  *name = named.type != TK_NULL ? named.text : tk_text_of(TK_DEFAULT_TOKENIZER);
  if (named.type == TK_NULL)
    return TK_OK;
  if (!name->size)
    return TK_FAIL(cx, "tokenizer must be a name and its options, not ''");
  /* A wrong name is then an error even if no row has text. */
  return tk_tokenize(cx, tokenizers, *name, tk_text_of(""), ignore_token, NULL);
}

tk_status tk_terms_start(tk_context *cx, tk_learner *learner) {
  tk_value stop = tk_options_value(learner->options, "stop");
  tk_term_parameters parameters = {0};
  tk_text tokenizer;
  TK_TRY(read_term_options(cx, learner, &parameters));
  TK_TRY(choose_tokenizer(cx, learner, &tokenizer));
  parameters.tokenizer_size = (uint32_t)tokenizer.size;
  TK_TRY(tk_buffer_append(cx, &learner->parameters, &parameters, sizeof parameters));
  TK_TRY(tk_buffer_append(cx, &learner->parameters, tokenizer.bytes, tokenizer.size));
  if (stop.type == TK_NULL || !stop.text.size)
    return TK_OK;
  /* In scikit-learn this names a list. Here it would stop one word, and nobody would notice. */
  if (tk_same_text(stop.text, tk_text_of("english")))
    return TK_FAIL(cx, "stop takes the words themselves, such as stop=\"a the\"; there is no "
                       "built-in list. For this one word, write stop=English");
  stop_list list = {0};
  tk_status status = store_stop_words(cx, learner, tokenizer, stop.text, &list);
  tk_keys_close(cx, &list.reader);
  tk_keys_free(cx, &list.words);
  tk_key_batch_free(cx, &list.batch);
  tk_buffer_free(cx, &list.token);
  tk_buffer_free(cx, &list.text);
  tk_array_free(cx, &list.composed);
  return status;
}

static tk_text tokenizer_name_of(const tk_term_parameters *parameters) {
  return (tk_text){(const char *)(parameters + 1), parameters->tokenizer_size};
}

static uint64_t stop_text_start(const tk_term_parameters *parameters) {
  return sizeof *parameters + (uint64_t)parameters->tokenizer_size +
         (uint64_t)parameters->stop_words * sizeof(uint32_t);
}

bool tk_terms_are_valid(const tk_fit_column *column) {
  const tk_term_parameters *parameters = tk_terms_of(column);
  return *(const tk_u32 *)parameters == 0 &&
         (parameters->sublinear | parameters->of_characters) <= 1 &&
         parameters->shortest <= parameters->longest && parameters->longest < TK_LONGEST_TERM &&
         stop_text_start(parameters) <= column->parameters.size;
}

static tk_status stop_word_at(tk_context *cx, const tk_fit_column *column, size_t position,
                              tk_text *word) {
  const tk_term_parameters *parameters = tk_terms_of(column);
  size_t text_start = (size_t)stop_text_start(parameters);
  const char *text = column->parameters.bytes + text_start;
  const tk_u32 *ends = (const tk_u32 *)text - parameters->stop_words;
  uint32_t start = position ? ends[position - 1] : 0, end = ends[position];
  if (start >= end || end > column->parameters.size - text_start)
    return TK_FAIL_DAMAGED_FIT(cx, "stop words");
  *word = (tk_text){text + start, end - start};
  return TK_OK;
}

static tk_status is_stop_word(tk_context *cx, const tk_fit_column *column, tk_text token,
                              bool *stops) {
  *stops = false;
  for (size_t low = 0, high = tk_terms_of(column)->stop_words; low < high && !*stops;) {
    size_t middle = (low + high) / 2;
    tk_text word;
    TK_TRY(stop_word_at(cx, column, middle, &word));
    int order = tk_text_compare(word, token);
    *stops = order == 0;
    if (order < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return TK_OK;
}

typedef struct term_maker {
  const tk_fit_column *column;
  /* The reader's room holds the tokens so far, with a space after each. */
  const tk_category_reader *reader;
  tk_token_visitor visit;
  void *user;
  size_t count;                   /* of tokens so far, or of the present token's characters */
  size_t starts[TK_LONGEST_TERM]; /* of the last of them, by count modulo the length */
} term_maker;

/* Takes one more token or character of `text`, and visits each run that ends with it. */
static tk_status visit_runs(tk_context *cx, term_maker *maker, const char *text, size_t start,
                            size_t end) {
  const tk_term_parameters *parameters = tk_terms_of(maker->column);
  maker->starts[maker->count % TK_LONGEST_TERM] = start;
  for (size_t back = parameters->shortest; back <= parameters->longest && back <= maker->count;
       back++) {
    start = maker->starts[(maker->count - back) % TK_LONGEST_TERM];
    TK_TRY(maker->visit(cx, maker->user, (tk_text){text + start, end - start}));
    TK_TRY(tk_tick(cx, 32 + end - start));
  }
  maker->count++;
  return TK_OK;
}

/* Where the character at `at` ends. Text that is not UTF-8 is still cut somewhere. */
static size_t character_end(tk_text text, size_t at) {
  while (++at < text.size && ((uint8_t)text.bytes[at] & 0xc0) == 0x80)
    continue;
  return at;
}

static bool has_characters(tk_text text, size_t least) {
  for (size_t at = 0; least > 0 && at < text.size; at = character_end(text, at))
    least--;
  return least == 0;
}

static tk_status visit_character_runs(tk_context *cx, term_maker *maker, tk_text token) {
  maker->count = 0;
  for (size_t at = 0, end; at < token.size; at = end) {
    end = character_end(token, at);
    TK_TRY(visit_runs(cx, maker, token.bytes, at, end));
  }
  return maker->count > tk_terms_of(maker->column)->shortest ? TK_OK
                                                             : maker->visit(cx, maker->user, token);
}

static tk_status visit_token_runs(tk_context *cx, term_maker *maker, tk_text token) {
  tk_array *joined = &maker->reader->room->tokens;
  size_t start = maker->count ? joined->size : 0;
  TK_TRY(tk_array_grow(cx, joined, tk_add_sizes(start, token.size + 1)));
  char *text = joined->data;
  memcpy(text + start, token.bytes, token.size);
  text[start + token.size] = ' ';
  joined->size = start + token.size + 1;
  return visit_runs(cx, maker, text, start, start + token.size);
}

static tk_status take_term_token(tk_context *cx, void *user, tk_text token) {
  term_maker *maker = user;
  const tk_term_parameters *parameters = tk_terms_of(maker->column);
  bool stops = false;
  /* A token is a category like any other, whichever tokenizer made it. */
  token = tk_text_trim(token);
  TK_TRY(tk_tick(cx, 32 + token.size));
  if (parameters->stop_words)
    TK_TRY(is_stop_word(cx, maker->column, token, &stops));
  if (stops || !token.size || !has_characters(token, parameters->min_length))
    return TK_OK;
  if (parameters->of_characters)
    return visit_character_runs(cx, maker, token);
  return parameters->longest ? visit_token_runs(cx, maker, token)
                             : maker->visit(cx, maker->user, token);
}

static tk_status take_document_or_token(tk_context *cx, void *user, tk_text text) {
  term_maker *maker = user;
  const tk_tokenizers *tokenizers = maker->reader->tokenizers;
  if (maker->reader->is_list)
    return take_term_token(cx, maker, text);
  return tk_tokenize(cx, tokenizers, tokenizer_name_of(tk_terms_of(maker->column)), text,
                     take_term_token, maker);
}

tk_status tk_each_term(tk_context *cx, const tk_fit_column *column, tk_category_reader *reader,
                       const tk_value *value, tk_token_visitor visit, void *user) {
  term_maker maker = {.column = column, .reader = reader, .visit = visit, .user = user};
  return tk_each_category(cx, reader, value, take_document_or_token, &maker);
}

static tk_status describe_stop_words(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  TK_TRY(tk_describe_array(cx, out, "stop"));
  for (size_t i = 0; i < tk_terms_of(column)->stop_words; i++) {
    tk_text word;
    TK_TRY(stop_word_at(cx, column, i, &word));
    TK_TRY(tk_describe_item(cx, out, tk_string(word)));
  }
  return tk_buffer_append_string(cx, out, "]");
}

tk_status tk_terms_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  const tk_term_parameters *parameters = tk_terms_of(column);
  const int64_t lengths[] = {parameters->shortest + 1, parameters->longest + 1};
  if (parameters->tokenizer_size)
    TK_TRY(tk_describe_member(cx, out, "tokenizer", tk_string(tokenizer_name_of(parameters))));
  if (parameters->min_length)
    TK_TRY(tk_describe_member(cx, out, "min_length", tk_integer(parameters->min_length)));
  if (parameters->stop_words)
    TK_TRY(describe_stop_words(cx, column, out));
  if (parameters->of_characters || parameters->longest)
    TK_TRY(
        tk_describe_numbers(cx, out, parameters->of_characters ? "chars" : "ngrams",
                            (tk_stored_numbers){TK_INTEGER, lengths, 2, sizeof *lengths, false}));
  return parameters->sublinear ? tk_describe_member(cx, out, "sublinear", tk_integer(1)) : TK_OK;
}
