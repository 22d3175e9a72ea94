/* The searches of a stream whose rows are a key and a vector: for the rows nearest to some queries,
 * or for each row's neighbors. A row whose vector is missing or holds a NaN is skipped. */
#ifndef TK_NEIGHBORS_H
#define TK_NEIGHBORS_H

#include "../base/chunk.h"
#include "prefilter.h"

enum { TK_KEY_COLUMN, TK_VECTOR_COLUMN };

/* One result. Its keys last until the next. */
typedef struct tk_neighbor {
  tk_value of; /* It is the number of the query, or the key of the row whose neighbor this is. */
  tk_value key;
  double score;
  int64_t rank; /* It counts from 1, and is 0 after the last result. */
} tk_neighbor;

/* Start it as {.reader.raw = …, .search = {.options = {metric, k}, .workers = …}}. Give it queries
 * or none, add chunks, and then rewind it and read it as often as is needed. */
typedef struct tk_neighbors {
  tk_point_reader reader;
  tk_search search;
  tk_tape keys; /* A point's number is the offset of its key here. */
  uint64_t key_count;
  tk_tape_reader key_reader, own_key_reader;
  size_t query, given; /* The next result is here in the search. */

  /* With queries, the rows are searched as they come. */
  bool has_queries, finished;
  tk_point_batch queries, batch;
  tk_prefilter prefilter;

  /* Without, they are stored, and a block of them at a time is searched for among all. */
  tk_point_store store;
  tk_point_block query_block, row_block;
  uint64_t next_block;
} tk_neighbors;

/* `value` is a vector, a matrix with a query in each row, or missing. */
tk_status tk_neighbors_set_queries(tk_context *cx, tk_neighbors *neighbors, tk_value value);
tk_status tk_neighbors_add(tk_context *cx, tk_neighbors *neighbors, const tk_chunk *chunk,
                           tk_place *place);
tk_status tk_neighbors_rewind(tk_context *cx, tk_neighbors *neighbors);
tk_status tk_neighbors_next(tk_context *cx, tk_neighbors *neighbors, tk_neighbor *result);
void tk_neighbors_free(tk_context *cx, tk_neighbors *neighbors);

#endif
