/* Work over streams of rows: vocabularies, sparse reductions, deduplication, and a store to replay
 * rows from.
 *
 * Each object is made by its _new, which leaves NULL on failure, and ended by its _free, which
 * takes NULL. After a failure it can only be freed. It copies what it keeps of a row; the values
 * that it gives last until the next call on it. All of them are exact, and past the context's
 * memory_limit go on in the host's temporary files. No REAL given to them is NaN. */
#ifndef TKERNEL_ROWS_H
#define TKERNEL_ROWS_H

#include "chunk.h"
#include "tensor.h"

/* Distinct values, ranked by decreasing count and then by decreasing value. */
typedef struct tk_vocab tk_vocab;

typedef struct tk_vocab_options {
  int64_t top_k;               /* It is negative for all. */
  int64_t frequency_threshold; /* It is negative for none. */
  bool weighted;
  tk_workers *workers; /* It may be NULL. They help with long chunks. */
} tk_vocab_options;

TK_API tk_status tk_option_vocab(tk_context *cx, tk_value top_k, tk_value frequency_threshold,
                                 tk_vocab_options *options);
TK_API tk_status tk_vocab_new(tk_context *cx, const tk_vocab_options *options, tk_vocab **vocab);
/* Counts the first column, by the weights in the second if the vocabulary is weighted. It takes
 * long chunks. */
TK_API tk_status tk_vocab_add_chunk(tk_context *cx, tk_vocab *vocab, const tk_chunk *chunk,
                                    tk_place *place);
/* Counts a value once; NULL is skipped. Not for a weighted vocabulary. */
TK_API tk_status tk_vocab_add(tk_context *cx, tk_vocab *vocab, const tk_value *value);
/* For a weighted vocabulary. The weight is read as a number; if either is missing it is skipped. */
TK_API tk_status tk_vocab_add_weighted(tk_context *cx, tk_vocab *vocab, const tk_value *value,
                                       tk_value weight);
/* Ends the adding, and starts (or starts again) at the first value. */
TK_API tk_status tk_vocab_rewind(tk_context *cx, tk_vocab *vocab);
TK_API tk_status tk_vocab_next(tk_context *cx, tk_vocab *vocab, tk_value *value, tk_value *count,
                               bool *found);
/* Ends the adding, and writes the values as a JSON array. */
TK_API tk_status tk_vocab_json(tk_context *cx, tk_vocab *vocab, tk_buffer *out);
TK_API void tk_vocab_free(tk_context *cx, tk_vocab *vocab);

/* A reduction of a sparse tensor whose entries arrive as rows, in any order. */
typedef struct tk_row_reducer tk_row_reducer;

/* They are sum, mean, min, max and count. */
enum { TK_ROW_OPS = 5 };

typedef struct tk_row_reducer_options {
  int rank;
  const tk_text *names;                     /* They name the axes, and must outlast the reducer. */
  tk_value axes, keep_dims, op, shape, raw; /* They are treduce's options, or NULL. */
  bool lacks_value;  /* A row is only its coordinates, and the one op must be count. */
  bool numbers_only; /* It refuses a vector as a value. */
} tk_row_reducer_options;

TK_API tk_status tk_row_reducer_new(tk_context *cx, const tk_row_reducer_options *options,
                                    tk_row_reducer **reducer);
/* Its result's shape means something only if a shape was given. */
TK_API const tk_plan *tk_row_reducer_plan(const tk_row_reducer *reducer);
/* The columns are the coordinates, and then the value unless the options lack one. */
TK_API tk_status tk_row_reducer_add_chunk(tk_context *cx, tk_row_reducer *reducer,
                                          const tk_chunk *chunk, tk_place *place);
/* Gives the name of each op in turn, and NULL past the last. */
TK_API const char *tk_row_reducer_op(const tk_row_reducer *reducer, int position);
/* Ends the adding, and starts (or starts again) at the first group. */
TK_API tk_status tk_row_reducer_rewind(tk_context *cx, tk_row_reducer *reducer);
/* Gives the groups in the order of their coordinates, which are those of the plan's result. There
 * is a value for each op. */
TK_API tk_status tk_row_reducer_next(tk_context *cx, tk_row_reducer *reducer, tk_value *coordinates,
                                     tk_value *values, bool *found);
TK_API void tk_row_reducer_free(tk_context *cx, tk_row_reducer *reducer);

/* One row of each key, in the order of the stream. Add a chunk, take rows until none is found, and
 * so on; after the last chunk, end it and take the rest. */
typedef struct tk_dedup tk_dedup;

typedef struct tk_dedup_options {
  int width;
  const int *key; /* These positions in a row must outlast the object. */
  int key_width;
  int64_t window; /* It is 0 for the whole stream. */
  bool keep_last; /* It does not go with a window. */
  /* Unless `within` is NULL, a row is dropped only if its time is less than that from the time of
   * its key's last kept row. It is a number above 0, and goes with neither of the two above. */
  tk_value within;
  int time; /* It is the position in a row of a number, or of ISO text, which counts seconds. */
  tk_workers *workers; /* It may be NULL. They help with long chunks. */
} tk_dedup_options;

TK_API tk_status tk_dedup_new(tk_context *cx, const tk_dedup_options *options, tk_dedup **dedup);
/* The chunk has the options' width, and must last until tk_dedup_next finds no more rows.
 * It takes long chunks. */
TK_API tk_status tk_dedup_add_chunk(tk_context *cx, tk_dedup *dedup, const tk_chunk *chunk,
                                    tk_place *place);
TK_API tk_status tk_dedup_end(tk_context *cx, tk_dedup *dedup);
/* *position is the row's place in the stream, from 1; or 0 if none is found. */
TK_API tk_status tk_dedup_next(tk_context *cx, tk_dedup *dedup, tk_value *row, int64_t *position);
TK_API void tk_dedup_free(tk_context *cx, tk_dedup *dedup);

/* Numbered rows, to be read again: all of them, or those with a key. */
typedef struct tk_row_store tk_row_store;

TK_API tk_status tk_row_store_new(tk_context *cx, int width, tk_row_store **store);
/* `number` is above 0. Rows are not added after the first rewind. */
TK_API tk_status tk_row_store_add(tk_context *cx, tk_row_store *store, const tk_value *row,
                                  int64_t number);
TK_API uint64_t tk_row_store_bytes(const tk_row_store *store);
/* Moves the rows, and those to come, to a temporary file. If the host refuses with TK_MEMORY_LIMIT,
 * the store is as it was. */
TK_API tk_status tk_row_store_spill(tk_context *cx, tk_row_store *store);
TK_API void tk_row_store_rewind(tk_row_store *store);
/* *number is 0 if no row is left. */
TK_API tk_status tk_row_store_next(tk_context *cx, tk_row_store *store, tk_value *row,
                                   int64_t *number);
/* To make the index: clear it, rewind, and file each row under its key as it is read. */
TK_API void tk_row_store_clear_index(tk_context *cx, tk_row_store *store);
TK_API tk_status tk_row_store_file(tk_context *cx, tk_row_store *store, uint64_t key_hash);
/* Starts at the rows filed under this hash, in their order. */
TK_API tk_status tk_row_store_find(tk_context *cx, tk_row_store *store, uint64_t key_hash);
TK_API void tk_row_store_free(tk_context *cx, tk_row_store *store);

/* Extends the hash of a key so far (the context's seed at first) by one more value. Values that
 * compare equal hash alike. */
TK_API uint64_t tk_hash_value(uint64_t hash, tk_value value);

#endif
