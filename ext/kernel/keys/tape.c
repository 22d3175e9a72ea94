/* A tape is in memory until that would pass the limit, and in a temporary file from then on. */
#include "tape.h"

enum { LEAST_ALLOWANCE = 32 * 1024, LEAST_OVERDRAFT = 512 * 1024, CROWDED_ALLOWANCE = 2048 };

/* Each thing that can spill may go past the limit in order to work, but a fit can have a thousand
 * of them. So together they may pass it only so far, and this is what `used` leaves of that. */
static size_t overdraft_left(const tk_context *cx, size_t used) {
  size_t most = tk_add_sizes(cx->memory_limit, cx->memory_limit / 4 + LEAST_OVERDRAFT);
  return most - tk_min_size(used, most);
}

bool tk_memory_is_crowded(const tk_context *cx) {
  return overdraft_left(cx, cx->memory_used) == 0;
}

size_t tk_memory_allowance(const tk_context *cx, size_t held) {
  assert(held <= cx->memory_used);
  size_t others = tk_min_size(cx->memory_used - held, cx->memory_limit);
  size_t least = tk_max_size(cx->memory_limit / 8, LEAST_ALLOWANCE);
  least = tk_min_size(least, overdraft_left(cx, cx->memory_used - held) + CROWDED_ALLOWANCE);
  return tk_min_size(tk_max_size(cx->memory_limit - others, least), TK_MAX_ALLOCATION);
}

tk_status tk_tape_flush(tk_context *cx, tk_tape *tape) {
  if (!tape->file)
    TK_TRY(cx->host->open_file(cx, &tape->file));
  for (size_t at = 0; at < tape->tail.size; at += TK_TAPE_BLOCK) {
    size_t size = tk_min_size(TK_TAPE_BLOCK, tape->tail.size - at);
    TK_TRY(tk_tick(cx, size));
    TK_TRY(cx->host->write_file(cx, tape->file, (char *)tape->tail.data + at, size,
                                tape->written + at));
  }
  tape->written += tape->tail.size;
  tape->tail.size = 0;
  if (tape->tail.capacity == TK_TAPE_BLOCK)
    return TK_OK;
  return tk_array_set_capacity(cx, &tape->tail, TK_TAPE_BLOCK);
}

tk_status tk_tape_grow(tk_context *cx, tk_tape *tape, size_t size) {
  tk_array *tail = &tape->tail;
  size_t allowed = tape->file ? 0 : tk_memory_allowance(cx, tail->capacity);
  if (tail->size + size > allowed && tail->size > 0)
    TK_TRY(tk_tape_flush(cx, tape));
  if (tail->size + size <= tail->capacity)
    return TK_OK;
  /* Never all that is allowed at once, so that others can still grow. */
  size_t doubled =
      tk_min_size(tk_max_size(2 * tail->capacity, 256), (tail->capacity + allowed) / 2);
  return tk_array_set_capacity(cx, tail, tk_max_size(tail->size + size, doubled));
}

void tk_tape_clear(tk_context *cx, tk_tape *tape) {
  if (tape->file)
    cx->host->close_file(tape->file);
  tape->file = NULL;
  tape->written = 0;
  tape->tail.size = 0;
}

void tk_tape_free(tk_context *cx, tk_tape *tape) {
  tk_tape_clear(cx, tape);
  tk_array_free(cx, &tape->tail);
}

tk_status tk_tape_read_block(tk_context *cx, const tk_tape *tape, tk_tape_reader *reader,
                             size_t size, const char **bytes) {
  assert(tape->file && reader->at <= tape->written);
  size = tk_max_size(size, reader->block);
  if (size > tape->written - reader->at)
    size = (size_t)(tape->written - reader->at);
  reader->window.size = 0;
  if (size > reader->window.capacity)
    TK_TRY(tk_array_set_capacity(cx, &reader->window, size));
  for (size_t at = 0; at < size; at += TK_TAPE_BLOCK) {
    size_t part = tk_min_size(TK_TAPE_BLOCK, size - at);
    TK_TRY(tk_tick(cx, part + 1024));
    TK_TRY(cx->host->read_file(cx, tape->file, (char *)reader->window.data + at, part,
                               reader->at + at));
  }
  reader->window_at = reader->at;
  reader->window.size = size;
  *bytes = reader->window.data;
  return TK_OK;
}
