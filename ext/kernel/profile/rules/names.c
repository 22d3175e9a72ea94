/* What a column's name says. In English its last word says what it is: a store_id is an id, and an
 * id_count is a count. */
#include "rules.h"

static const char *const code_words[] = {
    "id",         "uid", "uuid", "guid", "rowid", "key",       "code",    "sku",
    "ean",        "upc", "isbn", "gtin", "ssn",   "zip",       "zipcode", "postcode",
    "postalcode", "plz", "cep",  "fips", "phone", "telephone", "pincode", NULL};
/* With "id" or "number" after it, each of these is a code. */
static const char *const coded_things[] = {
    "user",    "customer",    "client",   "member",  "item",    "product", "order",  "store",
    "movie",   "patient",     "employee", "student", "account", "session", "record", "invoice",
    "serial",  "ticket",      "phone",    "case",    "policy",  "emp",     "loan",   "claim",
    "booking", "transaction", "card",     "row",     NULL};
static const char *const number_words[] = {"no", "nr", "num", "number", NULL};
static const char *const counter_names[] = {"index", "idx", "row", "number",
                                            "no",    "no.", "#",   NULL};
static const char *const day_words[] = {"date", "datum", "fecha", "dob", "birthday", NULL};
static const char *const date_words[] = {"day", "dt",      "data",    "dated",    "dates", "on",
                                         "at",  "created", "updated", "yyyymmdd", "ymd",   NULL};
static const char *const time_words[] = {"year", "years",     "yr", "jahr",  "season",
                                         "time", "timestamp", "ts", "epoch", NULL};
/* After one of these, the last word is not what the column holds: lines_of_code, steps_per_day. */
static const char *const linking_words[] = {"of", "per", "to", "by", "has", "is", NULL};

static bool is_name_letter(char c) {
  return (uint8_t)c >= 0x80 || (tk_lower_case(c) >= 'a' && tk_lower_case(c) <= 'z');
}

static bool is_capital_letter(char c) {
  return tk_lower_case(c) != c;
}

/* A word ends at anything but a letter, and before the capital in storeId or IDNumber. */
static tk_text take_name_word(tk_text *rest) {
  while (rest->size > 0 && !is_name_letter(*rest->bytes))
    tk_text_take(rest, 1);
  const char *bytes = rest->bytes;
  size_t size = rest->size > 0;
  for (; size < rest->size && is_name_letter(bytes[size]); size++)
    if (is_capital_letter(bytes[size]) &&
        (!is_capital_letter(bytes[size - 1]) ||
         (size + 1 < rest->size && bytes[size + 1] >= 'a' && bytes[size + 1] <= 'z')))
      break;
  return (tk_text){tk_text_take(rest, size), size};
}

/* If the word ends with `suffix`, this gives what comes before it, and otherwise nothing. */
static tk_text stem_before(tk_text word, const char *suffix) {
  size_t size = strlen(suffix);
  bool ends = word.size > size &&
              tk_text_same_word((tk_text){word.bytes + word.size - size, size}, tk_text_of(suffix));
  return (tk_text){word.bytes, ends ? word.size - size : 0};
}

/* The sqlite3 shell names such columns ? or ?_2, and pandas Unnamed: 2. */
bool tk_name_says_nothing(tk_text name) {
  static const char unnamed[] = "Unnamed: ";
  if (name.size >= sizeof unnamed && memcmp(name.bytes, unnamed, sizeof unnamed - 1) == 0)
    return true;
  return name.size == 0 || (name.bytes[0] == '?' && (name.size == 1 || name.bytes[1] == '_'));
}

static bool says_date(tk_text word) {
  static const char *const other_stems[] = {"candi", "vali", "man", "consoli", NULL};
  tk_text stem = stem_before(word, "date");
  return tk_is_one_of(word, day_words) || stem_before(word, "datum").size > 2 ||
         (stem.size > 2 && !tk_is_one_of(stem, other_stems));
}

tk_name_sense tk_sense_of_name(tk_text name) {
  name = tk_text_trim_unicode(name);
  tk_name_sense sense = {.nothing = tk_name_says_nothing(name)};
  tk_text rest = name, first = take_name_word(&rest), before = {"", 0}, last = {"", 0};
  for (tk_text word = first; word.size > 0; word = take_name_word(&rest)) {
    before = last;
    last = word;
    sense.day |= says_date(word) && !tk_is_one_of(before, linking_words);
    sense.date |= sense.day || tk_is_one_of(word, date_words) || tk_is_one_of(word, time_words);
    sense.time |= tk_is_one_of(word, time_words);
  }
  sense.day |= tk_text_same_word(last, tk_text_of("day")) && !tk_is_one_of(before, linking_words);
  sense.time |= sense.day;
  bool is_numbered = tk_is_one_of(last, number_words);
  sense.code =
      (tk_is_one_of(last, code_words) && !tk_is_one_of(before, linking_words)) ||
      tk_is_one_of(stem_before(last, "id"), coded_things) ||
      (is_numbered && (tk_is_one_of(before, coded_things) || tk_is_one_of(before, code_words)));
  sense.identifier = sense.code || sense.nothing || tk_is_one_of(name, counter_names) ||
                     tk_text_same_word(last, tk_text_of("nr")) ||
                     tk_text_same_word(first, tk_text_of("id"));
  return sense;
}
