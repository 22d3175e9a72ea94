/* The one JSON reader. Its user walks the structure and pulls scalars, so it builds no tree. */
#ifndef TK_JSON_H
#define TK_JSON_H

#include "syntax.h"

typedef struct tk_json {
  tk_text text;
  size_t at;
  tk_array unescaped;
} tk_json;

/* Start it as {.text = text}. */
void tk_json_free(tk_context *cx, tk_json *json);

/* The next character after white space, which is not consumed; '\0' at the end. */
char tk_json_peek(tk_json *json);
/* Consumes `c` if it is next. */
bool tk_json_accept(tk_json *json, char c);
tk_status tk_json_expect(tk_context *cx, tk_json *json, char c);
tk_status tk_json_expect_end(tk_context *cx, tk_json *json);
/* Walks an array or object whose opening bracket was consumed, given the items read so far. Sets
 * *more and consumes the comma or the `closer`. */
tk_status tk_json_next(tk_context *cx, tk_json *json, size_t items, char closer, bool *more);
/* What a scalar that is no string would be read from next. It is not consumed. */
tk_text tk_json_token(tk_json *json);
/* A string, number, null, or boolean (as 0 or 1; tk_json_peek tells it apart). A string lasts until
 * the next scalar. */
tk_status tk_json_scalar(tk_context *cx, tk_json *json, tk_value *value);
/* An object's key and its colon. */
tk_status tk_json_key(tk_context *cx, tk_json *json, tk_text *key);
/* The error for a place where `wanted` should be. */
tk_status tk_json_fail(tk_context *cx, tk_json *json, const char *wanted);

/* Appends the UTF-8 of `code`, which is at most 0x10ffff. */
tk_status tk_append_utf8(tk_context *cx, tk_array *text, uint32_t code);

#endif
