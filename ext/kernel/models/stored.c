/* Opens and writes the stored form. The checks here are all that the scorer relies on: sections
 * that agree in size, and trees that lie inside them. */
#include "stored.h"

#include "../base/signature.h"
#include "../keys/hash.h"

enum { MODEL_CHECKED_FROM = offsetof(tk_model_header, width) };

tk_status tk_fail_damaged_model(tk_context *cx, const char *part) {
  return TK_FAIL(cx, "the model is damaged, in its %s", part);
}

static bool model_header_is_valid(const tk_model_header *header) {
  bool classes_fit = header->classes == 0 || header->classes == tk_max_size(header->outputs, 2);
  bool kind_fits = header->kind != TK_MODEL_BLEND || (header->version > 1 && !header->flags);
  bool flags_fit = header->flags <= TK_MODEL_ALL_FLAGS &&
                   (header->version > 1 || !(header->flags & TK_MODEL_READS_LABELS));
  return header->kind < TK_MODEL_KIND_COUNT && kind_fits && header->link < TK_LINK_COUNT &&
         flags_fit && header->width >= 1 && header->width <= TK_MAX_MODEL_WIDTH &&
         header->outputs >= 1 && header->outputs <= TK_MAX_MODEL_OUTPUTS && classes_fit;
}

static bool find_model_sections(tk_text bytes, tk_model *model) {
  size_t start = sizeof model->header;
  for (int i = 0; i < TK_SECTION_COUNT; i++) {
    size_t end = model->header.ends[i];
    if (end < start || end > bytes.size)
      return false;
    model->sections[i] = (tk_text){bytes.bytes + start, end - start};
    start = end;
  }
  return start == bytes.size;
}

static bool section_has_size(const tk_model *model, tk_model_section section, uint64_t size) {
  return model->sections[section].size == size;
}

static bool list_is_empty_or_has(const tk_model *model, tk_model_section section, size_t count) {
  return section_has_size(model, section, 0) ||
         (count > 0 && tk_value_list_count(model->sections[section]) == count);
}

static bool model_weights_agree(const tk_model *model) {
  const tk_model_header *header = &model->header;
  bool has_means = header->version > 1 && !(header->flags & TK_MODEL_READS_LABELS);
  uint64_t size = ((uint64_t)header->outputs + has_means) * header->width * sizeof(double);
  if (header->kind == TK_MODEL_LINEAR)
    return section_has_size(model, TK_SECTION_WEIGHTS, size);
  return section_has_size(model, TK_SECTION_WEIGHTS, 0) ||
         (header->kind == TK_MODEL_BLEND && section_has_size(model, TK_SECTION_WEIGHTS, size));
}

static bool model_sections_agree(const tk_model *model) {
  const tk_model_header *header = &model->header;
  bool linear = header->kind == TK_MODEL_LINEAR;
  uint64_t row_size = (uint64_t)header->outputs * sizeof(double);
  uint64_t categories = tk_value_list_count(model->sections[TK_SECTION_CATEGORY_NAMES]);
  return section_has_size(model, TK_SECTION_INTERCEPTS, row_size) && model_weights_agree(model) &&
         (!tk_model_means(model) || !section_has_size(model, TK_SECTION_FIT, 0)) &&
         (!linear || section_has_size(model, TK_SECTION_TREES, 0)) &&
         section_has_size(model, TK_SECTION_CATEGORY_CODES,
                          categories * sizeof(tk_category_code)) &&
         list_is_empty_or_has(model, TK_SECTION_CLASSES, header->classes) &&
         list_is_empty_or_has(model, TK_SECTION_NAMES, header->width);
}

static bool model_trees_are_valid(const tk_model *model) {
  const tk_stored_tree *trees = (const tk_stored_tree *)model->sections[TK_SECTION_TREES].bytes;
  size_t count = tk_model_tree_count(model);
  bool single = tk_model_is_single(model);
  uint64_t splits = 0;
  uint64_t leaves = 0;
  for (size_t i = 0; i < count; i++) {
    bool vectors = trees[i].output == TK_EVERY_OUTPUT;
    if (trees[i].split_end < splits || (!vectors && trees[i].output >= model->header.outputs))
      return false;
    leaves += (trees[i].split_end - splits + 1) * (vectors ? model->header.outputs : 1);
    splits = trees[i].split_end;
    if (trees[i].leaf_end != leaves)
      return false;
  }
  size_t number_size = tk_stored_number_size(single);
  return section_has_size(model, TK_SECTION_SPLITS, splits * tk_split_size(single)) &&
         section_has_size(model, TK_SECTION_LEAVES, leaves * number_size) &&
         (section_has_size(model, TK_SECTION_TERM_ENDS, 0) ||
          section_has_size(model, TK_SECTION_TERM_ENDS, leaves * sizeof(uint32_t))) &&
         (section_has_size(model, TK_SECTION_SHARES, 0) ||
          section_has_size(model, TK_SECTION_SHARES, splits * 2 * number_size));
}

tk_status tk_require_model(tk_context *cx, tk_value value) {
  if (value.type == TK_BLOB && tk_blob_kind_of(value.text) == TK_BLOB_MODEL)
    return TK_OK;
  return TK_FAIL(cx, "expected a model from tensor_model or ttrain, not %s",
                 tk_describe_value(value).text);
}

tk_status tk_model_open(tk_context *cx, tk_text bytes, tk_model *model) {
  TK_TRY(tk_require_model(cx, tk_blob(bytes)));
  if (bytes.size < sizeof model->header)
    return tk_fail_damaged_model(cx, "header");
  memcpy(&model->header, bytes.bytes, sizeof model->header);
  if (model->header.version < 1 || model->header.version > TK_MODEL_VERSION)
    return TK_FAIL(cx, "the model has version %d, and this release reads versions 1 to %d",
                   model->header.version, TK_MODEL_VERSION);
  if (!model_header_is_valid(&model->header))
    return tk_fail_damaged_model(cx, "header");
  if (!find_model_sections(bytes, model) || !model_sections_agree(model))
    return tk_fail_damaged_model(cx, "sizes");
  return model_trees_are_valid(model) ? TK_OK : tk_fail_damaged_model(cx, "trees");
}

/* The eight bytes before the checksum are its seed, so that it covers them too. */
static uint64_t model_checksum(tk_text bytes) {
  return XXH64(bytes.bytes + MODEL_CHECKED_FROM, bytes.size - MODEL_CHECKED_FROM,
               *(const tk_u64 *)bytes.bytes);
}

tk_status tk_model_verify(tk_context *cx, tk_text bytes) {
  if (((const tk_model_header *)bytes.bytes)->checksum != model_checksum(bytes))
    return TK_FAIL(cx, "the model is damaged: its bytes do not match its checksum");
  return TK_OK;
}

tk_status tk_model_write(tk_context *cx, const tk_model *model, tk_buffer *out) {
  tk_model_header header = model->header;
  memcpy(header.signature, TK_MODEL_SIGNATURE, sizeof header.signature);
  bool suits_version_1 = header.kind != TK_MODEL_BLEND && !tk_model_means(model) &&
                         !(header.flags & TK_MODEL_READS_LABELS);
  header.version = suits_version_1 ? 1 : TK_MODEL_VERSION;
  size_t size = sizeof header;
  for (int i = 0; i < TK_SECTION_COUNT; i++) {
    size = tk_add_sizes(size, model->sections[i].size);
    header.ends[i] = (uint32_t)size; /* a size that does not fit is refused below */
  }
  char *bytes;
  out->size = 0;
  TK_TRY(tk_buffer_extend(cx, out, size, &bytes));
  memcpy(bytes, &header, sizeof header);
  for (int i = 0; i < TK_SECTION_COUNT; i++) {
    tk_text section = model->sections[i];
    if (section.size)
      memcpy(bytes + header.ends[i] - section.size, section.bytes, section.size);
  }
  ((tk_model_header *)bytes)->checksum = model_checksum(tk_buffer_text(out));
  return TK_OK;
}

tk_status tk_model_fit(tk_context *cx, tk_text model, tk_text *fit) {
  tk_model opened;
  TK_TRY(tk_model_open(cx, model, &opened));
  *fit = opened.sections[TK_SECTION_FIT];
  return fit->size ? TK_OK : TK_FAIL(cx, "the model holds no fit");
}
