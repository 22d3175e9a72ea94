/* The rules of each version of a fit: see versions.h. */
#include "versions.h"

#define RULES_UNTIL_VERSION_2                                                                      \
  .reads_plain_values = true, .compares_bytes = true, .deals_in_turn = true,                       \
  .calls_system_log = true, .ignores_vector_labels = true, .merges_numbers = true

static const tk_fit_rules rules_by_version[TK_FIT_VERSION] = {
    {.version = 1, .lacks_parameters = true, .trims_ascii_only = true, RULES_UNTIL_VERSION_2},
    {.version = 2, .part_version = 1, RULES_UNTIL_VERSION_2},
    {.version = TK_FIT_VERSION, .part_version = TK_PART_VERSION},
};

const tk_fit_rules *tk_rules_of_fit(int version) {
  return version >= 1 && version <= TK_FIT_VERSION ? &rules_by_version[version - 1] : NULL;
}

const tk_fit_rules *tk_rules_of_part(int version) {
  for (size_t i = 0; version >= 1 && i < TK_COUNT_OF(rules_by_version); i++)
    if (rules_by_version[i].part_version == version)
      return &rules_by_version[i];
  return NULL;
}
