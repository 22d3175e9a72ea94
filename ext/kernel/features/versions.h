/* A stored fit gives what it gave, so each version of the format keeps its own rules. Code asks for
 * a rule by name, as in column->rules->trims_ascii_only, and never compares versions. Every rule is
 * false in the present version. */
#ifndef TK_VERSIONS_H
#define TK_VERSIONS_H

#include "../base/basics.h"

enum { TK_FIT_VERSION = 3, TK_PART_VERSION = 2 };

typedef struct tk_fit_rules {
  uint8_t version;
  /* A part of this version finishes as a fit with these rules. It is 0 if there were no parts. */
  uint8_t part_version;

  /* These ended with version 1. */
  bool lacks_parameters; /* A column has neither parameters nor its item of the spec. */
  bool trims_ascii_only; /* Other white space is part of a category. */

  /* These ended with version 2. */
  bool reads_plain_values; /* Only the column's own markers are missing, and no format is read. */
  bool compares_bytes;     /* A category has no canonical form, and no number stands for another. */
  bool deals_in_turn;      /* Row i is in fold i mod k, and no digest tells the fitted rows. */
  bool calls_system_log;   /* The idf is by the C library's logarithm, whose last bit varies. */
  bool ignores_vector_labels; /* A vector is always read by position. */
  bool merges_numbers;        /* The kind number takes a column whose values float32 merges. */
} tk_fit_rules;

/* Each gives NULL for a version that this release does not know. */
const tk_fit_rules *tk_rules_of_fit(int version);
const tk_fit_rules *tk_rules_of_part(int version);

#endif
