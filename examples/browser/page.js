// Leads from a file to a model. A worker does the work, and the other modules draw what it finds.
import { drawColumns, isIgnored, untickedColumns } from "./columns.js";
import { Connection } from "./connection.js";
import { byId, counted, download, element, onFile, reportingTo } from "./dom.js";
import { offerDownloads } from "./keep.js";
import { isNumeric } from "./profile.js";
import { drawRow } from "./row.js";
import { sampleFile } from "./sample.js";
import { drawScore } from "./score.js";

const MOST_CLASSES = 1000; // This is the limit of ttrain.

/** @typedef {import("./profile.js").Answers} Answers */

/** @type {{file: File, answers: Answers, connection: Connection,
 *          columns: import("./profile.js").Column[]}} */
let opened;
/** This one is reading a file. The open file and its model stay until it has succeeded.
 * @type {Connection | undefined} */
let reading;
/** A target that a person has picked outlasts an answer about the file.
 * @type {string | undefined} */
let pickedTarget;

/** @param {import("./profile.js").Column} column */
const canBeClasses = ({ type, uniques }) =>
  (type === "category" || isNumeric({ type })) && uniques <= MOST_CLASSES;

/** @param {import("./profile.js").Column} column */
const canBePredicted = (column) =>
  column.uniques > 1 && !isIgnored(column) && (isNumeric(column) || canBeClasses(column));

/** Shows what training is doing, or with no words that it has ended.
 * @param {string} words */
function showProgress(words) {
  byId("stage").textContent = words;
  byId("progress").hidden = !words;
  byId("train").hidden = Boolean(words);
}

/** Drops the model, or stops its training, so that no result stands beside another goal. */
function dropModel() {
  byId("model").hidden = true;
  byId("train-error").textContent = "";
  if (byId("progress").hidden) return;
  showProgress("");
  opened.connection.close();
  opened.connection = new Connection();
  opened.connection.ask("open", opened.file, opened.answers);
}

/** Numbers may be amounts or classes, and only a person knows which. */
function offerTasks() {
  const column = opened.columns[byId("target").value];
  const isAmount = isNumeric(column) && column.uniques > 2;
  /** @type {[unknown, number][]} */
  const commonest = JSON.parse(column.top ?? "[]");
  const hasNumbers = isNumeric(column) || commonest.every(([value]) => /^\d+$/.test(`${value}`));
  byId("tasks").hidden = !(hasNumbers && canBeClasses(column));
  byId(isAmount ? "regression" : "classification").checked = true;
}

/** @param {import("./profile.js").Question | undefined} question */
function drawQuestion(question) {
  byId("question").hidden = !question;
  byId("question-text").textContent = question?.text ?? "";
  const buttons = (question?.choices ?? []).map(({ label, answers }) => {
    const onclick = () =>
      reportingTo("train-error", () => open(opened.file, { ...opened.answers, ...answers }));
    return element("button", { type: "button", onclick }, label);
  });
  byId("choices").replaceChildren(...buttons);
}

/** @param {import("./connection.js").Result<"open">} profile */
function drawGoal({ columns, question }) {
  const targets = columns.filter(canBePredicted);
  const chosen = targets.find(({ name }) => name === pickedTarget) ?? targets.at(-1);
  byId("target").replaceChildren(
    ...targets.map(
      (column) => new Option(column.name, `${columns.indexOf(column)}`, false, column === chosen),
    ),
  );
  drawQuestion(question);
  byId("train").disabled = Boolean(question) || !chosen;
  byId("tasks").hidden = true;
  if (chosen) offerTasks();
  else if (!question) {
    byId("train-error").textContent =
      `No column can be predicted: that takes numbers that vary, or 2 to ${MOST_CLASSES} categories.`;
  }
}

/** @param {File} file
 * @param {Answers} answers */
async function open(file, answers = {}) {
  reading?.close();
  const connection = (reading = new Connection());
  byId("status").textContent = `Reading ${file.name}…`;
  let profile;
  try {
    profile = await connection.ask("open", file, answers);
  } catch (error) {
    connection.close();
    throw new Error(`${file.name}: ${/** @type {Error} */ (error).message}`);
  } finally {
    reading = undefined;
    byId("status").textContent = "";
  }
  showProgress("");
  dropModel();
  opened?.connection.close();
  const unticked = file === opened?.file ? untickedColumns() : []; // They outlast an answer.
  opened = { file, answers, connection, columns: profile.columns };
  byId("summary").textContent =
    `${file.name} has ${counted(profile.rows, "row")} and ${counted(profile.columns.length, "column")}.`;
  byId("encoding").hidden = profile.encoding !== "windows-1252";
  drawGoal(profile);
  drawColumns(profile, unticked);
  byId("goal").hidden = byId("columns").hidden = false;
  byId(profile.question ? "question" : "goal-heading").focus();
}

async function train() {
  const { connection, columns, file } = opened;
  const target = columns[byId("target").value].name;
  const task = byId("regression").checked ? "regression" : "classification";
  const unused = untickedColumns();
  if (columns.every((column) => isIgnored(column) || [target, ...unused].includes(column.name))) {
    throw new Error(`No other column is in use, so there is nothing to predict ${target} from.`);
  }
  showProgress("Step 1 of 2: training…");
  byId("cancel").focus();
  try {
    const model = await connection.ask("train", { target, task, unused });
    showProgress("Step 2 of 2: testing…");
    drawScore(model, await connection.ask("judge"));
    await drawRow(connection, model);
    offerDownloads(connection, file, model);
  } finally {
    showProgress("");
    byId("train").focus({ preventScroll: true });
  }
  byId("model").hidden = false;
  byId("score-heading").focus({ preventScroll: true });
  byId("model").scrollIntoView();
}

onFile("file", open);
byId("sample").onclick = () => reportingTo("file-error", () => open(sampleFile()));
byId("save-sample").onclick = () => download(sampleFile().name, sampleFile());
byId("target").onchange = () => {
  pickedTarget = opened.columns[byId("target").value].name;
  dropModel();
  offerTasks();
};
byId("tasks").onchange = byId("cards").onchange = dropModel;
byId("training").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  dropModel();
  reportingTo("train-error", train);
};
byId("cancel").onclick = () => {
  dropModel();
  byId("train").focus();
};
byId("status").textContent = "";
