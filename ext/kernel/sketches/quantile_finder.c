/* Finds quantiles: exactly, from all the values, until the first sketch comes. The values so far
 * then join that sketch, as do all that follow. */
#include "../analyzers/number_list.h"
#include "../analyzers/selection.h"
#include "../base/number.h"
#include "kinds/quantiles.h"

struct tk_quantile_finder {
  tk_number_list numbers;
  tk_sketch *sketch;
  tk_input input;
  tk_array ranks;
};

tk_status tk_quantile_finder_new(tk_context *cx, tk_quantile_finder **finder) {
  *finder = tk_new(cx, sizeof **finder);
  return *finder ? TK_OK : TK_NO_MEMORY;
}

void tk_quantile_finder_free(tk_context *cx, tk_quantile_finder *finder) {
  if (!finder)
    return;
  tk_array_free(cx, &finder->numbers.ordinals);
  tk_sketch_free(cx, finder->sketch);
  tk_input_free(cx, &finder->input);
  tk_array_free(cx, &finder->ranks);
  tk_delete(cx, finder);
}

static tk_status start_quantiles_sketch(tk_context *cx, tk_quantile_finder *finder,
                                        tk_value first) {
  tk_stored_sketch stored;
  TK_TRY(tk_sketch_open(cx, first, &tk_quantiles_sketch, &stored));
  TK_TRY(tk_sketch_of_form(cx, stored.form, &finder->sketch));
  for (size_t i = 0; i < tk_number_list_count(&finder->numbers); i++) {
    tk_value number = tk_number_list_at(&finder->numbers, i);
    TK_TRY(tk_sketch_add(cx, finder->sketch, &number, NULL));
    TK_TRY(tk_tick(cx, 8));
  }
  tk_array_free(cx, &finder->numbers.ordinals);
  return TK_OK;
}

tk_status tk_quantile_finder_add(tk_context *cx, tk_quantile_finder *finder,
                                 const tk_value *value) {
  if (!finder->sketch && value->type == TK_BLOB && tk_is_sketch(value))
    TK_TRY(start_quantiles_sketch(cx, finder, *value));
  if (finder->sketch)
    return tk_sketch_add(cx, finder->sketch, value, NULL);
  TK_TRY(tk_input_read(cx, *value, &finder->input));
  return finder->input.missing ? TK_OK
                               : tk_number_list_add(cx, &finder->numbers, &finder->input.tensor);
}

static int64_t count_found_values(const tk_quantile_finder *finder) {
  return finder->sketch ? finder->sketch->count : (int64_t)tk_number_list_count(&finder->numbers);
}

/* Without a sketch, that rank must have been selected. */
static tk_status find_value_at(tk_context *cx, const tk_quantile_finder *finder, int64_t rank,
                               tk_value *value) {
  if (finder->sketch)
    TK_TRY(tk_sketch_value_at(cx, finder->sketch, rank, value));
  else
    *value = tk_number_list_at(&finder->numbers, (size_t)rank);
  return tk_tick(cx, 64);
}

static tk_status append_value_at(tk_context *cx, const tk_quantile_finder *finder, int64_t rank,
                                 bool first, tk_buffer *out) {
  tk_value value;
  TK_TRY(find_value_at(cx, finder, rank, &value));
  if (!first)
    TK_TRY(tk_buffer_append_string(cx, out, ","));
  return tk_json_append_value(cx, out, value);
}

tk_status tk_quantile_finder_boundaries(tk_context *cx, tk_quantile_finder *finder, int64_t buckets,
                                        tk_buffer *out) {
  int64_t count = count_found_values(finder);
  out->size = 0;
  TK_TRY(tk_option_integer(cx, "num_buckets", tk_integer(buckets), 1, TK_MAX_BUCKETS, &buckets));
  if (count == 0)
    return TK_OK;
  if (!finder->sketch)
    TK_TRY(tk_select_boundaries(cx, finder->numbers.ordinals.data, (size_t)count, buckets));
  TK_TRY(tk_buffer_append_string(cx, out, "["));
  for (int64_t i = 1; i < buckets; i++)
    TK_TRY(append_value_at(cx, finder, tk_boundary_rank(count, buckets, i), i == 1, out));
  return tk_buffer_append_string(cx, out, "]");
}

tk_status tk_check_shares(tk_context *cx, const tk_tensor *shares) {
  if (shares->rank > 1 || shares->sparse || shares->dtype == TK_TEXT)
    return TK_FAIL(cx, "q must be a number or a plain array of numbers");
  for (size_t i = 0; i < shares->count; i++) {
    tk_value share = tk_tensor_element(shares, i);
    if (!(tk_number_real(share) >= 0 && tk_number_real(share) <= 1))
      return TK_FAIL(cx, "q must be a share from 0 to 1, not %s",
                     tk_quote(tk_is_nan_value(share) ? tk_null() : share).text);
  }
  return TK_OK;
}

/* A float32 0.99 is a little more than that, and would pass the 99th of 100 values. So it is read
 * as the decimal that it prints as. */
static double share_at(const tk_tensor *shares, size_t position) {
  tk_value share = tk_tensor_element(shares, position);
  if (shares->dtype == TK_FLOAT32)
    tk_parse_number(tk_text_of(tk_format_number(share, true).text), &share);
  return tk_number_real(share);
}

/* A product would put 0.07 of 100 values past the seventh, so quotients have the last word. */
static int64_t rank_of_share(const tk_tensor *shares, size_t position, int64_t count) {
  double share = share_at(shares, position);
  int64_t reached = (int64_t)(share * (double)count);
  if (share == 1 || reached >= count)
    return count - 1;
  while (reached > 0 && (double)(reached - 1) / (double)count >= share)
    reached--;
  while ((double)reached / (double)count < share)
    reached++;
  return reached > 0 ? reached - 1 : 0;
}

static tk_status select_shares(tk_context *cx, tk_quantile_finder *finder, const tk_tensor *shares,
                               int64_t count) {
  finder->ranks.holds_value = true;
  TK_TRY(tk_array_resize(cx, &finder->ranks, shares->count, sizeof(int64_t)));
  int64_t *ranks = finder->ranks.data;
  for (size_t i = 0; i < shares->count; i++)
    ranks[i] = rank_of_share(shares, i, count);
  return tk_select_ranks(cx, finder->numbers.ordinals.data, (size_t)count, ranks, shares->count);
}

tk_status tk_quantile_finder_at(tk_context *cx, tk_quantile_finder *finder, const tk_tensor *shares,
                                tk_buffer *out, tk_value *result) {
  int64_t count = count_found_values(finder);
  *result = tk_null();
  out->size = 0;
  TK_TRY(tk_check_shares(cx, shares));
  if (count == 0)
    return TK_OK;
  if (!finder->sketch)
    TK_TRY(select_shares(cx, finder, shares, count));
  if (shares->rank == 0)
    return find_value_at(cx, finder, rank_of_share(shares, 0, count), result);
  TK_TRY(tk_buffer_append_string(cx, out, "["));
  for (size_t i = 0; i < shares->count; i++)
    TK_TRY(append_value_at(cx, finder, rank_of_share(shares, i, count), i == 0, out));
  TK_TRY(tk_buffer_append_string(cx, out, "]"));
  *result = tk_string(tk_buffer_text(out));
  return TK_OK;
}
