/* Writes a snapshot: the bins of each column and the rows in them, as JSON that people can read
 * and SQL can query. docs/snapshot-format.md is the contract, and reference.c the reader. */
#include <stdlib.h>

#include "../features/kind.h"
#include "column.h"

static tk_status append_member(tk_context *cx, tk_buffer *out, const char *start, tk_value value) {
  TK_TRY(tk_buffer_append_string(cx, out, start));
  return tk_json_append_value(cx, out, value);
}

static tk_status append_bins(tk_context *cx, tk_buffer *out, const char *start,
                             const tk_value *values, const int64_t *counts, size_t count) {
  TK_TRY(tk_buffer_append_string(cx, out, start));
  TK_TRY(tk_json_append_values(cx, out, values, count));
  TK_TRY(tk_buffer_append_string(cx, out, ",\"counts\":"));
  return tk_json_append_integers(cx, out, counts, count + 1);
}

/* The least INTEGER or REAL that is greater. */
static tk_value next_number_up(tk_value number) {
  const int64_t exact = INT64_C(1) << 53;
  if (number.type == TK_REAL || (number.integer > -exact && number.integer < exact))
    return tk_real(nextafter(tk_number_real(number), INFINITY));
  return number.integer < INT64_MAX ? tk_integer(number.integer + 1) : tk_real(0x1p63);
}

/* A value that shared its bin with greater ones would hide a move to them. In a small reference a
 * few equal values are chance, and a bin of their own would make the next sample look drifted. */
static bool deserves_own_bin(int64_t count, int64_t rows) {
  enum { FEWEST_ROWS = 5 };
  return count > (rows - 1) / 10 && (count >= FEWEST_ROWS || count > rows / 2);
}

typedef struct decile_bins {
  tk_value boundaries[2 * TK_DECILES];
  int64_t counts[2 * TK_DECILES + 1], binned;
  size_t count;
} decile_bins;

/* Ends a bin at `boundary`, below which there are so many rows, unless one has just ended there. */
static void cut_decile_bin(decile_bins *bins, tk_value boundary, int64_t below) {
  if (bins->count && tk_value_compare(boundary, bins->boundaries[bins->count - 1]) <= 0)
    return;
  bins->boundaries[bins->count] = boundary;
  bins->counts[bins->count++] = below - bins->binned;
  bins->binned = below;
}

static tk_status append_decile_bins(tk_context *cx, const tk_column_profile *column, int64_t rows,
                                    tk_buffer *out) {
  const tk_distribution *distribution = &column->distribution;
  decile_bins bins = {0};
  for (int i = 0; i < TK_DECILES; i++) {
    cut_decile_bin(&bins, distribution->deciles[i], distribution->below[i]);
    if (deserves_own_bin(distribution->at[i], rows))
      cut_decile_bin(&bins, next_number_up(distribution->deciles[i]),
                     distribution->below[i] + distribution->at[i]);
  }
  bins.counts[bins.count] = rows - bins.binned;
  if (column->reading.format.size)
    TK_TRY(append_member(cx, out, ",\"format\":", tk_string(column->reading.format)));
  TK_TRY(tk_describe_writing(cx, out, &column->reading.writing));
  TK_TRY(append_member(cx, out, ",\"min\":", distribution->min));
  TK_TRY(append_member(cx, out, ",\"max\":", distribution->max));
  return append_bins(cx, out, ",\"boundaries\":", bins.boundaries, bins.counts, bins.count);
}

static tk_status append_top_bins(tk_context *cx, const tk_examples *top, int64_t rows,
                                 tk_buffer *out) {
  tk_value values[TK_TOP_BINNED] = {0};
  int64_t counts[TK_TOP_BINNED + 1];
  for (size_t i = 0; i < top->count; i++) {
    values[i] = tk_example_at(top, i)->value;
    counts[i] = tk_example_at(top, i)->count;
    rows -= counts[i];
  }
  counts[top->count] = rows;
  return append_bins(cx, out, ",\"top\":", values, counts, top->count);
}

static int compare_sampled_hashes(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* The hashes are sorted, since they came in no fixed order. */
static tk_status append_rare_categories(tk_context *cx, const tk_column_profile *column,
                                        tk_buffer *out) {
  size_t count = column->hashes.size / sizeof(int64_t);
  TK_TRY(append_member(cx, out, ",\"once\":", tk_integer(column->seen_once)));
  if (column->uniques <= TK_MOST_SNAPSHOT_VALUES || count == 0 || count > TK_MOST_SNAPSHOT_VALUES)
    return TK_OK;
  qsort(column->hashes.data, count, sizeof(int64_t), compare_sampled_hashes);
  TK_TRY(append_member(cx, out, ",\"one_in\":", tk_integer(tk_sampled_one_in(column))));
  TK_TRY(tk_buffer_append_string(cx, out, ",\"hashes\":"));
  return tk_json_append_integers(cx, out, column->hashes.data, count);
}

/* Each column's values come from one walk over all of them, which writes the columns between. */
typedef struct snapshot_writer {
  const tk_profile *profile;
  tk_buffer *out;
  int started; /* columns */
  bool in_values;
} snapshot_writer;

static tk_status end_snapshot_column(tk_context *cx, snapshot_writer *writer) {
  const char *end = writer->in_values ? "]}" : "}";
  writer->in_values = false;
  return writer->started ? tk_buffer_append_string(cx, writer->out, end) : TK_OK;
}

static tk_status start_snapshot_columns(tk_context *cx, snapshot_writer *writer, int count) {
  tk_buffer *out = writer->out;
  for (; writer->started < count; writer->started++) {
    const tk_column_profile *column = tk_profile_column(writer->profile, writer->started);
    int64_t rows = writer->profile->rows - column->missing;
    TK_TRY(end_snapshot_column(cx, writer));
    TK_TRY(append_member(cx, out,
                         writer->started ? ",{\"name\":" : "{\"name\":", tk_string(column->name)));
    TK_TRY(append_member(cx, out,
                         ",\"type\":", tk_string(tk_text_of(tk_column_type_names[column->type]))));
    TK_TRY(append_member(cx, out, ",\"missing\":", tk_integer(column->missing)));
    if (column->type == TK_COLUMN_CATEGORY)
      TK_TRY(append_rare_categories(cx, column, out));
    if (tk_type_is_ordered(column->type))
      TK_TRY(append_decile_bins(cx, column, rows, out));
    else if (column->type == TK_COLUMN_CATEGORY || column->type == TK_COLUMN_EMPTY)
      TK_TRY(append_top_bins(cx, &column->top, rows, out));
  }
  return TK_OK;
}

static tk_status append_known_value(tk_context *cx, void *user, const tk_counted *counted) {
  snapshot_writer *writer = user;
  const tk_column_profile *column = tk_profile_column(writer->profile, counted->column);
  if (column->type != TK_COLUMN_CATEGORY || column->uniques > TK_MOST_SNAPSHOT_VALUES)
    return TK_OK;
  TK_TRY(start_snapshot_columns(cx, writer, counted->column + 1));
  const char *start = writer->in_values ? "," : ",\"values\":[";
  writer->in_values = true;
  return append_member(cx, writer->out, start, tk_string(tk_unfolded_value(counted->value.text)));
}

tk_status tk_profile_append_snapshot(tk_context *cx, tk_profile *profile, tk_buffer *out) {
  snapshot_writer writer = {.profile = profile, .out = out};
  assert(profile->tokenizers);
  TK_TRY(append_member(cx, out, "{\"snapshot\":", tk_integer(TK_SNAPSHOT_VERSION)));
  TK_TRY(append_member(cx, out, ",\"rows\":", tk_integer(profile->rows)));
  TK_TRY(tk_buffer_append_string(cx, out, ",\"columns\":["));
  TK_TRY(tk_column_counts_each(cx, &profile->folded, true, append_known_value, &writer));
  TK_TRY(start_snapshot_columns(cx, &writer, profile->width));
  TK_TRY(end_snapshot_column(cx, &writer));
  return tk_buffer_append_string(cx, out, "]}");
}
