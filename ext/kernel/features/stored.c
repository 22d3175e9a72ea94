/* Opens stored fits. No byte is trusted, and nothing here takes longer for a larger vocabulary. */
#include "stored.h"

_Static_assert(sizeof(tk_fit_header) == 32 && sizeof(tk_column_record) == 56 &&
                   sizeof(tk_word_slot) == 16,
               "the structs are the stored format");

const char *const *tk_kind_names(void) {
  static const char *const names[] = {"number", "zscore", "scale01", "buckets", "vocab",
                                      "onehot", "hash",   "tfidf",   NULL};
  return names;
}

static const tk_fit_header blank_fit_header = {.signature = {'T', 'F', '\xf5', '\xff'},
                                               .version = 1};

tk_fit_header tk_fit_header_new(void) {
  return blank_fit_header;
}

tk_status tk_fit_open(tk_context *cx, tk_text bytes, const tk_fit_header **fit) {
  const tk_fit_header *header = (const tk_fit_header *)bytes.bytes;
  if (bytes.size < sizeof header->signature ||
      memcmp(bytes.bytes, blank_fit_header.signature, sizeof header->signature) != 0)
    return TK_FAIL(cx, "expected a fit from tfit, not %s",
                   tk_has_tensor_signature(bytes) ? "a tensor" : tk_quote(tk_blob(bytes)).text);
  if (bytes.size < sizeof *header)
    return TK_FAIL_DAMAGED_FIT(cx, "size");
  if (header->version != blank_fit_header.version)
    return TK_FAIL(cx, "expected a fit of format version %d, not %d", blank_fit_header.version,
                   header->version);
  if (header->size != bytes.size)
    return TK_FAIL(cx, "the fit is damaged: expected %" PRIu32 " bytes, not %zu", header->size,
                   bytes.size);
  if (header->reserved[0] || header->reserved[1] || header->reserved[2] || header->sparse > 1 ||
      header->width > TK_MAX_FIT_WIDTH || header->columns == 0 ||
      header->columns > TK_MAX_FIT_COLUMNS || tk_fit_records_end(header) > bytes.size)
    return TK_FAIL_DAMAGED_FIT(cx, "header");
  *fit = header;
  return TK_OK;
}

static const tk_column_record *fit_record(const tk_fit_header *fit, size_t position) {
  return (const tk_column_record *)(fit + 1) + position;
}

static bool record_suits_kind(const tk_column_record *record) {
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
static bool column_meets_neighbours(const tk_fit_header *fit, size_t position, uint64_t end) {
  const tk_column_record *record = fit_record(fit, position);
  bool last = position + 1 == fit->columns;
  uint64_t next_offset = (uint64_t)record->offset + record->width;
  if (position == 0 && (record->offset != 0 || record->body != tk_fit_records_end(fit)))
    return false;
  return end <= fit->size && end == (last ? fit->size : record[1].body) &&
         next_offset == (last ? fit->width : record[1].offset) && next_offset <= fit->width;
}

tk_status tk_fit_open_column(tk_context *cx, const tk_fit_header *fit, size_t position,
                             tk_fit_column *column) {
  const char *bytes = (const char *)fit;
  const tk_column_record *record = fit_record(fit, position);
  tk_column_layout at = tk_lay_out_column(record);
  if (record->reserved || !record_suits_kind(record) || record->width != tk_column_width(record) ||
      (tk_kind_is_sparse(record->kind) && !fit->sparse) ||
      !column_meets_neighbours(fit, position, at.end))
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

tk_status tk_fit_find_column(tk_context *cx, const tk_fit_header *fit, tk_text name,
                             tk_fit_column *column) {
  for (size_t i = 0; i < fit->columns; i++) {
    const tk_column_record *record = fit_record(fit, i);
    if ((uint64_t)record->body + record->name_size > fit->size)
      return TK_FAIL_DAMAGED_FIT(cx, "column");
    if (record->name_size == name.size &&
        memcmp((const char *)fit + record->body, name.bytes, name.size) == 0)
      return tk_fit_open_column(cx, fit, i, column);
  }
  return TK_FAIL(cx, "the fit has no column %s", tk_quote_text(name).text);
}
