/* Writes a dense tensor as a .npy file of version 1.0: little-endian, row-major, and with text as
 * NumPy's fixed-width Unicode strings. */
#include <stdio.h>

#include "values.h"

enum { NPY_ALIGNMENT = 64 };

/* `size` is in bytes, or in characters for a string. */
static tk_status npy_write_header(tk_context *cx, const tk_tensor *x, char kind, size_t size,
                                  tk_buffer *out) {
  char part[80];
  out->size = 0;
  TK_TRY(tk_buffer_append(cx, out, TK_NPY_SIGNATURE "\1\0\0\0", TK_NPY_SIGNATURE_SIZE + 4));
  size_t dict_start = out->size;
  snprintf(part, sizeof part, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
           kind == 'b' ? '|' : '<', kind, size);
  TK_TRY(tk_buffer_append_string(cx, out, part));
  for (int axis = 0; axis < x->rank; axis++) {
    snprintf(part, sizeof part, "%s%" PRId64, axis ? ", " : "", x->shape[axis]);
    TK_TRY(tk_buffer_append_string(cx, out, part));
  }
  TK_TRY(tk_buffer_append_string(cx, out, x->rank == 1 ? ",), }" : "), }"));

  char *padding;
  size_t padding_size = NPY_ALIGNMENT - out->size % NPY_ALIGNMENT;
  TK_TRY(tk_buffer_extend(cx, out, padding_size, &padding));
  memset(padding, ' ', padding_size - 1);
  padding[padding_size - 1] = '\n';
  uint16_t length = (uint16_t)(out->size - dict_start);
  memcpy(out->bytes + dict_start - sizeof length, &length, sizeof length);
  return TK_OK;
}

/* Decodes the character at *at and steps past it. False if it is not well-formed UTF-8. */
static bool npy_next_character(tk_text text, size_t *at, uint32_t *code) {
  static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
  uint8_t lead = (uint8_t)text.bytes[(*at)++];
  *code = lead;
  if (lead < 0x80)
    return true;
  size_t more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
  if (lead < 0xc0 || lead >= 0xf8 || more > text.size - *at)
    return false;
  *code &= 0x3fU >> more;
  for (size_t i = 0; i < more; i++) {
    uint8_t byte = (uint8_t)text.bytes[(*at)++];
    if ((byte & 0xc0) != 0x80)
      return false;
    *code = *code << 6 | (byte & 0x3fU);
  }
  return *code >= least[more] && tk_is_character(*code);
}

/* Checks every string, and finds the most characters in one. */
static tk_status npy_measure_strings(tk_context *cx, const tk_tensor *x, size_t *width) {
  *width = 1;
  for (size_t i = 0; i < x->count; i++) {
    tk_text text = tk_tensor_element(x, i).text;
    size_t length = 0;
    uint32_t code = 0;
    for (size_t at = 0; at < text.size; length++)
      if (!npy_next_character(text, &at, &code))
        return TK_FAIL(cx, "element %zu is not valid UTF-8", i);
    if (length > 0 && code == 0)
      return TK_FAIL(cx, "element %zu ends with a NUL, which NumPy would drop", i);
    *width = tk_max_size(*width, length);
    TK_TRY(tk_tick(cx, text.size + 4));
  }
  return TK_OK;
}

static tk_status npy_write_strings(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  size_t width;
  char *items;
  TK_TRY(npy_measure_strings(cx, x, &width));
  TK_TRY(npy_write_header(cx, x, 'U', width, out));
  TK_TRY(tk_buffer_extend(cx, out, tk_multiply_sizes(x->count, width * 4), &items));
  for (size_t i = 0; i < x->count; i++) {
    tk_text text = tk_tensor_element(x, i).text;
    tk_u32 *item = (tk_u32 *)items + i * width;
    size_t at = 0;
    for (size_t position = 0; position < width; position++) {
      uint32_t code = 0;
      if (at < text.size)
        npy_next_character(text, &at, &code);
      item[position] = code;
    }
    TK_TRY(tk_tick(cx, width + 4));
  }
  return TK_OK;
}

tk_status tk_tensor_to_npy(tk_context *cx, const tk_tensor *x, tk_buffer *out) {
  TK_TRY(tk_require_dense(cx, x));
  if (x->dtype == TK_TEXT)
    return npy_write_strings(cx, x, out);
  size_t size = tk_dtype_size(x->dtype);
  TK_TRY(npy_write_header(cx, x, tk_raw_kind(x->dtype), size, out));
  return tk_buffer_append(cx, out, x->values, x->count * size);
}
