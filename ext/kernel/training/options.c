/* The options of ttrain, which are written as those of a spec are. */
#include "../features/kind.h"
#include "train.h"

static tk_status read_l2_option(tk_context *cx, tk_value text, double *l2) {
  tk_value number = tk_integer(1);
  if (text.type != TK_NULL && !tk_parse_number(text.text, &number))
    number = tk_null();
  *l2 = number.type == TK_NULL ? (double)NAN : tk_number_real(number);
  if (!(*l2 >= 0 && isfinite(*l2)))
    return TK_FAIL(cx, "l2 must be a finite number of 0 or more, not %s", tk_quote(text).text);
  return TK_OK;
}

tk_status tk_training_options_read(tk_context *cx, tk_value text, tk_training_options *options) {
  static const tk_kind owner = {.name = "ttrain",
                                .options = {"task", "l2", "folds", "weight", "balanced"}};
  static const char *const tasks[] = {"classification", "regression", NULL};
  const tk_spec_item *given = &options->given;
  int task = TK_ANY_TASK;
  TK_TRY(tk_parse_options(cx, text, &owner, &options->given));
  TK_TRY(tk_option_word(cx, "task", tk_item_option(given, "task"), tasks, &task));
  options->task = (tk_task_kind)task;
  options->weight = tk_item_option(given, "weight");
  TK_TRY(read_l2_option(cx, tk_item_option(given, "l2"), &options->l2));
  TK_TRY(tk_option_integer(cx, "folds", tk_item_option(given, "folds"), 2, TK_MAX_TRAINING_FOLDS,
                           &options->folds));
  return tk_option_flag(cx, "balanced", tk_item_option(given, "balanced"), &options->balanced);
}
