/* Training makes a fit, encodes the rows with it, and solves for the weights. A cross-validation
 * does all three again for each fold, since a fit that had seen a row would flatter the model. */
#include "../models/model.h"
#include "passes.h"
#include "preconditioner.h"

static void free_training_run(tk_context *cx, tk_training_run *run) {
  tk_encoder_close(cx, &run->encoder);
  tk_buffer_free(cx, &run->fit);
  tk_array_free(cx, &run->class_totals);
  tk_matrix_free(cx, &run->matrix);
  tk_array_free(cx, &run->solution.numbers);
}

static size_t class_total_count(const tk_trainer *trainer) {
  return tk_max_size(trainer->labels.class_count, 1);
}

/* Gives the matrix the factor of each class. A class without weight would need an infinite
 * intercept. */
static tk_status weigh_classes(tk_context *cx, const tk_trainer *trainer, tk_training_run *run,
                               tk_array *factors) {
  const tk_class_total *totals = run->class_totals.data;
  const tk_value *classes = trainer->labels.classes.data;
  if (run->matrix.rows == 0)
    return TK_FAIL(cx, "no row has a weight above 0");
  TK_TRY(tk_array_grow(cx, factors, class_total_count(trainer) * sizeof(double)));
  for (size_t k = 0; k < trainer->labels.class_count; k++) {
    if (totals[k].weight == 0)
      return TK_FAIL(cx, "no row%s has the label %s", totals[k].rows ? " with a weight" : "",
                     tk_quote(classes[k]).text);
    ((double *)factors->data)[k] = tk_class_weight(trainer, run, k);
  }
  return TK_OK;
}

/* The run has its fit. */
static tk_status solve_training_run(tk_context *cx, tk_trainer *trainer, tk_training_run *run) {
  size_t classes = trainer->labels.class_count;
  tk_array factors = {0};
  run->solution.loss = classes > 2 ? TK_SOFTMAX_LOSS : classes ? TK_LOGISTIC_LOSS : TK_SQUARED_LOSS;
  run->solution.outputs = classes > 2 ? classes : 1;
  run->solution.l2 = trainer->options->l2;
  TK_TRY(
      tk_encoder_open(cx, &run->encoder, tk_buffer_text(&run->fit), trainer->fitting->tokenizers));
  TK_TRY(
      tk_array_resize(cx, &run->class_totals, class_total_count(trainer), sizeof(tk_class_total)));
  if (run->encoder.fit.header->width == 0)
    return TK_FAIL(cx, "the spec gives no feature to learn from; * leaves out columns that are "
                       "empty, constant or identifiers");
  TK_TRY(tk_pass_to_matrix(cx, trainer, run));
  tk_status status = weigh_classes(cx, trainer, run, &factors);
  if (status == TK_OK)
    status = tk_matrix_arrange(cx, &run->matrix, tk_preconditioner_side(cx, run->solution.outputs),
                               classes ? factors.data : NULL);
  tk_array_free(cx, &factors);
  if (status == TK_OK)
    status = tk_solve(cx, &run->matrix, &run->solution);
  tk_matrix_free(cx, &run->matrix);
  return status;
}

/* The solver's loss of a regression is half the square, in the trainer's unit. */
static double mean_training_loss(const tk_trainer *trainer, tk_weighted_loss sum) {
  double mean = sum.loss / sum.weight;
  return trainer->labels.class_count ? mean : 2 * mean * trainer->unit * trainer->unit;
}

static tk_status validate_fold(tk_context *cx, tk_trainer *trainer, tk_training_run *run,
                               const tk_training_run *whole, tk_weighted_loss *sum) {
  TK_TRY(tk_pass_to_fit(cx, trainer, run));
  TK_TRY(solve_training_run(cx, trainer, run));
  return tk_pass_to_measure(cx, trainer, run, whole, sum);
}

static tk_status cross_validate(tk_context *cx, tk_trainer *trainer, const tk_training_run *whole,
                                double *cv_loss) {
  tk_weighted_loss sum = {0, 0};
  for (int64_t fold = 0; fold < trainer->options->folds; fold++) {
    tk_training_run run = {.fold = fold};
    tk_status status = validate_fold(cx, trainer, &run, whole, &sum);
    free_training_run(cx, &run);
    TK_TRY(TK_AT(cx, status, "without fold %" PRId64, fold));
  }
  *cv_loss = trainer->options->folds ? mean_training_loss(trainer, sum) : (double)NAN;
  return TK_OK;
}

static tk_status write_trained_model(tk_context *cx, const tk_trainer *trainer,
                                     tk_training_run *run, tk_buffer *model) {
  static const tk_link links[] = {[TK_SQUARED_LOSS] = TK_LINK_IDENTITY,
                                  [TK_LOGISTIC_LOSS] = TK_LINK_LOGISTIC,
                                  [TK_SOFTMAX_LOSS] = TK_LINK_SOFTMAX};
  tk_solution *solution = &run->solution;
  if (solution->loss == TK_SQUARED_LOSS) {
    *solution->intercepts = *solution->intercepts * trainer->unit + trainer->offset;
    for (size_t i = 0; i < run->matrix.features; i++)
      solution->coefficients[i] *= trainer->unit;
  }
  tk_linear_model linear = {.width = run->matrix.features,
                            .outputs = solution->outputs,
                            .weights = solution->coefficients,
                            .intercepts = solution->intercepts,
                            .link = links[solution->loss],
                            .classes = trainer->labels.classes.data,
                            .class_count = trainer->labels.class_count,
                            .fit = tk_buffer_text(&run->fit),
                            .origin = "ttrain"};
  return tk_linear_model_write(cx, &linear, model);
}

static tk_status settle_task(tk_context *cx, tk_trainer *trainer) {
  tk_labels *labels = &trainer->labels;
  TK_TRY(tk_labels_finish(cx, labels, tk_spec_label(trainer->spec)));
  if (trainer->options->folds > labels->rows)
    return TK_FAIL(cx, "folds=%" PRId64 " needs as many rows with a label, not %" PRId64,
                   trainer->options->folds, labels->rows);
  if (labels->problem == TK_CLASSIFICATION)
    return TK_OK;
  if (trainer->options->balanced)
    return TK_FAIL(cx, "balanced=1 weighs classes, but this is a regression; if the labels are "
                       "classes, give the option task=classification");
  trainer->offset = labels->first;
  if (isnormal(labels->spread))
    trainer->unit = ldexp(1, ilogb(labels->spread));
  return TK_OK;
}

static tk_status train_on_source(tk_context *cx, tk_trainer *trainer, tk_training_run *whole,
                                 tk_trained *trained) {
  assert(tk_spec_label(trainer->spec) && !trainer->spec->has_star);
  TK_TRY(tk_spec_append_text(cx, trainer->spec, &trainer->spec_text));
  TK_TRY(tk_array_grow(cx, &trainer->row, (trainer->spec->count + 1) * sizeof(tk_value)));
  TK_TRY(tk_pass_to_fit(cx, trainer, whole));
  TK_TRY(settle_task(cx, trainer));
  TK_TRY(solve_training_run(cx, trainer, whole));
  trained->rows = trainer->labels.rows;
  trained->iterations = whole->solution.iterations;
  trained->loss = mean_training_loss(
      trainer, (tk_weighted_loss){whole->solution.total_loss, whole->matrix.total_weight});
  TK_TRY(write_trained_model(cx, trainer, whole, &trained->model));
  return cross_validate(cx, trainer, whole, &trained->cv_loss);
}

tk_status tk_train(tk_context *cx, const tk_spec *spec, const tk_training_options *options,
                   const tk_fitter_options *fitting, tk_training_source source,
                   tk_trained *trained) {
  tk_trainer trainer = {.spec = spec,
                        .options = options,
                        .fitting = fitting,
                        .source = source,
                        .labels = {.problem = options->problem},
                        .unit = 1};
  tk_training_run whole = {.fold = TK_NO_FOLD};
  tk_status status = train_on_source(cx, &trainer, &whole, trained);
  free_training_run(cx, &whole);
  tk_buffer_free(cx, &trainer.spec_text);
  tk_labels_free(cx, &trainer.labels);
  tk_array_free(cx, &trainer.row);
  return status;
}
