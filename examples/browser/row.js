// Lets a person change a row, and shows its prediction and what moved it.
import { barChart } from "./charts.js";
import { byId, element, percent, reportingTo, withUnit } from "./dom.js";

const MOST_PARTS_SHOWN = 10;
/** @type {Record<string, string>} */
const HINTS = {
  unseen: "This was not seen in training.",
  missing: "This is taken as missing.",
  "unknown words": "None of these words was learned.",
};

/** @typedef {import("./connection.js").Result<"train">} Trained */

/** @param {import("./model.js").FitColumn} input
 * @param {number} place */
function fieldOf({ name, kind, vocabulary = [] }, place) {
  const id = `field-${place}`;
  const choices = kind === "onehot" ? vocabulary.toSorted() : [];
  const list = element(
    "datalist",
    { id: `${id}-choices` },
    ...choices.map((text) => new Option(text)),
  );
  const hint = element("p", { id: `${id}-hint`, className: "hint", ariaLive: "polite" });
  // An input would drop a line break, and so join two words.
  const hasLines = kind === "tfidf" || choices.some((choice) => /[\r\n]/.test(choice));
  const box = hasLines ? element("textarea", { id, rows: 4 }) : element("input", { id });
  box.autocomplete = "off";
  box.setAttribute("aria-describedby", hint.id);
  if (choices.length > 0) box.setAttribute("list", list.id);
  const label = element("label", { htmlFor: id }, name);
  return {
    box,
    hint,
    // A box has every line break as LF, and a category may have it otherwise.
    read: () => choices.find((text) => text.replace(/\r\n?/g, "\n") === box.value) ?? box.value,
    whole: element("div", { className: hasLines ? "wide" : "" }, label, box, list, hint),
  };
}

/** @param {import("./model.js").FitColumn} input
 * @param {string | undefined} fault
 * @param {string} example It is from the file, so it has the file's way of writing. */
function hintFor({ kind }, fault, example) {
  if (fault !== "unreadable") return HINTS[fault ?? ""] ?? "";
  return `Write a ${kind === "date" ? "date" : "number"}${example ? `, such as ${example}` : ""}.`;
}

/** @param {Trained} model
 * @param {NonNullable<import("./connection.js").Result<"predict">["answer"]>} answer */
function drawAnswer({ label, isRegression }, { value, chance, parts, words }) {
  byId("prediction").textContent =
    `${label.name}: ${withUnit(value, isRegression ? label.unit : "")}`;
  byId("chance").textContent = chance === undefined ? "" : `Chance: ${percent(chance)}.`;
  /** @param {string} id
   * @param {import("./model.js").Part[]} reasons */
  const drawReasons = (id, reasons) => {
    const moving = reasons.filter(([, size]) => size !== 0);
    moving.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
    const bars = moving.slice(0, MOST_PARTS_SHOWN).map(([name, size]) => {
      const amount = `${size > 0 ? "+" : "−"}${withUnit(Math.abs(size), label.unit)}`;
      return { label: name, size, text: isRegression ? amount : size > 0 ? "for" : "against" };
    });
    byId(id).hidden = bars.length === 0;
    byId(id).lastElementChild.replaceChildren(
      barChart(byId(id).firstElementChild.textContent, bars),
    );
  };
  drawReasons("parts", parts.length > 1 || words.length === 0 ? parts : []);
  drawReasons("words", words);
}

/** @param {import("./connection.js").Connection} connection
 * @param {Trained} model */
export async function drawRow(connection, model) {
  const fields = model.inputs.map(fieldOf);
  const examples = fields.map(() => "");
  let position = 0;

  async function predict() {
    const values = fields.map(({ read }) => read());
    const { faults, answer } = await connection.ask("predict", values);
    fields.forEach(({ box, hint }, i) => {
      box.ariaInvalid = `${faults[i] === "unreadable"}`;
      const words = hintFor(model.inputs[i], faults[i], examples[i]);
      if (hint.textContent !== words) hint.textContent = words; // A screen reader would say it again.
    });
    byId("trial").classList.toggle("waiting", !answer);
    if (answer) drawAnswer(model, answer);
    else byId("prediction").textContent = `${model.label.name}: ?`;
  }

  async function showNextRow() {
    const { truth, values } = await connection.ask("heldOutRow", position++);
    values.forEach((value, i) => {
      fields[i].box.value = value;
      if (/\d/.test(value)) examples[i] = value;
    });
    byId("truth").textContent = truth.trim() ? `The file has ${truth}.` : "The file has no value.";
    await predict();
  }

  byId("answer").style.minHeight = "";
  byId("fields").replaceChildren(...fields.map(({ whole }) => whole));
  byId("fields").oninput = () => {
    // The fields would move if the answer above them shrank.
    byId("answer").style.minHeight = `${byId("answer").offsetHeight}px`;
    byId("truth").textContent = "You changed the row.";
    reportingTo("row-error", predict);
  };
  // A browser would leave a field half hidden, or under the prediction.
  for (const { box } of fields) box.onfocus = () => box.scrollIntoView({ block: "nearest" });
  byId("next-row").onclick = () => reportingTo("row-error", showNextRow);
  await reportingTo("row-error", showNextRow);
}
