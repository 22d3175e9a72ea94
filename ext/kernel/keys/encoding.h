/* Values as key bytes, such that comparing bytes compares values.
 *
 * Each value starts with a tag. A number within int64 is its floor, big-endian in as few bytes as
 * it needs, with that count in the tag; if it is not whole, 0xff and its bits follow. No tag is
 * 0xff, so such a number sorts after every key that goes on from its floor. Text that is not last
 * ends with 0, and writes a 0 of its own as 0, 0xff. */
#ifndef TK_ENCODING_H
#define TK_ENCODING_H

#include "../base/chunk.h"
#include "../core/core.h"

enum {
  TK_TAG_NULL = 1,
  TK_TAG_BELOW_INT64,
  TK_TAG_MINUS_ONE = TK_TAG_BELOW_INT64 + 9, /* less the bytes of a negative integer */
  TK_TAG_ZERO,                               /* plus the bytes of any other */
  TK_TAG_ABOVE_INT64 = TK_TAG_ZERO + 9,
  TK_TAG_STRING,
  TK_TAG_BLOB,
  TK_KEY_GOES_ON = 0xff
};

/* Numbers are written, and short keys are read, a whole word at a time: hence the slack. */
enum { TK_KEY_SLACK = 48, TK_LONGEST_KEY_NUMBER = 18 };
enum { TK_BATCH_KEYS = 64, TK_INLINE_KEY = 15 };

/* Keys that wait to be looked up together. Start it as {0}. A key is any bytes: add its parts, then
 * end it. */
typedef struct tk_key_batch {
  size_t count;
  size_t key_start;      /* of the key being added */
  size_t long_key_bytes; /* in keys that cannot be inline */
  uint32_t ends[TK_BATCH_KEYS];
  tk_array bytes;
} tk_key_batch;

tk_status tk_key_add_bytes(tk_context *cx, tk_key_batch *batch, tk_text bytes);
tk_status tk_key_add_any_value(tk_context *cx, tk_key_batch *batch, const tk_value *value,
                               bool last);

/* Writes a value as tk_key_add_value does, where there is room and slack, and gives its end. */
uint8_t *tk_put_key_value(uint8_t *at, const tk_value *value, bool last);

TK_INLINE uint8_t *tk_put_key_integer(uint8_t *at, int64_t integer) {
  uint64_t magnitude = (uint64_t)(integer < 0 ? ~integer : integer);
  unsigned size = (unsigned)(70 - __builtin_clzll(magnitude << 1 | 1)) / 8;
  *at = (uint8_t)(integer < 0 ? TK_TAG_MINUS_ONE - size : TK_TAG_ZERO + size);
  *(tk_u64 *)(at + 1) = __builtin_bswap64((uint64_t)integer << ((64 - 8 * size) & 63));
  return at + 1 + size;
}

TK_INLINE uint8_t *tk_put_key_word(uint8_t *at, tk_text word) {
  *at = TK_TAG_STRING;
  tk_copy_word(at + 1, word);
  return at + 1 + word.size;
}

/* Adds a value so that keys are equal and ordered, as bytes, just as their values are under
 * tk_value_compare. The `last` part of a key is shorter. A REAL is not NaN. */
TK_INLINE tk_status tk_key_add_value(tk_context *cx, tk_key_batch *batch, const tk_value *value,
                                     bool last) {
  size_t size = batch->bytes.size;
  bool word = last && value->type == TK_STRING && value->text.size - 4 <= 12;
  if (!(word || value->type == TK_INTEGER) || size + 16 + TK_KEY_SLACK > batch->bytes.capacity)
    return tk_key_add_any_value(cx, batch, value, last);
  uint8_t *start = batch->bytes.data;
  uint8_t *end = word ? tk_put_key_word(start + size, value->text)
                      : tk_put_key_integer(start + size, value->integer);
  batch->bytes.size = (size_t)(end - start);
  return TK_OK;
}

/* The key of a row: its values in these columns, of which there may be none. */
typedef struct tk_key_columns {
  const tk_chunk *chunk;
  const int *columns;
  int count;
} tk_key_columns;

/* Fills the batch with the keys of rows `start` to `end`, or of as many as it takes. */
tk_status tk_key_batch_of_rows(tk_context *cx, tk_key_batch *batch, tk_key_columns key,
                               size_t start, size_t end);

/* Takes the first value off `key`; a whole REAL comes back as an INTEGER. Text that is not `last`
 * is unescaped to *scratch, which advances and must have room for the whole key. */
tk_value tk_key_take_value(tk_text *key, bool last, char **scratch);

/* Ends a key. True if the batch is now full, and must be looked up and cleared. */
static inline bool tk_key_end(tk_key_batch *batch) {
  size_t size = batch->bytes.size - batch->key_start;
  batch->long_key_bytes += size > TK_INLINE_KEY ? size : 0;
  batch->key_start = batch->bytes.size;
  batch->ends[batch->count++] = (uint32_t)batch->bytes.size;
  return batch->count == TK_BATCH_KEYS || batch->bytes.size > 8192;
}

static inline void tk_key_batch_clear(tk_key_batch *batch) {
  batch->count = batch->key_start = batch->long_key_bytes = batch->bytes.size = 0;
}

void tk_key_batch_free(tk_context *cx, tk_key_batch *batch);

#endif
