/* The stored counters of a sketch of top values, which lie in the order of their values. */
#ifndef TK_TOP_COUNTERS_H
#define TK_TOP_COUNTERS_H

#include "../kind.h"

enum { TK_TOP_REAL = 1, TK_TOP_INEXACT = 2 };

typedef struct tk_top_counter {
  tk_value value;
  tk_value count; /* This is the weight that was seen since the value last entered. */
  double credit;  /* This is Misra and Gries's counter, which decides who stays. */
} tk_top_counter;

typedef struct tk_top_reader {
  int flags;
  size_t left;
  tk_text rest;
  tk_top_counter counter; /* It is the last one read, and borrows its text. */
} tk_top_reader;

/* This is tk_value_compare, with the commonest cases inline. */
TK_INLINE int tk_compare_top_values(const tk_value *a, const tk_value *b) {
  if (a->type == TK_INTEGER && b->type == TK_INTEGER)
    return (a->integer > b->integer) - (a->integer < b->integer);
  if (a->type != TK_STRING || b->type != TK_STRING)
    return tk_value_compare(*a, *b);
  int order = memcmp(a->text.bytes, b->text.bytes, tk_min_size(a->text.size, b->text.size));
  return order ? order : (a->text.size > b->text.size) - (a->text.size < b->text.size);
}

tk_status tk_top_reader_open(tk_context *cx, const tk_stored_sketch *stored, tk_top_reader *reader);
/* Reads and checks one of the counters that are left. */
tk_status tk_top_reader_next(tk_context *cx, tk_top_reader *reader);
/* Multiplies a counter by a weight of 0 or more. */
tk_status tk_top_counter_weigh(tk_context *cx, tk_top_counter *counter, tk_value weight);
/* Appends a sketch's body. */
tk_status tk_top_counters_store(tk_context *cx, int flags, const tk_top_counter *counters,
                                size_t count, tk_buffer *out);

tk_status tk_fail_top_overflow(tk_context *cx);

#endif
