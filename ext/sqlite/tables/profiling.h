/* What tprofile and tdrift share. */
#ifndef TSQL_PROFILING_H
#define TSQL_PROFILING_H

#include "../../kernel/profile/profile.h"
#include "table.h"

extern const tsql_table_kind tsql_tprofile, tsql_tdrift;

/* Picks each column of the source, and adds its name to `names`. */
tk_status tsql_pick_and_name_columns(tsql_source *source, tsql_names *names);

/* A source's finished profile, with all that its notes and snapshot need. Start it as {0}, and do
 * not move it. */
typedef struct tsql_profile {
  tk_profile *profile;
  tk_tokenizers tokenizers;
  int width;
} tsql_profile;

/* Free made->profile even if this fails. */
tk_status tsql_profile_source(const tsql_stream *stream, tsql_source *source, tsql_profile *made);

#endif
