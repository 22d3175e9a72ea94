/* What a value means as a category. Fitting and applying both read through here, so they agree on
 * what is missing. `markers` are as a fit stores them: each ends with a zero byte. */
#ifndef TK_CATEGORIES_H
#define TK_CATEGORIES_H

#include "../core/core.h"

/* What new fits split text with. Marks are part of a word, or Hindi would be cut at each vowel. */
#define TK_DEFAULT_TOKENIZER "unicode61 remove_diacritics 2 categories 'L* N* Co M*'"

/* The host's tokenizers. `name` is as FTS5's tokenize=; a fit of version 1 has an empty one. */
typedef struct tk_tokenizers {
  tk_status (*tokenize)(tk_context *cx, const void *settings, tk_text name, tk_text document,
                        tk_token_visitor visit, void *user);
  const void *settings;
} tk_tokenizers;

/* Serves the one tokenizer of the public functions, which may be NULL, in place of the default. */
tk_tokenizers tk_callers_tokenizers(const tk_tokenizer *tokenizer);

/* For words, which are short and mostly differ early, this beats a call of memcmp. */
static inline bool tk_same_text(tk_text a, tk_text b) {
  if (a.size != b.size)
    return false;
  size_t same = 0;
  while (same < a.size && a.bytes[same] == b.bytes[same])
    same++;
  return same == a.size;
}

/* Takes the first of `markers`, which are not empty. */
static inline tk_text tk_take_marker(tk_text *markers) {
  tk_text marker = {markers->bytes, 0};
  while (marker.bytes[marker.size])
    marker.size++;
  *markers = (tk_text){marker.bytes + marker.size + 1, markers->size - marker.size - 1};
  return marker;
}

static inline bool tk_is_marker(tk_text markers, tk_text text) {
  while (markers.size)
    if (tk_same_text(tk_take_marker(&markers), text))
      return true;
  return false;
}

/* A marker that spells a number stands for it, however the value spells it. */
bool tk_number_is_marker(tk_text markers, tk_value number, bool single);

/* Text or a BLOB as it stands, or a number's decimal text, which is put in *digits. Empty for NULL
 * and NaN. */
tk_text tk_plain_text(const tk_value *value, bool single, tk_phrase *digits);

/* That text, less the Unicode white space around it. */
static inline tk_text tk_category_text(const tk_value *value, tk_phrase *digits) {
  return tk_text_trim_unicode(tk_plain_text(value, false, digits));
}

/* A label may be a number or a category, so whatever is missing as either is missing. */
bool tk_label_is_missing(tk_text markers, const tk_value *label);

/* How one column reads its values, and what it found in the last. */
typedef struct tk_category_reader {
  const tk_tokenizers *tokenizers;
  tk_text markers;
  bool trims_ascii_only; /* as version 1 does */
  bool folds;
  const char *single_kind; /* the kind's name if it takes no list, else NULL */
  bool refuses_floats;     /* a list of floats is an error */
  tk_array *scratch;

  bool present, is_list; /* both are set before the first visit */
} tk_category_reader;

/* Visits the value's category, or those of a tensor, unless they are missing. */
tk_status tk_each_category(tk_context *cx, tk_category_reader *reader, const tk_value *value,
                           tk_token_visitor visit, void *user);

#endif
