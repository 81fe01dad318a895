// The rate against warps, or on a CPU against chains, with what is read off it.

import { chartedRows, rateFor } from "page/cards.js";
import { COLOURS, GREY, chartPanel, colourAt, curve, least, marks, most, rule, valuesAlong, zeroAxis } from "page/chart.js";
import { idWithRole, problemText, shared, unitOf } from "page/data.js";
import { unitCaption } from "page/ranking.js";
import { controls, nodes, panels, picker, small } from "page/widgets.js";
import { counted, describe, distinct, figure, isKnown, joined, percent } from "page/words.js";

/** @param {Row} row */
export const hasSweep = (row) => Boolean(row.sweep);

/** The peak is measured again after the sweep, so the two may differ. Over this share, a note says so. */
const NOTED_DIFFERENCE = 0.005;

/**
 * @param {Row} row
 * @param {Rate} rate
 * @param {string} along
 * @param {Trace[]} curves
 */
function sweepMarks(row, rate, along, curves) {
  const { sweep: { axis }, derived, peak, vendor } = row;
  const [right, top] = [most(valuesAlong("x", curves)), Math.max(most(valuesAlong("y", curves)), peak[rate] ?? 0)];
  const needed = axis === "warps" ? derived.warps_needed : derived.ilp_needed;
  /** @param {string} name @param {number} x @param {string} dash */
  const upright = (name, x, dash) => rule(name, GREY, [[x, 0], [x, top]], dash);
  return nodes([
    vendor && rate === "per_clock" && rule(`vendor's table: ${figure(vendor.expected)}`, GREY, [0, right].map((x) => [x, vendor.expected, shared(vendor.source)])),
    needed && upright(joined([`${along} needed: ${needed}`, axis === "warps" && derived.ilp_needed && `with ${counted(derived.ilp_needed, "chain")}`]), needed, "dot"),
    axis === "warps" && derived.most_warps && upright(`the most that fit: ${derived.most_warps}`, derived.most_warps, "dashdot"),
    isKnown(peak[rate]) && marks(`the benchmark's figure: ${figure(peak[rate])}`, COLOURS[7], "star", [[row.sweep.peakAt, peak[rate], describe(peak.tuning)]]),
  ]);
}

/** @param {Row} row */
function sweepPanel(row) {
  const { card, sweep, peak } = row;
  const rate = rateFor(sweep.lines);
  const unit = unitOf(row.kind, rate);
  const along = sweep.axis === "ilp" ? "independent chains" : `${card.warpWord} per ${card.unit}`;
  const curves = sweep.lines.filter((line) => line[rate]).map((line, index) => curve(describe(shared(line.name)) || "the sweep", colourAt(index),
    /** @type {number[]} */ (shared(line.x)).map((x, at) => [x, line[rate][at], `${x} ${along}: ${figure(line[rate][at] ?? 0)} ${unit.name}`])));
  const best = (unit.isLessBetter ? least : most)(valuesAlong("y", curves));
  const gap = Math.abs(best / peak[rate] - 1);
  const note = gap > NOTED_DIFFERENCE &&
    `The curves are a survey of short launches, whose best is ${figure(best)}. The star is ${percent(gap)} from that, since the best tunings were then measured again, for longer${row.runs ? ` and in ${row.runs} processes` : ""}.`;
  return chartPanel({
    id: `sweep-${card.index}`, heading: `${row.id} on ${card.name}`, caption: joined([problemText(peak.problem), unitCaption(unit)], "; "),
    traces: [...curves, ...sweepMarks(row, rate, along, curves)], layout: { xaxis: zeroAxis(along), yaxis: zeroAxis(unit.name) },
  }, small(note));
}

export function drawSweeps() {
  const [rows, cardList] = chartedRows("sweeps", hasSweep);
  if (!rows.length) return null;
  const ids = distinct(rows.map((row) => row.id));
  const [index, list] = picker("sweep", "Benchmark", ids.map((id) => [id]), { usual: idWithRole("float_mad") });
  return [
    "The rate rises until there is enough independent work to hide each operation's latency. It dips where the warps do not divide evenly among the schedulers.",
    controls(cardList, list), panels(rows.filter((row) => row.id === ids[index]).map(sweepPanel)),
  ];
}
