// The SQL that trains a model on the table `data`. The page shows the statements that it runs.
import { profileOf } from "./profile.js";
import { quoteName, quoteText } from "./sql.js";

// This is a fifth of the rows. Multiples of the golden ratio spread them evenly, yet with no period
// that a file could share.
export const IS_HELD_OUT = "_rowid_ * 2654435769 % 4294967296 < 4294967296 / 5";

export const SPLIT = `-- A fifth of the rows are held out, to judge the model by.
CREATE VIEW held_out AS SELECT * FROM data WHERE ${IS_HELD_OUT};
CREATE VIEW training AS SELECT * FROM data WHERE NOT (${IS_HELD_OUT});`;

/** @typedef {{target: string, task: string, unused: string[]}} Goal */

/** The few numbers or dates of a sparse column may all be held out, which leaves none to fit.
 * @param {any} db
 * @param {import("./profile.js").Column} column
 * @param {number} rows */
function isOnlyHeldOut(db, { name, min, missing, options }, rows) {
  if (min === null || missing <= rows / 2) return false;
  return profileOf(db, `SELECT ${quoteName(name)} FROM training`, options)[0].type === "empty";
}

/** `*` is written out on all the rows, since only a held-out one may show how a column is written.
 * @param {any} db
 * @param {import("./profile.js").Column[]} columns
 * @param {number} rows
 * @param {import("./profile.js").Answers} answers
 * @param {Goal} goal */
export function trainingSql(
  db,
  columns,
  rows,
  { mark = "", kinds = [] },
  { target, task, unused },
) {
  const items = columns.flatMap((column) => {
    const name = quoteName(column.name);
    const options = column.options === mark ? "" : `(${column.options})`;
    if (column.name === target) return `${name} label${options}`;
    if (unused.includes(column.name) || isOnlyHeldOut(db, column, rows)) return `${name} ignore`;
    return options || new Map(kinds).has(column.name) ? `${column.spec}` : [];
  });
  const spec = [...items, mark ? `*(${mark})` : "*"].join(", ");
  return `-- All the rows show how each column is written, and only the training rows teach the model.
CREATE TABLE current AS SELECT model, rows FROM ttrain('training',
  (SELECT tensor_fit_spec(fit) FROM tfit('data', ${quoteText(spec)})),
  ${quoteText(`model=auto, task=${task}`)});`;
}

export const EVALUATION = `SELECT metric, class, value, baseline
FROM tevaluate('held_out', (SELECT model FROM current));`;

export const IMPORTANCE =
  "SELECT name, importance FROM timportance('held_out', (SELECT model FROM current));";

export const SAVING = "SELECT writefile('model.tensor', model) AS bytes FROM current;";
