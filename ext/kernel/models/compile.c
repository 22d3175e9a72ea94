/* Tells which format a file has, has it read, and joins the model to its fit. */
#include "../features/stored.h"
#include "../syntax/option_text.h"
#include "draft.h"

static bool file_starts_with(tk_text file, const char *start) {
  return file.size >= strlen(start) && memcmp(file.bytes, start, strlen(start)) == 0;
}

static tk_status fail_unknown_file(tk_context *cx, tk_text file) {
  bool pickle =
      file.size > 2 && file.bytes[0] == '\x80' && file.bytes[1] >= 2 && file.bytes[1] <= 5;
  if (pickle)
    return TK_FAIL(cx, "a pickle is a Python program and cannot be read; write the file with "
                       "XGBoost's or LightGBM's save_model");
  if (file_starts_with(file, "binf"))
    return TK_FAIL(cx, "XGBoost's old binary format is not supported; give save_model a name that "
                       "ends in .json or .ubj");
  bool known = tk_blob_kind_of(file) != TK_BLOB_OTHER;
  return TK_FAIL(cx,
                 "expected the contents of a model's file (XGBoost's JSON or UBJSON, LightGBM's "
                 "text, or JSON with coef), not %s",
                 known ? tk_describe_value(tk_blob(file)).text : tk_quote_text(file).text);
}

static tk_status read_model_document(tk_context *cx, tk_draft *draft, tk_text file, bool binary) {
  enum { LEARNER, RELEASE, COEF, TREE_INFO, MEMBER_COUNT };
  static const char *const keys[] = {"learner", "version", "coef", "tree_info", NULL};
  tk_item document;
  tk_item members[MEMBER_COUNT];
  TK_TRY(tk_document_open(cx, file, binary, "the file", &document));
  TK_TRY(tk_item_members(cx, document, keys, members));
  if (tk_item_exists(members[LEARNER]))
    return tk_read_xgboost(cx, draft, members[LEARNER], members[RELEASE]);
  if (tk_item_exists(members[COEF]))
    return tk_read_linear(cx, draft, document);
  if (tk_item_exists(members[TREE_INFO]))
    return TK_FAIL(cx, "LightGBM's dump_model is not supported; write the file with save_model");
  return fail_unknown_file(cx, file);
}

static tk_status read_model_file(tk_context *cx, tk_draft *draft, tk_text file) {
  /* In UBJSON the brace is followed by the type of a key's length, or of a count. */
  if (file.size > 1 && file.bytes[0] == '{' && file.bytes[1] && strchr("iUIlL#$", file.bytes[1]))
    return read_model_document(cx, draft, file, true);
  tk_text text = tk_text_trim_unicode(file);
  if (file_starts_with(text, "{"))
    return read_model_document(cx, draft, text, false);
  if (file_starts_with(text, "tree\n") || file_starts_with(text, "tree\r\n"))
    return tk_read_lightgbm(cx, draft, text);
  return fail_unknown_file(cx, file);
}

/* The first iterations are a prefix of each section that has an item for every tree or node. */
static tk_status keep_iterations(tk_context *cx, tk_model *model, size_t iterations) {
  tk_text *sections = model->sections;
  bool single = tk_model_is_single(model);
  size_t trees = ((const tk_u32 *)sections[TK_SECTION_ITERATIONS].bytes)[iterations - 1];
  if (trees > tk_model_tree_count(model))
    return tk_fail_damaged_model(cx, "iterations");
  tk_stored_tree last = {0};
  if (trees > 0)
    last = ((const tk_stored_tree *)sections[TK_SECTION_TREES].bytes)[trees - 1];
  sections[TK_SECTION_ITERATIONS].size = iterations * sizeof(uint32_t);
  sections[TK_SECTION_TREES].size = trees * sizeof last;
  sections[TK_SECTION_SPLITS].size = last.split_end * tk_split_size(single);
  sections[TK_SECTION_LEAVES].size = last.leaf_end * tk_stored_number_size(single);
  if (sections[TK_SECTION_TERM_ENDS].size)
    sections[TK_SECTION_TERM_ENDS].size = last.leaf_end * sizeof(uint32_t);
  if (sections[TK_SECTION_SHARES].size)
    sections[TK_SECTION_SHARES].size = last.split_end * (2 * tk_stored_number_size(single));
  return TK_OK;
}

static tk_status choose_iterations(tk_context *cx, tk_model *model, size_t best, tk_value option) {
  size_t all = tk_model_iterations(model);
  int64_t iterations = (int64_t)tk_min_size(best, all);
  if (option.type != TK_NULL && all == 0)
    return TK_FAIL(cx, "the option iterations is for a model with trees");
  TK_TRY(tk_option_integer(cx, "iterations", option, 1, (int64_t)all, &iterations));
  return iterations ? keep_iterations(cx, model, (size_t)iterations) : TK_OK;
}

static tk_status join_fit(tk_context *cx, tk_model *model, tk_text fit) {
  tk_text *held = &model->sections[TK_SECTION_FIT];
  tk_fit opened;
  if (!fit.bytes)
    return TK_OK;
  TK_TRY(tk_fit_open(cx, fit, &opened));
  if (held->size && tk_text_compare(*held, fit) != 0)
    return TK_FAIL(cx, "the model holds another fit, whose features its weights are for");
  if (opened.header->width != model->header.width)
    return TK_FAIL(cx, "the model has %" PRIu32 " features, but the fit makes %" PRIu32,
                   model->header.width, opened.header->width);
  *held = fit;
  return TK_OK;
}

static tk_status compile_draft(tk_context *cx, tk_draft *draft, tk_text file, tk_text fit,
                               tk_value iterations, tk_buffer *out) {
  tk_model model;
  if (tk_blob_kind_of(file) == TK_BLOB_MODEL) {
    TK_TRY(tk_model_open(cx, file, &model));
    TK_TRY(tk_model_verify(cx, file));
  } else {
    TK_TRY(read_model_file(cx, draft, file));
    model = tk_draft_view(draft);
  }
  TK_TRY(choose_iterations(cx, &model, draft->best_iterations, iterations));
  TK_TRY(join_fit(cx, &model, fit));
  return tk_model_write(cx, &model, out);
}

tk_status tk_model_compile(tk_context *cx, tk_text file, tk_text fit, tk_value options,
                           tk_buffer *out) {
  static const tk_option declared[] = {TK_OPTION("iterations"), {0}};
  tk_options parsed = {.declared = declared};
  tk_draft draft = {0};
  tk_status status = tk_options_parse(cx, options, &parsed);
  if (status == TK_OK)
    status = compile_draft(cx, &draft, file, fit, tk_options_value(&parsed, "iterations"), out);
  tk_draft_free(cx, &draft);
  tk_options_free(cx, &parsed);
  return status;
}
