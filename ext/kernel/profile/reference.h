/* A snapshot that has been read and checked: what a source is compared with. */
#ifndef TK_PROFILE_REFERENCE_H
#define TK_PROFILE_REFERENCE_H

#include "column.h"

enum { TK_MOST_BINS = TK_TOP_BINNED + 1 };

typedef struct tk_reference_column {
  tk_buffer name, format;
  tk_writing writing;
  tk_column_type type;
  int64_t missing;
  size_t bins; /* without that of the missing values; 0 if the type has none */
  int64_t counts[TK_MOST_BINS];
  tk_value boundaries[2 * TK_DECILES];
  double min, max;
  int64_t seen_once;
  int64_t one_in; /* It is 0 unless the values are sampled. */
  /* A profile leaves the values of a doubtful column as they were written, so the source's must be
   * left too. */
  bool has_other_forms;
  unsigned keys; /* It has a bit for each key that the snapshot gave. */
  bool lists_values;
} tk_reference_column;

/* The reference's categories come before any row of the source, so they are counted with no rows
 * and a first row below zero: TK_LISTED_ROW if it has them, and less for those with a bin. The
 * hashes of a sample are counted as INTEGERs beside them. */
enum { TK_LISTED_ROW = -1, TK_FIRST_BIN_ROW = -2 };

/* Start it as {0}, and free it even if reading fails. */
typedef struct tk_reference {
  int64_t rows;
  /* A stored snapshot gives what it gave. Version 1 compares categories by their bytes, and is
   * judged by the index of its bins alone. */
  bool is_version_1;
  int width;
  tk_array columns;
  tk_column_counts categories;
} tk_reference;

tk_status tk_reference_read(tk_context *cx, tk_text snapshot, tk_reference *reference);
void tk_reference_free(tk_context *cx, tk_reference *reference);

static inline tk_reference_column *tk_reference_at(const tk_reference *reference, int column) {
  return (tk_reference_column *)reference->columns.data + column;
}

#endif
