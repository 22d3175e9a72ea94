/* Completes the rows that a leaf alone cannot give, on the caller's thread.
 *
 * A record that overflows is put together from its pages. For the rest SQLite knows best, so the
 * scan's statement is stepped on to the row: for the default of a column that was added later,
 * whose text in EXPLAIN is not exact, and for a record that is huge or past the length limit. The
 * statement only moves forward, so at worst that adds one scan. */
#include "pages.h"

enum { LARGEST_COPIED_RECORD = 1 << 20, RECORDS_SHARE_OF_BUDGET = 16, NEXT_PAGE_SIZE = 4 };

static tk_status step_to_row(tsql_row_completer *completer, int64_t position) {
  tsql_page_scan *scan = completer->scan;
  assert(completer->statement_row <= position);
  for (; completer->statement_row < position; completer->statement_row++) {
    int code = sqlite3_step(scan->rows.statement);
    if (code != SQLITE_ROW)
      return code == SQLITE_DONE ? tsql_fail_corrupt(scan->cx) : tsql_check(scan->cx, code);
  }
  return TK_OK;
}

static tk_status read_statement_value(const tsql_page_scan *scan, int column, tk_value *value) {
  assert(scan->result_column[column] >= 0);
  return tsql_read_value(sqlite3_column_value(scan->rows.statement, scan->result_column[column]),
                         value);
}

/* The values last until the statement's next step, so no other hard row may join this one. */
static tk_status take_row_from_sql(tsql_row_completer *completer, const tk_chunk *chunk, size_t row,
                                   int64_t position) {
  const tsql_page_scan *scan = completer->scan;
  TK_TRY(step_to_row(completer, position));
  for (int column = scan->result_column[0] < 0; column < chunk->width; column++) {
    tk_value value;
    TK_TRY(read_statement_value(scan, column, &value));
    tk_column_set(&chunk->columns[column], row, value);
  }
  completer->used = SIZE_MAX;
  return TK_OK;
}

/* The record of the row at `position` ends before column `first`. */
static tk_status learn_defaults(tsql_row_completer *completer, int first, int64_t position) {
  const tsql_page_scan *scan = completer->scan;
  if (!completer->defaults) {
    completer->first_default = scan->layout.width;
    completer->defaults =
        tk_new(scan->cx, (size_t)scan->layout.width * sizeof *completer->defaults);
    if (!completer->defaults)
      return TK_NO_MEMORY;
  }
  while (completer->first_default > first) {
    tk_value value;
    TK_TRY(step_to_row(completer, position));
    TK_TRY(read_statement_value(scan, --completer->first_default, &value));
    TK_TRY(tsql_keep_value(&completer->defaults[completer->first_default], value));
  }
  return TK_OK;
}

/* Each overflow page starts with the number of the next. */
static tk_status copy_record(tsql_row_completer *completer, const tsql_cell *cell, size_t size,
                             uint8_t *to) {
  tk_context *cx = completer->scan->cx;
  tsql_page_file *file = &completer->scan->file;
  size_t copied = tk_min_size(size, cell->local_size);
  memcpy(to, cell->record, copied);
  for (const uint8_t *next = cell->record + cell->local_size; copied < size;
       next = completer->overflow_page) {
    if (!completer->overflow_page && !(completer->overflow_page = tk_new(cx, file->page_size)))
      return TK_NO_MEMORY;
    TK_TRY(tsql_read_pages(cx, file, tsql_big_endian_32(next), 1, completer->overflow_page));
    size_t part = tk_min_size(size - copied, file->page_size - NEXT_PAGE_SIZE);
    memcpy(to + copied, completer->overflow_page + NEXT_PAGE_SIZE, part);
    copied += part;
  }
  return TK_OK;
}

/* It grows only while it is empty, since the chunk points into it. */
static tk_status make_room_for_record(tsql_row_completer *completer, size_t size) {
  tk_context *cx = completer->scan->cx;
  size_t room =
      tk_min_size(16 * size + 2 * completer->room, tk_chunk_budget(cx) / RECORDS_SHARE_OF_BUDGET);
  room = tk_max_size(room, size);
  assert(completer->used == 0);
  if (room <= completer->room)
    return TK_OK;
  tk_delete(cx, completer->records);
  completer->records = tk_new(cx, room);
  completer->room = completer->records ? room : 0;
  return completer->records ? TK_OK : TK_NO_MEMORY;
}

tk_status tsql_complete_row(tsql_row_completer *completer, const tsql_leaves *leaves,
                            tsql_hard_row hard, int64_t position, bool *done) {
  tk_context *cx = completer->scan->cx;
  const tsql_row_layout *layout = &completer->scan->layout;
  const tk_chunk *chunk = &leaves->chunk;
  tsql_cell cell;
  if (!tsql_find_cell(layout, leaves->pages[hard.leaf], hard.cell, &cell))
    return tsql_fail_corrupt(cx);
  uint64_t extent = tsql_record_extent(layout, &cell);
  if (extent > LARGEST_COPIED_RECORD || cell.record_size > layout->length_limit) {
    *done = completer->used == 0;
    return *done ? take_row_from_sql(completer, chunk, hard.row, position) : TK_OK;
  }
  size_t size = (size_t)extent, needed = TSQL_RECORD_LEAD + size;
  if (completer->used == 0)
    TK_TRY(make_room_for_record(completer, needed));
  *done = tk_add_sizes(completer->used, needed) <= completer->room;
  if (!*done)
    return TK_OK;
  uint8_t *memory = completer->records + completer->used;
  completer->used += needed;
  TK_TRY(copy_record(completer, &cell, size, memory + TSQL_RECORD_LEAD));
  int column = tsql_decode_record(layout, &cell, memory, size, chunk, hard.row);
  if (column < 0)
    return tsql_fail_corrupt(cx);
  if (column < chunk->width)
    TK_TRY(learn_defaults(completer, column, position));
  for (; column < chunk->width; column++)
    tk_column_set(&chunk->columns[column], hard.row, completer->defaults[column].value);
  return TK_OK;
}

void tsql_row_completer_free(tsql_row_completer *completer) {
  const tsql_page_scan *scan = completer->scan;
  for (int column = 0; completer->defaults && column < scan->layout.width; column++)
    tsql_kept_value_free(&completer->defaults[column]);
  tk_delete(scan->cx, completer->defaults);
  tk_delete(scan->cx, completer->overflow_page);
  tk_delete(scan->cx, completer->records);
}
