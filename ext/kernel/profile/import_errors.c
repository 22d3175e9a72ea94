/* Errors about a file's lines, as against its columns: a wrong separator, a title, a total. */
#include "items.h"

bool tk_profile_has_head(const tk_profile *profile) {
  return profile->head.count == TK_HEAD_ROWS;
}

static tk_status fail_for_separator(tk_context *cx, const tk_profile *profile, char separator) {
  return TK_FAIL(cx,
                 "the file has another separator, so each line is in one column, %s; import it "
                 "again, without --csv, after .mode csv and .separator \"%s\"",
                 tk_quote_text(tk_profile_column(profile, 0)->name).text,
                 separator == '\t' ? "\\t" : (char[]){separator, '\0'});
}

static tk_status fail_for_heading(tk_context *cx, const tk_profile *profile,
                                  tk_heading_row heading) {
  return TK_FAIL(cx,
                 "row %d looks like a header, with %s in column %d; if there is a title above it, "
                 "import the file again with .import --skip %d",
                 heading.position,
                 tk_quote(tk_edge_value(&profile->head, heading.position - 1, heading.column)).text,
                 heading.column + 1, heading.position);
}

static tk_status fail_for_summary(tk_context *cx, const tk_profile *profile, tk_summary_row summary,
                                  const char *from) {
  const char *why = summary.value.type == TK_STRING ? ""
                    : summary.is_mean               ? ", the mean of the rest,"
                                                    : ", the sum of the rest,";
  return TK_FAIL(cx,
                 "row %" PRId64 " is a total or an average, with %s%s in column %s; use the source "
                 "SELECT * FROM %s LIMIT %s%" PRId64,
                 summary.position, tk_quote(summary.value).text, why,
                 tk_quote_text(tk_profile_column(profile, summary.column)->name).text, from,
                 summary.is_first ? "-1 OFFSET " : "", summary.position - !summary.is_first);
}

static tk_status check_separators(tk_context *cx, const tk_profile *profile) {
  char separator = tk_missed_separator(profile);
  if (separator)
    return fail_for_separator(cx, profile, separator);
  for (int c = 0; profile->rows == 0 && c < profile->width; c++) {
    tk_text name = tk_profile_column(profile, c)->name;
    if (memchr(name.bytes, '\r', name.size))
      return TK_FAIL(cx,
                     "the whole file is in the names, since its lines end in a carriage return; "
                     "import it again, without --csv, after .mode csv and .separator , \"\\r\"");
  }
  return TK_OK;
}

tk_status tk_check_source_rows(tk_context *cx, const tk_profile *profile, const char *from) {
  TK_TRY(check_separators(cx, profile));
  tk_heading_row heading = tk_find_heading_row(profile);
  /* With invalid=missing, the user has said what such words are. */
  if (heading.position && !tk_profile_column(profile, heading.column)->hints.writing.forgives) {
    (void)fail_for_heading(cx, profile, heading);
    return TK_FAIL(cx, "%s; if it holds units, use the source SELECT * FROM %s LIMIT -1 OFFSET %d",
                   cx->message, from, heading.position);
  }
  return profile->summary.is_refused ? fail_for_summary(cx, profile, profile->summary, from)
                                     : TK_OK;
}

static bool starts_with_bytes(tk_text text, const char *start) {
  return text.size >= strlen(start) && memcmp(text.bytes, start, strlen(start)) == 0;
}

/* These causes are only likely, so the names are still listed. */
static const char *likely_import_fault(const tk_profile *profile) {
  tk_text first = tk_profile_column(profile, 0)->name;
  if (starts_with_bytes(first, "\xff\xfe") || starts_with_bytes(first, "\xfe\xff"))
    return "the file seems to be UTF-16: save it as UTF-8";
  if (profile->rows == 0)
    return NULL;
  if (tk_names_are_values(profile))
    return "they look like values: has the file a header?";
  bool has_early_blank =
      profile->blank_rows > 0 && profile->first_blank_row < profile->head.count / 2;
  if (profile->width == 1 &&
      (has_early_blank || tk_edge_value(&profile->head, 0, 0).type == TK_STRING))
    return "is that a title above the header, or has the file another separator?";
  return has_early_blank && profile->width > 1 ? "is there a title above the header?" : NULL;
}

void tk_explain_absent_column(tk_context *cx, const tk_profile *profile, tk_text name) {
  tk_heading_row heading = tk_find_name_in_rows(profile, tk_text_trim_unicode(name));
  if (!heading.position)
    heading = tk_find_heading_row(profile);
  tk_status status = check_separators(cx, profile);
  if (status == TK_OK && heading.position)
    status = fail_for_heading(cx, profile, heading);
  if (status != TK_OK) {
    tk_prefix_message(cx, "no column %s", tk_quote_text(name).text);
  } else if (likely_import_fault(profile)) {
    tk_set_message(cx, "%s; %s", cx->message, likely_import_fault(profile));
  }
}
