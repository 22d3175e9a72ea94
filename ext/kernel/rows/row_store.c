/* Rows on a tape, and on another their offsets in the order of their keys' hashes. */
#include "../keys/hash.h"
#include "../keys/keys.h"
#include "row_tape.h"
#include "rows.h"

/* Lookups jump about, so they read little at a time. */
enum { LOOKUP_BLOCK = 1024 };

typedef struct filed_row {
  tk_u64 hash, offset;
} filed_row;

struct tk_row_store {
  int width;
  tk_tape rows;
  bool borrows_rows;
  tk_tape_reader row_reader;
  uint64_t last_read; /* the offset of that row */
  tk_keys filing;     /* from hashes to offsets, until the first find */
  tk_tape index;      /* of filed_row */
  tk_tape_reader index_reader;
  bool sorted, finding;
  uint64_t sought;
  tk_key_batch batch;
};

uint64_t tk_hash_value(uint64_t hash, tk_value value) {
  int64_t whole = 0;
  if (value.type == TK_NULL || (value.type == TK_REAL && tk_is_whole(value.real, &whole)))
    value = (tk_value){.type = value.type ? TK_INTEGER : TK_NULL, .integer = whole};
  tk_text bytes = value.type >= TK_STRING ? value.text : (tk_text){(char *)&value.integer, 8};
  return XXH3_64bits_withSeed(bytes.bytes, bytes.size, hash + value.type);
}

tk_status tk_row_store_new(tk_context *cx, int width, tk_row_store **store) {
  *store = tk_new(cx, sizeof **store);
  if (!*store)
    return TK_NO_MEMORY;
  (*store)->width = width;
  (*store)->filing = (tk_keys){.payload_size = sizeof(uint64_t), .may_spill = true};
  (*store)->index_reader.block = LOOKUP_BLOCK;
  return TK_OK;
}

tk_status tk_row_store_share(tk_context *cx, const tk_row_store *store, tk_row_store **shared) {
  TK_TRY(tk_row_store_new(cx, store->width, shared));
  (*shared)->rows = store->rows;
  (*shared)->borrows_rows = true;
  tk_row_store_rewind(*shared);
  return TK_OK;
}

tk_status tk_row_store_add(tk_context *cx, tk_row_store *store, const tk_value *row,
                           int64_t number) {
  /* Half of the limit is left for whatever makes the rows. */
  if (!store->rows.file && store->rows.tail.size > cx->memory_limit / 2)
    TK_TRY(tk_row_store_spill(cx, store));
  return tk_tape_add_row(cx, &store->rows, row, store->width, number);
}

tk_status tk_row_store_spill(tk_context *cx, tk_row_store *store) {
  return tk_tape_flush(cx, &store->rows);
}

uint64_t tk_row_store_bytes(const tk_row_store *store) {
  return tk_tape_size(&store->rows);
}

void tk_row_store_rewind(tk_row_store *store) {
  store->finding = false;
  store->row_reader.at = 0;
  store->row_reader.block = TK_TAPE_BLOCK;
}

static tk_status read_filed_row(tk_context *cx, tk_row_store *store, filed_row *filed) {
  const char *bytes;
  TK_TRY(tk_tape_read(cx, &store->index, &store->index_reader, sizeof *filed, &bytes));
  memcpy(filed, bytes, sizeof *filed);
  return TK_OK;
}

tk_status tk_row_store_next(tk_context *cx, tk_row_store *store, tk_value *row, int64_t *number) {
  tk_text record;
  *number = 0;
  if (store->finding) {
    filed_row filed;
    if (store->index_reader.at == tk_tape_size(&store->index))
      return TK_OK;
    TK_TRY(read_filed_row(cx, store, &filed));
    if (filed.hash != store->sought)
      return TK_OK;
    store->row_reader.at = filed.offset;
  }
  store->last_read = store->row_reader.at;
  if (store->last_read == tk_tape_size(&store->rows))
    return TK_OK;
  TK_TRY(tk_tape_read_record(cx, &store->rows, &store->row_reader, &record));
  *number = tk_record_number(record);
  tk_record_row(record, row, store->width);
  return TK_OK;
}

void tk_row_store_clear_index(tk_context *cx, tk_row_store *store) {
  tk_keys_free(cx, &store->filing);
  tk_tape_free(cx, &store->index);
  tk_array_free(cx, &store->index_reader.window);
  store->sorted = false;
}

tk_status tk_row_store_file(tk_context *cx, tk_row_store *store, uint64_t key_hash) {
  uint64_t big_endian = __builtin_bswap64(key_hash);
  void *offset;
  tk_key_batch_clear(&store->batch);
  TK_TRY(tk_key_add_bytes(cx, &store->batch, (tk_text){(char *)&big_endian, sizeof big_endian}));
  tk_key_end(&store->batch);
  TK_TRY(tk_keys_append(cx, &store->filing, &store->batch, &offset));
  *(uint64_t *)offset = store->last_read;
  return TK_OK;
}

static tk_status write_row_index(tk_context *cx, tk_row_store *store, tk_keys_reader *reader) {
  TK_TRY(tk_keys_read(cx, &store->filing, true, reader));
  for (;;) {
    char *added;
    TK_TRY(tk_keys_next(cx, reader));
    if (!reader->key.bytes)
      return TK_OK;
    filed_row filed = {__builtin_bswap64(*(const tk_u64 *)reader->key.bytes),
                       *(const uint64_t *)reader->payload};
    TK_TRY(tk_tape_extend(cx, &store->index, sizeof filed, &added));
    memcpy(added, &filed, sizeof filed);
  }
}

static tk_status sort_row_index(tk_context *cx, tk_row_store *store) {
  tk_keys_reader reader;
  tk_status status = write_row_index(cx, store, &reader);
  tk_keys_close(cx, &reader);
  tk_keys_free(cx, &store->filing);
  store->sorted = true;
  return status;
}

tk_status tk_row_store_find(tk_context *cx, tk_row_store *store, uint64_t key_hash) {
  if (!store->sorted)
    TK_TRY(sort_row_index(cx, store));
  uint64_t low = 0;
  uint64_t high = tk_tape_size(&store->index) / sizeof(filed_row);
  while (low < high) {
    uint64_t middle = low + (high - low) / 2;
    filed_row filed;
    store->index_reader.at = middle * sizeof filed;
    TK_TRY(read_filed_row(cx, store, &filed));
    if (filed.hash < key_hash)
      low = middle + 1;
    else
      high = middle;
  }
  store->index_reader.at = low * sizeof(filed_row);
  store->row_reader.block = LOOKUP_BLOCK;
  store->sought = key_hash;
  store->finding = true;
  return TK_OK;
}

void tk_row_store_free(tk_context *cx, tk_row_store *store) {
  if (!store)
    return;
  tk_row_store_clear_index(cx, store);
  if (!store->borrows_rows)
    tk_tape_free(cx, &store->rows);
  tk_array_free(cx, &store->row_reader.window);
  tk_key_batch_free(cx, &store->batch);
  tk_delete(cx, store);
}
