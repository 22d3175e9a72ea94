/* Reads a source several times: see fitting.h. */
#include "fitting.h"

typedef struct replay_recorder {
  tsql_replay *replay;
  tk_sink add;
  void *state;
} replay_recorder;

static tk_status record_chunk(tk_context *cx, void *user, const tk_chunk *chunk, tk_place *place) {
  const replay_recorder *recorder = user;
  tsql_replay *replay = recorder->replay;
  for (size_t row = 0; row < chunk->count; row++) {
    tk_chunk_row(chunk, row, chunk->width, replay->row.data);
    TK_TRY(
        tk_row_store_add(cx, replay->rows, replay->row.data, chunk->first_row + (int64_t)row + 1));
  }
  /* The copy must not take the memory that the work itself needs. */
  if (!replay->is_spilled && tk_row_store_bytes(replay->rows) > cx->memory_limit / 8) {
    replay->is_spilled = true;
    tk_status status = tk_row_store_spill(cx, replay->rows);
    if (status != TK_MEMORY_LIMIT)
      TK_TRY(status);
  }
  return recorder->add(cx, recorder->state, chunk, place);
}

static tk_status replay_chunks(const tsql_reader *reader, tsql_replay *replay,
                               tk_chunk_builder *builder) {
  tk_context *cx = reader->cx;
  tk_row_store_rewind(replay->rows);
  for (int64_t number = 1; number;) {
    bool full = true;
    TK_TRY(tk_row_store_next(cx, replay->rows, replay->row.data, &number));
    if (number)
      TK_TRY(tk_chunk_builder_add(cx, builder, replay->row.data, &full));
    if (full && builder->chunk.count) {
      TK_TRY(tsql_reader_deliver(reader, tk_chunk_builder_finish(builder)));
      tk_chunk_builder_clear(builder);
    }
  }
  return TK_OK;
}

tk_status tsql_scan_alike(const tsql_stream *stream, tsql_replay *replay, tk_sink add,
                          void *state) {
  tk_context *cx = stream->cx;
  const tsql_source *source = &stream->source;
  if (source->is_ordinary)
    return tsql_scan(stream, source, add, state);
  if (!replay->rows) {
    TK_TRY(tk_array_grow(cx, &replay->row, (size_t)source->width * sizeof(tk_value)));
    TK_TRY(tk_row_store_new(cx, source->width, &replay->rows));
    return tsql_scan(stream, source, record_chunk, &(replay_recorder){replay, add, state});
  }
  tk_chunk_builder builder = {.chunk.width = source->width};
  tk_status status = replay_chunks(
      &(tsql_reader){.cx = cx, .source = source, .add = add, .state = state}, replay, &builder);
  tk_chunk_builder_free(cx, &builder);
  return status;
}

void tsql_replay_free(tk_context *cx, tsql_replay *replay) {
  tk_row_store_free(cx, replay->rows);
  tk_array_free(cx, &replay->row);
  *replay = (tsql_replay){0};
}
