// What each spelling of a math function costs, against how exact it is.

import { chartedRows } from "page/cards.js";
import { chartPanel, colourAt, logAxis, marks, valuesAlong } from "page/chart.js";
import { unitOf } from "page/data.js";
import { controls, panels } from "page/widgets.js";
import { figure, groupBy, nameOf } from "page/words.js";

const SPELLINGS = ["plain", "half_", "native_", "relaxed", "double"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross"];
/** An exact result has no place on a logarithmic axis, so it is drawn here. */
const LEAST_ULPS = 0.25;
/** Above this a result has no digit right, and more makes no difference. */
const MOST_ULPS = 2 ** 24;

/** @param {Row} row */
export const errorText = ({ accuracy: { ulps = 0, absolute = 0, isExhaustive } }) =>
  `${figure(ulps)} ulps, and ${absolute.toExponential(1)} absolutely, ${isExhaustive ? "over every float of its range" : "in a sample"}`;

/**
 * @param {Card} card
 * @param {Row[]} rows
 */
export function mathChart(card, rows) {
  /** @type {Rate} */
  const rate = rows.every((row) => row.peak.per_clock) ? "per_clock" : "per_second";
  const traces = SPELLINGS.flatMap((spelling, index) => {
    const own = rows.filter((row) => row.kind.math[1] === spelling);
    const trace = marks(spelling, colourAt(index), SYMBOLS[index], own.map((row) =>
      [Math.min(Math.max(row.accuracy.ulps ?? 0, LEAST_ULPS), MOST_ULPS), row.peak[rate], `${nameOf(row.id)}: ${figure(row.peak[rate])}; ${errorText(row)}`]));
    return own.length ? [{ ...trace, marker: { ...trace.marker, size: 9 } }] : [];
  });
  return {
    id: `math-${card.index}`, heading: `Speed against error on ${card.name}`, caption: "each mark is one function, and the best are at the top left", traces,
    layout: { height: 380, xaxis: { type: "log", title: "worst error in ulps", exponentformat: "power" }, yaxis: logAxis(unitOf(rows[0].kind, rate).name, valuesAlong("y", traces)) },
  };
}

export function drawMath() {
  const [rows, list] = chartedRows("math", (row) => Boolean(row.accuracy));
  return rows.length > 0 && [
    "Near a zero of sin or log, a tiny error is millions of ulps. Point at a mark for its absolute error too.",
    controls(list), panels([...groupBy(rows, (row) => row.card)].map(([card, own]) => chartPanel(mathChart(card, own)))),
  ];
}
