/* What a column is, and whether `*` uses it. */
#include "rules.h"

enum {
  MOST_LEVELS = 10, /* So few numbers beside other values are categories, as 0, 1, 2 and 3+ are. */
  FEWEST_IDENTIFIERS = 20,
  WIDEST_MEAN_STEP = 1000 /* This is between the identifiers of a sample. */
};

static bool is_over_four_fifths(int64_t part, int64_t rows) {
  return part > rows / 5 * 4 + rows % 5 * 4 / 5;
}

static bool is_nearly_all(int64_t part, int64_t whole) {
  return part >= whole - whole / 20;
}

/* Quantities must not become categories for the sake of some other values. A few words beside many
 * numbers are markers, however often they come. Numbers with decimals are no codes. */
static bool strays_are_mistakes(const tk_column_profile *column, const tk_candidate *candidate) {
  int64_t other_texts =
      column->survey.distinct_texts + column->survey.distinct_typed - candidate->distinct;
  /* A label has the option task to say that it is classes. */
  if (column->hints.use == TK_USE_LABEL && 2 * candidate->meant > tk_unmarked_rows(column) &&
      (candidate->reading.writing.decimal || column->survey.class_markers > 0))
    return true;
  if (is_over_four_fifths(candidate->meant, tk_unmarked_rows(column)))
    return candidate->distinct > MOST_LEVELS;
  return candidate->distinct > 2 * MOST_LEVELS &&
         (other_texts <= candidate->distinct / MOST_LEVELS ||
          (candidate->has_fractions && 2 * candidate->meant > tk_unmarked_rows(column)));
}

static tk_column_type settle_reading(tk_column_profile *column, const tk_candidate *candidate) {
  int64_t rows = tk_unmarked_rows(column);
  tk_reading *reading = &column->reading;
  *reading = candidate->reading;
  reading->stray_rows = rows - candidate->rows;
  bool are_mistakes = strays_are_mistakes(column, candidate);
  bool forgiven = reading->writing.forgives && (are_mistakes || candidate->meant == rows);
  if (reading->doubt == TK_DOUBT_UNITS && forgiven &&
      (column->hints.writing.unit_size || is_over_four_fifths(candidate->rows, rows)))
    reading->doubt = TK_NO_DOUBT;
  if (reading->stray_rows > 0 && !are_mistakes &&
      (candidate->meant < rows || reading->mostly != TK_MOSTLY_NUMBERS))
    reading->doubt = TK_NO_DOUBT;
  else if (reading->stray_rows > 0 && !forgiven && !reading->doubt)
    reading->doubt = TK_DOUBT_STRAYS;
  if (reading->doubt || (reading->stray_rows > 0 && !forgiven))
    return TK_COLUMN_CATEGORY;
  if (reading->mostly == TK_MOSTLY_DATES)
    return TK_COLUMN_DATE;
  return column->has_reals ? TK_COLUMN_REAL : TK_COLUMN_INTEGER;
}

/* Plain numbers that tell the rows apart keep their type, though `*` will leave them out. */
static bool is_numbering(const tk_column_profile *column) {
  const tk_numeral_tally *bare = &column->survey.bare;
  return bare->plain == tk_unmarked_rows(column) && column->survey.codes == 0 &&
         (!column->sense.code ||
          (bare->rows >= FEWEST_IDENTIFIERS && is_nearly_all(bare->distinct, bare->rows)));
}

static tk_column_type settle_as_codes(tk_column_profile *column) {
  column->reading = (tk_reading){.mostly = TK_MOSTLY_CODES};
  return TK_COLUMN_CATEGORY;
}

static tk_column_type settle_as_unknown_dates(tk_column_profile *column,
                                              const tk_candidate *dates) {
  column->reading = (tk_reading){
      .mostly = TK_MOSTLY_UNKNOWN_DATES,
      .doubt = strays_are_mistakes(column, dates) ? TK_DOUBT_UNKNOWN_DATES : TK_NO_DOUBT,
      .stray_rows = tk_unmarked_rows(column) - dates->meant};
  return TK_COLUMN_CATEGORY;
}

/* Whether a category is really text is known only once its values have been counted, and whether
 * text spells a REAL only once it has been read. */
static tk_column_type choose_column_type(const tk_profile *profile, tk_column_profile *column,
                                         unsigned proven_layouts) {
  int64_t rows = tk_unmarked_rows(column);
  column->reading = (tk_reading){0};
  if (rows == 0)
    return TK_COLUMN_EMPTY;
  if (column->survey.tensors == column->filled)
    return TK_COLUMN_TENSOR;
  if (column->survey.blobs > 0)
    return TK_COLUMN_BLOB;
  tk_candidate numbers = tk_read_as_numbers(profile, column);
  tk_candidate dates = tk_read_as_dates(column, proven_layouts);
  /* Digits are dates only if nearly all are, since the same text is a number too. */
  if (dates.rows == rows ||
      (is_over_four_fifths(dates.rows, rows) && dates.distinct > MOST_LEVELS &&
       !tk_same_text(dates.reading.format, tk_text_of("serial"))))
    return settle_reading(column, &dates);
  if (tk_is_code(column, &numbers) && !is_numbering(column))
    return settle_as_codes(column);
  if (2 * numbers.meant > rows || strays_are_mistakes(column, &numbers))
    return settle_reading(column, &numbers);
  if (2 * dates.rows > rows || (dates.rows == dates.meant && strays_are_mistakes(column, &dates)))
    return settle_reading(column, &dates);
  return 2 * dates.meant > rows ? settle_as_unknown_dates(column, &dates) : TK_COLUMN_CATEGORY;
}

/* One program wrote the whole source, so what one column proves holds for the others. */
static void find_source_mark(tk_profile *profile) {
  unsigned marks = 0;
  bool has_doubt = false;
  profile->mark = TK_DECIMAL_NONE;
  profile->is_mark_in_doubt = false;
  for (int c = 0; c < profile->width; c++) {
    const tk_column_profile *column = tk_profile_column(profile, c);
    tk_candidate numbers = tk_read_as_numbers(profile, column);
    if (!is_over_four_fifths(numbers.rows, tk_unmarked_rows(column)) || column->sense.code)
      continue;
    marks |= numbers.proves;
    has_doubt |= numbers.reading.doubt == TK_DOUBT_MARK &&
                 numbers.reading.writing.decimal == TK_DECIMAL_COMMA;
  }
  bool has_both = marks == (TK_DECIMAL_POINT | TK_DECIMAL_COMMA);
  profile->is_mark_in_doubt = has_both || has_doubt;
  profile->mark = has_both ? TK_DECIMAL_NONE : (tk_decimal_mark)marks;
}

static unsigned find_proven_layouts(const tk_profile *profile) {
  unsigned proven = 0;
  for (int c = 0; c < profile->width; c++) {
    const tk_column_profile *column = tk_profile_column(profile, c);
    unsigned layouts = tk_best_layouts(column);
    if (!(layouts & (layouts - 1)) &&
        is_over_four_fifths(tk_read_as_dates(column, 0).rows, tk_unmarked_rows(column)))
      proven |= layouts;
  }
  return proven;
}

void tk_judge_columns(tk_profile *profile) {
  unsigned proven_layouts = find_proven_layouts(profile);
  find_source_mark(profile);
  for (int c = 0; c < profile->width; c++) {
    tk_column_profile *column = tk_profile_column(profile, c);
    column->type = choose_column_type(profile, column, proven_layouts);
    column->missing = profile->rows - column->filled;
    if (column->type == TK_COLUMN_EMPTY || tk_type_is_ordered(column->type))
      column->missing += column->survey.markers + column->reading.stray_rows;
    if (column->type == TK_COLUMN_DATE) {
      column->least = INFINITY;
      column->most = -INFINITY;
    }
  }
}

/* Long values are prose unless a few come again and again, as answers to a question do. Short ones
 * are if they vary, and are not in capitals as names are. Two characters without spaces are about
 * one word. */
bool tk_is_prose(const tk_column_profile *column, int64_t uniques) {
  enum { MOST_ANSWERS = 50, MOST_LONG_ANSWERS = 20, LONG_ANSWER_WORDS = 8 };
  const tk_text_measure *text = &column->survey.text;
  int64_t rows = column->filled, words = text->words + text->unspaced / 2;
  int64_t later_words = words - rows, small_words = text->small_words + text->unspaced / 2;
  if (column->type != TK_COLUMN_CATEGORY || column->reading.doubt ||
      column->reading.mostly == TK_MOSTLY_CODES)
    return false;
  if (words > 3 * rows && 2 * uniques > rows)
    return true;
  if (words >= LONG_ANSWER_WORDS * rows && uniques > MOST_LONG_ANSWERS)
    return true;
  bool varies = uniques > MOST_ANSWERS || (uniques > MOST_LONG_ANSWERS && 2 * uniques > rows);
  if (tk_lacks_spaces(column))
    return varies && words > 3 * rows;
  return varies && (words > 3 * rows || (2 * later_words > rows && 2 * small_words > later_words));
}

bool tk_lacks_spaces(const tk_column_profile *column) {
  return column->survey.text.unspaced > 2 * column->survey.text.words;
}

bool tk_is_everyday_word(tk_text text) {
  static const char *const words[] = {"no", "ok", "na", "ja", "si", "on", "up", NULL};
  return tk_is_one_of(text, words);
}

/* Case may be all that tells short codes apart, as it does the genotypes Aa and AA, or the vowels
 * of hod and hOd. */
tk_case_rule tk_choose_case_rule(const tk_column_profile *column) {
  const tk_survey *survey = &column->survey;
  if (survey->long_words == 0 || survey->has_short_twins ||
      (survey->humped_words > 1 && survey->longer_words == 0))
    return TK_KEEP_CASE;
  return survey->has_untidy ? TK_FOLD_LOOSELY : TK_FOLD_CASE;
}

static bool holds_years(const tk_column_profile *column) {
  return column->least >= 1800 && column->most <= 2100;
}

/* A sample of a counter is spread evenly, which a sorted measurement seldom is. The bound is that
 * of Kolmogorov's test at 5%, with room for gaps. */
static bool is_evenly_spread(const tk_column_profile *column) {
  double range = column->most - column->least, bound = 0.05 + 1.36 / sqrt((double)column->uniques);
  for (int i = 0; i < TK_DECILES; i++) {
    double share = (tk_number_real(column->distribution.deciles[i]) - column->least) / range;
    if (fabs(share - (i + 1) / 10.0) > bound)
      return false;
  }
  return range <= WIDEST_MEAN_STEP * (double)column->uniques;
}

static bool counts_up(const tk_column_profile *column) {
  return is_nearly_all(column->distribution.rises + 1, column->uniques) && is_evenly_spread(column);
}

bool tk_is_identifier(const tk_profile *profile, const tk_column_profile *column) {
  int64_t count = profile->rows - column->missing;
  const tk_distribution *distribution = &column->distribution;
  if (count < FEWEST_IDENTIFIERS || !is_nearly_all(column->uniques, count) ||
      (column->reading.doubt && column->reading.doubt != TK_DOUBT_VAST))
    return false;
  if (column->type == TK_COLUMN_CATEGORY)
    return column->uniques == count || column->sense.identifier || column->hints.is_key;
  /* An export that knows only floats writes its ids as 1.0, 2.0 and so on. */
  if (!tk_type_is_numeric(column->type) || distribution->has_fractions ||
      column->reading.writing.unit_size)
    return false;
  if (column->sense.identifier)
    return true;
  if (column->sense.time || holds_years(column))
    return false;
  uint64_t range = (uint64_t)distribution->max.integer - (uint64_t)distribution->min.integer;
  return column->hints.is_key || counts_up(column) ||
         (column->uniques == count && range / 2 < (uint64_t)count);
}

bool tk_is_skewed(const tk_column_profile *column) {
  return tk_type_is_numeric(column->type) && column->distribution.skewness > 2 &&
         tk_number_real(column->distribution.deciles[TK_DECILES / 2]) > 0;
}

bool tk_has_usable_tensors(const tk_column_profile *column) {
  const tk_survey *survey = &column->survey;
  return survey->text_tensors == column->filled ||
         (survey->dense_vectors == column->filled &&
          survey->shortest_vector == survey->longest_vector);
}

bool tk_is_left_out(const tk_profile *profile, const tk_column_profile *column) {
  return column->uniques - (int64_t)column->distribution.infinities.count <= 1 ||
         tk_is_identifier(profile, column) || column->type == TK_COLUMN_BLOB ||
         (column->type == TK_COLUMN_TENSOR && !tk_has_usable_tensors(column));
}
