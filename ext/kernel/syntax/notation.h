/* The ways in which programs print nested arrays. JSON is one. PostgreSQL writes {1,2}, and NumPy
 * [1. 2.]. One text keeps to one separator, so that decimal commas as in [1,5 2,5] are an error. */
#ifndef TK_NOTATION_H
#define TK_NOTATION_H

#include "json.h"

typedef struct tk_notation {
  char opener, closer;
  char separator; /* ',' or ' '; '\0' until the first one shows which */
  bool json_only;
} tk_notation;

#define TK_JSON_NOTATION ((tk_notation){'[', ']', ',', true})

/* The notation of the text that `json` is at: JSON's for a sparse tensor's object. */
tk_notation tk_notation_of(tk_json *json);
/* As tk_json_next. */
tk_status tk_notation_next(tk_context *cx, tk_json *json, tk_notation *notation, size_t items,
                           bool *more);
/* As tk_json_scalar, and says whether it was a boolean. */
tk_status tk_notation_scalar(tk_context *cx, tk_json *json, const tk_notation *notation,
                             tk_value *value, bool *boolean);

#endif
