/* Numbered rows on a tape. A record is the number, and then each value in the codec's layout. */
#ifndef TK_ROW_TAPE_H
#define TK_ROW_TAPE_H

#include "../base/codec.h"
#include "../keys/tape.h"

static inline tk_status tk_tape_add_row(tk_context *cx, tk_tape *tape, const tk_value *row,
                                        int width, int64_t number) {
  size_t size = sizeof number;
  char *at;
  for (int i = 0; i < width; i++)
    size += tk_encoded_size(&row[i], TK_PACKED_VALUES);
  TK_TRY(tk_tape_add_record(cx, tape, size, &at));
  *(tk_i64 *)at = number;
  at += sizeof number;
  for (int i = 0; i < width; i++)
    at = tk_put_value(at, &row[i], TK_PACKED_VALUES);
  return TK_OK;
}

static inline int64_t tk_record_number(tk_text record) {
  return *(const tk_i64 *)record.bytes;
}

static inline void tk_record_row(tk_text record, tk_value *row, int width) {
  tk_text_take(&record, sizeof(int64_t));
  for (int i = 0; i < width; i++)
    tk_take_value(&record, TK_PACKED_VALUES, &row[i]);
}

#endif
