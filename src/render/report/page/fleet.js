// How the members of each fleet are spread, and which of them stand out.

import { chartedCards, isInSuite, shownCards, soundRows } from "page/cards.js";
import { COLOURS, axisTitle, chartPanel, hover, labelAxis, marks } from "page/chart.js";
import { controls, nodes, panels, small, table } from "page/widgets.js";
import { counted, joined, times } from "page/words.js";

const CHARTED_SPREADS = 15;

/** @param {Spread} spread */
export const spreadText = ({ range }) => `${range.map(times).join(" to ")} the median`;
/** @param {Row} row */
const widthOf = (row) => row.spread.range[1] / row.spread.range[0];

/**
 * @param {Card} card
 * @param {Row[]} all
 */
function spreadChart(card, all) {
  const rows = all.sort((a, b) => widthOf(b) - widthOf(a)).slice(0, CHARTED_SPREADS);
  const ranges = {
    name: "slowest to fastest", mode: "lines+markers", marker: { color: COLOURS[0], size: 6 }, line: { color: COLOURS[0], width: 5 },
    x: rows.flatMap((row) => [...row.spread.range, null]), y: rows.flatMap((_, at) => [at, at, null]),
    hovertext: rows.flatMap((row) => Array(3).fill(hover(row.id, spreadText(row.spread)))),
  };
  const odd = rows.flatMap((row, at) => (card.fleet.odd ?? []).filter(({ id, ratio }) => id === row.id && ratio)
    .map(({ member, ratio }) => /** @type {ChartPoint} */ ([ratio, at, member])));
  return {
    id: `fleet-${card.index}`, heading: card.name, caption: `the ${counted(rows.length, "benchmark")} in which the members differ most`,
    traces: nodes([ranges, odd.length > 0 && marks("an odd member", COLOURS[7], "diamond", odd)]),
    layout: { height: 70 + 22 * rows.length, xaxis: { title: axisTitle("speed over the median's") }, yaxis: labelAxis(rows.map((row) => row.id)) },
  };
}

/** @param {Card} card */
function fleetPanels(card) {
  const rows = [...card.rows.values()].filter((row) => row.spread && isInSuite(row.id));
  const odd = (card.fleet.odd ?? []).filter(({ id }) => !id || isInSuite(id));
  const remarks = [`Its figures are those of ${card.fleet.typical}, the member that is nearest to the medians.`,
    ...(card.fleet.caveats ?? []).map((caveat) => `${caveat}.`), !odd.length && "No member stands out."];
  return panels(
    rows.length > 0 && chartPanel(spreadChart(card, rows), small(joined(remarks, " "))),
    odd.length > 0 && table({
      id: `odd-${card.index}`, title: `Odd members of ${card.name}`, columns: ["member", "benchmark", "finding"],
      rows: odd.map(({ member, id, why }) => [member, id ?? "the whole result", why]),
    }));
}

export function drawFleets() {
  const [fleets, list] = chartedCards("fleets", shownCards().filter((card) => card.fleet && soundRows(card).length));
  return fleets.length > 0 && [
    "Three or more results of one model are shown as one card. The option --each shows them one by one.",
    controls(list), fleets.map(fleetPanels),
  ];
}
