/* A spec: which columns to fit, and how. */
#ifndef TK_SPEC_H
#define TK_SPEC_H

#include "stored.h"

typedef struct tk_column_spec {
  tk_kind kind;
  tk_buffer name;
  tk_buffer markers; /* as they are stored */
  int64_t quantiles; /* the n of buckets */
  int64_t buckets;   /* the n of hash, or oov_buckets */
  int64_t top_k, frequency_threshold;
  bool l2;
} tk_column_spec;

/* Start it as {0}, and free it even if parsing fails. */
typedef struct tk_spec {
  size_t count;
  tk_array columns;
} tk_spec;

tk_status tk_spec_parse(tk_context *cx, tk_text text, tk_spec *spec);
void tk_spec_free(tk_context *cx, tk_spec *spec);

static inline tk_column_spec *tk_spec_column(const tk_spec *spec, size_t position) {
  return (tk_column_spec *)spec->columns.data + position;
}

/* Fails if a fit cannot be this wide. */
tk_status tk_check_fit_width(tk_context *cx, uint64_t width);

#endif
