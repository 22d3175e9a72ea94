/* All passes walk the labeled rows in the same way, so they agree on each row's fold. */
#include "passes.h"

#include "../features/kind.h"
#include "../keys/hash.h"
#include "../models/predictor.h"
#include "../rows/row_time.h"

typedef struct training_pass training_pass;

/* Each kind of pass has one of these as its first member. */
struct training_pass {
  tk_training_run *run;
  /* Takes trainer->row, which has a label, and `role` in the run's fold. */
  tk_status (*visit)(tk_context *cx, training_pass *pass);
  tk_holdout_role role;
  int64_t labeled;    /* This counts the rows so far. */
  int64_t source_row; /* This is the present one, from 1. */
  int64_t keys[TK_HOLDOUT_KEYS];
  tk_time_reader times;
  tk_array group_text;
};

/* Gives the present row's value, or NULL if no such column is named. */
static const tk_value *option_column_value(const tk_trainer *trainer, tk_option_column column) {
  const tk_value *value = (const tk_value *)trainer->row.data + trainer->spec->count;
  for (tk_option_column earlier = 0; earlier < column; earlier++)
    value += trainer->options->columns[earlier].type != TK_NULL;
  return trainer->options->columns[column].type == TK_NULL ? NULL : value;
}

/* Values that are one category are one group, and so are all that are missing. */
static tk_status read_group_key(tk_context *cx, training_pass *pass, const tk_value *group) {
  tk_phrase digits;
  tk_text text = group->type == TK_BLOB ? group->text : tk_text_of("");
  if (group->type != TK_NULL && group->type != TK_BLOB) {
    text = tk_category_text(group, &digits);
    TK_TRY(tk_canonical_category(cx, &text, &pass->group_text));
  }
  pass->keys[TK_BY_GROUP] = (int64_t)(XXH3_64bits(text.bytes, text.size) >> 1);
  return TK_OK;
}

static tk_status read_holdout_keys(tk_context *cx, training_pass *pass) {
  const tk_value *group = option_column_value(pass->run->trainer, TK_GROUP_COLUMN);
  const tk_value *value = option_column_value(pass->run->trainer, TK_TIME_COLUMN);
  tk_row_time time;
  if (group)
    TK_TRY(read_group_key(cx, pass, group));
  if (!value)
    return TK_OK;
  tk_status status = tk_read_row_time(cx, &pass->times, *value, &time);
  TK_TRY(TK_AT(cx, status, "time"));
  pass->keys[TK_BY_TIME] = tk_ordinal_of(tk_row_time_real(&time) + 0.0);
  return TK_OK;
}

static tk_status visit_labeled_rows(tk_context *cx, void *state, const tk_chunk *chunk,
                                    tk_place *place) {
  training_pass *pass = state;
  const tk_trainer *trainer = pass->run->trainer;
  tk_fit_column label = tk_item_column(tk_spec_label(trainer->spec));
  tk_value *row = trainer->row.data;
  for (place->row = 0, place->column = -1; place->row < chunk->count; place->row++) {
    tk_chunk_row(chunk, place->row, chunk->width, row);
    TK_TRY(tk_read_label(cx, &label, &row[trainer->spec->label]));
    if (row[trainer->spec->label].type == TK_NULL)
      continue;
    pass->source_row = chunk->first_row + (int64_t)place->row + 1;
    TK_TRY(read_holdout_keys(cx, pass));
    pass->role = pass->run->fold == TK_NO_FOLD
                     ? TK_TRAINS
                     : tk_role_in_fold(&trainer->folds, pass->labeled, pass->keys, pass->run->fold);
    TK_TRY(pass->visit(cx, pass));
    pass->labeled++;
  }
  return tk_tick(cx, 16 * chunk->count * (size_t)chunk->width);
}

static tk_status run_training_pass(tk_context *cx, training_pass *pass, tk_sink add) {
  const tk_trainer *trainer = pass->run->trainer;
  tk_status status = trainer->source.scan(trainer->source.user, add, pass);
  tk_array_free(cx, &pass->group_text);
  TK_TRY(status);
  if (pass->labeled != trainer->labels.rows)
    return TK_FAIL(cx,
                   "the source gave %" PRId64 " labeled rows and then %" PRId64
                   "; training reads it several times, so copy its rows to a table",
                   trainer->labels.rows, pass->labeled);
  return TK_OK;
}

typedef struct fitting_pass {
  training_pass pass;
  tk_fitter *fitter;
  tk_key_counts counts[TK_HOLDOUT_KEYS];
  int64_t rows;
} fitting_pass;

/* Without a fold the fitter takes whole chunks, which is quicker. */
static tk_status fit_training_row(tk_context *cx, training_pass *pass) {
  fitting_pass *fitting = (fitting_pass *)pass;
  tk_trainer *trainer = pass->run->trainer;
  const tk_value *row = trainer->row.data;
  if (pass->role != TK_TRAINS)
    return TK_OK;
  fitting->rows++;
  if (option_column_value(trainer, TK_GROUP_COLUMN))
    TK_TRY(tk_key_counts_add(cx, &fitting->counts[TK_BY_GROUP], pass->keys[TK_BY_GROUP]));
  if (option_column_value(trainer, TK_TIME_COLUMN))
    TK_TRY(tk_key_counts_add(cx, &fitting->counts[TK_BY_TIME], pass->keys[TK_BY_TIME]));
  return pass->run->fold == TK_NO_FOLD
             ? tk_labels_add(cx, &trainer->labels, &row[trainer->spec->label], pass->source_row)
             : tk_fitter_add_row(cx, fitting->fitter, row, trainer->spec->count);
}

static tk_status fit_whole_chunk(tk_context *cx, void *state, const tk_chunk *chunk,
                                 tk_place *place) {
  TK_TRY(tk_fitter_add_chunk(cx, ((fitting_pass *)state)->fitter, chunk, place));
  return visit_labeled_rows(cx, state, chunk, place);
}

static tk_status fit_training_rows(tk_context *cx, fitting_pass *fitting) {
  tk_training_run *run = fitting->pass.run;
  tk_trainer *trainer = run->trainer;
  bool whole = run->fold == TK_NO_FOLD;
  TK_TRY(tk_fitter_of_spec(cx, tk_buffer_text(&trainer->spec_text), trainer->fitting,
                           &fitting->fitter));
  if (whole && trainer->options->learner != &tk_tree_learner)
    tk_fitter_refuse_vast_numbers(fitting->fitter);
  TK_TRY(run_training_pass(cx, &fitting->pass, whole ? fit_whole_chunk : visit_labeled_rows));
  if (fitting->rows == 0)
    return TK_FAIL(cx, whole ? "the source has no row with a label"
                             : "no row is both earlier and of another group");
  TK_TRY(tk_fitter_finish(cx, fitting->fitter, &run->fit));
  if (whole && trainer->options->folds)
    TK_TRY(tk_holdout_cut(cx, &trainer->folds, trainer->options->folds, fitting->counts));
  return tk_holdout_cut_trials(cx, &run->trials, fitting->counts);
}

tk_status tk_pass_to_fit(tk_context *cx, tk_training_run *run) {
  fitting_pass fitting = {.pass = {run, .visit = fit_training_row}};
  tk_status status = fit_training_rows(cx, &fitting);
  tk_fitter_free(cx, fitting.fitter);
  for (int key = 0; key < TK_HOLDOUT_KEYS; key++)
    tk_tally_free(cx, &fitting.counts[key].tally);
  return status;
}

/* A missing weight is 0, as in tmean. */
static tk_status read_target_and_weight(tk_context *cx, const tk_trainer *trainer,
                                        tk_training_example *example) {
  const tk_value *row = trainer->row.data, *value = option_column_value(trainer, TK_WEIGHT_COLUMN);
  tk_value number = tk_integer(1);
  tk_status status = value ? tk_read_data_number(cx, *value, &number) : TK_OK;
  TK_TRY(TK_AT(cx, status, "weight"));
  if (number.type != TK_NULL)
    TK_TRY(tk_check_weight(cx, number));
  example->weight = number.type == TK_NULL ? 0 : tk_number_real(number);
  TK_TRY(tk_labels_target(cx, &trainer->labels, &row[trainer->spec->label], &example->target));
  example->target = example->target / trainer->unit - trainer->offset / trainer->unit;
  return TK_OK;
}

/* Moves the present row's inputs to its front. */
static const tk_value *gather_inputs(const tk_training_run *run) {
  tk_value *row = run->trainer->row.data;
  for (size_t item = 0, input = 0; input < run->encoder.input_count; item++)
    if (tk_spec_item_at(run->trainer->spec, item)->kind->role == TK_ROLE_INPUT)
      row[input++] = row[item];
  return row;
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

typedef struct class_total {
  int64_t rows, examples;
  double weight;
} class_total;

typedef struct example_pass {
  training_pass pass;
  tk_sampler sampler;
  tk_example_visitor visit;
  void *user;
  tk_array entries;
  int64_t training_rows, examples;
  tk_roles roles; /* These are all that any example has had. */
} example_pass;

static tk_status encode_example(tk_context *cx, tk_training_run *run, tk_array *entries,
                                tk_training_example *example) {
  const tk_encoder *encoder = &run->encoder;
  bool takes_missing = run->trainer->options->learner->takes_missing;
  TK_TRY(tk_encode_row(cx, &run->encoder, gather_inputs(run)));
  TK_TRY(tk_array_grow(cx, entries, encoder->count * (sizeof(double) + sizeof(uint32_t))));
  double *values = entries->data;
  uint32_t *positions = (uint32_t *)(values + encoder->count);
  for (size_t i = 0; i < encoder->count; i++) {
    values[i] = encoder->features[i].value;
    positions[i] = (uint32_t)encoder->features[i].position;
    if (!takes_missing && !isfinite(values[i]))
      return fail_for_feature(cx, encoder, encoder->features[i]);
  }
  example->count = encoder->count;
  example->values = values;
  example->columns = positions;
  return TK_OK;
}

/* Each class is dealt to the trials on its own, so that all trials have about as much of it. */
static tk_status give_example(tk_context *cx, training_pass *pass) {
  example_pass *giving = (example_pass *)pass;
  tk_training_run *run = pass->run;
  tk_training_example example = {0};
  if (pass->role != TK_TRAINS)
    return TK_OK;
  TK_TRY(read_target_and_weight(cx, run->trainer, &example));
  size_t class_number = run->trainer->labels.class_count ? (size_t)example.target : 0;
  class_total *total = (class_total *)run->class_totals.data + class_number;
  run->encoder.training_row = giving->training_rows++;
  total->rows++;
  total->weight += example.weight;
  if (example.weight == 0)
    return TK_OK;
  giving->examples++;
  if (run->trainer->options->learner->holds_out)
    example.roles = tk_roles_in_trials(
        &run->trials, ((int64_t)class_number << 40) + total->examples++, pass->keys);
  giving->roles.trains |= example.roles.trains;
  giving->roles.judges |= example.roles.judges;
  if (!tk_sampler_takes(&giving->sampler))
    return TK_OK;
  TK_TRY(encode_example(cx, run, &giving->entries, &example));
  return giving->visit(cx, giving->user, &example);
}

/* A class without weight would need an infinite intercept. */
static tk_status weigh_classes(tk_context *cx, tk_training_run *run, const example_pass *giving) {
  const tk_labels *labels = &run->trainer->labels;
  const class_total *totals = run->class_totals.data;
  double *factors = run->class_weights.data, weight = labels->class_count ? 0 : totals->weight;
  if (giving->examples == 0)
    return TK_FAIL(cx, "no row has a weight above 0");
  for (size_t k = 0; k < labels->class_count; k++) {
    if (totals[k].weight == 0)
      return TK_FAIL(cx, "no row%s has the label %s", totals[k].rows ? " with a weight" : "",
                     tk_quote(((const tk_value *)labels->classes.data)[k]).text);
    factors[k] = 1;
    if (run->trainer->options->balanced)
      factors[k] =
          (double)giving->training_rows / ((double)labels->class_count * (double)totals[k].rows);
    weight += factors[k] * totals[k].weight;
  }
  if (isinf(weight))
    return TK_FAIL(cx, "training overflowed: the weights of the rows are too large");
  run->examples.rows = giving->examples;
  run->examples.class_weights = labels->class_count ? factors : NULL;
  run->examples.mean_weight = weight / (double)giving->examples;
  run->examples.trials = giving->roles.trains & giving->roles.judges;
  return TK_OK;
}

static tk_status each_source_example(tk_context *cx, tk_training_set *examples, int64_t wanted,
                                     tk_example_visitor visit, void *user) {
  tk_training_run *run = examples->source;
  example_pass giving = {.pass = {run, .visit = give_example},
                         .sampler = tk_training_set_sampler(examples, wanted),
                         .visit = visit,
                         .user = user};
  memset(run->class_totals.data, 0, run->class_totals.size);
  tk_status status = run_training_pass(cx, &giving.pass, visit_labeled_rows);
  tk_array_free(cx, &giving.entries);
  TK_TRY(status);
  if (examples->rows && giving.examples != examples->rows)
    return TK_FAIL(cx, "the source's weights changed; training reads it several times, so copy its "
                       "rows to a table");
  return weigh_classes(cx, run, &giving);
}

tk_status tk_open_examples(tk_context *cx, tk_training_run *run) {
  const tk_trainer *trainer = run->trainer;
  size_t classes = tk_max_size(trainer->labels.class_count, 1);
  TK_TRY(
      tk_encoder_open(cx, &run->encoder, tk_buffer_text(&run->fit), trainer->fitting->tokenizers));
  TK_TRY(tk_array_resize(cx, &run->class_totals, classes, sizeof(class_total)));
  TK_TRY(tk_array_grow(cx, &run->class_weights, classes * sizeof(double)));
  run->examples = (tk_training_set){.objective = trainer->objective,
                                    .encoder = &run->encoder,
                                    .each = each_source_example,
                                    .source = run};
  if (tk_training_set_width(&run->examples) == 0)
    return TK_FAIL(cx, "the spec gives no feature to learn from; * leaves out columns that are "
                       "empty, constant or identifiers");
  return TK_OK;
}

typedef struct measuring_pass {
  training_pass pass;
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

static tk_status measure_row(tk_context *cx, training_pass *pass) {
  measuring_pass *measuring = (measuring_pass *)pass;
  const tk_feature_batch *batch = &measuring->predictor.batch;
  tk_training_example *row = &measuring->waiting[batch->count];
  if (pass->run->fold != TK_NO_FOLD && pass->role != TK_JUDGES)
    return TK_OK;
  TK_TRY(read_target_and_weight(cx, pass->run->trainer, row));
  if (row->weight == 0)
    return TK_OK;
  if (measuring->class_weights)
    row->weight *= measuring->class_weights[(size_t)row->target];
  TK_TRY(tk_predictor_add_values(cx, &measuring->predictor, gather_inputs(pass->run)));
  bool full = batch->count == TK_BLOCK_ROWS || batch->values.size > cx->memory_limit / 16;
  return full ? measure_waiting_rows(cx, measuring) : TK_OK;
}

static tk_status measure_model(tk_context *cx, measuring_pass *measuring, tk_text model) {
  const tk_trainer *trainer = measuring->pass.run->trainer;
  TK_TRY(tk_predictor_open(cx, &measuring->predictor, model, trainer->fitting->tokenizers));
  measuring->predictor.encoder.refuses_floats = false;
  TK_TRY(tk_array_grow(cx, &measuring->curvature, trainer->objective.outputs * sizeof(double)));
  TK_TRY(run_training_pass(cx, &measuring->pass, visit_labeled_rows));
  return measure_waiting_rows(cx, measuring);
}

tk_status tk_pass_to_measure(tk_context *cx, tk_training_run *run, const tk_training_run *whole,
                             tk_text model, tk_weighted_loss *sum) {
  measuring_pass *measuring = tk_new(cx, sizeof *measuring);
  if (!measuring)
    return TK_NO_MEMORY;
  measuring->pass = (training_pass){run, .visit = measure_row};
  measuring->class_weights = whole->examples.class_weights;
  measuring->sum = sum;
  tk_status status = measure_model(cx, measuring, model);
  tk_predictor_close(cx, &measuring->predictor);
  tk_array_free(cx, &measuring->curvature);
  tk_delete(cx, measuring);
  return status;
}

void tk_training_run_free(tk_context *cx, tk_training_run *run) {
  tk_encoder_close(cx, &run->encoder);
  tk_buffer_free(cx, &run->fit);
  tk_holdout_free(cx, &run->trials);
  tk_array_free(cx, &run->class_totals);
  tk_array_free(cx, &run->class_weights);
}
