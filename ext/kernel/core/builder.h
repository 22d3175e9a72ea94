/* Making a tensor one element at a time. */
#ifndef TK_BUILDER_H
#define TK_BUILDER_H

#include "../base/memory.h"

/* Collects elements one by one, in working memory, when their number or size is not known ahead.
 * Start it as {0} and set form.dtype, form.sparse and form.rank. Shape and axes can wait until the
 * finish. */
typedef struct tk_builder {
  tk_tensor form; /* Its count is of the elements so far. */
  tk_array indices, values, text;
} tk_builder;

/* Sets tk_array.holds_value for all of its memory. */
static inline void tk_builder_hold_value(tk_builder *builder, bool holds_value) {
  builder->indices.holds_value = builder->values.holds_value = holds_value;
  builder->text.holds_value = holds_value;
}

/* Adds an element, converted by the rules of tk_cast. `coordinates` is read only if sparse. */
tk_status tk_builder_add(tk_context *cx, tk_builder *builder, const tk_i64 *coordinates,
                         tk_value element);
/* Converts the numbers so far to `dtype`, and those to come. */
tk_status tk_builder_retype(tk_context *cx, tk_builder *builder, tk_dtype dtype);
/* The elements so far, until the next change. */
const tk_tensor *tk_builder_view(tk_builder *builder);
/* Sparse entries must have been added in order; for any order, see tk_assemble_sparse. */
tk_status tk_builder_finish(tk_context *cx, tk_builder *builder, tk_buffer *out);
void tk_builder_free(tk_context *cx, tk_builder *builder);

#endif
