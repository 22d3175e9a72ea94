/* Labels are first told apart as categories. If all then turn out to be numbers, those of one value
 * become one class, so that a typed table and its CSV, with 1 and '1.0', train the same model. */
#include "labels.h"

#include <stdlib.h>

#include "../profile/spelling.h"

typedef struct label_spelling {
  size_t start, size; /* in the labels' text */
  int64_t rows;
  size_t class_number;
} label_spelling;

static size_t spelling_count(const tk_labels *labels) {
  return labels->spellings.size / sizeof(label_spelling);
}

static tk_text spelling_text(const tk_labels *labels, size_t position) {
  const label_spelling *spelling = (const label_spelling *)labels->spellings.data + position;
  return (tk_text){(const char *)labels->text.data + spelling->start, spelling->size};
}

/* *position is where it is, or else where it belongs. */
static bool find_spelling(const tk_labels *labels, tk_text text, size_t *position) {
  size_t low = 0, high = spelling_count(labels);
  while (low < high) {
    *position = low + (high - low) / 2;
    int order = tk_text_compare(spelling_text(labels, *position), text);
    if (order == 0)
      return true;
    if (order < 0)
      low = *position + 1;
    else
      high = *position;
  }
  *position = low;
  return false;
}

static tk_status add_spelling(tk_context *cx, tk_labels *labels, tk_text text) {
  size_t position, count = spelling_count(labels);
  if (find_spelling(labels, text, &position)) {
    ((label_spelling *)labels->spellings.data)[position].rows++;
    return TK_OK;
  }
  labels->too_many = count == TK_MAX_CLASSES;
  if (labels->too_many)
    return TK_OK;
  TK_TRY(tk_array_grow(cx, &labels->spellings, (count + 1) * sizeof(label_spelling)));
  TK_TRY(tk_array_grow(cx, &labels->text, labels->text.size + text.size));
  label_spelling *place = (label_spelling *)labels->spellings.data + position;
  memmove(place + 1, place, (count - position) * sizeof *place);
  *place = (label_spelling){labels->text.size, text.size, 1, 0};
  memcpy((char *)labels->text.data + labels->text.size, text.bytes, text.size);
  labels->spellings.size += sizeof *place;
  labels->text.size += text.size;
  return TK_OK;
}

/* A code such as 007 is a number only to one who has asked for a regression. */
static bool label_is_number(const tk_labels *labels, const tk_value *label, tk_value *number) {
  *number = *label;
  if (label->type != TK_STRING)
    return true;
  if (labels->problem == TK_REGRESSION)
    return tk_parse_data_number(label->text, number) && number->type != TK_NULL;
  return tk_spells_number(tk_text_trim_unicode(label->text), number);
}

tk_status tk_labels_add(tk_context *cx, tk_labels *labels, const tk_value *label, int64_t row) {
  tk_value number;
  tk_phrase digits;
  if (label->type == TK_BLOB)
    return TK_FAIL(cx, "a label is a number or a category, not %s", tk_quote(*label).text);
  if (!label_is_number(labels, label, &number)) {
    if (labels->strays++ == 0) {
      tk_text stray = tk_category_text(label, &digits);
      TK_TRY(tk_buffer_append(cx, &labels->first_stray, stray.bytes, stray.size));
      labels->first_stray_row = row;
    }
  } else if (labels->rows == labels->strays) {
    labels->first = tk_number_real(number);
  } else {
    labels->spread = fmax(labels->spread, fabs(tk_number_real(number) / 2 - labels->first / 2));
  }
  labels->rows++;
  if (labels->too_many || labels->problem == TK_REGRESSION)
    return TK_OK;
  return add_spelling(cx, labels, tk_category_text(label, &digits));
}

/* What a spelling means, while the classes are being numbered. Its texts are in one array. */
typedef struct class_spelling {
  size_t name_start, name_size, key_start, key_size;
  int64_t rows;     /* These are the rows of all spellings with this name. */
  size_t commonest; /* This is the spelling whose name the class takes. */
} class_spelling;

static tk_text class_name(const tk_labels *labels, const class_spelling *spelling) {
  return (tk_text){(const char *)labels->names.data + spelling->name_start, spelling->name_size};
}

static tk_text class_key(const tk_labels *labels, const class_spelling *spelling) {
  return (tk_text){(const char *)labels->names.data + spelling->key_start, spelling->key_size};
}

static tk_status read_class_spelling(tk_context *cx, tk_labels *labels, size_t position,
                                     tk_category_room *room, class_spelling *read) {
  tk_text name = spelling_text(labels, position), key = name;
  size_t start = labels->names.size;
  TK_TRY(tk_canonical_category(cx, &name, &room->canonical));
  labels->names.holds_value = true; /* They are no more than the spellings, which are held. */
  TK_TRY(tk_array_append(cx, &labels->names, name.bytes, name.size));
  TK_TRY(tk_category_key(cx, &key, labels->case_rule, room));
  *read = (class_spelling){start, name.size, start + name.size, key.size, 0, position};
  return tk_array_append(cx, &labels->names, key.bytes, key.size);
}

/* Of names that tie, the least in bytes is taken, as for a category. */
static bool is_commoner_name(const tk_labels *labels, const class_spelling *a,
                             const class_spelling *b) {
  return a->rows != b->rows ? a->rows > b->rows
                            : tk_text_compare(class_name(labels, a), class_name(labels, b)) < 0;
}

static tk_status name_classes(tk_context *cx, tk_labels *labels, tk_category_room *room,
                              class_spelling *read) {
  const label_spelling *spellings = labels->spellings.data;
  size_t count = spelling_count(labels);
  for (size_t i = 0; i < count; i++)
    TK_TRY(read_class_spelling(cx, labels, i, room, &read[i]));
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < count; j++)
      if (tk_same_text(class_name(labels, &read[i]), class_name(labels, &read[j])))
        read[i].rows += spellings[j].rows;
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < count; j++)
      if (tk_same_text(class_key(labels, &read[i]), class_key(labels, &read[j])) &&
          is_commoner_name(labels, &read[j], &read[read[i].commonest]))
        read[i].commonest = j;
  return tk_tick(cx, count * count);
}

static tk_value class_of_spelling(const tk_labels *labels, const class_spelling *read,
                                  size_t position) {
  tk_value class = tk_string(class_name(labels, &read[read[position].commonest]));
  int64_t whole;
  if (labels->strays == 0)
    (void)tk_parse_data_number(class.text, &class);
  return class.type == TK_REAL && tk_is_whole(class.real, &whole) ? tk_integer(whole) : class;
}

static int compare_classes(const void *a, const void *b) {
  return tk_value_compare(*(const tk_value *)a, *(const tk_value *)b);
}

static tk_status number_named_classes(tk_context *cx, tk_labels *labels,
                                      const class_spelling *read) {
  size_t count = spelling_count(labels);
  TK_TRY(tk_array_grow(cx, &labels->classes, count * sizeof(tk_value)));
  tk_value *classes = labels->classes.data;
  for (size_t i = 0; i < count; i++)
    classes[i] = class_of_spelling(labels, read, i);
  qsort(classes, count, sizeof *classes, compare_classes);
  for (size_t i = 0; i < count; i++)
    if (i == 0 || compare_classes(&classes[i], &classes[labels->class_count - 1]) != 0)
      classes[labels->class_count++] = classes[i];
  for (size_t i = 0; i < count; i++) {
    tk_value class = class_of_spelling(labels, read, i);
    const tk_value *found =
        bsearch(&class, classes, labels->class_count, sizeof *classes, compare_classes);
    ((label_spelling *)labels->spellings.data)[i].class_number = (size_t)(found - classes);
  }
  return TK_OK;
}

static tk_status number_classes(tk_context *cx, tk_labels *labels) {
  tk_category_room room = {0};
  tk_array read = {0};
  tk_status status = tk_array_grow(cx, &read, spelling_count(labels) * sizeof(class_spelling));
  if (status == TK_OK)
    status = name_classes(cx, labels, &room, read.data);
  if (status == TK_OK)
    status = number_named_classes(cx, labels, read.data);
  tk_array_free(cx, &read);
  tk_category_room_free(cx, &room);
  return status;
}

/* Appends the label's item, with the stray as one more marker. */
static tk_status append_mended_item(tk_context *cx, tk_text item, tk_text stray, tk_buffer *out) {
  bool has_options = item.bytes[item.size - 1] == ')';
  TK_TRY(tk_buffer_append(cx, out, item.bytes, item.size - has_options));
  TK_TRY(tk_buffer_append_string(cx, out, has_options ? ", missing=" : "(missing="));
  TK_TRY(tk_append_word(cx, out, stray));
  return tk_buffer_append_string(cx, out, ")");
}

static tk_status fail_for_stray_label(tk_context *cx, const tk_labels *labels, tk_text item) {
  enum { LONGEST_LABEL_ITEM = 100 };
  tk_text stray = tk_buffer_text(&labels->first_stray);
  tk_buffer mended = {0};
  if (tk_parse_data_number(stray, &(tk_value){0}))
    return TK_FAIL(cx,
                   "the label is %s in row %" PRId64
                   ", which is shaped like a code; for numbers, give the label decimal=point, or "
                   "for classes give the option task=classification",
                   tk_quote_text(stray).text, labels->first_stray_row);
  tk_status status = append_mended_item(cx, item, stray, &mended);
  tk_text shown = mended.size <= LONGEST_LABEL_ITEM ? tk_buffer_text(&mended)
                                                    : tk_text_of("label(missing=...)");
  if (status == TK_OK)
    status = TK_FAIL(
        cx,
        "the label is %s in row %" PRId64 ", which is no number; write %.*s to leave such rows "
        "out, or invalid=missing for all that are none, or give the option task=classification",
        tk_quote_text(stray).text, labels->first_stray_row, (int)shown.size, shown.bytes);
  tk_buffer_free(cx, &mended);
  return status;
}

static void free_classes(tk_context *cx, tk_labels *labels) {
  tk_array_free(cx, &labels->spellings);
  tk_array_free(cx, &labels->text);
  tk_array_free(cx, &labels->classes);
  tk_array_free(cx, &labels->names);
}

tk_status tk_labels_finish(tk_context *cx, tk_labels *labels, const tk_spec_item *item) {
  labels->case_rule = item->case_rule;
  TK_TRY(number_classes(cx, labels));
  if (labels->problem == TK_ANY_PROBLEM)
    labels->problem = labels->class_count == 2 || labels->strays > labels->rows / 2
                          ? TK_CLASSIFICATION
                          : TK_REGRESSION;
  if (labels->problem == TK_REGRESSION) {
    labels->class_count = 0;
    free_classes(cx, labels);
    return labels->strays ? fail_for_stray_label(cx, labels, tk_buffer_text(&item->text)) : TK_OK;
  }
  if (labels->too_many && labels->strays)
    return TK_FAIL(cx, "the label has more than %d classes; if it is meant as a number, %s is none",
                   TK_MAX_CLASSES, tk_quote_text(tk_buffer_text(&labels->first_stray)).text);
  if (labels->too_many)
    return TK_FAIL(cx, "the label has more than %d classes", TK_MAX_CLASSES);
  if (labels->class_count == 1)
    return TK_FAIL(cx, "every label is %s, and a classification needs two classes",
                   tk_quote(*(const tk_value *)labels->classes.data).text);
  return TK_OK;
}

tk_status tk_labels_target(tk_context *cx, const tk_labels *labels, const tk_value *label,
                           double *target) {
  tk_value number;
  tk_phrase digits;
  size_t position;
  if (label->type != TK_BLOB && labels->problem == TK_REGRESSION &&
      label_is_number(labels, label, &number)) {
    *target = tk_number_real(number);
    return isfinite(*target) ? TK_OK
                             : TK_FAIL(cx, "a label must be finite, not %s", tk_quote(*label).text);
  }
  if (label->type == TK_BLOB || labels->problem == TK_REGRESSION ||
      !find_spelling(labels, tk_category_text(label, &digits), &position))
    return TK_FAIL(cx,
                   "the label %s was not there when the source was first read; training reads "
                   "it several times, so copy its rows to a table",
                   tk_quote(*label).text);
  *target = (double)((const label_spelling *)labels->spellings.data)[position].class_number;
  return TK_OK;
}

void tk_labels_free(tk_context *cx, tk_labels *labels) {
  tk_buffer_free(cx, &labels->first_stray);
  free_classes(cx, labels);
}
