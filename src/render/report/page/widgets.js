// The elements that every section is made of.

import { saveTableButton } from "page/save.js";
import { addPart, choose, chosen, endTyping, go, isPrinting, linkTo } from "page/view.js";
import { figure, isKnown, joined } from "page/words.js";

/**
 * @param {unknown[]} children
 * @returns {any[]}
 */
export const nodes = (children) => children.flat(Infinity).filter((child) => isKnown(child) && child !== false && child !== "");

/**
 * Strings become text nodes, so nothing in a result is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Partial<HTMLElementTagNameMap[T]> & { colour?: string }} properties
 * @param {...Content} children
 */
export function element(tag, { colour, ...properties }, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  if (colour) made.style.setProperty("--colour", colour);
  for (const child of nodes(children)) made.append(child);
  return made;
}

/**
 * @param {string} id
 * @param {string} text
 * @param {() => void} onclick
 * @param {object} more
 */
export const button = (id, text, onclick, more = {}) => element("button", { id, type: "button", onclick, ...more }, text);
/** @param {...Content} children */
export const small = (...children) => nodes(children).length > 0 && element("small", {}, children);
/** @param {...Content} children */
export const controls = (...children) => nodes(children).length > 0 && element("div", { className: "controls" }, children);
/** @param {...Content} children */
export const panels = (...children) => element("div", { className: "panels" }, children);
/**
 * @param {string[]} items
 * @param {string} className
 */
export const bullets = (items, className = "") => items.length > 0 && element("ul", { className }, items.map((item) => element("li", {}, item)));

/**
 * A drop-down list for one key of the view. Returns the index chosen, and the list,
 * which is left out if there is no choice. `usual` is the value that holds until the reader chooses.
 * @param {string} key
 * @param {string} label
 * @param {Choice[]} options
 * @param {{ usual?: string, id?: string }} settings
 * @returns {[number, Content]}
 */
export function picker(key, label, options, { usual, id = `pick-${key}` } = {}) {
  /** @param {string} wanted */
  const indexOf = (wanted) => options.findIndex(([value]) => value === wanted);
  const index = [indexOf(chosen(key)), indexOf(usual), 0].find((found) => found >= 0);
  const select = element("select", { id, onchange: () => choose({ [key]: select.value }) },
    options.map(([value, text], at) => new Option(text ?? value, value, false, at === index)));
  return [index, options.length > 1 && element("label", {}, element("span", {}, label), " ", select)];
}

/**
 * `draw` returns a sentence and then the content, or nothing where there is nothing to show.
 * @param {string} id
 * @param {string} heading
 * @param {() => Content[] | false | null} draw
 * @param {{ hasLinks?: boolean }} [options]
 */
export function addSection(id, heading, draw, options) {
  const host = element("section", { id });
  document.querySelector("main").append(host);
  addPart(host, () => {
    const [lead, ...content] = draw() || [];
    return lead && [element("h2", { id: `${id}-heading`, tabIndex: -1 }, heading), element("p", { className: "lead" }, lead), content];
  }, options);
}

/**
 * A cell that is only a text or a number, as one that could have a style.
 * @param {Cell} cell
 * @returns {StyledCell}
 */
export function styledCell(cell) {
  if (typeof cell === "object" && cell !== null) return cell;
  return { value: /** @type {string | number} */ (cell) };
}

/**
 * @param {"td" | "th"} tag
 * @param {Cell} cell
 * @param {object} [properties]
 */
function tableCell(tag, cell, properties) {
  const { value, shown, className } = styledCell(cell);
  const isNumber = typeof value === "number";
  return element(tag, { className: className ?? (isNumber ? "number" : ""), ...properties }, shown || (isNumber ? figure(value) : value));
}

/**
 * `after` gives what follows a row, and only the first `limit` rows are on the page.
 * @param {Table} table
 */
export function table({ id, title, columns, rows, after, limit = Infinity, csv = () => [columns, ...rows] }) {
  /** @param {Cell[]} cells @param {number} index */
  const line = (cells, index) => [
    element("tr", {}, cells.map((cell, at) => (at ? tableCell("td", cell) : tableCell("th", cell, { scope: "row" })))),
    after?.(index),
  ];
  const grid = element("table", {},
    element("thead", {}, element("tr", {}, columns.map((cell) => tableCell("th", cell, { scope: "col" })))),
    element("tbody", {}, rows.slice(0, limit).map(line)));
  return element("div", { className: "panel table" },
    element("div", { className: "caption" }, element("h3", {}, title), saveTableButton(id, title, csv)),
    element("div", { id, className: "scroll", tabIndex: 0, role: "region", ariaLabel: title }, grid),
    rows.length > limit && small(`These are the first ${limit} of ${rows.length} rows. The CSV file has them all.`));
}

/**
 * The heading of a column of figures.
 * @param {string} value
 */
export const numeric = (value) => ({ value, className: "number" });

/**
 * Content that the reader opens. The view remembers that.
 * @param {string} key
 * @param {string} summary
 * @param {Content} content
 */
export function disclosure(key, summary, content) {
  const isOpen = isPrinting || chosen(key) === "open";
  const opener = button(`open-${key}`, summary, () => choose({ [key]: isOpen ? "" : "open" }), { className: "opener", ariaExpanded: String(isOpen) });
  return element("div", { className: "notes" }, opener, isOpen && content);
}

/**
 * A link to another view, which can also be copied or opened in a new tab.
 * @param {string} id
 * @param {string} text
 * @param {View} changes
 */
export function link(id, text, changes) {
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return element("a", { id, href: linkTo(changes), onclick }, text);
}

/**
 * @param {number} share of the room that it fills
 * @param {string} [colour]
 */
export function bar(share, colour) {
  const made = element("span", { className: "bar", colour });
  made.style.width = `${100 * share}%`;
  return made;
}

/**
 * A search box stays the same element when its part is drawn again, and so keeps its caret.
 * @type {Map<string, HTMLInputElement>}
 */
const searchBoxes = new Map();

/**
 * @param {string} key
 * @param {string} label
 * @param {string} placeholder
 */
export function searchField(key, label, placeholder) {
  const box = searchBoxes.get(key) ?? element("input", { id: key, type: "search", placeholder, autocomplete: "off" });
  searchBoxes.set(key, box);
  box.oninput = () => choose({ [key]: box.value }, { typed: box.value && key });
  box.onpointerdown = endTyping;
  if (box.value !== (chosen(key) ?? "")) box.value = chosen(key) ?? "";
  return element("label", {}, label, " ", box);
}

/**
 * Whether every word of the search with this key is in one of the texts.
 * @param {string} key
 * @param {string[]} texts
 */
export function isFoundIn(key, texts) {
  const all = joined(texts, " ").toLowerCase();
  return (chosen(key) ?? "").toLowerCase().split(/\s+/).every((word) => all.includes(word));
}
