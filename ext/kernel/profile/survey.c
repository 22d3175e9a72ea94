/* A column's type. Each distinct text is tried once in every way that it could be read, and its
 * rows vote for those that work. A reading that takes all the rows is the type. One that takes
 * most of them leaves the column a category, and is what the notes and `*` then speak of. */
#include "column.h"

const char *const tk_column_type_names[] = {"empty", "tensor", "blob",     "integer", "real",
                                            "date",  "text",   "category", NULL};

/* One row in this many may be a stray. */
enum { ROWS_PER_STRAY = 20 };

static void survey_tensor(tk_survey *survey, const tk_tensor *x, int64_t rows) {
  survey->tensors += rows;
  if (x->dtype == TK_TEXT) {
    survey->text_tensors += rows;
  } else if (x->rank == 1 && !x->sparse && x->count > 0) {
    survey->dense_vectors += rows;
    survey->shortest_vector = tk_min_size(survey->shortest_vector, x->count);
    survey->longest_vector = tk_max_size(survey->longest_vector, x->count);
  }
}

/* Failing to be a tensor is no error, but failing to find out is. */
static tk_status try_as_tensor(tk_context *cx, tk_profile *profile, const tk_counted *counted) {
  tk_text bytes = counted->value.text;
  tk_status status = TK_OK;
  tk_tensor x;
  if (counted->value.type == TK_STRING) {
    status = tk_tensor_from_json(cx, bytes, &profile->scratch);
    bytes = tk_buffer_text(&profile->scratch);
  }
  if (status == TK_OK)
    status = tk_tensor_decode(cx, bytes, &x);
  if (status == TK_OK && (counted->value.type == TK_BLOB || x.dtype != TK_TEXT))
    survey_tensor(&tk_profile_column(profile, counted->column)->survey, &x, counted->count);
  return status == TK_NO_MEMORY || status == TK_HOST ? status : TK_OK;
}

static void try_as_date(tk_survey *survey, tk_text text, int64_t rows) {
  bool date_like;
  for (uint64_t formats = tk_date_formats_of(text, &date_like); formats; formats &= formats - 1)
    survey->dates[__builtin_ctzll(formats)] += rows;
  survey->date_like += date_like ? rows : 0;
}

static tk_status survey_text(tk_context *cx, void *user, const tk_counted *counted) {
  tk_profile *profile = user;
  tk_survey *survey = &tk_profile_column(profile, counted->column)->survey;
  tk_text text = counted->value.text;
  tk_value number;
  survey->distinct_texts++;
  if (counted->value.type == TK_BLOB) {
    survey->blobs += counted->count;
    return try_as_tensor(cx, profile, counted);
  }
  tk_spelling spelling = tk_spelling_of(text, &number);
  survey->spelled[spelling] += counted->count;
  survey->words += tk_count_words(text) * counted->count;
  if (spelling == TK_SPELLS_NUMBER) {
    survey->has_reals |= number.type == TK_REAL;
    tk_survey_widen(survey, tk_number_real(number));
  } else if (text.bytes[0] == '[') {
    return try_as_tensor(cx, profile, counted);
  } else {
    try_as_date(survey, text, counted->count);
  }
  return TK_OK;
}

/* The rows that are neither empty nor a marker. */
static int64_t unmarked_rows(const tk_survey *survey) {
  return survey->filled - survey->spelled[TK_SPELLS_MARKER];
}

bool tk_has_few_strays(const tk_column_profile *column) {
  return column->stray_rows <= unmarked_rows(&column->survey) / ROWS_PER_STRAY;
}

/* The format that reads most rows, and another that reads as many. ISO 8601 has no rival. */
static void choose_date_format(tk_column_profile *column) {
  const int64_t *dates = column->survey.dates;
  for (int format = 1; format < TK_DATE_FORMATS; format++) {
    if (dates[format] > dates[column->date_format]) {
      column->date_format = format;
      column->rival_format = 0;
    } else if (dates[format] == dates[column->date_format] && column->date_format &&
               !column->rival_format) {
      column->rival_format = format;
    }
  }
}

/* Gives the rows that this reading takes. */
static int64_t choose_reading(tk_column_profile *column) {
  const tk_survey *survey = &column->survey;
  int64_t rows = unmarked_rows(survey);
  int64_t numbers = survey->typed_numbers + survey->spelled[TK_SPELLS_NUMBER];
  int64_t codes = survey->spelled[TK_SPELLS_CODE];
  int64_t written = survey->spelled[TK_SPELLS_DECIMAL_COMMA] + survey->spelled[TK_SPELLS_THOUSANDS];
  int64_t amounts = survey->spelled[TK_SPELLS_AMOUNT];
  int64_t few = rows / ROWS_PER_STRAY;
  choose_date_format(column);
  const struct {
    tk_mostly mostly;
    bool applies;
    int64_t rows;
  } readings[] = {
      {TK_MOSTLY_CODES, codes > few || (codes > 0 && numbers + codes == rows), numbers + codes},
      {TK_MOSTLY_WRITTEN_NUMBERS, written > few, numbers + written},
      {TK_MOSTLY_NUMBERS, true, numbers},
      {TK_MOSTLY_AMOUNTS, true, numbers + written + amounts},
      {TK_MOSTLY_DATES, true, survey->dates[column->date_format]},
      {TK_MOSTLY_UNKNOWN_DATES, true, survey->date_like},
  };
  for (size_t i = 0; i < TK_COUNT_OF(readings); i++)
    if (readings[i].applies && readings[i].rows > rows / 2) {
      column->mostly = readings[i].mostly;
      return readings[i].rows;
    }
  return rows;
}

/* Whether a category is really text is known only once its values have been counted. */
static tk_column_type choose_column_type(tk_column_profile *column) {
  const tk_survey *survey = &column->survey;
  if (unmarked_rows(survey) == 0)
    return TK_COLUMN_EMPTY;
  if (survey->tensors == survey->filled)
    return TK_COLUMN_TENSOR;
  if (survey->blobs > 0)
    return TK_COLUMN_BLOB;
  column->stray_rows = unmarked_rows(survey) - choose_reading(column);
  if (column->stray_rows == 0 && column->mostly == TK_MOSTLY_NUMBERS)
    return survey->has_reals ? TK_COLUMN_REAL : TK_COLUMN_INTEGER;
  if (column->stray_rows == 0 && column->mostly == TK_MOSTLY_DATES && !column->rival_format)
    return TK_COLUMN_DATE;
  return TK_COLUMN_CATEGORY;
}

tk_status tk_survey_columns(tk_context *cx, tk_profile *profile) {
  TK_TRY(tk_column_counts_each(cx, &profile->texts, false, survey_text, profile));
  for (int c = 0; c < profile->width; c++) {
    tk_column_profile *column = tk_profile_column(profile, c);
    column->type = choose_column_type(column);
    bool markers_are_missing = column->type == TK_COLUMN_EMPTY || tk_type_is_ordered(column->type);
    column->missing = profile->rows - (markers_are_missing ? unmarked_rows(&column->survey)
                                                           : column->survey.filled);
  }
  return TK_OK;
}
