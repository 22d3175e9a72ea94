/* Where a column has two readings, any guess could be silently wrong. So `*` fails, quotes a value
 * and shows what to write. */
#include <stdarg.h>
#include <stdio.h>

#include "../syntax/dates.h"
#include "items.h"

enum { LONGEST_SHOWN_ITEM = 200, LONGEST_SHOWN_NAME = 60 };

static tk_phrase vast_number_text(const tk_column_profile *column) {
  tk_value vast = tk_real(column->distribution.vast);
  const tk_distribution *spread = &column->distribution;
  /* An INTEGER such as the greatest of 64 bits is no double. */
  if (tk_number_real(spread->max) == vast.real)
    return tk_quote(spread->max);
  return tk_quote(tk_number_real(spread->min) == vast.real ? spread->min : vast);
}

tk_status tk_remedy_doubt(tk_context *cx, const tk_column_profile *column, tk_column_hints *hints,
                          tk_buffer *markers, bool *has_remedy) {
  const tk_reading *reading = &column->reading;
  *has_remedy = true;
  switch (reading->doubt) {
  case TK_DOUBT_STRAYS:
    if (!(reading->strays_have_it && tk_writing_set_unit(&hints->writing, reading->rival)))
      hints->writing.forgives = true;
    return TK_OK;
  case TK_DOUBT_UNITS:
    hints->writing.forgives =
        tk_writing_set_unit(&hints->writing, tk_writing_unit(&reading->writing));
    return TK_OK;
  case TK_DOUBT_MARK:
    hints->writing.decimal = reading->writing.decimal ? reading->writing.decimal : TK_DECIMAL_POINT;
    return TK_OK;
  case TK_DOUBT_FORMAT:
    hints->format = reading->format;
    return TK_OK;
  case TK_DOUBT_PIVOT:
    hints->writing.pivot = (uint16_t)reading->better_pivot;
    return TK_OK;
  case TK_DOUBT_VAST:
    TK_TRY(tk_add_marker(cx, tk_text_of(vast_number_text(column).text), markers));
    hints->markers = tk_buffer_text(markers);
    return TK_OK;
  default:
    *has_remedy = false;
    return TK_OK;
  }
}

typedef struct choice_writer {
  tk_context *cx;
  tk_buffer *out, choice;
} choice_writer;

/* `start` is the choice up to its last value. */
static tk_status add_choice(choice_writer *writer, const char *start, tk_text value) {
  writer->choice.size = 0;
  TK_TRY(tk_buffer_append_string(writer->cx, &writer->choice, start));
  TK_TRY(tk_append_word(writer->cx, &writer->choice, value));
  TK_TRY(tk_buffer_append_string(writer->cx, writer->out, writer->out->size ? "," : "["));
  return tk_json_append_value(writer->cx, writer->out, tk_string(tk_buffer_text(&writer->choice)));
}

static tk_status add_choices(choice_writer *writer, const tk_column_profile *column) {
  const tk_reading *reading = &column->reading;
  switch (reading->doubt) {
  case TK_DOUBT_STRAYS:
    if (reading->strays_have_it)
      TK_TRY(add_choice(writer, "unit=", reading->rival));
    return add_choice(writer, "invalid=", tk_text_of("missing"));
  case TK_DOUBT_UNITS:
    return add_choice(writer, "invalid=missing, unit=", tk_writing_unit(&reading->writing));
  case TK_DOUBT_MARK:
    TK_TRY(add_choice(writer, "decimal=", tk_text_of("comma")));
    return add_choice(writer, "decimal=", tk_text_of("point"));
  case TK_DOUBT_FORMAT:
    TK_TRY(add_choice(writer, "format=", reading->format));
    return add_choice(writer, "format=", reading->rival);
  case TK_DOUBT_PIVOT:
    TK_TRY(
        add_choice(writer, "pivot=", tk_text_of(tk_quote(tk_integer(reading->better_pivot)).text)));
    return add_choice(writer, "pivot=", tk_text_of(tk_quote(tk_integer(TK_USUAL_PIVOT)).text));
  case TK_DOUBT_VAST:
    return add_choice(writer, "missing=", tk_text_of(vast_number_text(column).text));
  default:
    return TK_OK;
  }
}

tk_status tk_append_choices(tk_context *cx, const tk_column_profile *column, tk_buffer *out) {
  choice_writer writer = {cx, out, {0}};
  tk_status status = add_choices(&writer, column);
  tk_buffer_free(cx, &writer.choice);
  return status == TK_OK && out->size ? tk_buffer_append_string(cx, out, "]") : status;
}

/* What a column has, and what may be written in place of the item that is shown. */
typedef struct doubt_words {
  char problem[TK_MESSAGE_SIZE], otherwise[TK_MESSAGE_SIZE];
} doubt_words;

TK_PRINTF(2, 3) static void word_doubt(char part[TK_MESSAGE_SIZE], const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(part, TK_MESSAGE_SIZE, format, arguments);
  va_end(arguments);
}

static bool may_be_heading(const tk_column_profile *column) {
  if (column->stray.count == 0)
    return false;
  const tk_example *stray = tk_example_at(&column->stray, 0);
  for (size_t at = 0; at < stray->value.text.size; at++)
    if (tk_is_digit(stray->value.text.bytes[at]))
      return false;
  return stray->first_row == 1 && column->reading.stray_rows == 1;
}

static void describe_strays(const tk_column_profile *column, doubt_words *words) {
  const tk_reading *reading = &column->reading;
  word_doubt(words->problem, "%s, but also %s%s",
             reading->mostly == TK_MOSTLY_DATES ? "dates" : "numbers",
             tk_locate_example(&column->stray, 0).text,
             may_be_heading(column) ? " (is that a second header?)" : "");
  if (reading->strays_have_it)
    word_doubt(words->otherwise,
               " if all have that unit, or the same with invalid=missing in place of it");
  else if (column->hints.use == TK_USE_INPUT)
    word_doubt(words->otherwise, ", or *(invalid=missing) for every column");
}

static void describe_doubt(const tk_column_profile *column, doubt_words *words) {
  const tk_reading *reading = &column->reading;
  tk_located_value located = tk_locate_example(&column->sample, 0);
  const char *example = located.text;
  bool commas = reading->writing.decimal == TK_DECIMAL_COMMA;
  switch (reading->doubt) {
  case TK_DOUBT_UNITS:
    word_doubt(words->problem,
               "numbers in %s and in %s, as %s: convert them to one unit with tensor_number",
               tk_quote_text(tk_writing_unit(&reading->writing)).text,
               tk_quote_text(reading->rival).text, tk_locate_example(&column->stray, 0).text);
    word_doubt(words->otherwise, " to take the others as missing");
    break;
  case TK_DOUBT_MARK:
    word_doubt(words->problem, "numbers that can be read in two ways, as %s", example);
    word_doubt(words->otherwise,
               " if the %s groups thousands, or the same with decimal=%s if it does not",
               commas ? "point" : "comma", commas ? "point" : "comma");
    break;
  case TK_DOUBT_FORMAT:
    word_doubt(words->problem, "dates that can be read in two ways, as %s", example);
    word_doubt(words->otherwise, ", or the same with the format %.*s", (int)reading->rival.size,
               reading->rival.bytes);
    break;
  case TK_DOUBT_PIVOT:
    word_doubt(words->problem, "years of two digits on both sides of 1969, as %s", example);
    word_doubt(words->otherwise, ", where pivot is the first year that they can mean");
    break;
  case TK_DOUBT_UNKNOWN_DATES:
    word_doubt(words->problem,
               "dates in no one common format, as %s: rewrite them as ISO 8601, or give them a "
               "format with date(format=...)",
               example);
    break;
  case TK_DOUBT_VAST:
    word_doubt(words->problem, "%s, which is over 1e12 times its other numbers",
               vast_number_text(column).text);
    word_doubt(words->otherwise, " if that means unknown");
    break;
  default:
    describe_strays(column, words);
  }
}

static tk_status fail_with_words(tk_context *cx, const tk_column_profile *column, tk_text item,
                                 tk_text word) {
  doubt_words words = {"", ""};
  bool is_label = column->hints.use == TK_USE_LABEL;
  describe_doubt(column, &words);
  tk_set_message(cx, "%s %s has %s; %swrite", is_label ? "the label" : "column",
                 tk_quote_text(column->name).text, words.problem, is_label ? "" : "before * ");
  if (item.size)
    tk_set_message(cx, "%s %.*s%s", cx->message, (int)tk_min_size(item.size, LONGEST_SHOWN_ITEM),
                   item.bytes, words.otherwise);
  if (column->reading.doubt == TK_DOUBT_VAST)
    return TK_INVALID;
  if (is_label)
    return TK_FAIL(cx, "%s; for classes, give the option task=classification", cx->message);
  return TK_FAIL(cx, "%s%s %.*s onehot", cx->message, item.size ? ", or" : "",
                 (int)tk_min_size(word.size, LONGEST_SHOWN_NAME), word.bytes);
}

tk_status tk_fail_for_doubt(tk_context *cx, const tk_column_profile *column, tk_text item) {
  tk_buffer word = {0};
  tk_status status = tk_append_word(cx, &word, column->name);
  if (status == TK_OK)
    status = fail_with_words(cx, column, item, tk_buffer_text(&word));
  tk_buffer_free(cx, &word);
  return status;
}
