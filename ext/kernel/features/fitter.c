/* Hands each column of a chunk to its kind, and at the end assembles what they learned. */
#include "learners.h"
#include "number_reader.h"
#include "record.h"
#include "vector_labels.h"

static tk_status check_fit_width(tk_context *cx, uint64_t width) {
  if (width <= TK_MAX_FIT_WIDTH)
    return TK_OK;
  return TK_FAIL(cx, "a fit's width must be at most %d, not %" PRIu64, TK_MAX_FIT_WIDTH, width);
}

tk_status tk_learner_set_width(tk_context *cx, tk_learner *learner, uint64_t width) {
  TK_TRY(check_fit_width(cx, width));
  learner->record.width = (uint32_t)width;
  return TK_OK;
}

static tk_status open_old_column(tk_context *cx, tk_fitter *fitter, size_t position,
                                 tk_learner *learner) {
  tk_fit old;
  TK_TRY(tk_fit_open(cx, fitter->options.old_fit, &old));
  if (old.header->columns != fitter->spec.count)
    return TK_FAIL_DAMAGED_FIT(cx, "spec");
  fitter->options.needs_record |= old.header->needs_record;
  TK_TRY(tk_fit_open_column(cx, old, position, &learner->old));
  return learner->old.kind == learner->item->kind ? TK_OK : TK_FAIL_DAMAGED_FIT(cx, "spec");
}

static tk_status start_learner(tk_context *cx, tk_fitter *fitter, size_t position) {
  tk_learner *learner = &fitter->learners[position];
  const tk_kind *kind = learner->item->kind;
  learner->options = &learner->item->options;
  learner->fitting = &fitter->options;
  learner->writing = learner->item->writing;
  learner->label = fitter->spec.label < 0 ? NULL : &fitter->learners[fitter->spec.label];
  learner->record.variant = (uint8_t)learner->item->case_rule;
  if (kind->takes_categories && kind->role == TK_ROLE_INPUT &&
      !fitter->options.rules->compares_bytes)
    TK_TRY(tk_add_marker_keys(cx, &tk_spec_item_at(&fitter->spec, position)->markers,
                              learner->item->case_rule));
  if (fitter->options.makes_part && kind->state_size && !kind->write_part)
    return TK_FAIL(cx,
                   "%s does not merge, so it has no part; fit all of its rows at once with tfit",
                   kind->name);
  if (fitter->options.old_fit.size)
    TK_TRY(open_old_column(cx, fitter, position, learner));
  if (kind->state_size && !(learner->state = tk_new(cx, kind->state_size)))
    return TK_NO_MEMORY;
  return kind->start ? kind->start(cx, learner) : TK_OK;
}

tk_status tk_fitter_of_spec(tk_context *cx, tk_text spec, const tk_fitter_options *options,
                            tk_fitter **fitter) {
  tk_fitter *made = *fitter = tk_new(cx, sizeof *made);
  uint64_t hashed_width = 0;
  if (!made)
    return TK_NO_MEMORY;
  made->options = *options;
  if (!options->rules)
    made->options.rules = tk_rules_of_fit(TK_FIT_VERSION);
  TK_TRY(tk_spec_parse(cx, spec, &made->spec));
  if (made->spec.has_star)
    return TK_FAIL(cx, "* needs a source to take the columns from; write SELECT fit FROM "
                       "tfit('source', 'spec'), whose spec tensor_fit_spec gives in full");
  made->learners = tk_new(cx, made->spec.count * sizeof *made->learners);
  if (!made->learners)
    return TK_NO_MEMORY;
  for (size_t i = 0; i < made->spec.count; i++) {
    tk_learner *learner = &made->learners[i];
    learner->item = tk_spec_item_at(&made->spec, i);
    tk_status status = start_learner(cx, made, i);
    TK_TRY(TK_IN_LEARNER(cx, status, learner));
    hashed_width += learner->item->kind->sparse ? learner->record.buckets : 0;
  }
  return check_fit_width(cx, hashed_width);
}

void tk_fitter_refuse_vast_numbers(tk_fitter *fitter) {
  for (size_t i = 0; i < fitter->spec.count; i++)
    fitter->learners[i].refuses_vast = true;
}

bool tk_fitter_met_missing_word(const tk_fitter *fitter) {
  return fitter->met_missing_word;
}

bool tk_fitter_has_rows(const tk_fitter *fitter) {
  return fitter->has_rows;
}

/* Reading would leave it as it is. No missing word starts with a digit. */
TK_INLINE bool is_plain_label(const tk_fit_column *column, tk_value label) {
  if (column->markers.size)
    return false;
  if (label.type != TK_STRING)
    return label.type == TK_INTEGER || (label.type == TK_REAL && !isnan(label.real));
  return label.text.size > 0 && tk_is_digit(label.text.bytes[0]) && !column->writing->decimal &&
         !column->writing->forgives;
}

/* The kinds get the labels as they are read, so that a written number is a number. */
static tk_status select_labeled_rows(tk_context *cx, tk_fitter *fitter, const tk_chunk *chunk,
                                     tk_learning_rows *rows, tk_place *place) {
  tk_fit_column column = tk_item_column(tk_spec_label(&fitter->spec));
  tk_chunk read;
  TK_TRY(tk_array_grow(cx, &fitter->labeled_rows, chunk->count * sizeof(uint32_t)));
  TK_TRY(tk_array_grow(cx, &fitter->label_room, tk_chunk_bytes(1, chunk->count)));
  tk_chunk_lay_out(&read, 1, chunk->count, fitter->label_room.data);
  read.columns->type = TK_MIXED;
  uint32_t *labeled = fitter->labeled_rows.data;
  *rows = (tk_learning_rows){.labels = read.columns, .rows = labeled};
  for (*place = (tk_place){0, -1}; place->row < chunk->count; place->row++) {
    tk_value label = tk_chunk_value(chunk, fitter->spec.label, place->row);
    if (!is_plain_label(&column, label)) {
      TK_TRY(tk_read_label(cx, &column, &label));
      fitter->met_missing_word |=
          label.type == TK_STRING && tk_is_missing_word(tk_text_trim_unicode(label.text));
    }
    tk_column_set(read.columns, place->row, label);
    if (label.type != TK_NULL)
      labeled[rows->count++] = (uint32_t)place->row;
  }
  return TK_OK;
}

static tk_status learn_fit_column(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  const tk_kind *kind = learner->item->kind;
  if (!tk_keeps_vector_labels(kind, learner->fitting->rules))
    return kind->learn(cx, learner, rows);
  tk_chunk_builder aligned = {.chunk.width = 1};
  tk_status status = tk_learn_vector_labels(cx, learner, rows, &aligned);
  if (status == TK_OK) {
    rows->at = 0;
    status = kind->learn(cx, learner, rows);
  }
  tk_chunk_builder_free(cx, &aligned);
  return status;
}

tk_status tk_fitter_add_chunk(tk_context *cx, tk_fitter *fitter, const tk_chunk *chunk,
                              tk_place *place) {
  tk_learning_rows rows = {.count = chunk->count};
  assert((size_t)chunk->width >= fitter->spec.count);
  fitter->has_rows = true;
  if (fitter->spec.label >= 0)
    TK_TRY(select_labeled_rows(cx, fitter, chunk, &rows, place));
  for (size_t i = 0; rows.count && i < fitter->spec.count; i++) {
    tk_learner *learner = &fitter->learners[i];
    rows.values = &chunk->columns[i];
    rows.at = 0;
    tk_status status = learn_fit_column(cx, learner, &rows);
    if (status != TK_OK) {
      rows.at = tk_min_size(rows.at, rows.count - 1);
      *place = (tk_place){tk_learning_row(&rows), -1};
      return TK_IN_LEARNER(cx, status, learner);
    }
    learner->rows += (int64_t)rows.count;
  }
  fitter->rows += (int64_t)rows.count;
  return tk_tick(cx, 16 * chunk->count * fitter->spec.count);
}

static tk_status read_record_row(tk_context *cx, tk_fitter *fitter, tk_text record, tk_value *row) {
  tk_fields fields;
  TK_TRY(tk_record_open(cx, record, &fitter->fields, &fields));
  for (size_t i = 0; i < fitter->spec.count; i++) {
    const tk_spec_item *item = tk_spec_item_at(&fitter->spec, i);
    TK_TRY(tk_fields_find(cx, &fields, tk_buffer_text(&item->name),
                          item->kind->role != TK_ROLE_IGNORED, &row[i]));
  }
  return TK_OK;
}

tk_status tk_fitter_add_row(tk_context *cx, tk_fitter *fitter, const tk_value *row, size_t count) {
  size_t width = fitter->spec.count;
  TK_TRY(tk_array_grow(cx, &fitter->row,
                       width * (sizeof(tk_value) + sizeof(tk_lone_value) + sizeof(tk_column))));
  tk_value *values = fitter->row.data;
  tk_lone_value *lone = (tk_lone_value *)(values + width);
  if (count == 1 && tk_is_record(row)) {
    TK_TRY(read_record_row(cx, fitter, row->text, values));
    row = values;
  } else if (count != width) {
    return TK_FAIL(cx, "expected %zu value%s, one for each column of the spec, not %zu", width,
                   width == 1 ? "" : "s", count);
  }
  bool is_taken = false;
  if (fitter->watch.seen != TK_LABELS_SETTLED)
    TK_TRY(tk_watch_label(cx, fitter, row, &is_taken));
  if (is_taken)
    return TK_OK;
  tk_chunk chunk = tk_chunk_of_row(row, (int)width, (tk_column *)(lone + width), lone);
  return tk_fitter_add_chunk(cx, fitter, &chunk, &(tk_place){0});
}

static void free_learner_state(tk_context *cx, tk_learner *learner) {
  if (learner->state && learner->item->kind->release)
    learner->item->kind->release(cx, learner->state);
  tk_delete(cx, learner->state);
  learner->state = NULL;
}

/* Completes the column's record, and adds the column to the header's size and width. */
static tk_status finish_learner(tk_context *cx, tk_learner *learner, tk_fit_header *header) {
  const tk_spec_item *item = learner->item;
  const tk_kind *kind = item->kind;
  tk_column_record *record = &learner->record;
  if (kind->finish)
    TK_TRY(kind->finish(cx, learner));
  free_learner_state(cx, learner);
  assert(learner->entries.size == record->entries * kind->entry_size);
  assert(learner->parameters.size >= kind->parameters_size);
  record->has_writing = !tk_writing_is_plain(&learner->writing);
  if (record->has_writing)
    TK_TRY(tk_buffer_append(cx, &learner->parameters, &learner->writing, sizeof learner->writing));
  record->kind = kind->code;
  record->offset = header->width;
  record->body = header->size;
  record->name_size = (uint32_t)item->name.size;
  record->markers_size = (uint32_t)item->markers.size;
  record->text_size = (uint32_t)learner->text.size;
  record->slots = kind->has_words ? record->entries + record->entries / 2 + 1 : 0;
  record->parameters_size = (uint32_t)learner->parameters.size;
  record->item_size = (uint32_t)item->text.size;
  uint64_t end = tk_lay_out_column(record, kind, learner->fitting->rules).end;
  TK_TRY(check_fit_width(cx, (uint64_t)header->width + record->width));
  TK_TRY(tk_check_value_size(cx, tk_size_of_count(end)));
  header->width += record->width;
  header->size = (uint32_t)end;
  header->sparse |= kind->sparse;
  return TK_OK;
}

static void copy_fit_section(char *fit, uint64_t at, const tk_buffer *section) {
  memcpy(fit + at, tk_buffer_text(section).bytes, section->size);
}

static tk_status write_fit_column(tk_context *cx, tk_learner *learner, char *fit) {
  const tk_spec_item *item = learner->item;
  tk_column_layout at = tk_lay_out_column(&learner->record, item->kind, learner->fitting->rules);
  copy_fit_section(fit, learner->record.body, &item->name);
  copy_fit_section(fit, at.markers, &item->markers);
  copy_fit_section(fit, at.entries, &learner->entries);
  copy_fit_section(fit, at.ends, &learner->ends);
  copy_fit_section(fit, at.text, &learner->text);
  copy_fit_section(fit, at.parameters, &learner->parameters);
  copy_fit_section(fit, at.item, &item->text);
  return item->kind->has_words ? tk_index_words(cx, fit, at, &learner->record) : TK_OK;
}

tk_status tk_fitter_finish(tk_context *cx, tk_fitter *fitter, tk_buffer *out) {
  TK_TRY(tk_settle_labels_as_classes(cx, fitter));
  size_t count = fitter->spec.count;
  tk_fit_header header = {.version = fitter->options.rules->version,
                          .needs_record = fitter->options.needs_record,
                          .size = (uint32_t)(sizeof header + count * sizeof(tk_column_record)),
                          .columns = (uint32_t)count,
                          .rows = (uint64_t)fitter->rows};
  assert(!fitter->options.makes_part);
  memcpy(header.signature, TK_FIT_SIGNATURE, TK_SIGNATURE_SIZE);
  if (fitter->spec.label >= 0 && fitter->rows == 0)
    return TK_FAIL(cx, "no row has a label: column %s is missing in all of them",
                   tk_quote_text(tk_buffer_text(&tk_spec_label(&fitter->spec)->name)).text);
  for (size_t i = 0; i < count; i++) {
    tk_status status = finish_learner(cx, &fitter->learners[i], &header);
    TK_TRY(TK_IN_LEARNER(cx, status, &fitter->learners[i]));
  }
  char *fit;
  out->size = 0;
  TK_TRY(tk_buffer_extend(cx, out, header.size, &fit));
  memset(fit, 0, header.size);
  *(tk_fit_header *)fit = header;
  for (size_t i = 0; i < count; i++) {
    TK_TRY(write_fit_column(cx, &fitter->learners[i], fit));
    ((tk_column_record *)(fit + sizeof header))[i] = fitter->learners[i].record;
  }
  return TK_OK;
}

void tk_fitter_free(tk_context *cx, tk_fitter *fitter) {
  if (!fitter)
    return;
  for (size_t i = 0; fitter->learners && i < fitter->spec.count; i++) {
    tk_learner *learner = &fitter->learners[i];
    free_learner_state(cx, learner);
    tk_buffer_free(cx, &learner->entries);
    tk_buffer_free(cx, &learner->ends);
    tk_buffer_free(cx, &learner->text);
    tk_buffer_free(cx, &learner->parameters);
    tk_buffer_free(cx, &learner->name_ends);
    tk_buffer_free(cx, &learner->names);
  }
  tk_delete(cx, fitter->learners);
  tk_array_free(cx, &fitter->labeled_rows);
  tk_array_free(cx, &fitter->label_room);
  tk_chunk_builder_free(cx, &fitter->watch.held);
  tk_array_free(cx, &fitter->row);
  tk_array_free(cx, &fitter->fields);
  tk_spec_free(cx, &fitter->spec);
  tk_delete(cx, fitter);
}
