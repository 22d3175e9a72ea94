// Turns a file into records of text, and records into a file. Papa Parse does the splitting and
// the quoting, and what a cell means is left to the extension.

const { Papa } = /** @type {any} */ (globalThis);

// On a tie the first wins. Commas come last, since names and numbers have them too.
const SEPARATORS = [";", "\t", "|", ","];
// A spreadsheet would run such a cell, unless it is only a number with a sign.
const FORMULA = /^(?![-+][\d.,]+(e[-+]?\d+| ?[€$£%])?$)(\s*[=+\-@]|[\t\r])/i;

/** @param {Uint8Array} bytes */
function decode(bytes) {
  const byMark = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  const encoding = byMark ?? "utf-8";
  try {
    return { encoding, text: new TextDecoder(encoding, { fatal: true }).decode(bytes) };
  } catch {
    // This is what a spreadsheet saves as "CSV" in Western Europe and the Americas.
    return { encoding: "windows-1252", text: new TextDecoder("windows-1252").decode(bytes) };
  }
}

/** @param {File} file
 * @param {string} [loneName] Under a header of only this, each line is one cell, commas and all. */
export async function readCsv(file, loneName) {
  const { encoding, text } = decode(new Uint8Array(await file.arrayBuffer()));
  if (file.type.startsWith("image/")) throw new Error("This is an image. The page needs a table.");
  if (text.includes("\0") || text.startsWith("%PDF")) {
    throw new Error('This is not a text file. If it is a spreadsheet, save it as "CSV UTF-8".');
  }
  const guess = { delimitersToGuess: SEPARATORS, skipEmptyLines: true, preview: 1 };
  const { data: first, meta } = Papa.parse(text, guess);
  /** @type {string} */
  const separator = meta.delimiter;
  const isLone = loneName && `${first[0]}`.trim().toLowerCase() === loneName.toLowerCase();
  // As in the shell, a line may end in either LF or CR LF, and a cell keeps its own line breaks.
  const lineEnd = meta.linebreak === "\r" ? "\r" : "\n";

  /** Visits the records in turn, each with its row's number in a spreadsheet.
   * @param {(cells: string[], row: number) => void} visit
   * @param {number} most It is 0 for all. */
  function eachRecord(visit, most = 0) {
    let row = 0;
    /** @param {{data: string[], errors: unknown[]}} record */
    const step = ({ data, errors }) => {
      row++;
      if (errors.length > 0) {
        throw new Error(`Row ${row} has a quote out of place. Inside quotes, write " as "".`);
      }
      visit([...data.slice(0, -1), data[data.length - 1].replace(/\r$/, "")], row);
    };
    const options = { delimiter: isLone ? "\0" : separator, newline: lineEnd, preview: most, step };
    Papa.parse(text.replace(/\r?\n?$/, ""), options);
  }

  return { name: file.name, encoding, separator, lineEnd, eachRecord };
}

/** @typedef {Awaited<ReturnType<typeof readCsv>>} Csv */

/** The byte-order mark tells a spreadsheet that this is UTF-8.
 * @param {unknown[][]} records
 * @param {string} separator */
export function writeCsv(records, separator) {
  const text = Papa.unparse(records, { delimiter: separator, escapeFormulae: FORMULA });
  return new Blob(["\ufeff", text, "\r\n"], { type: "text/csv" });
}
