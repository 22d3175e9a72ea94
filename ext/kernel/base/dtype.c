/* The names of the dtypes, and how two of them promote. */
#include "basics.h"

#define NUMERIC_DTYPE_NAMES "float32", "float64", "int32", "int64", "bool"
static const char *const dtype_names[] = {NUMERIC_DTYPE_NAMES, "text", NULL};

const char *tk_dtype_name(tk_dtype dtype) {
  return dtype == TK_ANY_DTYPE ? "any" : dtype_names[dtype - TK_FLOAT32];
}

static tk_status choose_dtype(tk_context *cx, tk_value value, const char *const *names,
                              tk_dtype *dtype) {
  int choice = (int)*dtype - TK_FLOAT32;
  TK_TRY(tk_option_word(cx, "dtype", value, names, &choice));
  *dtype = (tk_dtype)(choice + TK_FLOAT32);
  return TK_OK;
}

tk_status tk_option_dtype(tk_context *cx, tk_value value, tk_dtype *dtype) {
  return choose_dtype(cx, value, dtype_names, dtype);
}

tk_status tk_option_numeric_dtype(tk_context *cx, tk_value value, tk_dtype *dtype) {
  static const char *const names[] = {NUMERIC_DTYPE_NAMES, NULL};
  return choose_dtype(cx, value, names, dtype);
}

tk_dtype tk_dtype_promote(tk_dtype a, tk_dtype b) {
  if (a == b || b == TK_BOOL)
    return a;
  if (a == TK_BOOL)
    return b;
  return tk_dtype_is_float(a) || tk_dtype_is_float(b) ? TK_FLOAT64 : TK_INT64;
}
