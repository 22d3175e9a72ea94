/* Finds a kind by its name or its stored code. */
#include "kind.h"

#define KIND_ROW(name) &tk_kind_##name,
static const tk_kind *const all_kinds[] = {TK_EACH_KIND(KIND_ROW)};

const tk_kind *tk_kind_of_code(uint8_t code) {
  for (size_t i = 0; i < TK_COUNT_OF(all_kinds); i++)
    if (all_kinds[i]->code == code)
      return all_kinds[i];
  return NULL;
}

tk_status tk_kind_named(tk_context *cx, tk_text name, const tk_kind **kind) {
  const char *names[TK_COUNT_OF(all_kinds) + 1] = {0};
  int choice = 0;
  for (size_t i = 0; i < TK_COUNT_OF(all_kinds); i++)
    names[i] = all_kinds[i]->name;
  TK_TRY(tk_option_word(cx, "kind", tk_string(name), names, &choice));
  *kind = all_kinds[choice];
  return TK_OK;
}
