/* Reads and writes the body of a sketch of top values. */
#include "top_counters.h"

/* A value starts with one of these, and text adds its size to the last. */
enum { STORED_INTEGER, STORED_REAL, STORED_TEXT };

tk_status tk_fail_top_overflow(tk_context *cx) {
  return TK_FAIL(cx, "overflow: the weights of one value add up to more than their type holds");
}

tk_status tk_top_reader_open(tk_context *cx, const tk_stored_sketch *stored,
                             tk_top_reader *reader) {
  *reader = (tk_top_reader){.rest = stored->body};
  const uint8_t *flags = tk_text_take(&reader->rest, 1);
  uint64_t count = 0;
  if (!flags || *flags > (TK_TOP_REAL | TK_TOP_INEXACT) || !tk_take_varint(&reader->rest, &count))
    return tk_damaged_sketch(cx, "its counters cannot be read");
  /* Each counter takes bytes, so the memory that is set aside for them follows the size. */
  if (count < 1 || count > reader->rest.size / 2 || (int64_t)count > stored->count ||
      (int64_t)count > stored->form.option.integer)
    return tk_damaged_sketch(cx, "it has an impossible number of counters");
  reader->flags = *flags;
  reader->left = (size_t)count;
  return TK_OK;
}

TK_INLINE bool take_top_real(tk_text *rest, double *real) {
  const tk_f64 *stored = tk_text_take(rest, sizeof *stored);
  *real = stored ? *stored : (double)NAN;
  return !isnan(*real);
}

TK_INLINE bool take_top_value(tk_text *rest, tk_value *value) {
  uint64_t head, number;
  int64_t whole;
  if (!tk_take_varint(rest, &head))
    return false;
  if (head >= STORED_TEXT) {
    size_t size = tk_size_of_count(head - STORED_TEXT);
    *value = tk_string((tk_text){tk_text_take(rest, size), size});
    return value->text.bytes != NULL;
  }
  if (head == STORED_REAL) {
    *value = tk_real(0);
    return take_top_real(rest, &value->real) && !tk_is_whole(value->real, &whole);
  }
  bool read = tk_take_varint(rest, &number);
  *value = tk_integer((int64_t)(number >> 1 ^ (0 - (number & 1))));
  return read;
}

TK_INLINE bool take_top_amount(tk_text *rest, bool real, tk_value *amount) {
  uint64_t number;
  if (real) {
    *amount = tk_real(0);
    return take_top_real(rest, &amount->real) && amount->real >= 0 && isfinite(amount->real);
  }
  bool read = tk_take_varint(rest, &number);
  *amount = tk_integer((int64_t)number);
  return read && number <= INT64_MAX;
}

tk_status tk_top_reader_next(tk_context *cx, tk_top_reader *reader) {
  assert(reader->left > 0);
  tk_top_counter *counter = &reader->counter;
  tk_value before = counter->value, credit;
  bool real = reader->flags & TK_TOP_REAL, inexact = reader->flags & TK_TOP_INEXACT;
  if (!take_top_value(&reader->rest, &counter->value) ||
      !take_top_amount(&reader->rest, real, &counter->count) ||
      (inexact && !take_top_amount(&reader->rest, real, &credit)))
    return tk_damaged_sketch(cx, "a counter is cut short or out of range");
  counter->credit = tk_number_real(inexact ? credit : counter->count);
  if (tk_compare_top_values(&before, &counter->value) >= 0)
    return tk_damaged_sketch(cx, "its counters are out of order");
  if (--reader->left == 0 && reader->rest.size > 0)
    return tk_damaged_sketch(cx, "bytes follow its last counter");
  return TK_OK;
}

tk_status tk_top_counter_weigh(tk_context *cx, tk_top_counter *counter, tk_value weight) {
  tk_value *count = &counter->count;
  counter->credit *= tk_number_real(weight);
  if (count->type == TK_INTEGER && weight.type == TK_INTEGER)
    return __builtin_mul_overflow(count->integer, weight.integer, &count->integer)
               ? tk_fail_top_overflow(cx)
               : TK_OK;
  *count = tk_real(tk_number_real(*count) * tk_number_real(weight));
  return isfinite(count->real) ? TK_OK : tk_fail_top_overflow(cx);
}

TK_INLINE char *put_top_real(char *at, double real) {
  *(tk_f64 *)at = real;
  return at + sizeof real;
}

TK_INLINE char *put_top_value(char *at, const tk_value *value) {
  if (value->type == TK_STRING) {
    at = tk_put_varint(at, (uint64_t)value->text.size + STORED_TEXT);
    return (char *)memcpy(at, value->text.bytes, value->text.size) + value->text.size;
  }
  if (value->type == TK_REAL)
    return put_top_real(tk_put_varint(at, STORED_REAL), value->real);
  return tk_put_varint(tk_put_varint(at, STORED_INTEGER),
                       (uint64_t)value->integer << 1 ^ (uint64_t)(value->integer >> 63));
}

/* A credit is at most its count but for rounding, which must not take it out of the type's range.
 */
TK_INLINE char *put_top_amounts(char *at, int flags, const tk_top_counter *counter) {
  double count = tk_number_real(counter->count) + 0.0;
  bool below = counter->credit < count;
  if (flags & TK_TOP_REAL) {
    at = put_top_real(at, count);
    return flags & TK_TOP_INEXACT ? put_top_real(at, below ? counter->credit : count) : at;
  }
  at = tk_put_varint(at, (uint64_t)counter->count.integer);
  if (!(flags & TK_TOP_INEXACT))
    return at;
  return tk_put_varint(at, (uint64_t)(below ? (int64_t)counter->credit : counter->count.integer));
}

tk_status tk_top_counters_store(tk_context *cx, int flags, const tk_top_counter *counters,
                                size_t count, tk_buffer *out) {
  TK_TRY(tk_buffer_append(cx, out, &(uint8_t){(uint8_t)flags}, 1));
  TK_TRY(tk_append_varint(cx, out, count));
  tk_array body = {.holds_value = true};
  size_t room = 0;
  for (size_t i = 0; i < count; i++) {
    const tk_value *value = &counters[i].value;
    room = tk_add_sizes(room, value->type == TK_STRING ? value->text.size : 0);
  }
  TK_TRY(tk_array_reserve(cx, &body, tk_add_sizes(room, count * (1 + 3 * TK_LONGEST_VARINT))));
  char *at = body.data;
  for (size_t i = 0; i < count; i++)
    at = put_top_amounts(put_top_value(at, &counters[i].value), flags, &counters[i]);
  tk_status status = tk_buffer_append(cx, out, body.data, (size_t)(at - (char *)body.data));
  tk_array_free(cx, &body);
  return status;
}
