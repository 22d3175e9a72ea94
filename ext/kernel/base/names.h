/* Matches a wanted name to a source's column or a record's field. */
#ifndef TK_NAMES_H
#define TK_NAMES_H

#include "basics.h"

/* Finds `name` exactly or, failing that, with ASCII case and surrounding white space ignored. Two
 * matches are an error. So is none if the name is `required`; otherwise *found is then -1. An error
 * lists the names, and calls each a `noun`, such as "column". */
tk_status tk_match_name(tk_context *cx, const tk_text *names, int count, const char *noun,
                        tk_text name, bool required, int *found);

#endif
