/* Looks at one piece of text: see spelling.h. */
#include "spelling.h"

static bool is_ascii_letter(char c) {
  return tk_lower_case(c) >= 'a' && tk_lower_case(c) <= 'z';
}

static size_t count_leading_digits(tk_text text) {
  size_t digits = 0;
  while (digits < text.size && tk_is_digit(text.bytes[digits]))
    digits++;
  return digits;
}

bool tk_is_digit_run(tk_text text) {
  return count_leading_digits(text) == text.size;
}

/* No program writes an exponent of a whole number as 41E0217 does. */
bool tk_has_code_shape(tk_text text, tk_value number) {
  size_t digits = count_leading_digits(text);
  if (digits == text.size)
    return digits > 1 && (text.bytes[0] == '0' || number.type == TK_REAL);
  tk_text exponent = {text.bytes + digits + 1, text.size - digits - 1};
  return digits > 0 && tk_lower_case(text.bytes[digits]) == 'e' && tk_is_digit_run(exponent) &&
         (exponent.size > 3 || (digits > 1 && exponent.size > 1));
}

bool tk_spells_number(tk_text text, tk_value *number) {
  return tk_parse_data_number(text, number) && number->type != TK_NULL &&
         !tk_has_code_shape(text, *number);
}

/* Thai, Lao, Burmese, Khmer, Chinese and Japanese put no spaces between words. */
static bool is_unspaced_script(uint32_t code) {
  return (code >= 0xe00 && code < 0xf00) || (code >= 0x1000 && code < 0x10a0) ||
         (code >= 0x1780 && code < 0x1800) || (code >= 0x3040 && code < 0xa000);
}

/* Most text is simple, and this loop has no branch to mispredict. */
static tk_text_measure measure_as_simple(tk_text text) {
  const uint8_t *bytes = (const uint8_t *)text.bytes;
  uint32_t spaces = 0, small_words = 0, letters = 0, odd = bytes[text.size - 1] == '.';
  for (size_t at = 0; at < text.size; at++) {
    uint32_t after_space = at > 0 && bytes[at - 1] == ' ';
    spaces += after_space;
    small_words += after_space & (bytes[at] >= 'a');
    letters += (uint8_t)((bytes[at] | 0x20) - 'a') < 26;
    odd |= ((int8_t)bytes[at] < ' ') | (after_space & (bytes[at] == ' '));
  }
  return (tk_text_measure){(int64_t)text.size, letters, spaces + 1, small_words, 0, !odd};
}

tk_text_measure tk_measure_text(tk_text text) {
  tk_text_measure measure = measure_as_simple(text);
  if (measure.is_simple)
    return measure;
  measure = (tk_text_measure){.words = 1};
  bool after_space = false;
  for (size_t at = 0; at < text.size; measure.characters++) {
    uint32_t code = (uint8_t)text.bytes[at];
    size_t size =
        code < 0x80 ? 1 : tk_utf8_decode((tk_text){text.bytes + at, text.size - at}, &code);
    bool space = code < 0x80 ? tk_is_space((char)code) : size > 0 && tk_is_unicode_space(code);
    if (after_space && !space) {
      measure.words++;
      measure.small_words += code >= 'a';
    }
    measure.letters += code >= 0x80 || is_ascii_letter((char)code);
    measure.unspaced += code >= 0x80 && is_unspaced_script(code);
    after_space = space;
    at += tk_max_size(size, 1);
  }
  return measure;
}

/* U+0300 to U+036F. */
static bool starts_with_accent(const uint8_t *bytes, size_t size) {
  return size > 1 && (bytes[0] == 0xcc || (bytes[0] == 0xcd && bytes[1] < 0xb0));
}

const char *tk_text_flaw(tk_text text) {
  const uint8_t *bytes = (const uint8_t *)text.bytes;
  if (bytes[0] == '"' && !memchr(bytes + 1, '"', text.size - 1))
    return "a quote that is not closed";
  for (size_t at = 0; at < text.size;) {
    uint32_t code = bytes[at];
    size_t size =
        code < 0x80 ? 1 : tk_utf8_decode((tk_text){text.bytes + at, text.size - at}, &code);
    if (size == 0)
      return "text that is not UTF-8";
    if (code < ' ' && !tk_is_space((char)code))
      return "a control character";
    at += size;
  }
  return NULL;
}

static tk_status append_folded_token(tk_context *cx, void *out, tk_text token) {
  return tk_buffer_append(cx, out, token.bytes, token.size);
}

/* What has no token is kept, as an emoji or a currency sign is, unless it is white space or an
 * accent that follows its letter. A host without the tokenizer gives no token. */
static tk_status append_folded_run(tk_context *cx, const tk_tokenizers *tokenizers, tk_text run,
                                   tk_buffer *out) {
  size_t before = out->size;
  tk_status status =
      tk_tokenize(cx, tokenizers, tk_text_of(TK_DEFAULT_TOKENIZER), run, append_folded_token, out);
  if (status != TK_INVALID)
    TK_TRY(status);
  if (out->size > before || starts_with_accent((const uint8_t *)run.bytes, run.size))
    return TK_OK;
  return append_folded_token(cx, out, tk_text_trim_unicode(run));
}

tk_status tk_append_folded(tk_context *cx, const tk_tokenizers *tokenizers, tk_text text,
                           tk_buffer *out) {
  for (size_t at = 0; at < text.size;) {
    tk_text run = {text.bytes + at, 0};
    while (at + run.size < text.size && (uint8_t)run.bytes[run.size] >= 0x80)
      run.size++;
    char lower = (char)tk_lower_case(run.bytes[0]);
    if (run.size > 0)
      TK_TRY(append_folded_run(cx, tokenizers, run, out));
    else if (lower > ' ')
      TK_TRY(tk_buffer_append(cx, out, &lower, 1));
    at += tk_max_size(run.size, 1);
  }
  return TK_OK;
}
