/* Finds a plan in the programs of the running statements, and reads what surrounds it.
 *
 * SQLite does not tell a table the affinity of a comparison, whether = is part of a row-value IN,
 * whether rowids will be asked for, or what the statement writes. If a plan is found in several
 * places, it gets the most cautious reading of them all. */
#include "../source/program.h"
#include "plan.h"

/* A site is one VFilter, within the program of its statement or trigger. */
typedef struct plan_site {
  const tsql_instruction *first, *filter, *end;
} plan_site;

/* These are the bits of a comparison's P5 that hold its affinity. */
enum { AFFINITY_BITS = 0x47 };

static bool is_numeric_letter(int affinity) {
  return affinity >= 'C';
}

static int argv_register(const plan_site *site, int position) {
  return site->filter->p3 + 2 + position;
}

static bool loads_register(const tsql_instruction *at, int number) {
  switch (at->opcode) {
  case TSQL_OP_Column:
  case TSQL_OP_VColumn:
  case TSQL_OP_Concat:
  case TSQL_OP_Function:
  case TSQL_OP_PureFunc:
    return at->p3 == number;
  case TSQL_OP_Copy:
    return at->p2 <= number && number <= at->p2 + at->p3;
  case TSQL_OP_Blob:
  case TSQL_OP_Param:
  case TSQL_OP_Rowid:
  case TSQL_OP_SCopy:
  case TSQL_OP_String8:
  case TSQL_OP_Variable:
    return at->p2 == number;
  default:
    return false;
  }
}

/* Gives the last instruction before `end` that loads a register, or NULL. */
static const tsql_instruction *find_load(const plan_site *site, const tsql_instruction *end,
                                         int number) {
  while (end > site->first)
    if (loads_register(--end, number))
      return end;
  return NULL;
}

/* Gives the instruction that opened a cursor on a table or an index, or NULL. */
static const tsql_instruction *find_opening(const plan_site *site, int cursor) {
  for (const tsql_instruction *at = site->filter; at > site->first;) {
    if ((--at)->p1 != cursor)
      continue;
    if (at->opcode == TSQL_OP_OpenEphemeral || at->opcode == TSQL_OP_OpenRead)
      return at;
    if (at->opcode == TSQL_OP_OpenDup)
      cursor = at->p2;
  }
  return NULL;
}

static bool is_comparison_of(const tsql_instruction *at, int number) {
  return at->opcode <= TSQL_OP_Ge && (at->p1 == number || at->p3 == number);
}

/* A comparison lists its collation with the encoding, as in NOCASE-8. */
static bool compares_by(const tsql_instruction *comparison, tk_text collation) {
  const char *listed = comparison->p4 ? comparison->p4 : "BINARY-8";
  const char *dash = strrchr(listed, '-');
  return dash && tk_text_same_word((tk_text){listed, (size_t)(dash - listed)}, collation);
}

static void note_use_of_register(const tsql_instruction *at, int number, tsql_term *term) {
  if (is_comparison_of(at, number)) {
    term->is_compared = true;
    term->compares_numbers |= is_numeric_letter(at->p5 & AFFINITY_BITS);
    term->varies_collation |= !compares_by(at, tk_text_of(term->collation));
  } else if (at->opcode == TSQL_OP_Affinity && at->p4 && at->p1 <= number &&
             (size_t)(number - at->p1) < strlen(at->p4)) {
    term->is_compared = true;
    term->compares_numbers |= is_numeric_letter(at->p4[number - at->p1]);
  } else if (at->opcode == TSQL_OP_SeekRowid && at->p3 == number) {
    term->is_compared = term->compares_numbers = true;
  }
}

/* The check of a term is among the comparisons of its column, but we cannot tell which it is. */
static void inspect_comparisons(const plan_site *site, tsql_term *term) {
  for (const tsql_instruction *read = site->filter; read < site->end; read++) {
    if (read->opcode != TSQL_OP_VColumn || read->p1 != site->filter->p1 || read->p2 != term->column)
      continue;
    for (const tsql_instruction *at = read + 1; at < site->end && !loads_register(at, read->p3);
         at++)
      note_use_of_register(at, read->p3, term);
  }
}

/* A list's collation may come from its subquery, which SQLite does not report. */
static void inspect_list(const plan_site *site, int number, tsql_term *term) {
  const tsql_instruction *at = site->filter;
  while (at > site->first && !(at->opcode == TSQL_OP_VInitIn && at->p2 == number))
    at--;
  const tsql_instruction *list = at > site->first ? find_opening(site, at->p1) : NULL;
  term->varies_collation |=
      !list || !tk_text_same_word(tsql_key_collation(list, 0), tk_text_of(term->collation));
}

/* A row-value IN loops over its rows: Rewind, and then Column and IsNull for each term. */
static bool is_in_loop(const plan_site *site, const tsql_instruction *load, int number) {
  if (!load || (load->opcode != TSQL_OP_Column && load->opcode != TSQL_OP_Rowid) ||
      load[1].opcode != TSQL_OP_IsNull || load[1].p1 != number)
    return false;
  const tsql_instruction *at = load - 1;
  while (at - site->first > 2 && at->opcode == TSQL_OP_IsNull)
    at -= 2;
  return (at->opcode == TSQL_OP_Rewind || at->opcode == TSQL_OP_Last) && at->p1 == load->p1;
}

/* The rows of a list get their affinity as they go in. An index of the user's shows none. */
static bool list_may_convert(const plan_site *site, const tsql_instruction *list, int field) {
  for (const tsql_instruction *at = list; list && at < site->filter; at++)
    if (at->opcode == TSQL_OP_MakeRecord && at[1].opcode == TSQL_OP_IdxInsert &&
        at[1].p1 == list->p1)
      return at->p4 && (size_t)field < strlen(at->p4) && is_numeric_letter(at->p4[field]);
  return true;
}

static void inspect_row_in(const plan_site *site, int number, tsql_term *term) {
  const tsql_instruction *load = find_load(site, site->filter, number);
  if (!is_in_loop(site, load, number))
    return;
  const tsql_instruction *list = find_opening(site, load->p1);
  const tsql_instruction *check = site->filter;
  while (check < site->end && !is_comparison_of(check, number))
    check++;
  term->is_row_in = true;
  term->row_in_converts |= list_may_convert(site, list, load->p2);
  term->compares_numbers |= term->row_in_converts;
  term->row_in_recollates |=
      !list || check == site->end || !compares_by(check, tsql_key_collation(list, load->p2));
}

/* A subquery that is not correlated, or a function of constants, runs under a Once. */
static bool copies_what_ran_once(const plan_site *site, const tsql_instruction *copy) {
  const tsql_instruction *origin = find_load(site, copy, copy->p1);
  int after = copy->address - (copy[-1].opcode == TSQL_OP_Return);
  for (const tsql_instruction *at = site->first; origin && at < origin; at++)
    if (at->opcode == TSQL_OP_Once && at->p2 == after && copy->p3 == 0)
      return true;
  return false;
}

static bool loads_fixed_value(const plan_site *site, const tsql_instruction *load) {
  if (load->opcode == TSQL_OP_Copy || load->opcode == TSQL_OP_SCopy)
    return copies_what_ran_once(site, load);
  return load->opcode == TSQL_OP_Variable || load->opcode == TSQL_OP_String8 ||
         load->opcode == TSQL_OP_Blob;
}

/* A register that is loaded in several places, as by a CASE, may take its value from any. */
static void inspect_argument(const plan_site *site, int given, tsql_plan *plan) {
  int number = argv_register(site, given);
  const tsql_instruction *load = find_load(site, site->filter, number), *open = NULL;
  bool has_one_load = load && !find_load(site, load, number);
  if (!has_one_load || !loads_fixed_value(site, load))
    plan->varying_arguments |= 1U << given;
  if (has_one_load && load->opcode == TSQL_OP_Column && !plan->is_found)
    open = find_opening(site, load->p1);
  plan->argument_btrees[given] =
      open && open->opcode == TSQL_OP_OpenRead ? (tsql_btree){open->p3, open->p2} : (tsql_btree){0};
}

/* An INSERT runs its SELECT as a coroutine. It opens its table before the first Yield, unless it
 * collects all the rows first. */
static bool takes_rows_of(const plan_site *site, const tsql_instruction *write) {
  if (write < site->filter || write >= site->end)
    return false;
  for (const tsql_instruction *init = site->first; init < site->filter; init++) {
    if (init->opcode != TSQL_OP_InitCoroutine || init->p2 <= site->filter->address ||
        init->p2 > write->address)
      continue;
    const tsql_instruction *yield = site->first + init->p2;
    while (yield < site->end && !(yield->opcode == TSQL_OP_Yield && yield->p1 == init->p1))
      yield++;
    if (write < yield && yield < site->end)
      return true;
  }
  return false;
}

static void note_written_tree(tsql_plan *plan, tsql_written_tree tree) {
  for (int i = 0; i < plan->written_count && i < TSQL_MOST_WRITTEN_TREES; i++) {
    if (plan->written[i].database == tree.database &&
        plan->written[i].root_page == tree.root_page) {
      plan->written[i].takes_our_rows |= tree.takes_our_rows;
      return;
    }
  }
  if (plan->written_count < TSQL_MOST_WRITTEN_TREES)
    plan->written[plan->written_count] = tree;
  plan->written_count++;
}

static void inspect_writes(const tsql_program *program, const plan_site *site, tsql_plan *plan) {
  enum { ROOT_IS_IN_REGISTER = 0x10 };
  for (const tsql_instruction *at = program->at; at < program->at + program->count; at++) {
    if (at->opcode == TSQL_OP_Clear)
      note_written_tree(plan, (tsql_written_tree){at->p2, at->p1, false});
    if (at->opcode != TSQL_OP_OpenWrite || at->p5 & ROOT_IS_IN_REGISTER)
      continue;
    plan->runs_between_writes |= site->first <= at && at < site->filter;
    note_written_tree(plan, (tsql_written_tree){at->p3, at->p2, takes_rows_of(site, at)});
  }
}

static void inspect_site(const tsql_program *program, const tsql_instruction *filter,
                         tsql_plan *plan) {
  plan_site site = {filter - filter->address, filter, filter + 1};
  while (site.end < program->at + program->count && site.end->address > 0)
    site.end++;
  for (const tsql_instruction *at = site.first; at < site.end; at++)
    plan->reads_rowid |= at->opcode == TSQL_OP_Rowid && at->p1 == filter->p1;
  for (int i = 0; i < plan->argument_count; i++)
    inspect_argument(&site, i, plan);
  plan->is_found = true;
  for (int i = 0; i < plan->term_count; i++) {
    tsql_term *term = &plan->terms[i];
    int number = argv_register(&site, plan->argument_count + i);
    inspect_comparisons(&site, term);
    if (term->is_list)
      inspect_list(&site, number, term);
    else
      inspect_row_in(&site, number, term);
  }
  inspect_writes(program, &site, plan);
}

tk_status tsql_plan_inspect(tk_context *cx, tsql_plan *plan) {
  if (plan->is_inspected)
    return TK_OK;
  for (sqlite3_stmt *running = NULL; (running = tsql_next_running(tsql_db(cx), running));) {
    tsql_program program;
    TK_TRY(tsql_unless_refused(cx, tsql_program_read(cx, sqlite3_sql(running), &program)));
    plan->may_be_hidden |= program.count == 0;
    for (int i = 0; i < program.count; i++)
      if (program.at[i].opcode == TSQL_OP_VFilter && program.at[i].p4 &&
          strcmp(program.at[i].p4, plan->text) == 0)
        inspect_site(&program, &program.at[i], plan);
    tsql_program_free(&program);
  }
  plan->is_inspected = true;
  return TK_OK;
}
