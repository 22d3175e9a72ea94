/* Random numbers that repeat: SplitMix64, whose state is any 64 bits. */
#ifndef TK_RANDOM_H
#define TK_RANDOM_H

#include "basics.h"

TK_INLINE uint64_t tk_random_bits(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

/* The result is uniform in [0, 1). */
TK_INLINE double tk_random_fraction(uint64_t *state) {
  return (double)(int64_t)(tk_random_bits(state) >> 11) * 0x1p-53;
}

/* Draws exactly `wanted` of the `left` items that are still to come, each with the same chance. */
typedef struct tk_sampler {
  int64_t wanted, left;
  uint64_t random;
} tk_sampler;

/* Says whether the next item is drawn. */
TK_INLINE bool tk_sampler_takes(tk_sampler *sampler) {
  bool takes =
      sampler->wanted >= sampler->left ||
      tk_random_fraction(&sampler->random) * (double)sampler->left < (double)sampler->wanted;
  takes &= sampler->wanted > 0;
  sampler->wanted -= takes;
  sampler->left--;
  return takes;
}

#endif
