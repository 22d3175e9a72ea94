/* Decodes the cells of leaf pages into a chunk.
 *
 * It goes one field at a time through a block of rows, so each loop is short and its branches are
 * predictable. The width of an integer is not, so that is looked up and never branched on. A row
 * that is in any way unusual is only noted here, for the caller's thread to complete. */
#include "pages.h"

enum { LEAF_HEADER_SIZE = 8, ROWS_IN_BLOCK = 256, LONGEST_VARINT = 9 };
enum { SERIAL_REAL = 7, FIRST_SERIAL_BYTES = 12 };

/* This reads the serial types below FIRST_SERIAL_BYTES. From the eight bytes that end with it, a
 * number is ((bits & mask) ^ sign) - bias, which extends its sign and also gives the constants 0
 * and 1. The reserved 10 and 11 have a size that no record can hold. */
#define SERIAL_WIDTHS(F) 0, F(8), F(16), F(24), F(32), F(48), F(64), F(64)
#define SERIAL_MASK(bits) (UINT64_MAX >> (64 - (bits)))
#define SERIAL_SIGN(bits) (UINT64_C(1) << ((bits)-1))
static const struct {
  uint32_t size[FIRST_SERIAL_BYTES];
  uint64_t mask[FIRST_SERIAL_BYTES], sign[FIRST_SERIAL_BYTES], bias[FIRST_SERIAL_BYTES];
  uint8_t type[FIRST_SERIAL_BYTES];
} serial_numbers = {.size = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0, INT32_MAX, INT32_MAX},
                    .mask = {SERIAL_WIDTHS(SERIAL_MASK)},
                    .sign = {SERIAL_WIDTHS(SERIAL_SIGN), 0, 1},
                    .bias = {SERIAL_WIDTHS(SERIAL_SIGN)},
                    .type = {TK_NULL, TK_INTEGER, TK_INTEGER, TK_INTEGER, TK_INTEGER, TK_INTEGER,
                             TK_INTEGER, TK_REAL, TK_INTEGER, TK_INTEGER}};

/* Where a record's next field is, as offsets. All zeros marks a record that was given up. */
typedef struct record_cursor {
  uint32_t header, header_end;
  uint32_t body, end; /* These bound the fields that are at hand. */
} record_cursor;

/* Gives the offset after the varint at `at`, or 0 if it does not end before `end`. */
static size_t read_long_varint(const uint8_t *bytes, size_t at, size_t end, uint64_t *value) {
  *value = 0;
  for (int size = 1; at < end; size++) {
    uint8_t byte = bytes[at++];
    *value = size == LONGEST_VARINT ? *value << 8 | byte : *value << 7 | (byte & 0x7f);
    if (size == LONGEST_VARINT || byte < 0x80)
      return at;
  }
  return 0;
}

TK_INLINE size_t read_varint(const uint8_t *bytes, size_t at, size_t end, uint64_t *value) {
  if (__builtin_expect(at < end && bytes[at] < 0x80, 1)) {
    *value = bytes[at];
    return at + 1;
  }
  uint64_t long_value; /* It is apart, so that the caller's can stay in a register. */
  at = read_long_varint(bytes, at, end, &long_value);
  *value = long_value;
  return at;
}

/* The file format has this rule for how much of a record stays in its leaf. */
static size_t local_record_size(size_t page_size, uint64_t record_size) {
  size_t most = page_size - 35, least = (page_size - 12) * 32 / 255 - 23;
  if (record_size <= most)
    return (size_t)record_size;
  size_t size = least + (size_t)((record_size - least) % (page_size - 4));
  return size <= most ? size : least;
}

TK_INLINE size_t cell_offset(const uint8_t *leaf, size_t index) {
  return tsql_big_endian_16(leaf + LEAF_HEADER_SIZE + 2 * index);
}

bool tsql_find_cell(const tsql_row_layout *layout, const uint8_t *leaf, size_t index,
                    tsql_cell *cell) {
  size_t end = layout->page_size, at = cell_offset(leaf, index);
  uint64_t rowid;
  if (at < LEAF_HEADER_SIZE || !(at = read_varint(leaf, at, end, &cell->record_size)) ||
      !(at = read_varint(leaf, at, end, &rowid)))
    return false;
  cell->rowid = (int64_t)rowid;
  cell->record = leaf + at;
  cell->local_size = local_record_size(end, cell->record_size);
  return at + cell->local_size + (cell->local_size < cell->record_size ? 4 : 0) <= end;
}

static record_cursor start_record(const uint8_t *bytes, size_t start, size_t size) {
  uint64_t header_size;
  size_t header = read_varint(bytes, start, start + size, &header_size);
  if (!header || header_size > size || start + header_size < header)
    return (record_cursor){0};
  uint32_t body = (uint32_t)(start + header_size);
  return (record_cursor){(uint32_t)header, body, body, (uint32_t)(start + size)};
}

/* Moves past a field. False if the header has no more, or the field is not all at hand. */
TK_INLINE bool take_field(const uint8_t *bytes, record_cursor *cursor, uint64_t *serial) {
  size_t header = read_varint(bytes, cursor->header, cursor->header_end, serial);
  if (!header)
    return false;
  uint64_t end =
      (uint64_t)cursor->body + (*serial < FIRST_SERIAL_BYTES ? serial_numbers.size[*serial]
                                                             : (*serial - FIRST_SERIAL_BYTES) / 2);
  if (end > cursor->end)
    return false;
  cursor->header = (uint32_t)header;
  cursor->body = (uint32_t)end;
  return true;
}

/* Stores the field that ends at `end`. At least eight bytes come before that. */
TK_INLINE void store_field(const uint8_t *end, uint64_t serial, bool is_real, tk_column column,
                           size_t row) {
  if (serial >= FIRST_SERIAL_BYTES) {
    uint32_t size = (uint32_t)((serial - FIRST_SERIAL_BYTES) / 2);
    column.data[row].bytes = (const char *)end - size;
    column.sizes[row] = size;
    column.types[row] = serial & 1 ? TK_STRING : TK_BLOB;
    return;
  }
  uint64_t bits = __builtin_bswap64(*(const tk_u64 *)(end - 8));
  tk_datum datum = {(int64_t)bits};
  uint8_t type = TK_REAL;
  if (serial != SERIAL_REAL) {
    datum.integer = (int64_t)(((bits & serial_numbers.mask[serial]) ^ serial_numbers.sign[serial]) -
                              serial_numbers.bias[serial]);
    type = serial_numbers.type[serial];
    if (is_real && type == TK_INTEGER) {
      datum.real = (double)datum.integer;
      type = TK_REAL;
    }
  } else if (__builtin_expect(isnan(datum.real), 0)) { /* SQLite reads a NaN as NULL. */
    datum.integer = 0;
    type = TK_NULL;
  }
  column.data[row] = datum;
  column.types[row] = type;
}

static bool wants_rowid(const tsql_row_layout *layout) {
  return layout->columns[0].field == TSQL_ROWID;
}

/* Starts the commonest kind of record: one whose size takes a byte, and so is all in its leaf. */
TK_INLINE bool start_small_record(const uint8_t *leaf, size_t page_size, size_t at,
                                  record_cursor *cursor) {
  if (at - LEAF_HEADER_SIZE > page_size - LEAF_HEADER_SIZE - 10 || leaf[at] >= 0x80)
    return false;
  uint64_t last_bytes = ~*(const tk_u64 *)(leaf + at + 1) & UINT64_C(0x8080808080808080);
  if (!last_bytes)
    return false;
  size_t start = at + 2 + (size_t)__builtin_ctzll(last_bytes) / 8; /* It follows the rowid. */
  size_t size = leaf[at], header_size = leaf[start];
  *cursor = (record_cursor){(uint32_t)(start + 1), (uint32_t)(start + header_size),
                            (uint32_t)(start + header_size), (uint32_t)(start + size)};
  return header_size - 1 < size && start + size <= page_size;
}

/* Rows of one leaf that are decoded together. */
typedef struct row_block {
  const uint8_t *leaf, *next_leaf;
  size_t first_cell, count;
  record_cursor cursors[ROWS_IN_BLOCK];
} row_block;

static record_cursor start_any_record(const tsql_row_layout *layout, const uint8_t *leaf,
                                      size_t index) {
  tsql_cell cell;
  if (!tsql_find_cell(layout, leaf, index, &cell) || cell.record_size > layout->length_limit)
    return (record_cursor){0};
  return start_record(leaf, (size_t)(cell.record - leaf), cell.local_size);
}

/* Meanwhile the next leaf is fetched, since the processor does not look beyond a page. */
static void start_block(const tsql_row_layout *layout, row_block *restrict block) {
  enum { CACHE_LINE = 64 };
  const uint8_t *leaf = block->leaf, *next_leaf = block->next_leaf;
  size_t page_size = layout->page_size, first = block->first_cell;
  for (size_t i = 0, count = block->count; i < count; i++) {
    __builtin_prefetch(next_leaf + ((first + i) * CACHE_LINE / 2 & (page_size - 1)));
    if (!start_small_record(leaf, page_size, cell_offset(leaf, first + i), &block->cursors[i]))
      block->cursors[i] = start_any_record(layout, leaf, first + i);
  }
}

static void decode_rowids(size_t page_size, const row_block *block, tk_column column, size_t row) {
  const uint8_t *leaf = block->leaf;
  memset(column.types + row, TK_INTEGER, block->count);
  for (size_t i = 0; i < block->count; i++) {
    uint64_t record_size, rowid;
    size_t at =
        read_varint(leaf, cell_offset(leaf, block->first_cell + i), page_size, &record_size);
    read_varint(leaf, at, page_size, &rowid);
    column.data[row + i].integer = (int64_t)rowid;
  }
}

static void skip_field(row_block *restrict block) {
  const uint8_t *leaf = block->leaf;
  uint64_t serial;
  for (record_cursor *cursor = block->cursors, *end = cursor + block->count; cursor < end; cursor++)
    if (!take_field(leaf, cursor, &serial))
      *cursor = (record_cursor){0};
}

/* Decodes a field for as long as it is a number or NULL that is at hand, and gives for how many
 * rows. This loop is shorter than the one for any field. */
TK_INLINE size_t decode_numbers(row_block *restrict block, bool is_real, tk_column column) {
  const uint8_t *leaf = block->leaf;
  size_t i = 0, count = block->count;
  for (record_cursor *cursor = block->cursors; i < count; cursor++, i++) {
    uint32_t header = cursor->header;
    if (header >= cursor->header_end || leaf[header] >= FIRST_SERIAL_BYTES)
      break;
    uint64_t serial = leaf[header];
    uint32_t end = cursor->body + serial_numbers.size[serial]; /* It cannot wrap in a page. */
    if (end > cursor->end)
      break;
    cursor->header = header + 1;
    cursor->body = end;
    store_field(leaf + end, serial, is_real, column, i);
  }
  return i;
}

/* `column` starts at the block's first row. */
TK_INLINE void decode_field(row_block *restrict block, bool is_real, tk_column column) {
  const uint8_t *leaf = block->leaf;
  uint64_t serial;
  for (size_t i = decode_numbers(block, is_real, column), count = block->count; i < count; i++) {
    record_cursor *cursor = &block->cursors[i];
    if (take_field(leaf, cursor, &serial))
      store_field(leaf + cursor->body, serial, is_real, column, i);
    else
      *cursor = (record_cursor){0};
  }
}

/* As in SQLite, a record whose header has been read to its end must end with its last field. */
static void note_hard_rows(const row_block *block, tsql_leaves *leaves) {
  for (size_t i = 0, count = block->count; i < count; i++) {
    const record_cursor *cursor = &block->cursors[i];
    if (cursor->end == 0 || (cursor->body != cursor->end && cursor->header == cursor->header_end))
      leaves->hard_rows[leaves->hard_count++] =
          (tsql_hard_row){(uint32_t)(leaves->chunk.count + i), (uint16_t)leaves->next_leaf,
                          (uint16_t)(block->first_cell + i)};
  }
}

static void decode_block(const tsql_row_layout *layout, row_block *block, tsql_leaves *leaves) {
  const tk_column *columns = leaves->chunk.columns;
  size_t row = leaves->chunk.count;
  start_block(layout, block);
  if (wants_rowid(layout))
    decode_rowids(layout->page_size, block, columns[0], row);
  for (int column = wants_rowid(layout), field = 0; column < layout->width; field++) {
    if (field < layout->columns[column].field)
      skip_field(block);
    else if (layout->columns[column].is_real)
      decode_field(block, true, tsql_column_from(&columns[column++], row));
    else
      decode_field(block, false, tsql_column_from(&columns[column++], row));
  }
  note_hard_rows(block, leaves);
}

void tsql_decode_leaves(const tsql_row_layout *layout, tsql_leaves *leaves) {
  row_block block;
  leaves->chunk.count = leaves->hard_count = 0;
  while (leaves->next_leaf < leaves->count && leaves->chunk.count < leaves->room) {
    block.leaf = leaves->pages[leaves->next_leaf];
    block.next_leaf = leaves->pages[tk_min_size(leaves->next_leaf + 1, leaves->count - 1)];
    size_t cells = tsql_big_endian_16(block.leaf + TSQL_CELL_COUNT_AT);
    leaves->damaged = block.leaf[0] != TSQL_LEAF_PAGE || cells <= leaves->next_cell ||
                      LEAF_HEADER_SIZE + 2 * cells > layout->page_size;
    if (leaves->damaged)
      return;
    block.first_cell = leaves->next_cell;
    block.count = tk_min_size(tk_min_size(cells - block.first_cell, ROWS_IN_BLOCK),
                              leaves->room - leaves->chunk.count);
    decode_block(layout, &block, leaves);
    leaves->chunk.count += block.count;
    leaves->next_cell += block.count;
    if (leaves->next_cell == cells) {
      leaves->next_leaf++;
      leaves->next_cell = 0;
    }
  }
}

int64_t tsql_rowid_of(const tsql_row_layout *layout, const tsql_leaves *leaves, size_t row) {
  size_t leaf = leaves->next_leaf, index = leaves->next_cell, back = leaves->chunk.count - row;
  assert(row < leaves->chunk.count);
  while (index < back)
    index += tsql_big_endian_16(leaves->pages[--leaf] + TSQL_CELL_COUNT_AT);
  tsql_cell cell = {0};
  tsql_find_cell(layout, leaves->pages[leaf], index - back, &cell);
  return cell.rowid;
}

uint64_t tsql_record_extent(const tsql_row_layout *layout, const tsql_cell *cell) {
  record_cursor cursor = start_record(cell->record, 0, cell->local_size);
  uint64_t serial;
  if (cursor.end == 0 || cell->record_size > INT32_MAX)
    return cell->record_size;
  cursor.end = (uint32_t)cell->record_size; /* Only the header is read, and that is at hand. */
  for (int field = 0; field <= layout->columns[layout->width - 1].field; field++)
    if (!take_field(cell->record, &cursor, &serial))
      return cell->record_size;
  return cursor.body;
}

int tsql_decode_record(const tsql_row_layout *layout, const tsql_cell *cell, const uint8_t *memory,
                       size_t size, const tk_chunk *chunk, size_t row) {
  record_cursor cursor = start_record(memory, TSQL_RECORD_LEAD, size);
  int column = wants_rowid(layout);
  if (cursor.end == 0)
    return -1;
  for (int field = 0; column < layout->width && cursor.header < cursor.header_end; field++) {
    uint64_t serial;
    if (!take_field(memory, &cursor, &serial))
      return -1;
    if (field == layout->columns[column].field) {
      store_field(memory + cursor.body, serial, layout->columns[column].is_real,
                  chunk->columns[column], row);
      column++;
    }
  }
  bool ends_early =
      cursor.header == cursor.header_end && cursor.body - TSQL_RECORD_LEAD != cell->record_size;
  return ends_early ? -1 : column;
}
