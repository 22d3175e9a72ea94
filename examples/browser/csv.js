// Reads a CSV file as RFC 4180 has it, or with the semicolons or tabs that spreadsheets also save.

const MOST_COLUMNS = 1000;
const TITLE_HINT = "Delete any line above the header";
const WITH_DECIMAL_COMMA = /^\s*[-+]?(\d+|\d{1,3}([.\s]\d{3})+)(,\d+)?\s*$/;
const PERHAPS_THOUSANDS = /^\s*[-+]?[1-9]\d{0,2},\d{3}\s*$/;

/** @param {ArrayBuffer} bytes */
function decode(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new Error('This file is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".');
  }
}

/** @param {string} text
 * @param {number} at
 * @param {string} problem */
function errorAt(text, at, problem) {
  return new Error(`Line ${text.slice(0, at).split(/\r\n|\r|\n/).length} ${problem}.`);
}

/** Each record that has something in it, and where it starts.
 * @param {string} text
 * @param {string} separator */
function* recordsOf(text, separator) {
  const opening = / *"/y;
  const rest = new RegExp(`[^${separator}\r\n]*`, "y");
  for (let at = 0; at < text.length; ) {
    const start = at;
    const cells = [];
    do {
      let quoted;
      opening.lastIndex = at;
      if (opening.test(text)) {
        let end = text.indexOf('"', opening.lastIndex);
        while (end >= 0 && text[end + 1] === '"') end = text.indexOf('"', end + 2);
        if (end < 0) throw errorAt(text, at, "opens a quote that is never closed");
        quoted = text.slice(opening.lastIndex, end).replaceAll('""', '"');
        quoted = quoted.replace(/\r\n?/g, "\n"); // as a form gives it back
        at = end + 1;
      }
      rest.lastIndex = at;
      const plain = rest.exec(text)?.[0] ?? "";
      if (quoted !== undefined && plain.trim()) {
        throw errorAt(text, at, 'has text after a closing quote; inside quotes, write " as ""');
      }
      cells.push(quoted ?? plain);
      at += plain.length;
    } while (text[at++] === separator);
    if (cells.some((cell) => cell.trim())) yield { start, cells };
  }
}

/** Of those that split the header, the one that splits the first rows alike; else the one that
 * splits it most. Commas come last, since names and numbers have them too.
 * @param {string} text */
function separatorOf(text) {
  const trials = ["\t", ";", ","].map((separator) => {
    const widths = [];
    try {
      for (const { cells } of recordsOf(text, separator)) if (widths.push(cells.length) > 20) break;
    } catch {
      widths.push(0);
    }
    return { separator, width: widths[0], even: widths[0] > 1 && new Set(widths).size === 1 };
  });
  return trials.sort((a, b) => Number(b.even) - Number(a.even) || b.width - a.width)[0].separator;
}

/** The columns whose numbers can only be read with decimal commas. Spreadsheets that write those
 * separate the cells with something else.
 * @param {string} text
 * @param {string} separator */
function columnsWithDecimalCommas(text, separator) {
  if (separator === ",") return [];
  const records = recordsOf(text, separator);
  records.next();
  const shown = new Set();
  const ruledOut = new Set();
  for (const { cells } of records) {
    cells.forEach((cell, i) => {
      if (WITH_DECIMAL_COMMA.test(cell)) {
        if (cell.includes(",") && !PERHAPS_THOUSANDS.test(cell)) shown.add(i);
      } else if (/[\d,]/.test(cell)) ruledOut.add(i);
    });
  }
  return [...shown].filter((i) => !ruledOut.has(i));
}

/** SQL needs a name for each column, and no two alike. A form would change a name's line breaks.
 * @param {string[]} header
 * @param {string[]} reserved */
function namesOf(header, reserved) {
  const taken = new Set(reserved);
  return header.map((cell, i) => {
    let name = cell.trim().replace(/\s+/g, " ") || `column ${i + 1}`;
    while (taken.has(name.toLowerCase())) name += ` ${i + 1}`;
    taken.add(name.toLowerCase());
    return name;
  });
}

/** The rows are read as they are asked for, so a bad one throws then.
 * @param {ArrayBuffer} bytes
 * @param {string[]} reserved Names, in lower case, that no column may keep. */
export function readCsv(bytes, reserved) {
  const text = decode(bytes);
  if (text.includes("\0")) throw new Error("This file is not UTF-8 text: it has zero bytes.");
  const separator = separatorOf(text);
  const records = recordsOf(text, separator);
  const header = records.next().value?.cells;
  if (!header) throw new Error("This file is empty.");
  const width = header.length;
  if (width < 2 || width > MOST_COLUMNS) {
    throw new Error(
      `The first line must name 2 to ${MOST_COLUMNS} columns, with commas, semicolons or tabs ` +
        `between them. It names ${width}. ${TITLE_HINT}.`,
    );
  }
  const withCommas = columnsWithDecimalCommas(text, separator);
  function* rows() {
    let hint = `. ${TITLE_HINT}`;
    for (const { start, cells } of records) {
      if (cells.length !== width) {
        const problem = `should have the header's ${width} cells, but has ${cells.length}`;
        throw errorAt(text, start, problem + hint);
      }
      hint = "";
      for (const i of withCommas) cells[i] = cells[i].replace(/[.\s](?=\d)/g, "").replace(",", ".");
      yield cells;
    }
  }
  return { names: namesOf(header, reserved), rows: rows() };
}
