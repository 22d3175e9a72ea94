/* With few queries, reading the rows is most of a search. A glance reads a float32 row once, in
 * float32, and nearly always proves that it can enter no query's list. */
#ifndef TK_GLANCE_H
#define TK_GLANCE_H

#include "search.h"

/* Start it as {0}, and free its queries. */
typedef struct tk_glance {
  bool suits;       /* these queries; else it rules nothing out */
  tk_array queries; /* [queries, length], rounded to float32 */
} tk_glance;

/* The search has been started. */
tk_status tk_glance_start(tk_context *cx, tk_glance *glance, const tk_search *search);
/* The row need not be measured. `upcoming` is memory that will be read soon, and may be empty. */
bool tk_glance_rules_out(const tk_context *cx, const tk_glance *glance, const tk_search *search,
                         const tk_point *row, tk_text upcoming);

#endif
