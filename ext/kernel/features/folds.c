/* Each run starts at a fold of its own. If all started at the first, rows that repeat with the same
 * period, as weekdays do, would always share a fold. */
#include "folds.h"

#include "../keys/hash.h"
#include "words.h"

int64_t tk_fold_of_row(int64_t row, int64_t folds) {
  assert(row >= 0 && folds > 0);
  uint64_t run = (uint64_t)(row / folds);
  int64_t first = (int64_t)(XXH3_64bits(&run, sizeof run) % (uint64_t)folds);
  return (first + row % folds) % folds;
}

/* A label that is a number counts by its value, so that a typed table and its CSV agree. */
uint64_t tk_digest_of_row(int64_t row, uint64_t category_hash, const tk_value *label) {
  uint64_t words[3] = {(uint64_t)row, category_hash};
  tk_value number = *label;
  if (label->type == TK_BLOB ||
      (label->type == TK_STRING && !tk_parse_data_number(label->text, &number))) {
    words[2] = tk_category_hash(tk_text_trim_unicode(label->text));
  } else {
    double real = tk_number_real(number) + 0.0;
    memcpy(&words[2], &real, sizeof real);
  }
  return XXH3_64bits(words, sizeof words);
}

static tk_status hash_fitted_category(tk_context *cx, void *hash, tk_text category) {
  (void)cx;
  *(uint64_t *)hash = tk_category_hash(category);
  return TK_OK;
}

static tk_status fail_for_other_rows(tk_context *cx, const tk_encoder *encoder, const char *found) {
  return TK_FAIL(cx,
                 "training=1 needs the %" PRIu64 " labeled rows that were fitted, in their order, "
                 "but the source has %s",
                 encoder->fit.header->rows, found);
}

tk_status tk_fitted_rows_add(tk_context *cx, tk_fitted_rows *rows, tk_encoder *encoder,
                             const tk_value *inputs, const tk_value *label) {
  if ((uint64_t)rows->count == encoder->fit.header->rows)
    return fail_for_other_rows(cx, encoder, "more");
  for (size_t i = 0; i < encoder->input_count; i++) {
    const tk_fit_column *column = &encoder->inputs[i];
    tk_category_reader reader;
    uint64_t hash = 0;
    if (!column->kind->uses_folds || column->rules->deals_in_turn)
      continue;
    tk_start_encoder_categories(&reader, encoder, column);
    tk_status status = tk_each_category(cx, &reader, &inputs[i], hash_fitted_category, &hash);
    TK_TRY(TK_IN_COLUMN(cx, status, column->name));
    rows->digest += tk_digest_of_row(rows->count, hash, label);
  }
  rows->count++;
  return tk_tick(cx, 32 * encoder->input_count);
}

tk_status tk_fitted_rows_check(tk_context *cx, const tk_fitted_rows *rows,
                               const tk_encoder *encoder) {
  uint64_t digest = 0;
  if ((uint64_t)rows->count != encoder->fit.header->rows)
    return fail_for_other_rows(cx, encoder, tk_quote(tk_integer(rows->count)).text);
  for (size_t i = 0; i < encoder->input_count; i++) {
    const tk_fit_column *column = &encoder->inputs[i];
    if (column->kind->uses_folds && !column->rules->deals_in_turn)
      digest += ((const tk_u64 *)(column->parameters.bytes + column->parameters.size))[-1];
  }
  return digest == rows->digest ? TK_OK
                                : fail_for_other_rows(cx, encoder, "other rows, or another order");
}
