/* What a value means as numbers. Fitting and applying both read through here. */
#ifndef TK_NUMBER_READER_H
#define TK_NUMBER_READER_H

#include "stored.h"

/* Start it as {0}; it can be read into many times, and is freed once. It must not move. */
typedef struct tk_numbers {
  size_t count;    /* 0 if the value is missing */
  tk_value number; /* the first: an INTEGER, a REAL, or NULL if it is missing */
  double *reals;   /* all of them, with NaN for a missing one */
  double real[2];  /* A single number needs no vector, nor does its logarithm beside it. */
  tk_array vector;
} tk_numbers;

/* The option raw, as it is stored: a type's name padded with zeros, or all zeros. */
typedef struct tk_raw_name {
  char name[12];
} tk_raw_name;

tk_status tk_option_raw_name(tk_context *cx, tk_value value, tk_raw_name *raw);
/* As tk_input_read, for a column that may have that option. */
tk_status tk_read_column_input(tk_context *cx, const tk_raw_name *raw, tk_value value,
                               tk_input *input);
/* Is it NULL, empty text, or text that is a marker or a word for a missing number? */
bool tk_is_missing_text(const tk_fit_column *column, const tk_value *value);
/* Makes a missing label NULL, and a written number a number. Any other label stays as it is. */
tk_status tk_read_label(tk_context *cx, const tk_fit_column *column, tk_value *label);

/* A number, or a dense vector that is not empty. */
tk_status tk_read_numbers(tk_context *cx, const tk_fit_column *column, const tk_raw_name *raw,
                          const tk_value *value, tk_numbers *numbers);
/* Fails unless there are `width` of them. */
tk_status tk_check_numbers_width(tk_context *cx, const tk_numbers *numbers, size_t width);

#endif
