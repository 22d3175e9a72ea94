/* A row on the tape is a header, its values and their columns.
 *
 * Arranging writes the rows a second time, to make the solver's problem well conditioned. A feature
 * that every row stores is centered: a timestamp, say, differs from a constant only in digits that
 * its square would lose. The intercept has no penalty, so this changes nothing but the intercept.
 * The center is the value nearest 0. A mean would follow an outlier, and swamp the other values. */
#include "matrix.h"

typedef struct matrix_header {
  double target, weight;
  uint32_t count;
  uint16_t leading;
  tk_roles roles;
} matrix_header;

/* Where a new row's entries go. */
typedef struct matrix_slots {
  tk_f64 *values;
  tk_u32 *columns;
} matrix_slots;

enum { MATRIX_ENTRY_SIZE = sizeof(double) + sizeof(uint32_t) };

static tk_status extend_matrix(tk_context *cx, tk_tape *tape, matrix_header header,
                               matrix_slots *slots) {
  char *added;
  TK_TRY(tk_training_tape_extend(cx, tape, sizeof header + (size_t)header.count * MATRIX_ENTRY_SIZE,
                                 &added));
  memcpy(added, &header, sizeof header);
  slots->values = (tk_f64 *)(added + sizeof header);
  slots->columns = (tk_u32 *)(slots->values + header.count);
  return TK_OK;
}

/* A feature's mean is its sum until all the rows are added. */
static tk_status add_matrix_row(tk_context *cx, void *user, const tk_training_example *row) {
  tk_matrix *matrix = user;
  tk_matrix_feature *about = matrix->about.data;
  matrix_header header = {row->target, row->weight, (uint32_t)row->count, 0, row->roles};
  matrix_slots slots;
  TK_TRY(extend_matrix(cx, &matrix->tape, header, &slots));
  for (size_t i = 0; i < row->count; i++) {
    double value = slots.values[i] = row->values[i];
    tk_matrix_feature *feature = &about[slots.columns[i] = row->columns[i]];
    if (!isfinite(value)) {
      feature->missing_weight += row->weight;
      continue;
    }
    feature->mean += row->weight * value;
    if (feature->rows++ == 0 || fabs(value) < fabs(feature->center))
      feature->center = value;
  }
  matrix->rows++;
  matrix->given_weight += row->weight;
  return TK_OK;
}

tk_status tk_matrix_read(tk_context *cx, tk_matrix *matrix, tk_training_set *examples) {
  matrix->features = tk_training_set_width(examples);
  TK_TRY(
      tk_array_resize_short(cx, &matrix->about, matrix->features + 1, sizeof(tk_matrix_feature)));
  TK_TRY(examples->each(cx, examples, TK_EVERY_EXAMPLE, add_matrix_row, matrix));
  tk_matrix_feature *about = matrix->about.data;
  for (tk_matrix_feature *feature = about; feature < about + matrix->features; feature++) {
    double mean = feature->mean / (matrix->given_weight - feature->missing_weight);
    feature->mean = isfinite(mean) ? mean : 0;
    /* Only a dense feature can be missing, and every row stores that. */
    if (feature->missing_weight > 0)
      feature->rows = matrix->rows;
  }
  return TK_OK;
}

static tk_status visit_matrix_rows(tk_context *cx, const tk_matrix *matrix, tk_tape_reader *reader,
                                   int trial, size_t steps, tk_example_visitor visit, void *user) {
  for (int64_t done = 0; done < matrix->rows; done++) {
    matrix_header header;
    const char *bytes;
    TK_TRY(tk_tape_read(cx, &matrix->tape, reader, sizeof header, &bytes));
    memcpy(&header, bytes, sizeof header);
    if (header.count > 0)
      TK_TRY(tk_tape_read(cx, &matrix->tape, reader, (size_t)header.count * MATRIX_ENTRY_SIZE,
                          &bytes));
    const tk_f64 *values = (const tk_f64 *)bytes;
    tk_training_example row = {header.target,
                               header.weight,
                               header.roles,
                               header.count,
                               header.leading,
                               values,
                               (const tk_u32 *)(values + header.count)};
    if (trial == TK_NO_TRIAL || row.roles.trains >> trial & 1)
      TK_TRY(visit(cx, user, &row));
    TK_TRY(tk_tick(cx, steps * (row.count + 8)));
  }
  return TK_OK;
}

tk_status tk_matrix_each(tk_context *cx, const tk_matrix *matrix, int trial, size_t steps,
                         tk_example_visitor visit, void *user) {
  tk_tape_reader reader = {.block = TK_TAPE_BLOCK};
  tk_status status = visit_matrix_rows(cx, matrix, &reader, trial, steps, visit, user);
  tk_array_free(cx, &reader.window);
  return status;
}

typedef struct matrix_sample {
  tk_sampler sampler;
  tk_example_visitor visit;
  void *user;
} matrix_sample;

static tk_status visit_sampled_row(tk_context *cx, void *user, const tk_training_example *row) {
  matrix_sample *sample = user;
  return tk_sampler_takes(&sample->sampler) ? sample->visit(cx, sample->user, row) : TK_OK;
}

static tk_status each_matrix_example(tk_context *cx, tk_training_set *examples, int64_t wanted,
                                     tk_example_visitor visit, void *user) {
  matrix_sample sample = {tk_training_set_sampler(examples, wanted), visit, user};
  return wanted ? tk_matrix_each(cx, examples->source, TK_NO_TRIAL, 2, visit_sampled_row, &sample)
                : TK_OK;
}

tk_training_set tk_matrix_examples(tk_matrix *matrix, const tk_training_set *examples) {
  tk_training_set same = *examples;
  same.each = each_matrix_example;
  same.source = matrix;
  return same;
}

static size_t count_stored_by(const tk_matrix *matrix, int64_t least_rows) {
  const tk_matrix_feature *about = matrix->about.data;
  size_t count = 0;
  for (size_t i = 0; i < matrix->features; i++)
    count += about[i].rows >= least_rows;
  return count;
}

/* The fewest rows that a feature can have, such that no more than `room` features have as many. */
static int64_t leading_threshold(const tk_matrix *matrix, size_t room) {
  int64_t low = 0, high = matrix->rows + 1;
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (count_stored_by(matrix, middle) <= room)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

/* Both the leading columns and the others keep the order of their positions. Features that just
 * miss the threshold take what room is left. */
static void number_columns(tk_matrix *matrix, size_t most_leading) {
  tk_matrix_feature *about = matrix->about.data;
  size_t room = tk_min_size(most_leading - 1, matrix->features);
  int64_t threshold = leading_threshold(matrix, room);
  size_t spare = room - count_stored_by(matrix, threshold);
  size_t next_leading = 1, next_other = matrix->leading_columns = room + 1;
  for (size_t i = 0; i < matrix->features; i++) {
    bool takes_spare = about[i].rows == threshold - 1 && spare > 0;
    spare -= takes_spare;
    bool leads = takes_spare || about[i].rows >= threshold;
    about[i].column = (uint32_t)(leads ? next_leading++ : next_other++);
    about[i].center = about[i].rows == matrix->rows ? about[i].center : 0;
  }
  assert(next_leading == matrix->leading_columns);
}

typedef struct matrix_copy {
  tk_matrix *matrix;
  const double *class_weights;
  tk_tape tape;
} matrix_copy;

static tk_status copy_arranged_row(tk_context *cx, void *user, const tk_training_example *row) {
  matrix_copy *copy = user;
  tk_matrix *matrix = copy->matrix;
  const tk_matrix_feature *about = matrix->about.data;
  matrix_header header = {row->target, row->weight, (uint32_t)row->count + 1, 1, row->roles};
  matrix_slots slots;
  if (copy->class_weights)
    header.weight *= copy->class_weights[(size_t)row->target];
  for (size_t i = 0; i < row->count; i++)
    if (about[row->columns[i]].column < matrix->leading_columns)
      header.leading++;
  TK_TRY(extend_matrix(cx, &copy->tape, header, &slots));
  slots.values[0] = 1;
  slots.columns[0] = 0;
  for (size_t i = 0, leading = 1, other = header.leading; i < row->count; i++) {
    const tk_matrix_feature *feature = &about[row->columns[i]];
    size_t at = feature->column < matrix->leading_columns ? leading++ : other++;
    slots.values[at] =
        (isfinite(row->values[i]) ? row->values[i] : feature->mean) - feature->center;
    slots.columns[at] = feature->column;
  }
  matrix->total_weight += header.weight;
  matrix->entries += header.count;
  matrix->leading_pairs += (double)header.leading * header.leading / 2;
  return TK_OK;
}

tk_status tk_matrix_arrange(tk_context *cx, tk_matrix *matrix, size_t most_leading,
                            const double *class_weights) {
  matrix_copy copy = {.matrix = matrix, .class_weights = class_weights};
  assert(most_leading <= UINT16_MAX);
  number_columns(matrix, most_leading);
  tk_status status = tk_matrix_each(cx, matrix, TK_NO_TRIAL, 4, copy_arranged_row, &copy);
  tk_tape_free(cx, &matrix->tape);
  matrix->tape = copy.tape;
  return status;
}

void tk_matrix_free(tk_context *cx, tk_matrix *matrix) {
  tk_tape_free(cx, &matrix->tape);
  tk_array_free(cx, &matrix->about);
}
