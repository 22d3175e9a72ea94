/* What the rows of an aggregate must share. */
#ifndef TK_ROW_FORM_H
#define TK_ROW_FORM_H

#include "../base/memory.h"

/* The shape, layout and axes that a group's rows share. Start it as {0}. */
typedef struct tk_row_form {
  tk_tensor form; /* The dtype is the rows' promoted one, and TK_ANY_DTYPE before the first. */
  tk_array text;  /* It holds the names and labels of the axes. */
} tk_row_form;

/* Keeps the first row's form, and fails if a later row has another. The row is numeric. */
tk_status tk_row_form_check(tk_context *cx, tk_row_form *shared, const tk_tensor *row);
/* Gives the dtype of a statistic that is taken at each position, of rows of this dtype. */
tk_dtype tk_statistic_dtype(tk_statistic statistic, tk_dtype rows);

#endif
