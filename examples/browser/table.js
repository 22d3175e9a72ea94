// Imports a file into a table, every cell as text, and writes the shell's commands that do the same.
import { quoteName } from "./sql.js";

const MOST_COLUMNS = 1000;
const HEAD_ROWS = 30;
// The first would hide the row's number, and a view renames the others.
const RESERVED_NAMES = ["_rowid_", "true", "false"];

/** Which of a file's rows are its data. Rows are numbered as a spreadsheet shows them.
 * @typedef {object} Layout
 * @property {number} [header] No row above this one is read. It is 0 if there is none.
 * @property {number} [end] Nor is any from this one on.
 * @property {number[]} [leftOut]
 * @property {boolean} [padsShortRows] */

/** @param {string[]} cells */
const filledWidth = (cells) => cells.findLastIndex((cell) => cell.trim()) + 1;

/** SQL needs a name for each column, and no two alike.
 * @param {string[]} header
 * @param {number} width */
function namesOf(header, width) {
  const taken = new Set(RESERVED_NAMES);
  return Array.from({ length: width }, (_, i) => {
    let name = header[i]?.trim().replace(/\s+/g, " ") || `Unnamed: ${i + 1}`;
    while (taken.has(name.toLowerCase())) name += ` ${i + 1}`;
    taken.add(name.toLowerCase());
    return name;
  });
}

/** A title has fewer cells than the table under it, so the first rows have a say in the width.
 * @param {import("./csv.js").Csv} csv
 * @param {number} from */
function findHeader(csv, from) {
  /** @type {{cells: string[], row: number}[]} */
  const head = [];
  csv.eachRecord((cells, row) => {
    if (row >= from && filledWidth(cells) > 0) head.push({ cells, row });
  }, from + HEAD_ROWS);
  if (head.length === 0) throw new Error("This file is empty.");
  const widths = head.map(({ cells }) => filledWidth(cells)).sort((a, b) => a - b);
  const width = Math.max(head[0].cells.length, widths[widths.length >> 1]);
  if (width > MOST_COLUMNS) throw new Error(`This file has over ${MOST_COLUMNS} columns.`);
  if (from > 0) return { ...head[0], width };
  return { cells: Array.from({ length: width }, (_, i) => `column ${i + 1}`), row: 0, width };
}

/** @param {string} table
 * @param {string[]} names */
const creation = (table, names) =>
  `CREATE TABLE ${table}(${names.map((name) => `${quoteName(name)} TEXT`).join(", ")});`;

/** Replaces the table. Blank rows and repeats of the header are left out.
 * @param {any} db
 * @param {string} table
 * @param {import("./csv.js").Csv} csv
 * @param {Layout} layout */
export function importCsv(db, table, csv, { end = Infinity, padsShortRows, ...layout }) {
  const header = findHeader(csv, layout.header ?? 1);
  const names = namesOf(header.cells, header.width);
  const unwanted = new Set(layout.leftOut);
  /** @type {number[]} */
  const rows = [];
  /** @type {number[]} */
  const skipped = [];
  /** @type {{row: number, cells: number}[]} */
  const uneven = [];
  db.exec(`DROP TABLE IF EXISTS ${table}; ${creation(table, names)} BEGIN`);
  const insert = db.prepare(`INSERT INTO ${table} VALUES (${names.map(() => "?")})`);
  try {
    csv.eachRecord((cells, row) => {
      if (row <= header.row || row >= end) return;
      const filled = filledWidth(cells);
      const isHeader = names.length > 1 && header.cells.every((cell, i) => cell === cells[i]);
      if (filled === 0 || isHeader || unwanted.has(row)) return void skipped.push(row);
      if (filled > names.length || (cells.length < names.length && !padsShortRows)) {
        uneven.push({ row, cells: cells.length });
      }
      insert.bind(names.map((_, i) => cells[i] ?? "")).stepReset();
      rows.push(row);
    });
  } finally {
    insert.finalize();
    db.exec("COMMIT");
  }
  return { csv, header, names, rows, skipped, uneven, end };
}

/** @typedef {ReturnType<typeof importCsv>} Imported */

/** The extension counts a table's rows, but a person looks for them in the file.
 * @param {string} message
 * @param {Imported} imported */
export const withFileRows = (message, { rows }) =>
  message.replace(
    /(?<=(^|\bin |: )row )\d+/gi,
    (position) => `${rows[Number(position) - 1] ?? position}`,
  );

/** The commands that make the table `data`. A name that began with | would be run as a program.
 * @param {Imported} imported */
export function shellImport({ csv, header, names, skipped, end }) {
  const conditions = [];
  if (skipped.length > 0) {
    conditions.push(`_rowid_ NOT IN (${skipped.map((row) => row - header.row).join(", ")})`);
  }
  if (end < Infinity) conditions.push(`_rowid_ < ${end - header.row}`);
  const table = conditions.length > 0 ? "imported" : "data";
  const lines = [
    creation(table, names),
    ".mode csv",
    `.separator ${JSON.stringify(csv.separator)} ${JSON.stringify(csv.lineEnd)}`,
    `.import --skip ${header.row} ${JSON.stringify(`./${csv.name}`)} ${table}`,
    ".mode box",
  ];
  if (csv.encoding !== "utf-8")
    lines.unshift("-- The shell reads only UTF-8: first save the file so.");
  if (conditions.length > 0) {
    lines.push(`CREATE TABLE data AS SELECT * FROM imported WHERE ${conditions.join(" AND ")};`);
  }
  return lines.join("\n");
}
