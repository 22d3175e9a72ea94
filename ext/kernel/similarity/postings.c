/* Many sparse queries against many sparse rows. The rows' entries are sorted by position into an
 * inverted index, so a query's dot products cost only the entries that it shares. They are summed
 * in another order than tk_score's, and so only decide which pairs are worth scoring. */
#include "../algebra/product.h"
#include "search.h"

enum {
  POSTING_BYTES = 2 * sizeof(tk_sort_item) + sizeof(double),
  TALLY_BYTES = sizeof(double) + sizeof(uint32_t) + sizeof(bool),
  SHARES_PER_WORKER = 4,
  SHARE_STEPS = 1 << 19,      /* A share pauses for a poll after the query that passes this. */
  MOST_SCORED_STEPS = 1 << 24 /* It bounds the rows of an index times the longest query. */
};

/* A run of queries that one task works through. A query may score none of the rows or, if they tie,
 * all of them, so its cost is counted and not foreseen. */
typedef struct query_share {
  size_t next, end;
  size_t steps; /* The task took this many since the last poll. */
} query_share;

typedef struct inverted_index {
  const tk_context *cx;
  const tk_search *search;
  const tk_point *rows;
  size_t row_count, count;
  tk_sort_item *postings; /* In each, the word is a position, and `position` is the row. */
  double *values;         /* There are `count` of them. */
  /* Each worker's tally for its present query: [workers, row_count + 1], zero between queries. */
  double *products;
  uint32_t *touched;
  bool *is_touched;
  query_share shares[TK_MAX_WORKERS * SHARES_PER_WORKER];
} inverted_index;

bool tk_product_may_reach(tk_metric metric, const tk_point *a, const tk_point *b, double product,
                          double floor) {
  if (!tk_squares_are_safe(a->squares) || !tk_squares_are_safe(b->squares))
    return true;
  double error = ((double)a->count + (double)b->count + 16) * 0x1p-50;
  if (metric == TK_DISTANCE)
    return (a->squares + b->squares) * (1 - error) - 2 * product <= floor * floor;
  double lengths = sqrt(a->squares * b->squares);
  return product + error * lengths >= (metric == TK_COSINE ? floor * lengths : floor);
}

static bool load_posting_positions(const void *keys, tk_sort_item *items, size_t count,
                                   size_t depth) {
  const inverted_index *index = keys;
  (void)count;
  for (size_t row = 0; depth == 0 && row < index->row_count; row++)
    for (size_t i = 0; i < index->rows[row].count; i++)
      items++->word = (uint64_t)index->rows[row].indices[i];
  return depth == 0;
}

static tk_status build_inverted_index(tk_context *cx, const inverted_index *index) {
  tk_sort_item *postings = index->postings, *places = postings + index->count;
  TK_TRY(tk_sort(cx, postings, index->count, load_posting_positions, index));
  for (size_t i = 0; i < index->count; i++)
    places[postings[i].position].position = (uint32_t)i;
  for (size_t row = 0; row < index->row_count; row++) {
    for (size_t i = 0; i < index->rows[row].count; i++, places++) {
      postings[places->position] =
          (tk_sort_item){(uint64_t)index->rows[row].indices[i], (uint32_t)row};
      index->values[places->position] = tk_point_value(&index->rows[row], i);
    }
  }
  return tk_tick(cx, 8 * index->count);
}

/* The first posting from `low` on whose position is not below `position`. */
static size_t find_postings(const inverted_index *index, size_t low, uint64_t position) {
  for (size_t high = index->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (index->postings[middle].word < position)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Scores the pair if their product allows a match, and gives the steps that this took. */
static size_t consider_product(const inverted_index *index, size_t query, const tk_point *row,
                               double product) {
  const tk_search *search = index->search;
  const tk_point *point = &search->queries[query];
  if (!tk_product_may_reach(search->options.metric, point, row, product,
                            tk_search_list(search, query)->floor))
    return 4;
  tk_search_consider(index->cx, search, query, row);
  return 16 + point->count + row->count;
}

/* Gives the steps that it took. */
static size_t search_postings(const inverted_index *index, size_t query, int worker) {
  const tk_search *search = index->search;
  const tk_point *point = &search->queries[query];
  const tk_match_list *list = tk_search_list(search, query);
  double *products = index->products + (size_t)worker * (index->row_count + 1);
  uint32_t *touched = index->touched + (size_t)worker * (index->row_count + 1);
  bool *is_touched = index->is_touched + (size_t)worker * (index->row_count + 1);
  size_t count = 0, steps = 16 * (point->count + 1);
  for (size_t i = 0, at = 0; i < point->count; i++) {
    uint64_t position = (uint64_t)point->indices[i];
    double value = tk_point_value(point, i);
    at = find_postings(index, at, position);
    for (; at < index->count && index->postings[at].word == position; at++, steps++) {
      uint32_t row = index->postings[at].position;
      products[row] += value * index->values[at];
      touched[count] = row;
      count += !is_touched[row];
      is_touched[row] = true;
    }
  }
  tk_metric metric = search->options.metric;
  for (size_t i = 0; i < count; i++) {
    steps += consider_product(index, query, &index->rows[touched[i]], products[touched[i]]);
    products[touched[i]] = 0;
  }
  /* The rows that share nothing have a product of exactly 0. */
  bool others_count = !search->options.shared_only && (metric == TK_DISTANCE || list->floor <= 0);
  for (size_t row = 0; others_count && row < index->row_count; row++, steps += 4) {
    const tk_point *other = &index->rows[row];
    if (is_touched[row])
      continue;
    if (metric != TK_DISTANCE && isfinite(point->squares + other->squares))
      tk_search_offer(search, query, other, 0);
    else
      steps += consider_product(index, query, other, 0);
  }
  for (size_t i = 0; i < count; i++)
    is_touched[touched[i]] = false;
  return steps;
}

static void search_postings_task(void *user, size_t task, int worker) {
  inverted_index *index = user;
  query_share share = index->shares[task];
  for (share.steps = 0; share.next < share.end && share.steps < SHARE_STEPS; share.next++)
    share.steps += search_postings(index, share.next, worker);
  index->shares[task] = share;
}

static tk_status search_all_postings(tk_context *cx, inverted_index *index) {
  const tk_search *search = index->search;
  size_t count = (size_t)tk_workers_count(search->workers) * SHARES_PER_WORKER;
  size_t each = search->query_count / count + 1;
  for (size_t i = 0; i < count; i++)
    index->shares[i] = (query_share){i * each, tk_min_size((i + 1) * each, search->query_count), 0};
  for (bool more = true; more;) {
    tk_workers_run(search->workers, count, search_postings_task, index);
    more = false;
    for (size_t i = 0; i < count; i++) {
      more |= index->shares[i].next < index->shares[i].end;
      TK_TRY(tk_tick(cx, index->shares[i].steps));
    }
  }
  return TK_OK;
}

tk_status tk_index_rows(tk_context *cx, tk_search *search, const tk_point *rows, size_t *count) {
  size_t workers = (size_t)tk_workers_count(search->workers), budget = 2 * tk_block_budget(cx);
  inverted_index index = {cx, search, rows, .row_count = 1, .count = rows->count};
  for (; index.row_count < *count; index.count += rows[index.row_count++].count)
    if (index.count + rows[index.row_count].count > budget / POSTING_BYTES ||
        index.row_count * workers > budget / TALLY_BYTES ||
        index.row_count > MOST_SCORED_STEPS / (search->longest_query + 1))
      break;
  *count = index.row_count;
  size_t tallies = workers * (index.row_count + 1);
  void *prepared, *scratch;
  TK_TRY(tk_reserve_aligned(cx, &search->prepared, tk_multiply_sizes(index.count, POSTING_BYTES),
                            &prepared));
  TK_TRY(tk_reserve_aligned(cx, &search->scratch, tallies * TALLY_BYTES, &scratch));
  index.values = prepared;
  index.postings = (void *)(index.values + index.count);
  index.products = memset(scratch, 0, tallies * TALLY_BYTES);
  index.touched = (void *)(index.products + tallies);
  index.is_touched = (void *)(index.touched + tallies);
  TK_TRY(build_inverted_index(cx, &index));
  return search_all_postings(cx, &index);
}
