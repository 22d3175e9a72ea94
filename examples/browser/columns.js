// Draws a card for each column of the profile.
import { barChart } from "./charts.js";
import { byId, element, shown } from "./dom.js";

const LONGEST_LABEL = 40;
/** @type {Record<string, string>} */
const TYPES = { integer: "numbers", real: "numbers", date: "dates", category: "categories" };

/** @param {import("./profile.js").Column} column */
export const isIgnored = ({ spec }) => Boolean(spec?.endsWith(" ignore"));

/** Gives the ranges of numbers or dates, or else the commonest values, with their counts.
 * @param {import("./profile.js").Column} column
 * @param {number} rows
 * @returns {[string, number][]} */
function countsOf({ histogram, top, missing }, rows) {
  if (histogram) {
    /** @type {[number | string, number | string, number][]} */
    const bars = JSON.parse(histogram);
    return bars.map(([least, most, count]) => {
      const ends = [least, most].map((end) => shown(end).replace(/ .*/, "")); // A date loses its time.
      return [[...new Set(ends)].join(" to "), count];
    });
  }
  /** @type {[string, number][]} */
  const commonest = JSON.parse(top ?? "[]");
  const others = commonest.reduce((left, [, count]) => left - count, rows - missing);
  return others > 0 ? [...commonest, ["(all others)", others]] : commonest;
}

/** @param {import("./profile.js").Column} column
 * @param {number} rows
 * @param {boolean} isUnticked */
function card(column, rows, isUnticked) {
  const { name, type, uniques, missing, notes } = column;
  const bars = countsOf(column, rows).map(([value, size]) => {
    const label = value.length > LONGEST_LABEL ? `${value.slice(0, LONGEST_LABEL)}…` : `${value}`;
    return { label, size, text: shown(size) };
  });
  const chart = barChart(`Rows by ${name}`, bars);
  chart.classList.toggle("ranges", Boolean(column.histogram));
  const gaps = missing > 0 ? `, ${shown(missing)} missing` : "";
  const facts = `${TYPES[type] ?? type}, ${shown(uniques)} different${gaps}`;
  const use = element("input", { type: "checkbox", value: name, ariaLabel: `Use ${name}` });
  Object.assign(use, { checked: !isUnticked && !isIgnored(column), disabled: isIgnored(column) });
  return element(
    "li",
    {},
    element("header", {}, element("h3", {}, name), element("label", {}, use, " use")),
    element("p", { className: "quiet" }, facts),
    chart,
    element("p", { className: "notes" }, notes ?? ""),
  );
}

/** @param {import("./connection.js").Result<"open">} profile
 * @param {string[]} unticked */
export function drawColumns({ columns, rows }, unticked) {
  const cards = columns.map((column) => card(column, rows, unticked.includes(column.name)));
  byId("cards").replaceChildren(...cards);
}

/** @returns {string[]} */
export const untickedColumns = () =>
  Array.from(byId("cards").querySelectorAll("input:enabled:not(:checked)"), ({ value }) => value);
