/* Unary operations of the caller's own. The caller's function sees aligned doubles only. */
#include "operation.h"

static tk_status map_block(tk_context *cx, tk_mapper map, void *user, const double *in,
                           size_t count, tk_dtype dtype, void *values) {
  double mapped[TK_BLOCK];
  /* An element that the function leaves unset must not show what was on the stack. */
  memset(mapped, 0, count * sizeof(double));
  TK_TRY(map(cx, user, in, mapped, count));
  tk_tensor block = {
      .dtype = TK_FLOAT64, .rank = 1, .shape = {(int64_t)count}, .count = count, .values = mapped};
  TK_TRY(tk_convert(cx, &block, 0, count, dtype, values));
  tk_unify_nans(cx, dtype, values, values, count);
  /* The function's speed is unknown, so it counts as slow. */
  return tk_tick(cx, count * TK_STEPS_PER_ELEMENT * 8);
}

tk_status tk_map(tk_context *cx, tk_mapper map, void *user, const tk_tensor *x, tk_buffer *out) {
  TK_TRY(tk_require_numeric(cx, x));
  if (x->sparse) {
    double zero = 0, image = 0;
    TK_TRY(map_block(cx, map, user, &zero, 1, TK_FLOAT64, &image));
    TK_TRY(tk_check_zero_stays(cx, tk_real(image)));
  }
  tk_dtype dtype = x->dtype == TK_FLOAT32 ? TK_FLOAT32 : TK_FLOAT64;
  tk_slots slots;
  TK_TRY(tk_allocate_like(cx, x, dtype, out, &slots));
  for (size_t start = 0; start < slots.count; start += TK_BLOCK) {
    double in[TK_BLOCK];
    size_t count = tk_min_size(TK_BLOCK, slots.count - start);
    TK_TRY(tk_convert(cx, x, start, count, TK_FLOAT64, in));
    TK_TRY(map_block(cx, map, user, in, count, dtype,
                     (char *)slots.values + start * tk_dtype_size(dtype)));
  }
  return TK_OK;
}
