/* A snapshot cannot list the values of a column that has too many. It lists the hashes of a sample,
 * which a value's own hash decides, so that a later source can be sampled alike. */
#ifndef TK_PROFILE_SAMPLE_H
#define TK_PROFILE_SAMPLE_H

#include "../features/stored.h"

/* A sample has about this many values. */
enum { TK_SAMPLED_VALUES = 4000 };

/* Is the category in a sample of one in `one_in`? Then the snapshot would list *hash. */
static inline bool tk_is_sampled(tk_text category, int64_t one_in, int64_t *hash) {
  uint64_t bits = tk_category_hash(category);
  *hash = (int64_t)(bits >> 32);
  return (bits & UINT32_MAX) % (uint64_t)one_in == 0;
}

#endif
