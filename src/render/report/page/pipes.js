// Which classes of instruction share a unit.

import { chartedRows, soundRows } from "page/cards.js";
import { chartPanel, hover, labelAxis } from "page/chart.js";
import { data, shared } from "page/data.js";
import { controls, numeric, panels, table } from "page/widgets.js";
import { distinct, groupBy, isKnown, nameOf } from "page/words.js";

/** @param {Row} row */
const isMix = (row) => Boolean(row.kind.mix) && isKnown(row.derived.overlap);

/**
 * @param {Card} card
 * @param {Row[]} mixes
 */
function overlapChart(card, mixes) {
  const classes = distinct(mixes.flatMap((row) => row.kind.mix));
  /** @param {string} a @param {string} b */
  const overlap = (a, b) => mixes.find(({ kind: { mix } }) => a !== b && mix.includes(a) && mix.includes(b))?.derived.overlap ?? null;
  const z = classes.map((a) => classes.map((b) => overlap(a, b)));
  const labels = { ...labelAxis(classes.map(nameOf)), ticks: "" };
  const trace = {
    name: "overlap", showlegend: false, type: "heatmap", z, zmin: 0, zmax: 1, xgap: 2, ygap: 2, showscale: false, hoverongaps: false,
    colorscale: [[0, "#c2410c"], [0.5, "#fcd9a8"], [1, "#cfe3fb"]], texttemplate: "%{text}",
    text: z.map((line) => line.map((value) => value?.toFixed(1).replace("-0.0", "0.0") ?? "")),
    hovertext: classes.map((a, row) => classes.map((b, column) => hover(`${nameOf(a)} with ${nameOf(b)}`, `overlap ${z[row][column]?.toFixed(2)}`))),
  };
  return {
    id: `pipes-${card.index}`, heading: card.name, caption: "overlap of each pair: 0 if they take turns on one unit, and 1 if they run side by side", traces: [trace],
    layout: { height: 90 + 30 * classes.length, xaxis: { ...labels, range: [-0.5, classes.length - 0.5] }, yaxis: labels },
  };
}

/** @param {Card} card */
function unitsTable(card) {
  const units = soundRows(card).flatMap((row) => (row.derived.units ?? []).filter((unit) => unit.classes[0] === row.id).map((unit) => ({ row, ...unit })));
  if (!units.length) return null;
  const unit = data.units[shared(units[0].row.metric)];
  return table({
    id: `units-${card.index}`, title: `The units of ${card.name}`, columns: ["classes that take turns on it", numeric(unit.name)],
    rows: units.map(({ classes, rate }) => [classes.map(nameOf).join(", "), rate * unit.scale]),
  });
}

export function drawPipes() {
  const [rows, list] = chartedRows("pipes", isMix);
  return rows.length > 0 && [
    "Each pair of classes was run in one loop. Two that share a unit take as long together as one after the other.",
    controls(list), [...groupBy(rows, (row) => row.card)].map(([card, own]) => panels(chartPanel(overlapChart(card, own)), unitsTable(card))),
  ];
}
