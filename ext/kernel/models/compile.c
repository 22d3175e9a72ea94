/* Tells which format a file has, has it read, and joins the model to its fit. */
#include "../syntax/option_text.h"
#include "join.h"

static bool file_starts_with(tk_text file, const char *start) {
  return file.size >= strlen(start) && memcmp(file.bytes, start, strlen(start)) == 0;
}

/* The oldest of these files have no signature. After a header of 136 bytes they name the objective
 * and then the booster, each after a length of 8 bytes. */
static bool is_xgboost_binary(tk_text file) {
  if (file_starts_with(file, "binf"))
    return true;
  const tk_u64 *size = tk_text_take(&file, 136) ? tk_text_take(&file, sizeof *size) : NULL;
  return size && *size < 64 && tk_text_take(&file, (size_t)*size + sizeof *size) &&
         (file_starts_with(file, "gbtree") || file_starts_with(file, "gblinear") ||
          file_starts_with(file, "dart"));
}

static tk_status fail_unknown_file(tk_context *cx, tk_text file) {
  bool pickle =
      file.size > 2 && file.bytes[0] == '\x80' && file.bytes[1] >= 2 && file.bytes[1] <= 5;
  if (pickle)
    return TK_FAIL(cx, "a pickle is a Python program and cannot be read; write the file with "
                       "XGBoost's or LightGBM's save_model");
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
  if (is_xgboost_binary(file))
    return TK_FAIL(cx, "XGBoost's old binary format is not supported; give save_model a name that "
                       "ends in .json or .ubj");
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

enum { MATCH_BY_NAME, MATCH_BY_POSITION };

static const tk_option model_options[] = {
    TK_OPTION("iterations"),
    TK_OPTION("classes"),
    TK_WORD_OPTION("match", TK_WORDS("name", "position"), MATCH_BY_NAME),
    TK_WORD_OPTION("absent", TK_WORDS("missing", "zero"), TK_ABSENT_IS_UNKNOWN),
    {0}};

static tk_status label_classes(tk_context *cx, tk_draft *draft, tk_model *model, tk_text json,
                               tk_list_builder *labels) {
  tk_array *section = &draft->sections[TK_SECTION_CLASSES];
  tk_item list;
  TK_TRY(tk_document_open(cx, json, false, "classes", &list));
  TK_TRY(tk_item_append_values(cx, list, labels));
  if (tk_list_builder_count(labels) != model->header.classes)
    return TK_FAIL(cx, "the model has %" PRIu32 " classes, but the option classes names %zu",
                   model->header.classes, tk_list_builder_count(labels));
  TK_TRY(tk_list_builder_write(cx, labels, section));
  model->sections[TK_SECTION_CLASSES] = (tk_text){section->data, section->size};
  return TK_OK;
}

static tk_status choose_classes(tk_context *cx, tk_draft *draft, tk_model *model, tk_value option) {
  if (option.type == TK_NULL)
    return TK_OK;
  if (model->sections[TK_SECTION_CLASSES].size)
    return TK_FAIL(cx, "the model's classes have labels already");
  tk_list_builder labels = {0};
  tk_status status = label_classes(cx, draft, model, option.text, &labels);
  tk_list_builder_free(cx, &labels);
  return status;
}

tk_status tk_join_edit(tk_context *cx, const tk_join *join, tk_model_section section,
                       char **bytes) {
  tk_text *viewed = &join->model->sections[section];
  tk_array *own = &join->draft->sections[section];
  if (viewed->size && viewed->bytes != own->data) {
    own->size = 0;
    TK_TRY(tk_array_append(cx, own, viewed->bytes, viewed->size));
    viewed->bytes = own->data;
  }
  *bytes = own->data;
  return TK_OK;
}

/* The trees get a fit's features as they are, so a frame must not have recoded any. */
static tk_status check_categories_are_codes(tk_context *cx, const tk_model *model) {
  tk_text names = model->sections[TK_SECTION_CATEGORY_NAMES];
  const tk_category_code *codes =
      (const tk_category_code *)model->sections[TK_SECTION_CATEGORY_CODES].bytes;
  for (size_t i = 0; i < tk_value_list_count(names); i++) {
    tk_value name;
    int64_t number;
    TK_TRY(tk_value_list_item(cx, names, i, &name));
    if (!tk_value_is_integer(name, &number) || number != codes[i].code)
      return TK_FAIL(
          cx,
          "the model codes the category %s as %" PRIu32
          ", which a fit's features do not; use it without a fit, or train it on plain numbers",
          tk_quote(name).text, codes[i].code);
    TK_TRY(tk_tick(cx, 32));
  }
  return TK_OK;
}

static tk_status join_fit(tk_context *cx, const tk_join *join, const tk_options *options) {
  tk_model *model = join->model;
  tk_text *held = &model->sections[TK_SECTION_FIT];
  bool takes_absent = tk_model_is_single(model) && join->fit.bytes && !held->size;
  tk_fit opened;
  if (tk_options_has(options, "absent") && !takes_absent)
    return TK_FAIL(cx, "the option absent is for giving a fit to XGBoost's trees");
  if (!join->fit.bytes)
    return TK_OK;
  TK_TRY(tk_fit_open(cx, join->fit, &opened));
  if (held->size && tk_text_compare(*held, join->fit) != 0)
    return TK_FAIL(cx, "the model holds another fit, whose features its weights are for");
  if (held->size)
    return TK_OK;
  if (opened.header->width != model->header.width)
    return TK_FAIL(cx, "the model has %" PRIu32 " features, but the fit makes %" PRIu32,
                   model->header.width, opened.header->width);
  *held = join->fit;
  model->header.flags &= (uint8_t)~TK_MODEL_READS_LABELS;
  TK_TRY(check_categories_are_codes(cx, model));
  if (tk_options_word(options, "match") == MATCH_BY_NAME)
    TK_TRY(tk_join_by_name(cx, join));
  if (!takes_absent || !opened.header->sparse)
    return TK_OK;
  return tk_join_absent_entries(cx, join, (tk_absent_rule)tk_options_word(options, "absent"));
}

static tk_status compile_draft(tk_context *cx, tk_draft *draft, tk_text file, tk_text fit,
                               const tk_options *options, tk_buffer *out) {
  tk_model model;
  if (tk_blob_kind_of(file) == TK_BLOB_MODEL) {
    TK_TRY(tk_model_open(cx, file, &model));
    TK_TRY(tk_model_verify(cx, file));
  } else {
    TK_TRY(read_model_file(cx, draft, file));
    model = tk_draft_view(draft);
    bool goes_by_position = true;
    if (model.sections[TK_SECTION_NAMES].size)
      TK_TRY(tk_model_names_are_made_up(cx, &model, &goes_by_position));
    model.header.flags |= goes_by_position ? 0 : TK_MODEL_READS_LABELS;
  }
  if (draft->doubts_categories && tk_options_word(options, "match") == MATCH_BY_NAME)
    model.header.flags |= TK_MODEL_CODES_ONLY;
  TK_TRY(choose_iterations(cx, &model, draft->best_iterations,
                           tk_options_value(options, "iterations")));
  TK_TRY(choose_classes(cx, draft, &model, tk_options_value(options, "classes")));
  TK_TRY(join_fit(cx, &(tk_join){&model, draft, fit}, options));
  return tk_model_write(cx, &model, out);
}

tk_status tk_model_compile(tk_context *cx, tk_text file, tk_text fit, tk_value options,
                           tk_buffer *out) {
  tk_options parsed = {.declared = model_options};
  tk_draft draft = {0};
  tk_status status = tk_options_parse(cx, options, &parsed);
  if (status == TK_OK)
    status = compile_draft(cx, &draft, file, fit, &parsed, out);
  tk_draft_free(cx, &draft);
  tk_options_free(cx, &parsed);
  return status;
}
