/* All passes walk the labeled rows in the same way, so they agree on each row's fold. */
#include "passes.h"

#include "../features/kind.h"
#include "../keys/hash.h"
#include "../syntax/dates.h"

/* Gives the present row's value, or NULL if no such column is named. */
static const tk_value *option_column_value(const tk_trainer *trainer, tk_option_column column) {
  const tk_value *value = (const tk_value *)trainer->row.data + trainer->spec->count;
  for (tk_option_column earlier = 0; earlier < column; earlier++)
    value += trainer->options->columns[earlier].type != TK_NULL;
  return trainer->options->columns[column].type == TK_NULL ? NULL : value;
}

/* Values that are one category are one group, and so are all that are missing. */
static tk_status read_group_key(tk_context *cx, tk_training_pass *pass, const tk_value *group) {
  tk_phrase digits;
  tk_text text = group->type == TK_BLOB ? group->text : tk_text_of("");
  if (group->type != TK_NULL && group->type != TK_BLOB) {
    text = tk_category_text(group, &digits);
    TK_TRY(tk_canonical_category(cx, &text, &pass->group_text));
  }
  pass->keys[TK_BY_GROUP] = (int64_t)(XXH3_64bits(text.bytes, text.size) >> 1);
  return TK_OK;
}

/* A column that the spec takes as dates is read in that item's way. */
static tk_status read_time_key(tk_context *cx, tk_training_pass *pass, const tk_value *value) {
  const tk_spec_item *item = pass->run->trainer->time_item;
  tk_row_time time;
  tk_date date;
  bool is_date = false;
  if (item) {
    tk_value format = tk_options_value(&item->options, "format");
    TK_TRY(tk_read_written_date(cx, &item->writing,
                                format.type == TK_NULL ? tk_text_of("") : format.text, value, &date,
                                &is_date));
  }
  if (!is_date)
    TK_TRY(tk_read_row_time(cx, &pass->times, item ? tk_null() : *value, &time));
  pass->keys[TK_BY_TIME] = tk_ordinal_of((is_date ? date.seconds : tk_row_time_real(&time)) + 0.0);
  return TK_OK;
}

static tk_status read_holdout_keys(tk_context *cx, tk_training_pass *pass) {
  const tk_value *group = option_column_value(pass->run->trainer, TK_GROUP_COLUMN);
  const tk_value *time = option_column_value(pass->run->trainer, TK_TIME_COLUMN);
  if (group)
    TK_TRY(read_group_key(cx, pass, group));
  tk_status status = time ? read_time_key(cx, pass, time) : TK_OK;
  return TK_AT(cx, status, "time");
}

static tk_status visit_labeled_rows(tk_context *cx, void *state, const tk_chunk *chunk,
                                    tk_place *place) {
  tk_training_pass *pass = state;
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

static tk_status scan_for_pass(tk_context *cx, tk_training_pass *pass, tk_sink add) {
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

tk_status tk_run_training_pass(tk_context *cx, tk_training_pass *pass) {
  return scan_for_pass(cx, pass, visit_labeled_rows);
}

/* A missing weight is 0, as in tmean. */
tk_status tk_read_target_and_weight(tk_context *cx, const tk_trainer *trainer,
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

const tk_value *tk_gather_inputs(const tk_training_run *run) {
  tk_value *row = run->trainer->row.data;
  for (size_t item = 0, input = 0; input < run->encoder.input_count; item++)
    if (tk_spec_item_at(run->trainer->spec, item)->kind->role == TK_ROLE_INPUT)
      row[input++] = row[item];
  return row;
}

typedef struct fitting_pass {
  tk_training_pass pass;
  tk_fitter *fitter;
  tk_key_counts counts[TK_HOLDOUT_KEYS];
  int64_t rows;
} fitting_pass;

/* Without a fold the fitter takes whole chunks, which is quicker. */
static tk_status fit_training_row(tk_context *cx, tk_training_pass *pass) {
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
  TK_TRY(scan_for_pass(cx, &fitting->pass, whole ? fit_whole_chunk : visit_labeled_rows));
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

void tk_training_run_free(tk_context *cx, tk_training_run *run) {
  tk_encoder_close(cx, &run->encoder);
  tk_buffer_free(cx, &run->fit);
  tk_holdout_free(cx, &run->trials);
  tk_array_free(cx, &run->class_totals);
  tk_array_free(cx, &run->class_weights);
}
