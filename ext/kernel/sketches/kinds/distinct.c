/* A sketch of distinct values: their hashes while those are few, and then HyperLogLog's registers.
 * Either depends only on the set of values, so neither order nor splitting changes the bytes. */
#include "distinct.h"

#include "../../base/wide.h"
#include "../../keys/hash.h"

enum { MOST_HASHES = 1000, HASH_HOME_BITS = 11, GREATEST_RANK = 64, FEWEST_REGISTERS = 64 };
/* A run of hashes can start at the last home and hold them all. */
enum { HASH_SLOTS = (1 << HASH_HOME_BITS) + MOST_HASHES + 1 };
enum { HOLDS_HASHES, HOLDS_REGISTERS };

/* No hash is this, since each has its lowest bit cleared. */
#define NO_HASH UINT64_MAX

typedef struct distinct_sketch {
  size_t register_count, hash_count;
  /* A hash lies at or after the slot that its top bits name, and all are in order. So one probe
   * mostly finds it, and storing needs no sort. */
  tk_array slots;
  tk_array registers; /* It is empty while the hashes serve. */
} distinct_sketch;

static tk_status distinct_sketch_start(tk_context *cx, void *state, tk_value error) {
  (void)cx;
  /* The standard error is 1.04 over the root of the registers, and 1.2 leaves a margin. */
  double root = 1.2 / error.real;
  ((distinct_sketch *)state)->register_count =
      tk_max_size((size_t)ceil(root * root), FEWEST_REGISTERS);
  return TK_OK;
}

/* A whole REAL is the INTEGER that it equals, as in GROUP BY. The type is the seed. */
static uint64_t hash_distinct_value(const tk_value *value) {
  int64_t whole = value->integer;
  uint64_t hash;
  if (value->type == TK_STRING)
    hash = XXH3_64bits_withSeed(value->text.bytes, value->text.size, TK_STRING);
  else if (value->type == TK_INTEGER || tk_is_whole(value->real, &whole))
    hash = XXH3_64bits_withSeed(&whole, sizeof whole, TK_INTEGER);
  else
    hash = XXH3_64bits_withSeed(&value->real, sizeof value->real, TK_REAL);
  return hash & ~(uint64_t)1;
}

/* The hash is a fraction of the registers: the whole part picks one, and the rest gives the rank.
 */
static void raise_register(distinct_sketch *sketch, uint64_t hash) {
  tk_wide place = tk_wide_multiply_unsigned(hash, (uint32_t)sketch->register_count);
  uint8_t *held = (uint8_t *)sketch->registers.data + place.high;
  uint8_t rank = (uint8_t)(__builtin_clzll(place.low | 1) + 1);
  *held = rank > *held ? rank : *held;
}

/* The limit does not refuse these few bytes, since values that spill may have taken all of it. */
static tk_status make_filled_array(tk_context *cx, tk_array *array, size_t size, int byte) {
  TK_TRY(tk_array_set_capacity(cx, array, size));
  array->size = size;
  memset(array->data, byte, size);
  return TK_OK;
}

static tk_status switch_to_registers(tk_context *cx, distinct_sketch *sketch) {
  const uint64_t *slots = sketch->slots.data;
  TK_TRY(make_filled_array(cx, &sketch->registers, sketch->register_count, 0));
  for (size_t i = 0; slots && i < HASH_SLOTS; i++)
    if (slots[i] != NO_HASH)
      raise_register(sketch, slots[i]);
  tk_array_free(cx, &sketch->slots);
  return TK_OK;
}

static tk_status add_distinct_hash(tk_context *cx, distinct_sketch *sketch, uint64_t hash) {
  if (sketch->registers.size > 0) {
    raise_register(sketch, hash);
    return TK_OK;
  }
  if (sketch->slots.size == 0)
    TK_TRY(make_filled_array(cx, &sketch->slots, HASH_SLOTS * sizeof hash, 0xff));
  uint64_t *slot = (uint64_t *)sketch->slots.data + (hash >> (64 - HASH_HOME_BITS));
  while (*slot < hash)
    slot++;
  if (*slot == hash)
    return TK_OK;
  for (; hash != NO_HASH; slot++) {
    uint64_t displaced = *slot;
    *slot = hash;
    hash = displaced;
  }
  return ++sketch->hash_count > MOST_HASHES ? switch_to_registers(cx, sketch) : TK_OK;
}

static tk_status distinct_sketch_add(tk_context *cx, void *state, const tk_value *value,
                                     const tk_value *weight) {
  (void)weight;
  return add_distinct_hash(cx, state, hash_distinct_value(value));
}

static tk_status merge_stored_hashes(tk_context *cx, distinct_sketch *sketch, tk_text body,
                                     int64_t values) {
  const tk_u64 *hashes = (const tk_u64 *)body.bytes;
  size_t count = body.size / sizeof *hashes;
  if (body.size % sizeof *hashes || count < 1 || count > MOST_HASHES || (int64_t)count > values)
    return tk_damaged_sketch(cx, "it has an impossible number of hashes");
  for (size_t i = 0; i < count; i++) {
    if (hashes[i] & 1 || (i > 0 && hashes[i] <= hashes[i - 1]))
      return tk_damaged_sketch(cx, "its hashes are odd or out of order");
    TK_TRY(add_distinct_hash(cx, sketch, hashes[i]));
  }
  return TK_OK;
}

/* Gives the greatest of the stored registers. */
static uint8_t raise_registers(uint8_t *restrict held, const uint8_t *restrict stored,
                               size_t count) {
  uint8_t greatest = 0;
  for (size_t i = 0; i < count; i++) {
    held[i] = stored[i] > held[i] ? stored[i] : held[i];
    greatest = stored[i] > greatest ? stored[i] : greatest;
  }
  return greatest;
}

static tk_status distinct_sketch_merge(tk_context *cx, void *state, const tk_stored_sketch *stored,
                                       const tk_value *weight) {
  (void)weight;
  distinct_sketch *sketch = state;
  tk_text body = stored->body;
  const uint8_t *holds = tk_text_take(&body, 1);
  if (holds && *holds == HOLDS_HASHES)
    return merge_stored_hashes(cx, sketch, body, stored->count);
  if (!holds || *holds != HOLDS_REGISTERS || body.size != sketch->register_count ||
      stored->count <= MOST_HASHES)
    return tk_damaged_sketch(cx, "its registers do not match its error or its count");
  if (sketch->registers.size == 0)
    TK_TRY(switch_to_registers(cx, sketch));
  uint8_t greatest =
      raise_registers(sketch->registers.data, (const uint8_t *)body.bytes, body.size);
  if (greatest < 1 || greatest > GREATEST_RANK)
    return tk_damaged_sketch(cx, "its registers are out of range");
  return TK_OK;
}

static tk_status distinct_sketch_store(tk_context *cx, void *state, tk_buffer *out, bool *exact) {
  const distinct_sketch *sketch = state;
  *exact = sketch->registers.size == 0;
  TK_TRY(tk_buffer_append(cx, out, &(uint8_t){*exact ? HOLDS_HASHES : HOLDS_REGISTERS}, 1));
  if (!*exact)
    return tk_buffer_append(cx, out, sketch->registers.data, sketch->registers.size);
  char *added;
  TK_TRY(tk_buffer_extend(cx, out, sketch->hash_count * sizeof(uint64_t), &added));
  const uint64_t *slot = sketch->slots.data;
  for (size_t stored = 0; stored < sketch->hash_count; slot++) {
    ((tk_u64 *)added)[stored] = *slot;
    stored += *slot != NO_HASH;
  }
  return TK_OK;
}

static void distinct_sketch_release(tk_context *cx, void *state) {
  tk_array_free(cx, &((distinct_sketch *)state)->slots);
  tk_array_free(cx, &((distinct_sketch *)state)->registers);
}

/* This is what the empty registers add to the harmonic mean: x + x^2 + 2 x^4 + 4 x^8 and so on. */
static double weigh_empty_registers(double share) {
  assert(share < 1);
  double sum = share, factor = 1, before;
  do {
    before = sum;
    share *= share;
    sum += share * factor;
    factor *= 2;
  } while (sum != before);
  return sum;
}

/* Ertl's improved estimator needs no table of biases and no switch for small counts. It calls no
 * logarithm either, so every platform gives the same number. */
int64_t tk_sketch_distinct_count(const tk_sketch *sketch) {
  assert(sketch->form.kind == &tk_distinct_sketch);
  const distinct_sketch *own = (const void *)sketch->state;
  if (own->registers.size == 0)
    return (int64_t)own->hash_count;
  uint32_t ranks[GREATEST_RANK + 1] = {0};
  for (size_t i = 0; i < own->registers.size; i++)
    ranks[((const uint8_t *)own->registers.data)[i]]++;
  double registers = (double)own->registers.size, sum = 0;
  for (int rank = GREATEST_RANK; rank > 0; rank--)
    sum = (sum + ranks[rank]) / 2;
  sum += registers * weigh_empty_registers(ranks[0] / registers);
  double alpha = 0.7213475204444817 / (1 + 1.079 / registers); /* It tends to 1 / (2 ln 2). */
  double estimate = alpha * registers * registers / sum + 0.5;
  if (estimate >= 0x1p62)
    return TK_MAX_SKETCH_COUNT;
  return estimate > MOST_HASHES + 1 ? (int64_t)estimate : MOST_HASHES + 1;
}

const tk_sketch_kind tk_distinct_sketch = {
    .name = "distinct",
    .options = TK_OPTIONS(TK_REAL_OPTION("error", 0.001, 0.5, TK_CLOSED_RANGE, 0.01)),
    .state_size = sizeof(distinct_sketch),
    .start = distinct_sketch_start,
    .add = distinct_sketch_add,
    .merge = distinct_sketch_merge,
    .store = distinct_sketch_store,
    .release = distinct_sketch_release};
