/* The BLOBs that we know. Each starts with a signature, so none is ever read as another.
 *
 * As a float32 each of our own signatures is a NaN, which no headerless vector of real data starts
 * with. A version byte follows it. */
#ifndef TK_SIGNATURE_H
#define TK_SIGNATURE_H

#include "basics.h"

#define TK_TENSOR_SIGNATURE "TN\xf5\xff"
#define TK_FIT_SIGNATURE "TF\xf5\xff"
#define TK_PART_SIGNATURE "TP\xf5\xff"
#define TK_MODEL_SIGNATURE "TM\xf5\xff"
#define TK_RECORD_SIGNATURE "TR\xf5\xff"
#define TK_QUERY_SIGNATURE "TQ\xf5\xff"
#define TK_SKETCH_SIGNATURE "TS\xf5\xff"
enum { TK_SIGNATURE_SIZE = 4 };

#define TK_NPY_SIGNATURE "\x93NUMPY"
enum { TK_NPY_SIGNATURE_SIZE = 6 };

typedef enum tk_blob_kind {
  TK_BLOB_OTHER,
  TK_BLOB_TENSOR,
  TK_BLOB_FIT,
  TK_BLOB_PART,
  TK_BLOB_MODEL,
  TK_BLOB_RECORD,
  TK_BLOB_QUERY,
  TK_BLOB_SKETCH,
  TK_BLOB_NPY
} tk_blob_kind;

tk_blob_kind tk_blob_kind_of(tk_text bytes);
/* For "expected a fit, not %s": "a model" for a BLOB that we know, else as tk_quote. */
tk_phrase tk_describe_value(tk_value value);

static inline bool tk_has_tensor_signature(tk_text bytes) {
  return bytes.size >= TK_SIGNATURE_SIZE &&
         memcmp(bytes.bytes, TK_TENSOR_SIGNATURE, TK_SIGNATURE_SIZE) == 0;
}

#endif
