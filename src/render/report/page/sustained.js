// Energy at the peaks, and a soak over time.

import { chartedRows } from "page/cards.js";
import { COLOURS, GREY, barAxis, barTrace, chartPanel, colourAt, curve, labelAxis, rule, zeroAxis } from "page/chart.js";
import { speedRatio, unitOf } from "page/data.js";
import { controls, element, nodes, numeric, panels, picker, small, table } from "page/widgets.js";
import { distinct, figure, groupBy, isKnown, joined, threeDigits, wholeNumber } from "page/words.js";

/** @param {Row} row */
const hasEnergy = (row) => Boolean(row.energy);

/**
 * @param {Card} card
 * @param {Row[]} rows
 */
function energyPanels(card, rows) {
  const bars = barTrace("at the peak", COLOURS[1], rows.map((row, at) => [at, row.energy.watts, row.id]));
  const idle = card.energy && rule(`idle: ${figure(card.energy.idle_watts)}`, GREY, [-0.5, rows.length - 0.5].map((y) => [card.energy.idle_watts, y]));
  const chart = {
    id: `energy-${card.index}`, heading: `The power of ${card.name}`, caption: "of the whole card, its idle power included", traces: nodes([bars, idle]),
    layout: { height: 70 + 22 * rows.length, xaxis: barAxis("watts", [bars]), yaxis: labelAxis(rows.map((row) => row.id)) },
  };
  return panels(chartPanel(chart, small(card.energy?.method)), table({
    id: `energy-${card.index}-table`, title: `The energy of ${card.name}`,
    columns: ["benchmark", ...["watts", "picojoules per operation or item", "picojoules per byte"].map(numeric)],
    rows: rows.map(({ id, energy }) => [id, energy.watts, energy.perOp, energy.perByte]),
  }));
}

export function drawEnergy() {
  const [rows, list] = chartedRows("energy", hasEnergy);
  return rows.length > 0 && [
    "The card's own sensor was read while each peak was repeated.",
    controls(list), [...groupBy(rows, (row) => row.card)].map(([card, own]) => energyPanels(card, own)),
  ];
}

/** @param {Row} row */
const hasSoak = (row) => Boolean(row.soak?.intervals);

/** @param {Row} row */
function soakCharts(row) {
  const { card, soak } = row;
  const unit = unitOf(row.kind, "per_second");
  const end = soak.intervals.at(-1).end_seconds;
  /** @param {"figure" | "clock_mhz" | "watts" | "temperature_c"} key @param {string} heading @param {string} unitName @param {number} scale */
  const chart = (key, heading, unitName, scale = 1) => {
    /** @param {SoakInterval} interval @returns {ChartPoint} */
    const pointOf = (interval) => [interval.end_seconds, interval[key] * scale, `${figure(interval[key] * scale)} ${unitName} after ${figure(interval.end_seconds)} s`];
    const known = soak.intervals.filter((interval) => isKnown(interval[key]));
    const throttled = [...groupBy(known.filter((interval) => interval.throttling), (interval) => interval.throttling)].map(([cause, own], index) =>
      ({ ...curve(`throttled: ${cause.replace("-", " ")}`, colourAt(1 + 2 * index), own.map(pointOf)), mode: "markers" }));
    /** @param {"burst" | "sustained"} name */
    const level = (name) => key === "figure" && soak[name] &&
      rule(`${name}: ${figure(soak[name] * scale)}`, GREY, [0, end].map((x) => [x, soak[name] * scale]), name === "burst" ? "dash" : "dot");
    return known.length > 0 && chartPanel({
      id: `soak-${card.index}-${key}`, heading: `${heading} of ${row.id} on ${card.name}`, caption: `${unitName} over time`,
      traces: nodes([curve(heading.toLowerCase(), COLOURS[0], known.map(pointOf)), throttled, level("burst"), level("sustained")]),
      layout: { height: 240, xaxis: zeroAxis("seconds"), yaxis: zeroAxis(unitName) },
    });
  };
  const kept = soak.burst && soak.sustained && `${card.name} sustained ${threeDigits(100 * speedRatio(unit, soak.sustained, soak.burst))}% of its burst speed.`;
  const checked = soak.checked_launches === soak.launches ? "every launch" : `${wholeNumber(soak.checked_launches)} of its ${wholeNumber(soak.launches)} launches`;
  return [element("p", {}, joined([kept, `The output of ${checked} was checked.`], " ")), panels(chart("figure", "Figure", unit.name, unit.scale), chart("clock_mhz", "Clock", "MHz"),
    chart("watts", "Power", "watts"), chart("temperature_c", "Temperature", "°C"))];
}

export function drawSoak() {
  const [rows, cardList] = chartedRows("soak", hasSoak);
  if (!rows.length) return null;
  const ids = distinct(rows.map((row) => row.id));
  const [index, list] = picker("soak", "Benchmark", ids.map((id) => [id]));
  return [
    "The peak was repeated. The sustained figure is the mean of the second half.",
    controls(cardList, list), rows.filter((row) => row.id === ids[index]).map(soakCharts),
  ];
}
