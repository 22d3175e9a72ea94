/* A fit's stored bytes, as docs/fit-format.md describes them.
 *
 * No byte is trusted. Opening a column proves, in constant time, that each of its sections lies
 * within the fit. What the sections hold is checked when it is used. */
#ifndef TK_STORED_H
#define TK_STORED_H

#include "../base/written.h"
#include "categories.h"
#include "versions.h"

#define TK_STORED __attribute__((packed, may_alias))

typedef struct tk_kind tk_kind;

typedef struct TK_STORED tk_fit_header {
  char signature[TK_SIGNATURE_SIZE];
  uint8_t version;
  uint8_t needs_record; /* It is 1 if the inputs may not be given by position. */
  uint8_t reserved[2];
  uint32_t size, columns, width;
  uint32_t sparse; /* 0 or 1 */
  uint64_t rows;
} tk_fit_header;

typedef struct TK_STORED tk_column_record {
  uint8_t kind;
  uint8_t variant;     /* It is 1 for integer boundaries, norm=l2, and scale=1, or else nocase. */
  uint8_t has_writing; /* A tk_writing then ends the parameters. */
  uint8_t reserved;
  uint32_t offset, width;
  uint32_t body; /* where its sections start */
  uint32_t name_size, markers_size, text_size;
  uint32_t entries; /* positions, boundaries or words */
  uint32_t slots;
  uint32_t buckets; /* of hashes */
  uint64_t seed;    /* of the index */
  uint64_t count;   /* rows with a value */
  /* A record of version 1 ends before these two. */
  uint32_t parameters_size, item_size;
} tk_column_record;

/* A short word is in its slot, so that finding it costs one cache miss. */
typedef struct TK_STORED tk_word_slot {
  uint64_t head; /* the first 8 bytes, or a long word's hash */
  uint32_t tail; /* 3 more bytes, then the size */
  uint32_t id;   /* plus 1; 0 if the slot is empty */
} tk_word_slot;

/* Where a column's sections start in the fit. The name is at record->body. */
typedef struct tk_column_layout {
  uint64_t markers, slots, entries, ends, text, parameters, item, end;
} tk_column_layout;

tk_column_layout tk_lay_out_column(const tk_column_record *record, const tk_kind *kind,
                                   const tk_fit_rules *rules);

/* A view of a stored fit. */
typedef struct tk_fit {
  const tk_fit_header *header; /* it starts the bytes */
  const tk_fit_rules *rules;
  size_t record_size;
} tk_fit;

/* A view of a stored column. */
typedef struct tk_fit_column {
  const tk_column_record *record;
  const tk_kind *kind;
  const tk_fit_rules *rules;
  tk_case_rule case_rule;
  tk_text name;
  tk_text markers; /* each ends with a zero byte */
  const tk_writing *writing;
  const tk_word_slot *slots;
  const void *entries;
  const tk_u32 *ends;
  const char *text;
  /* The kind's own bytes, at least its parameters_size of them. For version 1 they are zeros. */
  tk_text parameters;
  tk_text item; /* of the spec; empty for version 1 */
} tk_fit_column;

#define TK_IN_COLUMN(cx, status, name) TK_AT(cx, status, "column %s", tk_quote_text(name).text)
#define TK_FAIL_DAMAGED_FIT(cx, part) TK_FAIL(cx, "the fit is damaged: bad " part)

/* stored.c */

tk_status tk_fit_open(tk_context *cx, tk_text bytes, tk_fit *fit);
/* `position` is below the header's columns. */
tk_status tk_fit_open_column(tk_context *cx, tk_fit fit, size_t position, tk_fit_column *column);
/* By its exact name. */
tk_status tk_fit_find_column(tk_context *cx, tk_fit fit, tk_text name, tk_fit_column *column);
/* Appends the spec. It is an error for version 1, which has none. */
tk_status tk_fit_append_spec(tk_context *cx, tk_text bytes, tk_buffer *out);

/* index.c */

/* The hash that places a category in a bucket. */
uint64_t tk_category_hash(tk_text category);
/* `id` is below the column's entries. */
tk_status tk_column_word(tk_context *cx, const tk_fit_column *column, size_t id, tk_text *word);
/* *id is -1 if the column does not have the word, which is not empty. */
tk_status tk_column_find_word(tk_context *cx, const tk_fit_column *column, tk_text word,
                              int64_t *id);
/* Fills the zeroed slots of a column of `fit` whose words are written, and sets its seed. */
tk_status tk_index_words(tk_context *cx, char *fit, tk_column_layout at, tk_column_record *record);

#endif
