// Puts a file's text into SQL as text, and reads the results of queries.

const ADVICE = /; (invalid=missing|\* leaves|before \*|write |say how|for classes|use the source).*/s;

/** It suits a name in SQL, and one in a spec.
 * @param {string} name */
export const quoteName = (name) => `"${name.replaceAll('"', '""')}"`;

/** @param {string} text */
export const quoteText = (text) => `'${text.replaceAll("'", "''")}'`;

/** @param {any} db A connection of SQLite's JavaScript API.
 * @param {string} sql
 * @param {unknown[]} bind
 * @param {"array" | "object"} rowMode
 * @returns {any[]} */
export function select(db, sql, bind = [], rowMode = "array") {
  /** @type {any[]} */
  const resultRows = [];
  db.exec({ sql, bind, rowMode, resultRows });
  return resultRows;
}

/** Gives what is wrong, without the advice on SQL that a person here cannot follow.
 * @param {unknown} error */
export function causeOf(error) {
  return /** @type {Error} */ (error).message
    .replace(/^sqlite result code \d+: *(t\w+: )?/, "")
    .replace(ADVICE, "")
    .replace(/^\p{Ll}/u, (letter) => letter.toUpperCase());
}
