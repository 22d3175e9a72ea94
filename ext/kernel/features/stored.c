/* Opens stored fits, of any version. */
#include "vector_labels.h"

enum { VERSION_1_RECORD_SIZE = offsetof(tk_column_record, parameters_size) };

_Static_assert(sizeof(tk_fit_header) == 32 && sizeof(tk_column_record) == 64 &&
                   VERSION_1_RECORD_SIZE == 56 && sizeof(tk_word_slot) == 16,
               "the structs are the stored format");

/* Each kind's parameters are such that zeros give what version 1 did. */
static const char version_1_parameters[32];

/* Inline, since a scalar function opens its columns for each row. */
inline tk_column_layout tk_lay_out_column(const tk_column_record *record, const tk_kind *kind,
                                          const tk_fit_rules *rules) {
  tk_column_layout at;
  at.markers = (uint64_t)record->body + record->name_size;
  at.slots = (at.markers + record->markers_size + 15) & ~(uint64_t)15;
  at.entries = at.slots + (uint64_t)record->slots * sizeof(tk_word_slot);
  at.ends = at.entries + (uint64_t)record->entries * kind->entry_size;
  at.text = at.ends + (kind->has_words ? (uint64_t)record->entries * 4 : 0);
  at.parameters = at.text + record->text_size;
  at.item = at.parameters + (rules->lacks_parameters ? 0 : record->parameters_size);
  at.end = at.item + (rules->lacks_parameters ? 0 : record->item_size);
  return at;
}

static size_t fit_records_end(tk_fit fit) {
  return sizeof *fit.header + fit.header->columns * fit.record_size;
}

static const tk_column_record *fit_record_at(tk_fit fit, size_t position) {
  return (const tk_column_record *)((const char *)(fit.header + 1) + position * fit.record_size);
}

tk_status tk_fit_open(tk_context *cx, tk_text bytes, tk_fit *fit) {
  const tk_fit_header *header = (const tk_fit_header *)bytes.bytes;
  if (bytes.size < TK_SIGNATURE_SIZE || memcmp(header, TK_FIT_SIGNATURE, TK_SIGNATURE_SIZE) != 0) {
    tk_blob_kind given = tk_blob_kind_of(bytes);
    return TK_FAIL(cx, "expected a fit from tfit, not %s%s", tk_describe_value(tk_blob(bytes)).text,
                   given == TK_BLOB_PART || given == TK_BLOB_MODEL ? "; tensor_fit gives its fit"
                                                                   : "");
  }
  if (bytes.size < sizeof *header)
    return TK_FAIL(cx, "the fit is damaged: it is cut short");
  const tk_fit_rules *rules = tk_rules_of_fit(header->version);
  if (!rules)
    return TK_FAIL(cx, "expected a fit of format version 1 to %d, not %d", TK_FIT_VERSION,
                   header->version);
  if (header->size != bytes.size)
    return TK_FAIL(cx, "the fit is damaged: expected %" PRIu32 " bytes, not %zu", header->size,
                   bytes.size);
  *fit = (tk_fit){header, rules,
                  rules->lacks_parameters ? VERSION_1_RECORD_SIZE : sizeof(tk_column_record)};
  if (header->needs_record > 1 || header->reserved[0] || header->reserved[1] ||
      header->sparse > 1 || header->width > TK_MAX_FIT_WIDTH || header->columns == 0 ||
      header->columns > TK_MAX_FIT_COLUMNS || fit_records_end(*fit) > bytes.size)
    return TK_FAIL_DAMAGED_FIT(cx, "header");
  return TK_OK;
}

/* Each column ends where the next one starts, both in the result and in the fit's bytes. */
static bool column_meets_neighbours(tk_fit fit, size_t position, uint64_t end) {
  const tk_fit_header *header = fit.header;
  const tk_column_record *record = fit_record_at(fit, position);
  const tk_column_record *next = fit_record_at(fit, position + 1);
  bool last = position + 1 == header->columns;
  uint64_t next_offset = (uint64_t)record->offset + record->width;
  if (position == 0 && (record->offset != 0 || record->body != fit_records_end(fit)))
    return false;
  return end <= header->size && end == (last ? header->size : next->body) &&
         next_offset == (last ? header->width : next->offset) && next_offset <= header->width;
}

static bool record_suits_kind(tk_fit fit, const tk_column_record *record, const tk_kind *kind) {
  if (!kind || record->reserved ||
      (kind->takes_nocase &&
       record->variant > (fit.rules->compares_bytes ? TK_KEEP_CASE : TK_FOLD_LOOSELY)) ||
      (kind->sparse && !fit.header->sparse) ||
      (fit.rules->lacks_parameters ? !kind->is_in_version_1
                                   : record->parameters_size < kind->parameters_size))
    return false;
  return kind->has_words ? record->slots > record->entries
                         : (record->slots | record->seed) == 0 &&
                               (!record->text_size || tk_keeps_vector_labels(kind, fit.rules));
}

/* Takes the writing off the end of the parameters, so that the kind sees only its own. */
static bool open_column_writing(tk_fit_column *column) {
  column->writing = &tk_plain_writing;
  if (!column->record->has_writing)
    return true;
  if (column->record->has_writing > 1 || column->rules->reads_plain_values ||
      column->parameters.size < column->kind->parameters_size + sizeof(tk_writing))
    return false;
  column->parameters.size -= sizeof(tk_writing);
  column->writing = (const tk_writing *)(column->parameters.bytes + column->parameters.size);
  return tk_writing_is_valid(column->writing);
}

tk_status tk_fit_open_column(tk_context *cx, tk_fit fit, size_t position, tk_fit_column *column) {
  const char *bytes = (const char *)fit.header;
  const tk_column_record *record = fit_record_at(fit, position);
  const tk_kind *kind = tk_kind_of_code(record->kind);
  if (!record_suits_kind(fit, record, kind))
    return TK_FAIL_DAMAGED_FIT(cx, "column");
  tk_column_layout at = tk_lay_out_column(record, kind, fit.rules);
  if (!column_meets_neighbours(fit, position, at.end))
    return TK_FAIL_DAMAGED_FIT(cx, "column");
  if (record->markers_size && bytes[at.markers + record->markers_size - 1] != '\0')
    return TK_FAIL_DAMAGED_FIT(cx, "markers");
  assert(!fit.rules->lacks_parameters || kind->parameters_size <= sizeof version_1_parameters);
  *column = (tk_fit_column){
      .record = record,
      .kind = kind,
      .rules = fit.rules,
      .case_rule = kind->takes_nocase ? (tk_case_rule)record->variant : TK_KEEP_CASE,
      .name = {bytes + record->body, record->name_size},
      .markers = {bytes + at.markers, record->markers_size},
      .slots = (const tk_word_slot *)(bytes + at.slots),
      .entries = bytes + at.entries,
      .ends = (const tk_u32 *)(bytes + at.ends),
      .text = bytes + at.text,
      .parameters = fit.rules->lacks_parameters
                        ? (tk_text){version_1_parameters, kind->parameters_size}
                        : (tk_text){bytes + at.parameters, record->parameters_size},
      .item = {bytes + at.item, (size_t)(at.end - at.item)}};
  return open_column_writing(column) && kind->is_valid(column) ? TK_OK
                                                               : TK_FAIL_DAMAGED_FIT(cx, "column");
}

tk_status tk_fit_find_column(tk_context *cx, tk_fit fit, tk_text name, tk_fit_column *column) {
  for (size_t i = 0; i < fit.header->columns; i++) {
    const tk_column_record *record = fit_record_at(fit, i);
    if ((uint64_t)record->body + record->name_size > fit.header->size)
      return TK_FAIL_DAMAGED_FIT(cx, "column");
    if (tk_same_text((tk_text){(const char *)fit.header + record->body, record->name_size}, name))
      return tk_fit_open_column(cx, fit, i, column);
  }
  return TK_FAIL(cx, "the fit has no column %s", tk_quote_text(name).text);
}

tk_status tk_fit_append_spec(tk_context *cx, tk_text bytes, tk_buffer *out) {
  tk_fit fit;
  TK_TRY(tk_fit_open(cx, bytes, &fit));
  if (fit.rules->lacks_parameters)
    return TK_FAIL(cx, "a fit of version 1 does not hold its spec; fit the spec's text instead");
  for (size_t i = 0; i < fit.header->columns; i++) {
    tk_fit_column column;
    TK_TRY(tk_fit_open_column(cx, fit, i, &column));
    TK_TRY(tk_buffer_append_string(cx, out, i ? ", " : ""));
    TK_TRY(tk_buffer_append(cx, out, column.item.bytes, column.item.size));
  }
  return TK_OK;
}
