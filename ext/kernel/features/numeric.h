/* What the kinds of numbers share: the options log, fill, indicator and raw, and scaling. */
#ifndef TK_NUMERIC_H
#define TK_NUMERIC_H

#include "kind.h"
#include "magnitudes.h"
#include "statistics.h"

typedef enum { TK_NO_FILL, TK_FILL_MEAN, TK_FILL_MEDIAN, TK_FILL_NUMBER } tk_fill;

/* With TK_LOG_BOTH a number has two positions: itself, and its logarithm. */
enum { TK_NO_LOG, TK_LOG_ONLY, TK_LOG_BOTH };

/* These start the column's parameters. With a fill, an f64 for each position ends them. */
typedef struct TK_STORED tk_numeric_parameters {
  uint8_t log, fill, indicator, reserved;
  tk_raw_name raw;
} tk_numeric_parameters;

/* The entry of a position that is scaled. */
typedef struct TK_STORED tk_scale_entry {
  uint64_t count;
  double origin; /* the mean, the minimum or the median */
  double extent; /* the deviation, the maximum or the distance between the quartiles */
} tk_scale_entry;

typedef struct tk_numeric_learner {
  tk_numeric_parameters parameters;
  tk_fit_column reading; /* It says how values are read. */
  double fill;
  bool needs_finite, needs_values;
  tk_numbers numbers; /* of the present row */
  tk_statistics statistics;
  tk_array quartiles;
  tk_array magnitudes; /* Each position has a tk_magnitudes, if vast numbers are refused. */
} tk_numeric_learner;

#define TK_FILL_OPTIONS TK_OPTION("fill"), TK_FLAG_OPTION("indicator", false)

/* Reads a value as one number for each position, before any logarithm. */
TK_INLINE tk_status tk_numeric_read_value(tk_context *cx, const tk_fit_column *column,
                                          const tk_numeric_parameters *parameters,
                                          const tk_value *value, tk_numbers *numbers) {
  TK_TRY(tk_read_numbers(cx, column, &parameters->raw, value, numbers));
  if (parameters->log != TK_LOG_BOTH || numbers->count == 0)
    return TK_OK;
  if (numbers->count > 1)
    return TK_FAIL(cx, "log=both takes one number, not shape [%zu]", numbers->count);
  numbers->real[0] = numbers->real[1] = numbers->reals[0];
  numbers->reals = numbers->real;
  numbers->count = 2;
  return TK_OK;
}

static inline bool tk_numeric_takes_log(const tk_numeric_parameters *parameters, size_t position) {
  return parameters->log == TK_LOG_ONLY || (parameters->log == TK_LOG_BOTH && position == 1);
}

/* Learning. The state of each of these kinds starts with a tk_numeric_learner. */

/* Reads the shared options, and appends them to the parameters. Set the settings of the learner and
 * of its statistics before this, and the width after it. */
tk_status tk_numeric_start(tk_context *cx, tk_learner *learner);
/* Reads a value into the learner's numbers, and checks it. */
tk_status tk_numeric_read(tk_context *cx, tk_learner *learner, const tk_value *value,
                          bool *present);
/* Finds the fills, stores them, and counts each once for every row that lacked its position. With
 * entries by position, it makes those and sets their counts. It sets the width. */
tk_status tk_numeric_finish(tk_context *cx, tk_learner *learner, bool has_entries_by_position);
/* After that: the entries become means and deviations. */
tk_status tk_numeric_standardize(tk_context *cx, tk_learner *learner);
/* Are two of the column's numbers so close that scaling them apart would magnify only noise? */
bool tk_numeric_differ_by_rounding(const tk_numeric_learner *numeric, tk_bounds ordinals);
void tk_numeric_release(tk_context *cx, void *state);
tk_status tk_numeric_write_part(tk_context *cx, tk_learner *learner, tk_buffer *out);
tk_status tk_numeric_read_part(tk_context *cx, tk_learner *learner, tk_text *rest, int64_t rows);

#define TK_NUMERIC_METHODS                                                                         \
  .release = tk_numeric_release, .write_part = tk_numeric_write_part,                              \
  .read_part = tk_numeric_read_part

/* Using. */

static inline const tk_numeric_parameters *tk_numeric_of(const tk_fit_column *column) {
  return (const tk_numeric_parameters *)column->parameters.bytes;
}

/* The width, less the indicator. */
static inline size_t tk_numeric_positions(const tk_fit_column *column) {
  return column->record->width - tk_numeric_of(column)->indicator;
}

static inline const tk_f64 *tk_numeric_fills(const tk_fit_column *column) {
  return (const tk_f64 *)(column->parameters.bytes + column->parameters.size) -
         tk_numeric_positions(column);
}

/* `own_size` counts the parameters before the fills. */
bool tk_numeric_is_valid(const tk_fit_column *column, uint64_t positions, uint64_t own_size);

typedef enum { TK_UNSCALED, TK_SCALE_BY_EXTENT, TK_SCALE_TO_RANGE } tk_scaling;

/* Adds the features of a row of numbers, which is NULL if the value is missing. */
tk_status tk_numeric_encode(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                            const double *row, tk_scaling scaling);
tk_status tk_numeric_name_position(tk_context *cx, const tk_fit_column *column, size_t position,
                                   tk_buffer *name);
/* The options that are set, and the fills. */
tk_status tk_numeric_describe(tk_context *cx, const tk_fit_column *column, tk_buffer *out);
/* The origin and the extent of each entry, under these keys. */
tk_status tk_numeric_describe_scale(tk_context *cx, const tk_fit_column *column, tk_buffer *out,
                                    const char *origin, const char *extent);

/* logarithm.c */

/* sign(x) * ln(1 + |x|), within an ULP or so. Unlike libm's, its bits are the same everywhere. */
double tk_signed_log1p(double x);

#endif
