/* Counts values by bin. Integers and reals are compared exactly, also with each other. */
#include "segment.h"

struct tk_histogram {
  /* For each boundary, the least int64 and the ordinal of the least double that reach it. No int64
   * reaches a boundary of 2^63 or more, so the first list can be the shorter. */
  tk_array integer_floors, real_floors;
  tk_array counts;
  tk_value last; /* boundary */
};

static tk_status add_bin_floors(tk_context *cx, tk_histogram *histogram, tk_value boundary) {
  double real = tk_number_real(boundary) + 0.0;
  int64_t ordinal = tk_ordinal_of(real) + (tk_value_compare(tk_real(real), boundary) < 0);
  TK_TRY(tk_array_append(cx, &histogram->real_floors, &ordinal, sizeof ordinal));
  int64_t integer = INT64_MIN;
  if (boundary.type == TK_INTEGER)
    integer = boundary.integer;
  else if (real > 0 && !tk_is_whole(ceil(real), &integer))
    return TK_OK;
  else if (real > (double)INT64_MIN)
    integer = (int64_t)ceil(real);
  return tk_array_append(cx, &histogram->integer_floors, &integer, sizeof integer);
}

static tk_status add_bin_boundary(tk_context *cx, void *user, tk_value item) {
  tk_histogram *histogram = user;
  tk_value boundary;
  TK_TRY(tk_read_number(cx, item, &boundary));
  if (boundary.type == TK_NULL)
    return TK_FAIL(cx, "expected a number, not %s", tk_quote(item).text);
  if (tk_value_compare(boundary, histogram->last) < 0)
    return TK_FAIL(cx, "they must not decrease, but %s follows %s", tk_quote(boundary).text,
                   tk_quote(histogram->last).text);
  histogram->last = boundary;
  TK_TRY(add_bin_floors(cx, histogram, boundary));
  return tk_tick(cx, 16);
}

static tk_status make_bins(tk_context *cx, tk_histogram *histogram, tk_value boundaries) {
  /* A lone number is refused, since it could be meant as a count of bins. */
  if (boundaries.type != TK_BLOB &&
      !(boundaries.type == TK_STRING && tk_looks_like_json(boundaries.text)))
    return TK_FAIL(cx, "boundaries must be a JSON array or a vector, not %s",
                   tk_quote(boundaries).text);
  tk_status status = tk_list_each(cx, boundaries, add_bin_boundary, histogram);
  TK_TRY(TK_AT(cx, status, "boundaries %s", tk_quote(boundaries).text));
  size_t bins = histogram->real_floors.size / sizeof(int64_t) + 1;
  return tk_array_resize(cx, &histogram->counts, bins, sizeof(int64_t));
}

tk_status tk_histogram_new(tk_context *cx, tk_value boundaries, tk_histogram **histogram) {
  *histogram = tk_new(cx, sizeof **histogram);
  if (!*histogram)
    return TK_NO_MEMORY;
  tk_status status = make_bins(cx, *histogram, boundaries);
  if (status != TK_OK) {
    tk_histogram_free(cx, *histogram);
    *histogram = NULL;
  }
  return status;
}

void tk_histogram_free(tk_context *cx, tk_histogram *histogram) {
  if (!histogram)
    return;
  tk_array_free(cx, &histogram->integer_floors);
  tk_array_free(cx, &histogram->real_floors);
  tk_array_free(cx, &histogram->counts);
  tk_delete(cx, histogram);
}

/* A binary search whose branches do not depend on the value. */
static size_t count_floors_reached(const tk_array *list, int64_t value) {
  const int64_t *floors = list->data;
  size_t count = list->size / sizeof *floors, reached = 0;
  for (; count > 1; count -= count / 2)
    reached += floors[reached + count / 2 - 1] <= value ? count / 2 : 0;
  return reached + (count == 1 && floors[reached] <= value);
}

tk_status tk_histogram_add(tk_context *cx, tk_histogram *histogram, const tk_tensor *row) {
  TK_TRY(tk_require_numeric(cx, row));
  bool real = tk_dtype_is_float(row->dtype);
  const tk_array *floors = real ? &histogram->real_floors : &histogram->integer_floors;
  int64_t *counts = histogram->counts.data;
  for (size_t start = 0; start < row->count; start += TK_SEGMENT) {
    tk_segment segment;
    size_t count;
    TK_TRY(tk_segment_read_ordinals(cx, row, start, real, &segment, &count));
    for (size_t i = 0; i < count; i++)
      counts[count_floors_reached(floors, segment.integers[i])]++;
  }
  return TK_OK;
}

const int64_t *tk_histogram_counts(const tk_histogram *histogram, size_t *bins) {
  *bins = histogram->counts.size / sizeof(int64_t);
  return histogram->counts.data;
}
