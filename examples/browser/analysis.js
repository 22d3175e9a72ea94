// What the page can ask of its worker. It holds one file, and at most one model of it.
import { readCsv, writeCsv } from "./csv.js";
import { Model } from "./model.js";
import { nextQuestion, profileAsAnswered, profileOf } from "./profile.js";
import { causeOf, select } from "./sql.js";
import { importCsv, shellImport, withFileRows } from "./table.js";
import { EVALUATION, IMPORTANCE, IS_HELD_OUT, SAVING, SPLIT, trainingSql } from "./training.js";

const FEWEST_ROWS = 10;

/** @param {any} db A connection of SQLite's JavaScript API. */
export function analysisOn(db) {
  /** @type {import("./table.js").Imported} */
  let imported;
  /** @type {import("./profile.js").Answers} */
  let answered;
  /** @type {import("./profile.js").Column[]} */
  let columns;
  /** @type {Model} */
  let model;

  /** Gives the decimal mark for predictions. Where no column shows one, semicolons mean a comma:
   * such a spreadsheet would take a point to group thousands.
   * @param {import("./csv.js").Csv} csv */
  function markOf({ separator }) {
    if (model.columns.some(({ decimal }) => decimal === "comma")) return ",";
    return separator === ";" && !columns.some(({ type }) => type === "real") ? "," : ".";
  }

  return {
    /** @param {File} file
     * @param {import("./profile.js").Answers} answers */
    async open(file, answers) {
      imported = importCsv(db, "data", await readCsv(file), answers);
      const { names, rows, csv } = imported;
      if (names.length < 2) {
        throw new Error(
          "This file has only one column, and a model needs two. Separate the cells with commas, " +
            "semicolons or tabs, and start with the row that names the columns.",
        );
      }
      if (rows.length < FEWEST_ROWS) {
        throw new Error(
          `A model needs at least ${FEWEST_ROWS} rows, and this file has ${rows.length}.`,
        );
      }
      db.exec(SPLIT);
      answered = answers;
      columns = profileAsAnswered(db, answers);
      for (const column of columns) column.notes &&= withFileRows(column.notes, imported);
      const question = nextQuestion(db, imported, columns, answers);
      return { rows: rows.length, encoding: csv.encoding, columns, question };
    },

    /** @param {import("./training.js").Goal} goal */
    train(goal) {
      const training = trainingSql(db, columns, imported.rows.length, answered, goal);
      db.exec(`DROP TABLE IF EXISTS current; ${training}`);
      model = new Model(db);
      const uses = [EVALUATION, IMPORTANCE, SAVING].join("\n");
      const sql = `${[shellImport(imported), SPLIT, training, uses].join("\n\n")}\n`;
      const { label, inputs, bytes, trainedRows, answerColumn } = model;
      return { label, inputs, bytes, trainedRows, answerColumn, isRegression: !model.classes, sql };
    },

    judge: () => model.judge(),

    /** @param {number} position */
    heldOutRow: (position) => model.heldOutRow(position),

    /** @param {string[]} values */
    predict: (values) => model.predict(values),

    /** The model's own rows flatter it, so each says whether it was one. */
    predictOwnFile() {
      const records = model.predictAll("data", imported.names, markOf(imported.csv));
      const uses = select(db, `SELECT iif(${IS_HELD_OUT}, 'held out', 'training') FROM data`);
      records.forEach((record, i) => record.push(i === 0 ? "used for" : uses[i - 1][0]));
      return writeCsv(records, imported.csv.separator);
    },

    /** @param {File} file */
    async predictOtherFile(file) {
      const csv = await readCsv(file, model.inputs[0].name);
      let other = importCsv(db, "other", csv, answered.header === 0 ? { header: 0 } : {});
      const hasInput = model.inputs.some(({ name }) => other.names.includes(name));
      const heading = hasInput ? null : profileOf(db, "other")[0].heading_row;
      if (heading) other = importCsv(db, "other", csv, { header: other.rows[heading - 1] });
      const { header, names, uneven } = other;
      if (header.cells.length < names.length) {
        uneven.unshift({ row: header.row, cells: header.cells.length });
      }
      if (uneven.length > 0) {
        const [{ row, cells }] = uneven;
        throw new Error(`Row ${row} should have ${names.length} cells, but has ${cells}.`);
      }
      let records;
      try {
        records = model.predictAll("other", names, markOf(csv));
      } catch (error) {
        throw new Error(withFileRows(causeOf(error), other));
      }
      const unseen = records.slice(1).filter((record) => record.at(-1)).length;
      return { rows: other.rows.length, unseen, file: writeCsv(records, csv.separator) };
    },
  };
}

/** @typedef {ReturnType<typeof analysisOn>} Analysis */
