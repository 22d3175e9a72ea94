/* Every judgement that a profile and `*` make. The other files of a profile gather evidence or put
 * results into words. docs/reference/star.md states these rules, and test/sql/test_star_rules.py
 * tries each on a column that it must catch and on one that it must leave alone. */
#ifndef TK_PROFILE_RULES_H
#define TK_PROFILE_RULES_H

#include "../column.h"

/* names.c */

tk_name_sense tk_sense_of_name(tk_text name);
bool tk_name_says_nothing(tk_text trimmed);

/* numbers.c */

/* Gives the form of a numeral's unit, which is TK_UNIT_UNLIKELY if the text is no number at all. */
tk_unit_form tk_may_be_unit(const tk_column_profile *column, const tk_numeral *numeral);

/* How well a column's text is read in one way. */
typedef struct tk_candidate {
  tk_reading reading;
  int64_t rows;     /* This way reads these. */
  int64_t meant;    /* These are numbers or dates in any way. */
  int64_t distinct; /* So many of those differ. */
  bool has_fractions;
  tk_decimal_mark proves; /* Its numbers show that the source has this mark. */
} tk_candidate;

/* The profile's mark settles what the column's own numbers leave open. */
tk_candidate tk_read_as_numbers(const tk_profile *profile, const tk_column_profile *column);
bool tk_is_code(const tk_column_profile *column, const tk_candidate *numbers);
/* Doubts a column that has a vast number. It needs the column's distribution. */
void tk_judge_magnitudes(tk_column_profile *column);
/* Gives a least or greatest value that looks like a marker, such as -999, or else NULL. */
const tk_value *tk_lesser_marker(const tk_column_profile *column);

/* dates.c */

/* Gives the layout in which a bare number of this column may be a date, or -1. */
int tk_layout_of_number(const tk_column_profile *column, double number);
/* Gives a bit for each layout that suits the column best; none if ISO 8601 does. */
unsigned tk_best_layouts(const tk_column_profile *column);
/* `proven` has a bit for each layout that some column of the source can only have. */
tk_candidate tk_read_as_dates(const tk_column_profile *column, unsigned proven);

/* columns.c */

/* Sets each column's reading, its type and its count of missing values. */
void tk_judge_columns(tk_profile *profile);
bool tk_is_prose(const tk_column_profile *column, int64_t uniques);
bool tk_lacks_spaces(const tk_column_profile *column);
/* Is text of one or two letters a word, whose case tells nothing? */
bool tk_is_everyday_word(tk_text text);
tk_case_rule tk_choose_case_rule(const tk_column_profile *column);
bool tk_is_identifier(const tk_profile *profile, const tk_column_profile *column);
/* Would a logarithm help a linear model? */
bool tk_is_skewed(const tk_column_profile *column);
/* Are they tensors that a fit takes? */
bool tk_has_usable_tensors(const tk_column_profile *column);
bool tk_is_left_out(const tk_profile *profile, const tk_column_profile *column);

/* rows.c */

TK_INLINE bool tk_row_is_blank(const tk_chunk *chunk, size_t row) {
  for (int c = 0; c < chunk->width; c++) {
    tk_value value = tk_chunk_value(chunk, c, row);
    if (tk_trim_filled(&value))
      return false;
  }
  return true;
}

/* Is the value what a repeat of the header has in a column of this name? */
bool tk_repeats_name(tk_value value, tk_text name);
/* Are the rows that equal the header repeats of it, and not data? */
bool tk_headers_are_repeats(const tk_profile *profile);
bool tk_is_summary_word(tk_text text);

tk_summary_row tk_find_summary_row(const tk_profile *profile);

/* layout.c: these need only a profile's first rows. */

/* Gives the separator that the one filled column's name and values have, or '\0'. */
char tk_missed_separator(const tk_profile *profile);

/* A row of names or units near the top. */
typedef struct tk_heading_row {
  int position; /* It is 0 if there is none. */
  int column;   /* This one shows it. */
} tk_heading_row;

tk_heading_row tk_find_heading_row(const tk_profile *profile);
/* Looks for a name among the first rows. */
tk_heading_row tk_find_name_in_rows(const tk_profile *profile, tk_text name);
/* Do the names look like a row of data? */
bool tk_names_are_values(const tk_profile *profile);

#endif
