// Figures against an axis of the problem: the caches, the workloads by size, and what contention and conflicts cost.
// Every point is the best tuning at its problem, and is the figure that the tables give for that problem.

import { cardColours, chartedRows, rateFor, soundRows } from "page/cards.js";
import { binaryAxis, chartPanel, colourAt, curve, logAxis, marks, most, valuesAlong, zeroAxis } from "page/chart.js";
import { data, problemText, problemsOf, shared, unitOf } from "page/data.js";
import { unitCaption } from "page/ranking.js";
import { controls, panels, picker } from "page/widgets.js";
import { binary, describe, distinct, figure, groupBy, isKnown, joined, nameOf, suiteOf, threeDigits, without } from "page/words.js";

/**
 * @param {Row} row
 * @param {string} axis
 * @returns {number[]}
 */
const valuesOnAxis = (row, axis) => distinct([...row.best.keys()].map((problem) => shared(problem)[axis])).filter(isKnown);
/**
 * @param {Point} point
 * @param {string} axis
 */
export const settingOf = (point, axis) => describe(without(shared(point.problem), axis));
/**
 * @param {Row} row
 * @param {string} axis
 * @param {string} setting
 */
export const pointsAt = (row, axis, setting) => [...row.best.values()].filter((point) => settingOf(point, axis) === setting);

/**
 * @param {string} name
 * @param {string} colour
 * @param {Row} row
 * @param {Point[]} points
 * @param {Rate} rate
 * @param {(problem: Record<string, number>) => number} xOf
 */
export function curveAlong(name, colour, row, points, rate, xOf) {
  /** @param {Point} point */
  const text = (point) => `${problemText(point.problem)}: ${figure(point[rate] ?? 0)} ${unitOf(row.kind, rate).name}${point.deviceMs && point.wallMs ? `, in ${figure(point.deviceMs)} ms` : ""}`;
  return curve(name, colour, points.map((point) => [xOf(shared(point.problem)), point[rate], text(point)]));
}

const CACHE_WORKLOADS = ["global_chase", "working_set_read", "scalar_chase", "constant_chase", "image_chase"];
/** @param {Row} row */
export const isCacheCurve = (row) => CACHE_WORKLOADS.includes(row.kind.workload) && valuesOnAxis(row, "size").length > 1;

/**
 * @param {Kind} kind
 * @param {Row[]} rows
 */
function cacheChart(kind, rows) {
  const [rate, colourOf] = [rateFor(rows.map((row) => row.peak)), cardColours()];
  const unit = unitOf(kind, rate);
  const curves = rows.map((row) => curveAlong(row.card.name, colourOf(row.card), row, [...row.best.values()], rate, ({ size }) => size));
  const levels = rows.flatMap((row) => {
    /** @type {ChartPoint[]} */
    const ends = (row.derived.cache_levels ?? []).filter((level) => level.size_bytes).map((level) => {
      const latency = rate === "per_clock" ? level.latency_clocks : level.latency_seconds * unit.scale;
      return [level.size_bytes, latency, `a level of ${threeDigits(latency)} ${unit.name} ends at ${binary(level.size_bytes)}B`];
    });
    return ends.length ? [marks(`levels end at ${ends.map(([size]) => `${binary(size)}B`).join(", ")}`, colourOf(row.card), "diamond", ends)] : [];
  });
  return {
    id: `cache-${data.kinds.indexOf(kind)}`, heading: `${unit.isLessBetter ? "Latency" : "Bandwidth"} (${kind.id})`, caption: unitCaption(unit),
    traces: [...curves.filter((one) => one.x.length), ...levels],
    layout: { xaxis: binaryAxis("working set in bytes", valuesAlong("x", curves)), yaxis: logAxis(unit.name, valuesAlong("y", curves)) },
  };
}

export function drawCaches() {
  const [rows, list] = chartedRows("caches", isCacheCurve);
  const byKind = [...groupBy(rows, (row) => row.kind)].sort(([a], [b]) => CACHE_WORKLOADS.indexOf(a.workload) - CACHE_WORKLOADS.indexOf(b.workload));
  return rows.length > 0 && [
    "Each plateau of the latency is a level of the memory system, and ends where the working set outgrows it.",
    controls(list), panels(byKind.map(([kind, own]) => chartPanel(cacheChart(kind, own)))),
  ];
}

/** @param {Row} row */
const isSized = (row) => shared(row.peak.problem).size > 0 && !isCacheCurve(row) && !penaltyAxis(row);
/** @param {Row} row */
export const hasSizes = (row) => isSized(row) && valuesOnAxis(row, "size").length > 1;

/**
 * Whole workloads are always compared per second.
 * @param {string} suite
 * @param {Row[]} rows
 * @param {boolean} showsTime
 */
function sizeGroup(suite, rows, showsTime) {
  const settings = distinct(rows.flatMap((row) => [...row.best.values()].map((point) => settingOf(point, "size"))));
  const usual = settingOf(rows[0].peak, "size");
  const [index, list] = picker(`size-${suite}`, `Problem of ${suite}`, settings.map((setting) => [setting, setting || "no other axis"]), { usual });
  const kinds = distinct(rows.map((row) => row.kind));
  /** @param {Row} row */
  const pointsOf = (row) => pointsAt(row, "size", settings[index]);
  /** @param {string} key @param {Row[]} own */
  const chart = (key, own) => {
    const isTime = showsTime && own.every((row) => row.peak.wallMs);
    const unit = isTime ? data.units.seconds : unitOf(own[0].kind, "per_second");
    /** @param {Point} point @returns {ChartPoint} */
    const timeAt = (point) => [shared(point.problem).size, point.deviceMs ?? point.wallMs, `${problemText(point.problem)}: ${figure(point.deviceMs ?? point.wallMs)} ms`];
    const traces = own.map((row) => {
      const [name, colour] = [nameOf(row.id), colourAt(kinds.indexOf(row.kind))];
      return isTime ? curve(name, colour, pointsOf(row).map(timeAt)) : curveAlong(name, colour, row, pointsOf(row), "per_second", ({ size }) => size);
    });
    return {
      id: `size-${suite}-${key}`, heading: `${suite} on ${own[0].card.name}`, caption: joined([settings[index], unitCaption(unit)], "; "), traces,
      layout: { xaxis: binaryAxis("size", valuesAlong("x", traces)), yaxis: isTime || own[0].kind.per_second === "bytes_per_second" ? logAxis(unit.name, valuesAlong("y", traces)) : zeroAxis(unit.name) },
    };
  };
  const byChart = groupBy(rows.filter((row) => pointsOf(row).length), (row) => `${row.card.index}-${row.kind.per_second}`);
  return [controls(list), panels([...byChart].map(([key, own]) => chartPanel(chart(key, own))))];
}

export function drawSizes() {
  const [curved, list] = chartedRows("sizes", hasSizes);
  // A method that ran at one size only still belongs beside its rivals' curves.
  /** @param {Row} row */
  const hasRival = (row) => curved.some((other) => other === row || (other.card === row.card && row.kind.job && other.kind.job === row.kind.job));
  const rows = distinct(curved.map((row) => row.card)).flatMap((card) => soundRows(card).filter((row) => isSized(row) && hasRival(row)));
  const [shown, shownList] = picker("show", "Show", [["", "the rate"], ["time", "the time"]]);
  return rows.length > 0 && [
    "Every method at its best tuning. A curve ends where a launch would have taken too long, or memory ran out.",
    controls(shownList, list), [...groupBy(rows, (row) => suiteOf(row.id))].map(([suite, own]) => sizeGroup(suite, own, shown === 1)),
  ];
}

const PENALTIES = new Map([
  ["contention", { heading: "Atomics against contention", along: "work-items on each address" }],
  ["ways", { heading: "Bank conflicts", along: "work-items in each bank" }],
  ["pages", { heading: "The reach of the TLBs", along: "pages" }],
  ["stride", { heading: "Strided reads", along: "stride in bytes" }],
  ["paths", { heading: "Divergence", along: "paths in a warp" }],
  ["INSTRUCTIONS", { heading: "The size of a loop", along: "instructions in the loop" }],
]);
/** A contention of 0 means all work-items, and is drawn this many times beyond the largest count. */
const ALL_BEYOND = 32;

/** @param {Row} row */
export const penaltyAxis = (row) => [...PENALTIES.keys()].find((axis) => row.kind.workload && row.kind.workload !== "line_chase" && valuesOnAxis(row, axis).length > 1);

/**
 * @param {Row} row
 * @param {Trace} trace
 */
function instructionCacheMarks(row, trace) {
  const lasts = (row.derived.instruction_caches ?? []).map((cache) => cache.instructions[0]);
  /** @type {ChartPoint[]} */
  const ends = trace.x.flatMap((x, at) => (lasts.includes(x) ? [[x, trace.y[at], "the last loop that fits"]] : []));
  return ends.length ? [marks(`a cache is outgrown after ${lasts.join(", ")}`, trace.marker.color, "diamond", ends)] : [];
}

/**
 * @param {string} axis
 * @param {Row[]} all
 */
function penaltyPanel(axis, all) {
  const ids = distinct(all.map((row) => row.id));
  const [index, idList] = picker(`${axis}-of`, "Benchmark", ids.map((id) => [id]));
  const rows = all.filter((row) => row.id === ids[index]);
  const settings = distinct(rows.flatMap((row) => [...row.best.values()].map((point) => settingOf(point, axis))));
  const fittest = describe(without(shared(problemsOf(rows)[0]), axis));
  const [at, settingList] = picker(`${axis}-at`, "Problem", settings.map((setting) => [setting]), { usual: fittest });
  const [rate, colourOf] = [rateFor(rows.map((row) => row.peak)), cardColours()];
  const unit = unitOf(rows[0].kind, rate);
  const values = distinct(rows.flatMap((row) => valuesOnAxis(row, axis)));
  /** @param {number} value */
  const placeOf = (value) => value || ALL_BEYOND * most(values);
  const traces = rows.flatMap((row) => {
    const trace = curveAlong(row.card.name, colourOf(row.card), row, pointsAt(row, axis, settings[at]), rate, (problem) => placeOf(problem[axis]));
    return trace.x.length ? [trace, ...instructionCacheMarks(row, trace)] : [];
  });
  const { heading, along } = PENALTIES.get(axis);
  const ticks = values.includes(0) ? { tickvals: values.map(placeOf), ticktext: values.map((value) => (value ? binary(value) : "all")) } : {};
  return chartPanel({
    id: `penalty-${axis}`, heading, caption: joined([ids[index], settings[at], unitCaption(unit)], "; "), traces,
    layout: { xaxis: { ...binaryAxis(along, values.map(placeOf)), ...ticks }, yaxis: logAxis(unit.name, valuesAlong("y", traces)) },
  }, controls(idList, settingList));
}

export function drawPenalties() {
  const [rows, list] = chartedRows("penalties", penaltyAxis);
  return rows.length > 0 && [
    "What is left of a rate when work-items get in each other's way.",
    controls(list), panels([...groupBy(rows, penaltyAxis)].map(([axis, own]) => penaltyPanel(axis, own))),
  ];
}
