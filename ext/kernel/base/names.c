/* Exported files often change the case of a header or pad it, so such a name matches too. */
#include "names.h"

static int count_name_matches(const tk_text *names, int count, tk_text name, bool exactly,
                              int *found) {
  int matches = 0;
  for (int i = 0; i < count; i++) {
    if (exactly ? names[i].size == name.size && tk_text_compare(names[i], name) == 0
                : tk_text_same_word(tk_text_trim(names[i]), name)) {
      *found = i;
      matches++;
    }
  }
  return matches;
}

tk_status tk_match_name(tk_context *cx, const tk_text *names, int count, const char *noun,
                        tk_text name, bool required, int *found) {
  enum { LONGEST_LISTING = TK_MESSAGE_SIZE / 2 };
  *found = -1;
  int matches = count_name_matches(names, count, name, true, found);
  if (matches == 0)
    matches = count_name_matches(names, count, tk_text_trim(name), false, found);
  if (matches == 1 || (matches == 0 && !required))
    return TK_OK;
  tk_set_message(cx, "%s %s %s; %s", matches ? "more than one" : "no", noun,
                 tk_quote_text(name).text, count ? "the names are" : "there is none at all");
  int listed = 0;
  for (; listed < count && strlen(cx->message) < LONGEST_LISTING; listed++)
    tk_set_message(cx, "%s%s %s", cx->message, listed ? "," : "",
                   tk_quote_text(names[listed]).text);
  if (listed < count)
    tk_set_message(cx, "%s and %d more", cx->message, count - listed);
  return TK_INVALID;
}
