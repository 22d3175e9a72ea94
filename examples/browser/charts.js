// Pictures of numbers. All but the scatter plot are tables, which a screen reader can read.
import { element, shown } from "./dom.js";

const MOST_CLASSES = 5;
const SKEWED = 8;
const OTHERS = Symbol("others");

/** A bar for each row. Negative ones get another color, and say so in their text.
 * @param {string} description
 * @param {{label: string, size: number, text: string}[]} rows */
export function barChart(description, rows) {
  const longest = Math.max(...rows.map(({ size }) => Math.abs(size)));
  const lines = rows.map(({ label, size, text }) => {
    const bar = element("div", { className: size < 0 ? "bar negative" : "bar" });
    bar.style.width = `${(100 * Math.abs(size)) / longest || 0}%`;
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, label),
      element("td", { ariaHidden: "true" }, bar),
      element("td", {}, text),
    );
  });
  return element("table", { className: "bars", ariaLabel: description }, ...lines);
}

/** @param {string} description
 * @param {string[]} header
 * @param {(Node | string)[][]} rows The first of each heads its row, and a node is a cell. */
export function table(description, header, rows) {
  const lines = rows.map(([name, ...cells]) => {
    const made = cells.map((cell) => (cell instanceof Node ? cell : element("td", {}, cell)));
    return element("tr", {}, element("th", { scope: "row" }, name), ...made);
  });
  const headings = header.map((name) => element("th", { scope: "col" }, element("span", {}, name)));
  return element(
    "table",
    { className: "grid", ariaLabel: description },
    element("tr", {}, ...headings),
    ...lines,
  );
}

/** Rare classes share a row and a column, so that it fits a phone.
 * @param {[unknown, unknown, number][]} outcomes The true class, the predicted one and a count. */
export function confusionMatrix(outcomes) {
  const totals = new Map(outcomes.map(([, predicted]) => [predicted, 0]));
  for (const [truth, , count] of outcomes) totals.set(truth, (totals.get(truth) ?? 0) + count);
  const ranked = [...totals].sort((a, b) => b[1] - a[1]).map(([name]) => name);
  const classes =
    ranked.length > MOST_CLASSES + 1 ? [...ranked.slice(0, MOST_CLASSES), OTHERS] : ranked;
  /** @param {unknown} name */
  const place = (name) => (classes.includes(name) ? classes.indexOf(name) : MOST_CLASSES);
  const counts = classes.map(() => classes.map(() => 0));
  for (const [truth, predicted, count] of outcomes) counts[place(truth)][place(predicted)] += count;
  const names = classes.map((name) => (name === OTHERS ? "(others)" : String(name)));
  const rows = counts.map((row, i) => {
    const total = row.reduce((sum, count) => sum + count) || 1;
    const cells = row.map((count, j) => {
      const cell = element(
        "td",
        { className: i === j ? "shaded" : "shaded negative" },
        shown(count),
      );
      cell.style.setProperty("--share", count / total);
      return cell;
    });
    return [names[i], ...cells];
  });
  const matrix = table("Rows by true and predicted class", ["true", ...names], rows);
  matrix.classList.toggle("crowded", classes.length > 3);
  matrix.createCaption().textContent = "predicted";
  return matrix;
}

/** @param {string} tag
 * @param {object} attributes
 * @param {(Node | string)[]} children */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Gives round numbers, from at most `least` to at least `most`.
 * @param {number} least
 * @param {number} most */
function ticksAround(least, most) {
  const rough = (most - least || Math.abs(most) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  const steps = Math.max(Math.ceil(most / step) - first, 1);
  return Array.from({ length: steps + 1 }, (_, i) => (first + i) * step);
}

/** A few large values would squeeze the rest into a corner, so their axis goes by powers of ten.
 * @param {[number, number, number][]} outcomes */
function axisFor(outcomes) {
  const values = outcomes.flatMap(([truth, predicted]) => [truth, predicted]);
  const truths = outcomes.map(([truth]) => truth).sort((a, b) => a - b);
  const [median, most] = [truths[truths.length >> 1], Math.max(...values)];
  if (truths[0] < 0 || median === 0 || most < SKEWED * median) {
    return { ticks: ticksAround(Math.min(...values), most), scale: Number };
  }
  const first = Math.floor(Math.log10(median)) - 1;
  const length = Math.ceil(Math.log10(most)) - first + 1;
  const ticks = Array.from({ length }, (_, i) => 10 ** (first + i));
  return { ticks, scale: (/** @type {number} */ value) => Math.log(Math.max(value, ticks[0])) };
}

/** @param {string} target
 * @param {[number, number, number][]} outcomes The true value and the predicted one come first. */
export function scatterPlot(target, outcomes) {
  const [left, top, side] = [76, 10, 250];
  const { ticks, scale } = axisFor(outcomes);
  const [least, most] = [ticks[0], ticks[ticks.length - 1]];
  /** @param {number} value */
  const x = (value) => left + (side * (scale(value) - scale(least))) / (scale(most) - scale(least));
  /** @param {number} value */
  const y = (value) => top + side - (x(value) - left);
  const grid = ticks.flatMap((tick) => [
    shape("path", { d: `M${left} ${y(tick)}h${side}M${x(tick)} ${top}v${side}` }),
    shape("text", { x: left - 5, y: y(tick) + 4, class: "end" }, shown(tick)),
    shape("text", { x: x(tick), y: top + side + 15 }, shown(tick)),
  ]);
  const description = `Predicted against true ${target}, both from ${shown(least)} to ${shown(most)}`;
  return shape(
    "svg",
    { viewBox: "0 0 356 296", role: "img", "aria-label": description },
    ...grid,
    shape("path", { d: `M${left} ${top + side}l${side} ${-side}`, class: "diagonal" }),
    ...outcomes.map(([truth, predicted]) =>
      shape("circle", { cx: x(truth), cy: y(predicted), r: 2.5 }),
    ),
    shape("text", { x: left + side / 2, y: 292 }, "true"),
    shape("text", { transform: `translate(11 ${top + side / 2}) rotate(-90)` }, "predicted"),
  );
}
