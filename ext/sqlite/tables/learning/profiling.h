/* What tprofile, tdrift and the star of a spec share. */
#ifndef TSQL_PROFILING_H
#define TSQL_PROFILING_H

#include "../../../kernel/profile/profile.h"
#include "../../host/tokenizer.h"
#include "../../vtab/table.h"

tk_status tsql_pick_every_column(tsql_source *source);
tk_status tsql_name_picked_columns(const tsql_source *source, tsql_names *names);
/* Each gives a profile of the picked columns: one that has no rows yet, or the finished one.
 * `tokenizers` are as for tk_profile_new. Free *profile even after a failure. */
tk_status tsql_start_profile(tk_context *cx, const tsql_source *source,
                             const tk_tokenizers *tokenizers, tk_profile **profile);
tk_status tsql_profile_picked(const tsql_stream *stream, const tsql_source *source,
                              const tk_tokenizers *tokenizers, tk_profile **profile);

#endif
