/* The options of ttrain, and the learner that they choose. */
#include "../syntax/option_text.h"
#include "train.h"

enum { MOST_ROUNDS = 1000000, MOST_LEAVES = 4096, MOST_DEPTH = 1000 };

const char *const tk_option_column_names[TK_OPTION_COLUMNS] = {"weight", "group", "time"};

static const tk_model_learner *const model_learners[] = {&tk_linear_learner, &tk_tree_learner,
                                                         &tk_auto_learner};

static const tk_option training_options[] = {
    TK_WORD_OPTION("model", TK_WORDS("linear", "trees", "auto"), 0),
    TK_WORD_OPTION("task", TK_WORDS("classification", "regression"), TK_ANY_PROBLEM),
    TK_REAL_OPTION("quantile", 0, 1, TK_OPEN_RANGE, 0),
    TK_OPTION("weight"),
    TK_FLAG_OPTION("balanced", false),
    TK_INTEGER_OPTION("folds", 2, TK_MAX_TRAINING_FOLDS, 0),
    TK_OPTION("group"),
    TK_OPTION("time"),
    TK_REAL_OPTION("l2", 0, INFINITY, TK_CLOSED_RANGE, 1),
    TK_INTEGER_OPTION("rounds", 1, MOST_ROUNDS, 0),
    TK_REAL_OPTION("rate", 0, 1, TK_WITHOUT_LEAST, 0.1),
    TK_INTEGER_OPTION("leaves", 2, MOST_LEAVES, 16),
    TK_INTEGER_OPTION("depth", 1, MOST_DEPTH, MOST_DEPTH),
    TK_INTEGER_OPTION("min_rows", 1, INT32_MAX, 0),
    TK_REAL_OPTION("column_share", 0, 1, TK_WITHOUT_LEAST, 0.5),
    TK_INTEGER_OPTION("seed", 0, INT64_MAX, 0),
    {0}};

static bool learner_takes_option(const tk_model_learner *learner, const char *name) {
  const char *const *option = learner->options;
  while (*option && strcmp(*option, name) != 0)
    option++;
  return *option;
}

/* Gives an option that was given for another learner, or NULL. Trees take them all. */
static const char *foreign_option(const tk_options *given, const tk_model_learner *learner) {
  const char *const *option = tk_tree_learner.options;
  while (*option && (!tk_options_has(given, *option) || learner_takes_option(learner, *option)))
    option++;
  return *option;
}

/* Without `model`, it is the first that takes the options which were given. */
static const tk_model_learner *choose_learner(const tk_options *given, bool has_star) {
  if (tk_options_has(given, "model"))
    return model_learners[tk_options_word(given, "model")];
  if (has_star && !foreign_option(given, &tk_auto_learner))
    return &tk_auto_learner;
  return foreign_option(given, &tk_linear_learner) ? &tk_tree_learner : &tk_linear_learner;
}

tk_status tk_training_options_read(tk_context *cx, tk_value text, bool has_star,
                                   tk_training_options *options) {
  tk_options *given = &options->given;
  given->declared = training_options;
  TK_TRY(tk_options_parse(cx, text, given));
  options->learner = choose_learner(given, has_star);
  options->problem = (tk_problem)tk_options_word(given, "task");
  options->folds = tk_options_integer(given, "folds");
  options->quantile = tk_options_real(given, "quantile");
  options->balanced = tk_options_flag(given, "balanced");
  for (int i = 0; i < TK_OPTION_COLUMNS; i++)
    options->columns[i] = tk_options_value(given, tk_option_column_names[i]);
  const char *foreign = foreign_option(given, options->learner);
  if (foreign)
    return TK_FAIL(cx, "model=%s does not take the option %s; that is for %smodel=trees",
                   options->learner->name, foreign,
                   learner_takes_option(&tk_linear_learner, foreign) ? "model=linear or " : "");
  if (options->quantile > 0 && options->problem == TK_CLASSIFICATION)
    return TK_FAIL(cx, "a quantile is of numbers, so it does not go with task=classification");
  if (options->quantile > 0)
    options->problem = TK_REGRESSION;
  return TK_OK;
}
