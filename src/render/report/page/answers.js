// What `gpubench explain` says of a card, each answer a verdict beside its figures, with the rest folded.

import { cardOptions, isInSuite, provenanceOf, shownCards } from "page/cards.js";
import { least, most } from "page/chart.js";
import { hasVendorFigure } from "page/comparison.js";
import { idWithRole, isSound } from "page/data.js";
import { hasSizes, isCacheCurve, penaltyAxis } from "page/problems.js";
import { hasSweep } from "page/sweeps.js";
import { bar, controls, disclosure, element, link, picker } from "page/widgets.js";
import { isKnown, suiteOf } from "page/words.js";

/**
 * The suite of the benchmark that has this role.
 * @param {string} role
 */
const suiteWithRole = (role) => suiteOf(idWithRole(role) ?? "");

/**
 * For each topic, the view that shows its chart.
 * @type {Record<string, View>}
 */
const CHARTS = {
  mul24: { at: "comparison", suite: suiteWithRole("mul24") },
  int_float: { at: "comparison" },
  warps: { at: "sweeps", sweep: idWithRole("float_mad") ?? "" },
  registers: { at: "sweeps", sweep: idWithRole("registers128") ?? "" },
  units: { at: "pipes" },
  fast_math: { at: "math" },
  division: { at: "instructions", find: "div" },
  atomics: { at: "penalties", suite: suiteWithRole("global_atomic_add") },
  reduction: { at: "sizes", suite: suiteWithRole("sum_in_passes") },
  sorts: { at: "sizes", suite: suiteWithRole("sort_method") },
  copies: { at: "comparison", suite: suiteWithRole("copy_to_device") },
  binning: { at: "sizes", suite: suiteWithRole("binning_method") },
  caches: { at: "caches" },
  roofline: { at: "roofline" },
  kernels: { at: "roofline" },
  table: { at: "vendor" },
  editions: { at: "vendor" },
  differences: { at: "comparison" },
  drivers: { at: "comparison" },
  integers: { at: "comparison", suite: suiteWithRole("int_mad") },
};

/**
 * A short run lacks some curves, and its answers then lead to the bars of their suite, or to their figures.
 * @param {Card} card
 * @param {string} topic
 */
function chartLink(card, topic) {
  /** @type {Record<string, (row: Row) => unknown>} */
  const needs = { sweeps: hasSweep, penalties: penaltyAxis, sizes: hasSizes, caches: isCacheCurve, vendor: hasVendorFigure };
  const view = CHARTS[topic];
  /** @param {Row} row */
  const isFit = (row) => isSound(row) && needs[view.at](row) && (view.sweep ?? row.id) === row.id && (view.suite ?? suiteOf(row.id)) === suiteOf(row.id);
  const hasChart = view && (!needs[view.at] || [...card.rows.values()].some(isFit));
  const target = hasChart ? view : view?.suite ? { at: "comparison", suite: view.suite } : { at: "evidence" };
  return link(`answer-${topic}`, target.at === "evidence" ? "See the figures" : "See the chart", { suite: "", card: card.index, ...target });
}

/** A column whose figures span more than this ratio gets bars on a logarithmic scale. */
const WIDEST_LINEAR = 100;

/**
 * Each column of figures is drawn as bars too.
 * @param {AnswerTable} figures
 */
function answerTable({ columns, rows }) {
  const values = columns.map((_, at) => rows.map((cells) => cells[at].value).filter((value) => value > 0));
  const isWide = values.map((own) => most(own) > WIDEST_LINEAR * least(own));
  /** @param {number} value @param {number} at */
  const share = (value, at) => (isWide[at] ? Math.log(4 * value / least(values[at])) / Math.log(4 * most(values[at]) / least(values[at])) : value / most(values[at]));
  /** @param {{ text?: string, value?: number }} cell @param {number} at */
  const cellOf = ({ text, value }, at) => element("td", { className: isKnown(value) ? "number" : "" }, text, value > 0 && values[at].length > 1 && bar(share(value, at)));
  const titles = columns.map((title, at) => element("th", { scope: "col", className: values[at].length ? "number" : "" }, title, isWide[at] && element("small", {}, "log bars")));
  return element("div", { className: "scroll" }, element("table", {},
    element("thead", {}, element("tr", {}, titles)), element("tbody", {}, rows.map((cells) => element("tr", {}, cells.map(cellOf))))));
}

/**
 * @param {Card} card
 * @param {Answer} answer
 */
function answerPanel(card, { topic, question, sentences: [verdict, ...details], table }) {
  return element("div", { className: "panel answer" },
    element("div", {}, element("h3", {}, question), element("p", { className: "verdict" }, verdict),
      details.length > 0 && disclosure(`more-${topic}`, "Details", details.map((sentence) => element("p", {}, sentence))), chartLink(card, topic)),
    table && answerTable(table));
}

/** @param {Card} card */
function limitsAnswer(card) {
  const own = card.limits.filter((limit) => limit.isUsers && isInSuite(limit.id));
  const isPlaced = own.some((limit) => limit.opsPerByte);
  return own.length > 0 && answerPanel(card, {
    topic: isPlaced ? "kernels" : "limits", question: "What limits your kernels?",
    sentences: [own.length > 1 ? "The table names the limit of each." : `The limit of ${own[0].id} is: ${own[0].limiter}.`],
    table: { columns: ["kernel", "limit", "why"], rows: own.map(({ id, limiter, why }) => [id, limiter, why].map((text) => ({ text }))) },
  });
}

export function drawAnswers() {
  /** @param {Card} card */
  const answersOf = (card) => card.answers.filter((answer) => answer.suites?.some(isInSuite));
  const able = shownCards().filter((card) => answersOf(card).length || limitsAnswer(card));
  if (!able.length) return null;
  const [index, list] = picker("card", "Card", cardOptions(able));
  const card = able[index];
  return [
    `For ${card.name}, worked out from its figures alone.${card.isImported ? ` They are ${provenanceOf(card)}.` : ""}`,
    controls(list),
    limitsAnswer(card), answersOf(card).map((answer) => answerPanel(card, answer)),
  ];
}
