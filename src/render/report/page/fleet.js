// How the members of each fleet are spread, and which of them stand out.

import { chartedCards, isInSuite, shownCards, soundRows } from "page/cards.js";
import { COLOURS, chartPanel, hover, labelAxis, marks } from "page/chart.js";
import { controls, element, isFoundIn, link, nodes, panels, searchField, small, table } from "page/widgets.js";
import { counted, groupBy, joined, times } from "page/words.js";

const CHARTED_SPREADS = 15;
const NAMED_MEMBERS = 8;
const NAMED_FINDINGS = 3;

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
    layout: { height: 70 + 22 * rows.length, xaxis: { title: "speed over the median's" }, yaxis: labelAxis(rows.map((row) => row.id)) },
  };
}

/**
 * The findings about each odd member, the slowest first.
 * @param {Card} card
 */
const oddMembers = (card) => groupBy([...card.fleet.odd ?? []].sort((a, b) => (a.ratio ?? 0) - (b.ratio ?? 0)), ({ member }) => member);

/** For the top of the page. */
export function drawOddNotices() {
  const fleets = shownCards().filter((card) => card.fleet?.odd);
  return fleets.length > 0 && fleets.map((card) => {
    const names = [...oddMembers(card).keys()];
    const named = joined([...names.slice(0, NAMED_MEMBERS), names.length > NAMED_MEMBERS && "and more"]);
    return element("p", { className: "notes notice" },
      element("b", {}, `${names.length} of ${card.fleet.members.length} ${names.length === 1 ? "is" : "are"} odd`), ` in ${card.name}: ${named}. `,
      link(`odd-link-${card.index}`, "See why", { at: "fleets", card: card.index }));
  });
}

/** @param {Card} card */
function membersTable(card) {
  const odd = oddMembers(card);
  const members = [...odd.keys(), ...card.fleet.members.filter((member) => !odd.has(member))].filter((member) => isFoundIn("member", [member]));
  /** @param {string} member */
  const findings = (member) => (odd.get(member) ?? []).map(({ id, why }) => joined([id, why], ": "));
  /** @param {string[]} all */
  const brief = (all) => joined([...all.slice(0, NAMED_FINDINGS), all.length > NAMED_FINDINGS && `and ${all.length - NAMED_FINDINGS} more, which the CSV file has`], "; ");
  return table({
    id: `odd-${card.index}`, title: `The members of ${card.name}`, columns: ["member", "findings"],
    rows: members.map((member) => [member, brief(findings(member)) || "none"]),
    csv: () => [["member", "benchmark", "finding"], ...members.flatMap((member) => (odd.get(member) ?? []).map(({ id, why }) => [member, id ?? "the whole result", why]))],
  });
}

/** @param {Card} card */
function fleetPanels(card) {
  const rows = [...card.rows.values()].filter((row) => row.spread && isInSuite(row.id));
  const remarks = [`Its figures are those of ${card.fleet.typical}, the member that is nearest to the medians.`,
    ...(card.fleet.caveats ?? []).map((caveat) => `${caveat}.`), !card.fleet.odd && "No member stands out."];
  return panels(membersTable(card), rows.length > 0 && chartPanel(spreadChart(card, rows), small(joined(remarks, " "))));
}

export function drawFleets() {
  const [fleets, list] = chartedCards("fleets", shownCards().filter((card) => card.fleet && soundRows(card).length));
  return fleets.length > 0 && [
    "Three or more results of one model that measure the same benchmark are shown as one card. The option --each shows them one by one.",
    controls(searchField("member", "Find a member", "file, label or address"), list), fleets.map(fleetPanels),
  ];
}
