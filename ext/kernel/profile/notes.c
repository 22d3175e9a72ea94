/* The notes on a column: what a person should look at before trusting it. Each is short enough for
 * a line of the shell, and quotes a value with its row so that it can be found. */
#include <stdarg.h>
#include <stdio.h>

#include "rules/rules.h"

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

/* `part` is in lower case. */
static bool name_has(tk_text name, const char *part) {
  size_t size = strlen(part);
  for (size_t at = 0; at + size <= name.size; at++)
    if (tk_text_same_word((tk_text){name.bytes + at, size}, tk_text_of(part)))
      return true;
  return false;
}

/* What went wrong in the import is about all columns, so it is said once. */
static tk_status note_import(const note_writer *notes) {
  const tk_profile *profile = notes->profile;
  tk_text name = tk_trimmed_name(notes->column);
  char separator = tk_missed_separator(profile);
  tk_heading_row heading = tk_find_heading_row(profile);
  if (name_has(name, "sep=") || name_has(name, "```"))
    return add_note(notes, "its name comes from a line above the header");
  if (separator)
    return add_note(notes, "it has %s in its name and values: is that the file's separator?",
                    tk_quote_text((tk_text){&separator, 1}).text);
  if (heading.position)
    return add_note(
        notes, "%s in row %d looks like a heading: is there a title or a second header?",
        tk_quote(tk_edge_value(&profile->head, heading.position - 1, heading.column)).text,
        heading.position);
  if (profile->width == 1 && name.size > 0 && tk_measure_text(name).words > 2 &&
      !tk_type_is_ordered(notes->column->type))
    return add_note(notes, "the only column has a long name: is it a title above the header?");
  return TK_OK;
}

static tk_status note_name(const note_writer *notes) {
  tk_text name = tk_trimmed_name(notes->column);
  tk_value number;
  if (notes->profile->rows == 0 && memchr(name.bytes, '\r', name.size))
    return add_note(notes, "its name has a carriage return: is that how the file's lines end?");
  if (name.size > 0 && tk_spells_number(name, &number) && tk_type_is_numeric(notes->column->type))
    return add_note(notes, "its name is a number: does the file have a header?");
  return TK_OK;
}

/* This is for a header that is not skipped, since it differs in its case or in another column. */
static bool has_header_row(const note_writer *notes) {
  const tk_column_profile *column = notes->column;
  if (column->header.count == 0)
    return false;
  /* A column `smoker` may well have the value 'smoker', but then often. */
  int64_t count = tk_example_at(&column->header, 0)->count;
  return count == 1 || count <= notes->profile->rows / 20 ||
         column->reading.mostly != TK_MOSTLY_NOTHING;
}

/* *noted is the row that a note has explained, if any. */
static tk_status note_odd_rows(const note_writer *notes, int64_t *noted) {
  const tk_column_profile *column = notes->column;
  tk_summary_row summary = notes->profile->summary;
  if (has_header_row(notes)) {
    *noted = tk_example_at(&column->header, 0)->first_row;
    TK_TRY(add_note(notes, "a repeated header, %s", tk_locate_example(&column->header, 0).text));
  }
  if (!summary.position || column != tk_profile_column(notes->profile, summary.column))
    return TK_OK;
  *noted = summary.position;
  if (summary.value.type == TK_STRING)
    return add_note(notes, "a total row, %s in row %" PRId64, tk_quote(summary.value).text,
                    summary.position);
  return add_note(notes, "%s in row %" PRId64 " is the %s of the rest: a total row?",
                  tk_quote(summary.value).text, summary.position, summary.is_mean ? "mean" : "sum");
}

static tk_status note_strays(const note_writer *notes, int64_t noted_row) {
  const tk_column_profile *column = notes->column;
  const tk_reading *reading = &column->reading;
  if (column->stray.count == 0 || reading->mostly == TK_MOSTLY_CODES ||
      (column->distinct_strays == 1 && tk_example_at(&column->stray, 0)->first_row == noted_row))
    return TK_OK;
  const char *most = reading->mostly == TK_MOSTLY_NUMBERS ? "numbers" : "dates";
  tk_located_value first = tk_locate_example(&column->stray, 0);
  if (reading->stray_rows > 1)
    return add_note(notes, "%s but for %" PRId64 " rows, as %s", most, reading->stray_rows,
                    first.text);
  return add_note(notes, "%s but for %s", most, first.text);
}

static tk_status note_date_reading(const note_writer *notes, const char *sample) {
  const tk_reading *reading = &notes->column->reading;
  int size = (int)reading->format.size;
  if (reading->doubt == TK_DOUBT_FORMAT)
    return add_note(notes, "dates that could be %.*s or %.*s, as %s", size, reading->format.bytes,
                    (int)reading->rival.size, reading->rival.bytes, sample);
  if (reading->doubt == TK_DOUBT_PIVOT)
    return add_note(notes, "years of two digits on both sides of 1969, as %s", sample);
  if (tk_same_text(reading->format, tk_layout_format(TK_SERIAL_LAYOUT, TK_NO_CLOCK)))
    return add_note(notes, "a spreadsheet's numbers for dates, as %s", sample);
  return add_note(notes, "dates that are not ISO but %.*s, as %s", size, reading->format.bytes,
                  sample);
}

static tk_status note_reading(const note_writer *notes) {
  const tk_reading *reading = &notes->column->reading;
  if (notes->column->sample.count == 0)
    return TK_OK;
  tk_located_value sample = tk_locate_example(&notes->column->sample, 0);
  bool commas = reading->writing.decimal == TK_DECIMAL_COMMA;
  if (reading->mostly == TK_MOSTLY_DATES)
    return note_date_reading(notes, sample.text);
  const char *what = commas ? "decimal commas" : "numbers as people write them";
  if (reading->mostly != TK_MOSTLY_NUMBERS)
    what = reading->mostly == TK_MOSTLY_CODES ? "codes" : "dates in no one common format";
  else if (reading->doubt == TK_DOUBT_MARK)
    what = "separators of thousands or decimal marks";
  else if (reading->writing.unit_size)
    what = commas ? "numbers with a unit and decimal commas" : "numbers with a unit";
  return add_note(notes, "%s, as %s", what, sample.text);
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
                  tk_locate_example(&column->spellings, 1).text, third ? " and " : "",
                  third ? tk_locate_example(&column->spellings, 2).text : "", more);
}

static bool is_date_in_digits(tk_value number) {
  tk_text format = tk_layout_format(TK_DIGITS_LAYOUT, TK_NO_CLOCK);
  return number.integer >= 19000101 && number.integer <= 20991231 &&
         tk_read_date(&number, format, 0, &(tk_date){0}) == TK_DATE_READ;
}

/* Under a name that said date, they would have been read so. */
static bool has_dates_in_digits(const tk_column_profile *column) {
  const tk_distribution *distribution = &column->distribution;
  bool all = column->type == TK_COLUMN_INTEGER && is_date_in_digits(distribution->min) &&
             is_date_in_digits(distribution->max);
  for (int i = 0; all && i < TK_DECILES; i++)
    all = is_date_in_digits(distribution->deciles[i]);
  return all;
}

static tk_status note_flaw(const note_writer *notes) {
  const tk_examples *flawed = &notes->column->flawed;
  if (flawed->count == 0)
    return TK_OK;
  return add_note(notes, "%s, as %s", tk_text_flaw(tk_example_at(flawed, 0)->value.text),
                  tk_locate_example(flawed, 0).text);
}

/* Why `*` does with it what it does. */
static tk_status note_use(const note_writer *notes) {
  const tk_column_profile *column = notes->column;
  if (column->distribution.infinities.count > 0)
    TK_TRY(add_note(notes, "an infinity, %s",
                    tk_locate_example(&column->distribution.infinities, 0).text));
  if (has_dates_in_digits(column))
    TK_TRY(add_note(notes, "perhaps dates of the format %%Y%%m%%d, as %s",
                    tk_locate_example(&column->top, 0).text));
  if (tk_is_identifier(notes->profile, column))
    return add_note(notes, "an identifier: %s",
                    column->uniques + column->missing == notes->profile->rows
                        ? "no value repeats"
                        : "few values repeat");
  if (column->reading.mostly == TK_MOSTLY_CODES && column->sample.count == 0)
    return add_note(notes, "codes, by the column's name");
  if (column->reading.doubt == TK_DOUBT_VAST)
    return add_note(notes, "%s is over 1e12 times the rest: does it mean unknown?",
                    tk_format_real(column->distribution.vast, false).text);
  if (tk_lesser_marker(column))
    return add_note(notes, "%s repeats far from the rest: does it mean unknown?",
                    tk_quote(*tk_lesser_marker(column)).text);
  if (column->type == TK_COLUMN_TENSOR && !tk_has_usable_tensors(column))
    return add_note(notes, "not all are dense vectors of one length");
  if (column->type == TK_COLUMN_BLOB && column->survey.blobs < column->filled)
    return add_note(notes, "only %" PRId64 " of its %" PRId64 " values are BLOBs",
                    column->survey.blobs, column->filled);
  return TK_OK;
}

tk_status tk_append_notes(tk_context *cx, const tk_profile *profile, int position, tk_buffer *out) {
  const note_writer notes = {cx, profile, tk_profile_column(profile, position), out};
  int64_t noted_row = 0;
  if (position == 0)
    TK_TRY(note_import(&notes));
  TK_TRY(note_name(&notes));
  TK_TRY(note_odd_rows(&notes, &noted_row));
  TK_TRY(note_reading(&notes));
  TK_TRY(note_strays(&notes, noted_row));
  TK_TRY(note_spellings(&notes));
  TK_TRY(note_flaw(&notes));
  TK_TRY(note_use(&notes));
  /* A skipped row is about all columns, so it is said once. */
  if (position == 0 && profile->header_rows > 0)
    TK_TRY(add_note(&notes, "a repeated header in row %" PRId64, profile->first_header_row));
  if (position > 0 || tk_blank_lines(profile) == 0)
    return TK_OK;
  if (profile->blank_rows == 1)
    return add_note(&notes, "row %" PRId64 " is blank", profile->first_blank_row);
  return add_note(&notes, "%" PRId64 " blank rows, as row %" PRId64, profile->blank_rows,
                  profile->first_blank_row);
}
