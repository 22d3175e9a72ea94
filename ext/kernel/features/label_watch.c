/* NA is missing among numbers, but may be one of some classes. A table looks at its labels first.
 * An aggregate sees each row once, so there the first label that is no such word decides, and the
 * rows before it wait. */
#include "learners.h"
#include "number_reader.h"

void tk_fitter_watch_labels(tk_fitter *fitter) {
  const tk_spec_item *label = tk_spec_label(&fitter->spec);
  if (label && !label->writing.decimal && !label->writing.forgives)
    fitter->watch =
        (tk_label_watch){TK_LABELS_UNKNOWN, .held.chunk.width = (int)fitter->spec.count};
}

tk_status tk_settle_labels_as_classes(tk_context *cx, tk_fitter *fitter) {
  tk_label_watch *watch = &fitter->watch;
  bool has_held = watch->seen == TK_LABELS_UNKNOWN && watch->held.chunk.count > 0;
  watch->seen = TK_LABELS_SETTLED;
  return has_held ? tk_fitter_add_chunk(cx, fitter, tk_chunk_builder_finish(&watch->held),
                                        &(tk_place){0})
                  : TK_OK;
}

/* A fit with a target must leave the same rows out when it is applied. */
static void note_dropped_label(tk_fitter *fitter) {
  fitter->watch.has_dropped = fitter->has_rows = true;
  for (size_t i = 0; i < fitter->spec.count; i++)
    if (fitter->learners[i].item->kind->uses_folds)
      fitter->learners[fitter->spec.label].writing.decimal = TK_DECIMAL_POINT;
}

tk_status tk_watch_label(tk_context *cx, tk_fitter *fitter, const tk_value *row, bool *is_taken) {
  tk_label_watch *watch = &fitter->watch;
  tk_fit_column column = tk_item_column(tk_spec_label(&fitter->spec));
  tk_value label = row[fitter->spec.label];
  bool full = false;
  TK_TRY(tk_read_label(cx, &column, &label));
  *is_taken = label.type == TK_STRING && tk_is_missing_word(tk_text_trim_unicode(label.text));
  if (*is_taken && watch->seen == TK_LABELS_UNKNOWN) {
    fitter->has_rows = true;
    TK_TRY(tk_chunk_builder_add(cx, &watch->held, row, &full));
    return full ? tk_settle_labels_as_classes(cx, fitter) : TK_OK;
  }
  if (label.type == TK_NULL)
    return TK_OK;
  if (*is_taken || label.type < TK_STRING ||
      (label.type == TK_STRING && tk_parse_data_number(label.text, &(tk_value){0}))) {
    if (!watch->has_dropped && (*is_taken || watch->held.chunk.count > 0))
      note_dropped_label(fitter);
    watch->seen = TK_LABELS_NUMBERS;
    return TK_OK;
  }
  if (!watch->has_dropped)
    return tk_settle_labels_as_classes(cx, fitter);
  return TK_FAIL(
      cx,
      "the label has numbers and words such as NA, which were taken as missing, but also "
      "%s; give it invalid=missing, or for classes use the table tfit",
      tk_quote(label).text);
}
