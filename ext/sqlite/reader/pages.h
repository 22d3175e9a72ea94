/* The page reader: reads an ordinary table from the bytes of its database file, as
 * sqlite.org/fileformat2.html lays them out, and so skips SQLite's bytecode.
 *
 * A table is a B-tree. Its *leaves* hold one *cell* for each row: the size of the row's *record*,
 * its rowid, and the record itself, or the start of one that goes on in *overflow* pages. A record
 * has a header with the *serial type* of each *field*, and then the fields. Nothing in the file is
 * trusted. */
#ifndef TSQL_PAGES_H
#define TSQL_PAGES_H

#include "reader.h"

/* scan_program.c */

typedef struct tsql_scan_field {
  int field;    /* It is a position in a record, or TSQL_ROWID. */
  bool is_real; /* A whole REAL is stored as an integer. */
} tsql_scan_field;

/* This is what SQLite's own program for a statement does, if that is a bare scan of one table. */
typedef struct tsql_scan_program {
  uint32_t root_page; /* It is 0 for any other program. */
  int database;       /* This is its number in PRAGMA database_list. */
  int width;
  tsql_scan_field *results;
} tsql_scan_program;

/* Start *scan as {0}, and free its results with tk_delete. */
tk_status tsql_explain_scan(tk_context *cx, sqlite3_stmt *statement, tsql_scan_program *scan);

/* page_file.c */

/* We use the connection's own handle, since opening the file again would drop its locks. */
typedef struct tsql_page_file {
  tsql_read_transaction transaction;
  sqlite3_file *handle;
  bool has_stock_vfs; /* Any other gets reads of exactly one page, as from SQLite's pager. */
  size_t page_size;
  uint32_t page_count;
  uint32_t pages_read; /* A walk that reads more pages than the file has is in a circle. */
} tsql_page_file;

/* Call it while a statement holds a read transaction. Unless the bytes on disk are sure to be what
 * that transaction sees, *obstacle says why not. Start *file as {0}, and close it in any case. */
tk_status tsql_page_file_open(tk_context *cx, int database, tsql_page_file *file,
                              const char **obstacle);
/* Reads `count` pages with consecutive numbers. */
tk_status tsql_read_pages(tk_context *cx, tsql_page_file *file, uint32_t first, size_t count,
                          uint8_t *to);
/* Points at a page where SQLite has mapped it, or sets NULL. No write may come before it is given
 * back with tsql_unmap_page. */
tk_status tsql_map_page(tk_context *cx, tsql_page_file *file, uint32_t number,
                        const uint8_t **page);
void tsql_unmap_page(const tsql_page_file *file, uint32_t number, const uint8_t *page);
void tsql_page_file_close(tsql_page_file *file);
tk_status tsql_fail_corrupt(tk_context *cx);

static inline uint32_t tsql_big_endian_16(const uint8_t *bytes) {
  return (uint32_t)bytes[0] << 8 | bytes[1];
}

static inline uint32_t tsql_big_endian_32(const uint8_t *bytes) {
  return __builtin_bswap32(*(const tk_u32 *)bytes);
}

/* wal_index.c */

/* Gives true only if the file behind `handle` is what its connection's read transaction sees. The
 * connection must be in WAL mode, and its locking_mode must be NORMAL. */
bool tsql_wal_is_checkpointed(sqlite3_file *handle);

/* btree.c */

enum {
  TSQL_INTERIOR_PAGE = 5,
  TSQL_LEAF_PAGE = 13,
  TSQL_CELL_COUNT_AT = 3,
  TSQL_DEEPEST_TREE = 20 /* SQLite has the same limit. */
};

/* Finds a table's leaves, in the order of their rowids. Start it as {0}. */
typedef struct tsql_tree_walk {
  int height; /* It counts the levels of interior pages. */
  struct tsql_tree_level {
    uint8_t *page;
    uint32_t next_child;
  } levels[TSQL_DEEPEST_TREE];
  uint32_t next_leaf; /* It is 0 after the last. */
} tsql_tree_walk;

tk_status tsql_walk_start(tk_context *cx, tsql_page_file *file, uint32_t root,
                          tsql_tree_walk *walk);
tk_status tsql_walk_advance(tk_context *cx, tsql_page_file *file, tsql_tree_walk *walk);
void tsql_walk_free(tk_context *cx, tsql_tree_walk *walk);

/* leaves.c only computes, which any thread may do. */

/* A layout says which values of a row are decoded, and into which columns. */
typedef struct tsql_row_layout {
  size_t page_size, length_limit;
  int width;
  tsql_scan_field *columns; /* They ascend by field, so any rowid is first. */
} tsql_row_layout;

typedef struct tsql_cell {
  int64_t rowid;
  uint64_t record_size;
  const uint8_t *record;
  size_t local_size; /* The leaf has so many of its bytes. A page number follows if not all. */
} tsql_cell;

/* A row is hard if its fields are not all in its leaf, or it is in any other way in doubt. */
typedef struct tsql_hard_row {
  uint32_t row;
  uint16_t leaf, cell;
} tsql_hard_row;

/* These leaves are decoded into one chunk. That takes more than one turn if they hold
 * more rows than the chunk. */
typedef struct tsql_leaves {
  const uint8_t **pages;
  size_t count;
  size_t next_leaf, next_cell;
  bool damaged;

  tk_chunk chunk; /* Its count may be 0, and its columns' `type` is not set. */
  size_t room;
  tsql_hard_row *hard_rows; /* Their values are still to be set. */
  size_t hard_count;
} tsql_leaves;

/* Gives the column without its first `row` rows, and without its `type`. */
static inline tk_column tsql_column_from(const tk_column *column, size_t row) {
  return (tk_column){
      .types = column->types + row, .data = column->data + row, .sizes = column->sizes + row};
}

/* Decodes the next rows, up to any damage. */
void tsql_decode_leaves(const tsql_row_layout *layout, tsql_leaves *leaves);
/* The row must not be hard, unless it has been completed. */
int64_t tsql_rowid_of(const tsql_row_layout *layout, const tsql_leaves *leaves, size_t row);
/* Gives false if the cell is damaged. */
bool tsql_find_cell(const tsql_row_layout *layout, const uint8_t *leaf, size_t index,
                    tsql_cell *cell);
/* Counts the record's bytes that hold its header and the layout's fields, at most all of them. */
uint64_t tsql_record_extent(const tsql_row_layout *layout, const tsql_cell *cell);

/* A field is read with the bytes before it, so a copied record starts this far into its memory. */
enum { TSQL_RECORD_LEAD = 8 };

/* Sets a row of the chunk from the first `size` bytes of the cell's record, which have been copied
 * to memory + TSQL_RECORD_LEAD. Gives the number of columns set, which is less than all if ADD
 * COLUMN left the record short; or -1 if it is damaged. */
int tsql_decode_record(const tsql_row_layout *layout, const tsql_cell *cell, const uint8_t *memory,
                       size_t size, const tk_chunk *chunk, size_t row);

/* page_scan.c */

/* This scan may use pages, and keeps the statement that it stands in for. */
typedef struct tsql_page_scan {
  tk_context *cx;
  tsql_rows rows; /* It is stepped, and held to the end so that the read transaction lasts. */
  bool is_empty;
  tsql_scan_program program;
  sqlite3_stmt *poll;
  sqlite3_stmt *first_rowid; /* Only a lazy scan has it. */
  tsql_page_file file;
  tsql_row_layout layout;
  int *decoded_column; /* It has an entry for each picked column. */
  int *result_column;  /* It gives each decoded column's place in the statement, or -1. */
} tsql_page_scan;

/* *obstacle is NULL if pages may be read, and otherwise says why not. Close it in any case. */
tk_status tsql_page_scan_open(tk_context *cx, const tsql_source *source, bool lazy,
                              tsql_page_scan *scan, const char **obstacle);
/* Gives a progress handler or an interrupt its chance to stop the scan. */
tk_status tsql_page_scan_poll(const tsql_page_scan *scan);
/* Call it whenever the application may have run. Unless the file is *unchanged, the rest of the
 * rows are for the SQL reader. */
tk_status tsql_page_scan_resume(const tsql_page_scan *scan, bool has_begun, bool *unchanged);
void tsql_page_scan_close(tsql_page_scan *scan);

/* hard_rows.c */

/* Completes the rows that a leaf alone cannot give. Start it as {.scan = …}. */
typedef struct tsql_row_completer {
  tsql_page_scan *scan;
  int64_t statement_row; /* The statement is at this row, counted from 0. */
  tsql_kept_value *defaults;
  int first_default; /* The defaults of the columns from here on are known. */
  uint8_t *overflow_page;
  uint8_t *records; /* These are copies, for the rows since `used` was last set to 0. */
  size_t used, room;
} tsql_row_completer;

/* Sets the values of a hard row, which is at `position` in the table. If its text would not fit
 * beside that of the rows before, nothing is done and *done is false: set `used` to 0 once those
 * have been given. */
tk_status tsql_complete_row(tsql_row_completer *completer, const tsql_leaves *leaves,
                            tsql_hard_row hard, int64_t position, bool *done);
void tsql_row_completer_free(tsql_row_completer *completer);

/* page_reader.c */

typedef struct tsql_page_reader tsql_page_reader;

/* *opened is NULL if the source is for the SQL reader. Close it even if this fails. */
tk_status tsql_page_reader_open(const tsql_reader *reader, tsql_page_reader **opened);
/* Unless the file is *unchanged, the SQL reader must go on from *progress. */
tk_status tsql_page_reader_resume(const tsql_page_reader *pages, bool *unchanged,
                                  tsql_progress *progress);
tk_status tsql_page_reader_read(tsql_page_reader *pages, bool *ended);
void tsql_page_reader_close(tsql_page_reader *pages);

#endif
