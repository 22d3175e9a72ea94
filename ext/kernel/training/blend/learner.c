/* The steps of model=auto: see blend.h. */
#include "../linear/penalty.h"
#include "blend.h"

typedef struct blend_learning {
  tk_training_set *examples;
  tk_learned *learned;
  tk_blend_plan plan;
  tk_member members[TK_MEMBERS];
  tk_matrix matrix;
  tk_tuned_linear linear;
  tk_census census;
  tk_binned binned;
  tk_boosting boosting;
  tk_booster booster;
  tk_array whole_linear; /* These are the margins of the linear model of all the rows. */
  tk_array margins;      /* These are the blend's own. */
} blend_learning;

static tk_status resize_margins(tk_context *cx, const blend_learning *state, tk_array *margins) {
  return tk_array_resize(cx, margins, state->binned.rows,
                         state->examples->objective.outputs * sizeof(double));
}

static tk_status plan_and_bin(tk_context *cx, blend_learning *state, tk_training_set *examples,
                              uint64_t seed) {
  TK_TRY(tk_census_take(cx, examples, &state->census));
  state->plan = tk_plan_blend(cx, examples, &state->census, seed, state->members);
  if (state->plan.binning.rows)
    TK_TRY(tk_bin_examples(cx, &state->census, examples, state->plan.binning, &state->binned));
  tk_census_free(cx, &state->census);
  return TK_OK;
}

typedef struct linear_margin_pass {
  blend_learning *state;
  tk_sampler sampler;
  size_t row;
} linear_margin_pass;

static tk_status keep_linear_margins(tk_context *cx, void *user, const tk_training_example *row) {
  linear_margin_pass *pass = user;
  blend_learning *state = pass->state;
  double *kept[] = {state->whole_linear.data, state->members[TK_LINEAR_MEMBER].margins.data};
  (void)cx;
  if (!tk_sampler_takes(&pass->sampler))
    return TK_OK;
  for (int in_trial = 0; in_trial <= 1; in_trial++) {
    const double *margins = tk_tuned_margins(&state->linear, row, in_trial);
    for (size_t k = 0; k < state->binned.objective.outputs; k++)
      kept[in_trial][k * state->binned.rows + pass->row] = margins[k];
  }
  pass->row++;
  return TK_OK;
}

/* The margins get their memory first, since the solver's tapes take what is left. */
static tk_status learn_linear_member(tk_context *cx, blend_learning *state) {
  if (state->binned.rows) {
    TK_TRY(resize_margins(cx, state, &state->members[TK_LINEAR_MEMBER].margins));
    TK_TRY(resize_margins(cx, state, &state->whole_linear));
  }
  TK_TRY(tk_tune_linear(cx, &state->matrix, state->examples, tk_blend_trials(state->examples),
                        &state->linear));
  TK_TRY(tk_solver_write(cx, &state->linear.solver, state->learned));
  if (!state->binned.rows)
    return TK_OK;
  state->plan.trials &= state->linear.trials;
  linear_margin_pass pass = {
      state, .sampler = tk_training_set_sampler(state->examples, state->plan.binning.rows)};
  return tk_matrix_each(cx, &state->matrix, TK_NO_TRIAL, 2 * state->binned.objective.outputs,
                        keep_linear_margins, &pass);
}

static tk_status try_tree_members(tk_context *cx, blend_learning *state) {
  for (tk_member *member = state->members; member < state->members + TK_TREE_MEMBERS; member++) {
    TK_TRY(resize_margins(cx, state, &member->margins));
    tk_stopping stopping = {
        .trials = state->plan.trials,
        .start = member->follows_linear ? state->members[TK_LINEAR_MEMBER].margins.data : NULL,
        .most_rounds = state->plan.most_rounds,
        .margins = member->margins.data};
    TK_TRY(tk_find_rounds(cx, &state->boosting, &member->recipe, &stopping));
    member->rounds = stopping.rounds;
  }
  return tk_weigh_members(cx, &state->boosting, state->plan.trials, state->members);
}

static void add_weighted(double *sums, const double *numbers, size_t count, double weight) {
  for (size_t i = 0; i < count; i++)
    sums[i] += weight * numbers[i];
}

/* The linear model counts for itself, and for the members that follow it. */
static void weigh_linear_model(tk_context *cx, blend_learning *state) {
  tk_learned *learned = state->learned;
  size_t outputs = state->binned.objective.outputs;
  double weight = 0;
  for (size_t m = 0; m < TK_MEMBERS; m++)
    if (m == TK_LINEAR_MEMBER || state->members[m].follows_linear)
      weight += state->members[m].weight;
  for (size_t k = 0; k < outputs; k++)
    ((double *)learned->intercepts.data)[k] *= weight;
  if (weight == 0) {
    tk_array_free(cx, &learned->weights);
    tk_array_free(cx, &learned->means);
    return;
  }
  for (size_t i = 0; i < outputs * tk_training_set_width(state->examples); i++)
    ((double *)learned->weights.data)[i] *= weight;
  add_weighted(state->margins.data, state->whole_linear.data, outputs * state->binned.rows, weight);
}

static tk_status grow_tree_member(tk_context *cx, blend_learning *state, const tk_member *member,
                                  int64_t *all_rounds) {
  tk_booster *booster = &state->booster;
  const double *start = member->follows_linear ? state->whole_linear.data : NULL;
  size_t outputs = state->binned.objective.outputs, count = outputs * state->binned.rows;
  int64_t rounds;
  tk_recipe recipe = tk_final_recipe(&state->plan, member, &rounds);
  TK_TRY(tk_booster_start(cx, &state->boosting, &recipe, TK_NO_TRIAL, start, booster));
  for (int64_t round = 0; round < rounds; round++)
    TK_TRY(
        tk_booster_round(cx, &state->boosting, booster, &state->learned->forest, member->weight));
  *all_rounds += rounds;
  add_weighted(state->learned->intercepts.data, booster->intercepts.data, outputs, member->weight);
  add_weighted(state->margins.data, booster->margins.data, count, member->weight);
  if (start)
    add_weighted(state->margins.data, start, count, -member->weight);
  tk_booster_free(cx, booster);
  return TK_OK;
}

static tk_status blend_members(tk_context *cx, blend_learning *state, tk_workers *workers) {
  tk_learned *learned = state->learned;
  int64_t rounds = 0;
  TK_TRY(tk_boosting_start(cx, &state->boosting, &state->binned, state->plan.leaves, workers));
  TK_TRY(try_tree_members(cx, state));
  TK_TRY(resize_margins(cx, state, &state->margins));
  if (!learned->intercepts.data)
    TK_TRY(
        tk_array_resize(cx, &learned->intercepts, state->binned.objective.outputs, sizeof(double)));
  weigh_linear_model(cx, state);
  for (size_t m = 0; m < TK_TREE_MEMBERS; m++)
    if (state->members[m].weight > 0)
      TK_TRY(grow_tree_member(cx, state, &state->members[m], &rounds));
  if (rounds || !learned->weights.data)
    learned->iterations = rounds;
  if (state->plan.binning.rows < state->examples->rows)
    return TK_OK;
  return tk_add_margin_losses(cx, &state->boosting, state->margins.data,
                              (tk_row_span){NULL, state->binned.rows}, &learned->loss);
}

static void free_blend_learning(tk_context *cx, blend_learning *state) {
  for (size_t m = 0; m < TK_MEMBERS; m++)
    tk_array_free(cx, &state->members[m].margins);
  tk_matrix_free(cx, &state->matrix);
  tk_tuned_linear_free(cx, &state->linear);
  tk_census_free(cx, &state->census);
  tk_binned_free(cx, &state->binned);
  tk_boosting_free(cx, &state->boosting);
  tk_booster_free(cx, &state->booster);
  tk_array_free(cx, &state->whole_linear);
  tk_array_free(cx, &state->margins);
}

/* The bins are made from the matrix, which saves encoding the rows again. */
static tk_status learn_with_linear_model(tk_context *cx, blend_learning *state, uint64_t seed,
                                         bool wants_trees) {
  TK_TRY(tk_matrix_read(cx, &state->matrix, state->examples));
  tk_training_set encoded = tk_matrix_examples(&state->matrix, state->examples);
  if (wants_trees)
    TK_TRY(plan_and_bin(cx, state, &encoded, seed));
  TK_TRY(learn_linear_member(cx, state));
  tk_tuned_linear_free(cx, &state->linear);
  tk_matrix_free(cx, &state->matrix);
  return TK_OK;
}

static tk_status learn_blend(tk_context *cx, tk_training_set *examples, const tk_options *options,
                             tk_workers *workers, tk_learned *learned) {
  bool has_linear = examples->objective.loss != TK_PINBALL_LOSS;
  uint64_t seed = (uint64_t)tk_options_integer(options, "seed");
  blend_learning state = {examples, .learned = learned};
  tk_status status = has_linear ? learn_with_linear_model(cx, &state, seed, true)
                                : plan_and_bin(cx, &state, examples, seed);
  if (status == TK_OK && state.binned.rows)
    status = blend_members(cx, &state, workers);
  free_blend_learning(cx, &state);
  if (status == TK_OK && !learned->intercepts.data)
    return tk_learn_trees(cx, examples, options, workers, learned);
  if (status != TK_MEMORY_LIMIT || !has_linear)
    return status;
  /* A large fit can leave less memory than the plan counts on. */
  tk_learned_free(cx, learned);
  state = (blend_learning){examples, .learned = learned};
  status = learn_with_linear_model(cx, &state, seed, false);
  free_blend_learning(cx, &state);
  return status;
}

const tk_model_learner tk_auto_learner = {.name = "auto",
                                          .options = TK_WORDS("seed", "quantile"),
                                          .takes_missing = true,
                                          .holds_out = true,
                                          .learn = learn_blend};
