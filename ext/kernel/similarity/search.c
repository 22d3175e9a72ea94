/* The lists of matches, the choice of a way to search each block of rows, and the plain way: to
 * score every pair. That is the quickest for a few queries, since the rows are read once and where
 * they lie. */
#include "search.h"

enum {
  LEAST_ROWS_TO_PREPARE = 4,
  PAIR_TASK_STEPS = 1 << 17,
  MOST_PAIRS_AT_ONCE = 2048,
  TASKS_BETWEEN_POLLS = 4 /* Each worker takes this many. */
};

static bool is_worse_match(tk_match a, tk_match b) {
  return a.closeness < b.closeness || (a.closeness == b.closeness && a.number > b.number);
}

/* Replaces the top of a heap. */
static void sink_match(tk_match *heap, size_t count, tk_match match) {
  size_t at = 0;
  for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
    child += child + 1 < count && is_worse_match(heap[child + 1], heap[child]);
    if (!is_worse_match(heap[child], match))
      break;
    heap[at] = heap[child];
  }
  heap[at] = match;
}

static bool may_match(const tk_search *search, size_t query, const tk_point *row) {
  const tk_search_options *options = &search->options;
  int64_t gap = search->queries[query].number - row->number;
  return !(options->others_only && gap == 0) && !(options->window && gap > options->window) &&
         !(options->any && tk_search_list(search, query)->count);
}

void tk_search_offer(const tk_search *search, size_t query, const tk_point *row, double closeness) {
  tk_match_list *list = tk_search_list(search, query);
  if (!(closeness >= list->floor) || !may_match(search, query, row))
    return;
  const tk_point *point = &search->queries[query];
  if (search->options.shared_only && closeness == 0 && point->indices && row->indices &&
      !tk_points_overlap(point, row))
    return;
  tk_match *heap = tk_search_matches(search, query), match = {closeness, row->number};
  if ((int64_t)list->count < search->options.k) {
    size_t at = list->count++;
    assert(at < search->capacity);
    for (; at > 0 && is_worse_match(match, heap[(at - 1) / 2]); at = (at - 1) / 2)
      heap[at] = heap[(at - 1) / 2];
    heap[at] = match;
  } else if (is_worse_match(heap[0], match)) {
    sink_match(heap, list->count, match);
  }
  if ((int64_t)list->count == search->options.k)
    list->floor = search->options.any ? (double)INFINITY : heap[0].closeness;
}

static double closeness_of(const tk_context *cx, tk_metric metric, const tk_point *a,
                           const tk_point *b) {
  double score = tk_score(cx, metric, a, b);
  return metric == TK_DISTANCE ? -score : score;
}

void tk_search_consider(const tk_context *cx, const tk_search *search, size_t query,
                        const tk_point *row) {
  if (may_match(search, query, row))
    tk_search_offer(search, query, row,
                    closeness_of(cx, search->options.metric, &search->queries[query], row));
}

typedef struct task_wave {
  tk_task task;
  void *user;
  size_t first;
} task_wave;

static void run_wave_task(void *user, size_t task, int worker) {
  const task_wave *wave = user;
  wave->task(wave->user, wave->first + task, worker);
}

tk_status tk_run_tasks(tk_context *cx, tk_workers *workers, size_t count, size_t steps,
                       tk_task task, void *user) {
  size_t each = tk_max_size(TASKS_BETWEEN_POLLS, ((size_t)1 << 21) / (steps + 1));
  for (task_wave wave = {task, user, 0}; wave.first < count;) {
    size_t tasks = tk_min_size(count - wave.first, each * (size_t)tk_workers_count(workers));
    tk_workers_run(tasks > 1 ? workers : NULL, tasks, run_wave_task, &wave);
    wave.first += tasks;
    TK_TRY(tk_tick(cx, tk_min_size(tk_multiply_sizes(tasks, steps), (size_t)1 << 30)));
  }
  return TK_OK;
}

/* Some of the pairs of a query and a row, numbered row after row. */
typedef struct pair_scoring {
  const tk_context *cx;
  const tk_search *search;
  const tk_point *rows;
  size_t first, count, per_task;
  double *closeness; /* There are `count` of them. */
} pair_scoring;

static void score_pairs(void *user, size_t task, int worker) {
  const pair_scoring *job = user;
  const tk_search *search = job->search;
  tk_metric metric = search->options.metric;
  size_t at = task * job->per_task, end = tk_min_size(at + job->per_task, job->count);
  (void)worker;
  for (; at < end; at++) {
    size_t query = (job->first + at) % search->query_count;
    const tk_point *a = &search->queries[query];
    const tk_point *b = &job->rows[(job->first + at) / search->query_count];
    /* Between a dense and a sparse point, a product is much cheaper than a distance. */
    bool hopeless = metric == TK_DISTANCE && !a->indices != !b->indices &&
                    !tk_product_may_reach(metric, a, b, tk_score(job->cx, TK_DOT, a, b),
                                          tk_search_list(search, query)->floor);
    job->closeness[at] = hopeless ? (double)NAN : closeness_of(job->cx, metric, a, b);
  }
}

static tk_status score_every_pair(tk_context *cx, tk_search *search, const tk_point *rows,
                                  size_t count, size_t longest_row) {
  size_t pairs = count * search->query_count, steps = search->longest_query + longest_row + 16;
  pair_scoring job = {cx, search, rows, .per_task = PAIR_TASK_STEPS / steps + 1};
  size_t most = tk_min_size(MOST_PAIRS_AT_ONCE, 16 * job.per_task);
  TK_TRY(tk_array_grow(cx, &search->prepared, tk_min_size(pairs, most) * sizeof(double)));
  job.closeness = search->prepared.data;
  for (; job.first < pairs; job.first += job.count) {
    job.count = tk_min_size(pairs - job.first, most);
    size_t tasks = (job.count + job.per_task - 1) / job.per_task;
    TK_TRY(tk_run_tasks(cx, search->workers, tasks, tk_min_size(job.count, job.per_task) * steps,
                        score_pairs, &job));
    for (size_t at = 0, pair = job.first; at < job.count; at++, pair++)
      tk_search_offer(search, pair % search->query_count, &rows[pair / search->query_count],
                      job.closeness[at]);
  }
  return TK_OK;
}

/* What fits a block of work is never refused, since tapes may have taken all of a small limit. */
static tk_status reserve_lists(tk_context *cx, tk_array *array, size_t count, size_t item_size) {
  size_t size = tk_multiply_sizes(count, item_size);
  return size <= 2 * tk_block_budget(cx) ? tk_array_grow(cx, array, size)
                                         : tk_array_reserve(cx, array, size);
}

/* Lists grow with the rows, since k may be far more than there are. */
static tk_status grow_match_lists(tk_context *cx, tk_search *search, size_t more_rows) {
  uint64_t k = (uint64_t)search->options.k;
  size_t old = search->capacity;
  search->rows_seen += more_rows;
  if (old == k || old >= search->rows_seen)
    return TK_OK;
  uint64_t wanted = search->rows_seen > old + old / 2 ? search->rows_seen : old + old / 2;
  size_t capacity = tk_size_of_count(wanted < k ? wanted : k);
  TK_TRY(reserve_lists(cx, &search->matches, tk_multiply_sizes(search->query_count, capacity),
                       sizeof(tk_match)));
  tk_match *matches = search->matches.data;
  for (size_t query = search->query_count; old && query-- > 1;)
    memmove(matches + query * capacity, matches + query * old, old * sizeof *matches);
  search->capacity = capacity;
  return TK_OK;
}

tk_status tk_search_start(tk_context *cx, tk_search *search, const tk_point *queries,
                          size_t count) {
  assert(search->options.k >= 1 && (search->options.k == 1 || !search->options.any));
  TK_TRY(reserve_lists(cx, &search->lists, count, sizeof(tk_match_list)));
  search->queries = queries;
  search->query_count = count;
  search->rows_seen = search->capacity = search->sparse_queries = search->longest_query = 0;
  for (size_t i = 0; i < count; i++) {
    search->sparse_queries += queries[i].indices != NULL;
    search->longest_query = tk_max_size(search->longest_query, queries[i].count);
    *tk_search_list(search, i) =
        (tk_match_list){0, search->options.any ? search->options.least : -(double)INFINITY};
  }
  return TK_OK;
}

/* Searches a run of rows of one layout, or the first *count of them. */
static tk_status search_like_rows(tk_context *cx, tk_search *search, const tk_point *rows,
                                  size_t *count) {
  bool prepare =
      search->query_count >= TK_LEAST_QUERIES_TO_PREPARE && *count >= LEAST_ROWS_TO_PREPARE;
  if (prepare && rows->indices && search->sparse_queries == search->query_count)
    return tk_index_rows(cx, search, rows, count);
  if (prepare && !rows->indices && !search->sparse_queries &&
      tk_blocked_search_suits(cx, rows->count))
    return tk_search_blocked(cx, search, rows, count);
  size_t longest = 0;
  *count = tk_min_size(*count, SIZE_MAX / search->query_count);
  for (size_t i = 0; i < *count; i++)
    longest = tk_max_size(longest, rows[i].count);
  return score_every_pair(cx, search, rows, *count, longest);
}

tk_status tk_search_add(tk_context *cx, tk_search *search, const tk_point *rows, size_t count) {
  if (search->query_count == 0)
    return TK_OK;
  TK_TRY(grow_match_lists(cx, search, count));
  for (size_t start = 0, end = 0; start < count;) {
    while (end < count && !rows[end].indices == !rows[start].indices)
      end++;
    size_t taken = end - start;
    TK_TRY(search_like_rows(cx, search, rows + start, &taken));
    start += taken;
  }
  return TK_OK;
}

tk_status tk_search_finish(tk_context *cx, tk_search *search) {
  for (size_t query = 0; query < search->query_count; query++) {
    for (size_t count = tk_search_list(search, query)->count; count-- > 1;) {
      tk_match *heap = tk_search_matches(search, query), last = heap[count];
      heap[count] = heap[0];
      sink_match(heap, count, last);
      TK_TRY(tk_tick(cx, 64));
    }
  }
  return TK_OK;
}

void tk_search_free(tk_context *cx, tk_search *search) {
  tk_array_free(cx, &search->lists);
  tk_array_free(cx, &search->matches);
  tk_array_free(cx, &search->prepared);
  tk_array_free(cx, &search->scratch);
}
