/* model=trees: one sequence of trees, grown as the options say. */
#include "../learner.h"
#include "booster.h"

/* These are the rounds where no row can be held out, and the most that stopping early can give. */
enum { UNJUDGED_ROUNDS = 100, MOST_STOPPED_ROUNDS = 5000 };

#define DEFAULT_TREE_L2 3.0

typedef struct tree_learning {
  tk_census census;
  tk_binned binned;
  tk_boosting boosting;
  tk_booster booster;
} tree_learning;

static tk_recipe recipe_of_options(const tk_options *options, const tk_training_set *examples) {
  size_t rows = tk_size_of_count(examples->rows);
  size_t min_rows = tk_options_has(options, "min_rows")
                        ? tk_size_of_count(tk_options_integer(options, "min_rows"))
                        : tk_default_min_rows(&examples->objective, rows);
  size_t leaves = (size_t)tk_options_integer(options, "leaves");
  return (tk_recipe){.shape = {.leaves = tk_min_size(leaves, rows / min_rows + 1),
                               .depth = (size_t)tk_options_integer(options, "depth"),
                               .min_rows = tk_min_size(min_rows, rows),
                               .l2 = tk_options_has(options, "l2")
                                         ? tk_options_real(options, "l2") / examples->mean_weight
                                         : DEFAULT_TREE_L2,
                               .tree_share = 1,
                               .column_share = tk_options_real(options, "column_share"),
                               .thresholds = TK_MOST_DENSE_BINS},
                     .l2_follows_curvature = !tk_options_has(options, "l2"),
                     .rate = tk_options_real(options, "rate"),
                     .seed = (uint64_t)tk_options_integer(options, "seed")};
}

static tk_status count_rounds(tk_context *cx, const tk_training_set *examples,
                              const tk_recipe *recipe, tk_boosting *boosting, int64_t *rounds) {
  size_t room = tk_forest_room(cx, recipe->shape.leaves) / examples->objective.outputs;
  tk_stopping stopping = {.trials = examples->trials & -examples->trials,
                          .most_rounds = (int64_t)tk_min_size(room, MOST_STOPPED_ROUNDS)};
  *rounds = UNJUDGED_ROUNDS;
  if (!stopping.trials)
    return TK_OK;
  TK_TRY(tk_find_rounds(cx, boosting, recipe, &stopping));
  if (room < MOST_STOPPED_ROUNDS && stopping.rounds == stopping.most_rounds)
    return tk_fail_memory_limit(cx);
  /* All the rows bear more rounds than four fifths of them did. */
  *rounds = stopping.rounds ? stopping.rounds + stopping.rounds / 5 : 1;
  return TK_OK;
}

static tk_status grow_tree_model(tk_context *cx, tk_training_set *examples,
                                 const tk_options *options, tk_workers *workers,
                                 tree_learning *state, tk_learned *learned) {
  tk_booster *booster = &state->booster;
  TK_TRY(tk_census_take(cx, examples, &state->census));
  tk_recipe recipe = recipe_of_options(options, examples);
  tk_binning binning = {examples->rows, (int64_t)recipe.shape.min_rows, TK_MOST_DENSE_BINS};
  TK_TRY(tk_bin_examples(cx, &state->census, examples, binning, &state->binned));
  TK_TRY(tk_boosting_start(cx, &state->boosting, &state->binned, recipe.shape.leaves, workers));
  learned->iterations = tk_options_integer(options, "rounds");
  if (!learned->iterations)
    TK_TRY(count_rounds(cx, examples, &recipe, &state->boosting, &learned->iterations));
  TK_TRY(tk_booster_start(cx, &state->boosting, &recipe, TK_NO_TRIAL, NULL, booster));
  for (int64_t round = 0; round < learned->iterations; round++)
    TK_TRY(tk_booster_round(cx, &state->boosting, booster, &learned->forest, 1));
  TK_TRY(tk_array_append(cx, &learned->intercepts, booster->intercepts.data,
                         booster->intercepts.size));
  return tk_add_margin_losses(cx, &state->boosting, booster->margins.data,
                              (tk_row_span){NULL, state->binned.rows}, &learned->loss);
}

tk_status tk_learn_trees(tk_context *cx, tk_training_set *examples, const tk_options *options,
                         tk_workers *workers, tk_learned *learned) {
  tree_learning state = {0};
  tk_status status = grow_tree_model(cx, examples, options, workers, &state, learned);
  tk_census_free(cx, &state.census);
  tk_binned_free(cx, &state.binned);
  tk_boosting_free(cx, &state.boosting);
  tk_booster_free(cx, &state.booster);
  return status;
}

static tk_status learn_tree_model(tk_context *cx, tk_training_set *examples,
                                  const tk_options *options, tk_workers *workers,
                                  tk_learned *learned) {
  tk_status status = tk_learn_trees(cx, examples, options, workers, learned);
  if (status == TK_MEMORY_LIMIT)
    tk_set_message(cx, "%s; model=auto needs less", cx->message);
  return status;
}

const tk_model_learner tk_tree_learner = {.name = "trees",
                                          .options = TK_WORDS("rounds", "rate", "leaves", "depth",
                                                              "min_rows", "l2", "column_share",
                                                              "seed", "quantile"),
                                          .takes_missing = true,
                                          .holds_out = true,
                                          .learn = learn_tree_model};
