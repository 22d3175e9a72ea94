/* Walks the interior pages of a table's B-tree. All its leaves are at one depth, so after the first
 * they are known by their numbers alone, and can be read many at a time. */
#include "pages.h"

enum { RIGHT_CHILD_AT = 8, INTERIOR_HEADER_SIZE = 12 };

/* Each cell of an interior page starts with a child's number. The last child is in the header. */
static tk_status take_child(tk_context *cx, size_t page_size, struct tsql_tree_level *level,
                            uint32_t *child) {
  const uint8_t *page = level->page;
  size_t cells = tsql_big_endian_16(page + TSQL_CELL_COUNT_AT);
  size_t pointers_end = INTERIOR_HEADER_SIZE + 2 * cells, at = RIGHT_CHILD_AT;
  if (page[0] != TSQL_INTERIOR_PAGE || cells == 0 || pointers_end > page_size)
    return tsql_fail_corrupt(cx);
  if (level->next_child < cells) {
    at = tsql_big_endian_16(page + INTERIOR_HEADER_SIZE + 2 * (size_t)level->next_child);
    if (at < pointers_end || at + sizeof *child > page_size)
      return tsql_fail_corrupt(cx);
  }
  level->next_child++;
  *child = tsql_big_endian_32(page + at);
  return *child ? TK_OK : tsql_fail_corrupt(cx);
}

static tk_status enter_page(tk_context *cx, tsql_page_file *file, uint32_t number,
                            struct tsql_tree_level *level) {
  if (!level->page && !(level->page = tk_new(cx, file->page_size)))
    return TK_NO_MEMORY;
  level->next_child = 0;
  return tsql_read_pages(cx, file, number, 1, level->page);
}

tk_status tsql_walk_start(tk_context *cx, tsql_page_file *file, uint32_t root,
                          tsql_tree_walk *walk) {
  for (walk->next_leaf = root; walk->height < TSQL_DEEPEST_TREE; walk->height++) {
    struct tsql_tree_level *level = &walk->levels[walk->height];
    TK_TRY(enter_page(cx, file, walk->next_leaf, level));
    if (level->page[0] == TSQL_LEAF_PAGE) {
      file->pages_read--; /* It will be read again with the others. */
      return TK_OK;
    }
    TK_TRY(take_child(cx, file->page_size, level, &walk->next_leaf));
  }
  return tsql_fail_corrupt(cx);
}

static bool has_more_children(const struct tsql_tree_level *level) {
  return level->next_child <= tsql_big_endian_16(level->page + TSQL_CELL_COUNT_AT);
}

tk_status tsql_walk_advance(tk_context *cx, tsql_page_file *file, tsql_tree_walk *walk) {
  int depth = walk->height - 1;
  while (depth >= 0 && !has_more_children(&walk->levels[depth]))
    depth--;
  walk->next_leaf = 0;
  while (depth >= 0) {
    TK_TRY(take_child(cx, file->page_size, &walk->levels[depth], &walk->next_leaf));
    if (++depth == walk->height)
      break;
    TK_TRY(enter_page(cx, file, walk->next_leaf, &walk->levels[depth]));
  }
  return TK_OK;
}

void tsql_walk_free(tk_context *cx, tsql_tree_walk *walk) {
  for (int depth = 0; depth < TSQL_DEEPEST_TREE; depth++)
    tk_delete(cx, walk->levels[depth].page);
}
