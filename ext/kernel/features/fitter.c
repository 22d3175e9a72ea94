/* Hands each row's values to their columns' learners, and assembles the fit. Its size and width are
 * known, and checked, before its bytes are allocated. */
#include "learners.h"

typedef struct fitter_column {
  tk_column_record record;
  union {
    tk_word_learner words;
    tk_number_learner numbers;
  };
} fitter_column;

struct tk_fitter {
  tk_spec spec;
  tk_array columns;
  uint64_t rows;
};

static fitter_column *fitter_column_at(const tk_fitter *fitter, size_t position) {
  return (fitter_column *)fitter->columns.data + position;
}

tk_status tk_fitter_new(tk_context *cx, tk_text spec, tk_fitter **fitter) {
  tk_fitter *made = *fitter = tk_new(cx, sizeof *made);
  if (!made)
    return TK_NO_MEMORY;
  TK_TRY(tk_spec_parse(cx, spec, &made->spec));
  return tk_array_resize(cx, &made->columns, made->spec.count, sizeof(fitter_column));
}

tk_status tk_fitter_add(tk_context *cx, tk_fitter *fitter, const tk_tokenizer *tokenizer,
                        const tk_value *row, size_t count) {
  if (count != fitter->spec.count)
    return TK_FAIL(cx, "expected %zu value%s, one for each column of the spec, not %zu",
                   fitter->spec.count, fitter->spec.count == 1 ? "" : "s", count);
  for (size_t i = 0; i < count; i++) {
    const tk_column_spec *spec = tk_spec_column(&fitter->spec, i);
    fitter_column *column = fitter_column_at(fitter, i);
    bool present = false;
    tk_status status =
        tk_kind_is_numeric(spec->kind)
            ? tk_number_learner_add(cx, &column->numbers, spec, &row[i], &present)
            : tk_word_learner_add(cx, &column->words, spec, tokenizer, &row[i], &present);
    TK_TRY(TK_IN_COLUMN(cx, status, tk_buffer_text(&spec->name)));
    column->record.count += present;
  }
  fitter->rows++;
  return TK_OK;
}

/* Completes the column's record, and adds the column to the header's size and width. */
static tk_status plan_fit_column(tk_context *cx, const tk_column_spec *spec, fitter_column *column,
                                 tk_fit_header *header) {
  tk_column_record *record = &column->record;
  record->kind = (uint8_t)spec->kind;
  record->offset = header->width;
  record->body = header->size;
  record->name_size = (uint32_t)spec->name.size;
  record->markers_size = (uint32_t)spec->markers.size;
  TK_TRY(tk_kind_is_numeric(spec->kind) ? tk_number_learner_plan(cx, &column->numbers, spec, record)
                                        : tk_word_learner_plan(cx, &column->words, spec, record));
  uint64_t width = tk_column_width(record);
  uint64_t end = tk_lay_out_column(record).end;
  TK_TRY(tk_check_fit_width(cx, header->width + width));
  TK_TRY(tk_check_value_size(cx, end));
  record->width = (uint32_t)width;
  header->width += record->width;
  header->size = (uint32_t)end;
  header->sparse |= tk_kind_is_sparse(spec->kind);
  return TK_OK;
}

static tk_status write_fit_column(tk_context *cx, const tk_column_spec *spec, fitter_column *column,
                                  char *fit) {
  tk_column_record *record = &column->record;
  memcpy(fit + record->body, spec->name.bytes, spec->name.size);
  memcpy(fit + tk_lay_out_column(record).markers, tk_buffer_text(&spec->markers).bytes,
         spec->markers.size);
  return tk_kind_is_numeric(spec->kind) ? tk_number_learner_write(cx, &column->numbers, record, fit)
                                        : tk_word_learner_write(cx, &column->words, record, fit);
}

tk_status tk_fitter_finish(tk_context *cx, tk_fitter *fitter, tk_buffer *out) {
  tk_fit_header header = {0};
  memcpy(&header, TK_FIT_START, sizeof TK_FIT_START - 1);
  header.columns = (uint32_t)fitter->spec.count;
  header.size = (uint32_t)tk_fit_records_end(&header);
  header.rows = fitter->rows;
  for (size_t i = 0; i < header.columns; i++) {
    const tk_column_spec *spec = tk_spec_column(&fitter->spec, i);
    tk_status status = plan_fit_column(cx, spec, fitter_column_at(fitter, i), &header);
    TK_TRY(TK_IN_COLUMN(cx, status, tk_buffer_text(&spec->name)));
  }
  char *fit;
  out->size = 0;
  TK_TRY(tk_buffer_extend(cx, out, header.size, &fit));
  memset(fit, 0, header.size);
  *(tk_fit_header *)fit = header;
  for (size_t i = 0; i < header.columns; i++) {
    const tk_column_spec *spec = tk_spec_column(&fitter->spec, i);
    fitter_column *column = fitter_column_at(fitter, i);
    tk_status status = write_fit_column(cx, spec, column, fit);
    TK_TRY(TK_IN_COLUMN(cx, status, tk_buffer_text(&spec->name)));
    ((tk_column_record *)(fit + sizeof header))[i] = column->record;
  }
  return TK_OK;
}

void tk_fitter_free(tk_context *cx, tk_fitter *fitter) {
  if (!fitter)
    return;
  for (size_t i = 0; i < fitter->columns.size / sizeof(fitter_column); i++) {
    if (tk_kind_is_numeric(tk_spec_column(&fitter->spec, i)->kind))
      tk_number_learner_free(cx, &fitter_column_at(fitter, i)->numbers);
    else
      tk_word_learner_free(cx, &fitter_column_at(fitter, i)->words);
  }
  tk_array_free(cx, &fitter->columns);
  tk_spec_free(cx, &fitter->spec);
  tk_delete(cx, fitter);
}
