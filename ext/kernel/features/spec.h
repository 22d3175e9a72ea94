/* A spec: which columns to fit, and how. */
#ifndef TK_SPEC_H
#define TK_SPEC_H

#include "../syntax/option_text.h"
#include "stored.h"

/* One column of a spec. What its options mean is for its kind to say. */
typedef struct tk_spec_item {
  const tk_kind *kind;
  tk_buffer name;
  tk_buffer markers; /* as they are stored */
  tk_buffer text;    /* the whole item, with its spacing and case made regular */
  tk_options options;
  tk_writing writing;
  tk_case_rule case_rule;
  int markers_given;
} tk_spec_item;

/* The star gives a column one of the kinds zscore, date, onehot and tfidf. */
enum { TK_STAR_KINDS = 4 };

/* Start it as {0}, and free it even if parsing fails. */
typedef struct tk_spec {
  size_t count; /* of items, less the star */
  tk_array items;
  int label; /* its position, or -1 */
  bool has_star;
  /* Each has the star's options that its kind takes. Its text lists them, less those of a way of
   * writing, which `*` weighs against what it finds. */
  tk_spec_item star[TK_STAR_KINDS];
} tk_spec;

tk_status tk_spec_parse(tk_context *cx, tk_text text, tk_spec *spec);
void tk_spec_free(tk_context *cx, tk_spec *spec);

static inline tk_spec_item *tk_spec_item_at(const tk_spec *spec, size_t position) {
  return (tk_spec_item *)spec->items.data + position;
}

/* NULL if the spec has none. */
static inline const tk_spec_item *tk_spec_label(const tk_spec *spec) {
  return spec->label < 0 ? NULL : tk_spec_item_at(spec, (size_t)spec->label);
}

/* Gives enough of a column to read values as the item's fit will. */
static inline tk_fit_column tk_item_column(const tk_spec_item *item) {
  return (tk_fit_column){.kind = item->kind,
                         .rules = tk_rules_of_fit(TK_FIT_VERSION),
                         .case_rule = item->case_rule,
                         .name = tk_buffer_text(&item->name),
                         .markers = tk_buffer_text(&item->markers),
                         .writing = &item->writing};
}

/* Appends the items, without the star. */
tk_status tk_spec_append_text(tk_context *cx, const tk_spec *spec, tk_buffer *out);

#endif
