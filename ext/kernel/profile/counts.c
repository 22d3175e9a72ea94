/* A key of the shared tally is the column's number and then the value. */
#include "counts.h"

void tk_merge_occurrences(void *payload, const void *later) {
  tk_occurrences *sum = payload;
  const tk_occurrences *more = later;
  sum->count += more->count;
  if (sum->first_row == 0 || more->first_row < sum->first_row)
    sum->first_row = more->first_row;
}

static int own_table_count(const tk_column_counts *counts) {
  return (int)(counts->own.size / sizeof(tk_keys));
}

tk_status tk_column_counts_divide(tk_context *cx, tk_column_counts *counts, int width,
                                  bool numbers) {
  TK_TRY(tk_array_grow(cx, &counts->own, (size_t)width * sizeof(tk_keys)));
  counts->own.size = (size_t)width * sizeof(tk_keys);
  counts->own_numbers = numbers;
  for (int c = 0; c < width; c++)
    ((tk_keys *)counts->own.data)[c] = (tk_keys){.payload_size = sizeof(tk_occurrences)};
  return TK_OK;
}

TK_INLINE tk_value own_number(const tk_stored_key *key) {
  tk_value number = tk_integer((int64_t)key->words[0]);
  number.type = (tk_type)(key->words[1] & 0xff);
  return number;
}

/* `order` is NULL for the order of arrival. */
static tk_status visit_own_table(tk_context *cx, const tk_keys *table, bool numbers, int column,
                                 const tk_sort_item *order, tk_counted_visitor visit, void *user) {
  enum { FETCHED_AHEAD = 16 };
  tk_counted counted = {.column = column};
  for (size_t i = 0; i < table->count; i++) {
    size_t position = order ? order[i].position : i;
    if (order && i + FETCHED_AHEAD < table->count)
      tk_keys_prefetch(table, order[i + FETCHED_AHEAD].position);
    const tk_occurrences *occurrences = tk_keys_payload(table, position);
    tk_text key = tk_keys_key(table, position);
    TK_TRY(tk_tick_unless_task(cx, 32 + key.size));
    counted.value =
        numbers ? own_number(tk_keys_entry(table, position)) : tk_key_take_value(&key, true, NULL);
    counted.count = occurrences->count;
    counted.first_row = occurrences->first_row;
    TK_TRY(visit(cx, user, &counted));
  }
  return TK_OK;
}

/* A number's first word is its double. Numbers that round to the same one have the same sign, and a
 * REAL among them can only be 2^63. */
static bool load_own_number_word(const void *table, tk_sort_item *items, size_t count,
                                 size_t depth) {
  for (size_t i = 0; depth < 2 && i < count; i++) {
    tk_value number = own_number(tk_keys_entry(table, items[i].position));
    items[i].word = depth == 0 ? (uint64_t)tk_ordinal_of(tk_number_real(number)) ^ UINT64_C(1) << 63
                    : number.type == TK_REAL ? UINT64_MAX
                                             : (uint64_t)number.integer;
  }
  return depth < 2;
}

tk_status tk_visit_own_numbers(tk_context *cx, const tk_column_counts *counts, int column,
                               tk_sort_item *order, tk_counted_visitor visit, void *user) {
  const tk_keys *table = tk_own_table(counts, column);
  assert(table && counts->own_numbers);
  TK_TRY(tk_sort(cx, order, table->count, load_own_number_word, table));
  return visit_own_table(cx, table, true, column, order, visit, user);
}

static tk_status share_counted(tk_context *cx, void *counts, const tk_counted *counted) {
  return tk_column_counts_add(cx, counts, counted->column, &counted->value,
                              (tk_occurrences){counted->count, counted->first_row});
}

tk_status tk_column_counts_share(tk_context *cx, tk_column_counts *counts, int column) {
  tk_keys *own = tk_own_table(counts, column);
  assert(own);
  tk_keys table = *own;
  *own = (tk_keys){0};
  tk_array_free(cx, &table.index);
  tk_status status =
      visit_own_table(cx, &table, counts->own_numbers, column, NULL, share_counted, counts);
  tk_keys_free(cx, &table);
  return status;
}

typedef struct counted_visit {
  tk_counted_visitor visit;
  void *user;
} counted_visit;

static tk_status visit_counted(tk_context *cx, void *user, tk_text key, const void *payload) {
  const counted_visit *visit = user;
  const tk_occurrences *occurrences = payload;
  tk_counted counted = {.count = occurrences->count, .first_row = occurrences->first_row};
  TK_TRY(tk_tick(cx, 32 + key.size));
  counted.column = (int)tk_key_take_value(&key, false, NULL).integer;
  counted.value = tk_key_take_value(&key, true, NULL);
  return visit->visit(cx, visit->user, &counted);
}

tk_status tk_column_counts_each(tk_context *cx, tk_column_counts *counts, bool sorted,
                                tk_counted_visitor visit, void *user) {
  for (int c = 0; !sorted && c < own_table_count(counts); c++)
    if (tk_own_table(counts, c))
      TK_TRY(
          visit_own_table(cx, tk_own_table(counts, c), counts->own_numbers, c, NULL, visit, user));
  return tk_tally_each(cx, &counts->shared, sorted, visit_counted, &(counted_visit){visit, user});
}

void tk_column_counts_free(tk_context *cx, tk_column_counts *counts) {
  for (int c = 0; c < own_table_count(counts); c++)
    tk_keys_free(cx, (tk_keys *)counts->own.data + c);
  tk_array_free(cx, &counts->own);
  tk_tally_free(cx, &counts->shared);
}
