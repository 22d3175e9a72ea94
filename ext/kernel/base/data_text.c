/* Reads data values. The strict parser always goes first, so clean text pays nothing for the rest,
 * and text that it reads has just one meaning. */
#include "data_text.h"

#include "number.h"
#include "text.h"
#include "written.h"

/* The size of the white space or byte-order mark that starts `text`, or 0. */
static size_t padding_size(tk_text text) {
  uint32_t code;
  size_t size = tk_utf8_decode(text, &code);
  return size > 0 && (tk_is_unicode_space(code) || code == TK_BYTE_ORDER_MARK) ? size : 0;
}

/* The same at its end. */
static size_t last_padding_size(tk_text text) {
  enum { LONGEST_PADDING = 3 };
  for (size_t size = 1; size <= LONGEST_PADDING && size <= text.size; size++) {
    const char *start = text.bytes + text.size - size;
    if ((*start & 0xc0) != 0x80)
      return padding_size((tk_text){start, size}) == size ? size : 0;
  }
  return 0;
}

static bool is_visible_ascii(char c) {
  return (uint8_t)c > ' ' && (uint8_t)c < 0x80;
}

tk_text tk_text_trim_unicode(tk_text text) {
  if (text.size == 0 ||
      (is_visible_ascii(text.bytes[0]) && is_visible_ascii(text.bytes[text.size - 1])))
    return text;
  for (size_t size; (size = padding_size(text)) > 0;)
    tk_text_take(&text, size);
  for (size_t size; (size = last_padding_size(text)) > 0;)
    text.size -= size;
  return text;
}

static bool parse_truth_word(tk_text word, tk_value *number) {
  bool truth = tk_text_same_word(word, (tk_text){"true", 4});
  if (!truth && !tk_text_same_word(word, (tk_text){"false", 5}))
    return false;
  *number = tk_integer(truth);
  return true;
}

bool tk_parse_data_number(tk_text text, tk_value *number) {
  if (tk_parse_number(text, number))
    return true;
  tk_text trimmed = tk_text_trim_unicode(text);
  return parse_truth_word(trimmed, number) ||
         (trimmed.size < text.size && tk_parse_number(trimmed, number));
}

tk_status tk_read_data_number(tk_context *cx, tk_value value, tk_value *number) {
  if (value.type == TK_STRING && tk_parse_data_number(value.text, number))
    return TK_OK;
  tk_status status = tk_read_number(cx, value, number);
  if (status == TK_OK || value.type != TK_STRING || !tk_looks_written(value.text))
    return status;
  return TK_FAIL(cx, "%s; tensor_number reads such text", cx->message);
}

bool tk_data_is_integer(tk_value value, int64_t *integer) {
  if (value.type == TK_STRING) {
    value.text = tk_text_trim_unicode(value.text);
    parse_truth_word(value.text, &value);
  }
  return tk_value_is_integer(value, integer);
}

bool tk_data_is_missing(tk_value value) {
  return (value.type != TK_STRING || tk_parse_data_number(value.text, &value)) &&
         value.type == TK_NULL;
}

tk_text tk_plain_text(const tk_value *value, bool single, tk_phrase *digits) {
  tk_value number = *value;
  int64_t whole;
  if (value->type >= TK_STRING)
    return value->text;
  if (value->type == TK_NULL || tk_is_nan_value(number))
    return (tk_text){"", 0};
  if (value->type == TK_REAL && tk_is_whole(value->real, &whole))
    number = tk_integer(whole);
  return (tk_text){digits->text,
                   (size_t)(tk_write_number(digits->text, number, single) - digits->text)};
}
