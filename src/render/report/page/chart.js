// Charts. Plotly draws one at a time, those in view first.

import { saveChartButtons } from "page/save.js";
import { isDark, isPrinting } from "page/view.js";
import { element, small } from "page/widgets.js";
import { binary, figure, isKnown, shortened, wrapped } from "page/words.js";

export const COLOURS = ["#3b82f6", "#f08c1a", "#14a87c", "#d9538c", "#8b6cf0", "#1fb0cf",
  "#b8a014", "#e5533d", "#6b8e23", "#a0714f", "#7c8aa0", "#c45ad6"];
export const GREY = "#8892a0";
export const INKS = {
  light: { text: "#171b22", muted: "#5a6473", line: "#e1e5ea", surface: "#ffffff" },
  dark: { text: "#e8ecf1", muted: "#9aa5b4", line: "#2a323e", surface: "#171c24" },
};
const PRINTED_WIDTH = 660;
/** In pixels, with some to spare. */
const LETTER_WIDTH = 7.5;
/** The labels of rows take at most this share of a plot's width. */
const LABELS_SHARE = 0.42;
const undrawn = new Map();
let nextDrawing = 0;

/** @param {number} index */
export const colourAt = (index) => COLOURS[index % COLOURS.length];

/**
 * Escapes text for Plotly, which would read tags, entities and templates in a label.
 * @param {unknown} text
 */
export const plain = (text) => String(text).replace(/[&<>%]/g, (letter) => `&#${letter.charCodeAt(0)};`);
/**
 * @param {string} name
 * @param {...Content} lines
 */
export const hover = (name, ...lines) => `<b>${plain(shortened(name, 48))}</b><br>${lines.filter(Boolean).map(plain).join("<br>")}`;

/**
 * Titles are wrapped and labels shortened to fit the width, since Plotly would clip the one and squeeze the plot for the other.
 * @param {Chart} chart
 * @param {typeof INKS.light} ink
 * @param {number} width
 */
export function plotlyFigure({ traces, layout }, ink, width) {
  /** @param {Axis} own @param {number} length */
  const axis = ({ title, labels, ...own }, length) => ({
    gridcolor: ink.line, linecolor: ink.line, zerolinecolor: ink.line, automargin: true, fixedrange: true, ...own,
    ...(title && { title: { text: wrapped(title, Math.floor(length / LETTER_WIDTH)).map(plain).join("<br>"), standoff: 8 } }),
    ...(labels && { ticktext: labels.map((label) => plain(shortened(label, Math.floor(LABELS_SHARE * width / LETTER_WIDTH)))) }),
  });
  const [across, down] = [width * (layout.yaxis.labels ? 1 - LABELS_SHARE : 0.8), (layout.height ?? 320) - 50];
  // Plotly would make an overlaid trace's bars as thick as the gap between them, and so cover the rows of other traces.
  const thickness = layout.barmode === "overlay" && { width: 0.8 };
  return {
    data: traces.map((trace) => ({ hoverinfo: "text", ...thickness, ...trace, name: plain(trace.name) })),
    layout: {
      height: 320, margin: { l: 8, r: 14, t: 10, b: 8 }, showlegend: false, dragmode: false, hovermode: "closest",
      // With its default, a chart of one row has no room for the axis's title.
      minreducedheight: 16,
      paper_bgcolor: ink.surface, plot_bgcolor: ink.surface,
      font: { family: "system-ui, Arial, sans-serif", size: 12, color: ink.muted },
      hoverlabel: { bgcolor: ink.surface, bordercolor: ink.muted, font: { color: ink.text } },
      ...structuredClone(layout), xaxis: axis(layout.xaxis, across), yaxis: axis(layout.yaxis, down),
    },
  };
}

/**
 * The legend is the page's own, which wraps on a phone where Plotly's would cover the plot.
 * @param {Chart} chart
 * @param {...Content} more
 */
export function chartPanel(chart, ...more) {
  const plot = element("div", { className: "plot", role: "img", ariaLabel: `${chart.heading}: ${chart.caption}` });
  plot.style.height = `${chart.layout.height ?? 320}px`;
  undrawn.set(plot, { chart, ink: isDark() ? INKS.dark : INKS.light });
  /** @param {Trace} trace */
  const entry = (trace) => element("span", { colour: trace.marker.color, className: trace.marker.symbol ?? trace.line?.dash ?? "" }, trace.name);
  return element("div", { className: "panel chart" },
    element("div", { className: "caption" }, element("h3", {}, chart.heading), saveChartButtons(chart.id, () => chart)),
    small(chart.caption),
    element("div", { className: "legend" }, chart.traces.filter((trace) => trace.showlegend !== false).map(entry)),
    plot, more);
}

/** @param {Element} plot */
function drawChart(plot) {
  const { chart, ink } = undrawn.get(plot);
  const { data: traces, layout } = plotlyFigure(chart, ink, isPrinting ? PRINTED_WIDTH : Math.max(plot.clientWidth, 200));
  undrawn.delete(plot);
  Plotly.newPlot(plot, traces, isPrinting ? { ...layout, width: PRINTED_WIDTH } : layout,
    { displayModeBar: false, responsive: !isPrinting, staticPlot: isPrinting });
}

export function drawChartsSoon() {
  clearTimeout(nextDrawing);
  document.documentElement.dataset.charts = undrawn.size ? "drawing" : "drawn";
  if (!undrawn.size || !("Plotly" in window)) return;
  nextDrawing = setTimeout(() => {
    const waiting = [...undrawn.keys()];
    drawChart(waiting.find((plot) => plot.getBoundingClientRect().bottom > 0) ?? waiting[0]);
    drawChartsSoon();
  });
}

/** The page holds Plotly compressed. It is started last, so that the words and tables need not wait for it. */
export async function loadPlotly() {
  const packed = await fetch(`data:;base64,${document.getElementById("plotly").textContent}`);
  const textContent = await new Response(packed.body.pipeThrough(new DecompressionStream("gzip"))).text();
  document.head.append(element("script", { textContent }));
  drawChartsSoon();
}

export function drawChartsNow() {
  [...undrawn.keys()].forEach(drawChart);
  drawChartsSoon();
}

/** @param {HTMLElement} host */
export function discardCharts(host) {
  for (const plot of host.querySelectorAll(".plot")) if (!undrawn.delete(plot)) Plotly.purge(plot);
}

/**
 * @param {string} name
 * @param {string} colour
 * @param {ChartPoint[]} points
 * @returns {Trace}
 */
export function curve(name, colour, points) {
  const sorted = points.filter(([, y]) => isKnown(y)).sort((a, b) => a[0] - b[0]);
  return {
    name, mode: "lines+markers", marker: { color: colour, size: 5 }, line: { color: colour, width: 2 },
    x: sorted.map(([x]) => x), y: sorted.map(([, y]) => y), hovertext: sorted.map(([, , text]) => hover(name, text)),
  };
}

/**
 * A broken line between two ends, for what is read off a curve or set against it.
 * @param {string} name
 * @param {string} colour
 * @param {ChartPoint[]} ends
 * @param {string} dash
 */
export function rule(name, colour, ends, dash = "dash") {
  return { ...curve(name, colour, ends), mode: "lines", line: { color: colour, width: 1.5, dash } };
}

/**
 * @param {string} name
 * @param {string} colour
 * @param {string} symbol
 * @param {ChartPoint[]} points
 */
export function marks(name, colour, symbol, points) {
  return { ...curve(name, colour, points), mode: "markers", cliponaxis: false, marker: { color: colour, symbol, size: 13, line: { color: "#ffffff", width: 1 } } };
}

/**
 * @param {"x" | "y"} side
 * @param {Trace[]} traces
 */
export const valuesAlong = (side, traces) => traces.flatMap((trace) => trace[side]);
/** @param {number[]} values */
export const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
/** @param {number[]} values */
export const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
/** @param {string} title */
export const zeroAxis = (title) => ({ title, rangemode: "tozero", tickformat: ",~r" });

/**
 * @param {string} title
 * @param {number[]} values
 */
export function logAxis(title, values) {
  const decades = Math.log10(most(values) / least(values));
  if (!(decades > 0.7) || least(values) <= 0) return zeroAxis(title);
  return { type: "log", title, dtick: decades > 2 ? 1 : "D2", minorloglabels: "complete", tickformat: ",~r" };
}

/**
 * Logarithmic, with ticks at powers of two.
 * @param {string} title
 * @param {number[]} values
 * @param {(value: number) => string} label
 */
export function binaryAxis(title, values, label = binary) {
  const [first, last] = [Math.floor(Math.log2(least(values))), Math.ceil(Math.log2(most(values)))];
  const step = Math.ceil((last - first) / 6) || 1;
  const tickvals = Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, at) => 2 ** (first + at * step));
  return { type: "log", title, tickvals, ticktext: tickvals.map(label) };
}

/**
 * One label for each whole number from 0, going down.
 * @param {string[]} labels
 */
export function labelAxis(labels) {
  return { range: [labels.length - 0.5, -0.5], tickvals: labels.map((_, at) => at), labels, showgrid: false, zeroline: false, ticklabelstandoff: 6 };
}

/**
 * @param {string} name
 * @param {string} colour
 * @param {Bar[]} bars
 */
export function barTrace(name, colour, bars) {
  return {
    name, type: "bar", orientation: "h", marker: { color: colour }, y: bars.map(([at]) => at), x: bars.map(([, value]) => value),
    text: bars.map(([, value]) => figure(value)), textposition: "outside", cliponaxis: false, constraintext: "none", textfont: { size: 10.5 },
    hovertext: bars.map(([, , ...lines]) => hover(name, ...lines)),
  };
}

/**
 * @param {string} title
 * @param {Trace[]} traces
 */
export const barAxis = (title, traces) => ({ title, range: [0, 1.22 * most(valuesAlong("x", traces))], tickformat: ",~r" });
