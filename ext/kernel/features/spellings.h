/* The other ways to spell a column's words: the name of a category whose case is folded, and the
 * number that a word such as 02134 or true stands for. A fit keeps both after its last word. */
#ifndef TK_SPELLINGS_H
#define TK_SPELLINGS_H

#include "../keys/tally.h"
#include "kind.h"

/* Learning. */

/* Counts occurrences of one spelling of the category `key`. */
tk_status tk_count_spelling(tk_context *cx, tk_tally *spellings, tk_text key, tk_text spelling,
                            int64_t count);

typedef tk_status (*tk_name_visitor)(tk_context *cx, void *user, tk_text name, int64_t count);
/* Visits the categories in the order of their keys, each with its commonest spelling and with the
 * count of all. Of spellings that tie, the least in bytes is taken. */
tk_status tk_each_commonest_spelling(tk_context *cx, tk_tally *spellings, tk_name_visitor visit,
                                     void *user);

/* Appends the spellings to the learner's text, which holds all of its words. */
tk_status tk_store_spellings(tk_context *cx, tk_learner *learner);

/* Using. */

/* The word as people see it, which differs from the word itself only under nocase. */
tk_status tk_word_name(tk_context *cx, const tk_fit_column *column, size_t id, tk_text *name);
/* Finds the one word that spells the same number as `digits`, or sets *id to -1. */
tk_status tk_find_spelled_number(tk_context *cx, const tk_fit_column *column, tk_text digits,
                                 int64_t *id);

#endif
