/* The key table, its encoding and the sort, against qsort and tk_value_compare. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "../../ext/kernel/keys/keys.h"

#include <cmocka.h>

static uint64_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return *state ^ *state >> 29;
}

static int sign_of(int order) {
  return (order > 0) - (order < 0);
}

static tk_value random_key_part(uint64_t *state) {
  static const char bytes[] = "\0\0\xff\0a\xff\xff\1";
  int64_t integer = (int64_t)next_random(state) >> next_random(state) % 64;
  tk_text text = {bytes + next_random(state) % 4, next_random(state) % 4};
  switch (next_random(state) % 6) {
  case 0:
    return tk_integer(integer);
  case 1:
    return tk_real(ldexp((double)integer, (int)(next_random(state) % 9) - 4));
  case 2:
    return tk_string(text);
  case 3:
    return tk_blob(text);
  case 4:
    return tk_integer(integer % 2);
  default:
    return tk_null();
  }
}

static void keys_order_as_their_values_and_read_back(void **unused) {
  tk_context cx;
  tk_key_batch batch = {0};
  uint64_t state = 1;
  (void)unused;
  tk_context_init(&cx, tk_libc_host());
  for (int round = 0; round < 100000; round++) {
    tk_value parts[4];
    tk_key_batch_clear(&batch);
    for (int i = 0; i < 4; i++) {
      parts[i] = random_key_part(&state);
      assert_int_equal(tk_key_add_value(&cx, &batch, &parts[i], i % 2), TK_OK);
      if (i % 2)
        tk_key_end(&batch);
    }
    int order = tk_value_compare(parts[0], parts[2]);
    tk_text key = {batch.bytes.data, batch.ends[0]};
    tk_text other = {key.bytes + key.size, batch.ends[1] - key.size};
    assert_int_equal(sign_of(tk_text_compare(key, other)),
                     sign_of(order ? order : tk_value_compare(parts[1], parts[3])));
    char unescaped[8];
    char *scratch = unescaped;
    for (int i = 0; i < 2; i++)
      assert_int_equal(tk_value_compare(tk_key_take_value(&key, i, &scratch), parts[i]), 0);
    assert_int_equal(key.size, 0);
  }
  tk_key_batch_free(&cx, &batch);
}

enum { SORTED_COUNT = 5000, SORTED_WORDS = 3 };
static uint64_t sorted_keys[SORTED_COUNT][SORTED_WORDS];

static bool load_test_word(const void *keys, tk_sort_item *items, size_t count, size_t depth) {
  (void)keys;
  for (size_t i = 0; i < count && depth < SORTED_WORDS; i++)
    items[i].word = sorted_keys[items[i].position][depth];
  return depth < SORTED_WORDS;
}

static int compare_positions(const void *left, const void *right) {
  uint32_t a = *(const uint32_t *)left;
  uint32_t b = *(const uint32_t *)right;
  for (int word = 0; word < SORTED_WORDS; word++)
    if (sorted_keys[a][word] != sorted_keys[b][word])
      return sorted_keys[a][word] < sorted_keys[b][word] ? -1 : 1;
  return (a > b) - (a < b);
}

static void the_sort_is_stable_whatever_bits_differ(void **unused) {
  static const uint64_t masks[] = {0, 1, UINT64_MAX, 0xff00000000000001U, 0x0000f00000f00000U};
  static tk_sort_item items[2 * SORTED_COUNT];
  static uint32_t expected[SORTED_COUNT];
  tk_context cx;
  uint64_t state = 2;
  (void)unused;
  tk_context_init(&cx, tk_libc_host());
  for (size_t round = 0; round < 100; round++) {
    size_t count = round % 2 ? round : (size_t)(next_random(&state) % SORTED_COUNT);
    for (size_t word = 0; word < SORTED_WORDS; word++) {
      uint64_t mask = masks[next_random(&state) % TK_COUNT_OF(masks)];
      for (size_t i = 0; i < count; i++)
        sorted_keys[i][word] = next_random(&state) & mask;
    }
    for (uint32_t i = 0; i < count; i++)
      expected[i] = i;
    qsort(expected, count, sizeof *expected, compare_positions);
    assert_int_equal(tk_sort(&cx, items, count, load_test_word, NULL), TK_OK);
    for (size_t i = 0; i < count; i++)
      assert_int_equal(items[i].position, expected[i]);
  }
}

/* Counts each of 0 to `distinct` - 1 three times, and gives the most memory that took. */
static size_t count_thrice(tk_context *cx, int64_t distinct) {
  tk_vocab *vocab;
  size_t peak = 0;
  assert_int_equal(tk_vocab_new(cx, &(tk_vocab_options){-1, -1, false, NULL}, &vocab), TK_OK);
  for (int64_t i = 0; i < 3 * distinct; i++) {
    tk_value value = tk_integer(i * 7919 % distinct);
    assert_int_equal(tk_vocab_add(cx, vocab, &value), TK_OK);
    peak = tk_max_size(peak, cx->memory_used);
  }
  assert_int_equal(tk_vocab_rewind(cx, vocab), TK_OK);
  for (int64_t expected = distinct - 1; expected >= -1; expected--) {
    tk_value value;
    tk_value count;
    bool found;
    assert_int_equal(tk_vocab_next(cx, vocab, &value, &count, &found), TK_OK);
    assert_int_equal(found, expected >= 0);
    assert_true(!found || (value.integer == expected && count.integer == 3));
    peak = tk_max_size(peak, cx->memory_used);
  }
  tk_vocab_free(cx, vocab);
  assert_int_equal(cx->memory_used, 0);
  return peak;
}

static void spilling_keeps_to_the_limit(void **unused) {
  tk_context cx;
  (void)unused;
  tk_context_init(&cx, tk_libc_host());
  assert_in_range(count_thrice(&cx, 3), 1, 2048);
  assert_true(count_thrice(&cx, 100003) > 2000000);
  cx.memory_limit = 1000000;
  assert_in_range(count_thrice(&cx, 100003), 1, cx.memory_limit);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(keys_order_as_their_values_and_read_back),
      cmocka_unit_test(the_sort_is_stable_whatever_bits_differ),
      cmocka_unit_test(spilling_keeps_to_the_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
