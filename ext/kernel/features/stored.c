/* The words that go with the stored format: the kinds' names, and why some bytes are no fit. */
#include "stored.h"

_Static_assert(sizeof(tk_fit_header) == 32 && sizeof(tk_column_record) == 56 &&
                   sizeof(tk_word_slot) == 16,
               "the structs are the stored format");

const char *const *tk_kind_names(void) {
  static const char *const names[] = {"number", "zscore", "scale01", "buckets", "vocab",
                                      "onehot", "hash",   "tfidf",   NULL};
  return names;
}

void tk_explain_bad_fit(tk_context *cx, tk_text bytes) {
  const tk_fit_header *header = (const tk_fit_header *)bytes.bytes;
  if (bytes.size < sizeof header->signature ||
      memcmp(bytes.bytes, TK_FIT_START, sizeof header->signature) != 0)
    tk_set_message(cx, "expected a fit from tfit, not %s",
                   tk_has_tensor_signature(bytes) ? "a tensor" : tk_quote(tk_blob(bytes)).text);
  else if (bytes.size < sizeof *header)
    tk_set_message(cx, "the fit is damaged: it is cut short");
  else if (header->version != TK_FIT_VERSION)
    tk_set_message(cx, "expected a fit of format version %d, not %d", TK_FIT_VERSION,
                   header->version);
  else if (header->size != bytes.size)
    tk_set_message(cx, "the fit is damaged: expected %" PRIu32 " bytes, not %zu", header->size,
                   bytes.size);
  else
    tk_set_message(cx, "the fit is damaged: bad header");
}
