// The first screen: each headline rate as bars, with the cards side by side. It needs no Plotly, and so shows at once.

import { cardColours, isInSuite, shownCards } from "page/cards.js";
import { most } from "page/chart.js";
import { comparedOn, rowsOf, soundPointAt, speedRatio, unitOf } from "page/data.js";
import { bar, element, link, small } from "page/widgets.js";
import { figure, joined } from "page/words.js";

const ROLES = ["float_mad", "double_mad", "summary"];
const MOST_PANELS = 8;
const MOST_BARS = 6;

/**
 * People quote floats' multiply-adds in TFLOPS, where each counts twice.
 * @param {Kind} kind
 */
function quotedUnit(kind) {
  return kind.isFlops ? { name: "TFLOPS", factor: 2e-3 } : { name: unitOf(kind, "per_second").short, factor: 1 };
}

/**
 * @param {{ kind: Kind, problem: number }} compared
 * @param {Card[]} shown
 * @returns {Ranked[]}
 */
function entriesOf({ kind, problem }, shown) {
  const all = rowsOf(kind, shown).map((row) => ({ row, point: soundPointAt(row, problem) ?? soundPointAt(row, row.peak?.problem) }));
  return all.filter(({ point }) => point?.per_second > 0);
}

/**
 * @param {Kind} kind
 * @param {Ranked[]} all
 * @param {Card[]} shown
 */
function headline(kind, all, shown) {
  const [{ name, factor }, colourOf, unit] = [quotedUnit(kind), cardColours(), unitOf(kind, "per_second")];
  const fastest = () => [...all].sort((a, b) => Math.log(speedRatio(unit, b.point.per_second, a.point.per_second))).slice(0, MOST_BARS);
  const entries = all.length > MOST_BARS ? fastest() : all;
  /** @param {Ranked} entry */
  const claimed = ({ row, point }) => (row.vendor && point.per_clock && row.card.origin !== "vendor" ? point.per_second * row.vendor.expected / point.per_clock : 0);
  const longest = most(entries.flatMap((entry) => [entry.point.per_second, claimed(entry)]));
  /** @param {Ranked} entry */
  const line = (entry) => {
    const { row, point } = entry;
    const tick = claimed(entry) > 0 && element("span", { className: "tick", title: `the vendor's figure: ${figure(factor * claimed(entry))} ${name}` });
    if (tick) tick.style.left = `${100 * claimed(entry) / longest}%`;
    return element("div", { className: "rate" },
      element("span", { className: "who", title: row.card.name }, joined([shown.length > 1 && row.card.name, row.mark], ", ")),
      element("b", { className: row.mark ? "suspect" : "" }, figure(factor * point.per_second)),
      element("span", { className: "track" }, bar(point.per_second / longest, colourOf(row.card)), tick));
  };
  const lacking = shown.length - all.length;
  return element("div", { className: "panel headline" },
    element("h3", {}, kind.id), small(joined([name, unit.isLessBetter && "less is better", lacking > 0 && `${lacking} of ${shown.length} cards lack it`], "; ")),
    entries.map(line),
    all.length > entries.length && link(`headline-${kind.id}`, `All ${all.length} cards`, { at: "ranking", rank: kind.id, rate: "per_second" }));
}

export function drawHeadlines() {
  const shown = shownCards();
  const measured = comparedOn(shown).filter(({ kind }) => isInSuite(kind.id) && !kind.mix)
    .map((compared) => ({ kind: compared.kind, entries: entriesOf(compared, shown) })).filter(({ entries }) => entries.length);
  const quoted = measured.filter(({ kind }) => kind.roles?.some((role) => ROLES.includes(role)));
  /** @param {Kind} kind */
  const rank = (kind) => ["float_mad", "global_read", "double_mad", "int_add", "int_mad", "memory_latency", "copy_to_device"].findIndex((role) => kind.roles?.includes(role)) + 1 || MOST_PANELS;
  // `fma` would only repeat `mad`.
  const distinctRates = quoted.filter(({ kind }) => rank(kind) < MOST_PANELS || !/\/fma(32|64)$/.test(kind.id) || quoted.length <= MOST_PANELS);
  const chosen = (quoted.length ? distinctRates : measured).sort((a, b) => b.entries.length - a.entries.length || rank(a.kind) - rank(b.kind)).slice(0, MOST_PANELS);
  return chosen.length > 0 && [
    "Rates of the whole card. An upright mark is the vendor's figure, at the same clock.",
    element("div", { className: "headlines" }, chosen.map(({ kind, entries }) => headline(kind, entries, shown))),
  ];
}
