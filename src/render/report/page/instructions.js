// A line for each instruction and math function, with its rate, latency, machine code and error on each card.

import { chartedCards, compareTexts, isInSuite, rateFor, shownCards } from "page/cards.js";
import { data, idWithRole, isSound, rowsOf, shared, unitOf } from "page/data.js";
import { errorText } from "page/math.js";
import { choose, chosen } from "page/view.js";
import { button, controls, element, isFoundIn, searchField, small, styledCell, table } from "page/widgets.js";
import { figure, isKnown, joined, suiteOf } from "page/words.js";

/** These suites run the same few instructions again, to learn about something else. */
const OTHER_SUITES = ["scheduler_dips", "instruction_class"].map((role) => suiteOf(idWithRole(role) ?? ""));
/** @param {Kind} kind */
const isInstruction = (kind) => kind.isInstruction && !OTHER_SUITES.includes(suiteOf(kind.id)) && isInSuite(kind.id);

/**
 * What is shown of each card: a key for sorting, a title, and a sound row's cell.
 * @param {Rate} rate
 * @returns {[key: string, title: string, cellOf: (row: Row) => Cell][]}
 */
const facts = (rate) => [
  ["rate", rate === "per_clock" ? "per clock" : "Gop/s", (row) => isKnown(row.peak[rate]) ? {
    value: row.peak[rate], className: row.mark ? "number suspect" : "number", shown: [figure(row.peak[rate]), small(row.mark)],
  } : null],
  ["vendor", "vendor's, per clock", (row) => (row.card.origin === "vendor" ? null : row.vendor?.expected)],
  ["latency", "latency, clocks", (row) => row.derived.latency_clocks],
  ["error", "error, ulps", (row) => row.accuracy && {
    value: row.accuracy.ulps ?? 0, shown: element("span", { title: errorText(row) }, figure(row.accuracy.ulps ?? 0)),
  }],
  ["code", "instructions", (row) => shared(row.opcodes)?.join(" ")],
];

/**
 * Empty cells come last whichever way it is sorted, and so do statuses among figures.
 * @param {Cell[][]} rows
 * @param {number} column
 * @param {number} sign
 */
function sorted(rows, column, sign) {
  /** @param {Cell[]} cells */
  const valueOf = (cells) => styledCell(cells[column]).value;
  /** @param {unknown} value */
  const group = (value) => (typeof value === "number" ? 0 : value ? 1 : 2);
  return rows.sort((first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    return group(a) - group(b) || sign * (typeof a === "number" ? a - Number(b) : compareTexts(a ?? "", String(b ?? "")));
  });
}

export function drawInstructions() {
  const [charted, list] = chartedCards("instructions", shownCards().filter((card) => [...card.rows.keys()].some(isInstruction)));
  const kinds = data.kinds.filter((kind) => isInstruction(kind) && rowsOf(kind, charted).some(isSound));
  if (!kinds.length) return null;
  const rate = rateFor(kinds.flatMap((kind) => rowsOf(kind, charted).map((row) => row.peak)));
  const ofCards = charted.flatMap((card) => facts(rate).map(([key, title, cellOf]) => ({
    key: `${key}-${card.index}`, title, card: card.name,
    /** @param {Kind} kind */
    cellOf: (kind) => {
      const row = card.rows.get(kind);
      return isSound(row) ? cellOf(row) : key === "rate" && row ? { value: row.status, className: `number ${row.status}` } : null;
    },
  }))).filter(({ cellOf }) => kinds.some((kind) => isKnown(cellOf(kind))));
  /** @param {Kind} kind @returns {Cell} */
  const name = (kind) => ({ value: kind.id, shown: [kind.id, small(kind.expression)] });
  const columns = [{ key: "name", title: "instruction", card: "", cellOf: name }, ...ofCards];

  /** @param {Kind} kind */
  const isFound = (kind) => isFoundIn("find", [kind.id, kind.expression, ...rowsOf(kind, charted).flatMap((row) => shared(row.opcodes) ?? [])]);
  const rows = kinds.filter(isFound).map((kind) => columns.map(({ cellOf }) => cellOf(kind)));
  const order = chosen("order") ?? "";
  const by = columns.findIndex(({ key }) => key === order.replace(/^-/, ""));
  /** @param {typeof columns[0]} column @returns {Cell} */
  const heading = ({ key, title, card }) => {
    const arrow = order === key ? " ▲" : order === `-${key}` ? " ▼" : "";
    const sorter = button(`order-${key}`, title + arrow, () => choose({ order: order === key ? `-${key}` : key }), { ariaPressed: String(Boolean(arrow)) });
    return { value: joined([card, title], ": "), className: /^(name|code)/.test(key) ? "" : "number", shown: [charted.length > 1 && small(card), sorter] };
  };
  return [
    `Rates are in ${unitOf(kinds[0], rate).name}. Click a column to sort by it.`,
    controls(searchField("find", "Find", "name or opcode, such as IMAD"), list),
    table({
      id: "instruction-table", title: joined([`${rows.length} of ${kinds.length} instructions`, charted.length === 1 && `on ${charted[0].name}`], " "),
      columns: columns.map(heading), rows: by < 0 ? rows : sorted(rows, by, order.startsWith("-") ? -1 : 1),
    }),
  ];
}
