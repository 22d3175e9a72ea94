/* Tells BLOBs apart by their first bytes. */
#include "signature.h"

static const struct known_blob {
  const char *signature;
  char description[16];
} known_blobs[] = {
    [TK_BLOB_TENSOR] = {TK_TENSOR_SIGNATURE, "a tensor"},
    [TK_BLOB_FIT] = {TK_FIT_SIGNATURE, "a fit"},
    [TK_BLOB_PART] = {TK_PART_SIGNATURE, "a part of a fit"},
    [TK_BLOB_MODEL] = {TK_MODEL_SIGNATURE, "a model"},
    [TK_BLOB_RECORD] = {TK_RECORD_SIGNATURE, "a record"},
    [TK_BLOB_QUERY] = {TK_QUERY_SIGNATURE, "a query"},
    [TK_BLOB_SKETCH] = {TK_SKETCH_SIGNATURE, "a sketch"},
    [TK_BLOB_NPY] = {TK_NPY_SIGNATURE, "a .npy file"},
};

tk_blob_kind tk_blob_kind_of(tk_text bytes) {
  if (bytes.size < TK_SIGNATURE_SIZE)
    return TK_BLOB_OTHER;
  for (size_t kind = TK_BLOB_OTHER + 1; kind < TK_COUNT_OF(known_blobs); kind++) {
    const char *signature = known_blobs[kind].signature;
    if (memcmp(bytes.bytes, signature, TK_SIGNATURE_SIZE) == 0 && bytes.size >= strlen(signature) &&
        memcmp(bytes.bytes, signature, strlen(signature)) == 0)
      return (tk_blob_kind)kind;
  }
  return TK_BLOB_OTHER;
}

tk_phrase tk_describe_value(tk_value value) {
  tk_blob_kind kind = value.type == TK_BLOB ? tk_blob_kind_of(value.text) : TK_BLOB_OTHER;
  if (kind == TK_BLOB_OTHER)
    return tk_quote(value);
  tk_phrase phrase;
  memcpy(phrase.text, known_blobs[kind].description, sizeof known_blobs[kind].description);
  return phrase;
}
