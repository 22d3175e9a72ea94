/* Runs the host's FTS5 tokenizers. Only the address of FTS5's API is remembered: a tokenizer is
 * made for each document, so one that the application replaces is never used again, and nothing is
 * left for sqlite3_close to trip over. */
#include "tokenizer.h"

#include <string.h>

#include "../../kernel/base/text.h"

/* The limit on words also bounds the recursion of 'porter porter ...'. The one on bytes bounds
 * unicode61's list of tokenchars, which takes quadratic time to make. */
enum { TOKENIZER_MAX_WORDS = 32, TOKENIZER_MAX_BYTES = 4096 };

typedef struct tokenizer_words {
  int count;
  /* After the last comes "": SQLite 3.40's trigram reads an option's value even if it has none. */
  const char *words[TOKENIZER_MAX_WORDS + 1];
  tk_buffer storage;
} tokenizer_words;

typedef struct tokenizer_run {
  tk_context *cx;
  tk_token_visitor visit;
  void *user;
  tk_status status;
  int start; /* The present token starts here in the document. */
} tokenizer_run;

/* sqlite3_drop_modules frees FTS5's API, yet fts5() goes on giving its address. A host that will
 * not list its modules is taken to have kept them. */
static tk_status is_fts5_dropped(tk_context *cx, bool *dropped) {
  sqlite3_stmt *modules = NULL;
  int code = sqlite3_prepare_v2(tsql_db(cx), "PRAGMA module_list", -1, &modules, NULL);
  *dropped = sqlite3_column_count(modules) > 0;
  while (*dropped && (code = sqlite3_step(modules)) == SQLITE_ROW) {
    const char *name = (const char *)sqlite3_column_text(modules, 0);
    if (!name) {
      code = SQLITE_NOMEM;
      break;
    }
    *dropped = strcmp(name, "fts5") != 0;
  }
  tk_status status = (code & 0xff) == SQLITE_AUTH ? TK_OK : tsql_check(cx, code);
  sqlite3_finalize(modules);
  return status;
}

static tk_status find_fts5(tk_context *cx, fts5_api **api) {
  tsql_connection *connection = tsql_connection_of(cx);
  bool dropped = false;
  if (!connection->fts5)
    TK_TRY(is_fts5_dropped(cx, &dropped));
  if (!connection->fts5 && !dropped) {
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(connection->db, "SELECT fts5(?1)", -1, &statement, NULL);
    if (code == SQLITE_OK)
      code = sqlite3_bind_pointer(statement, 1, (void *)&connection->fts5, "fts5_api_ptr", NULL);
    if (code == SQLITE_OK)
      code = sqlite3_step(statement);
    tk_status status = tsql_check(cx, code);
    sqlite3_finalize(statement);
    if (code == SQLITE_ERROR) /* The host lacks the function, or an authorizer denies it. */
      tk_prefix_message(cx, "tokenizing needs FTS5, unlike tensor_split");
    TK_TRY(status);
  }
  *api = connection->fts5;
  return *api ? TK_OK
              : TK_FAIL(cx, "tokenizing needs FTS5, which this SQLite lacks; use tensor_split");
}

/* Copies the word at *at, bare or in single quotes, to *to. False if a quote is left open. */
static bool take_tokenizer_word(const char **at, const char *end, char **to) {
  const char *next = *at;
  bool quoted = *next == '\'';
  for (next += quoted; next < end; next++) {
    if (!quoted && !tk_text_trim((tk_text){next, 1}).size)
      break;
    if (quoted && *next == '\'' && (++next == end || *next != '\'')) {
      quoted = false;
      break;
    }
    *(*to)++ = *next;
  }
  *(*to)++ = '\0';
  *at = next;
  return !quoted;
}

static tk_status split_tokenizer_options(tk_context *cx, tk_text options, tokenizer_words *words) {
  if (options.size > TOKENIZER_MAX_BYTES)
    return TK_FAIL(cx, "tokenizer must be at most %d bytes, not %zu", TOKENIZER_MAX_BYTES,
                   options.size);
  char *to;
  TK_TRY(tk_buffer_extend(cx, &words->storage, options.size + 1, &to));
  tk_text rest = tk_text_trim(options);
  bool valid = rest.size && !memchr(rest.bytes, '\0', rest.size);
  for (words->count = 0; valid && rest.size; words->count++) {
    if (words->count == TOKENIZER_MAX_WORDS)
      return TK_FAIL(cx, "tokenizer %s has more than %d words", tk_quote_text(options).text,
                     TOKENIZER_MAX_WORDS);
    const char *end = rest.bytes + rest.size;
    words->words[words->count] = to;
    valid = take_tokenizer_word(&rest.bytes, end, &to);
    rest = tk_text_trim((tk_text){rest.bytes, (size_t)(end - rest.bytes)});
  }
  words->words[words->count] = "";
  return valid ? TK_OK
               : TK_FAIL(cx, "tokenizer must be a name and its options, not %s",
                         tk_quote_text(options).text);
}

static int pass_token(void *user, int flags, const char *token, int size, int start, int end) {
  (void)flags, (void)end;
  tokenizer_run *run = user;
  run->start = start;
  if (run->status == TK_OK)
    run->status = run->visit(run->cx, run->user, (tk_text){size ? token : "", (size_t)size});
  return run->status == TK_OK ? SQLITE_OK : SQLITE_ABORT;
}

static tk_status run_tokenizer(tokenizer_run *run, const tk_text *options, tk_text document,
                               tokenizer_words *words, tk_buffer *copy) {
  tk_context *cx = run->cx;
  tk_text shown = options ? *options : tk_text_of(words->words[0]);
  if (options) {
    TK_TRY(split_tokenizer_options(cx, *options, words));
    /* SQLite 3.40's trigram reads on until a zero byte. */
    TK_TRY(tk_buffer_append(cx, copy, document.bytes, document.size));
    TK_TRY(tk_buffer_append(cx, copy, "", 1));
    document.bytes = copy->bytes;
  }
  fts5_api *api = NULL;
  void *shared;
  fts5_tokenizer methods;
  Fts5Tokenizer *tokenizer;
  TK_TRY(find_fts5(cx, &api));
  if (api->xFindTokenizer(api, words->words[0], &shared, &methods) != SQLITE_OK)
    return TK_FAIL(cx, "no such tokenizer: %s", tk_quote_text(shown).text);
  int code = methods.xCreate(shared, words->words + 1, words->count - 1, &tokenizer);
  if (code == SQLITE_NOMEM)
    return TK_NO_MEMORY;
  if (code != SQLITE_OK)
    return TK_FAIL(cx, "FTS5 refuses the options of tokenizer %s", tk_quote_text(shown).text);
  code = methods.xTokenize(tokenizer, run, FTS5_TOKENIZE_DOCUMENT, document.bytes,
                           (int)document.size, pass_token);
  methods.xDelete(tokenizer);
  TK_TRY(run->status);
  return code == SQLITE_OK ? TK_OK : tsql_fail(cx, code, sqlite3_errstr(code));
}

static tk_status tokenize_in_run(tokenizer_run *run, const tk_text *options, tk_text document) {
  tokenizer_words words = {.count = 1, .words = {"unicode61", ""}};
  tk_buffer copy = {0};
  tk_status status = run_tokenizer(run, options, document, &words, &copy);
  tk_buffer_free(run->cx, &words.storage);
  tk_buffer_free(run->cx, &copy);
  return status;
}

static tk_status tokenize_with_fts5(tk_context *cx, const void *options, tk_text document,
                                    tk_token_visitor visit, void *user) {
  return tokenize_in_run(&(tokenizer_run){cx, visit, user, TK_OK, 0}, options, document);
}

tk_tokenizer tsql_tokenizer(const tk_text *options) {
  return (tk_tokenizer){tokenize_with_fts5, options};
}

typedef struct letter_search {
  tokenizer_run run;
  size_t first;
} letter_search;

static tk_status note_first_letter(tk_context *cx, void *user, tk_text token) {
  letter_search *search = user;
  search->first = tk_min_size(search->first, (size_t)search->run.start);
  return tk_tick(cx, token.size);
}

/* A mark belongs to the character before it, so one that starts a token belongs to no word: it
 * follows an emoji, say. Plain unicode61 skips marks, and so finds where the word starts. */
static tk_status drop_leading_marks(tk_context *cx, void *user, tk_text token) {
  enum { FIRST_BYTE_OF_MARKS = 0xcc }; /* The marks start at U+0300. */
  const tokenizer_run *outer = user;
  if (token.size && (uint8_t)token.bytes[0] >= FIRST_BYTE_OF_MARKS) {
    letter_search search = {{cx, note_first_letter, &search, TK_OK, 0}, token.size};
    TK_TRY(tokenize_in_run(&search.run, NULL, token));
    tk_text_take(&token, search.first);
  }
  return token.size ? outer->visit(cx, outer->user, token) : TK_OK;
}

static tk_status tokenize_by_name(tk_context *cx, const void *settings, tk_text name,
                                  tk_text document, tk_token_visitor visit, void *user) {
  (void)settings;
  if (!tk_same_text(name, tk_text_of(TK_DEFAULT_TOKENIZER)))
    return tokenize_with_fts5(cx, name.size ? &name : NULL, document, visit, user);
  return tokenize_with_fts5(cx, &name, document, drop_leading_marks,
                            &(tokenizer_run){.visit = visit, .user = user});
}

tk_tokenizers tsql_tokenizers(void) {
  return (tk_tokenizers){tokenize_by_name, NULL};
}
