/* The parts of a draft that every kind of model has. */
#include "draft.h"

tk_status tk_draft_start(tk_context *cx, tk_draft *draft, tk_model_kind kind, int64_t width,
                         int64_t outputs) {
  if (width < 1 || width > TK_MAX_MODEL_WIDTH)
    return TK_FAIL(cx, "a model has from 1 to %d features, not %" PRId64, TK_MAX_MODEL_WIDTH,
                   width);
  if (outputs < 1 || outputs > TK_MAX_MODEL_OUTPUTS)
    return TK_FAIL(cx, "a model has from 1 to %d outputs, not %" PRId64, TK_MAX_MODEL_OUTPUTS,
                   outputs);
  draft->header.kind = (uint8_t)kind;
  draft->header.width = (uint32_t)width;
  draft->header.outputs = (uint32_t)outputs;
  draft->header.scale = 1;
  return tk_array_resize(cx, &draft->sections[TK_SECTION_INTERCEPTS], (size_t)outputs,
                         sizeof(double));
}

void tk_draft_set_link(tk_draft *draft, tk_link link, bool classifies) {
  bool compete = link == TK_LINK_SOFTMAX || link == TK_LINK_ARGMAX;
  draft->header.link = (uint8_t)link;
  if (classifies && compete == (draft->header.outputs > 1))
    draft->header.classes = compete ? draft->header.outputs : 2;
}

tk_status tk_draft_append(tk_context *cx, tk_draft *draft, tk_model_section section,
                          tk_text bytes) {
  return tk_array_append(cx, &draft->sections[section], bytes.bytes, bytes.size);
}

tk_status tk_draft_set_names(tk_context *cx, tk_draft *draft, const tk_list_builder *names) {
  size_t count = tk_list_builder_count(names);
  if (count && count != draft->header.width)
    return TK_FAIL(cx, "the model has %" PRIu32 " features, but %zu names for them",
                   draft->header.width, count);
  for (size_t i = 0; i < count; i++)
    if (tk_list_builder_item(names, i).type != TK_STRING)
      return TK_FAIL(cx, "a feature's name must be text");
  return tk_list_builder_write(cx, names, &draft->sections[TK_SECTION_NAMES]);
}

tk_model tk_draft_view(const tk_draft *draft) {
  tk_model model = {.header = draft->header};
  for (int i = 0; i < TK_SECTION_COUNT; i++)
    model.sections[i] = (tk_text){draft->sections[i].data, draft->sections[i].size};
  if (draft->lacks_covers)
    model.sections[TK_SECTION_SHARES].size = 0;
  return model;
}

void tk_draft_free(tk_context *cx, tk_draft *draft) {
  for (int i = 0; i < TK_SECTION_COUNT; i++)
    tk_array_free(cx, &draft->sections[i]);
  tk_list_builder_free(cx, &draft->category_names);
  tk_array_free(cx, &draft->scratch);
}
