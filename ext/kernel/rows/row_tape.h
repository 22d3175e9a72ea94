/* Numbered rows on a tape. A record is the number, then each value: its type, and then a number's
 * eight bytes or a text's size and bytes. */
#ifndef TK_ROW_TAPE_H
#define TK_ROW_TAPE_H

#include "../keys/tape.h"

static inline tk_status tk_tape_add_row(tk_context *cx, tk_tape *tape, const tk_value *row,
                                        int width, int64_t number) {
  size_t size = 8 + 9 * (size_t)width;
  char *at;
  for (int i = 0; i < width; i++)
    size += row[i].type >= TK_STRING ? row[i].text.size : 0;
  TK_TRY(tk_tape_add_record(cx, tape, size, &at));
  *(tk_i64 *)at = number;
  at += 8;
  for (const tk_value *value = row; value < row + width; value++) {
    bool text = value->type >= TK_STRING;
    *at = (char)value->type;
    /* The integer is the bits of a REAL too. */
    *(tk_i64 *)(at + 1) = text ? (int64_t)value->text.size : value->type ? value->integer : 0;
    at += 9;
    if (text)
      at = (char *)memcpy(at, value->text.bytes, value->text.size) + value->text.size;
  }
  return TK_OK;
}

static inline int64_t tk_record_number(tk_text record) {
  return *(const tk_i64 *)record.bytes;
}

static inline void tk_record_row(tk_text record, tk_value *row, int width) {
  const char *at = record.bytes + 8;
  for (tk_value *value = row; value < row + width; value++) {
    value->type = (tk_type)*at;
    value->integer = *(const tk_i64 *)(at + 1);
    at += 9;
    if (value->type >= TK_STRING) {
      value->text = (tk_text){at, (size_t)value->integer};
      at += value->text.size;
    }
  }
}

#endif
