/* label and ignore: columns that add nothing to the vector. */
#include "../kind.h"

/* The rows without a label were left out before any kind saw them. */
static tk_status count_labels(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  (void)cx;
  learner->record.count += learner->item->kind->role == TK_ROLE_LABEL ? rows->count : 0;
  return TK_OK;
}

static bool column_is_empty(const tk_fit_column *column) {
  const tk_column_record *record = column->record;
  return (column->kind->takes_nocase || !record->variant) &&
         !(record->width | record->entries | record->buckets) && !column->parameters.size;
}

const tk_kind tk_kind_label = {
    .name = "label",
    .code = 11,
    .options = TK_KIND_OPTIONS(TK_WRITING_OPTIONS, TK_NOCASE_OPTION),
    .role = TK_ROLE_LABEL,
    .takes_categories = true,
    .takes_nocase = true,
    .learn = count_labels,
    .is_valid = column_is_empty,
};

const tk_kind tk_kind_ignore = {
    .name = "ignore",
    .code = 12,
    .options = TK_OPTIONS(TK_MISSING_OPTION),
    .role = TK_ROLE_IGNORED,
    .learn = count_labels,
    .is_valid = column_is_empty,
};
