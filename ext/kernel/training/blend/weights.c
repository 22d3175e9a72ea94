/* Ensemble selection, after Caruana and others (2004). Each pick adds to the mean the member that
 * lowers its loss most, and a member may be picked again. Such coarse weights follow the luck of
 * the held-out rows less than the best ones would. */
#include "blend.h"

enum { MEMBER_PICKS = 10 };

typedef struct member_picker {
  tk_boosting *boosting;
  tk_member *members; /* Their weights are counts for now. */
  tk_array judges, mean;
} member_picker;

static double total_member_weight(const tk_member *members) {
  double total = 0;
  for (size_t m = 0; m < TK_MEMBERS; m++)
    total += members[m].weight;
  return total;
}

static tk_status measure_mean_margins(tk_context *cx, member_picker *picker, double *loss) {
  const tk_binned *binned = picker->boosting->grower.binned;
  tk_row_span judges = {picker->judges.data, picker->judges.size / sizeof(uint32_t)};
  double *mean = memset(picker->mean.data, 0, picker->mean.size);
  double total = total_member_weight(picker->members);
  for (const tk_member *member = picker->members; member < picker->members + TK_MEMBERS; member++) {
    const double *margins = member->margins.data;
    double share = member->weight / total;
    for (size_t k = 0; k < binned->objective.outputs && share > 0; k++)
      for (size_t i = 0, line = k * binned->rows; i < judges.count; i++)
        mean[line + judges.rows[i]] += share * margins[line + judges.rows[i]];
  }
  tk_weighted_loss sum = {0, 0};
  TK_TRY(tk_add_margin_losses(cx, picker->boosting, mean, judges, &sum));
  *loss = sum.loss;
  return TK_OK;
}

/* The linear model is tried first, so that it wins a tie. */
static tk_status pick_member(tk_context *cx, member_picker *picker, size_t *picked) {
  double least = NAN, loss;
  for (size_t m = TK_MEMBERS; m-- > 0;) {
    if (!picker->members[m].margins.size)
      continue;
    picker->members[m].weight++;
    TK_TRY(measure_mean_margins(cx, picker, &loss));
    picker->members[m].weight--;
    if (isnan(least) || loss < least) {
      least = loss;
      *picked = m;
    }
  }
  return TK_OK;
}

/* Each sequence of trees starts with one pick, and loses that again if it gets no other. */
static tk_status pick_members(tk_context *cx, member_picker *picker, uint8_t trials) {
  const tk_binned *binned = picker->boosting->grower.binned;
  tk_member *members = picker->members;
  for (uint32_t row = 0; row < binned->rows; row++)
    if (((const tk_roles *)binned->roles.data)[row].judges & trials)
      TK_TRY(tk_array_append(cx, &picker->judges, &row, sizeof row));
  TK_TRY(
      tk_array_resize(cx, &picker->mean, binned->rows, binned->objective.outputs * sizeof(double)));
  for (size_t m = 0; m < TK_TREE_MEMBERS; m++)
    members[m].weight = 1;
  for (size_t pick = 0, picked = 0; pick < MEMBER_PICKS; pick++) {
    TK_TRY(pick_member(cx, picker, &picked));
    members[picked].weight++;
  }
  for (size_t m = 0; m < TK_TREE_MEMBERS; m++)
    members[m].weight = members[m].weight > 1 ? members[m].weight : 0;
  double total = total_member_weight(members);
  for (size_t m = 0; m < TK_MEMBERS; m++)
    members[m].weight /= total;
  return TK_OK;
}

tk_status tk_weigh_members(tk_context *cx, tk_boosting *boosting, uint8_t trials,
                           tk_member *members) {
  member_picker picker = {boosting, .members = members};
  tk_status status = pick_members(cx, &picker, trials);
  tk_array_free(cx, &picker.judges);
  tk_array_free(cx, &picker.mean);
  return status;
}
