/* The pass that measures a model. It scores the stored bytes, as any user of the model will. */
#include "../models/predictor.h"
#include "passes.h"

typedef struct measuring_pass {
  tk_training_pass pass;
  const double *class_weights;
  tk_weighted_loss *sum;
  tk_training_example waiting[TK_BLOCK_ROWS]; /* These are the rows of the predictor's batch. */
  tk_array curvature;
  tk_predictor predictor;
} measuring_pass;

static tk_status measure_waiting_rows(tk_context *cx, measuring_pass *measuring) {
  const tk_trainer *trainer = measuring->pass.run->trainer;
  tk_predictor *predictor = &measuring->predictor;
  TK_TRY(tk_scorer_run(cx, &predictor->scorer, &predictor->model, &predictor->batch, NULL));
  for (size_t i = 0; i < predictor->batch.count; i++) {
    const tk_training_example *row = &measuring->waiting[i];
    double *margins = (double *)predictor->scorer.margins.data + i * trainer->objective.outputs;
    *margins = *margins / trainer->unit - trainer->offset / trainer->unit;
    measuring->sum->weight += row->weight;
    measuring->sum->loss += row->weight * tk_row_loss(&trainer->objective, row->target, margins,
                                                      measuring->curvature.data);
  }
  tk_feature_batch_cut(&predictor->batch, 0);
  return TK_OK;
}

static tk_status measure_row(tk_context *cx, tk_training_pass *pass) {
  measuring_pass *measuring = (measuring_pass *)pass;
  const tk_feature_batch *batch = &measuring->predictor.batch;
  tk_training_example *row = &measuring->waiting[batch->count];
  if (pass->run->fold != TK_NO_FOLD && pass->role != TK_JUDGES)
    return TK_OK;
  TK_TRY(tk_read_target_and_weight(cx, pass->run->trainer, row));
  if (row->weight == 0)
    return TK_OK;
  if (measuring->class_weights)
    row->weight *= measuring->class_weights[(size_t)row->target];
  TK_TRY(tk_predictor_add_values(cx, &measuring->predictor, tk_gather_inputs(pass->run)));
  bool full = batch->count == TK_BLOCK_ROWS || batch->values.size > cx->memory_limit / 16;
  return full ? measure_waiting_rows(cx, measuring) : TK_OK;
}

static tk_status measure_model(tk_context *cx, measuring_pass *measuring, tk_text model) {
  const tk_trainer *trainer = measuring->pass.run->trainer;
  TK_TRY(tk_predictor_open(cx, &measuring->predictor, model, trainer->fitting->tokenizers));
  measuring->predictor.encoder.refuses_floats = false;
  TK_TRY(tk_array_grow(cx, &measuring->curvature, trainer->objective.outputs * sizeof(double)));
  TK_TRY(tk_run_training_pass(cx, &measuring->pass));
  return measure_waiting_rows(cx, measuring);
}

tk_status tk_pass_to_measure(tk_context *cx, tk_training_run *run, const tk_training_run *whole,
                             tk_text model, tk_weighted_loss *sum) {
  measuring_pass *measuring = tk_new(cx, sizeof *measuring);
  if (!measuring)
    return TK_NO_MEMORY;
  measuring->pass = (tk_training_pass){run, .visit = measure_row};
  measuring->class_weights = whole->examples.class_weights;
  measuring->sum = sum;
  tk_status status = measure_model(cx, measuring, model);
  tk_predictor_close(cx, &measuring->predictor);
  tk_array_free(cx, &measuring->curvature);
  tk_delete(cx, measuring);
  return status;
}
