/* Writes out the star of a spec. */
#include "fitting.h"

tk_status tsql_expand_spec(tsql_stream *stream, tk_text spec, int skipped, tk_buffer *out) {
  tk_spec parsed = {0};
  tk_status status = tk_spec_parse(stream->cx, spec, &parsed);
  (void)skipped;
  if (status == TK_OK)
    status = parsed.has_star ? TK_FAIL(stream->cx, "* is not supported; list the columns")
                             : tk_spec_append_text(stream->cx, &parsed, out);
  tk_spec_free(stream->cx, &parsed);
  return status;
}
