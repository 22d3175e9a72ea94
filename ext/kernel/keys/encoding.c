/* Writes the rarer kinds of key, and reads all of them back. */
#include "encoding.h"

#include "../base/text.h"

#define SIGN_BIT (UINT64_C(1) << 63)

static tk_status reserve_key_bytes(tk_context *cx, tk_key_batch *batch, size_t size, uint8_t **at) {
  TK_TRY(tk_array_grow(cx, &batch->bytes, batch->bytes.size + size + TK_KEY_SLACK));
  *at = (uint8_t *)batch->bytes.data + batch->bytes.size;
  return TK_OK;
}

tk_status tk_key_add_bytes(tk_context *cx, tk_key_batch *batch, tk_text bytes) {
  uint8_t *at;
  TK_TRY(reserve_key_bytes(cx, batch, bytes.size, &at));
  if (bytes.size)
    memcpy(at, bytes.bytes, bytes.size);
  batch->bytes.size += bytes.size;
  return TK_OK;
}

static uint8_t *put_key_real(uint8_t *at, double real) {
  int64_t whole;
  uint64_t bits;
  if (tk_is_whole(real, &whole))
    return tk_put_key_integer(at, whole);
  if (tk_is_whole(floor(real), &whole)) {
    at = tk_put_key_integer(at, whole);
    *at = TK_KEY_GOES_ON;
  } else {
    *at = real < 0 ? TK_TAG_BELOW_INT64 : TK_TAG_ABOVE_INT64;
  }
  memcpy(&bits, &real, sizeof bits);
  *(tk_u64 *)(at + 1) = __builtin_bswap64(real < 0 ? ~bits : bits | SIGN_BIT);
  return at + 9;
}

static uint8_t *put_key_text(uint8_t *at, tk_text text, bool last) {
  for (const char *zero; !last && (zero = memchr(text.bytes, 0, text.size));) {
    size_t size = (size_t)(zero - text.bytes) + 1;
    at = (uint8_t *)memcpy(at, tk_text_take(&text, size), size) + size;
    *at++ = TK_KEY_GOES_ON;
  }
  at = (uint8_t *)memcpy(at, text.bytes, text.size) + text.size;
  *at = 0;
  return at + !last;
}

uint8_t *tk_put_key_value(uint8_t *at, const tk_value *value, bool last) {
  if (value->type == TK_INTEGER)
    return tk_put_key_integer(at, value->integer);
  if (value->type == TK_REAL)
    return put_key_real(at, value->real);
  *at = value->type == TK_NULL     ? TK_TAG_NULL
        : value->type == TK_STRING ? TK_TAG_STRING
                                   : TK_TAG_BLOB;
  return value->type == TK_NULL ? at + 1 : put_key_text(at + 1, value->text, last);
}

/* A short text is taken to be all zeros, which saves counting them. */
static size_t most_escapes(tk_text text) {
  enum { SHORT_TEXT = 256 };
  size_t zeros = 0;
  if (text.size <= SHORT_TEXT)
    return text.size;
  for (size_t i = 0; i < text.size; i++)
    zeros += text.bytes[i] == 0;
  return zeros;
}

tk_status tk_key_add_any_value(tk_context *cx, tk_key_batch *batch, const tk_value *value,
                               bool last) {
  size_t size =
      value->type < TK_STRING ? 0 : value->text.size + (last ? 0 : most_escapes(value->text));
  uint8_t *at;
  TK_TRY(reserve_key_bytes(cx, batch, size, &at));
  batch->bytes.size += (size_t)(tk_put_key_value(at, value, last) - at);
  return TK_OK;
}

tk_status tk_key_batch_of_rows(tk_context *cx, tk_key_batch *batch, tk_key_columns key,
                               size_t start, size_t end) {
  tk_key_batch_clear(batch);
  if (key.count == 0)
    TK_TRY(tk_key_add_bytes(cx, batch, tk_text_of("")));
  for (size_t row = start; row < end; row++) {
    for (int i = 0; i < key.count; i++) {
      tk_value value = tk_chunk_value(key.chunk, key.columns[i], row);
      TK_TRY(tk_key_add_value(cx, batch, &value, i == key.count - 1));
    }
    if (tk_key_end(batch))
      break;
  }
  return TK_OK;
}

static uint8_t take_key_byte(tk_text *key) {
  key->size--;
  return (uint8_t)*key->bytes++;
}

/* Consumes TK_KEY_GOES_ON if it is next. */
static bool key_goes_on(tk_text *key) {
  return key->size > 0 && (uint8_t)key->bytes[0] == TK_KEY_GOES_ON && take_key_byte(key);
}

static uint64_t take_key_word(tk_text *key, int size, uint64_t word) {
  while (size-- > 0)
    word = word << 8 | take_key_byte(key);
  return word;
}

static tk_value take_key_real(tk_text *key) {
  uint64_t bits = take_key_word(key, 8, 0);
  double real;
  bits = bits & SIGN_BIT ? bits ^ SIGN_BIT : ~bits;
  memcpy(&real, &bits, sizeof real);
  return tk_real(real);
}

static tk_text take_key_text(tk_text *key, bool last, char **scratch) {
  tk_text text = *key;
  if (last) {
    key->size = 0;
    return text;
  }
  text.bytes = *scratch;
  for (uint8_t byte; (byte = take_key_byte(key)) != 0 || key_goes_on(key);)
    *(*scratch)++ = (char)byte;
  text.size = (size_t)(*scratch - text.bytes);
  return text;
}

tk_value tk_key_take_value(tk_text *key, bool last, char **scratch) {
  int tag = take_key_byte(key);
  if (tag == TK_TAG_NULL)
    return tk_null();
  if (tag == TK_TAG_STRING)
    return tk_string(take_key_text(key, last, scratch));
  if (tag == TK_TAG_BLOB)
    return tk_blob(take_key_text(key, last, scratch));
  if (tag == TK_TAG_BELOW_INT64 || tag == TK_TAG_ABOVE_INT64)
    return take_key_real(key);
  uint64_t whole = tag < TK_TAG_ZERO ? take_key_word(key, TK_TAG_MINUS_ONE - tag, UINT64_MAX)
                                     : take_key_word(key, tag - TK_TAG_ZERO, 0);
  return key_goes_on(key) ? take_key_real(key) : tk_integer((int64_t)whole);
}

void tk_key_batch_free(tk_context *cx, tk_key_batch *batch) {
  tk_array_free(cx, &batch->bytes);
  tk_key_batch_clear(batch);
}
