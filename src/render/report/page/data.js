// The cards and their figures, unpacked from what src/render/report/ embeds.

import { describe, distinct, groupBy, isKnown } from "page/words.js";

/** @type {PageData} */
export const data = JSON.parse(document.getElementById("data").textContent);
/** @type {Rate[]} */
export const RATES = ["per_clock", "per_second"];

/**
 * What many rows have in common is stored once, and given by its index. A problem is known by that index.
 * @param {number | undefined} index
 * @returns {any}
 */
export const shared = (index) => (isKnown(index) ? data.shared[index] : undefined);

/**
 * @param {PackedPoint} point
 * @returns {Point}
 */
function unpackPoint(point) {
  const { tuning, clockSource, launch, verdict } = point;
  return { ...point, tuning: shared(tuning), clockSource: shared(clockSource), launch: shared(launch), verdict: shared(verdict) };
}

/**
 * `best` has the best tuning at each problem, and `peak` is the one that is the benchmark's figure.
 * @param {Card} card
 * @param {PackedRow} row
 * @returns {Row}
 */
function unpackRow(card, row) {
  const best = new Map((row.best ?? []).map(unpackPoint).map((point) => [point.problem, point]));
  const kind = data.kinds[row.kind];
  return { status: "ok", derived: {}, ...row, kind, id: kind.id, card, best, peak: best.get(row.peak) };
}

export const cards = data.cards.map((packed, index) => {
  /** @type {Card} */
  const card = { answers: [], limits: [], ...packed, index, rows: new Map() };
  for (const row of packed.rows ?? []) card.rows.set(data.kinds[row.kind], unpackRow(card, row));
  return card;
});

/**
 * The id of the first benchmark to which its suite gives this role.
 * @param {string} role
 */
export const idWithRole = (role) => data.kinds.find((kind) => kind.roles?.includes(role))?.id;

/**
 * A figure that is not `ok` is never drawn or ranked.
 * @param {Row} row
 */
export const isSound = (row) => row?.status === "ok" && Boolean(row.peak);

/**
 * An imported figure states no problem, so it stands at every one.
 * @param {Row} row
 * @param {number} problem
 */
export const pointAt = (row, problem) => row?.best.get(problem) ?? (row?.card.isImported ? row.peak : undefined);
/**
 * @param {Row} row
 * @param {number} problem
 */
export const soundPointAt = (row, problem) => (isSound(row) ? pointAt(row, problem) : undefined);
/**
 * @param {Kind} kind
 * @param {Card[]} among
 */
export const rowsOf = (kind, among) => among.map((card) => card.rows.get(kind)).filter(Boolean);
/**
 * @param {Kind} kind
 * @param {Rate} rate
 */
export const unitOf = (kind, rate) => data.units[kind[rate]];

/**
 * How many times as fast the first figure is as the second.
 * @param {Unit} unit
 * @param {number} value
 * @param {number} other
 */
export const speedRatio = (unit, value, other) => (unit.isLessBetter ? other / value : value / other);

/**
 * The problems at which any of the rows has a figure, the fittest for comparing them first: the one that most of
 * them have run, then the one that is most like those of their peaks, and then the largest.
 * @param {Row[]} rows
 */
export function problemsOf(rows) {
  const measured = rows.filter((row) => isSound(row) && !row.card.isImported);
  const stating = measured.length ? measured : rows.filter((row) => row.peak);
  /** @param {number} problem */
  const fitness = (problem) => {
    const axes = Object.entries(shared(problem));
    const likeness = stating.flatMap((row) => axes.filter(([axis, value]) => shared(row.peak.problem)[axis] === value));
    return [stating.filter((row) => row.best.has(problem)).length, likeness.length, shared(problem).size ?? 0];
  };
  const scored = distinct(stating.flatMap((row) => [...row.best.keys()])).map((problem) => ({ problem, score: fitness(problem) }));
  return scored.sort(({ score: a }, { score: b }) => b[0] - a[0] || b[1] - a[1] || b[2] - a[2]).map(({ problem }) => problem);
}

/**
 * Each benchmark that any of the cards has, with its problem. Methods for the same job all get the same one.
 * @param {Card[]} among
 */
export function comparedOn(among) {
  const kinds = data.kinds.filter((kind) => among.some((card) => card.rows.has(kind)));
  const problems = new Map();
  for (const rivals of groupBy(kinds, (kind) => kind.job ?? kind).values()) {
    const [problem] = problemsOf(rivals.flatMap((kind) => rowsOf(kind, among)));
    rivals.forEach((kind) => problems.set(kind, problem));
  }
  return kinds.map((kind) => ({ kind, problem: problems.get(kind) }));
}

/** @param {number} problem */
export const problemText = (problem) => (isKnown(problem) ? describe(shared(problem)) : "");
