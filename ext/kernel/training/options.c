/* The options of ttrain. */
#include "train.h"

static const tk_option training_options[] = {
    TK_WORD_OPTION("task", TK_WORDS("classification", "regression"), TK_ANY_PROBLEM),
    TK_REAL_OPTION("l2", 0, INFINITY, TK_CLOSED_RANGE, 1),
    TK_INTEGER_OPTION("folds", 2, TK_MAX_TRAINING_FOLDS, 0),
    TK_OPTION("weight"),
    TK_FLAG_OPTION("balanced", false),
    {0}};

tk_status tk_training_options_read(tk_context *cx, tk_value text, tk_training_options *options) {
  tk_options *given = &options->given;
  given->declared = training_options;
  TK_TRY(tk_options_parse(cx, text, given));
  options->problem = (tk_problem)tk_options_word(given, "task");
  options->l2 = tk_options_real(given, "l2");
  options->folds = tk_options_integer(given, "folds");
  options->weight = tk_options_value(given, "weight");
  options->balanced = tk_options_flag(given, "balanced");
  return TK_OK;
}
