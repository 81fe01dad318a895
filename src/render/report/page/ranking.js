// Every shown card in order, for one benchmark.

import { isInSuite, rateFor, shownCards } from "page/cards.js";
import { COLOURS, GREY, barAxis, barTrace, labelAxis, most } from "page/chart.js";
import {
  RATES, comparedOn, data, idWithRole, isSound, problemText, problemsOf, rowsOf, soundPointAt, speedRatio, unitOf,
} from "page/data.js";
import { whyNoFigure } from "page/evidence.js";
import { spreadText } from "page/fleet.js";
import { saveChartButtons } from "page/save.js";
import { choose, chosen } from "page/view.js";
import { bar, bullets, button, controls, disclosure, element, numeric, picker, table } from "page/widgets.js";
import { counted, distinct, figure, groupBy, isKnown, joined } from "page/words.js";

const LEAD = "A figure per clock is for one compute unit, which is not the same thing on every card. A figure per second is for the whole card.";
export const RATE_WORDS = { per_clock: "per clock", per_second: "per second" };

/**
 * A function from an entry to its place, which equal figures share. An entry without the rate has none.
 * @param {Ranked[]} entries
 * @param {Kind} kind
 * @param {Rate} rate
 * @returns {(entry: Ranked) => number | undefined}
 */
function placesBy(entries, kind, rate) {
  // Figures that are shown alike are equal.
  const shown = (/** @type {number} */ value) => Number(figure(value).replaceAll(",", ""));
  const values = entries.map(({ point }) => point[rate]).filter(isKnown).map(shown);
  /** @param {number} own */
  const placeOf = (own) => 1 + values.filter((other) => speedRatio(unitOf(kind, rate), other, own) > 1).length;
  return ({ point }) => (isKnown(point[rate]) ? placeOf(shown(point[rate])) : undefined);
}

/**
 * @param {string} title
 * @param {Ranked[]} entries
 * @param {Rate} rate
 * @param {Unit} unit
 */
function rankingChart(title, entries, rate, unit) {
  const ranked = entries.filter(({ point }) => isKnown(point[rate]));
  const traces = [...groupBy(ranked, ({ row }) => row.card.isImported)].map(([isImported, own]) =>
    barTrace(isImported ? "not measured by gpubench" : "measured", isImported ? GREY : COLOURS[0], own.map((entry) => [ranked.indexOf(entry), entry.point[rate]])));
  return {
    heading: title, caption: unitCaption(unit), traces,
    layout: { height: 60 + 20 * ranked.length, barmode: "overlay", xaxis: barAxis(unit.name, traces), yaxis: labelAxis(ranked.map(({ row }) => (row.mark ? `${row.card.name} (${row.mark})` : row.card.name))) },
  };
}

/** @param {Unit} unit */
export const unitCaption = (unit) => `${unit.name}; ${unit.isLessBetter ? "less" : "more"} is better`;

/**
 * @param {number} value
 * @param {number} longest
 * @param {Card} card
 */
function barCell(value, longest, card) {
  return { value, className: "number barred", shown: [figure(value), bar(value / longest, card.isImported ? GREY : COLOURS[0])] };
}

/**
 * @param {Kind} kind
 * @param {number} problem
 * @param {Ranked[]} entries
 */
function rankingTable(kind, problem, entries) {
  const rate = rateFor(entries.map(({ point }) => point));
  const rates = distinct([rate, ...RATES.filter((one) => entries.some(({ point }) => isKnown(point[one])))]);
  const places = Object.fromEntries(rates.map((one) => [one, placesBy(entries, kind, one)]));
  /** @param {Ranked} entry */
  const placeOrLast = (entry) => places[rate](entry) ?? entries.length + 1;
  const ordered = [...entries].sort((a, b) => placeOrLast(a) - placeOrLast(b));
  const longest = Object.fromEntries(rates.map((one) => [one, most(entries.map(({ point }) => point[one] ?? 0))]));
  /** @param {Ranked} entry */
  const cells = (entry) => {
    const { row: { card, spread, mark }, point } = entry;
    const figures = rates.flatMap((one) => (isKnown(point[one]) ? [places[one](entry), barCell(point[one], longest[one], card)] : [null, null]));
    const remarks = [mark, card.origin === "clpeak" && problemText(problem) && "at its own tool's problem size", spread && `its fleet: ${spreadText(spread)}`];
    return [card.name, ...figures, card.architecture, card.computeUnits && counted(card.computeUnits, card.unit),
      point.mhz && `${point.mhz} MHz, ${point.clockSource}`, joined(remarks, "; ")];
  };
  /** @param {Rate} one */
  const heading = (one) => ({
    value: `place ${RATE_WORDS[one]}`, className: "number",
    shown: button(`rank-${one}`, `place ${RATE_WORDS[one]}`, () => choose({ rate: one }), { ariaPressed: String(one === rate) }),
  });
  const title = joined([kind.id, problemText(problem)]);
  const columns = ["card", ...rates.flatMap((one) => [heading(one), numeric(unitOf(kind, one).name)]), "architecture", "compute units", "clock", "remarks"];
  const panel = table({ id: "ranking-table", title, columns, rows: ordered.map(cells) });
  panel.querySelector(".save").before(saveChartButtons("ranking", () => rankingChart(title, ordered, rate, unitOf(kind, rate))));
  return panel;
}

export function drawRanking() {
  const shown = shownCards();
  /** @param {Kind} kind */
  const soundCount = (kind) => rowsOf(kind, shown).filter(isSound).length;
  const kinds = data.kinds.filter((kind) => isInSuite(kind.id) && (soundCount(kind) || kind.id === chosen("rank")));
  if (shown.length < (chosen("rank") ? 1 : 2) || !kinds.length) return null;
  const usual = kinds.find((kind) => kind.id === idWithRole("float_mad")) ?? kinds.reduce((a, b) => (soundCount(b) > soundCount(a) ? b : a));
  const [index, kindList] = picker("rank", "Benchmark", kinds.map((kind) => [kind.id]), { usual: usual.id });
  const [kind, rows] = [kinds[index], rowsOf(kinds[index], shown)];
  if (!soundCount(kind)) return [LEAD, controls(kindList), element("p", { role: "status" }, `None of these has it: no card that is shown has a sound figure for ${kind.id}.`)];
  const problems = problemsOf(rows).sort((a, b) => a - b);
  const fittest = problemText(comparedOn(shown).find((one) => one.kind === kind).problem);
  const [at, problemList] = picker("problem", "Problem", problems.map((one) => [problemText(one)]), { usual: fittest });
  const entries = rows.map((row) => ({ row, point: soundPointAt(row, problems[at]) })).filter(({ point }) => point);
  const lacking = shown.filter((card) => !entries.some(({ row }) => row.card === card));
  const reasons = lacking.map((card) => `${card.name}: ${whyNoFigure(card.rows.get(kind), problems[at])}`);
  return [
    LEAD,
    controls(kindList, problemList), rankingTable(kind, problems[at], entries),
    lacking.length > 0 && disclosure("unranked", `${counted(lacking.length, "card")} without a sound figure here`, bullets(reasons)),
  ];
}
