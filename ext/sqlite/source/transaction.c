/* Notes the state of a database that a running statement sees, and tells whether it still holds. */
#include "source.h"

static tk_status name_database(tk_context *cx, int database, char **schema) {
  enum { SEQ, NAME };
  sqlite3_stmt *list;
  int code;
  TK_TRY(tsql_prepare(cx, &list, "PRAGMA database_list"));
  while ((code = sqlite3_step(list)) == SQLITE_ROW && sqlite3_column_int(list, SEQ) != database)
    continue;
  tk_status status = tsql_check(cx, code);
  const unsigned char *name = code == SQLITE_ROW ? sqlite3_column_text(list, NAME) : NULL;
  if (code == SQLITE_ROW && !(name && (*schema = sqlite3_mprintf("%s", name))))
    status = TK_NO_MEMORY;
  sqlite3_finalize(list);
  return status;
}

tk_status tsql_note_transaction(tk_context *cx, int database, tsql_read_transaction *noted) {
  TK_TRY(name_database(cx, database, &noted->schema));
  if (noted->schema)
    sqlite3_file_control(tsql_db(cx), noted->schema, SQLITE_FCNTL_DATA_VERSION,
                         &noted->data_version);
  return TK_OK;
}

bool tsql_transaction_is_unchanged(const tk_context *cx, const tsql_read_transaction *noted) {
  sqlite3 *db = tsql_db(cx);
  unsigned version = 0;
  return noted->schema && sqlite3_txn_state(db, noted->schema) == SQLITE_TXN_READ &&
         sqlite3_file_control(db, noted->schema, SQLITE_FCNTL_DATA_VERSION, &version) ==
             SQLITE_OK &&
         version == noted->data_version;
}
