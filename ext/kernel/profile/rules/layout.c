/* Whether a file was imported wrongly, as its names and first rows show. */
#include "rules.h"

/* A title, some details and a blank line may come before the header. */
enum { LAST_HEADING_ROW = 10, FEWEST_UNDER_HEADING = 3 };

static int count_character(tk_text text, char wanted) {
  int count = 0;
  for (size_t at = 0; at < text.size; at++)
    count += text.bytes[at] == wanted;
  return count;
}

/* A name such as max(a, b) has a comma too, so the values must have the separator as well. */
static bool first_column_has(const tk_profile *profile, char separator) {
  const tk_edge_rows *head = &profile->head;
  int with = 0, filled = 0;
  for (int row = 0; row < head->count; row++) {
    tk_value value = tk_edge_value(head, row, 0);
    filled += value.type != TK_NULL;
    with += value.type == TK_STRING && count_character(value.text, separator) > 0;
  }
  return count_character(tk_profile_column(profile, 0)->name, separator) > 0 && 2 * with > filled;
}

/* A comma within a name splits the header, but then too few names have been split off. */
char tk_missed_separator(const tk_profile *profile) {
  tk_text name = tk_profile_column(profile, 0)->name;
  for (const char *separator = ";\t|,"; *separator; separator++)
    if (first_column_has(profile, *separator) &&
        (profile->width == 1 || (*separator != ',' && count_character(name, *separator) > 1)))
      return *separator;
  return '\0';
}

typedef enum { CELL_GAP, CELL_WORD, CELL_VALUE } cell_class;

/* A value is a number or a date. Sales 2019 is a name, though it could be a number with a unit. */
static cell_class classify_cell(tk_value value) {
  tk_numeral numeral;
  if (value.type != TK_STRING)
    return value.type == TK_NULL ? CELL_GAP : CELL_VALUE;
  if (tk_is_missing_word(value.text))
    return CELL_GAP;
  if (tk_parse_data_number(value.text, &(tk_value){0}) || tk_date_shape_of(value.text).may_be_date)
    return CELL_VALUE;
  return tk_looks_written(value.text) && tk_split_numeral(value.text, &numeral) &&
                 !(numeral.unit_leads && tk_unit_form_of(numeral.unit) == TK_UNIT_WORD)
             ? CELL_VALUE
             : CELL_WORD;
}

/* What lies in one column of the first rows, around a word. */
typedef struct around_word {
  int values_above, values_below, words_below;
  bool repeats;
} around_word;

static around_word look_around(const tk_edge_rows *head, int row, int c) {
  around_word around = {0};
  tk_value word = tk_edge_value(head, row, c);
  for (int other = 0; other < head->count; other++) {
    tk_value value = tk_edge_value(head, other, c);
    cell_class class = classify_cell(value);
    around.values_above += other < row && class == CELL_VALUE;
    around.values_below += other > row && class == CELL_VALUE;
    around.words_below += other > row && class == CELL_WORD;
    around.repeats |= other > row && tk_value_compare(value, word) == 0;
  }
  return around;
}

/* A title is long, or fills only the first cell of its line. */
static bool names_are_title(const tk_profile *profile) {
  int unnamed = 0;
  tk_text first = tk_trimmed_name(tk_profile_column(profile, 0));
  for (int c = 1; c < profile->width; c++)
    unnamed += tk_profile_column(profile, c)->sense.nothing;
  if (profile->width == 1)
    return first.size > 0 && tk_measure_text(first).words > 2;
  return 2 * unnamed >= profile->width;
}

static bool edge_row_is_header(const tk_profile *profile, int row) {
  for (int c = 0; c < profile->width; c++)
    if (!tk_repeats_name(tk_edge_value(&profile->head, row, c),
                         tk_profile_column(profile, c)->name))
      return false;
  return true;
}

/* A heading has no number, no date and no word that comes again below. It stands over columns of
 * numbers or dates. One word over one such column could be a stray, so that takes a second sign. It
 * gives the column that shows it, or -1. */
static int find_heading_in_row(const tk_profile *profile, int row) {
  const tk_edge_rows *head = &profile->head;
  bool follows_blank = row > 0 && tk_edge_filled(head, row - 1) == 0;
  int first = -1, headed = 0, words = 0;
  bool differ = false;
  for (int c = 0; c < profile->width; c++) {
    tk_value value = tk_edge_value(head, row, c);
    cell_class class = classify_cell(value);
    if (class == CELL_GAP)
      continue;
    around_word around = look_around(head, row, c);
    if (class == CELL_VALUE || around.repeats)
      return -1;
    words++;
    if (around.words_below > 0 || around.values_below < FEWEST_UNDER_HEADING ||
        (around.values_above > 0 && !follows_blank))
      continue;
    first = headed++ ? first : c;
    differ |= tk_value_compare(value, tk_edge_value(head, row, first)) != 0;
  }
  bool is_units = profile->width > 1 && words == headed && row == 0;
  if (headed > 0 && (differ || is_units || follows_blank || names_are_title(profile)))
    return first;
  return profile->width > 2 && words == profile->width && names_are_title(profile) ? 0 : -1;
}

tk_heading_row tk_find_heading_row(const tk_profile *profile) {
  for (int row = 0; row < profile->head.count && row < LAST_HEADING_ROW; row++) {
    int column = edge_row_is_header(profile, row) ? -1 : find_heading_in_row(profile, row);
    if (column >= 0)
      return (tk_heading_row){row + 1, column};
  }
  return (tk_heading_row){0};
}

tk_heading_row tk_find_name_in_rows(const tk_profile *profile, tk_text name) {
  for (int row = 0; row < profile->head.count; row++)
    for (int c = 0; c < profile->width; c++) {
      tk_value value = tk_edge_value(&profile->head, row, c);
      if (value.type == TK_STRING && tk_text_same_word(value.text, name) &&
          !look_around(&profile->head, row, c).repeats)
        return (tk_heading_row){row + 1, c};
    }
  return (tk_heading_row){0};
}

bool tk_names_are_values(const tk_profile *profile) {
  int values = 0;
  for (int c = 0; c < profile->width; c++) {
    tk_text name = tk_trimmed_name(tk_profile_column(profile, c));
    values += name.size > 0 && classify_cell(tk_string(name)) == CELL_VALUE;
  }
  return 3 * values >= profile->width;
}
