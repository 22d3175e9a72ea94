/* The passes that give a learner its examples. */
#include "passes.h"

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
  tk_training_pass pass;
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
  TK_TRY(tk_encode_row(cx, &run->encoder, tk_gather_inputs(run)));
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
static tk_status give_example(tk_context *cx, tk_training_pass *pass) {
  example_pass *giving = (example_pass *)pass;
  tk_training_run *run = pass->run;
  tk_training_example example = {0};
  if (pass->role != TK_TRAINS)
    return TK_OK;
  TK_TRY(tk_read_target_and_weight(cx, run->trainer, &example));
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
  tk_status status = tk_run_training_pass(cx, &giving.pass);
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
  TK_TRY(tk_array_resize_short(cx, &run->class_totals, classes, sizeof(class_total)));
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
