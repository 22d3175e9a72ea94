/* Each distinct text is tried once in every way that it could be read, and its rows vote for those
 * that work. A column's survey touches nothing of another's. */
#include "rules/rules.h"

const char *const tk_column_type_names[] = {"empty", "tensor", "blob",     "integer", "real",
                                            "date",  "text",   "category", NULL};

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

static bool try_as_date(tk_column_profile *column, tk_text text, int64_t rows) {
  tk_survey *survey = &column->survey;
  tk_date_shape shape = {.is_date = tk_parse_iso_date(text, &(double){0}) == TK_DATE_READ};
  bool read = shape.is_date;
  if (read) {
    survey->iso_dates += rows;
  } else {
    shape = tk_date_shape_of(text);
    read = tk_tally_common_layouts(survey->layouts, text, shape, rows);
    if (column->hints.format.size)
      read |= tk_tally_date(&survey->layouts[TK_GIVEN_LAYOUT], text, column->hints.format,
                            TK_NO_CLOCK, rows);
  }
  survey->date_like += read || shape.is_date ? rows : 0;
  survey->distinct_dates += read || shape.is_date;
  return read;
}

static void try_number_as_date(tk_column_profile *column, tk_text text, double number,
                               int64_t rows) {
  int layout = tk_layout_of_number(column, number);
  if (layout < 0)
    return;
  tk_text format =
      layout == TK_GIVEN_LAYOUT ? column->hints.format : tk_layout_format(layout, TK_NO_CLOCK);
  column->survey.distinct_dates +=
      tk_tally_date(&column->survey.layouts[layout], text, format, TK_NO_CLOCK, rows);
}

static void tally_numeral(tk_numeral_tally *tally, tk_mark_case marks, tk_value number,
                          int64_t rows) {
  double magnitude = fabs(tk_number_real(number));
  tally->rows += rows;
  tally->distinct++;
  tally->by_marks[marks] += rows;
  if (marks == TK_EITHER_MARK && magnitude >= 1 && magnitude < 1000) {
    tally->small_wholes += rows;
    tally->has_hundreds |= magnitude >= 100;
  }
  if (marks == TK_POINT_TWO_WAYS && fmod(round(magnitude * 1000), 10) == 0)
    tally->round_groups += rows;
  if (marks < TK_POINT_TWO_WAYS && magnitude != floor(magnitude))
    tally->fractions += rows;
}

static bool find_mark_case(const tk_numeral *numeral, tk_mark_case *marks, tk_value *number) {
  tk_value other;
  bool by_comma = tk_numeral_value(numeral, TK_DECIMAL_COMMA, &other);
  if (!tk_numeral_value(numeral, TK_DECIMAL_POINT, number)) {
    *marks = TK_COMMA_ONLY;
    *number = other;
    return by_comma;
  }
  if (!by_comma)
    *marks = TK_POINT_ONLY;
  else if (number->type == other.type)
    *marks = TK_EITHER_MARK;
  else
    *marks = number->type == TK_REAL ? TK_POINT_TWO_WAYS : TK_COMMA_TWO_WAYS;
  return true;
}

static void survey_plain_number(tk_column_profile *column, tk_text text, tk_value number,
                                int64_t rows) {
  enum { GROUP_WITH_POINT = 4 };
  tk_survey *survey = &column->survey;
  tk_mark_case marks = TK_EITHER_MARK;
  tk_numeral numeral;
  if (number.type == TK_REAL && memchr(text.bytes, '.', text.size)) {
    marks = TK_POINT_ONLY;
    survey->may_have_forms = true;
    if (text.size > GROUP_WITH_POINT && text.bytes[text.size - GROUP_WITH_POINT] == '.' &&
        tk_split_numeral(text, &numeral))
      (void)find_mark_case(&numeral, &marks, &number);
  } else {
    survey->codes += tk_has_code_shape(text, number) ? rows : 0;
    if (tk_is_digit_run(text)) {
      survey->digit_runs += rows;
      survey->shortest_run = tk_min_size(survey->shortest_run, text.size);
      survey->longest_run = tk_max_size(survey->longest_run, text.size);
    }
  }
  tally_numeral(&survey->bare, marks, number, rows);
  survey->bare.plain += rows;
  try_number_as_date(column, text, tk_number_real(number), rows);
}

/* The favoured unit comes first, then signs before words, and short words before long ones. */
static int compare_with_tally(const tk_numeral_tally *fresh, tk_text stem,
                              const tk_numeral_tally *tally) {
  tk_text other = tk_unit_stem(tk_tally_unit(tally));
  if (fresh->is_favoured != tally->is_favoured)
    return fresh->is_favoured ? -1 : 1;
  if (fresh->form != tally->form)
    return fresh->form < tally->form ? -1 : 1;
  return stem.size != other.size ? (stem.size < other.size ? -1 : 1) : tk_text_compare(stem, other);
}

static void vote_for_unit(tk_survey *survey, tk_text stem, int64_t rows) {
  survey->unit_rows += rows;
  survey->leader_margin += tk_same_text(stem, tk_writing_unit(&survey->leader)) ? rows : -rows;
  if (survey->leader_margin >= 0)
    return;
  survey->leader_margin = -survey->leader_margin;
  survey->leader.unit_size = (uint8_t)stem.size;
  memcpy(survey->leader.unit, stem.bytes, stem.size);
}

/* Keeps the units that come first in that order, whose counts are then whole whichever way the
 * values arrive. It gives NULL for any other. */
static tk_numeral_tally *find_unit_tally(tk_column_profile *column, tk_text unit,
                                         tk_unit_form form) {
  tk_survey *survey = &column->survey;
  tk_text stem = tk_unit_stem(unit);
  tk_numeral_tally fresh = {.form = (uint8_t)form,
                            .is_favoured = tk_same_text(stem, tk_writing_unit(&column->favoured))};
  int at = 0, order = 1;
  while (at < survey->unit_count &&
         (order = compare_with_tally(&fresh, stem, &survey->units[at])) > 0)
    at++;
  tk_numeral_tally *tally = survey->units + at;
  if (order != 0) {
    survey->has_more_units |= survey->unit_count == TK_UNITS_KEPT;
    if (at == TK_UNITS_KEPT)
      return NULL;
    survey->unit_count += survey->unit_count < TK_UNITS_KEPT;
    memmove(tally + 1, tally, (size_t)(survey->unit_count - 1 - at) * sizeof *tally);
    *tally = fresh;
  }
  if (unit.size > tally->unit_size) {
    memcpy(tally->unit, unit.bytes, unit.size);
    tally->unit_size = (uint8_t)unit.size;
  }
  return tally;
}

static void try_as_numeral(tk_column_profile *column, tk_text text, int64_t words, int64_t rows) {
  tk_survey *survey = &column->survey;
  enum { MOST_NUMERAL_WORDS = 7 };
  tk_numeral numeral;
  tk_mark_case marks;
  tk_value number;
  /* A unit has at most two words, and digits are seldom in more than four groups. */
  if (words > MOST_NUMERAL_WORDS || !tk_split_numeral(text, &numeral))
    return;
  tk_unit_form form = tk_may_be_unit(column, &numeral);
  if (form == TK_UNIT_UNLIKELY || !find_mark_case(&numeral, &marks, &number))
    return;
  if (form != TK_UNIT_ABSENT)
    vote_for_unit(survey, tk_unit_stem(numeral.unit), rows);
  tk_numeral_tally *tally =
      form == TK_UNIT_ABSENT ? &survey->bare : find_unit_tally(column, numeral.unit, form);
  if (!tally)
    return;
  tally_numeral(tally, marks, number, rows);
  tally->leading += numeral.unit_leads ? rows : 0;
  tally->touching += numeral.unit_touches ? rows : 0;
}

static void survey_short_word(tk_survey *survey, tk_text text) {
  int first = tk_lower_case(text.bytes[0]) - 'a';
  int second = text.size > 1 ? tk_lower_case(text.bytes[1]) - 'a' + 1 : 0;
  if (first < 0 || first >= 26 || second < 0 || second > 26 || tk_is_everyday_word(text))
    return;
  int word = first * 27 + second;
  survey->has_short_twins |= survey->short_words[word / 64] >> word % 64 & 1;
  survey->short_words[word / 64] |= UINT64_C(1) << word % 64;
}

static bool is_humped_word(tk_text text) {
  return text.size == 3 && text.bytes[0] >= 'a' && text.bytes[0] <= 'z' && text.bytes[1] >= 'A' &&
         text.bytes[1] <= 'Z' && text.bytes[2] >= 'a' && text.bytes[2] <= 'z';
}

static void survey_words(tk_survey *survey, tk_text text, tk_text_measure measure, int64_t rows) {
  survey->may_have_forms |= measure.characters < (int64_t)text.size;
  survey->has_untidy = survey->has_untidy || (!measure.is_simple && tk_is_untidy(text));
  survey->text.words += measure.words * rows;
  survey->text.small_words += measure.small_words * rows;
  survey->text.unspaced += measure.unspaced * rows;
  survey->long_words += measure.characters > 2 && measure.letters > 0 && !tk_is_missing_word(text);
  survey->longer_words += measure.characters > 3 && !tk_is_missing_word(text);
  survey->humped_words += is_humped_word(text);
  if (text.size <= 2 && measure.letters == (int64_t)text.size)
    survey_short_word(survey, text);
}

static tk_status survey_text(tk_context *cx, void *user, const tk_counted *counted) {
  tk_profile *profile = user;
  tk_column_profile *column = tk_profile_column(profile, counted->column);
  tk_survey *survey = &column->survey;
  tk_text text = counted->value.text;
  tk_value number;
  survey->distinct_texts++;
  if (counted->value.type == TK_BLOB) {
    survey->blobs += counted->count;
    return try_as_tensor(cx, profile, counted);
  }
  bool is_plain = tk_parse_data_number(text, &number);
  if (is_plain && number.type != TK_NULL) {
    survey_plain_number(column, text, number, counted->count);
    return TK_OK;
  }
  survey->has_own_name |= tk_same_text(text, tk_trimmed_name(column));
  tk_text_measure measure = tk_measure_text(text);
  survey_words(survey, text, measure, counted->count);
  if (is_plain || tk_is_missing_word(text)) {
    survey->markers += counted->count;
    survey->class_markers += is_plain || tk_is_missing_class(text) ? 0 : counted->count;
    return TK_OK;
  }
  if (text.bytes[0] == '[')
    return try_as_tensor(cx, profile, counted);
  if (!try_as_date(column, text, counted->count))
    try_as_numeral(column, text, measure.words, counted->count);
  return TK_OK;
}

static tk_status count_distinct_number(tk_context *cx, void *profile, const tk_counted *counted) {
  (void)cx;
  tk_survey *survey = &tk_profile_column(profile, counted->column)->survey;
  survey->bare.distinct++;
  survey->distinct_typed++;
  return TK_OK;
}

/* An INTEGER or a REAL suits any way of writing. How many differ matters only beside text or under
 * a telling name, so the numbers are seldom visited for it. */
static tk_status survey_typed_numbers(tk_context *cx, tk_profile *profile) {
  bool needs_distinct = false;
  for (int c = 0; c < profile->width; c++) {
    tk_column_profile *column = tk_profile_column(profile, c);
    tk_numeral_tally *bare = &column->survey.bare;
    bare->rows += column->typed_numbers;
    bare->plain += column->typed_numbers;
    bare->by_marks[TK_EITHER_MARK] += column->typed_numbers;
    bare->fractions += column->has_typed_fractions;
    needs_distinct |=
        column->typed_numbers > 0 && (bare->plain < tk_unmarked_rows(column) || column->sense.code);
  }
  return needs_distinct
             ? tk_column_counts_each(cx, &profile->numbers, false, count_distinct_number, profile)
             : TK_OK;
}

static tk_status survey_texts(tk_context *cx, tk_profile *profile) {
  for (int c = 0; c < profile->width; c++)
    tk_profile_column(profile, c)->survey =
        (tk_survey){.shortest_vector = SIZE_MAX, .shortest_run = SIZE_MAX};
  return tk_column_counts_each(cx, &profile->texts, false, survey_text, profile);
}

/* A unit on over three fifths of the rows with any wins the vote by over one fifth, in any order.
 * So each such winner is counted, and stays favoured only if it is that common. */
static bool review_favoured_units(tk_profile *profile, bool are_counted) {
  bool changed = false;
  for (int c = 0; c < profile->width; c++) {
    tk_column_profile *column = tk_profile_column(profile, c);
    const tk_survey *survey = &column->survey;
    if (!are_counted && survey->has_more_units && survey->leader_margin > survey->unit_rows / 5) {
      column->favoured = survey->leader;
      changed = true;
    } else if (are_counted && column->favoured.unit_size &&
               5 * survey->units[0].rows <= 3 * survey->unit_rows) {
      column->favoured = tk_plain_writing;
      changed = true;
    }
  }
  return changed;
}

static tk_status survey_and_judge(tk_context *cx, tk_profile *profile) {
  TK_TRY(survey_texts(cx, profile));
  for (int round = 0; round < 2 && review_favoured_units(profile, round > 0); round++)
    TK_TRY(survey_texts(cx, profile));
  TK_TRY(survey_typed_numbers(cx, profile));
  tk_judge_columns(profile);
  return TK_OK;
}

/* The rows that were set aside as headers are data after all. */
static tk_status count_header_rows(tk_context *cx, tk_profile *profile) {
  tk_occurrences occurrences = {profile->header_rows, profile->first_header_row};
  for (int c = 0; c < profile->width; c++) {
    tk_column_profile *column = tk_profile_column(profile, c);
    tk_value name = tk_string(tk_trimmed_name(column));
    if (column->sense.nothing || column->hints.use == TK_USE_NONE)
      continue;
    column->filled += occurrences.count;
    TK_TRY(tk_column_counts_add(cx, &profile->texts, c, &name, occurrences));
  }
  profile->header_rows = 0;
  return TK_OK;
}

tk_status tk_survey_columns(tk_context *cx, tk_profile *profile) {
  TK_TRY(survey_and_judge(cx, profile));
  if (profile->header_rows == 0 || tk_headers_are_repeats(profile))
    return TK_OK;
  TK_TRY(count_header_rows(cx, profile));
  return survey_and_judge(cx, profile);
}
