/* All passes walk the labeled rows in the same way, so they agree on each row's fold. */
#include "passes.h"

#include "../features/kind.h"

typedef struct training_pass training_pass;

struct training_pass {
  tk_trainer *trainer;
  tk_training_run *run;
  /* Takes trainer->row, which has a label. `held` says that it is in the run's fold. */
  tk_status (*visit)(tk_context *cx, training_pass *pass, bool held);
  int64_t labeled;    /* rows so far */
  int64_t source_row; /* the present one, from 1 */

  tk_fitter *fitter;
  const tk_training_run *whole;
  tk_weighted_loss *sum;
  tk_array margins;
};

static tk_status visit_labeled_rows(tk_context *cx, void *state, const tk_chunk *chunk,
                                    tk_place *place) {
  training_pass *pass = state;
  const tk_trainer *trainer = pass->trainer;
  tk_fit_column label = tk_item_column(tk_spec_label(trainer->spec));
  int64_t fold = pass->run->fold;
  tk_value *row = trainer->row.data;
  for (place->row = 0, place->column = -1; place->row < chunk->count; place->row++) {
    tk_chunk_row(chunk, place->row, chunk->width, row);
    TK_TRY(tk_read_label(cx, &label, &row[trainer->spec->label]));
    if (row[trainer->spec->label].type == TK_NULL)
      continue;
    pass->source_row = chunk->first_row + (int64_t)place->row + 1;
    TK_TRY(pass->visit(cx, pass,
                       fold != TK_NO_FOLD && pass->labeled % trainer->options->folds == fold));
    pass->labeled++;
  }
  return tk_tick(cx, 16 * chunk->count * (size_t)chunk->width);
}

static tk_status run_training_pass(tk_context *cx, training_pass *pass, tk_sink add) {
  const tk_trainer *trainer = pass->trainer;
  TK_TRY(trainer->source.scan(trainer->source.user, add, pass));
  if (pass->labeled != trainer->labels.rows)
    return TK_FAIL(cx,
                   "the source gave %" PRId64 " labeled rows and then %" PRId64
                   "; training reads it several times, so copy its rows to a table",
                   trainer->labels.rows, pass->labeled);
  return TK_OK;
}

static tk_status gather_label(tk_context *cx, training_pass *pass, bool held) {
  tk_trainer *trainer = pass->trainer;
  (void)held;
  return tk_labels_add(cx, &trainer->labels, (tk_value *)trainer->row.data + trainer->spec->label,
                       pass->source_row);
}

static tk_status fit_whole_chunk(tk_context *cx, void *state, const tk_chunk *chunk,
                                 tk_place *place) {
  training_pass *pass = state;
  TK_TRY(tk_fitter_add_chunk(cx, pass->fitter, chunk, place));
  return visit_labeled_rows(cx, state, chunk, place);
}

static tk_status fit_row_outside_fold(tk_context *cx, training_pass *pass, bool held) {
  const tk_trainer *trainer = pass->trainer;
  return held ? TK_OK
              : tk_fitter_add_row(cx, pass->fitter, trainer->row.data, trainer->spec->count);
}

tk_status tk_pass_to_fit(tk_context *cx, tk_trainer *trainer, tk_training_run *run) {
  bool whole = run->fold == TK_NO_FOLD;
  training_pass pass = {trainer, run, .visit = whole ? gather_label : fit_row_outside_fold};
  tk_status status =
      tk_fitter_of_spec(cx, tk_buffer_text(&trainer->spec_text), trainer->fitting, &pass.fitter);
  if (status == TK_OK)
    status = run_training_pass(cx, &pass, whole ? fit_whole_chunk : visit_labeled_rows);
  if (status == TK_OK && pass.labeled == 0)
    status = TK_FAIL(cx, "the source has no row with a label");
  if (status == TK_OK)
    status = tk_fitter_finish(cx, pass.fitter, &run->fit);
  tk_fitter_free(cx, pass.fitter);
  return status;
}

/* A missing weight is 0, as in tmean. */
static tk_status read_row_weight(tk_context *cx, const tk_trainer *trainer, double *weight) {
  tk_value number = tk_integer(1);
  if (trainer->options->weight.type != TK_NULL) {
    const tk_value *row = trainer->row.data;
    tk_status status = tk_read_data_number(cx, row[trainer->spec->count], &number);
    TK_TRY(TK_AT(cx, status, "weight"));
  }
  *weight = number.type == TK_NULL ? 0 : tk_number_real(number);
  return number.type == TK_NULL ? TK_OK : tk_check_weight(cx, number);
}

static tk_status fail_for_feature(tk_context *cx, const tk_encoder *encoder, tk_feature feature) {
  const tk_fit_column *column = encoder->inputs;
  while (feature.position >= (int64_t)column->record->offset + column->record->width)
    column++;
  if (isnan(feature.value))
    return TK_FAIL(cx,
                   "column %s has a missing value, which a linear model cannot take; give it the "
                   "option fill, such as fill=median, or make it onehot",
                   tk_quote_text(column->name).text);
  return TK_FAIL(cx,
                 "column %s has a value that is infinite as a float32; scale it, or name it "
                 "with the option missing",
                 tk_quote_text(column->name).text);
}

/* Leaves the row's features in the encoder. It overwrites the row. */
static tk_status encode_example(tk_context *cx, training_pass *pass, double *target,
                                double *weight) {
  const tk_trainer *trainer = pass->trainer;
  tk_encoder *encoder = &pass->run->encoder;
  tk_value *row = trainer->row.data;
  TK_TRY(read_row_weight(cx, trainer, weight));
  TK_TRY(tk_labels_target(cx, &trainer->labels, &row[trainer->spec->label], target));
  *target = *target / trainer->unit - trainer->offset / trainer->unit;
  for (size_t item = 0, input = 0; input < encoder->input_count; item++)
    if (tk_spec_item_at(trainer->spec, item)->kind->role == TK_ROLE_INPUT)
      row[input++] = row[item];
  TK_TRY(tk_encode_row(cx, encoder, row));
  for (size_t i = 0; i < encoder->count; i++)
    if (!isfinite(encoder->features[i].value))
      return fail_for_feature(cx, encoder, encoder->features[i]);
  return TK_OK;
}

static size_t class_of_target(const tk_trainer *trainer, double target) {
  return trainer->labels.class_count ? (size_t)target : 0;
}

static tk_status add_matrix_row(tk_context *cx, training_pass *pass, bool held) {
  tk_training_run *run = pass->run;
  double target, weight;
  if (held)
    return TK_OK;
  TK_TRY(encode_example(cx, pass, &target, &weight));
  run->encoder.training_row++;
  tk_class_total *total =
      (tk_class_total *)run->class_totals.data + class_of_target(pass->trainer, target);
  total->rows++;
  total->weight += weight;
  return weight == 0 ? TK_OK
                     : tk_matrix_add(cx, &run->matrix, run->encoder.features, run->encoder.count,
                                     target, weight);
}

tk_status tk_pass_to_matrix(tk_context *cx, tk_trainer *trainer, tk_training_run *run) {
  training_pass pass = {trainer, run, .visit = add_matrix_row};
  run->encoder.training_row = 0;
  TK_TRY(tk_matrix_start(cx, &run->matrix, run->encoder.fit.header->width));
  return run_training_pass(cx, &pass, visit_labeled_rows);
}

double tk_class_weight(const tk_trainer *trainer, const tk_training_run *run, size_t class_number) {
  const tk_class_total *totals = run->class_totals.data;
  if (!trainer->options->balanced)
    return 1;
  return (double)run->encoder.fit.header->rows /
         ((double)trainer->labels.class_count * (double)totals[class_number].rows);
}

static tk_status measure_held_row(tk_context *cx, training_pass *pass, bool held) {
  const tk_solution *solution = &pass->run->solution;
  const tk_encoder *encoder = &pass->run->encoder;
  double target, weight, *margins = pass->margins.data;
  if (!held)
    return TK_OK;
  TK_TRY(encode_example(cx, pass, &target, &weight));
  for (size_t k = 0; k < solution->outputs; k++) {
    const double *coefficients = solution->coefficients + k * pass->run->matrix.features;
    margins[k] = solution->intercepts[k];
    for (size_t i = 0; i < encoder->count; i++)
      margins[k] += coefficients[encoder->features[i].position] * encoder->features[i].value;
  }
  weight *= tk_class_weight(pass->trainer, pass->whole, class_of_target(pass->trainer, target));
  pass->sum->weight += weight;
  pass->sum->loss += weight * tk_row_loss(solution->loss, solution->outputs, target, margins,
                                          margins + solution->outputs);
  return tk_tick(cx, solution->outputs * encoder->count);
}

tk_status tk_pass_to_measure(tk_context *cx, tk_trainer *trainer, tk_training_run *run,
                             const tk_training_run *whole, tk_weighted_loss *sum) {
  training_pass pass = {trainer, run, measure_held_row, .whole = whole, .sum = sum};
  run->encoder.training_row = TK_NOT_TRAINING;
  TK_TRY(tk_array_grow(cx, &pass.margins, 2 * run->solution.outputs * sizeof(double)));
  tk_status status = run_training_pass(cx, &pass, visit_labeled_rows);
  tk_array_free(cx, &pass.margins);
  return status;
}
