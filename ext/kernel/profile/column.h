/* What the files of a profile share: all that is known of one column, and the steps that find it.
 *
 * survey.c gathers how the column's values could be read, and rules/ settles its type from that.
 * numbers.c and categories.c then sum up the values as that type. The rest only put the results
 * into words. */
#ifndef TK_PROFILE_COLUMN_H
#define TK_PROFILE_COLUMN_H

#include "../base/workers.h"
#include "edges.h"
#include "examples.h"
#include "histogram.h"
#include "profile.h"
#include "sample.h"
#include "survey.h"

enum {
  TK_DECILES = 9,
  TK_TOP_SHOWN = 5,
  TK_TOP_BINNED = 20, /* the categories that have a bin of their own in a snapshot */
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

/* What most values of a column are, even if it is a category for the sake of the others. */
typedef enum {
  TK_MOSTLY_NOTHING,
  TK_MOSTLY_NUMBERS,
  TK_MOSTLY_CODES,
  TK_MOSTLY_DATES,
  TK_MOSTLY_UNKNOWN_DATES
} tk_mostly;

/* Why a person must choose a column's item. */
typedef enum {
  TK_NO_DOUBT,
  TK_DOUBT_STRAYS,
  TK_DOUBT_UNITS,
  TK_DOUBT_MARK, /* 1.017 has two readings. */
  TK_DOUBT_FORMAT,
  TK_DOUBT_PIVOT,
  TK_DOUBT_UNKNOWN_DATES,
  TK_DOUBT_VAST
} tk_doubt;

/* What a column's name says of its values. */
typedef struct tk_name_sense {
  bool identifier, code;
  bool date;    /* Eight digits may be a date. */
  bool day;     /* It says so plainly enough that five digits may be a spreadsheet's. */
  bool time;    /* It counts up by nature, as a year does. */
  bool nothing; /* A program made it up for a column that had none. */
} tk_name_sense;

/* How the rules read a column. */
typedef struct tk_reading {
  tk_mostly mostly;
  tk_doubt doubt;
  tk_writing writing;
  tk_text format;      /* It is empty for ISO 8601. */
  int64_t stray_rows;  /* These are neither markers nor what the column mostly is. */
  tk_text rival;       /* This is a second unit, or a format that reads as many dates. */
  bool strays_have_it; /* The rival is a unit, and would make every stray a number. */
  int better_pivot;
} tk_reading;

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
  tk_bars histogram;
  bool has_fractions; /* some value is not a whole number within int64 */
  int64_t min_rows, max_rows;
  double above_min, below_max; /* These are the next distinct values. */
  int64_t rises;               /* These values first come later than the next smaller one. */
  double vast;                 /* This is what tk_vast_number gives. */
  tk_examples infinities;      /* the first of each sign */
} tk_distribution;

typedef struct tk_column_profile {
  tk_text name;
  tk_name_sense sense;
  tk_column_hints hints;

  /* The pass over the rows finds these. */
  int64_t filled;        /* These rows are neither NULL nor empty. */
  int64_t typed_numbers; /* These are INTEGERs and REALs, as against text that spells one. */
  bool has_reals, has_typed_fractions;
  double least, most; /* They span the finite numbers, or a column of dates in seconds. */

  tk_survey survey;
  tk_writing favoured; /* A survey keeps this unit before any other. */
  tk_reading reading;
  tk_column_type type;
  bool has_times;

  int64_t missing, uniques;
  tk_array order; /* Its own table of numbers is sorted here. */
  tk_distribution distribution;
  tk_examples top;
  tk_examples stray;  /* the earliest value that is not what the column mostly is */
  tk_examples sample; /* the earliest value that shows how the column is written */
  tk_examples header; /* the column's own name, as a value */
  tk_examples flawed; /* the earliest value that has a tk_text_flaw */
  tk_examples totals; /* the latest words such as Total that occur once */
  int64_t distinct_strays;

  /* The spellings of the commonest category that has several, and how many categories do. */
  tk_examples spellings;
  int64_t respelled;
  int64_t seen_once; /* These are the categories that only one row has. */
  tk_array hashes;   /* These are the int64_t hashes of a sample of very many categories. */
} tk_column_profile;

/* A total or an average at the end of the rows, or a total at their start. */
typedef struct tk_summary_row {
  int64_t position; /* It is 0 if there is none. */
  int column;       /* This one shows it. */
  tk_value value;   /* This is a word such as Total, or else a number. */
  bool is_mean, is_first;
  bool is_refused; /* There are enough rows to be sure. */
} tk_summary_row;

struct tk_profile {
  const tk_tokenizers *tokenizers;
  const struct tk_spec *star; /* Unless it is NULL, its options say how to read every column. */
  int width;
  tk_array columns, names;
  int64_t rows;
  int64_t blank_rows, first_blank_row;
  int64_t header_rows, first_header_row; /* These repeat the names, and are not counted. */
  tk_decimal_mark mark;                  /* The columns that show one agree on this. */
  bool is_mark_in_doubt;                 /* The columns disagree, or one can be read in two ways. */
  tk_edge_rows head, tail;
  tk_summary_row summary;
  tk_column_counts texts; /* and BLOBs */
  tk_column_counts numbers;
  /* The values of columns with few enough, each after its folded form and a zero byte. */
  tk_column_counts folded;
  tk_buffer scratch;
  tk_workers *workers;
  tk_array batches, long_keys; /* These are each worker's scratch during the pass. */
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
  return profile->width == 1 ? 0 : profile->blank_rows;
}

/* Gives the rows that are neither empty nor a marker. */
static inline int64_t tk_unmarked_rows(const tk_column_profile *column) {
  return column->filled - column->survey.markers;
}

/* Gives how many categories there are for each that is sampled, or 0 if all can be listed. */
static inline int64_t tk_sampled_one_in(const tk_column_profile *column) {
  int64_t distinct = column->survey.distinct_texts;
  return distinct > TK_MOST_SNAPSHOT_VALUES ? distinct / TK_SAMPLED_VALUES + 1 : 0;
}

static inline tk_text tk_trimmed_name(const tk_column_profile *column) {
  return tk_text_trim_unicode(column->name);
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

static inline void tk_widen_range(tk_column_profile *column, double number) {
  if (!isfinite(number))
    return;
  column->least = number < column->least ? number : column->least;
  column->most = number > column->most ? number : column->most;
}

/* counting.c: counts the values of some rows of the chunk that follows profile->rows. */
tk_status tk_start_counting(tk_context *cx, tk_profile *profile);
tk_status tk_count_rows(tk_context *cx, tk_profile *profile, const tk_chunk *chunk, size_t start,
                        size_t end);
void tk_end_counting(tk_context *cx, tk_profile *profile);

/* survey.c: sets each column's type and its count of missing values. */
tk_status tk_survey_columns(tk_context *cx, tk_profile *profile);

/* categories.c: reads each text as its column's type. Numbers and dates go on to `numbers`. */
tk_status tk_summarize_texts(tk_context *cx, tk_profile *profile);
/* The value in an entry of `folded`. */
tk_text tk_unfolded_value(tk_text entry);

/* numbers.c */
tk_status tk_summarize_numbers(tk_context *cx, tk_profile *profile);

/* snapshot.c */
enum { TK_SNAPSHOT_VERSION = 2 };

/* notes.c */
tk_status tk_append_notes(tk_context *cx, const tk_profile *profile, int position, tk_buffer *out);

#endif
