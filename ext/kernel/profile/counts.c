/* A key is the column's number and then the value. A profile fills up to three of these tables at
 * once, so each spills at a third of the limit: the first to grow would otherwise take it all. */
#include "counts.h"

enum { TABLES_AT_ONCE = 3, LEAST_TABLE_BYTES = 32 * 1024 };

static void merge_occurrences(void *payload, const void *later) {
  tk_occurrences *sum = payload;
  const tk_occurrences *more = later;
  sum->count += more->count;
  if (sum->first_row == 0 || more->first_row < sum->first_row)
    sum->first_row = more->first_row;
}

static bool counts_fill_their_share(const tk_context *cx, const tk_keys *keys) {
  size_t entry = sizeof(tk_stored_key) + sizeof(tk_occurrences) + 2 * sizeof(tk_sort_item);
  return keys->count * entry + keys->arena.size >
         tk_max_size(cx->memory_limit / TABLES_AT_ONCE, LEAST_TABLE_BYTES);
}

tk_status tk_column_counts_flush(tk_context *cx, tk_column_counts *counts) {
  tk_keys *keys = &counts->keys;
  void *payloads[TK_BATCH_KEYS];
  keys->payload_size = sizeof(tk_occurrences);
  keys->may_spill = true;
  keys->merge = merge_occurrences;
  if (counts_fill_their_share(cx, keys))
    TK_TRY(tk_keys_spill(cx, keys));
  TK_TRY(tk_keys_lookup(cx, keys, &counts->batch, payloads));
  for (size_t i = 0; i < counts->batch.count; i++)
    merge_occurrences(payloads[i], &counts->waiting[i]);
  tk_key_batch_clear(&counts->batch);
  return TK_OK;
}

static tk_status visit_counted(tk_context *cx, tk_keys_reader *reader, tk_counted_visitor visit,
                               void *user) {
  for (;;) {
    TK_TRY(tk_keys_next(cx, reader));
    if (!reader->key.bytes)
      return TK_OK;
    const tk_occurrences *occurrences = reader->payload;
    tk_text key = reader->key;
    tk_counted counted = {.count = occurrences->count, .first_row = occurrences->first_row};
    char *no_scratch = NULL;
    counted.column = (int)tk_key_take_value(&key, false, &no_scratch).integer;
    counted.value = tk_key_take_value(&key, true, &no_scratch);
    TK_TRY(tk_tick(cx, 32 + reader->key.size));
    TK_TRY(visit(cx, user, &counted));
  }
}

tk_status tk_column_counts_each(tk_context *cx, tk_column_counts *counts, bool sorted,
                                tk_counted_visitor visit, void *user) {
  tk_keys_reader reader;
  TK_TRY(tk_column_counts_flush(cx, counts));
  tk_status status = tk_keys_read(cx, &counts->keys, sorted, &reader);
  if (status == TK_OK)
    status = visit_counted(cx, &reader, visit, user);
  tk_keys_close(cx, &reader);
  return status;
}

void tk_column_counts_free(tk_context *cx, tk_column_counts *counts) {
  tk_keys_free(cx, &counts->keys);
  tk_key_batch_free(cx, &counts->batch);
}
