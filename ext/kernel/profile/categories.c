/* The second look at each distinct text, now that its column has a type. A number or a date goes
 * on to be sorted. A category is counted and ranked, and kept if a note may want to quote it. */
#include "rules/rules.h"

enum { MOST_FOLDED_VALUES = 10 * TK_MOST_SNAPSHOT_VALUES, SPELLINGS_SHOWN = 3 };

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
  return tk_column_counts_add(cx, &profile->texts, counted->column, &text, occurrences_of(counted));
}

/* The texts of a profile, as they are being counted again. */
typedef struct recount {
  tk_profile *profile;
  tk_column_counts texts;
  tk_array room;
  bool is_needed;
} recount;

/* A column in doubt keeps its values as they were written, for its error to quote. */
static tk_status make_canonical(tk_context *cx, recount *again, tk_counted *counted) {
  const tk_column_profile *column = tk_profile_column(again->profile, counted->column);
  return column->type == TK_COLUMN_CATEGORY && !column->reading.doubt
             ? tk_canonical_category(cx, &counted->value.text, &again->room)
             : TK_OK;
}

static tk_status find_other_form(tk_context *cx, void *user, const tk_counted *counted) {
  tk_counted canonical = *counted;
  TK_TRY(make_canonical(cx, user, &canonical));
  ((recount *)user)->is_needed |= canonical.value.text.size != counted->value.text.size ||
                                  (canonical.value.text.bytes != counted->value.text.bytes &&
                                   !tk_same_text(canonical.value.text, counted->value.text));
  return TK_OK;
}

static tk_status count_canonical_form(tk_context *cx, void *user, const tk_counted *counted) {
  tk_counted canonical = *counted;
  TK_TRY(make_canonical(cx, user, &canonical));
  return tk_column_counts_add(cx, &((recount *)user)->texts, counted->column, &canonical.value,
                              occurrences_of(counted));
}

/* Categories are counted as a fit compares them. Most sources have each in that form already. */
static tk_status unite_forms(tk_context *cx, tk_profile *profile) {
  recount again = {.profile = profile};
  tk_status status = tk_column_counts_each(cx, &profile->texts, false, find_other_form, &again);
  if (status == TK_OK && again.is_needed) {
    status = tk_column_counts_each(cx, &profile->texts, false, count_canonical_form, &again);
    tk_column_counts_free(cx, &profile->texts);
    profile->texts = again.texts;
  }
  tk_array_free(cx, &again.room);
  return status;
}

/* Reads text as what its column mostly is, and gives a date as its seconds. */
static bool read_as_most(const tk_column_profile *column, const tk_value *value, tk_value *number) {
  const tk_reading *reading = &column->reading;
  tk_writing strict = reading->writing;
  tk_date date = {0};
  strict.forgives = false;
  if (reading->mostly == TK_MOSTLY_UNKNOWN_DATES)
    return tk_date_shape_of(value->text).is_date;
  if (reading->mostly != TK_MOSTLY_DATES)
    return tk_parse_written(&strict, value->text, number) && number->type != TK_NULL;
  bool read = tk_read_date(value, reading->format, strict.pivot, &date) == TK_DATE_READ;
  *number = tk_real(date.seconds);
  return read;
}

/* Does a value that was read as `number` show what is special about its column? */
static bool shows_writing(const tk_column_profile *column, tk_text text, tk_value number) {
  const tk_reading *reading = &column->reading;
  tk_value plain;
  tk_numeral numeral;
  switch (reading->mostly) {
  case TK_MOSTLY_CODES:
    return tk_has_code_shape(text, number);
  case TK_MOSTLY_DATES:
    return reading->format.size && tk_parse_iso_date(text, &(double){0}) != TK_DATE_READ;
  case TK_MOSTLY_NUMBERS:
    if (!reading->writing.decimal || !tk_split_numeral(text, &numeral))
      return false;
    if (reading->doubt == TK_DOUBT_MARK)
      return tk_numeral_value(&numeral,
                              TK_DECIMAL_POINT + TK_DECIMAL_COMMA - reading->writing.decimal,
                              &plain) &&
             tk_value_compare(plain, number) != 0;
    if (reading->writing.unit_size)
      return numeral.unit.size > 0;
    return !tk_parse_data_number(text, &plain) || tk_value_compare(plain, number) != 0;
  default:
    return true;
  }
}

/* *number is NULL unless the text is what its column mostly is. */
static tk_status read_for_notes(tk_context *cx, tk_column_profile *column,
                                const tk_counted *counted, tk_value *number) {
  tk_text text = counted->value.text;
  *number = tk_null();
  if (column->reading.mostly == TK_MOSTLY_NOTHING)
    return TK_OK;
  bool could_be_sample = column->sample.count == 0 ||
                         counted->first_row < tk_example_at(&column->sample, 0)->first_row;
  if (read_as_most(column, &counted->value, number))
    return could_be_sample && shows_writing(column, text, *number)
               ? tk_keep_earliest(cx, &column->sample, 1, counted)
               : TK_OK;
  *number = tk_null();
  if (tk_is_missing_word(text))
    return TK_OK;
  column->distinct_strays++;
  return tk_keep_earliest(cx, &column->stray, 1, counted);
}

static tk_status keep_odd_text(tk_context *cx, tk_column_profile *column,
                               const tk_counted *counted) {
  tk_text text = counted->value.text;
  if (tk_text_same_word(text, tk_trimmed_name(column)))
    TK_TRY(tk_keep_earliest(cx, &column->header, 1, counted));
  if (counted->count == 1 && tk_is_summary_word(text))
    TK_TRY(tk_keep_latest(cx, &column->totals, TK_TAIL_ROWS, counted));
  return tk_text_flaw(text) ? tk_keep_earliest(cx, &column->flawed, 1, counted) : TK_OK;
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

/* Numbers are told apart by value once they are sorted, but dates count as categories. */
static tk_status pass_on_to_numbers(tk_context *cx, tk_profile *profile, tk_column_profile *column,
                                    const tk_counted *counted, tk_value number) {
  if (column->type == TK_COLUMN_DATE) {
    column->uniques++;
    column->has_times |= fmod(number.real, TK_SECONDS_A_DAY) != 0;
    TK_TRY(tk_keep_commonest(cx, &column->top, TK_TOP_SHOWN, counted));
  } else if (tk_number_is_marker(column->hints.markers, number, false)) {
    column->missing += counted->count;
    return TK_OK;
  } else if (number.type == TK_REAL) {
    column->type = TK_COLUMN_REAL;
  }
  tk_widen_range(column, tk_number_real(number));
  return tk_column_counts_add(cx, &profile->numbers, counted->column, &number,
                              occurrences_of(counted));
}

/* Documents are slow to fold, and nothing is said of their spellings. A number that is also there
 * as text has been counted twice among the distinct texts. */
static bool is_worth_folding(const tk_column_profile *column) {
  int64_t distinct = column->survey.distinct_texts;
  return distinct <= MOST_FOLDED_VALUES && !tk_is_prose(column, distinct - column->typed_numbers);
}

static tk_status sample_category(tk_context *cx, tk_column_profile *column, tk_text category) {
  int64_t one_in = tk_sampled_one_in(column), hash;
  if (!one_in || !tk_is_sampled(category, one_in, &hash))
    return TK_OK;
  TK_TRY(tk_array_grow(cx, &column->hashes, column->hashes.size + sizeof hash));
  ((int64_t *)column->hashes.data)[column->hashes.size / sizeof hash] = hash;
  column->hashes.size += sizeof hash;
  return TK_OK;
}

static tk_status summarize_text(tk_context *cx, void *user, const tk_counted *counted) {
  tk_profile *profile = user;
  tk_column_profile *column = tk_profile_column(profile, counted->column);
  tk_value number;
  if (column->type == TK_COLUMN_TENSOR || column->type == TK_COLUMN_BLOB) {
    column->uniques++;
    return TK_OK;
  }
  TK_TRY(read_for_notes(cx, column, counted, &number));
  if (number.type == TK_NULL)
    TK_TRY(keep_odd_text(cx, column, counted));
  if (column->type != TK_COLUMN_CATEGORY)
    return number.type == TK_NULL ? TK_OK
                                  : pass_on_to_numbers(cx, profile, column, counted, number);
  column->uniques++;
  column->seen_once += counted->count == 1;
  TK_TRY(sample_category(cx, column, counted->value.text));
  TK_TRY(tk_keep_commonest(cx, &column->top, TK_TOP_BINNED, counted));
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
  bool has_mixed_column = false, may_have_forms = false;
  for (int c = 0; c < profile->width; c++) {
    const tk_column_profile *column = tk_profile_column(profile, c);
    may_have_forms |= column->type == TK_COLUMN_CATEGORY && column->survey.may_have_forms;
    has_mixed_column |= column->typed_numbers > 0 && !tk_type_is_numeric(column->type);
  }
  if (has_mixed_column)
    TK_TRY(tk_column_counts_each(cx, &profile->numbers, false, count_number_as_text, profile));
  if (may_have_forms)
    TK_TRY(unite_forms(cx, profile));
  TK_TRY(tk_column_counts_each(cx, &profile->texts, false, summarize_text, profile));
  tk_column_counts_free(cx, &profile->texts);
  for (int c = 0; c < profile->width; c++) {
    tk_column_profile *column = tk_profile_column(profile, c);
    if (tk_is_prose(column, column->uniques))
      column->type = TK_COLUMN_TEXT;
  }
  spelling_group group = {.profile = profile};
  tk_status status =
      tk_column_counts_each(cx, &profile->folded, true, add_to_spelling_group, &group);
  end_spelling_group(cx, &group);
  return status;
}
