/* The notes on a column: what a person should look at before trusting it. Each is short enough for
 * a line of the shell, and quotes a value with its row so that it can be found. */
#include <stdarg.h>
#include <stdio.h>

#include "column.h"

/* A title, some details and a blank line may come before the header. */
enum { LAST_ROW_UNDER_TITLE = 10, ROWS_AFTER_TOTAL = 3 };

typedef struct note_writer {
  tk_context *cx;
  const tk_profile *profile;
  const tk_column_profile *column;
  tk_buffer *out;
} note_writer;

TK_PRINTF(2, 3) static tk_status add_note(const note_writer *notes, const char *format, ...) {
  char note[2 * TK_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(note, sizeof note, format, arguments);
  va_end(arguments);
  if (notes->out->size > 0)
    TK_TRY(tk_buffer_append_string(notes->cx, notes->out, "; "));
  return tk_buffer_append_string(notes->cx, notes->out, note);
}

typedef struct located_value {
  char text[sizeof(tk_phrase) + 32];
} located_value;

static located_value locate_example(const tk_examples *examples, size_t position) {
  const tk_example *example = tk_example_at(examples, position);
  located_value located;
  (void)snprintf(located.text, sizeof located.text, "%s in row %" PRId64,
                 tk_quote(example->value).text, example->first_row);
  return located;
}

/* `part` is in lower case. */
static bool name_has(tk_text name, const char *part) {
  size_t size = strlen(part);
  for (size_t at = 0; at + size <= name.size; at++)
    if (tk_text_same_word((tk_text){name.bytes + at, size}, tk_text_of(part)))
      return true;
  return false;
}

/* What went wrong in the import, as far as the names show it. */
static tk_status note_name(const note_writer *notes) {
  tk_text name = tk_text_trim_unicode(notes->column->name);
  const tk_profile *profile = notes->profile;
  tk_value number;
  if (notes->column == tk_profile_column(profile, 0) &&
      (name_has(name, "sep=") || name_has(name, "```")))
    return add_note(notes, "its name comes from a line above the header");
  if (profile->rows == 0 && memchr(name.bytes, '\r', name.size))
    return add_note(notes, "its name has a carriage return: is that how the file's lines end?");
  if (profile->width == 1) {
    for (const char *separator = ";\t|,"; *separator; separator++)
      if (memchr(name.bytes, *separator, name.size))
        return add_note(notes, "the only column has %s in its name: is that the file's separator?",
                        tk_quote_text((tk_text){separator, 1}).text);
    if (tk_count_words(name) > 2 && !tk_type_is_ordered(notes->column->type))
      return add_note(notes, "the only column has a long name: is it a title above the header?");
  }
  if (name.size > 0 && tk_spells_number(name, &number) && tk_type_is_numeric(notes->column->type))
    return add_note(notes, "its name is a number: does the file have a header?");
  return TK_OK;
}

static bool has_header_row(const note_writer *notes) {
  const tk_column_profile *column = notes->column;
  if (column->header.count == 0)
    return false;
  /* A column `smoker` may well have the value 'smoker', but then often. */
  int64_t count = tk_example_at(&column->header, 0)->count;
  return count == 1 || count <= notes->profile->rows / 20 || column->mostly != TK_MOSTLY_NOTHING;
}

static bool has_total_word(const note_writer *notes) {
  const tk_examples *total = &notes->column->total;
  return total->count > 0 && tk_example_at(total, 0)->first_row + ROWS_AFTER_TOTAL >=
                                 notes->profile->rows - notes->profile->blank_rows;
}

static tk_status note_odd_rows(const note_writer *notes) {
  const tk_column_profile *column = notes->column;
  if (has_header_row(notes))
    TK_TRY(add_note(notes, "a repeated header, %s", locate_example(&column->header, 0).text));
  if (has_total_word(notes))
    TK_TRY(add_note(notes, "a total row, %s", locate_example(&column->total, 0).text));
  if (column->distribution.total_row)
    TK_TRY(add_note(notes, "%s in row %" PRId64 " is the sum of the rest: a total row?",
                    tk_quote(column->distribution.max).text, column->distribution.total_row));
  return TK_OK;
}

static bool is_noted_as_odd_row(const note_writer *notes, const tk_example *stray) {
  const tk_column_profile *column = notes->column;
  return (has_header_row(notes) &&
          tk_example_at(&column->header, 0)->first_row == stray->first_row) ||
         (has_total_word(notes) && tk_example_at(&column->total, 0)->first_row == stray->first_row);
}

/* Do the strays come before all of the column's other values? */
static bool strays_lead(const note_writer *notes) {
  const tk_column_profile *column = notes->column;
  int64_t last = tk_example_at(&column->strays, column->strays.count - 1)->first_row;
  return column->stray_rows == column->distinct_strays && last <= LAST_ROW_UNDER_TITLE &&
         last <= column->stray_rows + notes->profile->blank_rows && !has_header_row(notes);
}

static tk_status note_strays(const note_writer *notes) {
  const tk_column_profile *column = notes->column;
  if (column->strays.count == 0 || (column->distinct_strays == 1 &&
                                    is_noted_as_odd_row(notes, tk_example_at(&column->strays, 0))))
    return TK_OK;
  bool dates = column->mostly == TK_MOSTLY_DATES || column->mostly == TK_MOSTLY_UNKNOWN_DATES;
  const char *most = dates ? "dates" : "numbers";
  located_value first = locate_example(&column->strays, 0);
  const char *guess = strays_lead(notes) ? ": is there a title or a second header?" : "";
  if (column->stray_rows > 1)
    return add_note(notes, "%s but for %" PRId64 " rows, as %s%s", most, column->stray_rows,
                    first.text, guess);
  return add_note(notes, "%s but for %s%s", most, first.text, guess);
}

static tk_status note_reading(const note_writer *notes) {
  const tk_column_profile *column = notes->column;
  if (column->sample.count == 0)
    return TK_OK;
  located_value sample = locate_example(&column->sample, 0);
  const char *format = tk_common_date_format(column->date_format).bytes;
  if (tk_type_is_numeric(column->type))
    return add_note(notes, "whole numbers so long that they are rounded, as %s: are they codes?",
                    sample.text);
  switch (column->mostly) {
  case TK_MOSTLY_CODES:
    return add_note(notes, "codes with leading zeros, as %s", sample.text);
  case TK_MOSTLY_AMOUNTS:
    return add_note(notes, "numbers with a unit or a sign, as %s", sample.text);
  case TK_MOSTLY_UNKNOWN_DATES:
    return add_note(notes, "dates in no one common format, as %s", sample.text);
  case TK_MOSTLY_DATES:
    if (column->rival_format)
      return add_note(notes, "dates that could be %s or %s, as %s", format,
                      tk_common_date_format(column->rival_format).bytes, sample.text);
    return add_note(notes, "dates that are not ISO but %s, as %s", format, sample.text);
  default:
    if (column->survey.spelled[TK_SPELLS_DECIMAL_COMMA])
      return add_note(notes, "decimal commas, as %s", sample.text);
    return add_note(notes, "separators of thousands or decimal commas, as %s", sample.text);
  }
}

static tk_status note_spellings(const note_writer *notes) {
  const tk_column_profile *column = notes->column;
  if (column->respelled == 0 || column->type != TK_COLUMN_CATEGORY)
    return TK_OK;
  char more[64] = "";
  if (column->respelled > 1)
    (void)snprintf(more, sizeof more, " (%" PRId64 " values have several spellings)",
                   column->respelled);
  bool third = column->spellings.count > 2;
  return add_note(notes, "%s is also spelled %s%s%s%s",
                  tk_quote(tk_example_at(&column->spellings, 0)->value).text,
                  locate_example(&column->spellings, 1).text, third ? " and " : "",
                  third ? locate_example(&column->spellings, 2).text : "", more);
}

static bool is_date_in_digits(tk_value number) {
  int64_t year = number.integer / 10000, month = number.integer / 100 % 100;
  int64_t day = number.integer % 100;
  return year >= 1900 && year < 2100 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

static bool has_dates_in_digits(const tk_column_profile *column) {
  const tk_distribution *distribution = &column->distribution;
  bool all = column->type == TK_COLUMN_INTEGER && is_date_in_digits(distribution->min) &&
             is_date_in_digits(distribution->max);
  for (int i = 0; all && i < TK_DECILES; i++)
    all = is_date_in_digits(distribution->deciles[i]);
  return all;
}

/* A spreadsheet counts days from 1900. These are the years 1954 to 2064, under a telling name. */
static bool has_serial_dates(const tk_column_profile *column) {
  return tk_type_is_numeric(column->type) && column->survey.least >= 20000 &&
         column->survey.most <= 60000 &&
         (name_has(column->name, "date") || name_has(column->name, "day"));
}

static tk_status note_flaw(const note_writer *notes) {
  const tk_examples *flawed = &notes->column->flawed;
  if (flawed->count == 0)
    return TK_OK;
  return add_note(notes, "%s, as %s", tk_text_flaw(tk_example_at(flawed, 0)->value.text),
                  locate_example(flawed, 0).text);
}

/* Why `*` does with it what it does. */
static tk_status note_use(const note_writer *notes) {
  const tk_column_profile *column = notes->column;
  if (column->distribution.infinities.count > 0)
    TK_TRY(add_note(notes, "an infinity, %s",
                    locate_example(&column->distribution.infinities, 0).text));
  if (has_dates_in_digits(column))
    TK_TRY(add_note(notes, "perhaps dates of the format %%Y%%m%%d, as %s",
                    locate_example(&column->top, 0).text));
  if (has_serial_dates(column))
    TK_TRY(add_note(notes, "perhaps a spreadsheet's numbers for dates, as %s",
                    locate_example(&column->top, 0).text));
  if (tk_is_identifier(notes->profile, column))
    return add_note(notes, "an identifier: no value repeats");
  if (column->type == TK_COLUMN_TENSOR && !tk_has_usable_tensors(column))
    return add_note(notes, "not all are dense vectors of one length");
  if (column->type == TK_COLUMN_BLOB && column->survey.blobs < column->survey.filled)
    return add_note(notes, "only %" PRId64 " of its %" PRId64 " values are BLOBs",
                    column->survey.blobs, column->survey.filled);
  return TK_OK;
}

tk_status tk_append_notes(tk_context *cx, const tk_profile *profile, int position, tk_buffer *out) {
  const note_writer notes = {cx, profile, tk_profile_column(profile, position), out};
  TK_TRY(note_name(&notes));
  TK_TRY(note_odd_rows(&notes));
  TK_TRY(note_reading(&notes));
  TK_TRY(note_strays(&notes));
  TK_TRY(note_spellings(&notes));
  TK_TRY(note_flaw(&notes));
  TK_TRY(note_use(&notes));
  /* A blank row is about all columns, so it is said once. */
  if (position > 0 || tk_blank_lines(profile) == 0)
    return TK_OK;
  if (profile->blank_rows == 1)
    return add_note(&notes, "row %" PRId64 " is blank", profile->first_blank_row);
  return add_note(&notes, "%" PRId64 " blank rows, as row %" PRId64, profile->blank_rows,
                  profile->first_blank_row);
}
