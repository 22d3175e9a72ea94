/* What the kinds of sketch and their readers share. A kind is one file in kinds/ that defines a
 * tk_sketch_kind, and one row in the list of sketch.c. It stores and checks its own body. */
#ifndef TK_SKETCH_KIND_H
#define TK_SKETCH_KIND_H

#include "../base/codec.h"
#include "../base/options.h"
#include "../core/core.h"

typedef struct tk_sketch_kind tk_sketch_kind;

/* Sketches merge only if they agree in this. */
typedef struct tk_sketch_form {
  const tk_sketch_kind *kind;
  tk_value option; /* It is NULL if the kind has none. */
} tk_sketch_form;

/* A view of stored bytes whose header and checksum have been checked, but not their body. */
typedef struct tk_stored_sketch {
  tk_sketch_form form;
  int64_t count; /* It stands for this many values, and at least one. */
  tk_text body;
} tk_stored_sketch;

/* The value is a number other than NaN, or text. */
typedef tk_status (*tk_value_adder)(tk_context *cx, void *state, const tk_value *value,
                                    const tk_value *weight);

struct tk_sketch_kind {
  const char *name;
  const tk_option *options; /* The header has room for one, an integer or a real. */
  bool reads_numbers;       /* Text must spell a number or a tensor, as for an analyzer. */
  bool takes_weights;       /* Each is then a finite number of 0 or more. */
  size_t state_size;        /* The state starts as zeros. */
  tk_status (*start)(tk_context *cx, void *state, tk_value option); /* It is optional. */
  tk_value_adder add;
  tk_status (*merge)(tk_context *cx, void *state, const tk_stored_sketch *stored,
                     const tk_value *weight);
  /* Appends the body of a state that has a value, and says whether its answers are exact. */
  tk_status (*store)(tk_context *cx, void *state, tk_buffer *out, bool *exact);
  void (*release)(tk_context *cx, void *state); /* It is optional. */
};

extern const tk_sketch_kind tk_moments_sketch, tk_distinct_sketch, tk_quantiles_sketch,
    tk_top_sketch;

struct tk_sketch {
  tk_sketch_form form;
  int64_t count;
  tk_input input;
  uint64_t state[];
};

/* Two counts can be added without overflow. */
#define TK_MAX_SKETCH_COUNT (INT64_MAX / 2)

/* It fails if the sketch is not of `kind`, unless that is a null pointer. */
tk_status tk_sketch_open(tk_context *cx, tk_value value, const tk_sketch_kind *kind,
                         tk_stored_sketch *stored);
tk_status tk_sketch_of_form(tk_context *cx, tk_sketch_form form, tk_sketch **sketch);
tk_status tk_check_same_form(tk_context *cx, tk_sketch_form first, tk_sketch_form second);
/* Reads the weight that stands beside a stored sketch, which must not be missing. */
tk_status tk_read_sketch_weight(tk_context *cx, tk_value given, tk_value *weight);

static inline tk_status tk_damaged_sketch(tk_context *cx, const char *cause) {
  return TK_FAIL(cx, "damaged sketch: %s", cause);
}

/* Gives `add` each stored element of a BLOB that must be a tensor, except NaN. */
tk_status tk_add_each_element(tk_context *cx, tk_text bytes, tk_value_adder add, void *state,
                              const tk_value *weight);

#endif
