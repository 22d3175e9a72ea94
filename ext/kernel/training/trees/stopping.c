/* Early stopping. The loss is pooled over the trials, so that none stops where its own luck is. */
#include "booster.h"

/* Both are sums of the rate over rounds, so that they mean the same at any rate. */
#define PROGRESS_BETWEEN_CHECKS 0.3
#define PATIENCE 3.0
#define LEAST_ROUND_GAIN 1e-4

typedef struct stopping_search {
  tk_booster boosters[TK_TRIALS];
  size_t count;
} stopping_search;

static tk_row_span held_out_rows(const tk_booster *booster) {
  return (tk_row_span){(uint32_t *)booster->rows.data + booster->training, booster->held_out};
}

static void keep_held_out_margins(const tk_binned *binned, const tk_booster *booster,
                                  double *kept) {
  const double *margins = booster->margins.data;
  tk_row_span span = held_out_rows(booster);
  for (size_t line = 0; line < binned->objective.outputs * binned->rows; line += binned->rows)
    for (size_t i = 0; i < span.count; i++)
      kept[line + span.rows[i]] = margins[line + span.rows[i]];
}

/* A wild label adds to the pinball loss what no model can take off, and must not hide the gains on
 * the other rows. So there a gain is also set against what has been gained so far. */
static double gain_worth_rounds(const tk_objective *objective, double first, double least) {
  return LEAST_ROUND_GAIN *
         (objective->loss == TK_PINBALL_LOSS ? fmin(least, first - least) : least);
}

/* If the held-out rows are all classed right, more certainty lowers their loss without end. But n
 * such rows only show that errors are rarer than about one in n, which is then the mean loss. */
static bool is_past_evidence(const tk_objective *objective, tk_weighted_loss sum, size_t rows) {
  return tk_objective_classifies(objective) && sum.loss * (double)rows < 0.5 * sum.weight;
}

static tk_status search_for_rounds(tk_context *cx, tk_boosting *boosting, const tk_recipe *recipe,
                                   tk_stopping *stopping, stopping_search *search) {
  int64_t stride = (int64_t)fmin(fmax(PROGRESS_BETWEEN_CHECKS / recipe->rate, 1), 16);
  const tk_objective *objective = &boosting->grower.binned->objective;
  double first = 0, least = 0;
  for (int trial = 0; trial < TK_TRIALS; trial++)
    if (stopping->trials >> trial & 1)
      TK_TRY(tk_booster_start(cx, boosting, recipe, trial, stopping->start,
                              &search->boosters[search->count++]));
  for (int64_t round = 0;;) {
    tk_weighted_loss sum = {0, 0};
    size_t judges = 0;
    for (tk_booster *each = search->boosters; each < search->boosters + search->count; each++) {
      TK_TRY(tk_add_margin_losses(cx, boosting, each->margins.data, held_out_rows(each), &sum));
      judges += each->held_out;
    }
    if (round == 0)
      first = sum.loss;
    if (round == 0 || sum.loss < least - gain_worth_rounds(objective, first, least)) {
      least = sum.loss;
      stopping->rounds = round;
      for (size_t i = 0; i < search->count && stopping->margins; i++)
        keep_held_out_margins(boosting->grower.binned, &search->boosters[i], stopping->margins);
    }
    if (round == stopping->most_rounds || is_past_evidence(objective, sum, judges) ||
        (double)(round - stopping->rounds) * recipe->rate >= PATIENCE)
      return TK_OK;
    int64_t next = stopping->most_rounds - round < stride ? stopping->most_rounds : round + stride;
    for (size_t i = 0; i < search->count; i++)
      for (int64_t each = round; each < next; each++)
        TK_TRY(tk_booster_round(cx, boosting, &search->boosters[i], NULL, 0));
    round = next;
  }
}

tk_status tk_find_rounds(tk_context *cx, tk_boosting *boosting, const tk_recipe *recipe,
                         tk_stopping *stopping) {
  stopping_search search = {0};
  tk_status status = search_for_rounds(cx, boosting, recipe, stopping, &search);
  for (size_t i = 0; i < search.count; i++)
    tk_booster_free(cx, &search.boosters[i]);
  return status;
}
