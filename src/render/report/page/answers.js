// What `gpubench explain` says of a card, each answer with a link to its chart.

import { cardOptions, isInSuite, shownCards } from "page/cards.js";
import { hasVendorFigure } from "page/comparison.js";
import { idWithRole, isSound } from "page/data.js";
import { hasSizes, isCacheCurve, penaltyAxis } from "page/problems.js";
import { hasSweep } from "page/sweeps.js";
import { goToSection, linkTo } from "page/view.js";
import { controls, element, picker } from "page/widgets.js";
import { suiteOf } from "page/words.js";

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
  atomics: { at: "penalties" },
  binning: { at: "sizes", suite: suiteWithRole("binning_method") },
  caches: { at: "caches" },
  roofline: { at: "roofline" },
  table: { at: "vendor" },
  differences: { at: "comparison" },
};

/**
 * A short run lacks some curves, and its answers then lead to their figures.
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
  const href = linkTo({ suite: "", card: card.index, ...(hasChart ? view : { at: "evidence" }) });
  // Following a link to the view that is shown already changes nothing, and must still go to the section.
  const onclick = () => { if (location.hash === href) goToSection(); };
  return element("a", { id: `answer-${topic}`, href, onclick }, hasChart ? "See the chart" : "See the figures");
}

/**
 * @param {Card} card
 * @param {Answer} answer
 */
function answerPanel(card, { topic, question, sentences }) {
  return element("div", { className: "panel answer" }, element("h3", {}, question),
    sentences.map((sentence) => element("p", {}, sentence)), chartLink(card, topic));
}

/** @param {Card} card */
function limitsAnswer(card) {
  const own = card.limits.filter((limit) => limit.isUsers && isInSuite(limit.id));
  const isPlaced = own.some((limit) => limit.opsPerByte);
  return own.length > 0 && answerPanel(card, {
    topic: isPlaced ? "roofline" : "limits", question: "What limits your kernels?",
    sentences: own.map((limit) => `${limit.id}: ${limit.limiter}; ${limit.why}.`),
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
    `For ${card.name}, worked out from its figures alone.${card.isImported ? " They come from another tool, and nothing verified them." : ""}`,
    controls(list),
    element("div", { className: "columns" }, limitsAnswer(card), answersOf(card).map((answer) => answerPanel(card, answer))),
  ];
}
