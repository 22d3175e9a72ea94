/* What is the same for every kind of sketch: its name as text, the header and the checksum that
 * docs/sketch-format.md lays out, and how values reach it. */
#include <stdio.h>

#include "../keys/hash.h"
#include "../syntax/option_text.h"
#include "kind.h"

enum { SKETCH_VERSION = 1 };

/* A kind's number in the header is its position here plus one, so a new kind goes last. */
static const tk_sketch_kind *const sketch_kinds[] = {&tk_moments_sketch, &tk_distinct_sketch,
                                                     &tk_quantiles_sketch, &tk_top_sketch};

typedef struct __attribute__((packed, may_alias)) sketch_header {
  char signature[TK_SIGNATURE_SIZE];
  uint8_t version, kind;
  int64_t option; /* These are the bits of an integer or of a real. */
  int64_t count;
} sketch_header;

bool tk_is_sketch(const tk_value *value) {
  return value->type == TK_BLOB && value->text.size >= TK_SIGNATURE_SIZE &&
         memcmp(value->text.bytes, TK_SKETCH_SIGNATURE, TK_SIGNATURE_SIZE) == 0;
}

static tk_status find_sketch_kind(tk_context *cx, tk_text name, const tk_sketch_kind **kind) {
  const char *names[TK_COUNT_OF(sketch_kinds) + 1] = {0};
  int position = 0;
  for (size_t i = 0; i < TK_COUNT_OF(sketch_kinds); i++)
    names[i] = sketch_kinds[i]->name;
  TK_TRY(tk_option_word(cx, "kind", tk_string(name), names, &position));
  *kind = sketch_kinds[position];
  return TK_OK;
}

static tk_status lex_sketch_options(tk_context *cx, tk_lexer *lexer, tk_options *options) {
  const tk_option *option;
  if (!tk_lex_accept(lexer, '(') || tk_lex_accept(lexer, ')'))
    return TK_OK;
  if (!options->declared)
    return TK_FAIL(cx, "it has no options");
  do
    TK_TRY(tk_lex_option(cx, lexer, options, &option));
  while (tk_lex_accept(lexer, ','));
  return tk_lex_accept(lexer, ')') ? TK_OK : tk_lex_fail(cx, lexer, "')'");
}

static tk_status parse_sketch_form(tk_context *cx, tk_value text, tk_sketch_form *form) {
  if (text.type != TK_STRING || memchr(text.text.bytes, '\0', text.text.size))
    return TK_FAIL(cx, "expected a kind of sketch such as 'distinct', not %s",
                   tk_describe_value(text).text);
  tk_lexer lexer = {.rest = text.text, .whole = "kind"};
  tk_text name = {0};
  TK_TRY(tk_lex_bare_word(cx, &lexer, "(", "a kind of sketch", &name));
  TK_TRY(find_sketch_kind(cx, name, &form->kind));
  const tk_option *option = form->kind->options;
  tk_options options = {.declared = option};
  tk_status status = lex_sketch_options(cx, &lexer, &options);
  form->option = tk_null();
  if (status == TK_OK && option)
    form->option = option->type == TK_OPTION_REAL
                       ? tk_real(tk_options_real(&options, option->name))
                       : tk_integer(tk_options_integer(&options, option->name));
  tk_options_free(cx, &options);
  TK_TRY(TK_AT(cx, status, "%s", form->kind->name));
  return tk_lex_peek(&lexer) ? tk_lex_fail(cx, &lexer, "nothing more") : TK_OK;
}

/* Writes it as a user would, such as "top(size=10)". */
static tk_phrase quote_sketch_form(tk_sketch_form form) {
  tk_phrase phrase;
  const tk_option *option = form.kind->options;
  if (option)
    snprintf(phrase.text, sizeof phrase.text, "%s(%s=%.32s)", form.kind->name, option->name,
             tk_quote(form.option).text);
  else
    snprintf(phrase.text, sizeof phrase.text, "%s", form.kind->name);
  return phrase;
}

tk_status tk_check_same_form(tk_context *cx, tk_sketch_form first, tk_sketch_form second) {
  if (first.kind == second.kind && first.option.integer == second.option.integer)
    return TK_OK;
  return TK_FAIL(cx, "a sketch of %s does not merge with one of %s", quote_sketch_form(first).text,
                 quote_sketch_form(second).text);
}

/* Says whether the stored bits are within the option's range. */
static bool load_sketch_option(const tk_option *option, int64_t bits, tk_value *value) {
  *value = tk_integer(bits);
  if (!option) {
    value->type = TK_NULL;
    return bits == 0;
  }
  if (option->type == TK_OPTION_INTEGER)
    return bits >= option->integer.least && bits <= option->integer.most;
  value->type = TK_REAL;
  return value->real >= option->real.least && value->real <= option->real.most;
}

tk_status tk_sketch_open(tk_context *cx, tk_value value, const tk_sketch_kind *kind,
                         tk_stored_sketch *stored) {
  if (!tk_is_sketch(&value))
    return TK_FAIL(cx, "expected a sketch, not %s", tk_describe_value(value).text);
  tk_text rest = value.text;
  const sketch_header *header = tk_text_take(&rest, sizeof *header);
  if (!header || rest.size < sizeof(tk_u64))
    return tk_damaged_sketch(cx, "it is cut short");
  if (header->version != SKETCH_VERSION)
    return TK_FAIL(cx, "the sketch has version %d, and this release reads version %d",
                   header->version, SKETCH_VERSION);
  stored->body = (tk_text){rest.bytes, rest.size - sizeof(tk_u64)};
  size_t checked = value.text.size - sizeof(tk_u64);
  if (*(const tk_u64 *)(value.text.bytes + checked) != XXH3_64bits(value.text.bytes, checked))
    return tk_damaged_sketch(cx, "its checksum does not match, so it was cut or changed");
  if (header->kind < 1 || header->kind > TK_COUNT_OF(sketch_kinds))
    return TK_FAIL(cx, "the sketch is of kind %d, which this release does not know", header->kind);
  stored->form.kind = sketch_kinds[header->kind - 1];
  stored->count = header->count;
  if (!load_sketch_option(stored->form.kind->options, header->option, &stored->form.option) ||
      stored->count < 1 || stored->count > TK_MAX_SKETCH_COUNT)
    return tk_damaged_sketch(cx, "its option or its count is out of range");
  if (kind && stored->form.kind != kind)
    return TK_FAIL(cx, "expected a sketch of %s, not one of %s", kind->name,
                   quote_sketch_form(stored->form).text);
  return tk_tick(cx, value.text.size);
}

tk_status tk_sketch_of_form(tk_context *cx, tk_sketch_form form, tk_sketch **sketch) {
  *sketch = NULL;
  tk_sketch *made = tk_new(cx, sizeof *made + form.kind->state_size);
  if (!made)
    return TK_NO_MEMORY;
  made->form = form;
  tk_status status = form.kind->start ? form.kind->start(cx, made->state, form.option) : TK_OK;
  if (status == TK_OK)
    *sketch = made;
  else
    tk_sketch_free(cx, made);
  return status;
}

tk_status tk_sketch_new(tk_context *cx, tk_value kind, tk_sketch **sketch) {
  tk_stored_sketch stored;
  *sketch = NULL;
  TK_TRY(tk_is_sketch(&kind) ? tk_sketch_open(cx, kind, NULL, &stored)
                             : parse_sketch_form(cx, kind, &stored.form));
  return tk_sketch_of_form(cx, stored.form, sketch);
}

void tk_sketch_free(tk_context *cx, tk_sketch *sketch) {
  if (!sketch)
    return;
  if (sketch->form.kind->release)
    sketch->form.kind->release(cx, sketch->state);
  tk_input_free(cx, &sketch->input);
  tk_delete(cx, sketch);
}

static tk_status add_tensor_elements(tk_context *cx, const tk_tensor *x, tk_value_adder add,
                                     void *state, const tk_value *weight) {
  for (size_t i = 0; i < x->count; i++) {
    tk_value element = tk_tensor_element(x, i);
    if (!tk_is_nan_value(element))
      TK_TRY(add(cx, state, &element, weight));
    TK_TRY(tk_tick(cx, 8));
  }
  return TK_OK;
}

tk_status tk_add_each_element(tk_context *cx, tk_text bytes, tk_value_adder add, void *state,
                              const tk_value *weight) {
  tk_tensor x;
  tk_status status = tk_tensor_decode(cx, bytes, &x);
  TK_TRY(TK_AT(cx, status, "to count whole BLOBs use tvocab or hex"));
  return add_tensor_elements(cx, &x, add, state, weight);
}

static tk_status add_sketch_value(tk_context *cx, void *state, const tk_value *value,
                                  const tk_value *weight) {
  tk_sketch *sketch = state;
  sketch->count++;
  return sketch->form.kind->add(cx, sketch->state, value, weight);
}

static tk_status check_sketch_count(tk_context *cx, int64_t count, int64_t more) {
  if (more <= TK_MAX_SKETCH_COUNT - count)
    return TK_OK;
  return TK_FAIL(cx, "a sketch stands for at most %" PRId64 " values", TK_MAX_SKETCH_COUNT);
}

static tk_status read_data_weight(tk_context *cx, tk_value given, tk_value *weight) {
  tk_status status = tk_read_data_number(cx, given, weight);
  TK_TRY(TK_AT(cx, status, "weight"));
  return weight->type == TK_NULL ? TK_OK : tk_check_weight(cx, *weight);
}

tk_status tk_read_sketch_weight(tk_context *cx, tk_value given, tk_value *weight) {
  TK_TRY(read_data_weight(cx, given, weight));
  if (weight->type == TK_NULL)
    return TK_FAIL(cx, "the weight beside a sketch is missing; 1 takes the sketch as it is");
  return TK_OK;
}

static tk_status merge_stored_sketch(tk_context *cx, tk_sketch *sketch, tk_value value,
                                     const tk_value *weight) {
  tk_stored_sketch stored;
  TK_TRY(tk_sketch_open(cx, value, NULL, &stored));
  TK_TRY(tk_check_same_form(cx, sketch->form, stored.form));
  TK_TRY(check_sketch_count(cx, sketch->count, stored.count));
  sketch->count += stored.count;
  return sketch->form.kind->merge(cx, sketch->state, &stored, weight);
}

/* This is apart from tk_sketch_add, so that the commonest values pay for none of it. */
__attribute__((noinline)) static tk_status
add_any_to_sketch(tk_context *cx, tk_sketch *sketch, const tk_value *value, const tk_value *given) {
  const tk_sketch_kind *kind = sketch->form.kind;
  bool is_sketch = tk_is_sketch(value);
  tk_value number;
  const tk_value *weight = given ? &number : NULL;
  if (given && !kind->takes_weights)
    return TK_FAIL(cx, "a sketch of %s takes no weight; only one of top does", kind->name);
  if (given)
    TK_TRY((is_sketch ? tk_read_sketch_weight : read_data_weight)(cx, *given, &number));
  if (is_sketch)
    return merge_stored_sketch(cx, sketch, *value, weight);
  if (value->type == TK_NULL || tk_is_nan_value(*value) || (weight && weight->type == TK_NULL))
    return TK_OK;
  if (!kind->reads_numbers)
    return value->type == TK_BLOB
               ? tk_add_each_element(cx, value->text, add_sketch_value, sketch, weight)
               : add_sketch_value(cx, sketch, value, weight);
  TK_TRY(tk_input_read(cx, *value, &sketch->input));
  TK_TRY(tk_require_numeric(cx, &sketch->input.tensor));
  return add_tensor_elements(cx, &sketch->input.tensor, add_sketch_value, sketch, NULL);
}

tk_status tk_sketch_add(tk_context *cx, tk_sketch *sketch, const tk_value *value,
                        const tk_value *weight) {
  bool plain = value->type == TK_INTEGER || (value->type == TK_REAL && !isnan(value->real)) ||
               (value->type == TK_STRING && !sketch->form.kind->reads_numbers);
  return plain && !weight ? add_sketch_value(cx, sketch, value, NULL)
                          : add_any_to_sketch(cx, sketch, value, weight);
}

static tk_status store_sketch(tk_context *cx, tk_sketch *sketch, tk_buffer *out, bool *exact) {
  const tk_sketch_kind *kind = sketch->form.kind;
  sketch_header header = {
      .version = SKETCH_VERSION, .kind = 1, .option = sketch->form.option.integer};
  out->size = 0;
  header.count = sketch->count;
  if (sketch->count == 0)
    return TK_OK;
  TK_TRY(check_sketch_count(cx, sketch->count, 0));
  memcpy(header.signature, TK_SKETCH_SIGNATURE, sizeof header.signature);
  while (sketch_kinds[header.kind - 1] != kind)
    header.kind++;
  TK_TRY(tk_buffer_append(cx, out, &header, sizeof header));
  TK_TRY(kind->store(cx, sketch->state, out, exact));
  uint64_t checksum = XXH3_64bits(out->bytes, out->size);
  return tk_buffer_append(cx, out, &checksum, sizeof checksum);
}

tk_status tk_sketch_store(tk_context *cx, tk_sketch *sketch, tk_buffer *out) {
  bool exact;
  return store_sketch(cx, sketch, out, &exact);
}

/* Only a sketch that has been read and stored again is known to be whole. */
static tk_status check_whole_sketch(tk_context *cx, tk_sketch *sketch, tk_value stored,
                                    bool *exact) {
  tk_buffer again = {0};
  TK_TRY(merge_stored_sketch(cx, sketch, stored, NULL));
  tk_status status = store_sketch(cx, sketch, &again, exact);
  tk_buffer_free(cx, &again);
  return status;
}

tk_status tk_json_append_sketch(tk_context *cx, tk_buffer *out, tk_value stored) {
  tk_stored_sketch view;
  tk_sketch *sketch;
  bool exact = false;
  TK_TRY(tk_sketch_open(cx, stored, NULL, &view));
  TK_TRY(tk_sketch_of_form(cx, view.form, &sketch));
  tk_status status = check_whole_sketch(cx, sketch, stored, &exact);
  tk_sketch_free(cx, sketch);
  TK_TRY(status);
  const tk_sketch_kind *kind = view.form.kind;
  char option[64] = "", json[176];
  if (kind->options)
    snprintf(option, sizeof option, ",\"%s\":%.32s", kind->options->name,
             tk_quote(view.form.option).text);
  snprintf(json, sizeof json, "{\"kind\":\"%s\"%s,\"count\":%" PRId64 ",\"exact\":%s}", kind->name,
           option, view.count, exact ? "true" : "false");
  return tk_buffer_append_string(cx, out, json);
}
