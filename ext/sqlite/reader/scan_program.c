/* Lets SQLite decide what a source means. Its EXPLAIN must be exactly this program:
 *
 *   Init OpenRead Rewind (Column | Rowid | RealAffinity)+ ResultRow Next Halt Transaction Goto
 *
 * That covers names, simple views and SELECT a, b FROM t. It gives the root page and the fields,
 * and shows what an authorizer hides. Any looser match would let in covering indexes, joins and
 * shared caches. */
#include "pages.h"

typedef enum {
  OPCODE_INIT,
  OPCODE_OPEN_READ,
  OPCODE_REWIND,
  OPCODE_COLUMN,
  OPCODE_ROWID,
  OPCODE_REAL_AFFINITY,
  OPCODE_RESULT_ROW,
  OPCODE_NEXT,
  OPCODE_HALT,
  OPCODE_TRANSACTION,
  OPCODE_GOTO,
  OPCODE_NOOP,
  OPCODE_OTHER
} scan_opcode;

enum { INSTRUCTIONS_BEFORE_FIELDS = 3, INSTRUCTIONS_AFTER_FIELDS = 5, UNSET_FIELD = -2 };

typedef struct scan_instruction {
  scan_opcode opcode;
  int address, p1, p2, p3, p5;
  bool p4_is_integer;
} scan_instruction;

static tk_status read_instruction(sqlite3_stmt *explain, scan_instruction *instruction) {
  static const char *const names[OPCODE_OTHER] = {[OPCODE_INIT] = "Init",
                                                  [OPCODE_OPEN_READ] = "OpenRead",
                                                  [OPCODE_REWIND] = "Rewind",
                                                  [OPCODE_COLUMN] = "Column",
                                                  [OPCODE_ROWID] = "Rowid",
                                                  [OPCODE_REAL_AFFINITY] = "RealAffinity",
                                                  [OPCODE_RESULT_ROW] = "ResultRow",
                                                  [OPCODE_NEXT] = "Next",
                                                  [OPCODE_HALT] = "Halt",
                                                  [OPCODE_TRANSACTION] = "Transaction",
                                                  [OPCODE_GOTO] = "Goto",
                                                  [OPCODE_NOOP] = "Noop"};
  enum { ADDRESS, OPCODE, P1, P2, P3, P4, P5 };
  tk_value name, p4;
  TK_TRY(tsql_read_value(sqlite3_column_value(explain, OPCODE), &name));
  TK_TRY(tsql_read_value(sqlite3_column_value(explain, P4), &p4));
  *instruction = (scan_instruction){.address = sqlite3_column_int(explain, ADDRESS),
                                    .p1 = sqlite3_column_int(explain, P1),
                                    .p2 = sqlite3_column_int(explain, P2),
                                    .p3 = sqlite3_column_int(explain, P3),
                                    .p5 = sqlite3_column_int(explain, P5),
                                    .p4_is_integer = p4.type == TK_STRING && p4.text.size > 0 &&
                                                     tk_is_digit(p4.text.bytes[0])};
  while (instruction->opcode < OPCODE_OTHER &&
         tk_value_compare(name, tk_string(tk_text_of(names[instruction->opcode]))) != 0)
    instruction->opcode++;
  return TK_OK;
}

/* Leaves out each Noop, which is what SQLite makes of a sorter that it does not need. *count is 0
 * if the program has any other opcode than a scan's, or more than `room` instructions. */
static tk_status read_program(tk_context *cx, sqlite3_stmt *explain, scan_instruction *program,
                              int room, int *count) {
  int code;
  for (*count = 0; (code = sqlite3_step(explain)) == SQLITE_ROW;) {
    scan_instruction instruction;
    TK_TRY(read_instruction(explain, &instruction));
    if (instruction.opcode == OPCODE_OTHER || *count == room) {
      *count = 0;
      return TK_OK;
    }
    if (instruction.opcode != OPCODE_NOOP)
      program[(*count)++] = instruction;
  }
  return tsql_check(cx, code);
}

/* A jump may land on a Noop just before its target. */
static bool jumps_to(const scan_instruction *jump, const scan_instruction *target) {
  return jump->p2 > target[-1].address && jump->p2 <= target->address;
}

static bool is_scan_loop(const scan_instruction *init, const scan_instruction *result_row) {
  const scan_instruction *open = init + 1, *rewind = init + 2;
  const scan_instruction *next = result_row + 1, *halt = result_row + 2;
  const scan_instruction *transaction = result_row + 3, *go_to = result_row + 4;
  return init->opcode == OPCODE_INIT && jumps_to(init, transaction) &&
         open->opcode == OPCODE_OPEN_READ && open->p4_is_integer && open->p5 == 0 &&
         rewind->opcode == OPCODE_REWIND && rewind->p1 == open->p1 && jumps_to(rewind, halt) &&
         result_row->opcode == OPCODE_RESULT_ROW && next->opcode == OPCODE_NEXT &&
         next->p1 == open->p1 && jumps_to(next, rewind + 1) && halt->opcode == OPCODE_HALT &&
         halt->p1 == SQLITE_OK && transaction->opcode == OPCODE_TRANSACTION &&
         transaction->p1 == open->p3 && transaction->p2 == 0 && go_to->opcode == OPCODE_GOTO &&
         jumps_to(go_to, open);
}

/* Each result's register must be loaded once, from the one cursor. */
static bool find_result_fields(const scan_instruction *at, const scan_instruction *result_row,
                               int cursor, tsql_scan_field *results) {
  int loaded = 0;
  for (int i = 0; i < result_row->p2; i++)
    results[i] = (tsql_scan_field){.field = UNSET_FIELD};
  for (; at < result_row; at++) {
    bool is_column = at->opcode == OPCODE_COLUMN, is_rowid = at->opcode == OPCODE_ROWID;
    int result = (is_column ? at->p3 : is_rowid ? at->p2 : at->p1) - result_row->p1;
    if (result < 0 || result >= result_row->p2 || at->p5 != 0)
      return false;
    if (at->opcode == OPCODE_REAL_AFFINITY && results[result].field >= 0) {
      results[result].is_real = true;
    } else if ((is_column || is_rowid) && at->p1 == cursor &&
               results[result].field == UNSET_FIELD) {
      results[result].field = is_rowid ? TSQL_ROWID : at->p2;
      loaded++;
    } else {
      return false;
    }
  }
  return loaded == result_row->p2;
}

static void match_scan(const scan_instruction *program, int count, int results,
                       tsql_scan_program *scan) {
  if (count <= INSTRUCTIONS_BEFORE_FIELDS + INSTRUCTIONS_AFTER_FIELDS)
    return;
  const scan_instruction *open = program + 1;
  const scan_instruction *result_row = program + count - INSTRUCTIONS_AFTER_FIELDS;
  if (is_scan_loop(program, result_row) && result_row->p2 == results &&
      find_result_fields(program + INSTRUCTIONS_BEFORE_FIELDS, result_row, open->p1,
                         scan->results)) {
    scan->root_page = (uint32_t)open->p2;
    scan->database = open->p3;
    scan->width = results;
  }
}

tk_status tsql_explain_scan(tk_context *cx, sqlite3_stmt *statement, tsql_scan_program *scan) {
  int results = sqlite3_column_count(statement), count = 0;
  int room = INSTRUCTIONS_BEFORE_FIELDS + 2 * results + INSTRUCTIONS_AFTER_FIELDS;
  tk_delete(cx, scan->results);
  *scan = (tsql_scan_program){.results = tk_new(cx, ((size_t)results + 1) * sizeof *scan->results)};
  scan_instruction *program = tk_new(cx, (size_t)room * sizeof *program);
  sqlite3_stmt *explain = NULL;
  tk_status status = program && scan->results ? TK_OK : TK_NO_MEMORY;
  if (status == TK_OK)
    status = tsql_prepare(cx, &explain, "EXPLAIN %s", sqlite3_sql(statement));
  if (status == TK_OK)
    status = read_program(cx, explain, program, room, &count);
  if (status == TK_OK)
    match_scan(program, count, results, scan);
  sqlite3_finalize(explain);
  tk_delete(cx, program);
  return status;
}
