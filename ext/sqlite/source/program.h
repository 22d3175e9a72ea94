/* The instructions that SQLite compiles a statement to. They are no stable interface, so a caller
 * that does not find what it looks for must take the safe way. */
#ifndef TSQL_PROGRAM_H
#define TSQL_PROGRAM_H

#include "source.h"

/* These are the opcodes that we look for, under SQLite's names. The comparisons come first, and
 * those before Column keep their P4.
 */
/* clang-format off */
#define TSQL_OPCODES(X) \
  X(Eq) X(Ne) X(Lt) X(Le) X(Gt) X(Ge) X(Affinity) X(MakeRecord) X(OpenEphemeral) X(OpenRead) \
  X(SeekGE) X(VFilter) \
  X(Column) X(Blob) X(Clear) X(Concat) X(Copy) X(Function) X(IdxInsert) X(InitCoroutine) \
  X(IsNull) X(Last) X(Once) X(OpenDup) X(OpenWrite) X(Param) X(Prev) X(PureFunc) X(Return) \
  X(Rewind) X(Rowid) X(SCopy) X(SeekRowid) X(String8) X(TypeCheck) X(Variable) X(VColumn) \
  X(VInitIn) X(VOpen) X(Yield)
/* clang-format on */

#define TSQL_OPCODE_CONSTANT(name) TSQL_OP_##name,
typedef enum {
  TSQL_OPCODES(TSQL_OPCODE_CONSTANT) TSQL_OP_OTHER,
  TSQL_OP_FIRST_WITHOUT_P4 = TSQL_OP_Column
} tsql_opcode;

typedef struct tsql_instruction {
  tsql_opcode opcode;
  int address; /* It starts again at 0 in the program of each trigger, which follows. */
  int p1, p2, p3, p5;
  char *p4; /* It may be NULL. */
} tsql_instruction;

typedef struct tsql_program {
  tsql_instruction *at;
  int count, room;
} tsql_program;

/* Compiles `sql` and does not run it. After a failure the program is empty. */
tk_status tsql_program_read(tk_context *cx, const char *sql, tsql_program *program);
void tsql_program_free(tsql_program *program);
/* Gives the first such instruction, or NULL. */
const tsql_instruction *tsql_program_find(const tsql_program *program, tsql_opcode opcode);
/* Gives the collation of one field of the index that an instruction opens. */
tk_text tsql_key_collation(const tsql_instruction *open, int field);

#endif
