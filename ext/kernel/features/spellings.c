/* The other ways to spell a column's words: see spellings.h and docs/fit-format.md. */
#include "spellings.h"

#include <stdlib.h>

static void add_spelling_counts(void *count, const void *later) {
  *(int64_t *)count += *(const int64_t *)later;
}

tk_status tk_count_spelling(tk_context *cx, tk_tally *spellings, tk_text key, tk_text spelling,
                            int64_t count) {
  static const tk_tally_kind kind = {.payload_size = sizeof count, .merge = add_spelling_counts};
  tk_value first = tk_string(key), second = tk_string(spelling);
  TK_TRY(tk_key_add_value(cx, &spellings->batch, &first, false));
  TK_TRY(tk_key_add_value(cx, &spellings->batch, &second, true));
  return tk_tally_add(cx, spellings, &kind, &count);
}

/* The spellings of one category come together, and this is what they have shown so far. */
typedef struct spelling_contest {
  tk_name_visitor visit;
  void *user;
  tk_buffer key, name;
  int64_t name_count, count;
  tk_array unescaped;
} spelling_contest;

static tk_status end_spelling_contest(tk_context *cx, spelling_contest *contest) {
  if (contest->key.size)
    TK_TRY(contest->visit(cx, contest->user, tk_buffer_text(&contest->name), contest->count));
  contest->key.size = 0;
  contest->count = 0;
  contest->name_count = -1;
  return TK_OK;
}

static tk_status enter_spelling(tk_context *cx, void *user, tk_text both, const void *payload) {
  spelling_contest *contest = user;
  int64_t count = *(const int64_t *)payload;
  TK_TRY(tk_array_grow(cx, &contest->unescaped, both.size));
  tk_text key = tk_key_take_value(&both, false, &(char *){contest->unescaped.data}).text;
  tk_text spelling = tk_key_take_value(&both, true, NULL).text;
  if (!tk_same_text(key, tk_buffer_text(&contest->key))) {
    TK_TRY(end_spelling_contest(cx, contest));
    TK_TRY(tk_buffer_append(cx, &contest->key, key.bytes, key.size));
  }
  contest->count += count;
  if (count <= contest->name_count)
    return TK_OK;
  contest->name_count = count;
  contest->name.size = 0;
  return tk_buffer_append(cx, &contest->name, spelling.bytes, spelling.size);
}

tk_status tk_each_commonest_spelling(tk_context *cx, tk_tally *spellings, tk_name_visitor visit,
                                     void *user) {
  spelling_contest contest = {.visit = visit, .user = user};
  tk_status status = tk_tally_each(cx, spellings, true, enter_spelling, &contest);
  if (status == TK_OK)
    status = end_spelling_contest(cx, &contest);
  tk_buffer_free(cx, &contest.key);
  tk_buffer_free(cx, &contest.name);
  tk_array_free(cx, &contest.unescaped);
  return status;
}

static bool word_spells_number(tk_text word, tk_value *number) {
  return tk_parse_data_number(word, number) && number->type != TK_NULL;
}

typedef struct spelled_number {
  tk_value number;
  uint32_t id;
} spelled_number;

static int compare_spelled_numbers(const void *a, const void *b) {
  return tk_value_compare(((const spelled_number *)a)->number, ((const spelled_number *)b)->number);
}

/* A word that is a number's own text is found by the index, and is left out. */
static tk_status collect_spelled_numbers(tk_context *cx, const tk_learner *learner,
                                         tk_array *numbers) {
  const tk_u32 *ends = (const tk_u32 *)learner->ends.bytes;
  for (uint32_t id = 0, start = 0; id < learner->record.entries; start = ends[id++]) {
    tk_text word = {learner->text.bytes + start, ends[id] - start};
    tk_value number;
    tk_phrase digits;
    TK_TRY(tk_tick(cx, 32 + word.size));
    if (!word_spells_number(word, &number) ||
        tk_same_text(word, tk_plain_text(&number, false, &digits)))
      continue;
    TK_TRY(tk_array_grow(cx, numbers, numbers->size + sizeof(spelled_number)));
    *(spelled_number *)((char *)numbers->data + numbers->size) = (spelled_number){number, id};
    numbers->size += sizeof(spelled_number);
  }
  return TK_OK;
}

static tk_status store_spelled_numbers(tk_context *cx, tk_learner *learner, tk_array *collected) {
  TK_TRY(collect_spelled_numbers(cx, learner, collected));
  spelled_number *numbers = collected->data;
  size_t count = collected->size / sizeof *numbers;
  if (count > 1)
    qsort(numbers, count, sizeof *numbers, compare_spelled_numbers);
  for (size_t i = 0; i < count; i++) {
    bool has_rival = (i > 0 && compare_spelled_numbers(&numbers[i - 1], &numbers[i]) == 0) ||
                     (i + 1 < count && compare_spelled_numbers(&numbers[i], &numbers[i + 1]) == 0);
    if (!has_rival)
      TK_TRY(tk_buffer_append(cx, &learner->text, &numbers[i].id, sizeof numbers[i].id));
  }
  return TK_OK;
}

tk_status tk_store_spellings(tk_context *cx, tk_learner *learner) {
  if (learner->fitting->rules->compares_bytes)
    return TK_OK;
  TK_TRY(tk_buffer_append(cx, &learner->text, learner->name_ends.bytes, learner->name_ends.size));
  TK_TRY(tk_buffer_append(cx, &learner->text, learner->names.bytes, learner->names.size));
  tk_array numbers = {0};
  tk_status status = store_spelled_numbers(cx, learner, &numbers);
  tk_array_free(cx, &numbers);
  return status;
}

typedef struct stored_spellings {
  const tk_u32 *name_ends;
  tk_text names;
  const tk_u32 *number_ids; /* They are in the order of the numbers that their words spell. */
  size_t number_count;
} stored_spellings;

/* The column has at least one word. */
static tk_status open_spellings(tk_context *cx, const tk_fit_column *column,
                                stored_spellings *spellings) {
  size_t words = column->record->entries;
  tk_text rest = {column->text, column->record->text_size};
  *spellings = (stored_spellings){0};
  if (!tk_text_take(&rest, column->ends[words - 1]))
    return TK_FAIL_DAMAGED_FIT(cx, "words");
  if (column->case_rule) {
    spellings->name_ends = tk_text_take(&rest, words * sizeof(uint32_t));
    spellings->names.size = spellings->name_ends ? spellings->name_ends[words - 1] : SIZE_MAX;
    spellings->names.bytes = tk_text_take(&rest, spellings->names.size);
    if (!spellings->names.bytes)
      return TK_FAIL_DAMAGED_FIT(cx, "names");
  }
  spellings->number_ids = (const tk_u32 *)rest.bytes;
  spellings->number_count = rest.size / sizeof(uint32_t);
  return TK_OK;
}

tk_status tk_word_name(tk_context *cx, const tk_fit_column *column, size_t id, tk_text *name) {
  stored_spellings spellings;
  if (!column->case_rule)
    return tk_column_word(cx, column, id, name);
  TK_TRY(open_spellings(cx, column, &spellings));
  uint32_t start = id ? spellings.name_ends[id - 1] : 0, end = spellings.name_ends[id];
  if (start >= end || end > spellings.names.size)
    return TK_FAIL_DAMAGED_FIT(cx, "names");
  *name = (tk_text){spellings.names.bytes + start, end - start};
  return TK_OK;
}

static tk_status read_spelled_number(tk_context *cx, const tk_fit_column *column, uint32_t id,
                                     tk_value *number) {
  tk_text word;
  if (id >= column->record->entries)
    return TK_FAIL_DAMAGED_FIT(cx, "numbers");
  TK_TRY(tk_column_word(cx, column, id, &word));
  return word_spells_number(word, number) ? TK_OK : TK_FAIL_DAMAGED_FIT(cx, "numbers");
}

tk_status tk_find_spelled_number(tk_context *cx, const tk_fit_column *column, tk_text digits,
                                 int64_t *id) {
  stored_spellings spellings;
  tk_value wanted, number;
  *id = -1;
  TK_TRY(open_spellings(cx, column, &spellings));
  if (!spellings.number_count || !word_spells_number(digits, &wanted))
    return TK_OK;
  for (size_t low = 0, high = spellings.number_count; low < high && *id < 0;) {
    size_t middle = low + (high - low) / 2;
    TK_TRY(read_spelled_number(cx, column, spellings.number_ids[middle], &number));
    int order = tk_value_compare(number, wanted);
    if (order == 0)
      *id = spellings.number_ids[middle];
    else if (order < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return TK_OK;
}
