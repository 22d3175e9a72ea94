// All of the page's SQL. It runs in the worker, on a connection of SQLite's JavaScript API.
import { readCsv } from "./csv.js";

const FEWEST_ROWS = 10;
const MOST_MEGABYTES = 500; // Chromium has no string much longer
// The first would hide the row's number, and a view renames the others.
const RESERVED_NAMES = ["_rowid_", "true", "false"];
// A fifth of the rows. Multiples of the golden ratio spread them evenly, yet with no period that a
// file could share.
const IS_HELD_OUT = "_rowid_ * 2654435769 % 4294967296 < 4294967296 / 5";

/** @param {string} name */
export const quote = (name) => `"${name.replaceAll('"', '""')}"`;

export class Analysis {
  /** @param {any} db */
  constructor(db) {
    this.db = db;
  }

  /** @param {string} sql
   * @param {unknown[]} bind
   * @returns {any[]} */
  select(sql, ...bind) {
    /** @type {any[]} */
    const resultRows = [];
    this.db.exec({ sql, bind, rowMode: "object", resultRows });
    return resultRows;
  }

  /** Imports a file, every cell as text, and gives its profile.
   * @param {File} file */
  async open(file) {
    if (file.size > MOST_MEGABYTES * 1e6) {
      throw new Error(`This file is too large: the page reads at most ${MOST_MEGABYTES} MB.`);
    }
    const { names, rows } = readCsv(await file.arrayBuffer(), RESERVED_NAMES);
    this.db.exec(`
      CREATE TABLE data(${names.map((name) => `${quote(name)} TEXT`)});
      CREATE VIEW training AS SELECT * FROM data WHERE NOT (${IS_HELD_OUT});
      CREATE VIEW held_out AS SELECT * FROM data WHERE ${IS_HELD_OUT};
      CREATE TABLE current(model);
      BEGIN`);
    const insert = this.db.prepare(`INSERT INTO data VALUES (${names.map(() => "?")})`);
    let count = 0;
    for (const row of rows) {
      insert.bind(row).stepReset();
      count++;
    }
    insert.finalize();
    this.db.exec("COMMIT");
    if (count < FEWEST_ROWS) {
      throw new Error(`A model needs at least ${FEWEST_ROWS} rows, and this file has ${count}.`);
    }
    const columns = this.select(`
      SELECT name, type, rows, missing, uniques, min, max, top, bars, spec, notes
      FROM tprofile('data')`);
    // The few numbers or dates of a sparse column may all be held out, which leaves none to fit.
    for (const column of columns.filter(({ min, missing }) => min !== null && missing > count / 2)) {
      const source = `SELECT ${quote(column.name)} FROM training`;
      if (this.select("SELECT min FROM tprofile(?)", source)[0].min !== null) continue;
      Object.assign(column, { spec: null, notes: "only held-out rows have a value" });
    }
    return columns;
  }

  /** Trains a model, and gives its scores and a held-out row of its inputs.
   * @param {{spec: string, options: string}} request */
  train({ spec, options }) {
    const [{ model, rows }] = this.select(
      "SELECT model, rows FROM ttrain('training', ?, ?)",
      spec,
      options,
    );
    this.select("REPLACE INTO current(rowid, model) VALUES (1, ?)", model);
    const [about] = this.select(`
      SELECT tensor_model_json(model) AS model, tensor_fit_json(tensor_fit(model)) AS fit
      FROM current`);
    this.classes = JSON.parse(about.model).classes;
    const metrics = this.classes
      ? `tmetric('accuracy', label, predicted_class) AS "accuracy",
         1.0 * (tcounts(label, 1) ->> '$[0][1]') / count(label) AS "share of the commonest class"`
      : `tmetric('r2', label, prediction) AS "R²",
         tmetric('mae', label, prediction) AS "mean absolute error"`;
    const [{ heldOut, ...scores }] = this.select(`
      SELECT count(label) AS heldOut, ${metrics}
      FROM tpredict('held_out', (SELECT model FROM current))`);
    /** @type {{name: string, kind: string}[]} */
    const columns = JSON.parse(about.fit).columns;
    const inputs = columns.filter(({ kind }) => kind !== "label" && kind !== "ignore");
    const row = inputs.map(({ name }) => [
      name,
      this.db.selectValue(`SELECT ${quote(name)} FROM held_out LIMIT 1`),
    ]);
    const target = columns.find(({ kind }) => kind === "label")?.name;
    return { target, trained: rows, heldOut, scores, row };
  }

  /** The prediction for a row's names and values, and what each adds to it.
   * @param {[string, string][]} row */
  predict(row) {
    const [answer] = this.select(
      `SELECT tensor_json(tensor_predict(model, record)) AS prediction,
              tensor_json(tensor_explain(model, record)) AS explanation,
              tensor_axes(tensor_explain(model, record)) AS axes
       FROM current, (SELECT tensor_record(?) AS record)`,
      JSON.stringify(Object.fromEntries(row)),
    );
    const prediction = JSON.parse(answer.prediction);
    const explanation = JSON.parse(answer.explanation);
    /** @type {string[]} */
    const names = JSON.parse(answer.axes).at(-1).feature;
    /** @param {number[]} values */
    const named = (values) => names.map((name, i) => ({ name, value: values[i] }));
    if (!this.classes) return { value: prediction, parts: named(explanation) };
    // With two classes the model speaks of the second alone.
    const binary = !Array.isArray(prediction);
    const chances = binary ? [1 - prediction, prediction] : prediction;
    const margins = binary ? [Array.from(explanation, (x) => -x), explanation] : explanation;
    const best = chances.indexOf(Math.max(...chances));
    return { value: this.classes[best], chance: chances[best], parts: named(margins[best]) };
  }
}
