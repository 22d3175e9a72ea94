/* With few queries, reading the rows is most of a search. A prefilter reads a float32 row once, in
 * float32, and nearly always proves that it can enter no query's list. */
#ifndef TK_PREFILTER_H
#define TK_PREFILTER_H

#include "search.h"

/* Start it as {0}, and free its queries. */
typedef struct tk_prefilter {
  bool suits;       /* Unless it suits these queries, it rules nothing out. */
  tk_array queries; /* They are [queries, length], rounded to float32. */
} tk_prefilter;

/* The search has been started. */
tk_status tk_prefilter_start(tk_context *cx, tk_prefilter *prefilter, const tk_search *search);
/* The row need not be measured. `upcoming` is memory that will be read soon, and may be empty. */
bool tk_prefilter_rules_out(const tk_context *cx, const tk_prefilter *prefilter,
                            const tk_search *search, const tk_point *row, tk_text upcoming);

#endif
