/* The second look at each distinct text, now that its column has a type. A number or a date goes
 * on to be sorted. A category is counted and ranked, and kept if a note may want to quote it. */
#include "../features/categories.h"
#include "../syntax/dates.h"
#include "column.h"

enum {
  MARKER_SPELLINGS = 64, /* more than the markers have in all their cases */
  MOST_FOLDED_VALUES = 10 * TK_MOST_SNAPSHOT_VALUES,
  SPELLINGS_SHOWN = 3
};

static tk_occurrences occurrences_of(const tk_counted *counted) {
  return (tk_occurrences){counted->count, counted->first_row};
}

/* In a column of categories 7 and '7' are the same. */
static tk_status count_number_as_text(tk_context *cx, void *user, const tk_counted *counted) {
  tk_profile *profile = user;
  tk_column_profile *column = tk_profile_column(profile, counted->column);
  tk_phrase digits;
  if (tk_type_is_numeric(column->type))
    return TK_OK;
  tk_value text = tk_string(tk_category_text(&counted->value, &digits));
  column->survey.distinct_texts++;
  column->survey.words += counted->count;
  return tk_column_counts_add(cx, &profile->texts, counted->column, &text, occurrences_of(counted));
}

static bool is_total_word(tk_text text) {
  static const char *const words[] = {"total", "totals", "grand total", "subtotal",
                                      "sum",   "summe",  "gesamt"};
  text.size -= text.bytes[text.size - 1] == ':';
  for (size_t i = 0; text.size <= 11 && i < TK_COUNT_OF(words); i++)
    if (tk_text_same_word(text, tk_text_of(words[i])))
      return true;
  return false;
}

/* Is the text what its column mostly is? *typical says that it shows what is odd about that. */
static bool fits_reading(const tk_column_profile *column, tk_text text, bool *typical) {
  tk_value number;
  tk_spelling spelling = tk_spelling_of(text, &number);
  bool plain = spelling == TK_SPELLS_NUMBER;
  bool written = spelling == TK_SPELLS_DECIMAL_COMMA || spelling == TK_SPELLS_THOUSANDS;
  bool date_like;
  uint64_t formats = tk_date_formats_of(text, &date_like);
  bool has_commas = column->survey.spelled[TK_SPELLS_DECIMAL_COMMA] > 0;
  switch (column->mostly) {
  case TK_MOSTLY_CODES:
    *typical = spelling == TK_SPELLS_CODE;
    return plain || *typical;
  case TK_MOSTLY_AMOUNTS:
    *typical = spelling == TK_SPELLS_AMOUNT;
    return plain || written || *typical;
  case TK_MOSTLY_DATES:
    *typical = formats >> column->date_format & ~formats & 1;
    return formats >> column->date_format & 1;
  case TK_MOSTLY_UNKNOWN_DATES:
    return *typical = date_like;
  default:
    *typical = has_commas ? spelling == TK_SPELLS_DECIMAL_COMMA : written;
    return plain || (written && column->mostly == TK_MOSTLY_WRITTEN_NUMBERS);
  }
}

static tk_status keep_for_notes(tk_context *cx, tk_column_profile *column,
                                const tk_counted *counted) {
  tk_text text = counted->value.text;
  bool typical = false;
  if (tk_text_same_word(text, tk_text_trim_unicode(column->name)))
    TK_TRY(tk_keep_earliest(cx, &column->header, 1, counted));
  if (counted->count == 1 && is_total_word(text))
    TK_TRY(tk_keep_earliest(cx, &column->total, 1, counted));
  if (tk_text_flaw(text))
    TK_TRY(tk_keep_earliest(cx, &column->flawed, 1, counted));
  if (column->mostly == TK_MOSTLY_NOTHING || tk_spells_marker(text))
    return TK_OK;
  if (!fits_reading(column, text, &typical)) {
    column->distinct_strays++;
    TK_TRY(tk_keep_earliest(cx, &column->strays, TK_STRAYS_KEPT, counted));
  }
  return typical ? tk_keep_earliest(cx, &column->sample, 1, counted) : TK_OK;
}

static tk_status count_folded(tk_context *cx, tk_profile *profile, const tk_counted *counted) {
  tk_text text = counted->value.text;
  profile->scratch.size = 0;
  TK_TRY(tk_append_folded(cx, profile->tokenizers, text, &profile->scratch));
  TK_TRY(tk_buffer_append(cx, &profile->scratch, "", 1));
  TK_TRY(tk_buffer_append(cx, &profile->scratch, text.bytes, text.size));
  tk_value entry = tk_string(tk_buffer_text(&profile->scratch));
  return tk_column_counts_add(cx, &profile->folded, counted->column, &entry,
                              occurrences_of(counted));
}

tk_text tk_unfolded_value(tk_text entry) {
  size_t skipped = strlen(entry.bytes) + 1;
  return (tk_text){entry.bytes + skipped, entry.size - skipped};
}

/* Digits past the range of an INTEGER are read as a REAL, so two long codes may become one. */
static bool is_rounded_integer(tk_text text, tk_value number) {
  if (number.type != TK_REAL)
    return false;
  for (size_t i = 0; i < text.size; i++)
    if (!tk_is_digit(text.bytes[i]))
      return false;
  return true;
}

/* Numbers are told apart by value once they are sorted, but dates count as categories. */
static tk_status pass_on_to_numbers(tk_context *cx, tk_profile *profile, tk_column_profile *column,
                                    const tk_counted *counted) {
  tk_value number = tk_real(0);
  if (column->type == TK_COLUMN_DATE) {
    tk_date date = {0};
    (void)tk_read_date(&counted->value, tk_common_date_format(column->date_format), 0, &date);
    number.real = date.seconds;
    tk_survey_widen(&column->survey, number.real);
    column->uniques++;
    TK_TRY(tk_keep_commonest(cx, &column->top, TK_TOP_SHOWN, counted));
    if (column->date_format)
      TK_TRY(keep_for_notes(cx, column, counted));
  } else {
    (void)tk_spells_number(counted->value.text, &number);
    if (is_rounded_integer(counted->value.text, number))
      TK_TRY(tk_keep_earliest(cx, &column->sample, 1, counted));
  }
  return tk_column_counts_add(cx, &profile->numbers, counted->column, &number,
                              occurrences_of(counted));
}

static bool is_prose(const tk_column_profile *column, int64_t uniques) {
  const tk_survey *survey = &column->survey;
  return column->type == TK_COLUMN_CATEGORY && !tk_needs_a_choice(column) &&
         survey->words > 3 * survey->filled && uniques > survey->filled / 2;
}

/* Documents are slow to fold, and nothing is said of their spellings. A number that is also there
 * as text has been counted twice among the distinct texts. */
static bool is_worth_folding(const tk_column_profile *column) {
  const tk_survey *survey = &column->survey;
  return survey->distinct_texts <= MOST_FOLDED_VALUES &&
         !is_prose(column, survey->distinct_texts - survey->typed_numbers);
}

static tk_status summarize_text(tk_context *cx, void *user, const tk_counted *counted) {
  tk_profile *profile = user;
  tk_column_profile *column = tk_profile_column(profile, counted->column);
  if (column->type == TK_COLUMN_TENSOR || column->type == TK_COLUMN_BLOB) {
    column->uniques++;
    return TK_OK;
  }
  if (tk_spells_marker(counted->value.text)) {
    TK_TRY(tk_keep_earliest(cx, &column->markers, MARKER_SPELLINGS, counted));
    if (column->type != TK_COLUMN_CATEGORY)
      return TK_OK;
  }
  if (column->type != TK_COLUMN_CATEGORY)
    return pass_on_to_numbers(cx, profile, column, counted);
  column->uniques++;
  column->seen_once += counted->count == 1;
  TK_TRY(tk_keep_commonest(cx, &column->top, TK_TOP_BINNED, counted));
  TK_TRY(keep_for_notes(cx, column, counted));
  return profile->tokenizers && is_worth_folding(column) ? count_folded(cx, profile, counted)
                                                         : TK_OK;
}

/* The values that fold to the same text, which come one after another. */
typedef struct spelling_group {
  tk_profile *profile; /* whose scratch holds that text */
  int column;
  tk_examples spellings;
} spelling_group;

static void end_spelling_group(tk_context *cx, spelling_group *group) {
  tk_column_profile *column = tk_profile_column(group->profile, group->column);
  if (group->spellings.count > 1 &&
      (column->respelled++ == 0 ||
       tk_example_at(&group->spellings, 0)->count > tk_example_at(&column->spellings, 0)->count)) {
    tk_examples commoner = group->spellings;
    group->spellings = column->spellings;
    column->spellings = commoner;
  }
  tk_examples_free(cx, &group->spellings);
}

static tk_status add_to_spelling_group(tk_context *cx, void *user, const tk_counted *counted) {
  spelling_group *group = user;
  tk_buffer *current = &group->profile->scratch;
  tk_text folded = tk_text_of(counted->value.text.bytes);
  if (counted->column != group->column || tk_text_compare(folded, tk_buffer_text(current)) != 0) {
    end_spelling_group(cx, group);
    group->column = counted->column;
    current->size = 0;
    TK_TRY(tk_buffer_append(cx, current, folded.bytes, folded.size));
  }
  tk_counted spelling = *counted;
  spelling.value.text = tk_unfolded_value(counted->value.text);
  return tk_keep_commonest(cx, &group->spellings, SPELLINGS_SHOWN, &spelling);
}

tk_status tk_summarize_texts(tk_context *cx, tk_profile *profile) {
  bool has_mixed_column = false;
  for (int c = 0; c < profile->width; c++) {
    const tk_column_profile *column = tk_profile_column(profile, c);
    has_mixed_column |= column->survey.typed_numbers > 0 && !tk_type_is_numeric(column->type);
  }
  if (has_mixed_column)
    TK_TRY(tk_column_counts_each(cx, &profile->numbers, false, count_number_as_text, profile));
  TK_TRY(tk_column_counts_each(cx, &profile->texts, false, summarize_text, profile));
  tk_column_counts_free(cx, &profile->texts);
  for (int c = 0; c < profile->width; c++) {
    tk_column_profile *column = tk_profile_column(profile, c);
    if (is_prose(column, column->uniques))
      column->type = TK_COLUMN_TEXT;
  }
  spelling_group group = {.profile = profile};
  tk_status status =
      tk_column_counts_each(cx, &profile->folded, true, add_to_spelling_group, &group);
  end_spelling_group(cx, &group);
  return status;
}
