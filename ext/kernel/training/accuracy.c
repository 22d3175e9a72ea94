/* The accuracy of predicted classes: see accuracy.h. */
#include "accuracy.h"

#include "../profile/spelling.h"

enum { LABEL_SIDE, PREDICTION_SIDE };

/* *number is what the class spells, or else the class again. */
static tk_status read_side_class(tk_context *cx, tk_accuracy_side *side, tk_value *class,
                                 tk_value *number) {
  if (!side->first.text[0])
    side->first = tk_quote(*class);
  if (class->type == TK_STRING) {
    class->text = tk_text_trim_unicode(class->text);
    TK_TRY(tk_canonical_category(cx, &class->text, &side->room));
  }
  if (class->type != TK_STRING || !tk_spells_number(class->text, number))
    *number = *class;
  side->numbers += class->type != TK_STRING;
  side->words += number->type == TK_STRING;
  if (number->type == TK_REAL && number->real > 0 && number->real < 1) {
    side->least_fraction =
        side->least_fraction > 0 ? fmin(side->least_fraction, number->real) : number->real;
    side->greatest_fraction = fmax(side->greatest_fraction, number->real);
  }
  return TK_OK;
}

static void merge_class_sides(void *sides, const void *later) {
  *(uint64_t *)sides |= *(const uint64_t *)later;
}

tk_status tk_accuracy_add(tk_context *cx, tk_accuracy *accuracy, tk_value y, tk_value prediction) {
  static const tk_tally_kind kind = {.payload_size = sizeof(uint64_t), .merge = merge_class_sides};
  tk_value classes[2] = {y, prediction}, numbers[2];
  if (y.type == TK_BLOB || prediction.type == TK_BLOB)
    return TK_FAIL(
        cx, "accuracy compares classes, such as predicted_class or tensor_classify gives, not %s",
        tk_quote(y.type == TK_BLOB ? y : prediction).text);
  if (tk_data_is_missing(y) || tk_data_is_missing(prediction))
    return TK_OK;
  for (int side = 0; side < 2; side++)
    TK_TRY(read_side_class(cx, &accuracy->sides[side], &classes[side], &numbers[side]));
  /* Classes that are all numbers come back from a model as numbers, so a number also equals any
   * text that spells it: 1 is right for the label 'true'. */
  const tk_value *compared =
      y.type == TK_STRING && prediction.type == TK_STRING ? classes : numbers;
  accuracy->rows++;
  accuracy->right += tk_value_compare(compared[LABEL_SIDE], compared[PREDICTION_SIDE]) == 0;
  for (int side = 0; side < 2 && !accuracy->right; side++) {
    TK_TRY(tk_key_add_value(cx, &accuracy->classes.batch, &numbers[side], true));
    TK_TRY(tk_tally_add(cx, &accuracy->classes, &kind, &(uint64_t){UINT64_C(1) << side}));
  }
  return TK_OK;
}

/* It counts classes by the bits of their sides: y alone, the prediction alone, and both. */
static tk_status count_sided_class(tk_context *cx, void *counts, tk_text key, const void *sides) {
  (void)cx, (void)key;
  ((int64_t *)counts)[*(const uint64_t *)sides - 1]++;
  return TK_OK;
}

/* One fraction may be a class, such as half a star, if other rows are right. */
static bool predicts_probabilities(const tk_accuracy *accuracy) {
  const tk_accuracy_side *predictions = &accuracy->sides[PREDICTION_SIDE];
  return predictions->least_fraction > 0 && accuracy->sides[LABEL_SIDE].least_fraction == 0 &&
         (!accuracy->right || predictions->least_fraction < predictions->greatest_fraction);
}

static bool has_words_against_numbers(const tk_accuracy *accuracy) {
  for (int side = 0; side < 2; side++)
    if (accuracy->sides[side].words == accuracy->rows &&
        accuracy->sides[!side].numbers == accuracy->rows)
      return true;
  return false;
}

tk_status tk_accuracy_finish(tk_context *cx, tk_accuracy *accuracy, double *result) {
  int64_t counts[3] = {0};
  *result = NAN;
  if (!accuracy->rows)
    return TK_OK;
  if (predicts_probabilities(accuracy))
    return TK_FAIL(cx,
                   "accuracy compares classes, not probabilities such as %s; give it "
                   "predicted_class or tensor_classify",
                   tk_format_real(accuracy->sides[PREDICTION_SIDE].greatest_fraction, false).text);
  if (!accuracy->right)
    TK_TRY(tk_tally_each(cx, &accuracy->classes, false, count_sided_class, counts));
  if ((counts[0] > 1 && counts[1] > 1 && !counts[2]) || has_words_against_numbers(accuracy))
    return TK_FAIL(cx,
                   "accuracy needs classes of one kind, but y, such as %s, and the prediction, "
                   "such as %s, have none in common; "
                   "give it a model's predicted_class, or write both sides alike",
                   accuracy->sides[LABEL_SIDE].first.text,
                   accuracy->sides[PREDICTION_SIDE].first.text);
  *result = (double)accuracy->right / (double)accuracy->rows;
  return TK_OK;
}

void tk_accuracy_free(tk_context *cx, tk_accuracy *accuracy) {
  tk_array_free(cx, &accuracy->sides[LABEL_SIDE].room);
  tk_array_free(cx, &accuracy->sides[PREDICTION_SIDE].room);
  tk_tally_free(cx, &accuracy->classes);
}
