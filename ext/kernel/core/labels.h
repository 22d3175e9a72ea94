/* Axes, with their names and labels. */
#ifndef TK_LABELS_H
#define TK_LABELS_H

#include "../base/basics.h"

bool tk_axes_include(const tk_axes *axes, int axis);

/* Collects an axis's labels, INTEGERs and STRINGs. Start it as {0}. */
typedef struct tk_label_list {
  tk_buffer ends, labels;
} tk_label_list;

tk_status tk_label_list_add(tk_context *cx, tk_label_list *list, tk_value label);
/* Gives the bytes for tk_axis.labels, which last until the list is freed. Call it once. */
tk_status tk_label_list_finish(tk_context *cx, tk_label_list *list, tk_text *labels);
void tk_label_list_free(tk_context *cx, tk_label_list *list);
/* Are these the stored bytes of `count` labels? */
bool tk_labels_are_valid(tk_text labels, int64_t count);
/* Fails if a name is empty, padded, has a comma, spells an integer or is used twice. */
tk_status tk_check_axis_names(tk_context *cx, const tk_tensor *x);
/* Fails, naming both sides, unless the two axes have the same size and labels. */
tk_status tk_check_axes_agree(tk_context *cx, const tk_tensor *a, int a_axis, const tk_tensor *b,
                              int b_axis);
/* An axis as a message shows it: its name, or else its position. */
tk_phrase tk_quote_axis(const tk_tensor *x, int axis);
/* All of the names, for a message. */
tk_phrase tk_quote_names(const tk_tensor *x);
/* Fails unless both have names or neither does. */
tk_status tk_check_named_alike(tk_context *cx, const tk_tensor *a, const tk_tensor *b);
/* The axis of this name, or -1. */
int tk_find_axis(const tk_tensor *x, tk_text name);

#endif
