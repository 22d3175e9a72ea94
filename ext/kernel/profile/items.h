/* The items that `*` writes for a finished profile's columns, and its errors. */
#ifndef TK_PROFILE_ITEMS_H
#define TK_PROFILE_ITEMS_H

#include "rules/rules.h"
#include "star.h"

/* items.c */

/* Appends a column's item, with the options that `spec` gives its star. `spec` may be NULL. */
tk_status tk_append_star_item(tk_context *cx, const tk_profile *profile,
                              const tk_column_profile *column, const tk_spec *spec, tk_buffer *out);
/* Appends the label's item, with the options that it lacks. */
tk_status tk_append_label_item(tk_context *cx, const tk_column_profile *column,
                               const tk_spec_item *item, tk_buffer *out);
/* Gives the star's options for the kind of this name. */
const tk_spec_item *tk_star_options(const tk_spec *spec, const char *kind);

/* doubts.c */

/* Changes the hints as the advice for the column's doubt would. It gives false if there is no
 * advice. A new marker goes to `markers`, which holds those of the hints. */
tk_status tk_remedy_doubt(tk_context *cx, const tk_column_profile *column, tk_column_hints *hints,
                          tk_buffer *markers, bool *has_remedy);
/* Appends a JSON array of the options that would each settle the doubt, or nothing if none would.
 */
tk_status tk_append_choices(tk_context *cx, const tk_column_profile *column, tk_buffer *out);
/* Fails with the doubt and its advice. `item` reads the column, unless it is empty. */
tk_status tk_fail_for_doubt(tk_context *cx, const tk_column_profile *column, tk_text item);

/* import_errors.c */

/* Fails for a wrong separator, a heading among the rows or a total at their end. */
tk_status tk_check_source_rows(tk_context *cx, const tk_profile *profile, const char *from);

#endif
