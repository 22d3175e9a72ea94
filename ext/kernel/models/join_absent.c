/* XGBoost takes an entry that a sparse row lacks as missing. If the rows were made dense for
 * training it saw zeros there, which its file does not say. Its splits show it, though.
 *
 * A sparse kind stores only values above 0, so training saw either zeros or missing values in such
 * a feature, and never both. A split that sends the two the same way is right in either case. Any
 * other gives evidence of which it was made for. */
#include "../features/words.h"
#include "join.h"
#include "walk.h"

typedef struct absent_evidence {
  bool matters;   /* Some split sends a zero one way, and a missing value the other. */
  bool proves[2]; /* These two are indexed by tk_absent_rule. */
  size_t suggestions[2];
} absent_evidence;

typedef struct absent_reader {
  const tk_model *model;
  tk_array columns; /* These are the fit's columns that have any features, in order. */
} absent_reader;

/* Gives the column that makes the feature, or NULL unless that is of a sparse kind. */
static const tk_fit_column *sparse_column_of(const absent_reader *reader, uint32_t feature) {
  const tk_fit_column *column = reader->columns.data;
  size_t span = reader->columns.size / sizeof *column;
  if (span == 0)
    return NULL;
  for (; span > 1; span -= span / 2)
    column += column[span / 2].record->offset <= feature ? span / 2 : 0;
  return column->kind->sparse ? column : NULL;
}

/* The split sends small weights left, and missing values right. If training saw zeros, the left
 * side also got the rows without the term. Otherwise it got only some of those that have it. */
static void weigh_term_split(absent_evidence *evidence, double left_share, double term_share) {
  const double slack = 0.1; /* A node's rows are not all the rows. */
  bool suits_missing = left_share <= term_share + slack;
  bool suits_zero = left_share >= 1 - term_share - slack;
  if (suits_missing != suits_zero)
    evidence->suggestions[suits_zero ? TK_ABSENT_IS_ZERO : TK_ABSENT_IS_MISSING]++;
}

static void weigh_absent_split(const absent_reader *reader, size_t position, uint64_t fit_rows,
                               absent_evidence *evidence) {
  const tk_stored_split *split = tk_model_split(reader->model, position, true);
  const tk_fit_column *column = sparse_column_of(reader, split->feature);
  if (!column || split->left_and_flags & (TK_SPLIT_CATEGORIES | TK_SPLIT_ZERO_IS_MISSING))
    return;
  double threshold = tk_stored_number(split + 1, 0, true);
  bool missing_left = split->left_and_flags & TK_SPLIT_MISSING_LEFT;
  bool has_weights = column->kind == &tk_kind_tfidf;
  size_t place = split->feature - column->record->offset;
  const tk_word_entry *term = has_weights && place < column->record->entries
                                  ? (const tk_word_entry *)column->entries + place
                                  : NULL;
  /* No value of the feature is greater, even once it is rounded to float32. */
  double most = term                              ? 1.001 * fmax(term->idf, 1)
                : column->kind == &tk_kind_onehot ? 1
                                                  : (double)INFINITY;
  evidence->matters |= missing_left != (threshold > 0);
  /* No split is made that sends every row one way. */
  if (threshold <= 0 || threshold > most)
    evidence->proves[TK_ABSENT_IS_MISSING] = true;
  else if (!missing_left && threshold <= 1 && !has_weights)
    evidence->proves[TK_ABSENT_IS_ZERO] = true;
  /* Without missing values there is no reason to turn them left. On zeros, a count would have been
   * split at 1 somewhere. */
  else if (missing_left || !has_weights)
    evidence->suggestions[TK_ABSENT_IS_MISSING]++;
  tk_text shares = reader->model->sections[TK_SECTION_SHARES];
  if (term && !missing_left && shares.size && fit_rows > 0)
    weigh_term_split(evidence, tk_stored_number(shares.bytes, 2 * position, true),
                     (double)term->documents / (double)fit_rows);
}

static tk_status find_absent_rule(tk_context *cx, const absent_reader *reader, size_t splits,
                                  uint64_t fit_rows, tk_absent_rule *rule) {
  absent_evidence evidence = {0};
  for (size_t i = 0; i < splits; i++) {
    weigh_absent_split(reader, i, fit_rows, &evidence);
    TK_TRY(tk_tick(cx, 16));
  }
  bool missing = evidence.proves[TK_ABSENT_IS_MISSING], zero = evidence.proves[TK_ABSENT_IS_ZERO];
  if (!missing && !zero) {
    const size_t *suggestions = evidence.suggestions;
    missing = suggestions[TK_ABSENT_IS_MISSING] > 2 * suggestions[TK_ABSENT_IS_ZERO];
    zero = suggestions[TK_ABSENT_IS_ZERO] > 2 * suggestions[TK_ABSENT_IS_MISSING];
  }
  *rule = zero && evidence.matters ? TK_ABSENT_IS_ZERO : TK_ABSENT_IS_MISSING;
  if (missing != zero || !evidence.matters)
    return TK_OK;
  return TK_FAIL(cx, "the trees do not show whether XGBoost was trained on this fit's sparse rows "
                     "or on a dense copy; give the option absent=missing or absent=zero");
}

static tk_status settle_absent_entries(tk_context *cx, absent_reader *reader, const tk_join *join,
                                       tk_absent_rule rule) {
  size_t split_size = tk_split_size(true);
  size_t splits = tk_section_count(join->model, TK_SECTION_SPLITS, split_size);
  tk_fit fit;
  TK_TRY(tk_fit_open(cx, join->fit, &fit));
  for (size_t i = 0; i < fit.header->columns; i++) {
    tk_fit_column column;
    TK_TRY(tk_fit_open_column(cx, fit, i, &column));
    if (column.record->width > 0)
      TK_TRY(tk_array_append(cx, &reader->columns, &column, sizeof column));
  }
  if (rule == TK_ABSENT_IS_UNKNOWN)
    TK_TRY(find_absent_rule(cx, reader, splits, fit.header->rows, &rule));
  if (rule == TK_ABSENT_IS_MISSING)
    return TK_OK;
  char *bytes;
  TK_TRY(tk_join_edit(cx, join, TK_SECTION_SPLITS, &bytes));
  for (size_t i = 0; i < splits; i++) {
    tk_stored_split *split = (tk_stored_split *)(bytes + i * split_size);
    if (!sparse_column_of(reader, split->feature))
      continue;
    bool zero_left = !tk_goes_right(join->model, split, 0, true);
    split->left_and_flags &= ~(uint32_t)TK_SPLIT_MISSING_LEFT;
    split->left_and_flags |= zero_left ? TK_SPLIT_MISSING_LEFT : 0;
  }
  return tk_tick(cx, splits);
}

tk_status tk_join_absent_entries(tk_context *cx, const tk_join *join, tk_absent_rule rule) {
  absent_reader reader = {.model = join->model};
  tk_status status = settle_absent_entries(cx, &reader, join, rule);
  tk_array_free(cx, &reader.columns);
  return status;
}
