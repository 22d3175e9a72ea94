/* What a value means as a category. Fitting and applying both read through here, so they agree on
 * what is missing. `markers` are as a fit stores them: each ends with a zero byte. */
#ifndef TK_CATEGORIES_H
#define TK_CATEGORIES_H

#include "../base/data_text.h"
#include "../base/text.h"
#include "../core/core.h"
#include "tkernel_learning.h"
#include "unicode.h"
#include "versions.h"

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

/* Adds a marker, unless it is there. */
tk_status tk_add_marker(tk_context *cx, tk_text marker, tk_buffer *markers);

/* A marker that spells a number stands for it, however the value spells it. */
bool tk_number_is_marker(tk_text markers, tk_value number, bool single);

/* Puts trimmed text in the form in which categories are compared: NFC, with 9.0 as 9. *text may
 * then point into `room`. */
tk_status tk_canonical_category(tk_context *cx, tk_text *text, tk_array *room);

/* The memory in which categories are read. Start it as {0}. */
typedef struct tk_category_room {
  tk_array canonical, tokens, caseless;
} tk_category_room;

void tk_category_room_free(tk_context *cx, tk_category_room *room);

/* Gives what tells trimmed text from other categories or classes. It may point into `room`. */
tk_status tk_category_key(tk_context *cx, tk_text *text, tk_case_rule case_rule,
                          tk_category_room *room);

/* Adds each marker's key, so that a marker matches every spelling of its category. */
tk_status tk_add_marker_keys(tk_context *cx, tk_buffer *markers, tk_case_rule case_rule);

/* How one column reads its values, and what it found in the last. */
typedef struct tk_category_reader {
  const tk_tokenizers *tokenizers;
  tk_text markers;
  const tk_fit_rules *rules;
  bool folds;
  tk_case_rule case_rule;
  const char *single_kind; /* the kind's name if it takes no list, else NULL */
  bool refuses_floats;     /* a list of floats is an error */
  tk_category_room *room;

  /* These are set before each visit. */
  bool present, is_list;
  bool is_number;   /* The category is the text of an INTEGER or a REAL. */
  tk_text spelling; /* If the reader ignores case, this is the category with its case. */
} tk_category_reader;

/* Visits the value's category, or those of a tensor, unless they are missing. */
tk_status tk_each_category(tk_context *cx, tk_category_reader *reader, const tk_value *value,
                           tk_token_visitor visit, void *user);

#endif
