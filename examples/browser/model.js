// Asks questions of the model in the table `current`.
import { causeOf, quoteName, select } from "./sql.js";
import { EVALUATION, IMPORTANCE } from "./training.js";

const MODEL = "(SELECT model FROM current)";
const MOST_POINTS = 500;

/** A column of tensor_fit_json.
 * @typedef {{name: string, kind: string, vocabulary?: string[], unit?: string, decimal?: string,
 *            invalid?: string}} FitColumn
 * @typedef {[name: string, value: number]} Part */

export class Model {
  /** @param {any} db */
  constructor(db) {
    this.db = db;
    const [[bytes, rows, about, fit]] = select(
      db,
      "SELECT model, rows, tensor_model_json(model), tensor_fit_json(tensor_fit(model)) FROM current",
    );
    /** @type {FitColumn[]} */
    this.columns = JSON.parse(fit).columns;
    /** @type {Uint8Array<ArrayBuffer>} */
    this.bytes = bytes;
    /** @type {number} */
    this.trainedRows = rows;
    /** @type {unknown[] | null} */
    this.classes = JSON.parse(about).classes;
    this.label = /** @type {FitColumn} */ (this.columns.find(({ kind }) => kind === "label"));
    this.inputs = this.columns.filter(({ kind }) => kind !== "label" && kind !== "ignore");
    this.spellings = new Map(this.classes ? this.findSpellings() : []);
    db.exec("DROP TABLE IF EXISTS typed; CREATE TABLE typed AS SELECT * FROM data LIMIT 0");
  }

  /** Gives each class as the file has it most often: the model knows TRUE as 1.
   * @returns {[unknown, string][]} */
  findSpellings() {
    const source = `SELECT trim(${quoteName(this.label.name)}) AS _rowid_, * FROM data`;
    const sql = `SELECT label, key FROM tpredict(?, ${MODEL}) GROUP BY 1, 2 ORDER BY count(*)`;
    return select(this.db, sql, [source]);
  }

  /** @param {any} value A class or a number. */
  spelled(value) {
    return value === null ? null : (this.spellings.get(value) ?? value);
  }

  get answerColumn() {
    return this.classes ? "predicted_class" : "prediction";
  }

  /** Gives the scores on the held-out rows, and [true, predicted, count] for a picture of them. */
  judge() {
    /** @type {{metric: string, of: unknown, value: number, baseline: number}[]} */
    const metrics = select(this.db, EVALUATION).map(([metric, of, value, baseline]) => {
      return { metric, of: this.spelled(of), value, baseline };
    });
    const step = Math.ceil(metrics[0].value / MOST_POINTS);
    const rows = `tpredict('held_out', ${MODEL}) WHERE label NOT NULL`;
    const sql = this.classes
      ? `SELECT label, predicted_class, count(*) FROM ${rows} GROUP BY 1, 2`
      : `SELECT label, prediction, 1 FROM ${rows} AND rowid % ${step} = 0`;
    /** @type {[any, any, number][]} */
    const outcomes = select(this.db, sql).map(([label, predicted, count]) => {
      return [this.spelled(label), this.spelled(predicted), count];
    });
    /** @type {Part[]} */
    const importance = select(this.db, IMPORTANCE);
    return { metrics, outcomes, importance };
  }

  /** Gives the inputs and the label of a held-out row. They start again after the last.
   * @param {number} position */
  heldOutRow(position) {
    const names = [this.label, ...this.inputs].map(({ name }) => quoteName(name));
    const sql = `SELECT ${names} FROM held_out LIMIT 1 OFFSET ? % (SELECT count(*) FROM held_out)`;
    /** @type {string[][]} */
    const [[truth, ...values]] = select(this.db, sql, [position]);
    return { truth, values };
  }

  /** Gives one input's features, or undefined if the fit cannot read the value.
   * @param {string} name
   * @param {string | null} value */
  featuresOf(name, value) {
    const sql = "SELECT tensor_json(tensor_apply_column(tensor_fit(model), ?, ?)) FROM current";
    try {
      return /** @type {string} */ (select(this.db, sql, [name, value])[0][0]);
    } catch (error) {
      if (causeOf(error).startsWith("Column ")) return undefined;
      throw error;
    }
  }

  /** Says what is amiss with a typed value, if anything is.
   * @param {FitColumn} input
   * @param {string} value */
  faultOf({ name, kind, invalid }, value) {
    if (kind === "onehot" || !value.trim()) return undefined;
    const features = this.featuresOf(name, value);
    if (features === undefined) return "unreadable";
    if (!(kind === "tfidf" || invalid) || features !== this.featuresOf(name, null))
      return undefined;
    return invalid ? "missing" : "unknown words";
  }

  /** Gives the words among the row's reasons. One that the row lacks can be a reason too.
   * @param {string} record
   * @param {number} sign
   * @returns {Part[]} */
  decidingWords(record, sign) {
    const texts = this.inputs.filter(({ kind }) => kind === "tfidf").map(({ name }) => `${name}=`);
    if (texts.length === 0) return [];
    const sql = `SELECT tensor_reasons(model, record), tensor_feature_names(tensor_fit(model)),
                        tensor_json(tensor_dense(tensor_apply(tensor_fit(model), record)))
                 FROM current, (SELECT tensor_record(?) AS record)`;
    const [reasons, names, features] = select(this.db, sql, [record])[0].map(JSON.parse);
    return /** @type {Part[]} */ (reasons).flatMap(([name, value]) => {
      const start = texts.find((start) => name.startsWith(start));
      if (!start) return [];
      const word = `“${name.slice(start.length)}”`;
      return [[features[names.indexOf(name)] ? word : `without ${word}`, sign * value]];
    });
  }

  /** Gives each value's fault and, if all can be read, the prediction and what moved it.
   * @param {string[]} values There is one for each input. */
  predict(values) {
    /** @type {(string | undefined)[]} */
    const faults = this.inputs.map((input, i) => this.faultOf(input, values[i]));
    if (faults.includes("unreadable")) return { faults };
    const names = this.inputs.map(({ name }) => name);
    const row = `(_rowid_, ${names.map(quoteName)}) VALUES (1, ${names.map(() => "?")})`;
    select(this.db, `REPLACE INTO typed${row}`, values);
    const sql = `SELECT ${this.answerColumn}, tensor_json(prediction), tensor_json(explanation),
                        tensor_axes(explanation), coalesce(unseen, '[]')
                 FROM tpredict('typed', ${MODEL})`;
    const [[answer, ...details]] = select(this.db, sql);
    const [prediction, explanation, axes, unseen] = details.map(JSON.parse);
    for (const name of unseen) faults[names.indexOf(name)] = "unseen";
    // With two classes the model speaks of the second alone.
    const best = this.classes?.indexOf(answer) ?? 0;
    const sign = this.classes?.length === 2 && best === 0 ? -1 : 1;
    const margins = Array.isArray(prediction) ? explanation[best] : explanation;
    /** @type {string[]} */
    const explained = axes.at(-1).feature.slice(0, -1); // The last is the bias.
    /** @type {Part[]} */
    const parts = explained.map((name, i) => [name, sign * margins[i]]);
    const record = JSON.stringify(Object.fromEntries(names.map((name, i) => [name, values[i]])));
    const words = this.decidingWords(record, sign);
    const value = this.spelled(answer);
    return { faults, answer: { value, chance: this.chanceOf(prediction), parts, words } };
  }

  /** Gives the probability of the likeliest class, or undefined for a regression.
   * @param {number | number[]} prediction */
  chanceOf(prediction) {
    if (!this.classes) return undefined;
    return Math.max(...(Array.isArray(prediction) ? prediction : [prediction, 1 - prediction]));
  }

  /** Gives the table's rows with their predictions, under a header.
   * @param {string} table
   * @param {string[]} names
   * @param {string} mark */
  predictAll(table, names, mark) {
    /** @param {number} number */
    const written = (number) => `${number}`.replace(".", mark);
    const sql = `SELECT p.${this.answerColumn}, tensor_json(p.prediction), p.unseen, t.*
                 FROM tpredict('${table}', ${MODEL}) AS p CROSS JOIN ${table} AS t ON t._rowid_ = p.rowid`;
    const records = select(this.db, sql).map(([answer, prediction, unseen, ...cells]) => {
      const chance = this.chanceOf(JSON.parse(prediction));
      const answers = chance ? [this.spelled(answer), written(chance)] : [written(answer)];
      return [...cells, ...answers, JSON.parse(unseen ?? "[]").join(", ")];
    });
    const { name, unit } = this.label;
    const added = this.classes
      ? [`predicted ${name}`, "probability"]
      : [`predicted ${name}${unit ? ` (${unit})` : ""}`];
    return [[...names, ...added, "not seen in training"], ...records];
  }
}
