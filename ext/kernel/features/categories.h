/* What a value means as a category. Fitting and applying both read through here, so they agree on
 * what is missing. `markers` are as a fit stores them: each ends with a zero byte. */
#ifndef TK_CATEGORIES_H
#define TK_CATEGORIES_H

#include "../base/data_text.h"
#include "../base/text.h"
#include "../core/core.h"
#include "tkernel_learning.h"

static inline tk_status tk_tokenize(tk_context *cx, const tk_tokenizers *tokenizers, tk_text name,
                                    tk_text document, tk_token_visitor visit, void *user) {
  if (!tokenizers->tokenize)
    return TK_FAIL(cx, "this column needs a tokenizer");
  return tokenizers->tokenize(cx, tokenizers->settings, name, document, visit, user);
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
