/* target: the mean label of a category, drawn toward the mean of all labels.
 *
 * A training row must not see its own label, so the fit also holds, for each fold, what the rows
 * outside that fold give. A fold depends on a row's place, which is why this kind does not merge.
 */
#include "../../base/total.h"
#include "../../keys/tally.h"
#include "../folds.h"
#include "../spellings.h"
#include "../words.h"

enum { MOST_TARGET_FOLDS = 100 };

/* Rows of 1 + folds f64s follow: one for an unknown category, then one for each word. The u64
 * digest of the fitted rows comes last, unless the fit deals its rows in turn. */
typedef struct TK_STORED target_parameters {
  tk_category_parameters categories;
  uint32_t folds;
  double smooth;
} target_parameters;

/* Whether the labels are numbers or classes is known only at the end, so both are summed. */
typedef struct label_tally {
  tk_total numbers;
  int64_t of_first_class;
} label_tally;

typedef struct target_learner {
  tk_word_learner words; /* It has no vocabulary. */
  uint64_t digest;
  const tk_category_reader *reader;
  size_t folds;
  double smooth;
  tk_buffer classes[2]; /* the first two that were seen */
  bool has_more_classes;
  tk_phrase stray; /* the first label that was no number, or empty */
  tk_array scratch, word;
  tk_tally tallies; /* The keys are a category and a fold. */
  /* These three are of the present row. */
  size_t fold;
  label_tally row;
  uint64_t category_hash;
  label_tally by_fold[MOST_TARGET_FOLDS];
  double means[1 + MOST_TARGET_FOLDS];
} target_learner;

static void merge_label_tallies(void *payload, const void *other) {
  tk_merge_totals(&((label_tally *)payload)->numbers, &((const label_tally *)other)->numbers);
  ((label_tally *)payload)->of_first_class += ((const label_tally *)other)->of_first_class;
}

static tk_status start_target(tk_context *cx, tk_learner *learner) {
  target_learner *state = learner->state;
  int64_t folds = tk_options_integer(learner->options, "folds");
  if (!learner->label)
    return TK_FAIL(cx, "target needs a column of the kind label in the spec");
  state->folds = (size_t)folds;
  state->smooth = tk_options_real(learner->options, "smooth");
  TK_TRY(tk_categories_start(cx, learner));
  TK_TRY(
      tk_buffer_append(cx, &learner->parameters, &(uint32_t){(uint32_t)folds}, sizeof(uint32_t)));
  return tk_buffer_append(cx, &learner->parameters, &state->smooth, sizeof state->smooth);
}

static tk_status note_label_class(tk_context *cx, tk_learner *learner, const tk_value *label) {
  target_learner *state = learner->state;
  tk_phrase digits;
  tk_text class = tk_category_text(label, &digits);
  TK_TRY(tk_category_key(cx, &class, learner->label->item->case_rule, &state->words.room));
  for (size_t i = 0; i < 2; i++) {
    if (!state->classes[i].size)
      TK_TRY(tk_buffer_append(cx, &state->classes[i], class.bytes, class.size));
    if (tk_same_text(class, tk_buffer_text(&state->classes[i]))) {
      state->row.of_first_class = i == 0;
      return TK_OK;
    }
  }
  state->has_more_classes = true;
  return TK_OK;
}

static tk_status read_target_label(tk_context *cx, tk_learner *learner, const tk_value *label) {
  target_learner *state = learner->state;
  tk_value number = *label;
  state->row = (label_tally){0};
  if (label->type == TK_STRING && !tk_parse_data_number(label->text, &number)) {
    number = tk_integer(0);
    if (!state->stray.text[0])
      state->stray = tk_quote(*label);
  }
  if (number.type == TK_BLOB || isinf(tk_number_real(number)))
    return TK_FAIL(cx, "target needs labels that are finite numbers or two classes, not %s",
                   tk_describe_value(*label).text);
  tk_total_add(&state->row.numbers, number);
  if (!state->has_more_classes)
    TK_TRY(note_label_class(cx, learner, label));
  if (state->has_more_classes && state->stray.text[0])
    return TK_FAIL(cx,
                   "target needs labels that are numbers or two classes, but there are more than "
                   "two and %s is no number",
                   state->stray.text);
  return TK_OK;
}

static tk_status tally_label(tk_context *cx, void *user, tk_text category) {
  static const tk_tally_kind kind = {.payload_size = sizeof(label_tally),
                                     .merge = merge_label_tallies};
  target_learner *state = user;
  tk_value word = tk_string(category), fold = tk_integer((int64_t)state->fold);
  state->category_hash = tk_category_hash(category);
  if (state->reader->case_rule)
    TK_TRY(tk_count_spelling(cx, &state->words.spellings, category, state->reader->spelling, 1));
  TK_TRY(tk_key_add_value(cx, &state->tallies.batch, &word, false));
  TK_TRY(tk_key_add_value(cx, &state->tallies.batch, &fold, true));
  return tk_tally_add(cx, &state->tallies, &kind, &state->row);
}

static tk_status learn_target(tk_context *cx, tk_learner *learner, tk_learning_rows *rows) {
  target_learner *state = learner->state;
  tk_fit_column column = tk_learner_column(learner);
  tk_category_reader reader;
  tk_start_category_reader(&reader, &column, &learner->fitting->tokenizers, &state->words.room);
  state->reader = &reader;
  for (rows->at = 0; rows->at < rows->count; rows->at++) {
    tk_value value = tk_column_value(rows->values, tk_learning_row(rows));
    tk_value label = tk_column_value(rows->labels, tk_learning_row(rows));
    TK_TRY(read_target_label(cx, learner, &label));
    int64_t row = learner->rows + (int64_t)rows->at;
    state->fold = (size_t)tk_fold_of_row(row, (int64_t)state->folds);
    state->category_hash = 0;
    merge_label_tallies(&state->by_fold[state->fold], &state->row);
    TK_TRY(tk_each_category(cx, &reader, &value, tally_label, state));
    learner->record.count += reader.present;
    state->digest += tk_digest_of_row(row, state->category_hash, &label);
  }
  return TK_OK;
}

/* The sum of the labels, divided by `divisor`. */
static double label_quotient(const target_learner *state, const label_tally *tally,
                             double divisor) {
  if (!state->stray.text[0])
    return tk_total_quotient(&tally->numbers, divisor);
  bool first_is_greater =
      tk_text_compare(tk_buffer_text(&state->classes[0]), tk_buffer_text(&state->classes[1])) > 0;
  int64_t of_second_class = (int64_t)tally->numbers.count - tally->of_first_class;
  return (double)(first_is_greater ? tally->of_first_class : of_second_class) / divisor;
}

/* From the tally of each fold to that of all rows, and then those of the rows outside each fold.
 * Nothing is subtracted, since a huge label would leave its rounding behind. */
static void tally_outside_folds(const label_tally *by_fold, size_t folds, label_tally *outside) {
  label_tally before = {0}, after = {0};
  for (size_t fold = folds; fold-- > 0; merge_label_tallies(&after, &by_fold[fold]))
    outside[1 + fold] = after;
  for (size_t fold = 0; fold < folds; merge_label_tallies(&before, &by_fold[fold++]))
    merge_label_tallies(&outside[1 + fold], &before);
  outside[0] = before;
}

static tk_status store_mean_labels(tk_context *cx, tk_learner *learner) {
  target_learner *state = learner->state;
  label_tally outside[1 + MOST_TARGET_FOLDS];
  tally_outside_folds(state->by_fold, state->folds, outside);
  for (size_t i = 0; i <= state->folds; i++) {
    const label_tally *tally = outside[i].numbers.count ? &outside[i] : outside;
    state->means[i] = label_quotient(state, tally, (double)tally->numbers.count);
  }
  return tk_buffer_append(cx, &learner->parameters, state->means,
                          (1 + state->folds) * sizeof(double));
}

/* Stores the word whose tallies are in by_fold. Under nocase it is there already, with its name. */
static tk_status store_target_word(tk_context *cx, tk_learner *learner) {
  target_learner *state = learner->state;
  label_tally outside[1 + MOST_TARGET_FOLDS];
  tally_outside_folds(state->by_fold, state->folds, outside);
  for (size_t i = 0; i <= state->folds; i++) {
    double weight = (double)outside[i].numbers.count + state->smooth, value = state->means[i];
    if (outside[i].numbers.count)
      value = label_quotient(state, &outside[i], weight) + state->smooth / weight * value;
    TK_TRY(tk_buffer_append(cx, &learner->parameters, &value, sizeof value));
  }
  TK_TRY(tk_tick(cx, 64 * state->folds));
  if (learner->item->case_rule)
    return TK_OK;
  return tk_words_append(cx, learner, (tk_text){state->word.data, state->word.size},
                         (tk_word_entry){.count = outside[0].numbers.count});
}

static tk_status gather_target_fold(tk_context *cx, void *user, tk_text key, const void *tally) {
  tk_learner *learner = user;
  target_learner *state = learner->state;
  TK_TRY(tk_array_grow(cx, &state->scratch, key.size));
  tk_text word = tk_key_take_value(&key, false, &(char *){state->scratch.data}).text;
  if (!tk_same_text(word, (tk_text){state->word.data, state->word.size})) {
    if (state->word.size)
      TK_TRY(store_target_word(cx, learner));
    memset(state->by_fold, 0, state->folds * sizeof *state->by_fold);
    TK_TRY(tk_array_grow(cx, &state->word, word.size));
    memcpy(state->word.data, word.bytes, state->word.size = word.size);
  }
  state->by_fold[tk_key_take_value(&key, true, NULL).integer] = *(const label_tally *)tally;
  return TK_OK;
}

static tk_status store_target_name(tk_context *cx, void *learner, tk_text name, int64_t count) {
  return tk_words_append(cx, learner, name, (tk_word_entry){.count = (uint64_t)count});
}

static tk_status finish_target(tk_context *cx, tk_learner *learner) {
  target_learner *state = learner->state;
  learner->record.width = 1;
  TK_TRY(store_mean_labels(cx, learner));
  TK_TRY(tk_each_commonest_spelling(cx, &state->words.spellings, store_target_name, learner));
  TK_TRY(tk_tally_each(cx, &state->tallies, true, gather_target_fold, learner));
  if (state->word.size)
    TK_TRY(store_target_word(cx, learner));
  TK_TRY(tk_store_spellings(cx, learner));
  return tk_buffer_append(cx, &learner->parameters, &state->digest, sizeof state->digest);
}

static void release_target(tk_context *cx, void *user) {
  target_learner *state = user;
  tk_buffer_free(cx, &state->classes[0]);
  tk_buffer_free(cx, &state->classes[1]);
  tk_array_free(cx, &state->scratch);
  tk_array_free(cx, &state->word);
  tk_tally_free(cx, &state->tallies);
  tk_words_release(cx, &state->words);
}

static const target_parameters *target_parameters_of(const tk_fit_column *column) {
  return (const target_parameters *)column->parameters.bytes;
}

/* The 1 + folds values of a word, or of an unknown one if `id` is -1. */
static const tk_f64 *target_values(const tk_fit_column *column, int64_t id) {
  const target_parameters *parameters = target_parameters_of(column);
  return (const tk_f64 *)(parameters + 1) + (size_t)(id + 1) * (1 + parameters->folds);
}

static bool target_is_valid(const tk_fit_column *column) {
  const tk_column_record *record = column->record;
  const target_parameters *parameters = target_parameters_of(column);
  uint64_t values = (1 + (uint64_t)record->entries) * (1 + (uint64_t)parameters->folds);
  size_t digest_size = column->rules->deals_in_turn ? 0 : sizeof(uint64_t);
  return !record->buckets && record->width == 1 && *(const tk_u32 *)parameters <= 1 &&
         parameters->folds >= 2 && parameters->folds <= MOST_TARGET_FOLDS &&
         column->parameters.size == sizeof *parameters + values * sizeof(double) + digest_size;
}

typedef struct target_lookup {
  tk_word_encoder words;
  int64_t id;
} target_lookup;

static tk_status look_up_target(tk_context *cx, void *user, tk_text category) {
  target_lookup *lookup = user;
  return tk_category_id(cx, &lookup->words, category, &lookup->id);
}

static tk_status encode_target(tk_context *cx, tk_encoder *encoder, const tk_fit_column *column,
                               const tk_value *value) {
  tk_category_reader reader;
  tk_start_encoder_categories(&reader, encoder, column);
  target_lookup lookup = {{encoder, column, &reader}, -1};
  int64_t row = encoder->training_row, folds = target_parameters_of(column)->folds, which = 0;
  TK_TRY(tk_each_category(cx, &reader, value, look_up_target, &lookup));
  if (row != TK_NOT_TRAINING)
    which = 1 + (column->rules->deals_in_turn ? row % folds : tk_fold_of_row(row, folds));
  return tk_encoder_add(cx, encoder, 0, target_values(column, lookup.id)[which]);
}

static tk_status describe_target(tk_context *cx, const tk_fit_column *column, tk_buffer *out) {
  const target_parameters *parameters = target_parameters_of(column);
  TK_TRY(tk_categories_describe(cx, column, out));
  TK_TRY(tk_describe_member(cx, out, "smooth", tk_real(parameters->smooth)));
  TK_TRY(tk_describe_member(cx, out, "folds", tk_integer(parameters->folds)));
  TK_TRY(tk_describe_member(cx, out, "mean", tk_real(*target_values(column, -1))));
  TK_TRY(tk_words_describe(cx, column, out));
  return tk_describe_numbers(cx, out, "values",
                             (tk_stored_numbers){TK_REAL, target_values(column, 0),
                                                 column->record->entries,
                                                 (1 + parameters->folds) * sizeof(double), false});
}

const tk_kind tk_kind_target = {
    .name = "target",
    .code = 10,
    .options =
        TK_KIND_OPTIONS(TK_REAL_OPTION("smooth", 0, INFINITY, TK_CLOSED_RANGE, 10),
                        TK_INTEGER_OPTION("folds", 2, MOST_TARGET_FOLDS, 5), TK_CATEGORY_OPTIONS),
    .takes_categories = true,
    .takes_nocase = true,
    .uses_folds = true,
    .has_words = true,
    .entry_size = sizeof(uint64_t),
    .parameters_size = sizeof(target_parameters),
    .state_size = sizeof(target_learner),
    .start = start_target,
    .learn = learn_target,
    .finish = finish_target,
    .release = release_target,
    .is_valid = target_is_valid,
    .encode = encode_target,
    .describe = describe_target,
};
