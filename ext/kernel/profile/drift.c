/* The source's values are read as the reference's type says, and counted into its bins. Numbers and
 * dates go straight to a bin. Categories are counted in the table that already holds the
 * reference's own, which afterwards tells each one's bin and whether it is new. A column that the
 * reference lacks has no type to go by, so it is profiled. */
#include "drift.h"

#include "../base/names.h"
#include "../features/categories.h"
#include "../syntax/dates.h"
#include "reference.h"

/* An empty bin would make the index infinite. */
#define LEAST_BIN_SHARE 0.0001

typedef struct drift_column {
  int source; /* its position there, or -1 */
  int64_t missing;
  int64_t unseen; /* These rows have a new category, or a number far outside the old range. */
  /* These are sums over the new categories in a sample, of their rows and of the squares. */
  double sampled, sampled_squares;
  int64_t counts[TK_MOST_BINS];
} drift_column;

struct tk_drift {
  tk_reference reference;
  int64_t rows;
  tk_array columns; /* a drift_column for each of the reference's */
  /* The columns that only the source has: their positions, and room to make a chunk of them. */
  tk_profile *profile;
  tk_array new_positions, new_columns;
  tk_array category_room;
};

static drift_column *drift_column_at(const tk_drift *drift, int position) {
  return (drift_column *)drift->columns.data + position;
}

static tk_status match_drift_columns(tk_context *cx, tk_drift *drift, const tk_text *names,
                                     int width) {
  int *matched = memset(drift->new_positions.data, 0, (size_t)width * sizeof(int));
  for (int c = 0; c < drift->reference.width; c++) {
    drift_column *column = drift_column_at(drift, c);
    *column = (drift_column){0};
    TK_TRY(tk_match_name(cx, names, width, "column",
                         tk_buffer_text(&tk_reference_at(&drift->reference, c)->name), false,
                         &column->source));
    if (column->source >= 0)
      matched[column->source] = true;
    TK_TRY(tk_tick(cx, 8 * (size_t)width));
  }
  return TK_OK;
}

/* Turns the flags that matching left in `new_positions` into the positions that have none. */
static tk_status profile_new_columns(tk_context *cx, tk_drift *drift, const tk_text *names,
                                     int width) {
  int *positions = drift->new_positions.data, count = 0;
  tk_array new_names = {0};
  TK_TRY(tk_array_grow(cx, &drift->new_columns, (size_t)width * sizeof(tk_column)));
  TK_TRY(tk_array_grow(cx, &new_names, (size_t)width * sizeof(tk_text)));
  for (int c = 0; c < width; c++)
    if (!positions[c]) {
      ((tk_text *)new_names.data)[count] = names[c];
      positions[count++] = c;
    }
  tk_status status = tk_profile_new(cx, new_names.data, count, NULL, &drift->profile);
  tk_array_free(cx, &new_names);
  return status;
}

tk_status tk_drift_new(tk_context *cx, tk_text snapshot, const tk_text *names, int width,
                       tk_drift **drift) {
  tk_drift *made = *drift = tk_new(cx, sizeof *made);
  if (!made)
    return TK_NO_MEMORY;
  TK_TRY(tk_reference_read(cx, snapshot, &made->reference));
  TK_TRY(tk_array_grow(cx, &made->columns, (size_t)made->reference.width * sizeof(drift_column)));
  TK_TRY(tk_array_grow(cx, &made->new_positions, (size_t)width * sizeof(int)));
  TK_TRY(match_drift_columns(cx, made, names, width));
  return profile_new_columns(cx, made, names, width);
}

void tk_drift_free(tk_context *cx, tk_drift *drift) {
  if (!drift)
    return;
  tk_reference_free(cx, &drift->reference);
  tk_profile_free(cx, drift->profile);
  tk_array_free(cx, &drift->columns);
  tk_array_free(cx, &drift->new_positions);
  tk_array_free(cx, &drift->new_columns);
  tk_array_free(cx, &drift->category_room);
  tk_delete(cx, drift);
}

/* Version 1 knew fewer missing words, and took any leading zero for a code. */
static bool is_missing_word_of(const tk_reference *reference, tk_text text) {
  static const char *const first_words[] = {"?", "-", "na", "n/a", "nan", "null", "none", NULL};
  return reference->is_version_1 ? tk_is_one_of(text, first_words) : tk_is_missing_word(text);
}

static bool is_code_of_version_1(const tk_reference *reference, tk_text text) {
  return reference->is_version_1 && text.size > 1 && text.bytes[0] == '0' &&
         tk_is_digit(text.bytes[1]);
}

/* Makes *value a number, or a date's seconds, as a fit of the reference would read it. False if it
 * is none. */
static bool read_ordered_value(const tk_reference *reference, const tk_reference_column *before,
                               tk_value *value) {
  if (value->type == TK_BLOB)
    return false;
  if (before->type != TK_COLUMN_DATE)
    return value->type != TK_STRING ||
           (!is_code_of_version_1(reference, value->text) &&
            tk_parse_written(&before->writing, value->text, value) && value->type != TK_NULL);
  tk_date date = {0};
  tk_text format = tk_buffer_text(&before->format);
  bool read = (reference->is_version_1
                   ? tk_read_exact_date(value, format, &date)
                   : tk_read_date(value, format, before->writing.pivot, &date)) == TK_DATE_READ;
  *value = tk_real(date.seconds);
  return read;
}

static size_t bin_of_number(const tk_reference_column *before, tk_value number) {
  size_t bin = 0;
  while (bin + 1 < before->bins && tk_value_compare(before->boundaries[bin], number) <= 0)
    bin++;
  return bin;
}

/* Is it farther outside the reference's range than that is wide? Halves cannot overflow. */
static bool is_far_outside(const tk_reference_column *before, double number) {
  double half_width = before->max / 2 - before->min / 2;
  return number / 2 - before->max / 2 > half_width || before->min / 2 - number / 2 > half_width;
}

static tk_status count_drift_category(tk_context *cx, tk_drift *drift, int c, tk_value value) {
  const tk_reference_column *before = tk_reference_at(&drift->reference, c);
  tk_column_counts *counts = &drift->reference.categories;
  tk_value hash = tk_integer(0);
  tk_phrase digits;
  if (value.type != TK_BLOB) {
    value = tk_string(tk_category_text(&value, &digits));
    if (!drift->reference.is_version_1 && !before->has_other_forms)
      TK_TRY(tk_canonical_category(cx, &value.text, &drift->category_room));
  }
  if (before->one_in && tk_is_sampled(value.text, before->one_in, &hash.integer))
    TK_TRY(tk_column_counts_add(cx, counts, c, &hash, (tk_occurrences){1, 1}));
  return tk_column_counts_add(cx, counts, c, &value, (tk_occurrences){1, 1});
}

static tk_status bin_drift_value(tk_context *cx, tk_drift *drift, int c, tk_value value) {
  const tk_reference_column *before = tk_reference_at(&drift->reference, c);
  drift_column *now = drift_column_at(drift, c);
  bool ordered = tk_type_is_ordered(before->type);
  if (!tk_trim_filled(&value) ||
      (ordered && !read_ordered_value(&drift->reference, before, &value)) ||
      (before->type == TK_COLUMN_EMPTY && value.type == TK_STRING &&
       is_missing_word_of(&drift->reference, value.text))) {
    now->missing++;
  } else if (ordered) {
    now->counts[bin_of_number(before, value)]++;
    now->unseen += is_far_outside(before, tk_number_real(value));
  } else if (before->bins) {
    return count_drift_category(cx, drift, c, value);
  }
  return TK_OK;
}

tk_status tk_drift_add(tk_context *cx, tk_drift *drift, const tk_chunk *chunk) {
  for (int c = 0; c < drift->reference.width; c++) {
    int source = drift_column_at(drift, c)->source;
    for (size_t row = 0; source >= 0 && row < chunk->count; row++)
      TK_TRY(bin_drift_value(cx, drift, c, tk_chunk_value(chunk, source, row)));
    TK_TRY(tk_tick(cx, 32 * chunk->count));
  }
  drift->rows += (int64_t)chunk->count;
  tk_chunk unmatched = {chunk->count, drift->profile->width, chunk->first_row,
                        drift->new_columns.data};
  for (int c = 0; c < unmatched.width; c++)
    unmatched.columns[c] = chunk->columns[((int *)drift->new_positions.data)[c]];
  return tk_profile_add(cx, drift->profile, &unmatched);
}

static tk_status bin_category(tk_context *cx, void *user, const tk_counted *counted) {
  (void)cx;
  const tk_drift *drift = user;
  drift_column *now = drift_column_at(drift, counted->column);
  size_t bin = tk_reference_at(&drift->reference, counted->column)->bins - 1;
  if (counted->value.type == TK_INTEGER) {
    double rows = counted->first_row > 0 ? (double)counted->count : 0;
    now->sampled += rows;
    now->sampled_squares += rows * rows;
    return TK_OK;
  }
  if (counted->first_row <= TK_FIRST_BIN_ROW)
    bin = (size_t)(TK_FIRST_BIN_ROW - counted->first_row);
  now->counts[bin] += counted->count;
  now->unseen += counted->first_row > 0 ? counted->count : 0;
  return TK_OK;
}

tk_status tk_drift_finish(tk_context *cx, tk_drift *drift) {
  TK_TRY(tk_column_counts_each(cx, &drift->reference.categories, false, bin_category, drift));
  tk_column_counts_free(cx, &drift->reference.categories);
  return tk_survey_columns(cx, drift->profile);
}

int tk_drift_row_count(const tk_drift *drift) {
  return drift->reference.width + drift->profile->width;
}

static tk_value share_of_rows(int64_t count, int64_t rows) {
  return rows ? tk_real((double)count / (double)rows) : tk_null();
}

static double psi_term(const tk_drift *drift, int64_t before, int64_t now) {
  double a = fmax((double)before / (double)drift->reference.rows, LEAST_BIN_SHARE);
  double b = fmax((double)now / (double)drift->rows, LEAST_BIN_SHARE);
  return (a - b) * log(a / b);
}

typedef enum { DRIFT_STABLE, DRIFT_SHIFTED, DRIFT_DRIFTED } drift_verdict;

/* The G-test of whether the two sources differ in their bins by more than chance. The index and the
 * standard errors overstate what a few rows show, above all by leaving a bin empty. */
typedef struct chance_test {
  double statistic;
  int bins;
} chance_test;

static void add_tested_bin(const tk_drift *drift, chance_test *test, double before, double now) {
  double n = (double)drift->reference.rows, m = (double)drift->rows;
  double pooled = (before + now) / (n + m);
  test->statistic += before > 0 ? 2 * before * log(before / (n * pooled)) : 0;
  test->statistic += now > 0 ? 2 * now * log(now / (m * pooled)) : 0;
  test->bins += pooled > 0;
}

/* The bound is Wilson and Hilferty's approximation to the 99th percentile of chi-square. */
static bool may_be_chance(const chance_test *test) {
  if (test->bins < 2)
    return true;
  double freedom = test->bins - 1, variance = 2 / (9 * freedom);
  double root = 1 - variance + 2.326 * sqrt(variance);
  return test->statistic < freedom * root * root * root;
}

/* A category that the reference had once got its bin by luck, so it is tested with the rest. */
static bool bins_may_be_chance(const tk_drift *drift, const tk_reference_column *before,
                               const drift_column *now) {
  chance_test test = {0};
  int64_t rest_before = drift->reference.rows - before->missing,
          rest_now = drift->rows - now->missing;
  add_tested_bin(drift, &test, (double)before->missing, (double)now->missing);
  for (size_t bin = 0; bin + 1 < before->bins; bin++) {
    if (before->counts[bin] == 1 && !tk_type_is_ordered(before->type))
      continue;
    add_tested_bin(drift, &test, (double)before->counts[bin], (double)now->counts[bin]);
    rest_before -= before->counts[bin];
    rest_now -= now->counts[bin];
  }
  add_tested_bin(drift, &test, (double)rest_before, (double)rest_now);
  return may_be_chance(&test);
}

/* Two samples of one population differ too, by about (bins - 1)(1/n + 1/m). The missing values are
 * one more bin, and a type without bins has one for all of its values. */
static drift_verdict judge_by_index(const tk_drift *drift, const tk_reference_column *before,
                                    const drift_column *now, double *psi) {
  size_t bins = !before->bins;
  *psi = psi_term(drift, before->missing, now->missing);
  if (!before->bins)
    *psi += psi_term(drift, drift->reference.rows - before->missing, drift->rows - now->missing);
  for (size_t bin = 0; bin < before->bins; bin++) {
    *psi += psi_term(drift, before->counts[bin], now->counts[bin]);
    bins += before->counts[bin] || now->counts[bin] || drift->reference.is_version_1;
  }
  if (!drift->reference.is_version_1 && bins_may_be_chance(drift, before, now))
    return DRIFT_STABLE;
  double excess =
      *psi - (double)bins * (1 / (double)drift->reference.rows + 1 / (double)drift->rows);
  return excess < 0.1 ? DRIFT_STABLE : excess < 0.25 ? DRIFT_SHIFTED : DRIFT_DRIFTED;
}

/* New categories come by chance as often as the reference had one only once, which is Good and
 * Turing's estimate. The standard error is that of the difference between the two shares. */
static drift_verdict judge_by_unseen(const tk_drift *drift, const tk_reference_column *before,
                                     const drift_column *now) {
  double n = (double)drift->reference.rows, m = (double)drift->rows;
  double once = (double)before->seen_once, unseen = (double)now->unseen;
  /* A sample takes or leaves all rows of a category, so its own error is allowed for first. */
  if (before->one_in)
    unseen =
        fmin(fmax(now->sampled - 3 * sqrt(now->sampled_squares), 0) * (double)before->one_in, m);
  chance_test test = {0};
  add_tested_bin(drift, &test, once, unseen);
  add_tested_bin(drift, &test, n - once, m - unseen);
  if (may_be_chance(&test))
    return DRIFT_STABLE;
  double pooled = (once + unseen) / (n + m);
  double excess = unseen / m - once / n - 3 * sqrt(pooled * (1 - pooled) * (1 / n + 1 / m));
  return excess < 0.01 ? DRIFT_STABLE : excess < 0.05 ? DRIFT_SHIFTED : DRIFT_DRIFTED;
}

static void judge_drift(const tk_drift *drift, const tk_reference_column *before,
                        const drift_column *now, tk_value *row) {
  static const char *const words[] = {"stable", "shifted", "drifted"};
  double psi;
  drift_verdict verdict = judge_by_index(drift, before, now, &psi);
  if (!drift->reference.is_version_1 &&
      (before->lists_values || before->one_in || tk_type_is_ordered(before->type))) {
    drift_verdict by_unseen = judge_by_unseen(drift, before, now);
    verdict = by_unseen > verdict ? by_unseen : verdict;
  }
  row[TK_DRIFT_PSI] = tk_real(psi);
  row[TK_DRIFT_VERDICT] = tk_string(tk_text_of(words[verdict]));
}

void tk_drift_row(const tk_drift *drift, int position, tk_value row[TK_DRIFT_FIELDS]) {
  for (int field = 0; field < TK_DRIFT_FIELDS; field++)
    row[field] = tk_null();
  if (position >= drift->reference.width) {
    const tk_column_profile *column =
        tk_profile_column(drift->profile, position - drift->reference.width);
    row[TK_DRIFT_NAME] = tk_string(column->name);
    row[TK_DRIFT_MISSING_NOW] = share_of_rows(column->missing, drift->rows);
    row[TK_DRIFT_VERDICT] = tk_string(tk_text_of("new"));
    return;
  }
  const tk_reference_column *before = tk_reference_at(&drift->reference, position);
  const drift_column *now = drift_column_at(drift, position);
  row[TK_DRIFT_NAME] = tk_string(tk_buffer_text(&before->name));
  row[TK_DRIFT_MISSING_BEFORE] = share_of_rows(before->missing, drift->reference.rows);
  if (now->source < 0) {
    row[TK_DRIFT_VERDICT] = tk_string(tk_text_of("absent"));
    return;
  }
  row[TK_DRIFT_MISSING_NOW] = share_of_rows(now->missing, drift->rows);
  if (before->lists_values)
    row[TK_DRIFT_UNSEEN] = share_of_rows(now->unseen, drift->rows);
  if ((before->bins || !drift->reference.is_version_1) && drift->reference.rows && drift->rows)
    judge_drift(drift, before, now, row);
}
