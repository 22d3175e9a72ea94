/* Which rows are no data: repeats of the header, and totals or averages at either end. */
#include "rules.h"

enum {
  ROWS_PER_HEADER = 5,
  FEWEST_SUMMED = 4, /* A sum of fewer values may well be a coincidence. */
  FEWEST_WITH_TOTAL = 10
};

/* An ordinary last row is taken for a summary no more often than this. */
#define SUMMARY_BY_CHANCE 1e-4

bool tk_repeats_name(tk_value value, tk_text name) {
  if (!tk_trim_filled(&value))
    return tk_name_says_nothing(tk_text_trim_unicode(name));
  return value.type == TK_STRING && tk_same_text(value.text, tk_text_trim_unicode(name));
}

/* Columns smoker and drinker may both hold their names, but then each does so in other rows too. */
bool tk_headers_are_repeats(const tk_profile *profile) {
  bool are_rare = profile->width > 1 && profile->header_rows <= profile->rows / ROWS_PER_HEADER;
  for (int c = 0; c < profile->width; c++) {
    const tk_column_profile *column = tk_profile_column(profile, c);
    tk_text name = tk_trimmed_name(column);
    if (column->filled > 0 && !column->survey.has_own_name && !column->sense.nothing &&
        !tk_parse_data_number(name, &(tk_value){0}) &&
        (are_rare || tk_type_is_ordered(column->type) ||
         (profile->width > 1 && column->reading.doubt)))
      return true;
  }
  return false;
}

bool tk_is_summary_word(tk_text text) {
  static const char *const words[] = {
      "total",  "totals",         "grand total", "subtotal",      "sum",      "summe",
      "gesamt", "gesamtergebnis", "gesamtsumme", "total général", "totale",   "totaal",
      "suma",   "total general",  "total geral", "average",       "averages", "avg",
      "mean",   "durchschnitt",   "mittelwert",  "moyenne",       "promedio", NULL};
  static const char *const caseless[] = {"合计", "总计", "合計", "総計", "평균", "합계", "Итого"};
  enum { LONGEST_SUMMARY_WORD = 16 };
  text.size -= text.bytes[text.size - 1] == ':';
  if (text.size == 0 || text.size > LONGEST_SUMMARY_WORD)
    return false;
  for (size_t i = 0; (uint8_t)text.bytes[0] >= 0x80 && i < TK_COUNT_OF(caseless); i++)
    if (tk_same_text(text, tk_text_of(caseless[i])))
      return true;
  return tk_is_one_of(text, words);
}

static bool find_summary_word(const tk_profile *profile, int row, tk_summary_row *summary) {
  for (int c = 0; c < profile->width; c++) {
    const tk_examples *totals = &tk_profile_column(profile, c)->totals;
    for (size_t i = 0; i < totals->count; i++)
      if (tk_example_at(totals, i)->first_row == profile->tail.positions[row]) {
        *summary = (tk_summary_row){.column = c, .value = tk_example_at(totals, i)->value};
        return true;
      }
  }
  return false;
}

/* The rows at one end of the source that are taken for no data. */
typedef struct suspect_rows {
  const tk_edge_rows *edge;
  int start, end;
} suspect_rows;

static bool read_edge_number(const tk_profile *profile, const tk_edge_rows *edge, int row, int c,
                             tk_value *number) {
  const tk_column_profile *column = tk_profile_column(profile, c);
  *number = tk_edge_value(edge, row, c);
  if (number->type == TK_STRING &&
      !tk_parse_written(&column->reading.writing, number->text, number))
    return false;
  return (number->type == TK_INTEGER || number->type == TK_REAL) &&
         !tk_number_is_marker(column->hints.markers, *number, false);
}

/* The numbers of a column, less those of the suspect rows. */
typedef struct rest_of_column {
  double count, sum, deviation;
} rest_of_column;

static rest_of_column rest_without(const tk_profile *profile, suspect_rows suspects, int c) {
  const tk_column_profile *column = tk_profile_column(profile, c);
  double count = (double)(profile->rows - column->missing), mean = column->distribution.mean;
  double squares = count * column->distribution.deviation * column->distribution.deviation;
  double sum = count * mean, all_squares = squares;
  tk_value number;
  for (int row = suspects.start; row < suspects.end && count > 1; row++) {
    if (!read_edge_number(profile, suspects.edge, row, c, &number))
      continue;
    double x = tk_number_real(number);
    sum -= x;
    squares -= (x - mean) * (x - sum / --count);
    mean = sum / count;
  }
  /* What is left of a constant column is the noise of these subtractions. */
  return (rest_of_column){count, sum, squares > 1e-13 * all_squares ? sqrt(squares / count) : 0};
}

/* Gives the worth of a number's last written digit. */
static double last_digit_of(double x) {
  double scale = 1;
  while (scale < 1e9 && fabs(x * scale - round(x * scale)) > 1e-6)
    scale *= 10;
  return 1 / scale;
}

/* Gives the chance that an ordinary value would match as well, or -1 if it is neither the sum nor
 * the mean. A spreadsheet sums its numbers before it rounds them. */
static double chance_of_match(const tk_column_profile *column, rest_of_column rest, double x,
                              bool *is_mean) {
  const tk_distribution *spread = &column->distribution;
  double digit = last_digit_of(x), error = digit / 2 + 1e-11 * fabs(x);
  double rounding = spread->has_fractions ? fmin(digit, 0.1) * sqrt(rest.count) : 0;
  double chance = fmin(1, error / rest.deviation);
  *is_mean = fabs(x - rest.sum) > error + rounding;
  if (*is_mean)
    return fabs(x - rest.sum / rest.count) <= error ? chance : -1;
  bool stands_alone =
      (x == column->most && spread->max_rows == 1) || (x == column->least && spread->min_rows == 1);
  return stands_alone && fabs(x - rest.sum / rest.count) > 4 * rest.deviation ? 0 : chance;
}

/* Total (all states) and All India do, though Total Recall does too. */
static bool starts_like_summary(tk_value value) {
  if (value.type != TK_STRING || value.text.size == 0)
    return false;
  const char *space = memchr(value.text.bytes, ' ', value.text.size);
  tk_text word = {value.text.bytes, space ? (size_t)(space - value.text.bytes) : value.text.size};
  return word.size > 0 && (tk_is_summary_word(word) || tk_text_same_word(word, tk_text_of("all")));
}

/* Each number of the row must be the sum or the mean of the rest, unless two are sums beyond doubt,
 * or one is and a word agrees. A gap where there is no other makes a match likelier. A sorted
 * source has its greatest first, so a first row needs the surer signs. */
static bool find_summary_numbers(const tk_profile *profile, suspect_rows suspects, int row,
                                 tk_summary_row *summary) {
  int matches = 0, sure_sums = 0, misses = 0;
  double chance = 1;
  bool has_rare_gap = false, has_word = false;
  for (int c = 0; c < profile->width; c++) {
    const tk_column_profile *column = tk_profile_column(profile, c);
    tk_value number;
    bool is_mean;
    has_word |= starts_like_summary(tk_edge_value(suspects.edge, row, c));
    if (tk_edge_value(suspects.edge, row, c).type == TK_NULL && column->filled > 0 &&
        column->missing - tk_blank_lines(profile) - profile->header_rows <=
            suspects.end - suspects.start)
      has_rare_gap = true;
    if (!tk_type_is_numeric(column->type) ||
        !read_edge_number(profile, suspects.edge, row, c, &number))
      continue;
    rest_of_column rest = rest_without(profile, suspects, c);
    if (rest.count < FEWEST_SUMMED || !(rest.deviation > 0))
      continue;
    double own = chance_of_match(column, rest, tk_number_real(number), &is_mean);
    misses += own < 0 && !tk_is_identifier(profile, column);
    if (own < 0)
      continue;
    chance *= own;
    sure_sums += own == 0;
    if (matches++ == 0)
      *summary = (tk_summary_row){.column = c, .value = number, .is_mean = is_mean};
  }
  chance *= has_rare_gap ? 0.01 : 1;
  return sure_sums + has_word > 1 || (suspects.edge == &profile->tail && matches > 0 &&
                                      misses == 0 && chance < SUMMARY_BY_CHANCE);
}

static bool is_summary_row(const tk_profile *profile, int start, int row, tk_summary_row *summary) {
  return find_summary_word(profile, row, summary) ||
         find_summary_numbers(profile, (suspect_rows){&profile->tail, start, profile->tail.count},
                              row, summary);
}

static bool is_footnote(const tk_profile *profile, int row) {
  return profile->width > 1 && tk_edge_filled(&profile->tail, row) == 1;
}

/* Statistical offices put the whole before its parts. */
static tk_summary_row find_first_total(const tk_profile *profile, int64_t filled_rows) {
  tk_summary_row summary;
  if (filled_rows < FEWEST_WITH_TOTAL ||
      !find_summary_numbers(profile, (suspect_rows){&profile->head, 0, 1}, 0, &summary))
    return (tk_summary_row){0};
  summary.position = profile->head.positions[0];
  summary.is_first = summary.is_refused = true;
  return summary;
}

/* Only other summaries and footnotes may follow one at the end. */
tk_summary_row tk_find_summary_row(const tk_profile *profile) {
  const tk_edge_rows *tail = &profile->tail;
  int64_t filled_rows = profile->rows - profile->blank_rows - profile->header_rows;
  for (int start = 0; start < tail->count; start++) {
    tk_summary_row summary, later;
    int row = start + 1;
    if (!is_summary_row(profile, start, start, &summary))
      continue;
    while (row < tail->count &&
           (is_footnote(profile, row) || is_summary_row(profile, start, row, &later)))
      row++;
    if (row < tail->count)
      continue;
    summary.position = tail->positions[start];
    summary.is_refused = filled_rows - (tail->count - 1 - start) >= FEWEST_WITH_TOTAL;
    return summary;
  }
  return find_first_total(profile, filled_rows);
}
