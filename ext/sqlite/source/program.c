/* Reads a statement's program from its EXPLAIN, for what no API of SQLite tells. */
#include "program.h"

#define OPCODE_NAME(name) #name,
static const char *const opcode_names[] = {TSQL_OPCODES(OPCODE_NAME)};

static tk_status add_instruction(sqlite3_stmt *row, void *user) {
  enum { ADDRESS, OPCODE, P1, P2, P3, P4, P5 };
  tsql_program *program = user;
  if (program->count == program->room) {
    int room = 2 * program->room + 64;
    tsql_instruction *grown = sqlite3_realloc64(program->at, (uint64_t)room * sizeof *grown);
    if (!grown)
      return TK_NO_MEMORY;
    program->at = grown;
    program->room = room;
  }
  const char *name = (const char *)sqlite3_column_text(row, OPCODE);
  if (!name)
    return TK_NO_MEMORY;
  tsql_instruction *added = &program->at[program->count++];
  *added = (tsql_instruction){.address = sqlite3_column_int(row, ADDRESS),
                              .p1 = sqlite3_column_int(row, P1),
                              .p2 = sqlite3_column_int(row, P2),
                              .p3 = sqlite3_column_int(row, P3),
                              .p5 = sqlite3_column_int(row, P5)};
  while (added->opcode < TSQL_OP_OTHER && strcmp(name, opcode_names[added->opcode]) != 0)
    added->opcode++;
  if (added->opcode >= TSQL_OP_FIRST_WITHOUT_P4 || sqlite3_column_type(row, P4) == SQLITE_NULL)
    return TK_OK;
  const unsigned char *p4 = sqlite3_column_text(row, P4);
  added->p4 = p4 ? sqlite3_mprintf("%s", p4) : NULL;
  return added->p4 ? TK_OK : TK_NO_MEMORY;
}

tk_status tsql_program_read(tk_context *cx, const char *sql, tsql_program *program) {
  sqlite3_stmt *explain;
  *program = (tsql_program){0};
  TK_TRY(tsql_prepare(cx, &explain, "EXPLAIN %s", tsql_skip_empty_statements(sql)));
  tk_status status = tsql_each_row(cx, explain, add_instruction, program);
  if (status != TK_OK)
    tsql_program_free(program);
  return status;
}

void tsql_program_free(tsql_program *program) {
  for (int i = 0; i < program->count; i++)
    sqlite3_free(program->at[i].p4);
  sqlite3_free(program->at);
  *program = (tsql_program){0};
}

const tsql_instruction *tsql_program_find(const tsql_program *program, tsql_opcode opcode) {
  for (int i = 0; i < program->count; i++)
    if (program->at[i].opcode == opcode)
      return &program->at[i];
  return NULL;
}

/* A key is listed as k(3,B,-NOCASE,): a count, then each field's collation after its direction. */
tk_text tsql_key_collation(const tsql_instruction *open, int field) {
  const char *at = open->p4 && strncmp(open->p4, "k(", 2) == 0 ? open->p4 : NULL;
  for (int i = 0; at && i <= field; i++)
    at = strchr(at + 1, ',');
  if (!at)
    return tk_text_of("BINARY");
  at += 1 + (at[1] == '-');
  tk_text name = {at, strcspn(at, ",)")};
  return name.size == 0 || (name.size == 1 && *at == 'B') ? tk_text_of("BINARY") : name;
}
