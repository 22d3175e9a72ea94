/* A fit's stored bytes, as docs/fit-format.md describes them. */
#ifndef TK_STORED_H
#define TK_STORED_H

#include "../core/core.h"

/* The numbers are stored. */
typedef enum tk_kind {
  TK_KIND_NUMBER,
  TK_KIND_ZSCORE,
  TK_KIND_SCALE01,
  TK_KIND_BUCKETS,
  TK_KIND_VOCAB,
  TK_KIND_ONEHOT,
  TK_KIND_HASH,
  TK_KIND_TFIDF
} tk_kind;

/* Ends with NULL. */
const char *const *tk_kind_names(void);

/* Does it have an entry for each position of a number or a vector? */
static inline bool tk_kind_is_positional(tk_kind kind) {
  return kind <= TK_KIND_SCALE01;
}

static inline bool tk_kind_is_numeric(tk_kind kind) {
  return kind <= TK_KIND_BUCKETS;
}

/* Does it take a list of categories, and store only the positions that they set? */
static inline bool tk_kind_is_sparse(tk_kind kind) {
  return kind >= TK_KIND_ONEHOT;
}

static inline bool tk_kind_has_words(tk_kind kind) {
  return kind == TK_KIND_VOCAB || kind == TK_KIND_ONEHOT || kind == TK_KIND_TFIDF;
}

#define TK_STORED __attribute__((packed, may_alias))

/* The signature, the version and the reserved bytes. */
#define TK_FIT_START "TF\xf5\xff\1\0\0\0"
enum { TK_FIT_VERSION = 1 };

typedef struct TK_STORED tk_fit_header {
  char signature[4];
  uint8_t version, reserved[3];
  uint32_t size, columns, width;
  uint32_t sparse; /* 0 or 1 */
  uint64_t rows;
} tk_fit_header;

typedef struct TK_STORED tk_column_record {
  uint8_t kind;
  uint8_t variant; /* 1 for integer boundaries, and for norm=l2 */
  uint16_t reserved;
  uint32_t offset, width;
  uint32_t body; /* where its sections start */
  uint32_t name_size, markers_size, text_size;
  uint32_t entries; /* positions, boundaries or words */
  uint32_t slots;
  uint32_t buckets; /* of hashes */
  uint64_t seed;    /* of the index */
  uint64_t count;   /* rows with a value */
} tk_column_record;

static inline size_t tk_fit_records_end(const tk_fit_header *fit) {
  return sizeof *fit + fit->columns * sizeof(tk_column_record);
}

/* The entries of zscore and scale01; those of number, vocab and onehot are a count alone. */
typedef struct TK_STORED tk_scale_entry {
  uint64_t count;
  double origin; /* the mean, or the minimum */
  double extent; /* the deviation, or the maximum */
} tk_scale_entry;

typedef struct TK_STORED tk_term_entry {
  uint64_t count, documents;
  double idf;
} tk_term_entry;

static inline size_t tk_entry_size(tk_kind kind) {
  return kind == TK_KIND_ZSCORE || kind == TK_KIND_SCALE01 || kind == TK_KIND_TFIDF ? 24 : 8;
}

/* A short word is in its slot, so that finding it costs one cache miss. */
typedef struct TK_STORED tk_word_slot {
  uint64_t head; /* the first 8 bytes, or a long word's hash */
  uint32_t tail; /* 3 more bytes, then the size */
  uint32_t id;   /* plus 1; 0 if the slot is empty */
} tk_word_slot;

/* Where a column's sections start in the fit. The name is at record->body. */
typedef struct tk_column_layout {
  uint64_t markers, slots, entries, ends, text, end;
} tk_column_layout;

static inline tk_column_layout tk_lay_out_column(const tk_column_record *record) {
  tk_column_layout at;
  at.markers = (uint64_t)record->body + record->name_size;
  at.slots = (at.markers + record->markers_size + 15) & ~(uint64_t)15;
  at.entries = at.slots + (uint64_t)record->slots * sizeof(tk_word_slot);
  at.ends = at.entries + (uint64_t)record->entries * tk_entry_size(record->kind);
  at.text = at.ends + (tk_kind_has_words(record->kind) ? (uint64_t)record->entries * 4 : 0);
  at.end = at.text + record->text_size;
  return at;
}

static inline uint64_t tk_column_width(const tk_column_record *record) {
  if (record->kind == TK_KIND_BUCKETS || record->kind == TK_KIND_VOCAB)
    return 1;
  return (uint64_t)record->entries + record->buckets;
}

/* A view of a stored column. */
typedef struct tk_fit_column {
  const tk_column_record *record;
  tk_kind kind;
  tk_text name;
  tk_text markers; /* each ends with a zero byte */
  const tk_word_slot *slots;
  const void *entries;
  const tk_u32 *ends;
  const char *text;
} tk_fit_column;

#define TK_IN_COLUMN(cx, status, name) TK_AT(cx, status, "column %s", tk_quote_text(name).text)

/* For words, which are short and mostly differ early, this beats a call of memcmp. */
static inline bool tk_same_text(tk_text a, tk_text b) {
  if (a.size != b.size)
    return false;
  size_t same = 0;
  while (same < a.size && a.bytes[same] == b.bytes[same])
    same++;
  return same == a.size;
}

/* Sets the message for bytes whose header cannot be opened. */
void tk_explain_bad_fit(tk_context *cx, tk_text bytes);

#define TK_FAIL_DAMAGED_FIT(cx, part) TK_FAIL(cx, "the fit is damaged: bad " part)

/* Boundary `position` of a buckets column. */
static inline tk_value tk_column_boundary(const tk_fit_column *column, size_t position) {
  return column->record->variant ? tk_integer(((const tk_i64 *)column->entries)[position])
                                 : tk_real(((const tk_f64 *)column->entries)[position]);
}

/* index.c */

/* The hash that places a category in a bucket. */
uint64_t tk_category_hash(tk_text category);
/* `id` is below the column's entries. */
tk_status tk_column_word(tk_context *cx, const tk_fit_column *column, size_t id, tk_text *word);
/* *id is -1 if the column does not have the word, which is not empty. */
tk_status tk_column_find_word(tk_context *cx, const tk_fit_column *column, tk_text word,
                              int64_t *id);
/* Fills the zeroed slots of a column of `fit` whose words are written, and sets its seed. */
tk_status tk_index_words(tk_context *cx, char *fit, tk_column_record *record);

#endif
