/* Named options: see options.h. */
#include "options.h"

#include "memory.h"

typedef struct tk_option_setting {
  bool is_set; /* It may have been set to NULL. */
  tk_value given;
  int64_t integer;
  double real;
  char *copy;
} tk_option_setting;

static size_t count_options(const tk_option *declared) {
  size_t count = 0;
  while (declared[count].name)
    count++;
  return count;
}

tk_status tk_options_find(tk_context *cx, const tk_options *options, tk_text name, int *position) {
  const tk_option *declared = options->declared;
  for (int i = 0; declared[i].name; i++) {
    if (!tk_text_same_word(name, tk_text_of(declared[i].name)))
      continue;
    *position = i;
    bool again = options->settings && options->settings[i].is_set && !declared[i].repeats;
    return again ? TK_FAIL(cx, "option %s is given twice", declared[i].name) : TK_OK;
  }
  tk_set_message(cx, "unknown option %s; the options are", tk_quote_text(name).text);
  for (int i = 0; declared[i].name; i++)
    tk_set_message(cx, "%s%s %s", cx->message, i ? "," : "", declared[i].name);
  return TK_INVALID;
}

static tk_status fail_real_option(tk_context *cx, const tk_option *option, tk_value value) {
  static const char *const ranges[][2] = {[TK_CLOSED_RANGE] = {"from", "to"},
                                          [TK_WITHOUT_LEAST] = {"above", "and at most"},
                                          [TK_WITHOUT_MOST] = {"of at least", "and below"},
                                          [TK_OPEN_RANGE] = {"above", "and below"}};
  int ends = option->real.ends;
  tk_value bounds[2] = {tk_real(option->real.least), tk_real(option->real.most)};
  int64_t whole;
  for (int i = 0; i < 2; i++)
    if (tk_is_whole(bounds[i].real, &whole))
      bounds[i] = tk_integer(whole);
  if (!isinf(option->real.most))
    return TK_FAIL(cx, "%s must be a number %s %s %s %s, not %s", option->name, ranges[ends][0],
                   tk_quote(bounds[0]).text, ranges[ends][1], tk_quote(bounds[1]).text,
                   tk_quote(value).text);
  bool above = ends & TK_WITHOUT_LEAST;
  return TK_FAIL(cx, "%s must be a finite number %s %s%s, not %s", option->name,
                 above ? "above" : "of", tk_quote(bounds[0]).text, above ? "" : " or more",
                 tk_quote(value).text);
}

static tk_status read_real_option(tk_context *cx, const tk_option *option, tk_value value,
                                  double *real) {
  tk_value number = value;
  if (value.type == TK_STRING && !tk_parse_number(value.text, &number))
    number = tk_null();
  if (number.type != TK_INTEGER && number.type != TK_REAL)
    return fail_real_option(cx, option, value);
  double x = *real = tk_number_real(number), least = option->real.least, most = option->real.most;
  bool within = (option->real.ends & TK_WITHOUT_LEAST ? x > least : x >= least) &&
                (option->real.ends & TK_WITHOUT_MOST ? x < most : x <= most);
  return within && isfinite(x) ? TK_OK : fail_real_option(cx, option, value);
}

static tk_status read_option_setting(tk_context *cx, const tk_option *option,
                                     tk_option_setting *setting) {
  bool flag = false;
  int word = 0;
  switch (option->type) {
  case TK_OPTION_FLAG:
    TK_TRY(tk_option_flag(cx, option->name, setting->given, &flag));
    setting->integer = flag;
    return TK_OK;
  case TK_OPTION_WORD:
    TK_TRY(tk_option_word(cx, option->name, setting->given, option->words, &word));
    setting->integer = word;
    return TK_OK;
  case TK_OPTION_INTEGER:
    return tk_option_integer(cx, option->name, setting->given, option->integer.least,
                             option->integer.most, &setting->integer);
  case TK_OPTION_REAL:
    return read_real_option(cx, option, setting->given, &setting->real);
  default:
    return TK_OK;
  }
}

tk_status tk_options_set(tk_context *cx, tk_options *options, int position, tk_value value) {
  if (!options->settings)
    options->settings = tk_new(cx, count_options(options->declared) * sizeof *options->settings);
  if (!options->settings)
    return TK_NO_MEMORY;
  tk_option_setting *setting = &options->settings[position];
  setting->is_set = true;
  setting->given = value;
  return value.type == TK_NULL ? TK_OK
                               : read_option_setting(cx, &options->declared[position], setting);
}

tk_status tk_options_set_text(tk_context *cx, tk_options *options, int position, tk_text text) {
  TK_TRY(tk_options_set(cx, options, position, tk_null()));
  tk_option_setting *setting = &options->settings[position];
  tk_delete(cx, setting->copy);
  setting->copy = tk_new(cx, text.size + 1);
  if (!setting->copy)
    return TK_NO_MEMORY;
  text.bytes = memcpy(setting->copy, text.bytes, text.size);
  return tk_options_set(cx, options, position, tk_string(text));
}

void tk_options_free(tk_context *cx, tk_options *options) {
  for (size_t i = 0; options->settings && options->declared[i].name; i++)
    tk_delete(cx, options->settings[i].copy);
  tk_delete(cx, options->settings);
  options->settings = NULL;
}

/* Gives what was set, or else the default. */
static tk_option_setting option_setting(const tk_options *options, const char *name,
                                        tk_option_type type) {
  const tk_option *option = options->declared;
  while (option->name && strcmp(option->name, name) != 0)
    option++;
  assert(!option->name || type == TK_OPTION_ANY || type == option->type);
  (void)type;
  if (option->name && options->settings) {
    const tk_option_setting *setting = &options->settings[option - options->declared];
    if (setting->given.type != TK_NULL)
      return *setting;
  }
  return (tk_option_setting){.integer = option->integer.fallback, .real = option->real.fallback};
}

tk_value tk_options_value(const tk_options *options, const char *name) {
  return option_setting(options, name, TK_OPTION_ANY).given;
}

bool tk_options_has(const tk_options *options, const char *name) {
  return tk_options_value(options, name).type != TK_NULL;
}

bool tk_options_flag(const tk_options *options, const char *name) {
  return option_setting(options, name, TK_OPTION_FLAG).integer;
}

int64_t tk_options_integer(const tk_options *options, const char *name) {
  return option_setting(options, name, TK_OPTION_INTEGER).integer;
}

double tk_options_real(const tk_options *options, const char *name) {
  return option_setting(options, name, TK_OPTION_REAL).real;
}

int tk_options_word(const tk_options *options, const char *name) {
  return (int)option_setting(options, name, TK_OPTION_WORD).integer;
}
