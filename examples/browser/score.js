// Says how good a model is, in words and in pictures.
import { barChart, confusionMatrix, scatterPlot, table } from "./charts.js";
import { byId, counted, percent, shown, withUnit } from "./dom.js";

// A model that keeps this share of a guess's error may have gained the rest by luck.
const ERROR_OF_A_GUESS = 0.95;
const FEWEST_TO_TRUST = 30;
const MOST_INPUTS_SHOWN = 10;

/** @typedef {import("./connection.js").Result<"train">} Trained
 * @typedef {import("./connection.js").Result<"judge">} Judged */

/** @param {Trained} model
 * @param {Judged["metrics"]} metrics */
function verdictOn({ isRegression, label }, metrics) {
  const name = isRegression ? "mae" : "accuracy";
  const { value = NaN, baseline = NaN } = metrics.find(({ metric }) => metric === name) ?? {};
  if (isRegression) {
    return {
      score: `Its ${label.name} is off by ${withUnit(value, label.unit)} on average.`,
      guess: `Always guessing the median is off by ${withUnit(baseline, label.unit)}.`,
      errorKept: value / baseline,
    };
  }
  return {
    score: `It gets ${label.name} right in ${percent(value)} of rows.`,
    guess: `Always guessing the commonest is right in ${percent(baseline)}.`,
    errorKept: (1 - value) / (1 - baseline),
  };
}

/** @param {number} errorKept
 * @param {number} rows */
function warningOf(errorKept, rows) {
  if (errorKept < ERROR_OF_A_GUESS) {
    return rows < FEWEST_TO_TRUST ? "So few rows give only a rough score." : "";
  }
  const how = errorKept < 1 ? "hardly" : "no";
  return `This model is ${how} better than guessing. It may need more rows, or other columns.`;
}

/** @param {Judged["importance"]} importance */
function importanceChart(importance) {
  const total = importance.reduce((sum, [, value]) => sum + Math.max(value, 0), 0);
  const bars = importance.slice(0, MOST_INPUTS_SHOWN).map(([label, value]) => {
    const size = value > 0 ? value / total : 0;
    return { label, size, text: `${Math.round(100 * size)}%` };
  });
  return barChart("Importance of each column", bars);
}

/** @param {Trained} model
 * @param {Judged} judged */
export function drawScore(model, { metrics, outcomes, importance }) {
  const { score, guess, errorKept } = verdictOn(model, metrics);
  const rows = metrics[0].value;
  byId("score").textContent = score;
  byId("guess").textContent = guess;
  byId("warning").textContent = warningOf(errorKept, rows);
  byId("split").textContent =
    `It learned from ${counted(model.trainedRows, "row")}, and was tested on ${counted(rows, "other")}.`;
  byId("outcomes-key").textContent = model.isRegression
    ? "Each dot is a tested row. On the line, the prediction is exact."
    : "Each cell counts tested rows. Those on the diagonal are right.";
  byId("outcomes").replaceChildren(
    model.isRegression ? scatterPlot(model.label.name, outcomes) : confusionMatrix(outcomes),
  );
  byId("importance").replaceChildren(importanceChart(importance));
  const lines = metrics.map(({ metric, of, value, baseline }) => {
    return [of === null ? metric : `${metric} of ${of}`, shown(value), shown(baseline)];
  });
  byId("metrics").replaceChildren(table("Scores", ["metric", "model", "guess"], lines));
}
