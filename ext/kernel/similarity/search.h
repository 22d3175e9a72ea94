/* The exact search under tnearest, tneighbors, near duplicates and k-means: for each of some
 * queries, the k closest of the rows that stream past.
 *
 * A row enters a query's list only with its tk_score, and lists are ordered by score and then by
 * number. The quick ways only prove that a pair cannot enter. So the result depends neither on the
 * processor, nor on the threads, nor on how the rows were cut into blocks. */
#ifndef TK_SEARCH_H
#define TK_SEARCH_H

#include "../base/vector.h"
#include "../base/workers.h"
#include "store.h"

/* With fewer queries, preparing a row costs more than scoring it. */
enum { TK_LEAST_QUERIES_TO_PREPARE = 8 };

typedef struct tk_search_options {
  tk_metric metric;
  int64_t k;        /* It is at least 1. */
  bool others_only; /* A row is no match for the query of its own number. */
  bool shared_only; /* Nor are two sparse points that store no position in common. */
  int64_t window;   /* Unless 0, nor is a row more than this before the query. */
  bool any;         /* The first row that reaches `least` ends a query's search. */
  double least;
} tk_search_options;

/* Closeness is the score, negated for a distance so that more is always better. */
typedef struct tk_match {
  double closeness;
  int64_t number;
} tk_match;

typedef struct tk_match_list {
  size_t count;
  double floor; /* This is the least closeness that can still enter. */
} tk_match_list;

/* Start it as {.options = …, .workers = …}. It can be started many times. */
typedef struct tk_search {
  tk_search_options options;
  tk_workers *workers;

  const tk_point *queries;
  size_t query_count;
  size_t sparse_queries, longest_query;
  uint64_t rows_seen;
  size_t capacity; /* Each list has room for this many. */
  /* They are [queries] and [queries, capacity]. Each list is a heap with its worst first. */
  tk_array lists, matches;
  tk_array prepared; /* It holds a block of rows, as the way that is being taken needs it. */
  tk_array scratch;  /* Each worker has a part of it. */
} tk_search;

/* The queries must last until the next start. No point holds a NaN. */
tk_status tk_search_start(tk_context *cx, tk_search *search, const tk_point *queries, size_t count);
tk_status tk_search_add(tk_context *cx, tk_search *search, const tk_point *rows, size_t count);
/* Puts each list in order, best first. No rows may follow. */
tk_status tk_search_finish(tk_context *cx, tk_search *search);
void tk_search_free(tk_context *cx, tk_search *search);

static inline tk_match_list *tk_search_list(const tk_search *search, size_t query) {
  return (tk_match_list *)search->lists.data + query;
}

static inline tk_match *tk_search_matches(const tk_search *search, size_t query) {
  return (tk_match *)search->matches.data + query * search->capacity;
}

static inline double tk_match_score(const tk_search *search, const tk_match *match) {
  return search->options.metric == TK_DISTANCE ? -match->closeness : match->closeness;
}

/* The rest is for the ways of searching. A query belongs to one task at a time. */

/* Lets the row enter the query's list, if the options and its closeness allow. NaN never does. */
void tk_search_offer(const tk_search *search, size_t query, const tk_point *row, double closeness);
/* Scores the pair, and offers it. */
void tk_search_consider(const tk_context *cx, const tk_search *search, size_t query,
                        const tk_point *row);
/* Runs `count` tasks of up to `steps` each, a few at a time so that they can be interrupted. */
tk_status tk_run_tasks(tk_context *cx, tk_workers *workers, size_t count, size_t steps,
                       tk_task task, void *user);

/* A sum in float32 is taken in this many lanes, as vectors of 8. */
enum { TK_ROUGH_LANES = 32 };

TK_INLINE float tk_add_rough_lanes(const tk_f32x8 *lanes) {
  tk_f32x8 all = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  return ((all[0] + all[4]) + (all[1] + all[5])) + ((all[2] + all[6]) + (all[3] + all[7]));
}

/* What a float32 dot product may be off by, as a share of |x|·|y|. blocked.c says why. */
static inline double tk_float32_error(size_t length) {
  return (double)(length + 16) * 0x1p-23;
}

/* blocked.c: dense points, by the blocked product. It takes *count rows or fewer, and says how
 * many. */
bool tk_blocked_search_suits(const tk_context *cx, size_t length);
tk_status tk_search_blocked(tk_context *cx, tk_search *search, const tk_point *rows, size_t *count);

/* postings.c: sparse points, by an inverted index. It takes rows likewise. */
tk_status tk_index_rows(tk_context *cx, tk_search *search, const tk_point *rows, size_t *count);
/* Can the pair reach `floor`, given a dot product that was summed in any order in float64? */
bool tk_product_may_reach(tk_metric metric, const tk_point *a, const tk_point *b, double product,
                          double floor);

#endif
