// Every figure in a table, each row opening onto how its figures were measured.

import { cardColours, isInSuite, provenanceOf, rateFor, shownCards } from "page/cards.js";
import { RATES, comparedOn, data, pointAt, problemText, rowsOf, shared, soundPointAt, speedRatio, unitOf } from "page/data.js";
import { spreadText } from "page/fleet.js";
import { chosenList, isPrinting, toggle } from "page/view.js";
import { button, element, numeric, small, table } from "page/widgets.js";
import { describe, distinct, figure, isKnown, joined, percent, times } from "page/words.js";

/** A sheet of paper holds this many columns of cards. */
const PRINTED_CARDS = 4;

/**
 * @param {Row} row
 * @param {number} problem
 */
export function whyNoFigure(row, problem) {
  if (!row) return "it was not run";
  if (row.status !== "ok") return joined([row.status, shared(row.reason)], ": ");
  const reason = row.lacks?.find((lack) => lack.problem === problem)?.reason;
  return joined([`no figure at ${problemText(problem) || "this problem"}`, shared(reason)], ": ");
}

/**
 * The evidence is that of the point at the table's problem, which need not be the benchmark's peak.
 * @param {Row} row
 * @param {number} problem
 * @param {Rate} rate
 * @param {string} colour
 */
function evidenceOf(row, problem, rate, colour) {
  const { card, kind, peak, vendor } = row;
  const point = pointAt(row, problem);
  /** @param {Point} of @param {Rate} key */
  const withUnit = (of, key) => isKnown(of[key]) && `${figure(of[key])} ${unitOf(kind, key).name}`;
  /** @param {Point} of */
  const figures = (of) => joined(distinct([rate, ...RATES]).map((key) => withUnit(of, key)), "; ");
  const interval = point?.interval && `95% interval ${point.interval.map(figure).join(" to ")} ${data.units[shared(row.metric)].name}`;
  // A result has the hash, the audit and the notes only of the peak, which may be another build.
  const whose = peak && peak !== point ? " of the peak" : "";
  const facts = {
    Status: row.status === "ok" && point ? joined(["ok", row.mark]) : whyNoFigure(row, problem),
    Output: peak && (card.isImported ? provenanceOf(card) : row.isUnverified ? "not verified" : "verified against the host"),
    Figure: point && figures(point),
    Problem: point && problemText(point.problem),
    Tuning: point && describe(point.tuning),
    Samples: point?.samples && joined([`${point.samples}${row.runs && point === peak ? `, in the middle one of ${row.runs} runs` : ""}`, interval], "; "),
    Clock: point?.mhz && `${point.mhz} MHz, ${point.clockSource}`,
    Launch: point?.launch,
    Time: point && joined([point.deviceMs && `${figure(point.deviceMs)} ms on the device`, point.wallMs && `${figure(point.wallMs)} ms on the host's clock`]),
    Peak: peak && peak !== point && `${figures(peak)}, at ${problemText(peak.problem)}`,
    Fleet: row.spread && `${row.spread.count} members, from ${spreadText(row.spread)}`,
    [`Kernel${whose}`]: joined([shared(row.form), shared(row.hash)]),
    [`Machine code${whose}`]: shared(row.audit),
    Vendor: vendor && `${figure(vendor.expected)} per clock, ${shared(vendor.verdict).replace("-", " ")}: ${shared(vendor.source)}`,
    [`Notes${whose}`]: shared(row.notes),
  };
  const entries = Object.entries(facts).filter(([, text]) => text).map(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]);
  return element("div", { className: "card", colour }, element("h3", {}, card.name), element("dl", {}, entries));
}

/**
 * @param {Row} row
 * @param {Compared} line
 * @param {Card} baseline
 * @returns {Cell}
 */
function figureCell(row, { kind, problem, rate }, baseline) {
  if (!row) return null;
  if (row.status !== "ok") return { value: row.status, className: `number ${row.status}` };
  const point = pointAt(row, problem);
  if (!isKnown(point?.[rate])) return { value: point ? "no rate per clock" : "not at this problem", className: "number skipped" };
  const other = baseline !== row.card && soundPointAt(baseline.rows.get(kind), problem)?.[rate];
  // A verdict is given only against the first result, and only for another of its model.
  const ratio = other && joined([times(speedRatio(unitOf(kind, rate), point[rate], other)), baseline.index === 0 && point.verdict]);
  const remark = joined([row.spread && `±${percent(row.spread.spread)}`, ratio, row.mark], " ");
  return { value: point[rate], className: row.mark ? "number suspect" : "number", shown: [figure(point[rate]), remark && element("span", { className: "ratio" }, remark)] };
}

/**
 * @param {string} id
 * @param {Compared[]} compared
 * @param {Card[]} columns
 * @param {Card} baseline
 */
function evidenceTable(id, compared, columns, baseline) {
  const [open, colourOf] = [chosenList("open"), cardColours()];
  const lines = compared.filter(({ kind }) => rowsOf(kind, columns).length);
  /** @param {Compared} line */
  const cells = (line) => columns.map((card) => figureCell(card.rows.get(line.kind), line, baseline));
  /** @param {Compared} line */
  const unitName = ({ kind, rate }) => unitOf(kind, rate).name;
  /** @param {Compared} line */
  const name = (line) => ({
    value: line.kind.id,
    shown: [
      button(`${id}-${line.kind.id}`, line.kind.id, () => toggle("open", line.kind.id), { className: "opener", ariaExpanded: String(open.includes(line.kind.id)) }),
      small(joined([problemText(line.problem), unitName(line)], "; ")),
    ],
  });
  /** @param {Compared} line */
  const detail = ({ kind, problem, rate }) => open.includes(kind.id) && element("tr", { className: "detail" },
    element("td", { colSpan: 1 + columns.length }, element("div", { className: "cards" }, rowsOf(kind, columns).map((row) => evidenceOf(row, problem, rate, colourOf(row.card))))));
  return table({
    id, title: "Every figure", columns: ["benchmark", ...columns.map((card) => numeric(card.name))],
    rows: lines.map((line) => [name(line), ...cells(line)]), after: (index) => detail(lines[index]),
    csv: () => [["benchmark", "problem", "unit", ...columns.map((card) => card.name)],
      ...lines.map((line) => [line.kind.id, problemText(line.problem), unitName(line), ...cells(line)])],
  });
}

export function drawEvidence() {
  const shown = shownCards();
  const compared = comparedOn(shown).filter(({ kind }) => isInSuite(kind.id)).map((line) =>
    ({ ...line, rate: rateFor(rowsOf(line.kind, shown).map((row) => pointAt(row, line.problem))) }));
  if (!compared.length) return null;
  const width = isPrinting ? PRINTED_CARDS : shown.length;
  const sheets = Array.from({ length: Math.ceil(shown.length / width) }, (_, at) => shown.slice(at * width, (at + 1) * width));
  return [
    joined(["Open a row to see how it was measured.", shown.length > 1 && `A ratio is the speed over that of ${shown[0].name}.`,
      shown.some((card) => card.fleet) && "A fleet's ± is the standard deviation of its members."], " "),
    sheets.map((columns, at) => evidenceTable(`figures-${at}`, compared, columns, shown[0])),
  ];
}
