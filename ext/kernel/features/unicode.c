/* Unicode's normal form and case folding: see unicode.h. utf8proc works in our memory, so that the
 * host's allocator and limits hold. */
#include "unicode.h"

#include <utf8proc.h>

#include "../base/text.h"

/* utf8proc sorts a run of marks in quadratic time, so it is given a piece at a time. Only a run of
 * over half a piece, which no language has, is cut. */
enum { UNICODE_PIECE_SIZE = 512 };

static bool starts_character_with_marks(tk_text text, size_t at) {
  uint32_t code;
  return tk_utf8_decode((tk_text){text.bytes + at, text.size - at}, &code) > 0 &&
         utf8proc_get_property((int32_t)code)->combining_class == 0;
}

static size_t unicode_piece_size(tk_text text) {
  size_t size = UNICODE_PIECE_SIZE;
  if (text.size <= size)
    return text.size;
  while (size > UNICODE_PIECE_SIZE / 2 && !starts_character_with_marks(text, size))
    size--;
  while (size > 1 && ((uint8_t)text.bytes[size] & 0xc0) == 0x80)
    size--;
  return size;
}

/* *is_utf8 says whether the text was valid. If not, it stays as it is. */
static tk_status map_unicode(tk_context *cx, tk_text *text, utf8proc_option_t options,
                             tk_array *room, bool *is_utf8) {
  /* No byte gives more than two code points, folded and decomposed. */
  enum { MOST_CODES_PER_BYTE = 2 };
  size_t count = 0;
  for (tk_text rest = *text; rest.size;) {
    size_t size = unicode_piece_size(rest), most = MOST_CODES_PER_BYTE * size;
    TK_TRY(tk_array_grow(cx, room, tk_multiply_sizes(count + most + 1, sizeof(int32_t))));
    utf8proc_ssize_t added =
        utf8proc_decompose(tk_text_take(&rest, size), (utf8proc_ssize_t)size,
                           (int32_t *)room->data + count, (utf8proc_ssize_t)most, options);
    *is_utf8 = added >= 0;
    if (!*is_utf8)
      return TK_OK;
    assert((size_t)added <= most);
    count += (size_t)added;
    TK_TRY(tk_tick(cx, 64 * size));
  }
  utf8proc_ssize_t size = utf8proc_reencode(room->data, (utf8proc_ssize_t)count, options);
  *text = (tk_text){room->data, (size_t)size};
  return TK_OK;
}

/* This runs for every category, so it reads words, the last of which overlaps the one before. */
TK_INLINE bool is_ascii_text(tk_text text) {
  uint64_t bits = 0;
  size_t at = 0;
  for (; at + 8 < text.size; at += 8)
    bits |= *(const tk_u64 *)(text.bytes + at);
  if (text.size >= 8)
    bits |= *(const tk_u64 *)(text.bytes + text.size - 8);
  for (; text.size < 8 && at < text.size; at++)
    bits |= (uint8_t)text.bytes[at];
  return !(bits & UINT64_C(0x8080808080808080));
}

/* No character below the first mark changes. Of the others in the basic plane, only a mark or one
 * of Hangul's letters joins the one before it, and only one with a canonical decomposition is
 * replaced. */
static bool may_change_in_nfc(uint32_t code) {
  enum { FIRST_MARK = 0x300, FIRST_JAMO = 0x1100, LAST_JAMO = 0x11ff };
  if (code < FIRST_MARK)
    return false;
  const utf8proc_property_t *property = utf8proc_get_property((int32_t)code);
  return code > UINT16_MAX || (code >= FIRST_JAMO && code <= LAST_JAMO) ||
         property->category == UTF8PROC_CATEGORY_MN || property->category == UTF8PROC_CATEGORY_MC ||
         (property->decomp_seqindex != UINT16_MAX && !property->decomp_type);
}

tk_status tk_compose_text(tk_context *cx, tk_text *text, tk_array *room) {
  if (is_ascii_text(*text))
    return TK_OK;
  uint32_t code;
  tk_text rest = *text;
  for (size_t size; (size = tk_utf8_decode(rest, &code)) > 0; tk_text_take(&rest, size))
    if (may_change_in_nfc(code))
      return map_unicode(cx, text, UTF8PROC_STABLE | UTF8PROC_COMPOSE, room, &(bool){0});
  return TK_OK;
}

static tk_status fold_text_case(tk_context *cx, tk_text *text, tk_array *room) {
  bool folded = false;
  if (!is_ascii_text(*text))
    TK_TRY(map_unicode(cx, text, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD, room,
                       &folded));
  if (folded)
    return TK_OK;
  TK_TRY(tk_array_grow(cx, room, text->size));
  for (size_t i = 0; i < text->size; i++)
    ((char *)room->data)[i] = (char)tk_lower_case(text->bytes[i]);
  text->bytes = room->data;
  return TK_OK;
}

static char tidy_character(tk_text text, size_t at, size_t *size) {
  char plain = tk_ascii_stand_in((tk_text){text.bytes + at, text.size - at}, size);
  return tk_is_space(plain) ? ' ' : plain;
}

/* An ellipsis, or a point that stands alone, is no period. */
static bool ends_with_period(tk_text text) {
  return text.size > 1 && text.bytes[text.size - 1] == '.' && text.bytes[text.size - 2] != '.' &&
         text.bytes[text.size - 2] != ' ';
}

bool tk_is_untidy(tk_text text) {
  char before = '\0';
  for (size_t at = 0, size; at < text.size; at += size) {
    char plain = text.bytes[at];
    size = 1;
    if ((int8_t)plain < ' ')
      plain = tidy_character(text, at, &size);
    if (plain && (plain != text.bytes[at] || (plain == ' ' && before == ' ')))
      return true;
    before = plain;
  }
  return ends_with_period(text);
}

/* The text only shrinks, so it is rewritten where it is. */
static size_t tidy_in_place(char *bytes, size_t length) {
  size_t end = 0;
  for (size_t at = 0, size; at < length; at += size) {
    char plain = tidy_character((tk_text){bytes, length}, at, &size);
    if (!plain) {
      memmove(bytes + end, bytes + at, size);
      end += size;
    } else if (plain != ' ' || end == 0 || bytes[end - 1] != ' ') {
      bytes[end++] = plain;
    }
  }
  return end - ends_with_period((tk_text){bytes, end});
}

tk_status tk_fold_case(tk_context *cx, tk_text *text, tk_case_rule rule, tk_array *room) {
  if (rule == TK_KEEP_CASE)
    return TK_OK;
  TK_TRY(fold_text_case(cx, text, room));
  if (rule == TK_FOLD_LOOSELY)
    text->size = tidy_in_place(room->data, text->size);
  return TK_OK;
}
