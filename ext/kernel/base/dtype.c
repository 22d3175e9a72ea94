/* The names of the dtypes, and how two of them promote. */
#include "basics.h"

static const char *const dtype_names[] = {"float32", "float64", "int32", "int64",
                                          "bool",    "text",    NULL};

const char *tk_dtype_name(tk_dtype dtype) {
  return dtype == TK_ANY_DTYPE ? "any" : dtype_names[dtype - TK_FLOAT32];
}

tk_status tk_option_dtype(tk_context *cx, tk_value value, tk_dtype *dtype) {
  int choice = (int)*dtype - TK_FLOAT32;
  TK_TRY(tk_option_word(cx, "dtype", value, dtype_names, &choice));
  *dtype = (tk_dtype)(choice + TK_FLOAT32);
  return TK_OK;
}

tk_dtype tk_dtype_promote(tk_dtype a, tk_dtype b) {
  if (a == b || b == TK_BOOL)
    return a;
  if (a == TK_BOOL)
    return b;
  return tk_dtype_is_float(a) || tk_dtype_is_float(b) ? TK_FLOAT64 : TK_INT64;
}
