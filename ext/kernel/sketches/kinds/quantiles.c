/* A sketch of quantiles counts the values in cells of bounded relative width, as DDSketch does.
 *
 * A cell comes from a number's bits, since `log` differs between platforms. The leading bits of a
 * magnitude are a step from `steps` to twice that. Each step below `paired` is a cell, and from
 * there on, where a step is relatively narrower, two make one. Every edge is a short binary
 * fraction, so a cell of integers always has an integer that is close enough to all of them. */
#include "quantiles.h"

#include "../../base/exact.h"

/* Octave 0 starts at the least subnormal, and infinity follows the last one. */
enum { LEAST_EXPONENT = -1074, FINITE_OCTAVES = 2098, PAGE_CELLS = 64 };

typedef struct cell_end {
  int64_t rank; /* This many values lie in the cell or before it. */
  uint32_t cell;
} cell_end;

typedef struct quantiles_sketch {
  int step_bits;
  uint32_t steps, paired, octave_cells;
  uint32_t zero; /* This is the cell of 0, with as many cells before it as after it. */
  int64_t count;
  bool real;
  int64_t least, greatest; /* They are integers, or once `real` the ordinals of reals. */
  /* Only the pages of cells that have a value take memory. For each page, the directory has its
   * position in `pages` plus one, or 0. */
  tk_array directory, pages;
  uint32_t first_page, last_page;
  tk_array ends; /* These are the cells that have a value, as of the last reading. */
} quantiles_sketch;

static tk_status quantiles_sketch_start(tk_context *cx, void *state, tk_value error) {
  quantiles_sketch *sketch = state;
  sketch->paired = 2 * (uint32_t)ceil(0.5 / error.real);
  for (sketch->steps = 1; 2 * sketch->steps < sketch->paired; sketch->steps *= 2)
    sketch->step_bits++;
  sketch->octave_cells = sketch->paired / 2;
  sketch->zero = FINITE_OCTAVES * sketch->octave_cells + 1;
  sketch->first_page = UINT32_MAX;
  return tk_array_resize(cx, &sketch->directory, 2 * sketch->zero / PAGE_CELLS + 1,
                         sizeof(uint32_t));
}

static uint32_t cell_of_number(const quantiles_sketch *sketch, const tk_value *number) {
  /* The bits of infinity read as 2^1024, which starts the octave after the last. */
  tk_term term = tk_term_of(number);
  if (term.magnitude == 0)
    return sketch->zero;
  int zeros = __builtin_clzll(term.magnitude);
  uint32_t octave = (uint32_t)(term.exponent + 63 - zeros - LEAST_EXPONENT);
  uint32_t step = (uint32_t)(term.magnitude << zeros >> (63 - sketch->step_bits));
  uint32_t halved = (step + sketch->paired) / 2;
  uint32_t distance =
      1 + octave * sketch->octave_cells + (halved < step ? halved : step) - sketch->steps;
  return term.negative ? sketch->zero - distance : sketch->zero + distance;
}

/* The harmonic mean of a cell's edges has the same relative distance from both. */
static double middle_of_cell(const quantiles_sketch *sketch, uint32_t cell) {
  if (cell == sketch->zero)
    return 0;
  uint32_t before = (cell < sketch->zero ? sketch->zero - cell : cell - sketch->zero) - 1;
  int octave = (int)(before / sketch->octave_cells);
  uint32_t step = sketch->steps + before % sketch->octave_cells;
  double width = step < sketch->paired ? 1 : 2;
  double edge = step < sketch->paired ? step : 2 * step - sketch->paired;
  double middle =
      ldexp(edge + width * edge / (2 * edge + width), octave + LEAST_EXPONENT - sketch->step_bits);
  return cell < sketch->zero ? -middle : middle;
}

static tk_status add_cell_page(tk_context *cx, quantiles_sketch *sketch, uint32_t page) {
  size_t held = sketch->pages.size / sizeof(int64_t[PAGE_CELLS]) + 1;
  TK_TRY(tk_array_resize(cx, &sketch->pages, held, sizeof(int64_t[PAGE_CELLS])));
  ((uint32_t *)sketch->directory.data)[page] = (uint32_t)held;
  sketch->first_page = page < sketch->first_page ? page : sketch->first_page;
  sketch->last_page = page > sketch->last_page ? page : sketch->last_page;
  return TK_OK;
}

/* Gives NULL if the page has no value. */
TK_INLINE int64_t *counts_of_page(const quantiles_sketch *sketch, uint32_t page) {
  size_t held = ((const uint32_t *)sketch->directory.data)[page];
  return held ? (int64_t *)sketch->pages.data + (held - 1) * PAGE_CELLS : NULL;
}

TK_INLINE tk_status count_in_cell(tk_context *cx, quantiles_sketch *sketch, uint32_t cell,
                                  int64_t count) {
  if (!counts_of_page(sketch, cell / PAGE_CELLS))
    TK_TRY(add_cell_page(cx, sketch, cell / PAGE_CELLS));
  counts_of_page(sketch, cell / PAGE_CELLS)[cell % PAGE_CELLS] += count;
  return TK_OK;
}

/* Rounding keeps the order, so the extremes do not depend on when the first REAL came. */
TK_INLINE void count_within(quantiles_sketch *sketch, int64_t count, bool real, int64_t least,
                            int64_t greatest) {
  if (real && !sketch->real) {
    sketch->real = true;
    sketch->least = tk_ordinal_of((double)sketch->least);
    sketch->greatest = tk_ordinal_of((double)sketch->greatest);
  } else if (!real && sketch->real) {
    least = tk_ordinal_of((double)least);
    greatest = tk_ordinal_of((double)greatest);
  }
  if (sketch->count == 0 || least < sketch->least)
    sketch->least = least;
  if (sketch->count == 0 || greatest > sketch->greatest)
    sketch->greatest = greatest;
  sketch->count += count;
}

static tk_status quantiles_sketch_add(tk_context *cx, void *state, const tk_value *value,
                                      const tk_value *weight) {
  (void)weight;
  bool real = value->type == TK_REAL;
  int64_t ordinal = real ? tk_ordinal_of(value->real + 0.0) : value->integer;
  count_within(state, 1, real, ordinal, ordinal);
  return count_in_cell(cx, state, cell_of_number(state, value), 1);
}

static tk_value extreme_of_bits(bool real, int64_t bits) {
  tk_value number = tk_integer(bits);
  number.type = real ? TK_REAL : TK_INTEGER;
  return number;
}

static tk_status merge_stored_extremes(tk_context *cx, quantiles_sketch *sketch, tk_text *rest,
                                       int64_t count) {
  const uint8_t *real = tk_text_take(rest, 1);
  const tk_i64 *bits = tk_text_take(rest, 2 * sizeof *bits);
  if (!real || !bits || *real > 1)
    return tk_damaged_sketch(cx, "its extremes cannot be read");
  tk_value least = extreme_of_bits(*real, bits[0]), greatest = extreme_of_bits(*real, bits[1]);
  if (*real ? !(least.real <= greatest.real) : least.integer > greatest.integer)
    return tk_damaged_sketch(cx, "its extremes are out of order");
  count_within(sketch, count, *real, *real ? tk_ordinal_of(least.real + 0.0) : least.integer,
               *real ? tk_ordinal_of(greatest.real + 0.0) : greatest.integer);
  return TK_OK;
}

static tk_status quantiles_sketch_merge(tk_context *cx, void *state, const tk_stored_sketch *stored,
                                        const tk_value *weight) {
  (void)weight;
  quantiles_sketch *sketch = state;
  tk_text rest = stored->body;
  TK_TRY(merge_stored_extremes(cx, sketch, &rest, stored->count));
  uint64_t left = (uint64_t)stored->count, cells = 2 * (uint64_t)sketch->zero + 1;
  for (uint64_t cell = 0; left > 0; cell++) {
    uint64_t count, gap = 0;
    bool read = tk_take_varint(&rest, &count) &&
                (count > 0 || (tk_take_varint(&rest, &gap) && tk_take_varint(&rest, &count)));
    if (!read || count == 0 || count > left || gap >= cells - cell)
      return tk_damaged_sketch(cx, "its cells do not match its count or its error");
    cell += gap;
    left -= count;
    TK_TRY(count_in_cell(cx, sketch, (uint32_t)cell, (int64_t)count));
  }
  return rest.size == 0 ? TK_OK : tk_damaged_sketch(cx, "bytes follow its last cell");
}

static tk_value extreme_of_sketch(const quantiles_sketch *sketch, int64_t ordinal) {
  return sketch->real ? tk_real(tk_ordinal_real(ordinal)) : tk_integer(ordinal);
}

static tk_status quantiles_sketch_store(tk_context *cx, void *state, tk_buffer *out, bool *exact) {
  const quantiles_sketch *sketch = state;
  int64_t small = sketch->paired;
  *exact = sketch->count <= 2 || sketch->least == sketch->greatest ||
           (!sketch->real && sketch->least > -small && sketch->greatest < small);
  const int64_t extremes[] = {extreme_of_sketch(sketch, sketch->least).integer,
                              extreme_of_sketch(sketch, sketch->greatest).integer};
  TK_TRY(tk_buffer_append(cx, out, &(uint8_t){sketch->real}, 1));
  TK_TRY(tk_buffer_append(cx, out, extremes, sizeof extremes));
  for (uint32_t page = sketch->first_page, next = 0; page <= sketch->last_page; page++) {
    const int64_t *counts = counts_of_page(sketch, page);
    if (!counts)
      continue;
    char bytes[PAGE_CELLS * (1 + 2 * TK_LONGEST_VARINT)], *at = bytes;
    for (uint32_t i = 0, cell = page * PAGE_CELLS; i < PAGE_CELLS; i++, cell++) {
      if (counts[i] == 0)
        continue;
      if (cell > next)
        at = tk_put_varint(tk_put_varint(at, 0), cell - next);
      at = tk_put_varint(at, (uint64_t)counts[i]);
      next = cell + 1;
    }
    TK_TRY(tk_buffer_append(cx, out, bytes, (size_t)(at - bytes)));
  }
  return TK_OK;
}

static void quantiles_sketch_release(tk_context *cx, void *state) {
  quantiles_sketch *sketch = state;
  tk_array_free(cx, &sketch->directory);
  tk_array_free(cx, &sketch->pages);
  tk_array_free(cx, &sketch->ends);
}

static tk_status list_cell_ends(tk_context *cx, quantiles_sketch *sketch) {
  cell_end end = {0};
  sketch->ends.size = 0;
  for (uint32_t page = sketch->first_page; page <= sketch->last_page; page++) {
    const int64_t *counts = counts_of_page(sketch, page);
    for (uint32_t i = 0; counts && i < PAGE_CELLS; i++) {
      end.rank += counts[i];
      end.cell = page * PAGE_CELLS + i;
      if (counts[i] > 0)
        TK_TRY(tk_array_append(cx, &sketch->ends, &end, sizeof end));
    }
  }
  return TK_OK;
}

static tk_status find_cell_at(tk_context *cx, quantiles_sketch *sketch, int64_t rank,
                              uint32_t *cell) {
  size_t listed = sketch->ends.size / sizeof(cell_end);
  if (listed == 0 || ((const cell_end *)sketch->ends.data)[listed - 1].rank != sketch->count)
    TK_TRY(list_cell_ends(cx, sketch));
  const cell_end *ends = sketch->ends.data;
  size_t low = 0, high = sketch->ends.size / sizeof *ends - 1;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (ends[middle].rank > rank)
      high = middle;
    else
      low = middle + 1;
  }
  *cell = ends[low].cell;
  return TK_OK;
}

tk_status tk_sketch_value_at(tk_context *cx, tk_sketch *sketch, int64_t rank, tk_value *value) {
  quantiles_sketch *own = (void *)sketch->state;
  assert(sketch->form.kind == &tk_quantiles_sketch && rank >= 0 && rank < own->count);
  tk_value least = extreme_of_sketch(own, own->least);
  tk_value greatest = extreme_of_sketch(own, own->greatest);
  uint32_t cell;
  TK_TRY(find_cell_at(cx, own, rank, &cell));
  double middle = middle_of_cell(own, cell);
  if (rank == 0 || rank == own->count - 1)
    *value = rank == 0 ? least : greatest;
  else if (middle <= tk_number_real(least) || middle >= tk_number_real(greatest))
    *value = middle <= tk_number_real(least) ? least : greatest;
  else
    *value = own->real ? tk_real(middle) : tk_integer((int64_t)middle);
  return TK_OK;
}

const tk_sketch_kind tk_quantiles_sketch = {
    .name = "quantiles",
    .options = TK_OPTIONS(TK_REAL_OPTION("error", 0.0001, 0.5, TK_CLOSED_RANGE, 0.01)),
    .reads_numbers = true,
    .state_size = sizeof(quantiles_sketch),
    .start = quantiles_sketch_start,
    .add = quantiles_sketch_add,
    .merge = quantiles_sketch_merge,
    .store = quantiles_sketch_store,
    .release = quantiles_sketch_release};
