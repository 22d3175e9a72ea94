/* A tally folds what is seen of each key into one payload, such as a count or a sum. It batches the
 * lookups, and spills as the key table does. */
#ifndef TK_TALLY_H
#define TK_TALLY_H

#include "keys.h"

/* Define each kind as a constant, so that adding to a tally copies a payload of a known size. */
typedef struct tk_tally_kind {
  size_t payload_size; /* This is a multiple of 8. */
  /* Folds a later payload into an earlier one, which is all zeros for a new key. */
  void (*merge)(void *payload, const void *later);
  bool descending; /* A sorted visit starts from the greatest key. */
  /* If it is set, a tally spills at this fraction of the limit, so that the first of several to
   * grow cannot take it all. */
  size_t sharers;
} tk_tally_kind;

/* Start it as {0}. It allocates nothing until its first key. */
typedef struct tk_tally {
  const tk_tally_kind *kind;
  tk_keys keys;
  tk_key_batch batch;
  char *waiting; /* These are the payloads of the batch's keys. */
} tk_tally;

/* The slow paths of tk_tally_add. */
tk_status tk_tally_start(tk_context *cx, tk_tally *tally, const tk_tally_kind *kind);
tk_status tk_tally_flush(tk_context *cx, tk_tally *tally);

/* Merges `payload` into that of the key whose parts were just added to tally->batch. */
TK_INLINE tk_status tk_tally_add(tk_context *cx, tk_tally *tally, const tk_tally_kind *kind,
                                 const void *payload) {
  if (!tally->waiting)
    TK_TRY(tk_tally_start(cx, tally, kind));
  memcpy(tally->waiting + tally->batch.count * kind->payload_size, payload, kind->payload_size);
  return tk_key_end(&tally->batch) ? tk_tally_flush(cx, tally) : TK_OK;
}

/* The key and the payload last for the visit. */
typedef tk_status (*tk_tally_visitor)(tk_context *cx, void *user, tk_text key, const void *payload);

/* Visits each key once: in order if `sorted`, and otherwise in whichever order is quickest. More
 * can be added afterwards. */
tk_status tk_tally_each(tk_context *cx, tk_tally *tally, bool sorted, tk_tally_visitor visit,
                        void *user);
void tk_tally_free(tk_context *cx, tk_tally *tally);

#endif
