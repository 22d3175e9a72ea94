/* model=auto: a blend of a linear model and of several sequences of trees. */
#include "linear/penalty.h"
#include "trees/booster.h"

enum { MOST_MEMBERS = 5, FEWEST_ROWS_FOR_TREES = 50 };

typedef struct blend_member {
  tk_recipe recipe;
  bool from_linear;
  int64_t rounds;
  double weight;
  tk_array margins;
} blend_member;

typedef struct auto_learning {
  tk_training_set *examples;
  tk_workers *workers;
  uint64_t seed;
  uint8_t trials;
  tk_matrix matrix;
  tk_tuned_linear linear;
  tk_census census;
  tk_binned binned;
  tk_boosting boosting;
  tk_booster booster;
  blend_member members[MOST_MEMBERS + 1]; /* The first is the linear model. */
  size_t member_count;
  tk_array whole_linear, blended, judges;
  tk_sampler sampler;
  size_t row;
} auto_learning;

static uint8_t first_trials(uint8_t trials, double rows, double wanted) {
  uint8_t chosen = 0;
  double judged = 0;
  for (int i = 0; i < TK_TRIALS && judged < wanted; i++)
    if (trials >> i & 1) {
      chosen |= (uint8_t)(1 << i);
      judged += rows / TK_TRIALS;
    }
  return chosen;
}

static tk_status keep_linear_margins(tk_context *cx, void *user, const tk_training_example *row) {
  auto_learning *state = user;
  (void)cx;
  if (!tk_sampler_takes(&state->sampler))
    return TK_OK;
  for (int whole = 0; whole < 2; whole++) {
    const double *margins = tk_tuned_margins(&state->linear, row, !whole);
    double *kept = whole ? state->whole_linear.data : state->members[0].margins.data;
    for (size_t k = 0; k < state->binned.objective.outputs; k++)
      kept[k * state->binned.rows + state->row] = margins[k];
  }
  state->row++;
  return TK_OK;
}

static tk_status blend_loss(tk_context *cx, auto_learning *state, size_t first, double *loss) {
  size_t count = state->blended.size / sizeof(double);
  double *blended = memset(state->blended.data, 0, state->blended.size), total = 0;
  for (size_t m = first; m < state->member_count; m++)
    total += state->members[m].weight;
  for (size_t m = first; m < state->member_count; m++)
    for (size_t i = 0; i < count; i++)
      blended[i] +=
          state->members[m].weight / total * ((double *)state->members[m].margins.data)[i];
  tk_weighted_loss sum = {0, 0};
  TK_TRY(tk_add_margin_losses(cx, &state->boosting, blended,
                              (tk_row_span){state->judges.data, state->judges.size / 4}, &sum));
  *loss = sum.loss;
  return TK_OK;
}

static tk_status learn_blend(tk_context *cx, auto_learning *state, tk_learned *learned) {
  tk_training_set *examples = state->examples, replayed;
  size_t outputs = examples->objective.outputs;
  bool has_linear = examples->objective.loss != TK_PINBALL_LOSS;
  tk_training_set *source = examples;
  if (has_linear) {
    TK_TRY(tk_matrix_read(cx, &state->matrix, examples));
    replayed = tk_matrix_examples(&state->matrix, examples);
    source = &replayed;
  }
  TK_TRY(tk_census_take(cx, source, &state->census));
  double n = (double)examples->rows;
  uint8_t linear_trials = first_trials(examples->trials, n, 3000);
  state->trials = first_trials(examples->trials, n, 3000);
  bool trees = (examples->rows >= FEWEST_ROWS_FOR_TREES || !has_linear) && state->trials;
  size_t min_rows = tk_default_min_rows(&examples->objective, (size_t)examples->rows);
  tk_binning binning = {examples->rows, (int64_t)((double)min_rows),
                        (size_t)fmin(fmax(n / 1, 32), 255)};
  size_t row_bytes = tk_census_size(&state->census, source, binning).row_bytes +
                     tk_boosting_row_bytes(&examples->objective, 1) + 5 * 8 * outputs;
  binning.rows = (int64_t)tk_min_size((size_t)examples->rows, cx->memory_limit / 3 / row_bytes);
  if (trees)
    TK_TRY(tk_bin_examples(cx, &state->census, source, binning, &state->binned));
  size_t rows = state->binned.rows;
  if (has_linear) {
    TK_TRY(tk_tune_linear(cx, &state->matrix, examples, linear_trials, &state->linear));
    TK_TRY(tk_solver_write(cx, &state->linear.solver, learned));
    if (!trees)
      return TK_OK;
  }
  state->member_count = 1 + (size_t)2;
  for (size_t m = 0; m < state->member_count; m++)
    TK_TRY(tk_array_resize(cx, &state->members[m].margins, rows, outputs * sizeof(double)));
  TK_TRY(tk_array_resize(cx, &state->whole_linear, rows, outputs * sizeof(double)));
  TK_TRY(tk_array_resize(cx, &state->blended, rows, outputs * sizeof(double)));
  TK_TRY(tk_array_resize(cx, &learned->intercepts, 0, 1));
  state->sampler = tk_training_set_sampler(examples, binning.rows);
  if (has_linear)
    TK_TRY(
        tk_matrix_each(cx, &state->matrix, TK_NO_TRIAL, 2 * outputs, keep_linear_margins, state));
  else
    TK_TRY(tk_array_resize(cx, &learned->intercepts, outputs, sizeof(double)));
  bool every_row_judges = state->linear.trials == 31 && 1;
  tk_tuned_linear_free(cx, &state->linear);
  tk_matrix_free(cx, &state->matrix);
  for (uint32_t row = 0; row < rows; row++)
    if (((tk_roles *)state->binned.roles.data)[row].judges & state->trials)
      TK_TRY(tk_array_append(cx, &state->judges, &row, sizeof row));
  size_t most_leaves = 2;
  for (size_t m = 1; m < state->member_count; m++) {
    blend_member *member = &state->members[m];
    member->from_linear = has_linear && (m == 1);
    member->recipe = (tk_recipe){{(size_t)(m == 1 ? 16 : 32), (size_t)(m == 1 ? 100 : 6),
                                  (size_t)((double)min_rows), 3, 1, 0.4, (uint32_t)255, 0},
                                 0.1,
                                 state->seed * 8 + m};
    most_leaves = tk_max_size(most_leaves, member->recipe.shape.leaves);
  }
  TK_TRY(tk_boosting_start(cx, &state->boosting, &state->binned, most_leaves, state->workers));
  for (size_t m = 1; m < state->member_count; m++) {
    blend_member *member = &state->members[m];
    tk_stopping stopping = {
        state->trials, member->from_linear ? state->members[0].margins.data : NULL,
        (int64_t)tk_min_size(tk_forest_room(cx, most_leaves) / outputs / 3, (size_t)1000),
        member->margins.data, 0};
    TK_TRY(tk_find_rounds(cx, &state->boosting, &member->recipe, &stopping));
    member->rounds = stopping.rounds;
    member->weight = 1;
  }
  size_t first = !has_linear;
  for (int pick = 0; pick < 8; pick++) {
    size_t best = first;
    double least = INFINITY, loss;
    for (size_t m = first; m < state->member_count; m++) {
      state->members[m].weight++;
      TK_TRY(blend_loss(cx, state, first, &loss));
      state->members[m].weight--;
      if (loss < least)
        least = loss, best = m;
    }
    state->members[best].weight++;
  }
  double total = 0, linear_weight = 0;
  for (size_t m = first; m < state->member_count; m++)
    total += state->members[m].weight;
  for (size_t m = first; m < state->member_count; m++) {
    state->members[m].weight /= total;
    if (m == 0 || state->members[m].from_linear)
      linear_weight += state->members[m].weight;
  }
  double *intercepts = learned->intercepts.data, *blended = state->blended.data,
         *whole = state->whole_linear.data;
  for (size_t k = 0; k < outputs; k++)
    intercepts[k] *= linear_weight;
  for (size_t i = 0; has_linear && i < outputs * tk_training_set_width(examples); i++)
    ((double *)learned->weights.data)[i] *= linear_weight;
  for (size_t i = 0; i < rows * outputs; i++)
    blended[i] = linear_weight * whole[i];
  learned->iterations = 0;
  for (size_t m = 1; m < state->member_count; m++)
    for (int bag = 0; bag < 1; bag++) {
      blend_member *member = &state->members[m];
      const double *start = !member->from_linear ? NULL
                            : every_row_judges   ? state->members[0].margins.data
                                                 : whole;
      tk_recipe recipe = member->recipe;
      double weight = member->weight / 1;
      recipe.rate /= 1;
      recipe.seed += 1000 * (uint64_t)bag;
      int64_t rounds = (int64_t)((double)member->rounds * 1 * 1.2);
      tk_booster_free(cx, &state->booster);
      state->booster = (tk_booster){0};
      TK_TRY(tk_booster_start(cx, &state->boosting, &recipe, TK_NO_TRIAL, start, &state->booster));
      for (int64_t round = 0; round < rounds; round++)
        TK_TRY(tk_booster_round(cx, &state->boosting, &state->booster, &learned->forest, weight));
      learned->iterations += rounds;
      for (size_t k = 0; k < outputs; k++)
        intercepts[k] += weight * ((double *)state->booster.intercepts.data)[k];
      for (size_t i = 0; i < rows * outputs; i++)
        blended[i] +=
            weight * (((double *)state->booster.margins.data)[i] - (start ? start[i] : 0));
    }
  if (binning.rows < examples->rows)
    return TK_OK;
  return tk_add_margin_losses(cx, &state->boosting, blended, (tk_row_span){NULL, rows},
                              &learned->loss);
}

static tk_status learn_auto_model(tk_context *cx, tk_training_set *examples,
                                  const tk_options *options, tk_workers *workers,
                                  tk_learned *learned) {
  auto_learning state = {.examples = examples,
                         .workers = workers,
                         .seed = (uint64_t)tk_options_integer(options, "seed")};
  tk_status status = learn_blend(cx, &state, learned);
  tk_matrix_free(cx, &state.matrix);
  tk_tuned_linear_free(cx, &state.linear);
  tk_census_free(cx, &state.census);
  tk_binned_free(cx, &state.binned);
  tk_boosting_free(cx, &state.boosting);
  tk_booster_free(cx, &state.booster);
  for (size_t m = 0; m < state.member_count; m++)
    tk_array_free(cx, &state.members[m].margins);
  tk_array_free(cx, &state.whole_linear);
  tk_array_free(cx, &state.blended);
  tk_array_free(cx, &state.judges);
  return status;
}

const tk_model_learner tk_auto_learner = {.name = "auto",
                                          .options = TK_WORDS("seed", "quantile"),
                                          .takes_missing = true,
                                          .holds_out = true,
                                          .learn = learn_auto_model};
