/* Reads one value as an integer, a flag or a word. An error names the option and quotes the value.
 */
#include "number.h"

tk_status tk_option_integer(tk_context *cx, const char *name, tk_value value, int64_t least,
                            int64_t most, int64_t *integer) {
  int64_t read;
  if (value.type == TK_NULL)
    return TK_OK;
  if (!tk_value_is_integer(value, &read))
    return TK_FAIL(cx, "%s must be an integer, not %s", name, tk_quote(value).text);
  if (read < least || read > most)
    return TK_FAIL(cx, "%s must be at %s %" PRId64 ", not %s", name,
                   read < least ? "least" : "most", read < least ? least : most,
                   tk_quote(value).text);
  *integer = read;
  return TK_OK;
}

tk_status tk_option_flag(tk_context *cx, const char *name, tk_value value, bool *flag) {
  int64_t read = -1;
  if (value.type == TK_NULL)
    return TK_OK;
  /* SQL's own TRUE and FALSE arrive as words in the arguments of a created table. */
  if (value.type == TK_STRING && tk_text_same_word(value.text, tk_text_of("true")))
    read = 1;
  else if (value.type == TK_STRING && tk_text_same_word(value.text, tk_text_of("false")))
    read = 0;
  else if (!tk_value_is_integer(value, &read) || read < 0 || read > 1)
    return TK_FAIL(cx, "%s must be 0 or 1, not %s", name, tk_quote(value).text);
  *flag = read == 1;
  return TK_OK;
}

tk_status tk_check_weight(tk_context *cx, tk_value weight) {
  bool number = weight.type == TK_INTEGER || weight.type == TK_REAL;
  if (!number || !isfinite(tk_number_real(weight)) || tk_number_real(weight) < 0)
    return TK_FAIL(cx, "weight must be finite and not negative, not %s", tk_quote(weight).text);
  return TK_OK;
}

/* Without measuring `word`, which is in lower case: a dtype is looked up for each row of a scan. */
static bool is_option_word(tk_text text, const char *word) {
  size_t i = 0;
  while (i < text.size && word[i] && tk_lower_case(text.bytes[i]) == word[i])
    i++;
  return i == text.size && !word[i];
}

tk_status tk_option_word(tk_context *cx, const char *name, tk_value value, const char *const *words,
                         int *choice) {
  if (value.type == TK_NULL)
    return TK_OK;
  if (value.type == TK_STRING) {
    tk_text word = tk_text_trim(value.text);
    for (int i = 0; words[i]; i++) {
      if (is_option_word(word, words[i])) {
        *choice = i;
        return TK_OK;
      }
    }
  }
  tk_set_message(cx, "%s must be %s", name, words[0]);
  for (int i = 1; words[i]; i++)
    tk_set_message(cx, "%s%s %s", cx->message, words[i + 1] ? "," : " or", words[i]);
  return TK_FAIL(cx, "%s, not %s", cx->message, tk_quote(value).text);
}
