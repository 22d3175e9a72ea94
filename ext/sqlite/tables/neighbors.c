/* tnearest and tneighbors: the rows of a source that are nearest to a query, or to each other. */
#include "../../kernel/similarity/neighbors.h"
#include "../vtab/table.h"

static const char *const metric_words[] = {
    [TK_COSINE] = "cosine", [TK_DOT] = "dot", [TK_DISTANCE] = "distance", NULL};
#define SEARCH_OPTIONS                                                                             \
  TK_INTEGER_OPTION("k", 1, INT64_MAX, 10), TK_WORD_OPTION("metric", metric_words, TK_COSINE),     \
      TK_OPTION("raw")

enum { NEIGHBOR_OF_AT, NEIGHBOR_KEY_AT, NEIGHBOR_SCORE_AT, NEIGHBOR_RANK_AT, NEIGHBOR_WIDTH };

typedef struct neighbors_state {
  tk_neighbors neighbors;
  int64_t given;
} neighbors_state;

static tk_status open_neighbor_search(tsql_stream *stream) {
  tk_context *cx = stream->cx;
  tk_neighbors *neighbors = &((neighbors_state *)stream->state)->neighbors;
  tk_search *search = &neighbors->search;
  *search = (tk_search){{(tk_metric)tk_options_word(stream->options, "metric"),
                         .k = tk_options_integer(stream->options, "k")},
                        .workers = stream->workers};
  stream->width = NEIGHBOR_WIDTH;
  TK_TRY(tk_option_raw_type(cx, "raw", tk_options_value(stream->options, "raw"),
                            &neighbors->reader.raw));
  int count = tsql_source_column_count(&stream->source);
  if (count != 2 && !stream->source.absent)
    return TK_FAIL(cx,
                   "expected a source of 2 columns (key, vector), not %d; choose them with a query",
                   count);
  for (int column = 0; column < count; column++)
    TK_TRY(tsql_source_pick(&stream->source, column));
  return TK_OK;
}

static tk_status nearest_open(tsql_stream *stream) {
  neighbors_state *state = stream->state;
  tk_value query = tk_options_value(stream->options, "query");
  TK_TRY(open_neighbor_search(stream));
  if (query.type == TK_NULL && !stream->table->called)
    return TK_FAIL(stream->cx, "the option query is required");
  tk_status status = tk_neighbors_set_queries(stream->cx, &state->neighbors, query);
  return TK_AT(stream->cx, status, "query");
}

static tk_status declare_neighbor_key(tsql_table *table, const tsql_stream *stream,
                                      const char *name, int at) {
  return tsql_declare_like_picked(table, stream, tk_text_of(name), TK_KEY_COLUMN, at);
}

static tk_status declare_score_and_rank(tsql_table *table, const tsql_stream *stream) {
  TK_TRY(tsql_declare(table, tk_text_of("score"), "REAL", TSQL_FROM_ROW, NEIGHBOR_SCORE_AT));
  TK_TRY(tsql_declare(table, tk_text_of("rank"), "INTEGER", TSQL_FROM_ROW, NEIGHBOR_RANK_AT));
  return stream ? TK_OK : tsql_declare_arguments(table);
}

static tk_status nearest_declare(tsql_table *table, const tsql_stream *stream) {
  TK_TRY(declare_neighbor_key(table, stream, "key", NEIGHBOR_KEY_AT));
  TK_TRY(declare_score_and_rank(table, stream));
  return tsql_declare_hidden(table, "query", TSQL_FROM_ROW, NEIGHBOR_OF_AT);
}

static tk_status neighbors_declare(tsql_table *table, const tsql_stream *stream) {
  TK_TRY(declare_neighbor_key(table, stream, "key", NEIGHBOR_OF_AT));
  TK_TRY(declare_neighbor_key(table, stream, "neighbor", NEIGHBOR_KEY_AT));
  return declare_score_and_rank(table, stream);
}

static tk_status neighbors_add(tk_context *cx, void *sink, const tk_chunk *chunk, tk_place *place) {
  return tk_neighbors_add(cx, &((neighbors_state *)sink)->neighbors, chunk, place);
}

static tk_status neighbors_end(tk_context *cx, void *sink) {
  neighbors_state *state = sink;
  state->given = 0;
  return tk_neighbors_rewind(cx, &state->neighbors);
}

static tk_status neighbors_next(tk_context *cx, void *sink, tk_value *row, int64_t *number) {
  neighbors_state *state = sink;
  tk_neighbor found = {0};
  TK_TRY(tk_neighbors_next(cx, &state->neighbors, &found));
  row[NEIGHBOR_OF_AT] = found.of;
  row[NEIGHBOR_KEY_AT] = found.key;
  row[NEIGHBOR_SCORE_AT] = tk_real(found.score);
  row[NEIGHBOR_RANK_AT] = tk_integer(found.rank);
  *number = found.rank ? ++state->given : 0;
  return TK_OK;
}

static void neighbors_release(tk_context *cx, void *sink) {
  tk_neighbors_free(cx, &((neighbors_state *)sink)->neighbors);
}

const tsql_table_kind tsql_tnearest = {
    .name = "tnearest",
    .options = TSQL_OPTIONS(TK_OPTION("query"), SEARCH_OPTIONS),
    .arguments = 5,
    .needs_second_argument = true,
    .state_size = sizeof(neighbors_state),
    .open = nearest_open,
    .declare = nearest_declare,
    .add = neighbors_add,
    .end = neighbors_end,
    .next = neighbors_next,
    .blocking = true,
    .release = neighbors_release,
};

const tsql_table_kind tsql_tneighbors = {
    .name = "tneighbors",
    .options = TSQL_OPTIONS(SEARCH_OPTIONS),
    .arguments = 4,
    .state_size = sizeof(neighbors_state),
    .open = open_neighbor_search,
    .declare = neighbors_declare,
    .add = neighbors_add,
    .end = neighbors_end,
    .next = neighbors_next,
    .blocking = true,
    .release = neighbors_release,
};
