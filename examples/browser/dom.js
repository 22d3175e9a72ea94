// Makes elements and words. Whatever comes from a file goes into the page as text nodes.

const MOST_MEGABYTES = 500; // Chromium has no string much longer.

/** @param {string} id
 * @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @param {string} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 * @returns {any} */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Gives four digits, or all that are before the point. A space groups them, since people read a
 * comma in two ways.
 * @param {unknown} value */
export function shown(value) {
  if (typeof value !== "number") return String(value ?? "–");
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < 1e-6 || size >= 1e15) return value.toExponential(3);
  if (size < 1e4) return `${Number(value.toPrecision(4))}`;
  return value.toLocaleString("en", { maximumFractionDigits: 0 }).replaceAll(",", "\u202f");
}

/** @param {number} value
 * @param {string} [unit] */
export const withUnit = (value, unit) => (unit ? `${shown(value)}\u00a0${unit}` : shown(value));

/** It says 100% only of all, and 0% only of none.
 * @param {number} share */
export function percent(share) {
  if (share > 0.999 && share < 1) return "over 99.9%";
  return share > 0 && share < 0.001 ? "under 0.1%" : `${Number((100 * share).toFixed(1))}%`;
}

/** @param {number} count
 * @param {string} noun */
export const counted = (count, noun) => `${shown(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} name
 * @param {Blob} contents */
export function download(name, contents) {
  const href = URL.createObjectURL(contents);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Runs some work, and shows its error in the element of that id.
 * @param {string} id
 * @param {() => Promise<void>} work */
export async function reportingTo(id, work) {
  byId(id).textContent = "";
  try {
    await work();
  } catch (error) {
    byId(id).textContent = /** @type {Error} */ (error).message;
    byId(id).scrollIntoView({ block: "nearest" });
  }
}

/** Lets the button `NAME-button` pick a file, whose errors go to `NAME-error`. `use` gets a copy,
 * since a file that changes on the disk can no longer be read.
 * @param {string} name
 * @param {(file: File) => Promise<void>} use */
export function onFile(name, use) {
  const input = byId(name);
  byId(`${name}-button`).onclick = () => input.click();
  input.onchange = () => {
    const [file] = input.files;
    input.value = ""; // The same file may be picked again, once it is mended.
    if (!file) return;
    reportingTo(`${name}-error`, async () => {
      if (file.size > MOST_MEGABYTES * 1e6) {
        throw new Error(`This file is too large: the page reads at most ${MOST_MEGABYTES} MB.`);
      }
      await use(new File([await file.arrayBuffer()], file.name, { type: file.type }));
    });
  };
}
