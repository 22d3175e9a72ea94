/* Which unit and which decimal mark a column's numbers have, and whether they are quantities. */
#include "rules.h"

enum {
  FEWEST_JOINED_TO_UNIT = 11, /* With fewer distinct values, 2Story is a category. */
  FEWEST_GROUPED = 10,        /* With fewer, decimals may all have three digits by chance. */
  ROWS_PER_ODDITY = 20        /* What is rarer than this may be a slip. */
};

static bool is_currency_word(tk_text unit) {
  static const char *const words[] = {"usd", "eur", "gbp", "jpy", "cny", "rmb", "chf", "cad",
                                      "aud", "nzd", "inr", "brl", "mxn", "sek", "nok", "dkk",
                                      "pln", "czk", "huf", "ron", "rub", "try", "zar", "krw",
                                      "sgd", "hkd", "idr", "myr", "thb", "php", "aed", "sar",
                                      "ngn", "kes", "rs",  "rp",  "kr",  "fr",  "rm",  NULL};
  unit.size -= unit.bytes[unit.size - 1] == '.';
  return tk_is_one_of(unit, words);
}

/* Two capitals before bare digits name a model, as RS4 does. Rs400 and RM1,200 are prices. */
static bool may_name_model(const tk_numeral *numeral) {
  tk_text unit = numeral->unit;
  return numeral->unit_touches && unit.size == 2 && tk_lower_case(unit.bytes[1]) != unit.bytes[1] &&
         tk_is_digit_run(numeral->digits);
}

/* Letters that touch the front of digits make a category, such as SI1. */
tk_unit_form tk_may_be_unit(const tk_column_profile *column, const tk_numeral *numeral) {
  tk_text given = tk_unit_stem(tk_writing_unit(&column->hints.writing));
  if (given.size && tk_same_text(tk_unit_stem(numeral->unit), given))
    return numeral->unit.size <= TK_LONGEST_UNIT ? TK_UNIT_SIGN : TK_UNIT_UNLIKELY;
  tk_unit_form form = tk_unit_form_of(numeral->unit);
  if (form != TK_UNIT_WORD)
    return form;
  if (is_currency_word(numeral->unit) && !may_name_model(numeral))
    return TK_UNIT_CURRENCY;
  return numeral->unit_leads && numeral->unit_touches ? TK_UNIT_UNLIKELY : form;
}

/* Store 17 is no quantity, though pH 7.2 is. Nor are 2Story, the seat 12A or 21st, though 72kg
 * among many weights is, and so is 1.2K. */
static bool is_unit_of_quantity(const tk_survey *survey, const tk_numeral_tally *tally) {
  if (tally->form != TK_UNIT_WORD)
    return true;
  if (tally->leading > 0 || tally->touching == 0)
    return tally->leading == 0 || tally->fractions > 0;
  return tally->distinct >= FEWEST_JOINED_TO_UNIT &&
         (tally->fractions > 0 || survey->unit_count <= (tally->unit_size > 1 ? 2 : 1));
}

/* The numbers of a column, by their units. */
typedef struct unit_census {
  const tk_numeral_tally *first, *second; /* These are the commonest, or NULL. */
  int64_t rows, distinct;
  int count;
} unit_census;

/* Units that each go with one number name levels, as in 1 Low and 2 High. */
static bool units_name_levels(const unit_census *units) {
  return units->count > 1 && units->distinct == units->count && units->rows > 2 * units->distinct;
}

static unit_census count_units(const tk_column_profile *column) {
  const tk_survey *survey = &column->survey;
  unit_census units = {0};
  for (int i = 0; i < survey->unit_count; i++) {
    const tk_numeral_tally *tally = &survey->units[i];
    if (!is_unit_of_quantity(survey, tally))
      continue;
    units.rows += tally->rows;
    units.distinct += tally->distinct;
    units.count++;
    if (!units.first || tally->rows > units.first->rows) {
      units.second = units.first;
      units.first = tally;
    } else if (!units.second || tally->rows > units.second->rows) {
      units.second = tally;
    }
  }
  /* Numbers before many different words are addresses or the like. */
  bool are_words = survey->has_more_units && units.first &&
                   2 * (units.first->rows + survey->bare.rows) <= tk_unmarked_rows(column);
  return are_words || units_name_levels(&units) ? (unit_census){0} : units;
}

static const tk_numeral_tally *find_given_unit(const tk_column_profile *column) {
  tk_text given = tk_unit_stem(tk_writing_unit(&column->hints.writing));
  for (int i = 0; i < column->survey.unit_count; i++)
    if (tk_same_text(tk_unit_stem(tk_tally_unit(&column->survey.units[i])), given))
      return &column->survey.units[i];
  return NULL;
}

/* A column has a unit if over half of its numbers do. It gives that unit's tally, or NULL. */
static const tk_numeral_tally *choose_unit(const tk_column_profile *column,
                                           const unit_census *units, tk_reading *reading) {
  const tk_numeral_tally *unit = find_given_unit(column);
  if (!unit && units->first && units->rows > column->survey.bare.rows) {
    unit = units->first;
    (void)tk_writing_set_unit(&reading->writing, tk_tally_unit(unit));
  }
  const tk_numeral_tally *rival = unit == units->first ? units->second : units->first;
  if (rival)
    reading->rival = tk_tally_unit(rival);
  if (rival && unit)
    reading->doubt = TK_DOUBT_UNITS;
  reading->strays_have_it =
      rival && !unit && rival->rows + column->survey.bare.rows == tk_unmarked_rows(column);
  return unit;
}

static tk_numeral_tally add_tallies(const tk_numeral_tally *bare, const tk_numeral_tally *unit) {
  if (!unit)
    return *bare;
  tk_numeral_tally sum = *unit;
  sum.rows += bare->rows;
  sum.distinct += bare->distinct;
  sum.plain += bare->plain;
  sum.round_groups += bare->round_groups;
  sum.has_hundreds |= bare->has_hundreds;
  sum.small_wholes += bare->small_wholes;
  for (int marks = 0; marks < TK_MARK_CASES; marks++)
    sum.by_marks[marks] += bare->by_marks[marks];
  return sum;
}

/* Numbers that only one mark reads prove it, and so does a comma in dollars or pounds. One slip
 * such as 1,5 must not turn many a 1.250 into thousands. */
static tk_decimal_mark proven_mark(const tk_numeral_tally *numbers) {
  static const char *const point_currencies[] = {"$",   "£",   "¥",   "₹",   "₩",  "円",  "元",
                                                 "us$", "usd", "gbp", "inr", "rs", "rs.", NULL};
  const int64_t *rows = numbers->by_marks;
  if (rows[TK_POINT_ONLY] > 0 && rows[TK_POINT_ONLY] >= rows[TK_COMMA_ONLY])
    return TK_DECIMAL_POINT;
  if (rows[TK_COMMA_TWO_WAYS] > 0 && rows[TK_COMMA_ONLY] + rows[TK_POINT_TWO_WAYS] == 0 &&
      tk_is_one_of(tk_tally_unit(numbers), point_currencies))
    return TK_DECIMAL_POINT;
  return rows[TK_COMMA_ONLY] > rows[TK_POINT_TWO_WAYS] / ROWS_PER_ODDITY ? TK_DECIMAL_COMMA
                                                                         : TK_DECIMAL_NONE;
}

/* Fixed decimals would leave no bare 992 among many like 1,017, and free ones would not all have
 * three digits. */
static bool commas_group_thousands(const tk_numeral_tally *numbers) {
  const int64_t *rows = numbers->by_marks;
  return rows[TK_COMMA_ONLY] + rows[TK_POINT_TWO_WAYS] == 0 &&
         rows[TK_COMMA_TWO_WAYS] >= FEWEST_GROUPED && numbers->distinct > 2 * FEWEST_GROUPED &&
         numbers->has_hundreds;
}

/* Without proof, a point is decimal if every number has three digits after it, as measurements do
 * and money does not, and some end in another digit than 0. Anything else has two readings. */
static tk_decimal_mark presumed_mark(const tk_profile *profile, const tk_column_profile *column,
                                     const tk_numeral_tally *numbers) {
  const int64_t *rows = numbers->by_marks;
  if (commas_group_thousands(numbers) && !profile->is_mark_in_doubt)
    return TK_DECIMAL_POINT;
  if (rows[TK_COMMA_ONLY] > 0 || rows[TK_COMMA_TWO_WAYS] > 0)
    return TK_DECIMAL_NONE;
  bool are_round = numbers->round_groups == rows[TK_POINT_TWO_WAYS] && numbers->distinct > 2;
  bool are_measurements = !are_round && numbers->small_wholes == 0 && column->typed_numbers == 0 &&
                          numbers->form != TK_UNIT_CURRENCY && !profile->is_mark_in_doubt;
  return rows[TK_POINT_TWO_WAYS] == 0 || are_measurements ? TK_DECIMAL_POINT : TK_DECIMAL_NONE;
}

static tk_decimal_mark choose_mark(const tk_profile *profile, const tk_column_profile *column,
                                   const tk_numeral_tally *numbers, tk_candidate *candidate) {
  tk_decimal_mark given = (tk_decimal_mark)column->hints.writing.decimal;
  candidate->proves = given ? given : proven_mark(numbers);
  tk_decimal_mark mark = candidate->proves ? candidate->proves : profile->mark;
  if (!mark)
    mark = presumed_mark(profile, column, numbers);
  if (mark)
    return mark;
  if (!candidate->reading.doubt)
    candidate->reading.doubt = TK_DOUBT_MARK;
  /* The advice leads with thousands, which are the likelier. */
  return numbers->by_marks[TK_POINT_TWO_WAYS] > 0 ? TK_DECIMAL_COMMA : TK_DECIMAL_POINT;
}

tk_candidate tk_read_as_numbers(const tk_profile *profile, const tk_column_profile *column) {
  const tk_numeral_tally *bare = &column->survey.bare;
  unit_census units = count_units(column);
  tk_candidate candidate = {
      .reading = {.mostly = TK_MOSTLY_NUMBERS, .writing = column->hints.writing},
      .meant = bare->rows + units.rows,
      .distinct = bare->distinct + units.distinct};
  tk_writing *writing = &candidate.reading.writing;
  tk_numeral_tally numbers = add_tallies(bare, choose_unit(column, &units, &candidate.reading));
  tk_decimal_mark mark = choose_mark(profile, column, &numbers, &candidate);
  bool commas = mark == TK_DECIMAL_COMMA;
  candidate.rows = numbers.rows - numbers.by_marks[commas ? TK_POINT_ONLY : TK_COMMA_ONLY];
  candidate.has_fractions = numbers.fractions > 0 || bare->fractions > 0;
  writing->pivot = 0;
  /* Whole numbers take the source's comma too, so that a later 1.250 is read rightly. */
  if (candidate.rows > numbers.plain || (commas && numbers.rows > column->typed_numbers))
    writing->decimal = (uint8_t)mark;
  return candidate;
}

/* Whole numbers are codes if the name says so, or if they are shaped like codes. A few of that
 * shape are enough where all have one length, as postcodes do. */
bool tk_is_code(const tk_column_profile *column, const tk_candidate *numbers) {
  const tk_survey *survey = &column->survey;
  int64_t rows = tk_unmarked_rows(column);
  if (2 * numbers->meant <= rows || survey->bare.fractions > 0)
    return false;
  if (column->hints.use != TK_USE_LABEL && (column->sense.code || column->hints.is_key))
    return true;
  bool has_one_length = survey->shortest_run == survey->longest_run && survey->longest_run > 2 &&
                        survey->digit_runs + survey->codes >= numbers->meant;
  return survey->codes > rows / ROWS_PER_ODDITY || (survey->codes > 0 && has_one_length);
}

void tk_judge_magnitudes(tk_column_profile *column) {
  if (tk_type_is_numeric(column->type) && column->distribution.vast != 0)
    column->reading.doubt = TK_DOUBT_VAST;
}

/* It repeats, and lies farther from the rest than they are wide. Zero is seldom one. */
static bool is_far_and_repeated(tk_value end, int64_t rows, double next, double other_end) {
  double value = tk_number_real(end);
  return end.type == TK_INTEGER && value != 0 && rows > 1 &&
         fabs(value - next) > fabs(next - other_end);
}

const tk_value *tk_lesser_marker(const tk_column_profile *column) {
  enum { FEWEST_DISTINCT = 6 };
  const tk_distribution *spread = &column->distribution;
  if (!tk_type_is_numeric(column->type) || column->uniques < FEWEST_DISTINCT)
    return NULL;
  if (is_far_and_repeated(spread->min, spread->min_rows, spread->above_min, column->most))
    return &spread->min;
  return is_far_and_repeated(spread->max, spread->max_rows, spread->below_max, column->least)
             ? &spread->max
             : NULL;
}
