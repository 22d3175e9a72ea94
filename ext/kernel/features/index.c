/* The hash index that a fit carries for each vocabulary: exact, and the same bytes for the same
 * words. A probe ends, and stays within the fit, whatever the slots hold. */
#include "../keys/hash.h"
#include "stored.h"

enum { SLOT_WORD_SIZE = 11, SLOT_LONG_WORD = 0xff };

uint64_t tk_category_hash(tk_text category) {
  return XXH3_64bits(category.bytes, category.size);
}

/* Up to 8 bytes, padded with zeros. Overlapping loads are much quicker than a memcpy of any size.
 */
TK_INLINE uint64_t load_padded(const char *bytes, size_t size) {
  const unsigned char *at = (const unsigned char *)bytes;
  if (size >= 4)
    return *(const tk_u32 *)at | (uint64_t) * (const tk_u32 *)(at + size - 4) << 8 * (size - 4);
  if (size == 0)
    return 0;
  return at[0] | (uint64_t)at[size / 2] << 8 * (size / 2) |
         (uint64_t)at[size - 1] << 8 * (size - 1);
}

/* What a slot holds for `word`, but for the id. */
TK_INLINE tk_word_slot slot_for_word(tk_text word, uint64_t hash) {
  if (word.size > SLOT_WORD_SIZE)
    return (tk_word_slot){hash, (uint32_t)SLOT_LONG_WORD << 24, 0};
  size_t head = tk_min_size(word.size, 8);
  uint64_t tail = load_padded(word.bytes + head, word.size - head) | word.size << 24;
  return (tk_word_slot){load_padded(word.bytes, head), (uint32_t)tail, 0};
}

static size_t home_slot(uint64_t hash, uint32_t slots) {
  return (size_t)((hash >> 32) * slots >> 32);
}

static size_t slot_after(size_t slot, uint32_t slots) {
  return slot + 1 == slots ? 0 : slot + 1;
}

tk_status tk_column_word(tk_context *cx, const tk_fit_column *column, size_t id, tk_text *word) {
  uint32_t start = id ? column->ends[id - 1] : 0;
  uint32_t end = column->ends[id];
  if (start >= end || end > column->record->text_size)
    return TK_FAIL_DAMAGED_FIT(cx, "words");
  *word = (tk_text){column->text + start, end - start};
  return TK_OK;
}

__attribute__((flatten)) tk_status tk_column_find_word(tk_context *cx, const tk_fit_column *column,
                                                       tk_text word, int64_t *id) {
  const tk_column_record *record = column->record;
  uint64_t hash = XXH3_64bits_withSeed(word.bytes, word.size, record->seed);
  size_t at = home_slot(hash, record->slots);
  tk_word_slot wanted = slot_for_word(word, hash);
  for (size_t taken = 0; taken <= record->entries; taken++, at = slot_after(at, record->slots)) {
    const tk_word_slot *slot = &column->slots[at];
    if (slot->id > record->entries)
      break;
    *id = (int64_t)slot->id - 1;
    if (slot->id == 0)
      return tk_tick(cx, taken);
    if (slot->head != wanted.head || slot->tail != wanted.tail)
      continue;
    if (word.size <= SLOT_WORD_SIZE)
      return tk_tick(cx, taken);
    tk_text stored;
    TK_TRY(tk_column_word(cx, column, slot->id - 1, &stored));
    if (stored.size == word.size && memcmp(stored.bytes, word.bytes, word.size) == 0)
      return tk_tick(cx, taken);
  }
  return TK_FAIL_DAMAGED_FIT(cx, "index");
}

tk_status tk_index_words(tk_context *cx, char *fit, tk_column_layout at, tk_column_record *record) {
  tk_word_slot *slots = (tk_word_slot *)(fit + at.slots);
  const tk_u32 *ends = (const tk_u32 *)(fit + at.ends);
  /* The words choose the seed, so it repeats, yet nobody can pick words that crowd under it. */
  record->seed = tk_category_hash((tk_text){fit + at.ends, (size_t)(at.parameters - at.ends)});
  /* Frequent words go in first, and so lie nearest to home. */
  for (uint32_t id = 0, start = 0; id < record->entries; start = ends[id++]) {
    tk_text word = {fit + at.text + start, ends[id] - start};
    uint64_t hash = XXH3_64bits_withSeed(word.bytes, word.size, record->seed);
    size_t slot = home_slot(hash, record->slots);
    while (slots[slot].id)
      slot = slot_after(slot, record->slots);
    slots[slot] = slot_for_word(word, hash);
    slots[slot].id = id + 1;
    TK_TRY(tk_tick(cx, 32 + word.size));
  }
  return TK_OK;
}
