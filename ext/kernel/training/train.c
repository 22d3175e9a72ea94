/* Training makes a fit, has a learner learn from the rows that it encodes, and writes the model. A
 * cross-validation does all three again for each fold, since a fit that had seen a row would
 * flatter the model. */
#include "../features/kind.h"
#include "../models/draft.h"
#include "passes.h"

void tk_learned_free(tk_context *cx, tk_learned *learned) {
  tk_array_free(cx, &learned->intercepts);
  tk_array_free(cx, &learned->weights);
  tk_array_free(cx, &learned->means);
  tk_forest_free(cx, &learned->forest);
  *learned = (tk_learned){0};
}

/* It puts the learned numbers back in the label's own unit. */
static tk_status draft_learned_model(tk_context *cx, const tk_training_run *run,
                                     tk_learned *learned, tk_draft *draft) {
  const tk_trainer *trainer = run->trainer;
  tk_loss loss = trainer->objective.loss;
  double *intercepts = learned->intercepts.data, *weights = learned->weights.data;
  size_t width = tk_training_set_width(&run->examples);
  if (!tk_objective_classifies(&trainer->objective)) {
    *intercepts = *intercepts * trainer->unit + trainer->offset;
    for (size_t i = 0; weights && i < width; i++)
      weights[i] *= trainer->unit;
  }
  tk_linear_model linear = {.is_blend = trainer->options->learner->takes_missing,
                            .width = width,
                            .outputs = trainer->objective.outputs,
                            .weights = weights,
                            .means = learned->means.data,
                            .intercepts = intercepts,
                            .link = loss == TK_SOFTMAX_LOSS    ? TK_LINK_SOFTMAX
                                    : loss == TK_LOGISTIC_LOSS ? TK_LINK_LOGISTIC
                                                               : TK_LINK_IDENTITY,
                            .classes = trainer->labels.classes.data,
                            .class_count = trainer->labels.class_count,
                            .origin = "ttrain",
                            .objective = loss == TK_PINBALL_LOSS ? "quantile" : NULL};
  TK_TRY(tk_draft_linear(cx, draft, &linear));
  return tk_forest_write(cx, &learned->forest, trainer->unit, draft);
}

/* The run has its fit. It sets the model and the iterations, and *loss if the learner knows it. */
static tk_status learn_model(tk_context *cx, tk_training_run *run, tk_trained *trained,
                             tk_weighted_loss *loss) {
  const tk_training_options *options = run->trainer->options;
  tk_learned learned = {0};
  /* The draft is a result, and must not fail on the buffers that a low limit has to allow. */
  tk_draft draft = {.scratch.holds_value = true};
  for (int i = 0; i < TK_SECTION_COUNT; i++)
    draft.sections[i].holds_value = true;
  TK_TRY(tk_open_examples(cx, run));
  tk_status status = options->learner->learn(cx, &run->examples, &options->given,
                                             run->trainer->fitting->workers, &learned);
  if (status == TK_OK)
    status = draft_learned_model(cx, run, &learned, &draft);
  if (status == TK_OK) {
    tk_model model = tk_draft_view(&draft);
    model.sections[TK_SECTION_FIT] = tk_buffer_text(&run->fit);
    status = tk_model_write(cx, &model, &trained->model);
  }
  trained->iterations = learned.iterations;
  *loss = learned.loss;
  tk_draft_free(cx, &draft);
  tk_learned_free(cx, &learned);
  return status;
}

/* Gives the mean squared error, pinball loss or log-loss, in the label's own unit. */
static double mean_training_loss(const tk_trainer *trainer, tk_weighted_loss sum) {
  double mean = sum.loss / sum.weight;
  return trainer->objective.loss == TK_SQUARED_LOSS ? 2 * mean * trainer->unit * trainer->unit
                                                    : mean * trainer->unit;
}

static tk_status validate_fold(tk_context *cx, tk_training_run *run, const tk_training_run *whole,
                               tk_trained *trained, tk_weighted_loss *sum) {
  TK_TRY(tk_pass_to_fit(cx, run));
  TK_TRY(learn_model(cx, run, trained, &(tk_weighted_loss){0, 0}));
  return tk_pass_to_measure(cx, run, whole, tk_buffer_text(&trained->model), sum);
}

static tk_status cross_validate(tk_context *cx, const tk_training_run *whole, double *cv_loss) {
  tk_trainer *trainer = whole->trainer;
  tk_weighted_loss sum = {0, 0};
  for (int64_t fold = 0; fold < trainer->options->folds; fold++) {
    tk_training_run run = {trainer, .fold = fold};
    tk_trained trained = {0};
    tk_status status = validate_fold(cx, &run, whole, &trained, &sum);
    tk_buffer_free(cx, &trained.model);
    tk_training_run_free(cx, &run);
    TK_TRY(TK_AT(cx, status, "without fold %" PRId64, fold));
  }
  if (trainer->options->folds && sum.weight == 0)
    return TK_FAIL(cx, "no row is left to judge a fold; use one of group and time, or fewer folds");
  *cv_loss = trainer->options->folds ? mean_training_loss(trainer, sum) : (double)NAN;
  return TK_OK;
}

static tk_status check_fold_count(tk_context *cx, const tk_trainer *trainer) {
  int64_t folds = trainer->options->folds;
  int64_t groups = tk_holdout_blocks(&trainer->folds, TK_BY_GROUP);
  int64_t times = tk_holdout_blocks(&trainer->folds, TK_BY_TIME);
  if (folds > trainer->labels.rows)
    return TK_FAIL(cx, "folds=%" PRId64 " needs as many rows with a label, not %" PRId64, folds,
                   trainer->labels.rows);
  if (groups && groups < folds)
    return TK_FAIL(cx, "folds=%" PRId64 " needs as many groups, not %" PRId64, folds, groups);
  if (times && times <= folds)
    return TK_FAIL(cx, "folds=%" PRId64 " needs %" PRId64 " distinct times, not %" PRId64, folds,
                   folds + 1, times);
  return TK_OK;
}

static tk_status settle_objective(tk_context *cx, tk_trainer *trainer) {
  tk_labels *labels = &trainer->labels;
  double quantile = trainer->options->quantile;
  TK_TRY(tk_labels_finish(cx, labels, tk_spec_label(trainer->spec)));
  if (labels->problem == TK_CLASSIFICATION) {
    trainer->objective = labels->class_count > 2
                             ? (tk_objective){TK_SOFTMAX_LOSS, labels->class_count, 0}
                             : (tk_objective){TK_LOGISTIC_LOSS, 1, 0};
    return TK_OK;
  }
  if (trainer->options->balanced)
    return TK_FAIL(cx, "balanced=1 weighs classes, but this is a regression; if the labels are "
                       "classes, give the option task=classification");
  trainer->objective =
      (tk_objective){quantile > 0 ? TK_PINBALL_LOSS : TK_SQUARED_LOSS, 1, quantile};
  trainer->offset = labels->first;
  if (isnormal(labels->spread))
    trainer->unit = ldexp(1, ilogb(labels->spread));
  return TK_OK;
}

static const tk_spec_item *find_date_item(const tk_spec *spec, tk_value name) {
  for (size_t i = 0; i < spec->count && name.type != TK_NULL; i++) {
    const tk_spec_item *item = tk_spec_item_at(spec, i);
    if (item->kind == &tk_kind_date &&
        tk_text_same_word(tk_text_trim(tk_buffer_text(&item->name)), tk_text_trim(name.text)))
      return item;
  }
  return NULL;
}

static tk_status train_on_source(tk_context *cx, tk_training_run *whole, tk_trained *trained) {
  tk_trainer *trainer = whole->trainer;
  tk_weighted_loss loss;
  assert(tk_spec_label(trainer->spec) && !trainer->spec->has_star);
  TK_TRY(tk_spec_append_text(cx, trainer->spec, &trainer->spec_text));
  TK_TRY(tk_array_grow(cx, &trainer->row,
                       (trainer->spec->count + TK_OPTION_COLUMNS) * sizeof(tk_value)));
  TK_TRY(tk_pass_to_fit(cx, whole));
  TK_TRY(settle_objective(cx, trainer));
  TK_TRY(check_fold_count(cx, trainer));
  TK_TRY(learn_model(cx, whole, trained, &loss));
  if (loss.weight == 0)
    TK_TRY(tk_pass_to_measure(cx, whole, whole, tk_buffer_text(&trained->model), &loss));
  trained->rows = trainer->labels.rows;
  trained->loss = mean_training_loss(trainer, loss);
  return cross_validate(cx, whole, &trained->cv_loss);
}

tk_status tk_train(tk_context *cx, const tk_spec *spec, const tk_training_options *options,
                   const tk_fitter_options *fitting, tk_training_source source,
                   tk_trained *trained) {
  tk_trainer trainer = {.spec = spec,
                        .options = options,
                        .fitting = fitting,
                        .source = source,
                        .labels = {.problem = options->problem},
                        .unit = 1,
                        .time_item = find_date_item(spec, options->columns[TK_TIME_COLUMN])};
  tk_training_run whole = {&trainer, .fold = TK_NO_FOLD};
  tk_status status = train_on_source(cx, &whole, trained);
  tk_training_run_free(cx, &whole);
  tk_buffer_free(cx, &trainer.spec_text);
  tk_labels_free(cx, &trainer.labels);
  tk_holdout_free(cx, &trainer.folds);
  tk_array_free(cx, &trainer.row);
  return status;
}
