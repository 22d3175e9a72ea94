/* The evidence about a column: how many of its rows could be read in each way. It holds no
 * judgement, and does not depend on the order in which the values are seen. */
#ifndef TK_PROFILE_SURVEY_H
#define TK_PROFILE_SURVEY_H

#include "date_layouts.h"
#include "spelling.h"

/* Which decimal marks read a number. */
typedef enum {
  TK_EITHER_MARK, /* 12 or 1 234 */
  TK_POINT_ONLY,
  TK_COMMA_ONLY,
  TK_POINT_TWO_WAYS, /* 1.234 */
  TK_COMMA_TWO_WAYS, /* 1,234 */
  TK_MARK_CASES
} tk_mark_case;

/* The numbers that have one unit, or that have none. */
typedef struct tk_numeral_tally {
  char unit[TK_LONGEST_UNIT];
  uint8_t unit_size, form;
  bool is_favoured;
  bool has_hundreds; /* Some whole number is from 100 to 999. */
  int64_t rows, distinct;
  int64_t by_marks[TK_MARK_CASES];
  int64_t plain;             /* These rows need no way of writing. */
  int64_t small_wholes;      /* These are from 1 to 999, as the least of grouped numbers are. */
  int64_t round_groups;      /* These are like 1.250, and end in 0. */
  int64_t fractions;         /* These have a fraction however they are read. */
  int64_t leading, touching; /* These say where the unit stands. */
} tk_numeral_tally;

static inline tk_text tk_tally_unit(const tk_numeral_tally *tally) {
  return (tk_text){tally->unit, tally->unit_size};
}

enum { TK_UNITS_KEPT = 6, TK_SHORT_WORDS = 26 * 27 };

typedef struct tk_survey {
  int64_t markers;       /* These rows hold a missing word. */
  int64_t class_markers; /* These hold one that could be a class too, as None could. */
  int64_t distinct_texts;
  int64_t distinct_typed; /* These INTEGERs and REALs are counted only where it matters. */
  bool has_own_name;
  bool may_have_forms; /* Some text is not ASCII, or is a number with a point. */

  tk_numeral_tally bare, units[TK_UNITS_KEPT];
  int unit_count;
  bool has_more_units;
  /* Boyer and Moore's vote finds a unit that most have, even if it was not kept. */
  tk_writing leader;
  int64_t leader_margin, unit_rows;
  int64_t digit_runs, codes; /* These are rows of digits alone, and rows shaped like a code. */
  size_t shortest_run, longest_run;

  int64_t iso_dates, date_like, distinct_dates;
  tk_layout_tally layouts[TK_DATE_LAYOUTS];

  int64_t blobs, tensors, text_tensors, dense_vectors;
  size_t shortest_vector, longest_vector;

  tk_text_measure text;
  int64_t long_words;   /* These are distinct values with a letter and over two characters. */
  int64_t longer_words; /* These have over three characters. */
  int64_t humped_words; /* These are like hOd. */
  /* There is a bit for each word of one or two letters, in any case. */
  uint64_t short_words[TK_SHORT_WORDS / 64 + 1];
  bool has_untidy;      /* Some value is as tk_is_untidy says. */
  bool has_short_twins; /* Two of them differ only in case. */
} tk_survey;

#endif
