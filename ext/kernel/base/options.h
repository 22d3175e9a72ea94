/* Named options. Their owner, such as a kind or a table, declares each one once:
 *
 *   .options = TK_OPTIONS(TK_INTEGER_OPTION("n", 1, 1000, 8), TK_FLAG_OPTION("whiten", false))
 *
 * A value is checked when it is set, so reading one cannot fail. syntax/option_text.h sets them
 * from text, and the SQL layer from a table's arguments. */
#ifndef TK_OPTIONS_H
#define TK_OPTIONS_H

#include "basics.h"

typedef enum {
  TK_OPTION_ANY, /* Its owner reads the value as it was given. */
  TK_OPTION_FLAG,
  TK_OPTION_INTEGER,
  TK_OPTION_REAL,
  TK_OPTION_WORD
} tk_option_type;

/* These say which ends of a real option's range are outside it. */
enum { TK_CLOSED_RANGE, TK_WITHOUT_LEAST, TK_WITHOUT_MOST, TK_OPEN_RANGE };

/* A default may be outside the range, to stand for "none". */
typedef struct tk_option {
  const char *name;
  tk_option_type type;
  bool repeats; /* It may be given again, so whoever parses it must collect the values. */
  struct {
    int64_t least, most, fallback; /* A flag and a word have their default here too. */
  } integer;
  struct {
    double least, most, fallback;
    int ends;
  } real;
  const char *const *words; /* They are in lower case, and end with NULL. */
} tk_option;

/* clang-format off */
#define TK_OPTION(name_) {.name = (name_)}
#define TK_FLAG_OPTION(name_, default_) \
  {.name = (name_), .type = TK_OPTION_FLAG, .integer = {0, 1, default_}}
#define TK_INTEGER_OPTION(name_, least, most, default_) \
  {.name = (name_), .type = TK_OPTION_INTEGER, .integer = {least, most, default_}}
/* The value must be finite, even where `most` is INFINITY. */
#define TK_REAL_OPTION(name_, least, most, ends, default_) \
  {.name = (name_), .type = TK_OPTION_REAL, .real = {least, most, default_, ends}}
#define TK_WORD_OPTION(name_, words_, default_) \
  {.name = (name_), .type = TK_OPTION_WORD, .integer = {0, 0, default_}, .words = (words_)}
/* These make lists that last only if they are written outside any function. */
#define TK_OPTIONS(...) ((const tk_option[]){__VA_ARGS__, {0}})
#define TK_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* clang-format on */

/* The values of one owner's options. Start it as {.declared = list}, and free it even after a
 * failure. */
typedef struct tk_options {
  const tk_option *declared;
  struct tk_option_setting *settings; /* It is NULL until one is set. */
} tk_options;

/* Finds an option that is about to be set, in any case. It fails if there is none of that name, or
 * if it has been set already. */
tk_status tk_options_find(tk_context *cx, const tk_options *options, tk_text name, int *position);
/* Checks `value` and borrows it. NULL leaves the default. */
tk_status tk_options_set(tk_context *cx, tk_options *options, int position, tk_value value);
/* Does the same with a copy of `text`, which ends with a zero byte. */
tk_status tk_options_set_text(tk_context *cx, tk_options *options, int position, tk_text text);
void tk_options_free(tk_context *cx, tk_options *options);

/* Each of these gives the option's value or its default. Owners that share code may lack some of
 * the options that it reads, and those are NULL or zero. */

/* Gives any option as it was given, or NULL if it was not. */
tk_value tk_options_value(const tk_options *options, const char *name);
bool tk_options_has(const tk_options *options, const char *name);
bool tk_options_flag(const tk_options *options, const char *name);
int64_t tk_options_integer(const tk_options *options, const char *name);
double tk_options_real(const tk_options *options, const char *name);
/* Gives the word's position in its list. */
int tk_options_word(const tk_options *options, const char *name);

#endif
