/* Unicode's normal form and case folding, by utf8proc.
 *
 * Each function changes *text, which may then point into `room`, and must not point there before.
 * Text that is not UTF-8 keeps its bytes, but for the case of its ASCII letters. */
#ifndef TK_UNICODE_H
#define TK_UNICODE_H

#include "../base/memory.h"

/* Puts the text in NFC. */
tk_status tk_compose_text(tk_context *cx, tk_text *text, tk_array *room);

/* These are the values of the option nocase, as they are stored. */
typedef enum { TK_KEEP_CASE, TK_FOLD_CASE, TK_FOLD_LOOSELY } tk_case_rule;

/* Folds the case of text that is in NFC, and leaves it in NFC. A loose fold also undoes what typing
 * and pasting do to it: other spaces, quotes, dashes and widths, and a period at the end. */
tk_status tk_fold_case(tk_context *cx, tk_text *text, tk_case_rule rule, tk_array *room);
/* Would a loose fold change more than its case? */
bool tk_is_untidy(tk_text text);

#endif
