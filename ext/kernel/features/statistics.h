/* What is learned of the numbers at each position of a column. It merges exactly, but for the mean
 * and variance of long vectors, which merge to rounding. */
#ifndef TK_STATISTICS_H
#define TK_STATISTICS_H

#include "../analyzers/moments.h"
#include "../keys/tally.h"

typedef struct tk_summary {
  int64_t count;
  tk_bounds ordinals;    /* of the least number and the greatest */
  double mean, variance; /* after tk_statistics_settle, if moments are kept */
} tk_summary;

enum { TK_FROM_TEXT = 1, TK_FROM_NUMBER = 2 };

/* Start it as {0}, with either of the two settings. */
typedef struct tk_statistics {
  bool keeps_moments;
  bool keeps_values; /* each distinct one with its count, for a median or quantiles */

  size_t width;    /* 0 until it is set */
  bool has_reals;  /* some number came as a REAL, or went through a logarithm */
  uint8_t origins; /* Dates note here whether any came as text, or as a number. */
  tk_array summaries;
  tk_array moments;             /* a tk_moments for each position, if there are few */
  tk_analyzer *mean, *variance; /* else these, until it is settled */
  tk_tally values;              /* It counts rows by position and value. */
} tk_statistics;

static inline tk_summary *tk_summary_at(const tk_statistics *statistics, size_t position) {
  return (tk_summary *)statistics->summaries.data + position;
}

/* The first call sets the width. A later one fails unless it is the same. */
tk_status tk_statistics_expect_width(tk_context *cx, tk_statistics *statistics, size_t width);
/* Adds a row of that width, in which NaN is missing. */
tk_status tk_statistics_add_row(tk_context *cx, tk_statistics *statistics, const double *row);
/* Adds an INTEGER or a REAL to one position. After rows, settle before this. */
tk_status tk_statistics_add(tk_context *cx, tk_statistics *statistics, size_t position,
                            tk_value number, int64_t times);
/* Brings each mean and variance up to date. No row may follow. */
tk_status tk_statistics_settle(tk_context *cx, tk_statistics *statistics);

/* A distinct number, which takes `count` places from `rank` on in its position's sorted order. */
typedef struct tk_ranked_number {
  size_t position;
  tk_value number; /* a whole one is an INTEGER */
  int64_t rank, count;
} tk_ranked_number;

typedef tk_status (*tk_ranked_visitor)(tk_context *cx, void *user, const tk_ranked_number *ranked);
/* In the order of positions, then of values. */
tk_status tk_statistics_each_value(tk_context *cx, tk_statistics *statistics,
                                   tk_ranked_visitor visit, void *user);

typedef struct tk_quartiles {
  double first, median, third;
} tk_quartiles;

/* Fills `quartiles` with one for each position, interpolated as NumPy does. */
tk_status tk_statistics_quartiles(tk_context *cx, tk_statistics *statistics, tk_array *quartiles);

tk_status tk_statistics_write_part(tk_context *cx, tk_statistics *statistics, tk_buffer *out);
tk_status tk_statistics_read_part(tk_context *cx, tk_statistics *statistics, tk_text *rest,
                                  int64_t rows);
void tk_statistics_free(tk_context *cx, tk_statistics *statistics);

#endif
