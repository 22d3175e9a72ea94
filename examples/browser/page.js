// Draws what the worker finds. Whatever comes from the file goes into the page as text nodes.
import { quote } from "./analysis.js";

const MOST_CLASSES = 50;
const TARGETS = `numbers that vary, or 2 to ${MOST_CLASSES} categories`;
const BARS = "▁▂▃▄▅▆▇█";

/** @param {string} id
 * @returns {any} */
const byId = (id) => document.getElementById(id);

/** Four digits, or all that are before the point.
 * @param {unknown} value */
function shown(value) {
  if (typeof value !== "number") return String(value ?? "–");
  if (value === 0) return "0"; // without a sign
  if (Math.abs(value) < 1e-6) return value.toExponential(3);
  const digits = Math.abs(value) < 1e4 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 };
  return value.toLocaleString("en", digits);
}

/** @param {string} tag
 * @param {(Node | string)[]} children */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {(Node | string)[]} cells */
const tableRow = (...cells) => element("tr", ...cells.map((cell) => element("td", cell)));

/** @param {string} id
 * @param {string} heading
 * @param {{name: string}[]} columns */
function listNames(id, heading, columns) {
  const names = columns.map(({ name }) => name);
  byId(id).textContent = names.length > 0 ? `${heading}: ${names.join(", ")}.` : "";
}

/** @type {Worker} */
let worker;
/** @type {any[]} */
let profile = [];

/** Calls a method of the worker's Analysis, and draws its result or shows its error.
 * @param {string} method
 * @param {unknown} argument
 * @param {(result: any) => void} draw
 * @param {string} status */
function ask(method, argument, draw, status = "") {
  const { port1, port2 } = new MessageChannel();
  const asked = worker;
  port1.onmessage = ({ data: { result, error = "" } }) => {
    port1.close();
    if (asked !== worker) return;
    byId("status").textContent = "";
    byId("error").textContent = error;
    byId("answer").hidden = Boolean(error);
    byId("train").disabled = false;
    if (!error) draw(result);
  };
  byId("status").textContent = status;
  byId("error").textContent = "";
  worker.postMessage({ method, argument }, [port2]);
}

/** @param {string} bars */
function histogram(bars) {
  const drawn = element("div");
  Object.assign(drawn, { className: "histogram", role: "img", ariaLabel: bars });
  for (const bar of bars) {
    const height = Math.max(BARS.indexOf(bar), 0) / (BARS.length - 1);
    drawn.appendChild(element("span")).style.height = `${100 * height}%`;
  }
  return drawn;
}

/** @param {any} column
 * @returns {string[]} */
const commonest = (column) => JSON.parse(column?.top ?? "[]").map(([value = ""]) => String(value));

/** @param {any} column */
function profileRow(column) {
  const { name, type, missing, uniques, min, max, bars, notes } = column;
  const values = min === null ? commonest(column).join(", ").slice(0, 80) : `${min} to ${max}`;
  return tableRow(name, type, `${missing}`, `${uniques}`, histogram(bars ?? ""), values, notes ?? "");
}

/** @param {any} column */
const canBePredicted = ({ type, uniques }) =>
  uniques > 1 && (type === "category" ? uniques <= MOST_CLASSES : ["integer", "real"].includes(type));

/** Each item is written out, since `*` would not see a marker that only a held-out row has. The
 * label keeps its markers too. A column with no item, whose notes say why, is left out. */
function suggestSpec() {
  const target = profile[byId("target").value];
  const options = target.spec?.slice(target.spec.search(/ \w+\(/)) ?? "";
  const markers = options.match(/missing=("([^"]|"")*"|[^\s,()]+)/g);
  const inputs = profile.filter((column) => column !== target);
  byId("spec").value = [
    `${quote(target.name)} label${markers ? `(${markers.join(", ")})` : ""}`,
    ...inputs.map(({ name, spec }) => spec ?? `${quote(name)} ignore`),
  ].join(",\n");
}

/** @param {any[]} columns */
function drawProfile(columns) {
  profile = columns;
  const targets = columns.flatMap((column, i) =>
    canBePredicted(column) ? [new Option(column.name, `${i}`, false, true)] : [],
  );
  byId("columns").replaceChildren(...columns.map(profileRow));
  byId("target").replaceChildren(...targets);
  const others = columns.filter((column) => !canBePredicted(column));
  listNames("unlisted", `That takes ${TARGETS}, so these are not offered`, others);
  byId("profile").hidden = false;
  byId("training").hidden = targets.length === 0;
  if (targets.length > 0) return suggestSpec();
  byId("error").textContent = `No column can be predicted: that takes ${TARGETS}.`;
}

/** @param {string} target
 * @param {{value: unknown, chance?: number, parts: {name: string, value: number}[]}} answer */
function drawPrediction(target, { value, chance, parts }) {
  byId("prediction").textContent =
    chance === undefined
      ? `${target}: ${shown(value)}`
      : `${target}: ${value} (${(100 * chance).toFixed(1)}%)`;
  byId("meaning").textContent =
    `What each column adds to ${chance === undefined ? "it" : "the score of this class"}:`;
  // The bias comes last, and would dwarf the bars of the rest.
  const inputs = parts.slice(0, -1).sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const rows = inputs.map(({ name, value }) => {
    const bar = Object.assign(element("div"), { className: value < 0 ? "lowers" : "raises" });
    bar.style.width = `${50 * Math.abs(value / inputs[0].value) || 0}%`;
    return tableRow(name, shown(value), bar);
  });
  const bias = tableRow("(baseline)", shown(parts.at(-1)?.value), "");
  byId("explanation").replaceChildren(...rows, bias);
}

/** @param {[string, string]} field
 * @param {number} place */
function fieldOf([name, value], place) {
  const column = profile.find((column) => column.name === name);
  const choices = column?.type === "category" ? commonest(column) : [];
  const list = element("datalist", ...choices.map((choice) => new Option(choice)));
  // An input would drop a line break, and so join two words.
  const input = Object.assign(element(/[\r\n]/.test(value) ? "textarea" : "input"), { name, value });
  list.id = `choices-${place}`;
  input.setAttribute("list", list.id);
  return element("label", element("span", name), input, list);
}

/** @param {{target: string, trained: number, heldOut: number, scores: object,
 *           row: [string, string][]}} model */
function drawModel({ target, trained, heldOut, scores, row }) {
  byId("split").textContent = `Trained on ${trained} rows, and scored on ${heldOut} others.`;
  const used = new Set([target, ...row.map(([name]) => name)]);
  listNames("unused", "The model does not use", profile.filter(({ name }) => !used.has(name)));
  byId("scores").replaceChildren(
    ...Object.entries(scores).map(([name, score]) =>
      element("div", element("dt", name), element("dd", shown(score))),
    ),
  );
  byId("row").replaceChildren(...row.map(fieldOf));
  byId("row").oninput = () => {
    const values = Array.from(byId("row").querySelectorAll("[name]"), (x) => [x.name, x.value]);
    ask("predict", values, (answer) => drawPrediction(target, answer));
  };
  byId("prediction").textContent = "";
  byId("model").hidden = false;
  byId("row").oninput();
}

// A new worker for each file frees the last one's memory, and stops its work.
byId("file").onchange = () => {
  const [file] = byId("file").files;
  if (!file) return;
  byId("profile").hidden = byId("model").hidden = true;
  worker?.terminate();
  worker = new Worker("worker.js");
  worker.onerror = () => {
    byId("status").textContent = "";
    byId("error").textContent = "SQLite did not start. Serve the directory that ./dev wasm builds.";
  };
  ask("open", file, drawProfile, `Reading ${file.name}…`);
};

// Choosing the same file again, once it is mended, would otherwise be no change.
byId("file").onclick = () => (byId("file").value = "");

byId("target").onchange = suggestSpec;

byId("training").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  byId("model").hidden = byId("train").disabled = true;
  const spec = byId("spec").value;
  // ttrain would take the classes 1, 2 and 3+ for numbers with a stray.
  const target = profile.find(({ name }) => spec.startsWith(`${quote(name)} label`));
  const options = target?.type === "category" ? "task=classification" : "";
  ask("train", { spec, options }, drawModel, "Training…");
};

byId("status").textContent = "";
