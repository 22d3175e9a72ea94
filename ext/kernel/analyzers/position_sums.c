/* Adds to the layers of per-position sums, and reads them: see position_sums.h. */
#include "position_sums.h"

#include "../base/total.h"
#include "../base/vector.h"

static size_t layer_count(const tk_position_sums *sums) {
  return sums->layers.size / sizeof(tk_array);
}

static double layer_value(const tk_position_sums *sums, size_t depth, size_t position) {
  const tk_array *layer = (const tk_array *)sums->layers.data + depth;
  return position < layer->size / sizeof(double) ? ((const double *)layer->data)[position] : 0;
}

/* Replaces each term by what its addition rounded away. */
TK_INLINE void add_to_layer_loop(double *restrict layer, double *restrict terms, size_t count,
                                 bool *rounded) {
  int64_t any = 0;
  for (size_t i = 0; i < count; i++) {
    double error = -0.0; /* which the compiler need not add */
    layer[i] = tk_two_sum(layer[i], terms[i], &error);
    terms[i] = error;
    any |= -(int64_t)(error != 0);
  }
  *rounded = any != 0;
}
TK_VECTORIZE(add_to_layer, (double *layer, double *terms, size_t count, bool *rounded),
             (layer, terms, count, rounded))

static bool add_to_listed(double *layer, double *terms, const tk_span *span) {
  bool rounded = false;
  for (size_t i = 0; i < span->count; i++) {
    double error = 0;
    layer[span->list[i]] = tk_two_sum(layer[span->list[i]], terms[i], &error);
    terms[i] = error;
    rounded |= error != 0;
  }
  return rounded;
}

tk_status tk_position_sums_add(tk_context *cx, tk_position_sums *sums, const tk_span *span,
                               double *terms) {
  bool rounded = true;
  for (size_t depth = 0; rounded; depth++) {
    if (depth == layer_count(sums))
      TK_TRY(tk_array_resize(cx, &sums->layers, depth + 1, sizeof(tk_array)));
    tk_array *layer = (tk_array *)sums->layers.data + depth;
    if (layer->size / sizeof(double) < span->positions)
      TK_TRY(tk_array_resize(cx, layer, span->positions, sizeof(double)));
    if (span->list)
      rounded = add_to_listed(layer->data, terms, span);
    else
      add_to_layer(cx, (double *)layer->data + span->start, terms, span->count, &rounded);
    TK_TRY(tk_tick(cx, span->count));
  }
  return TK_OK;
}

tk_status tk_position_sums_merge(tk_context *cx, tk_position_sums *sums, const tk_span *to,
                                 const tk_position_sums *other, const tk_span *from) {
  assert(to->count == from->count);
  for (size_t depth = 0; depth < layer_count(other); depth++) {
    double terms[TK_SEGMENT];
    for (size_t i = 0; i < to->count; i++)
      terms[i] = layer_value(other, depth, tk_span_position(from, i));
    TK_TRY(tk_position_sums_add(cx, sums, to, terms));
  }
  return TK_OK;
}

void tk_position_sums_collect(const tk_position_sums *sums, size_t position, int exponent,
                              tk_exact *total) {
  for (size_t depth = 0; depth < layer_count(sums); depth++) {
    tk_term term = tk_term_of_real(layer_value(sums, depth, position));
    if (term.magnitude == 0)
      continue;
    int zeros = __builtin_ctzll(term.magnitude); /* which may lie below the last place */
    tk_exact_add(
        total, (tk_term){term.magnitude >> zeros, term.exponent + zeros + exponent, term.negative});
  }
}

bool tk_position_sums_round(const tk_position_sums *sums, size_t position, double *sum) {
  size_t terms = 0;
  *sum = 0;
  for (size_t depth = 0; depth < layer_count(sums); depth++) {
    double term = layer_value(sums, depth, position);
    *sum += term;
    terms += term != 0;
  }
  return terms <= 2; /* one addition rounds once */
}

void tk_position_sums_free(tk_context *cx, tk_position_sums *sums) {
  for (size_t depth = 0; depth < layer_count(sums); depth++)
    tk_array_free(cx, (tk_array *)sums->layers.data + depth);
  tk_array_free(cx, &sums->layers);
}
