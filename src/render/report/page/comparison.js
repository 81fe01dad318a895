// The cards side by side, and against their vendors' tables.

import { cardColours, chartedCards, chartedRows, isInSuite, rateFor, shownCards, soundRows } from "page/cards.js";
import { COLOURS, barAxis, barTrace, chartPanel, labelAxis, least, logAxis, most, valuesAlong } from "page/chart.js";
import { comparedOn, problemText, rowsOf, shared, soundPointAt, unitOf } from "page/data.js";
import { unitCaption } from "page/ranking.js";
import { controls, element, panels } from "page/widgets.js";
import { binary, distinct, figure, groupBy, isKnown, joined, nameOf, suiteOf } from "page/words.js";

/** Over a wider range than this, a chart needs a logarithmic axis, on which the lengths of bars would mislead. */
const WIDEST_FOR_BARS = 300;

/**
 * @param {string} name
 * @param {number} problem
 */
function sizedName(name, problem) {
  const size = shared(problem)?.size;
  return isKnown(size) ? `${name} ${binary(size)}` : name;
}

/**
 * @param {Compared[]} compared
 * @param {Card[]} charted
 * @param {number} number
 */
function comparisonChart(compared, charted, number) {
  const [{ kind: first, rate }, colourOf] = [compared[0], cardColours()];
  const unit = unitOf(first, rate);
  /** @param {Card} card @returns {Bar[]} */
  const barsOf = (card) => compared.flatMap(({ kind, problem }, at) => {
    const row = card.rows.get(kind);
    const value = soundPointAt(row, problem)?.[rate];
    return value > 0 ? [[at, value, kind.id, !card.isImported && problemText(problem), `${figure(value)} ${unit.name}`, row.mark]] : [];
  });
  const bars = charted.map((card) => barTrace(card.name, colourOf(card), barsOf(card))).filter((trace) => trace.x.length);
  const values = valuesAlong("x", bars);
  const isWide = most(values) / least(values) > WIDEST_FOR_BARS;
  // Each card is moved a little off the row's centre, so that equal figures do not hide each other.
  const dots = bars.map(({ name, marker, x, y, hovertext }, index) =>
    ({ name, x, hovertext, mode: "markers", y: y.map((at) => at + 0.5 * ((index + 0.5) / bars.length - 0.5)), marker: { ...marker, size: 11, opacity: 0.9 } }));
  const problems = distinct(compared.map(({ problem }) => problemText(problem)));
  /** @param {Kind} kind */
  const marksOf = (kind) => distinct(rowsOf(kind, charted).map((row) => row.mark).filter(Boolean));
  const marks = distinct(compared.flatMap(({ kind }) => marksOf(kind)));
  const isLeftOut = (/** @type {Card} */ card) => !barsOf(card).length && compared.some(({ kind, problem }) => soundPointAt(card.rows.get(kind), problem));
  const leftOut = charted.filter(isLeftOut).map((card) => card.name).join(", ");
  return {
    id: `comparison-${number}`, heading: suiteOf(first.id), traces: isWide ? dots : bars,
    caption: joined([problems.length === 1 && problems[0], unitCaption(unit), isWide && "logarithmic", marks.length > 0 && `* ${marks.join(" or ")}`,
      leftOut && `no rate per clock for ${leftOut}`], "; "),
    layout: {
      height: 60 + compared.length * (isWide ? 23 : 9 + 13 * bars.length), bargap: 0.2,
      xaxis: isWide ? logAxis(unit.name, values) : barAxis(unit.name, bars),
      yaxis: { ...labelAxis(compared.map(({ kind, problem }) => sizedName(nameOf(kind.id), problem) + (marksOf(kind).length ? " *" : ""))), showgrid: isWide },
    },
  };
}

export function drawComparison() {
  const [charted, list] = chartedCards("comparison", shownCards().filter((card) => soundRows(card).length));
  // The mixes have a chart of their own.
  const compared = comparedOn(charted).filter(({ kind }) => isInSuite(kind.id) && !kind.mix).flatMap(({ kind, problem }) => {
    const points = rowsOf(kind, charted).map((row) => soundPointAt(row, problem));
    const rate = rateFor(points);
    return points.some((point) => point?.[rate] > 0) ? [{ kind, problem, rate }] : [];
  });
  const groups = [...groupBy(compared, ({ kind, rate }) => `${suiteOf(kind.id)} ${kind[rate]}`).values()];
  return groups.length > 0 && [
    "Each card at its best tuning. The methods for one job are all at one problem, which the shown cards have in common. A multiply-add is one operation.",
    controls(list),
    element("div", { className: groups.length > 1 ? "columns" : "panels" }, groups.map((group, number) => chartPanel(comparisonChart(group, charted, number)))),
  ];
}

/** @param {Row} row */
export const hasVendorFigure = (row) => Boolean(row.vendor) && row.card.origin !== "vendor" && isKnown(row.peak.per_clock);

/**
 * @param {Card} card
 * @param {Row[]} rows
 */
function vendorChart(card, rows) {
  /** @param {Row} row @returns {Bar} */
  const bar = (row) => [rows.indexOf(row), 100 * row.peak.per_clock / row.vendor.expected, row.id, `${figure(row.peak.per_clock)} against ${figure(row.vendor.expected)}`];
  /** @type {Record<string, string>} */
  const colours = { matches: COLOURS[2], "known-gap": COLOURS[0], above: COLOURS[4] };
  const traces = [...groupBy(rows, (row) => shared(row.vendor.verdict))].map(([verdict, own]) => barTrace(verdict.replace("-", " "), colours[verdict] ?? COLOURS[7], own.map(bar)));
  return {
    id: `vendor-${card.index}`, heading: card.name, caption: "each rate per clock, against the nearest figure that its vendor publishes", traces,
    layout: { height: 60 + 18 * rows.length, barmode: "overlay", xaxis: barAxis("percent of the vendor's figure", traces), yaxis: labelAxis(rows.map((row) => row.id)) },
  };
}

export function drawVendor() {
  const [rows, list] = chartedRows("vendor", hasVendorFigure);
  return rows.length > 0 && [
    "A known gap is a difference whose cause is on record. The evidence of each row gives the table and its edition.",
    controls(list), panels([...groupBy(rows, (row) => row.card)].map(([card, own]) => chartPanel(vendorChart(card, own)))),
  ];
}
