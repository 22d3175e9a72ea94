// Profiles the table `data`, and turns what the profile cannot settle into questions.
import { quoteName, select } from "./sql.js";

const LONGEST_QUOTE = 80;

/** What a person has answered.
 * @typedef {object} ColumnAnswers
 * @property {string} [mark] The decimal mark of the whole file, as an option.
 * @property {[name: string, option: string][]} [options]
 * @property {[name: string, kind: string][]} [kinds]
 * @typedef {import("./table.js").Layout & ColumnAnswers} Answers
 *
 * Each choice has the answers that it would replace.
 * @typedef {{text: string, choices: {label: string, answers: Answers}[]}} Question */

/** A row of tprofile. `options` are those that were chosen for it.
 * @typedef {object} Column
 * @property {string} name
 * @property {string} type
 * @property {number} missing
 * @property {number} uniques
 * @property {number | string | null} min
 * @property {number | string | null} max
 * @property {string | null} top
 * @property {string | null} histogram
 * @property {string | null} spec
 * @property {string | null} notes
 * @property {string | null} choices
 * @property {number | null} heading_row
 * @property {number | null} total_row
 * @property {string} options */

/** @param {{type: string}} column */
export const isNumeric = ({ type }) => type === "integer" || type === "real";

/** @param {any} db
 * @param {string} source
 * @param {string} options
 * @returns {Column[]} */
export function profileOf(db, source, options = "") {
  const sql = `SELECT name, type, missing, uniques, min, max, top, histogram, spec, notes, choices,
                      heading_row, total_row, arg_options AS options
               FROM tprofile(?, ?)`;
  return select(db, sql, [source, options], "object");
}

/** @param {any} db
 * @param {Answers} answers */
export function profileAsAnswered(db, { mark = "", options = [], kinds = [] }) {
  return profileOf(db, "data", mark).map((column) => {
    const name = quoteName(column.name);
    const kind = new Map(kinds).get(column.name);
    if (kind) return { ...column, type: "category", spec: `${name} ${kind}` };
    const own = options.filter(([name]) => name === column.name).map(([, option]) => option);
    if (own.length === 0) return column;
    return profileOf(db, `SELECT ${name} FROM data`, [mark, ...own].filter(Boolean).join(", "))[0];
  });
}

/** @param {any} db
 * @param {import("./table.js").Imported} imported
 * @param {Column[]} columns
 * @param {Answers} answers
 * @returns {Question | undefined} */
function askAboutRows(db, { header, names, rows, uneven }, columns, answers) {
  const [column] = columns;
  const { leftOut = [] } = answers;
  /** @param {number} position */
  const quoted = (position) => {
    const [cells] = select(db, "SELECT * FROM data WHERE _rowid_ = ?", [position]);
    const text = cells.filter(Boolean).join(", ");
    return `“${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text}”`;
  };
  if (column.heading_row) {
    const row = rows[column.heading_row - 1];
    const through = [...leftOut, ...rows.slice(0, column.heading_row)];
    return {
      text: `Row ${row} looks like a heading, not data: ${quoted(column.heading_row)}.`,
      choices: [
        { label: "It names the columns: leave out the title above it", answers: { header: row } },
        { label: "It has units or notes: leave it out", answers: { leftOut: through } },
      ],
    };
  }
  if (header.cells.length < names.length) {
    return {
      text: `Row ${header.row} should name ${names.length} columns, but names ${header.cells.length}.`,
      choices: [{ label: "It is a title: leave it out", answers: { header: header.row + 1 } }],
    };
  }
  const numbered = columns.find(({ notes }) => notes?.includes("does the file have a header?"));
  if (numbered && answers.header === undefined) {
    return {
      text: `Row ${header.row} should name the columns, but has numbers such as ${numbered.name}.`,
      choices: [
        { label: "It is data: the file has no header", answers: { header: 0 } },
        { label: "Those are the names", answers: { header: header.row } },
      ],
    };
  }
  if (column.total_row) {
    const row = rows[column.total_row - 1];
    const label = row === rows.at(-1) ? "Leave it out" : "Leave out that row and those below it";
    return {
      text: `Row ${row} is a total or an average, which would spoil the model: ${quoted(column.total_row)}.`,
      choices: [{ label, answers: { end: row } }],
    };
  }
  if (uneven.length === 0) return undefined;
  const [{ row, cells }] = uneven;
  const others =
    uneven.length > 1 ? ` In all, ${uneven.length} rows have too few or too many.` : "";
  /** @type {Question["choices"]} */
  const choices = [
    {
      label: others ? "Leave them out" : "Leave it out",
      answers: { leftOut: [...leftOut, ...uneven.map(({ row }) => row)] },
    },
  ];
  if (uneven.some(({ cells }) => cells < names.length)) {
    choices.push({ label: "Take the last cells as empty", answers: { padsShortRows: true } });
  }
  const text = `Row ${row} should have ${names.length} cells, but has ${cells}`;
  return { text: `${text}: ${quoted(rows.indexOf(row) + 1)}.${others}`, choices };
}

/** Puts one of a profile's choices into words.
 * @param {string} option */
function labelOf(option) {
  const [, name, value] = option.match(/^(\w+)=(.*)/s) ?? [];
  const unit = option.match(/, unit=(.*)/s)?.[1];
  /** @type {Record<string, string>} */
  const labels = {
    decimal: `The ${value} marks decimals, as in ${value === "comma" ? "1.234,5" : "1,234.5"}`,
    format: `They are ${value.replace("%d", "day").replace(/%[mb]/, "month").replace(/%y.*/i, "year")}`,
    invalid: unit ? `Take those not in ${unit} as missing` : "Take such values as missing",
    missing: `Take ${value} as missing`,
    pivot: `The years are from ${value} to ${Number(value) + 99}`,
    unit: `All are in ${value}`,
  };
  return labels[name] ?? option;
}

/** The profile takes 1.250 for a fraction if nothing says otherwise. It cannot see a file's
 * semicolons, which do: spreadsheets use them where the comma marks decimals.
 * @param {any} db
 * @param {Column[]} columns
 * @param {string} separator
 * @returns {Question | undefined} */
function askAboutMark(db, columns, separator) {
  const isInDoubt = columns.some(({ choices }) => choices?.includes("decimal="));
  const isProven = columns.some(({ spec }) => spec?.endsWith("decimal=comma)"));
  if (isProven || !(isInDoubt || separator === ";")) return undefined;
  const withCommas = profileOf(db, "data", "decimal=comma");
  if (columns.some((column, i) => isNumeric(column) && !isNumeric(withCommas[i]))) return undefined;
  const column = withCommas.find(({ max }, i) => max !== columns[i].max);
  if (!column) return undefined;
  const name = quoteName(column.name);
  const [[example]] = select(db, `SELECT max(${name}) FROM data WHERE ${name} GLOB '*[.,]*'`);
  return {
    text: `Numbers such as “${example}” in ${column.name} can be read in two ways.`,
    choices: ["decimal=comma", "decimal=point"].map((mark) => ({
      label: labelOf(mark),
      answers: { mark },
    })),
  };
}

/** @param {Column} column
 * @param {Answers} answers
 * @returns {Question} */
function askAboutColumn({ name, notes, choices }, { options = [], kinds = [] }) {
  /** @type {string[]} */
  const offered = JSON.parse(choices ?? "[]");
  return {
    text: `${name}: ${notes}`,
    choices: [
      ...offered.map((option) => ({
        label: labelOf(option),
        answers: /** @type {Answers} */ ({ options: [...options, [name, option]] }),
      })),
      { label: "Use as categories", answers: { kinds: [...kinds, [name, "onehot(top_k=1000)"]] } },
      { label: "Leave the column out", answers: { kinds: [...kinds, [name, "ignore"]] } },
    ],
  };
}

/** Gives what to ask next. An odd row puts columns in doubt, so rows come first.
 * @param {any} db
 * @param {import("./table.js").Imported} imported
 * @param {Column[]} columns
 * @param {Answers} answers */
export function nextQuestion(db, imported, columns, answers) {
  const doubtful = columns.find(({ spec }) => spec === null);
  return (
    askAboutRows(db, imported, columns, answers) ??
    (answers.mark ? undefined : askAboutMark(db, columns, imported.csv.separator)) ??
    (doubtful && askAboutColumn(doubtful, answers))
  );
}
