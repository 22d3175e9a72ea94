/* Counts the values of a chunk's columns. While memory is ample each column has tables of its own,
 * and is one task for any thread. After that they all share the tallies, which spill. */
#include "../keys/hashed.h"
#include "rules/rules.h"

enum { LONGEST_EVIDENCE = 96, FEWEST_VALUES_FOR_HELPERS = 8192 };

/* One thread's values, as they wait to be looked up in their column's own tables. */
typedef struct value_batch {
  tk_keys *number_table, *text_table;
  uint64_t seed;
  char *long_keys;
  tk_hashed_keys numbers, texts;
  int64_t number_rows[TK_LOOKUP_ROWS], text_rows[TK_LOOKUP_ROWS];
  tk_datum text_data[TK_LOOKUP_ROWS];
  uint32_t text_sizes[TK_LOOKUP_ROWS];
  uint8_t text_types[TK_LOOKUP_ROWS];
} value_batch;

typedef struct counting_job {
  tk_profile *profile;
  const tk_chunk *chunk;
  size_t start, end;
  uint64_t seed;
  size_t long_key_bytes; /* No column needs more. */
} counting_job;

static void count_hashed_values(tk_keys *table, tk_hashed_keys *hashed, const int64_t *rows,
                                uint64_t seed) {
  void *payloads[TK_LOOKUP_ROWS];
  tk_keys_probe(table, hashed, seed, payloads);
  for (size_t i = 0, count = hashed->count; i < count; i++) {
    tk_occurrences *occurrences = payloads[i];
    occurrences->first_row |= rows[i] & -(int64_t)(occurrences->count++ == 0);
  }
  hashed->count = 0;
}

static void count_waiting_numbers(value_batch *batch) {
  tk_hash_inline_keys(&batch->numbers, batch->seed);
  count_hashed_values(batch->number_table, &batch->numbers, batch->number_rows, batch->seed);
}

static tk_column waiting_texts(value_batch *batch) {
  return (tk_column){TK_MIXED, batch->text_types, batch->text_data, batch->text_sizes};
}

static void count_waiting_texts(value_batch *batch) {
  tk_column texts = waiting_texts(batch);
  tk_chunk chunk = {.count = batch->texts.count, .width = 1, .columns = &texts};
  tk_hash_rows((tk_key_columns){&chunk, &(int){0}, 1}, 0, chunk.count, batch->seed,
               batch->long_keys, &(size_t){0}, &batch->texts);
  count_hashed_values(batch->text_table, &batch->texts, batch->text_rows, batch->seed);
}

TK_INLINE void add_to_value_batch(value_batch *batch, tk_value value, int64_t row) {
  if (value.type >= TK_STRING) {
    tk_column texts = waiting_texts(batch);
    tk_column_set(&texts, batch->texts.count, value);
    batch->text_rows[batch->texts.count] = row;
    if (++batch->texts.count == TK_LOOKUP_ROWS)
      count_waiting_texts(batch);
  } else {
    tk_set_own_number(&batch->numbers.stored[batch->numbers.count], value);
    batch->number_rows[batch->numbers.count] = row;
    if (++batch->numbers.count == TK_LOOKUP_ROWS)
      count_waiting_numbers(batch);
  }
}

/* This is for a column with hints, or with a name that says date. It gives false for a value that
 * is not to be counted. A number that may be a date becomes its text, as a format reads it. */
static bool prepare_hinted_value(tk_column_profile *column, tk_value *value, tk_phrase *digits) {
  const tk_column_hints *hints = &column->hints;
  if (value->type >= TK_STRING)
    return !tk_is_marker(hints->markers, value->text) &&
           (hints->use != TK_USE_EVIDENCE ||
            (value->type == TK_STRING && value->text.size <= LONGEST_EVIDENCE));
  if (tk_number_is_marker(hints->markers, *value, false))
    return false;
  if (tk_layout_of_number(column, tk_number_real(*value)) >= 0) {
    column->has_reals |= value->type == TK_REAL;
    *value = tk_string(tk_plain_text(value, false, digits));
  }
  return true;
}

/* Notes a value in its column's profile. It gives false for one that is not to be counted. */
TK_INLINE bool note_column_value(tk_column_profile *column, tk_value *value, tk_phrase *digits) {
  bool hinted =
      column->hints.markers.size || column->hints.use == TK_USE_EVIDENCE || column->sense.date;
  if (!tk_trim_filled(value) || (hinted && !prepare_hinted_value(column, value, digits)))
    return false;
  column->filled++;
  if (value->type < TK_STRING) {
    column->typed_numbers++;
    column->has_reals |= value->type == TK_REAL;
    if (value->type == TK_REAL && !column->has_typed_fractions)
      column->has_typed_fractions = value->real != floor(value->real);
    tk_widen_range(column, tk_number_real(*value));
  }
  return true;
}

static void count_in_own_tables(void *user, size_t task, int worker) {
  const counting_job *job = user;
  tk_profile *profile = job->profile;
  int c = (int)task;
  tk_column_profile *column = tk_profile_column(profile, c);
  if (!tk_own_table(&profile->numbers, c))
    return;
  value_batch *batch = (value_batch *)profile->batches.data + worker;
  batch->number_table = tk_own_table(&profile->numbers, c);
  batch->text_table = tk_own_table(&profile->texts, c);
  batch->seed = job->seed;
  batch->long_keys = (char *)profile->long_keys.data + (size_t)worker * job->long_key_bytes;
  batch->numbers.count = batch->texts.count = 0;
  tk_column values = job->chunk->columns[c];
  int64_t first_row = profile->rows + 1;
  for (size_t row = job->start, end = job->end; row < end; row++) {
    tk_value value = tk_column_value(&values, row);
    if (note_column_value(column, &value, NULL))
      add_to_value_batch(batch, value, first_row + (int64_t)row);
  }
  if (batch->numbers.count)
    count_waiting_numbers(batch);
  if (batch->texts.count)
    count_waiting_texts(batch);
}

static tk_status count_in_tallies(tk_context *cx, const counting_job *job, int c) {
  tk_profile *profile = job->profile;
  tk_column_profile *column = tk_profile_column(profile, c);
  for (size_t row = job->start; row < job->end; row++) {
    tk_value value = tk_chunk_value(job->chunk, c, row);
    tk_phrase digits;
    if (note_column_value(column, &value, &digits))
      TK_TRY(tk_column_counts_add(cx, value.type < TK_STRING ? &profile->numbers : &profile->texts,
                                  c, &value,
                                  (tk_occurrences){1, profile->rows + (int64_t)row + 1}));
  }
  return TK_OK;
}

static bool job_has_type(const counting_job *job, int c, tk_type type) {
  const tk_column *values = &job->chunk->columns[c];
  return values->type == TK_MIXED
             ? memchr(values->types + job->start, (int)type, job->end - job->start) != NULL
             : values->type == (int)type;
}

/* All own tables together hold *held bytes, and keep to half of the limit. */
static tk_status reserve_own_table(tk_context *cx, tk_keys *table, size_t rows,
                                   size_t long_key_bytes, size_t *held, bool *fits) {
  size_t before = tk_keys_memory(table),
         most = tk_keys_memory_to_reserve(table, rows, long_key_bytes);
  *fits = most == before ||
          (most <= TK_MAX_ALLOCATION && *held - before + most <= cx->memory_limit / 2 &&
           cx->memory_used - before + most <= cx->memory_limit);
  if (!*fits)
    return TK_OK;
  TK_TRY(tk_keys_reserve(cx, table, rows, long_key_bytes));
  TK_TRY(tk_keys_size_index(cx, table));
  *held += tk_keys_memory(table) - before;
  return TK_OK;
}

/* A number in a column of dates may be counted as its digits, which would not last in a batch. */
static tk_status reserve_own_tables(tk_context *cx, counting_job *job, int c, size_t *held,
                                    bool *fits) {
  tk_profile *profile = job->profile;
  size_t rows = job->end - job->start;
  bool has_numbers = job_has_type(job, c, TK_INTEGER) || job_has_type(job, c, TK_REAL);
  *fits = !(has_numbers && tk_profile_column(profile, c)->sense.date);
  if (*fits && has_numbers)
    TK_TRY(reserve_own_table(cx, tk_own_table(&profile->numbers, c), rows, 0, held, fits));
  if (!*fits || !(job_has_type(job, c, TK_STRING) || job_has_type(job, c, TK_BLOB)))
    return TK_OK;
  size_t bytes = tk_long_keys_bound((tk_key_columns){job->chunk, &c, 1}, job->start, rows);
  *fits = bytes <= cx->memory_limit / 8 / (size_t)tk_workers_count(profile->workers) &&
          bytes <= TK_MAX_ALLOCATION / 2 / TK_MAX_WORKERS;
  if (*fits)
    TK_TRY(reserve_own_table(cx, tk_own_table(&profile->texts, c), rows, bytes, held, fits));
  job->long_key_bytes = tk_max_size(job->long_key_bytes, *fits ? bytes : 0);
  return TK_OK;
}

/* A column for which there is no room goes to the tallies for good. */
static tk_status prepare_own_tables(tk_context *cx, counting_job *job) {
  tk_profile *profile = job->profile;
  size_t held = 0;
  for (int c = 0; c < profile->width; c++)
    if (tk_own_table(&profile->numbers, c))
      held += tk_keys_memory(tk_own_table(&profile->numbers, c)) +
              tk_keys_memory(tk_own_table(&profile->texts, c));
  for (int c = 0; c < profile->width; c++) {
    bool fits = false;
    if (!tk_own_table(&profile->numbers, c))
      continue;
    if (tk_profile_column(profile, c)->hints.use != TK_USE_NONE)
      TK_TRY(reserve_own_tables(cx, job, c, &held, &fits));
    if (fits)
      continue;
    held -= tk_keys_memory(tk_own_table(&profile->numbers, c)) +
            tk_keys_memory(tk_own_table(&profile->texts, c));
    TK_TRY(tk_column_counts_share(cx, &profile->numbers, c));
    TK_TRY(tk_column_counts_share(cx, &profile->texts, c));
  }
  return tk_array_grow(cx, &profile->long_keys,
                       (size_t)tk_workers_count(profile->workers) * job->long_key_bytes);
}

tk_status tk_start_counting(tk_context *cx, tk_profile *profile) {
  size_t batches = (size_t)tk_workers_count(profile->workers) * sizeof(value_batch);
  if (batches + 2 * (size_t)profile->width * sizeof(tk_keys) > cx->memory_limit / 16)
    return TK_OK;
  TK_TRY(tk_array_set_capacity(cx, &profile->batches, batches));
  TK_TRY(tk_column_counts_divide(cx, &profile->numbers, profile->width, true));
  return tk_column_counts_divide(cx, &profile->texts, profile->width, false);
}

tk_status tk_count_rows(tk_context *cx, tk_profile *profile, const tk_chunk *chunk, size_t start,
                        size_t end) {
  counting_job job = {profile, chunk, start, end, cx->seed, 0};
  size_t values = (end - start) * (size_t)profile->width;
  if (profile->batches.data && start < end) {
    TK_TRY(prepare_own_tables(cx, &job));
    tk_workers_run(values < FEWEST_VALUES_FOR_HELPERS ? NULL : profile->workers,
                   (size_t)profile->width, count_in_own_tables, &job);
  }
  for (int c = 0; c < profile->width; c++)
    if (!tk_own_table(&profile->numbers, c) &&
        tk_profile_column(profile, c)->hints.use != TK_USE_NONE)
      TK_TRY(count_in_tallies(cx, &job, c));
  return tk_tick(cx, 16 * values + job.long_key_bytes + 1);
}

void tk_end_counting(tk_context *cx, tk_profile *profile) {
  tk_array_free(cx, &profile->batches);
  tk_array_free(cx, &profile->long_keys);
}
