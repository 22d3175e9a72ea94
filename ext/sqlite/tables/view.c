/* A cursor's place in a snapshot. The first pass streams the rows, whatever the keys. Any other
 * pass means a join: the rows are then taken from the store, by a lookup if there are keys. */
#include "../../kernel/rows/rows.h"
#include "cursor.h"

tk_status tsql_view_next(tsql_view *view) {
  tsql_snapshot *snapshot = view->snapshot;
  if (view->stored)
    return tk_row_store_next(&snapshot->context, view->stored, view->stored_row, &view->number);
  if (snapshot->streaming != view)
    return TK_FAIL(&snapshot->context, "another read of this table has failed");
  TK_TRY(tsql_snapshot_next(snapshot));
  view->number = snapshot->number;
  return TK_OK;
}

tk_status tsql_view_value(tsql_view *view, int position, tk_value *value) {
  const tsql_snapshot *snapshot = view->snapshot;
  if (position < 0) {
    *value = tk_integer(view->number);
    return TK_OK;
  }
  const tsql_column *column = &snapshot->table->columns[position];
  *value = tk_null();
  if (column->origin == TSQL_FROM_OPTION) {
    *value = snapshot->arguments[column->index].value;
  } else if (!view->row) {
    return TK_FAIL(snapshot->stream.cx, "another read of this table has failed");
  } else if (column->origin == TSQL_FROM_ROW && column->index < snapshot->stream.width) {
    *value = view->row[column->index];
  } else if (column->origin == TSQL_COMPUTED) {
    view->scratch.size = 0;
    return snapshot->table->kind->compute(&snapshot->stream, column->index, view->row,
                                          &view->scratch, value);
  }
  return TK_OK;
}

static tk_status open_stored_rows(tsql_view *view) {
  tsql_snapshot *snapshot = view->snapshot;
  view->stored_row = sqlite3_malloc64((size_t)snapshot->stream.width * sizeof(tk_value));
  if (!view->stored_row)
    return TK_NO_MEMORY;
  TK_TRY(tk_row_store_share(&snapshot->context, snapshot->store, &view->stored));
  view->row = view->stored_row;
  return TK_OK;
}

/* Another cursor may stand on a streamed row. It goes on from that row in the store. */
static tk_status turn_to_store(tsql_view *view) {
  tsql_snapshot *snapshot = view->snapshot;
  tsql_view *other = snapshot->streaming;
  snapshot->streaming = NULL;
  if (other)
    other->row = NULL;
  if (!snapshot->is_stored)
    TK_TRY(tsql_snapshot_store(snapshot));
  if (other && other != view && other->number) {
    int64_t number = other->number;
    TK_TRY(open_stored_rows(other));
    do
      TK_TRY(tsql_view_next(other));
    while (other->number && other->number != number);
  }
  return open_stored_rows(view);
}

static tk_status index_rows(tsql_view *view) {
  tk_context *cx = &view->snapshot->context;
  tk_row_store_clear_index(cx, view->stored);
  tk_row_store_rewind(view->stored);
  for (;;) {
    uint64_t hash = cx->seed;
    TK_TRY(tsql_view_next(view));
    if (!view->number)
      return TK_OK;
    for (int i = 0; i < view->indexed.key_count; i++) {
      tsql_key_hasher *hasher = &view->hashers[i];
      tk_value key;
      TK_TRY(tsql_view_value(view, view->indexed.keys[i].column, &key));
      TK_TRY(tsql_hash_key(cx, hasher, &view->converter, key, &hash, &hasher->indexed));
    }
    TK_TRY(tk_row_store_file(cx, view->stored, hash));
  }
}

static bool have_same_keys(const tsql_plan *a, const tsql_plan *b) {
  bool same = a->key_count == b->key_count;
  for (int i = 0; same && i < a->key_count; i++)
    same = a->keys[i].column == b->keys[i].column &&
           a->keys[i].ignores_case == b->keys[i].ignores_case;
  return same;
}

static tk_status index_by_keys(tsql_view *view, const tsql_plan *plan) {
  const tsql_column *columns = view->snapshot->table->columns;
  bool can_hash = true;
  view->indexed = *plan;
  for (int i = 0; i < plan->key_count; i++) {
    tsql_key key = plan->keys[i];
    view->hashers[i] = (tsql_key_hasher){
        .ignores_case = key.ignores_case,
        .meets_numbers = key.column < 0 || columns[key.column].affinity >= TSQL_AFFINITY_NUMERIC};
    if (key.ignores_case && can_hash)
      TK_TRY(tsql_nocase_is_ascii(&view->snapshot->context, &can_hash));
  }
  view->must_scan = !can_hash;
  return can_hash ? index_rows(view) : TK_OK;
}

static tk_status look_up_rows(tsql_view *view, const tk_value *keys) {
  tk_context *cx = &view->snapshot->context;
  uint64_t hash = cx->seed;
  bool can_look_up = true;
  for (int i = 0; i < view->indexed.key_count; i++) {
    tsql_key_hasher *hasher = &view->hashers[i];
    uint64_t before = hash;
    unsigned kinds = 0;
    TK_TRY(tsql_hash_key(cx, hasher, &view->converter, keys[i], &hash, &kinds));
    if (tsql_hasher_adapts(hasher, kinds)) {
      hash = before;
      TK_TRY(index_rows(view));
      TK_TRY(tsql_hash_key(cx, hasher, &view->converter, keys[i], &hash, &kinds));
    }
    can_look_up &= tsql_can_look_up(hasher, kinds);
  }
  tk_row_store_rewind(view->stored);
  return can_look_up ? tk_row_store_find(cx, view->stored, hash) : TK_OK;
}

static tk_status seek_stored_rows(tsql_view *view, const tsql_plan *plan, sqlite3_value **sought) {
  tk_value keys[TSQL_LOOKUP_KEYS];
  view->number = 0;
  for (int i = 0; i < plan->key_count; i++) {
    TK_TRY(tsql_read_value(sought[i], &keys[i]));
    if (keys[i].type == TK_NULL && !plan->keys[i].null_matches)
      return TK_OK;
  }
  if (plan->key_count > 0 && !have_same_keys(plan, &view->indexed))
    TK_TRY(index_by_keys(view, plan));
  if (plan->key_count > 0 && !view->must_scan)
    TK_TRY(look_up_rows(view, keys));
  else
    tk_row_store_rewind(view->stored);
  return tsql_view_next(view);
}

tk_status tsql_view_seek(tsql_view *view, const tsql_plan *plan, sqlite3_value **keys) {
  tsql_snapshot *snapshot = view->snapshot;
  bool is_first = !snapshot->row;
  if (is_first)
    TK_TRY(tsql_snapshot_start(snapshot, plan->key_count > 0));
  if (is_first && !snapshot->is_stored) {
    snapshot->streaming = view;
    view->row = snapshot->row;
    view->number = snapshot->number;
    return TK_OK;
  }
  if (!view->stored)
    TK_TRY(turn_to_store(view));
  return seek_stored_rows(view, is_first ? &(tsql_plan){0} : plan, keys);
}

void tsql_view_close(tsql_view *view) {
  tsql_snapshot *snapshot = view->snapshot;
  if (!snapshot)
    return;
  if (snapshot->streaming == view)
    snapshot->streaming = NULL;
  tk_row_store_free(&snapshot->context, view->stored);
  tk_buffer_free(&snapshot->context, &view->scratch);
  sqlite3_free(view->stored_row);
  sqlite3_finalize(view->converter);
  tsql_snapshot_release(snapshot);
  *view = (tsql_view){0};
}
