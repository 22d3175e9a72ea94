/* A tally's batches and visits. */
#include "tally.h"

enum { LEAST_SHARE_BYTES = 32 * 1024 };

tk_status tk_tally_start(tk_context *cx, tk_tally *tally, const tk_tally_kind *kind) {
  tally->kind = kind;
  tally->keys = (tk_keys){.payload_size = kind->payload_size,
                          .may_spill = true,
                          .descending = kind->descending,
                          .merge = kind->merge};
  tally->waiting = tk_new(cx, TK_BATCH_KEYS * kind->payload_size);
  return tally->waiting ? TK_OK : TK_NO_MEMORY;
}

static bool tally_fills_its_share(const tk_context *cx, const tk_tally *tally) {
  const tk_keys *keys = &tally->keys;
  return tally->kind->sharers &&
         keys->count * tk_keys_entry_cost(keys) + keys->arena.size >
             tk_max_size(cx->memory_limit / tally->kind->sharers, LEAST_SHARE_BYTES);
}

tk_status tk_tally_flush(tk_context *cx, tk_tally *tally) {
  void *payloads[TK_BATCH_KEYS];
  if (tally->batch.count == 0)
    return TK_OK;
  if (tally_fills_its_share(cx, tally))
    TK_TRY(tk_keys_spill(cx, &tally->keys));
  TK_TRY(tk_keys_lookup(cx, &tally->keys, &tally->batch, payloads));
  for (size_t i = 0; i < tally->batch.count; i++)
    tally->keys.merge(payloads[i], tally->waiting + i * tally->keys.payload_size);
  tk_key_batch_clear(&tally->batch);
  return TK_OK;
}

tk_status tk_tally_each(tk_context *cx, tk_tally *tally, bool sorted, tk_tally_visitor visit,
                        void *user) {
  tk_keys_reader reader;
  TK_TRY(tk_tally_flush(cx, tally));
  tk_status status = tk_keys_read(cx, &tally->keys, sorted, &reader);
  while (status == TK_OK && (status = tk_keys_next(cx, &reader)) == TK_OK && reader.key.bytes)
    status = visit(cx, user, reader.key, reader.payload);
  tk_keys_close(cx, &reader);
  return status;
}

void tk_tally_free(tk_context *cx, tk_tally *tally) {
  tk_keys_free(cx, &tally->keys);
  tk_key_batch_free(cx, &tally->batch);
  tk_delete(cx, tally->waiting);
  *tally = (tk_tally){0};
}
