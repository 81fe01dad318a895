// The elements that every section is made of.

const nodes = (children) => children.flat(Infinity).filter((child) => isKnown(child) && child !== false && child !== "");

/** Strings become text nodes, so nothing in a result is ever read as markup. */
function element(tag, { colour, ...properties }, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  if (colour) made.style.setProperty("--colour", colour);
  for (const child of nodes(children)) made.append(child);
  return made;
}

const button = (id, text, onclick, more = {}) => element("button", { id, type: "button", onclick, ...more }, text);
const small = (...children) => nodes(children).length > 0 && element("small", {}, children);
const controls = (...children) => nodes(children).length > 0 && element("div", { className: "controls" }, children);
const panels = (...children) => element("div", { className: "panels" }, children);
const bullets = (items, className = "") => items.length > 0 && element("ul", { className }, items.map((item) => element("li", {}, item)));

/** A drop-down list for one key of the view. `options` are [value, text]. Returns the index chosen, and the list,
 * which is left out if there is no choice. `usual` is the value that holds until the reader chooses. */
function picker(key, label, options, { usual, id = `pick-${key}` } = {}) {
  const indexOf = (wanted) => options.findIndex(([value]) => value === wanted);
  const index = [indexOf(chosen(key)), indexOf(usual), 0].find((found) => found >= 0);
  const select = element("select", { id, onchange: () => choose({ [key]: select.value }) },
    options.map(([value, text], at) => new Option(text ?? value, value, false, at === index)));
  return [index, options.length > 1 && element("label", {}, element("span", {}, label), " ", select)];
}

/** `draw` returns a sentence and then the content, or nothing where there is nothing to show. */
function addSection(id, heading, draw, options) {
  const host = element("section", { id });
  document.querySelector("main").append(host);
  addPart(host, () => {
    const [lead, ...content] = draw() || [];
    return lead && [element("h2", { id: `${id}-heading`, tabIndex: -1 }, heading), element("p", { className: "lead" }, lead), content];
  }, options);
}

/** A cell is a text, a number, or { value, shown, className }. The CSV file gets the values. */
function tableCell(tag, cell, properties) {
  const isPlain = !isKnown(cell) || typeof cell !== "object";
  const value = isPlain ? cell : cell.value;
  const isNumber = typeof value === "number";
  const shown = (!isPlain && cell.shown) || (isNumber ? figure(value) : value);
  return element(tag, { className: cell?.className ?? (isNumber ? "number" : ""), ...properties }, shown);
}

/** `rows` are lists of cells. `after` gives what follows a row, and only the first `limit` rows are on the page. */
function table({ id, title, columns, rows, after, limit = Infinity, csv = () => [columns, ...rows] }) {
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

/** The heading of a column of figures. */
const numeric = (value) => ({ value, className: "number" });

/** Content that the reader opens. The view remembers that. */
function disclosure(key, summary, content) {
  const isOpen = isPrinting || chosen(key) === "open";
  const opener = button(`open-${key}`, summary, () => choose({ [key]: isOpen ? "" : "open" }), { className: "opener", ariaExpanded: String(isOpen) });
  return element("div", { className: "notes" }, opener, isOpen && content);
}
