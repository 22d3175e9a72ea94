/* Finds how each feature is best kept: see bins.h. */
#include "bins.h"

#include "../../features/kind.h"

typedef struct census_pass {
  const tk_fit_column *inputs;
  tk_binned_form *forms;
  int64_t *counts;
} census_pass;

static tk_status count_example_features(tk_context *cx, void *user,
                                        const tk_training_example *example) {
  const census_pass *pass = user;
  size_t input = 0, last_input = SIZE_MAX;
  (void)cx;
  for (size_t i = 0; i < example->count; i++, last_input = input) {
    uint32_t position = example->columns[i];
    while (position - pass->inputs[input].record->offset >= pass->inputs[input].record->width)
      input++;
    pass->counts[position]++;
    if (pass->forms[input] == TK_CATEGORY_COLUMN &&
        (input == last_input || example->values[i] != 1))
      pass->forms[input] = TK_SPARSE_COLUMN;
  }
  return TK_OK;
}

tk_status tk_census_take(tk_context *cx, tk_training_set *examples, tk_census *census) {
  const tk_encoder *encoder = examples->encoder;
  bool sparse = encoder->fit.header->sparse;
  TK_TRY(tk_array_resize(cx, &census->forms, encoder->input_count, sizeof(tk_binned_form)));
  if (sparse)
    TK_TRY(tk_array_resize(cx, &census->counts, tk_training_set_width(examples), sizeof(int64_t)));
  census_pass pass = {encoder->inputs, census->forms.data, census->counts.data};
  for (size_t i = 0; i < encoder->input_count; i++)
    pass.forms[i] = encoder->inputs[i].kind->sparse ? TK_CATEGORY_COLUMN : TK_DENSE_COLUMN;
  return examples->each(cx, examples, sparse ? TK_EVERY_EXAMPLE : 0, count_example_features, &pass);
}

void tk_census_free(tk_context *cx, tk_census *census) {
  tk_array_free(cx, &census->counts);
  tk_array_free(cx, &census->forms);
}

int64_t tk_census_count(const tk_census *census, const tk_training_set *examples, size_t position) {
  return census->counts.data ? ((const int64_t *)census->counts.data)[position] : examples->rows;
}

/* Goes through the features that are worth keeping. Start it with the first three members. */
typedef struct census_walk {
  const tk_census *census;
  const tk_training_set *examples;
  tk_binning binning;
  size_t input, next, categories;
  /* These describe the present feature. */
  uint32_t position, bins;
  tk_binned_form form;
  bool starts_column;
} census_walk;

static bool walk_census(census_walk *walk) {
  const tk_fit_column *inputs = walk->examples->encoder->inputs;
  while (walk->next < tk_training_set_width(walk->examples)) {
    walk->position = (uint32_t)walk->next++;
    while (walk->position - inputs[walk->input].record->offset >=
           inputs[walk->input].record->width) {
      walk->input++;
      walk->categories = 0;
    }
    int64_t count = tk_census_count(walk->census, walk->examples, walk->position);
    walk->form = ((const tk_binned_form *)walk->census->forms.data)[walk->input];
    walk->starts_column = walk->form == TK_DENSE_COLUMN;
    if (walk->form == TK_DENSE_COLUMN) {
      walk->bins = (uint32_t)tk_min_size(walk->binning.bins, tk_size_of_count(count));
      return true;
    }
    if (count < walk->binning.min_rows)
      continue;
    walk->bins = 1;
    if (walk->form == TK_SPARSE_COLUMN)
      walk->bins = (uint32_t)tk_min_size(tk_min_size(walk->binning.bins, TK_MOST_SPARSE_BINS),
                                         tk_size_of_count(count / walk->binning.min_rows));
    else if (walk->categories++ < TK_MOST_DENSE_BINS)
      walk->starts_column = walk->categories == 1;
    else
      walk->form = TK_SPARSE_COLUMN;
    return true;
  }
  return false;
}

tk_binned_size tk_census_size(const tk_census *census, const tk_training_set *examples,
                              tk_binning binning) {
  tk_binned_size size = {.row_bytes = sizeof(double) + sizeof(float) + sizeof(tk_roles)};
  int64_t entries = 0;
  for (census_walk walk = {census, examples, .binning = binning}; walk_census(&walk);) {
    size.features++;
    size.slots = tk_add_sizes(size.slots, walk.bins + walk.starts_column);
    size.row_bytes += walk.starts_column;
    if (walk.form == TK_SPARSE_COLUMN)
      entries += tk_census_count(census, examples, walk.position);
  }
  /* The list by rows may be half empty. A row also has its start, and a byte to be split by. */
  if (entries)
    size.row_bytes += 3 * sizeof(uint32_t) * tk_size_of_count(entries / examples->rows + 1) + 5;
  return size;
}

static tk_status lay_out_features(tk_context *cx, census_walk walk, bool sparse,
                                  tk_binned *binned) {
  while (walk_census(&walk)) {
    if ((walk.form == TK_SPARSE_COLUMN) != sparse)
      continue;
    if (sparse ? binned->column_count == binned->byte_columns : walk.starts_column) {
      tk_binned_column column = {.form = walk.form,
                                 .first_feature = (uint32_t)tk_binned_feature_count(binned)};
      TK_TRY(tk_array_append(cx, &binned->columns, &column, sizeof column));
      binned->column_count++;
    }
    tk_binned_feature feature = {walk.position, (uint32_t)binned->column_count - 1, 0, walk.bins};
    tk_binned_column_at(binned, feature.column)->features++;
    TK_TRY(tk_array_append(cx, &binned->features, &feature, sizeof feature));
  }
  return tk_tick(cx, 4 * tk_training_set_width(walk.examples));
}

tk_status tk_census_lay_out(tk_context *cx, const tk_census *census,
                            const tk_training_set *examples, tk_binning binning,
                            tk_binned *binned) {
  census_walk walk = {census, examples, .binning = binning};
  TK_TRY(lay_out_features(cx, walk, false, binned));
  binned->byte_columns = binned->column_count;
  return lay_out_features(cx, walk, true, binned);
}
