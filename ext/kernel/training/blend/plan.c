/* The settings of model=auto. They follow from the table's size, and from nothing else in it. */
#include "blend.h"

enum {
  FEWEST_ROWS_FOR_TREES = 50,
  FEWEST_BLEND_BINS = 7,
  /* A small table runs more trials, until about this many margins have been held out. */
  TRIAL_JUDGES = 4000,
  /* These bound the time where the loss goes on falling. Many classes get fewer rounds. */
  MOST_TRIAL_ROUNDS = 350,
  MOST_MEMBER_ROUNDS = 1200,
  /* The final trees take steps that are up to this many times as short as a trial's. */
  GREATEST_SLOWING = 5
};

#define TRIAL_RATE 0.2
/* All the rows, shorter steps and a mean of members each bear more boosting than a trial did. */
#define FINAL_LENGTH 1.5

/* Their `min_rows` are in tenths of the default. */
static const tk_member tree_members[TK_TREE_MEMBERS] = {
    /* This one bends the linear model a little, and so carries its trends past the data. */
    {.follows_linear = true,
     .recipe.shape = {.leaves = 16,
                      .min_rows = 5,
                      .l2 = 3,
                      .tree_share = 0.5,
                      .column_share = 1,
                      .thresholds = 4,
                      .noise = 1}},
    /* This one splits much by chance, which makes its sum smooth and resists noise. */
    {.recipe.shape = {.leaves = 16,
                      .min_rows = 5,
                      .l2 = 3,
                      .tree_share = 0.6,
                      .column_share = 0.7,
                      .thresholds = 8,
                      .noise = 3}},
    /* This one is greedy, and finds sharp edges and deep interactions. */
    {.recipe.shape = {.leaves = 32,
                      .min_rows = 10,
                      .l2 = 1,
                      .tree_share = 1,
                      .column_share = 0.7,
                      .thresholds = TK_MOST_DENSE_BINS}}};

uint8_t tk_blend_trials(const tk_training_set *examples) {
  unsigned chosen = 0;
  int64_t judges = 0;
  for (unsigned bit = 1; bit <= examples->trials && judges < TRIAL_JUDGES; bit *= 2)
    if (examples->trials & bit) {
      chosen |= bit;
      judges += examples->rows / TK_TRIALS * (int64_t)examples->objective.outputs;
    }
  return (uint8_t)chosen;
}

/* The histograms get an eighth of the limit, and the rows a third. */
static void fit_in_memory(const tk_context *cx, const tk_training_set *examples,
                          const tk_census *census, tk_blend_plan *plan) {
  size_t slot_bytes = (plan->leaves + 1) * sizeof(tk_sums);
  tk_binned_size size = tk_census_size(census, examples, plan->binning);
  while (size.slots > cx->memory_limit / 8 / slot_bytes) {
    plan->binning.bins /= 2;
    if (plan->binning.bins < FEWEST_BLEND_BINS) {
      plan->binning.rows = 0;
      return;
    }
    size = tk_census_size(census, examples, plan->binning);
  }
  size_t margin_bytes = (TK_MEMBERS + 2) * examples->objective.outputs * sizeof(double);
  for (;; plan->trials &= (uint8_t)(plan->trials - 1)) {
    size_t boosters = tk_trial_count(plan->trials);
    size_t room =
        cx->memory_limit / 3 /
        (size.row_bytes + margin_bytes + tk_boosting_row_bytes(&examples->objective, boosters));
    plan->binning.rows = (int64_t)tk_min_size(tk_size_of_count(examples->rows), room);
    if (plan->binning.rows == examples->rows || boosters <= 1)
      return;
  }
}

tk_blend_plan tk_plan_blend(const tk_context *cx, const tk_training_set *examples,
                            const tk_census *census, uint64_t seed, tk_member *members) {
  const tk_objective *objective = &examples->objective;
  bool has_linear = objective->loss != TK_PINBALL_LOSS;
  size_t min_rows = tk_default_min_rows(objective, tk_size_of_count(examples->rows));
  tk_blend_plan plan = {.binning = {examples->rows, (int64_t)min_rows, TK_MOST_DENSE_BINS},
                        .trials = tk_blend_trials(examples)};
  for (size_t m = 0; m < TK_TREE_MEMBERS; m++) {
    tk_recipe *recipe = &members[m].recipe;
    members[m] = tree_members[m];
    members[m].follows_linear &= has_linear;
    recipe->shape.depth = recipe->shape.leaves;
    recipe->shape.min_rows = tk_max_size(min_rows * recipe->shape.min_rows / 10, 1);
    recipe->l2_follows_curvature = true;
    recipe->rate = TRIAL_RATE;
    recipe->seed = seed * TK_TREE_MEMBERS + m;
    plan.leaves = tk_max_size(plan.leaves, recipe->shape.leaves);
  }
  fit_in_memory(cx, examples, census, &plan);
  size_t room = tk_forest_room(cx, plan.leaves) / objective->outputs / TK_TREE_MEMBERS;
  plan.room =
      fmin((double)room, MOST_MEMBER_ROUNDS / sqrt((double)objective->outputs)) / FINAL_LENGTH;
  plan.most_rounds = (int64_t)fmin(plan.room, MOST_TRIAL_ROUNDS);
  if (!plan.trials || !plan.most_rounds || plan.binning.rows < FEWEST_ROWS_FOR_TREES)
    plan.binning.rows = 0;
  return plan;
}

/* Short steps cost more trees, and gain most in the member that weighs most. */
tk_recipe tk_final_recipe(const tk_blend_plan *plan, const tk_member *member, int64_t *rounds) {
  tk_recipe recipe = member->recipe;
  double slowing = fmin(1 + (GREATEST_SLOWING - 1) * member->weight,
                        plan->room / fmax((double)member->rounds, 1));
  recipe.rate /= slowing;
  *rounds = (int64_t)(slowing * FINAL_LENGTH * (double)member->rounds);
  return recipe;
}
