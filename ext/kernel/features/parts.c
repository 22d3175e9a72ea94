/* Parts: all that some rows contribute to a fit, as docs/fit-format.md describes them.
 *
 * Nothing in a part is rounded or cut to a top_k, so merging parts loses nothing. */
#include "../base/codec.h"
#include "learners.h"
#include "vector_labels.h"

typedef struct part_header {
  char signature[TK_SIGNATURE_SIZE];
  uint8_t version, reserved[3];
} part_header;

static tk_status fail_for_short_part(tk_context *cx) {
  return TK_FAIL(cx, "the part is damaged: it is cut short");
}

tk_status tk_part_append_count(tk_context *cx, tk_buffer *out, int64_t count) {
  assert(count >= 0);
  return tk_append_varint(cx, out, (uint64_t)count);
}

tk_status tk_part_take_count(tk_context *cx, tk_text *rest, int64_t most, int64_t *count) {
  uint64_t number;
  if (!tk_take_varint(rest, &number))
    return fail_for_short_part(cx);
  *count = (int64_t)number;
  return *count >= 0 && *count <= most ? TK_OK : TK_FAIL_DAMAGED_PART(cx, "count");
}

tk_status tk_part_take_text(tk_context *cx, tk_text *rest, tk_text *text) {
  return tk_take_sized_text(rest, text) ? TK_OK : fail_for_short_part(cx);
}

static tk_status write_part_start(tk_context *cx, const tk_fitter *fitter, tk_buffer *out) {
  tk_buffer spec = {0};
  part_header header = {.version = fitter->options.rules->part_version};
  memcpy(header.signature, TK_PART_SIGNATURE, TK_SIGNATURE_SIZE);
  out->size = 0;
  TK_TRY(tk_buffer_append(cx, out, &header, sizeof header));
  tk_status status = tk_spec_append_text(cx, &fitter->spec, &spec);
  if (status == TK_OK)
    status = tk_append_sized_text(cx, out, tk_buffer_text(&spec));
  tk_buffer_free(cx, &spec);
  TK_TRY(status);
  return tk_part_append_count(cx, out, fitter->rows);
}

tk_status tk_fitter_write_part(tk_context *cx, tk_fitter *fitter, tk_buffer *out) {
  assert(fitter->options.makes_part);
  TK_TRY(tk_settle_labels_as_classes(cx, fitter));
  TK_TRY(write_part_start(cx, fitter, out));
  for (size_t i = 0; i < fitter->spec.count; i++) {
    tk_learner *learner = &fitter->learners[i];
    const tk_kind *kind = learner->item->kind;
    TK_TRY(tk_part_append_count(cx, out, (int64_t)learner->record.count));
    if (tk_keeps_vector_labels(kind, fitter->options.rules))
      TK_TRY(tk_append_sized_text(cx, out, tk_buffer_text(&learner->text)));
    tk_status status = kind->write_part ? kind->write_part(cx, learner, out) : TK_OK;
    TK_TRY(TK_IN_LEARNER(cx, status, learner));
  }
  return TK_OK;
}

static tk_status take_part_start(tk_context *cx, tk_text *rest, const tk_fit_rules **rules,
                                 tk_text *spec) {
  if (tk_blob_kind_of(*rest) != TK_BLOB_PART)
    return TK_FAIL(cx, "expected a part from tfit_part, not %s",
                   tk_describe_value(tk_blob(*rest)).text);
  const part_header *header = tk_text_take(rest, sizeof *header);
  if (header && !(*rules = tk_rules_of_part(header->version)))
    return TK_FAIL(cx, "expected a part of format version 1 to %d, not %d", TK_PART_VERSION,
                   header->version);
  if (!header || header->reserved[0] || header->reserved[1] || header->reserved[2])
    return TK_FAIL_DAMAGED_PART(cx, "header");
  return tk_part_take_text(cx, rest, spec);
}

/* The message quotes the items that differ, since a whole spec would be cut before it got there. */
static tk_status check_same_spec(tk_context *cx, const tk_spec *spec, tk_text other) {
  for (size_t i = 0; i < spec->count; i++) {
    tk_text item = tk_buffer_text(&tk_spec_item_at(spec, i)->text), rest = other;
    const char *same = tk_text_take(&rest, item.size);
    const char *comma = i + 1 < spec->count ? tk_text_take(&rest, 2) : NULL;
    if (!same || memcmp(same, item.bytes, item.size) != 0 ||
        (i + 1 < spec->count ? !comma || memcmp(comma, ", ", 2) != 0 : rest.size > 0))
      return TK_FAIL(cx, "the parts must have one spec, but one has %s where another has %s",
                     tk_quote_text(item).text, tk_quote_text(other).text);
    other = rest;
  }
  return TK_OK;
}

static tk_status read_learner_part(tk_context *cx, tk_learner *learner, const tk_fit_rules *rules,
                                   tk_text *rest, int64_t rows) {
  const tk_kind *kind = learner->item->kind;
  int64_t count;
  if (kind->state_size && !kind->read_part)
    return TK_FAIL_DAMAGED_PART(cx, "kind");
  TK_TRY(tk_part_take_count(cx, rest, rows, &count));
  if (tk_keeps_vector_labels(kind, rules)) {
    tk_text labels;
    TK_TRY(tk_part_take_text(cx, rest, &labels));
    TK_TRY(tk_merge_vector_labels(cx, learner, labels));
  }
  if (kind->read_part)
    TK_TRY(kind->read_part(cx, learner, rest, rows));
  learner->record.count += (uint64_t)count;
  learner->rows += rows;
  return TK_OK;
}

tk_status tk_fitter_add_part(tk_context *cx, tk_fitter **fitter, const tk_fitter_options *options,
                             tk_text part) {
  tk_text spec;
  int64_t rows;
  tk_fitter_options of_part = *options;
  TK_TRY(take_part_start(cx, &part, &of_part.rules, &spec));
  TK_TRY(*fitter ? check_same_spec(cx, &(*fitter)->spec, spec)
                 : tk_fitter_of_spec(cx, spec, &of_part, fitter));
  tk_fitter *merged = *fitter;
  /* Old parts keep their rules until they meet a newer one. */
  bool mixes = of_part.rules != merged->options.rules;
  if (of_part.rules->version > merged->options.rules->version)
    merged->options.rules = of_part.rules;
  TK_TRY(tk_part_take_count(cx, &part, TK_MAX_PART_COUNT - merged->rows, &rows));
  for (size_t i = 0; i < merged->spec.count; i++) {
    merged->learners[i].has_old_parts |= mixes;
    tk_status status = read_learner_part(cx, &merged->learners[i], of_part.rules, &part, rows);
    TK_TRY(TK_IN_LEARNER(cx, status, &merged->learners[i]));
  }
  merged->rows += rows;
  return part.size ? TK_FAIL_DAMAGED_PART(cx, "size") : TK_OK;
}
