/* What the files of a profile share: all that is known of one column, and the steps that find it.
 *
 * survey.c weighs how the column's values could be read and settles its type. numbers.c and
 * categories.c then sum up the values as that type. The rest only put the results into words. */
#ifndef TK_PROFILE_COLUMN_H
#define TK_PROFILE_COLUMN_H

#include "examples.h"
#include "profile.h"
#include "spelling.h"

enum {
  TK_DECILES = 9,
  TK_PROFILE_BAR_COUNT = 10,
  TK_TOP_SHOWN = 5,
  TK_TOP_BINNED = 20, /* the categories that have a bin of their own in a snapshot */
  TK_STRAYS_KEPT = 16,
  TK_MOST_SNAPSHOT_VALUES = 10000
};

typedef enum {
  TK_COLUMN_EMPTY,
  TK_COLUMN_TENSOR,
  TK_COLUMN_BLOB,
  TK_COLUMN_INTEGER,
  TK_COLUMN_REAL,
  TK_COLUMN_DATE,
  TK_COLUMN_TEXT,
  TK_COLUMN_CATEGORY
} tk_column_type;

/* By tk_column_type, and then NULL. */
extern const char *const tk_column_type_names[];

/* What most values of a category column really are. */
typedef enum {
  TK_MOSTLY_NOTHING,
  TK_MOSTLY_NUMBERS,
  TK_MOSTLY_CODES,           /* all are digits, some with a leading zero */
  TK_MOSTLY_WRITTEN_NUMBERS, /* with decimal commas or separators of thousands */
  TK_MOSTLY_AMOUNTS,
  TK_MOSTLY_DATES,
  TK_MOSTLY_UNKNOWN_DATES
} tk_mostly;

/* How many rows could be read in each way. */
typedef struct tk_survey {
  int64_t filled;                /* neither NULL nor empty */
  int64_t typed_numbers;         /* INTEGERs and REALs, as against text that spells one */
  int64_t spelled[TK_SPELLINGS]; /* of text */
  int64_t dates[TK_DATE_FORMATS], date_like;
  int64_t blobs, tensors, text_tensors, dense_vectors;
  int64_t words, distinct_texts;
  size_t shortest_vector, longest_vector;
  bool has_reals;
  double least, most; /* of the finite numbers; of the seconds, once it is a column of dates */
} tk_survey;

/* Of numbers, or of dates as seconds. */
typedef struct tk_distribution {
  tk_value min, max;
  double mean, deviation;
  double skewness; /* of the finite ones */
  tk_value deciles[TK_DECILES];
  int64_t below[TK_DECILES]; /* the values under each decile */
  int64_t at[TK_DECILES];    /* the values that equal it */
  int64_t bars[TK_PROFILE_BAR_COUNT];
  int bar_count;
  bool has_fractions;     /* some value is not a whole number within int64 */
  int64_t total_row;      /* where the greatest value is, if it looks like the sum of the rest */
  tk_examples infinities; /* the first of each sign */
} tk_distribution;

typedef struct tk_column_profile {
  tk_text name;
  tk_survey survey;

  tk_column_type type;
  tk_mostly mostly;
  int date_format;
  int rival_format;   /* one that reads the dates as well, or 0 */
  int64_t stray_rows; /* those that are neither markers nor what the column mostly is */

  int64_t missing, uniques;
  tk_distribution distribution;
  tk_examples top;
  tk_examples markers, strays; /* the earliest */
  int64_t distinct_strays;
  tk_examples sample; /* the earliest value of the kind that a note is about */
  tk_examples header; /* the column's own name, as a value */
  tk_examples flawed; /* the earliest value that has a tk_text_flaw */
  tk_examples total;  /* a word such as Total */

  /* The spellings of the commonest category that has several, and how many categories do. */
  tk_examples spellings;
  int64_t respelled;
  int64_t seen_once; /* These are the categories that only one row has. */
} tk_column_profile;

struct tk_profile {
  const tk_tokenizers *tokenizers;
  int width;
  tk_array columns, names;
  int64_t rows;
  int64_t blank_rows, first_blank_row;
  bool has_lone_column;   /* whose blank rows are just its gaps */
  tk_column_counts texts; /* and BLOBs */
  tk_column_counts numbers;
  /* The values of columns with few enough, each after its folded form and a zero byte. */
  tk_column_counts folded;
  tk_buffer scratch;
};

static inline tk_column_profile *tk_profile_column(const tk_profile *profile, int column) {
  return (tk_column_profile *)profile->columns.data + column;
}

static inline bool tk_type_is_numeric(tk_column_type type) {
  return type == TK_COLUMN_INTEGER || type == TK_COLUMN_REAL;
}

/* Numbers and dates, which have an order and so a distribution. */
static inline bool tk_type_is_ordered(tk_column_type type) {
  return tk_type_is_numeric(type) || type == TK_COLUMN_DATE;
}

/* The rows that have no value because they are blank lines of a file. */
static inline int64_t tk_blank_lines(const tk_profile *profile) {
  return profile->has_lone_column ? 0 : profile->blank_rows;
}

/* Trims text. False if the value is NULL or empty. */
TK_INLINE bool tk_trim_filled(tk_value *value) {
  if (value->type != TK_STRING)
    return value->type != TK_NULL;
  const int8_t *bytes = (const int8_t *)value->text.bytes; /* so that all padding is at most ' ' */
  if (value->text.size > 0 && (bytes[0] <= ' ' || bytes[value->text.size - 1] <= ' '))
    value->text = tk_text_trim_unicode(value->text);
  return value->text.size > 0;
}

static inline void tk_survey_widen(tk_survey *survey, double number) {
  if (!isfinite(number))
    return;
  survey->least = number < survey->least ? number : survey->least;
  survey->most = number > survey->most ? number : survey->most;
}

/* survey.c: sets each column's type and its count of missing values. */
tk_status tk_survey_columns(tk_context *cx, tk_profile *profile);
/* Are there so few strays that they are likely to be mistakes? */
bool tk_has_few_strays(const tk_column_profile *column);

/* categories.c: reads each text as its column's type. Numbers and dates go on to `numbers`. */
tk_status tk_summarize_texts(tk_context *cx, tk_profile *profile);
/* The value in an entry of `folded`. */
tk_text tk_unfolded_value(tk_text entry);

/* numbers.c */
tk_status tk_summarize_numbers(tk_context *cx, tk_profile *profile);

/* suggest.c */
bool tk_is_identifier(const tk_profile *profile, const tk_column_profile *column);
/* Are they tensors that a fit takes? */
bool tk_has_usable_tensors(const tk_column_profile *column);
/* Must a person choose the column's item? */
bool tk_needs_a_choice(const tk_column_profile *column);

/* snapshot.c */
enum { TK_SNAPSHOT_VERSION = 2 };

/* notes.c */
tk_status tk_append_notes(tk_context *cx, const tk_profile *profile, int position, tk_buffer *out);

#endif
