/* What the parts of the LightGBM reader share. The file is lines of key=value: a header, then
 * a block for each tree, then the parameters of the training. */
#ifndef TK_MODEL_LIGHTGBM_H
#define TK_MODEL_LIGHTGBM_H

#include "draft.h"

/* Reads lines up to the next tree, or to the end of the trees, and leaves *rest at that line. Each
 * of `keys`, which end with NULL, gets its value; one that is absent gets NULL bytes. */
tk_status tk_lightgbm_block(tk_context *cx, tk_text *rest, const char *const *keys,
                            tk_text *values);
/* Takes the text up to `separator` from *rest, and trims it. */
tk_text tk_lightgbm_take(tk_text *rest, char separator);
/* Reads the trees, with *rest at the first one's line. */
tk_status tk_read_lightgbm_trees(tk_context *cx, tk_draft *draft, tk_text *rest);
/* Reads the names of categories from what follows the trees. `infos` is the header's feature_infos.
 */
tk_status tk_read_lightgbm_categories(tk_context *cx, tk_draft *draft, tk_text rest, tk_text infos);

static inline bool tk_lightgbm_is(tk_text text, const char *word) {
  return tk_text_compare(text, tk_text_of(word)) == 0;
}

static inline bool tk_lightgbm_starts(tk_text text, const char *prefix) {
  return text.size >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

#endif
