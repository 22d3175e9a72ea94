/* Opens stored fits. No byte is trusted: opening a column proves, in constant time, that each of
 * its sections lies within the fit. What the sections hold is checked when it is used.
 *
 * This runs for every column of every row, and is inline so that only what is used is computed. */
#ifndef TK_OPEN_H
#define TK_OPEN_H

#include "stored.h"

/* The header stands for the whole fit, whose bytes it starts. */
TK_INLINE tk_status tk_fit_open(tk_context *cx, tk_text bytes, const tk_fit_header **fit) {
  const tk_fit_header *header = *fit = (const tk_fit_header *)bytes.bytes;
  if (bytes.size >= sizeof *header && memcmp(header, TK_FIT_START, sizeof TK_FIT_START - 1) == 0 &&
      header->size == bytes.size && header->sparse <= 1 && header->width <= TK_MAX_FIT_WIDTH &&
      header->columns > 0 && header->columns <= TK_MAX_FIT_COLUMNS &&
      tk_fit_records_end(header) <= bytes.size)
    return TK_OK;
  tk_explain_bad_fit(cx, bytes);
  return TK_INVALID;
}

TK_INLINE const tk_column_record *tk_fit_record(const tk_fit_header *fit, size_t position) {
  return (const tk_column_record *)(fit + 1) + position;
}

TK_INLINE bool tk_record_suits_kind(const tk_column_record *record) {
  bool no_words = (record->slots | record->text_size | record->seed) == 0;
  bool indexed = record->slots > record->entries;
  switch (record->kind) {
  case TK_KIND_NUMBER:
  case TK_KIND_ZSCORE:
  case TK_KIND_SCALE01:
    return no_words && !record->variant && !record->buckets && record->entries;
  case TK_KIND_BUCKETS:
    return no_words && record->variant <= 1 && !record->buckets;
  case TK_KIND_VOCAB:
  case TK_KIND_ONEHOT:
    return indexed && !record->variant;
  case TK_KIND_HASH:
    return no_words && !record->variant && record->buckets && !record->entries;
  case TK_KIND_TFIDF:
    return indexed && record->variant <= 1 && !record->buckets;
  default:
    return false;
  }
}

/* Each column ends where the next one starts, both in the result and in the fit's bytes. */
TK_INLINE bool tk_column_meets_neighbours(const tk_fit_header *fit, size_t position, uint64_t end) {
  const tk_column_record *record = tk_fit_record(fit, position);
  bool last = position + 1 == fit->columns;
  uint64_t next_offset = (uint64_t)record->offset + record->width;
  if (position == 0 && (record->offset != 0 || record->body != tk_fit_records_end(fit)))
    return false;
  return end <= fit->size && end == (last ? fit->size : record[1].body) &&
         next_offset == (last ? fit->width : record[1].offset) && next_offset <= fit->width;
}

TK_INLINE tk_status tk_fit_open_column(tk_context *cx, const tk_fit_header *fit, size_t position,
                                       tk_fit_column *column) {
  const char *bytes = (const char *)fit;
  const tk_column_record *record = tk_fit_record(fit, position);
  tk_column_layout at = tk_lay_out_column(record);
  if (record->reserved || !tk_record_suits_kind(record) ||
      record->width != tk_column_width(record) ||
      (tk_kind_is_sparse(record->kind) && !fit->sparse) ||
      !tk_column_meets_neighbours(fit, position, at.end))
    return TK_FAIL_DAMAGED_FIT(cx, "column");
  if (record->markers_size && bytes[at.markers + record->markers_size - 1] != '\0')
    return TK_FAIL_DAMAGED_FIT(cx, "markers");
  *column = (tk_fit_column){.record = record,
                            .kind = record->kind,
                            .name = {bytes + record->body, record->name_size},
                            .markers = {bytes + at.markers, record->markers_size},
                            .slots = (const tk_word_slot *)(bytes + at.slots),
                            .entries = bytes + at.entries,
                            .ends = (const tk_u32 *)(bytes + at.ends),
                            .text = bytes + at.text};
  return TK_OK;
}

TK_INLINE tk_status tk_fit_find_column(tk_context *cx, const tk_fit_header *fit, tk_text name,
                                       tk_fit_column *column) {
  for (size_t i = 0; i < fit->columns; i++) {
    const tk_column_record *record = tk_fit_record(fit, i);
    if ((uint64_t)record->body + record->name_size > fit->size)
      return TK_FAIL_DAMAGED_FIT(cx, "column");
    if (tk_same_text((tk_text){(const char *)fit + record->body, record->name_size}, name))
      return tk_fit_open_column(cx, fit, i, column);
  }
  return TK_FAIL(cx, "the fit has no column %s", tk_quote_text(name).text);
}

#endif
