// A chart as a picture, and a table as a CSV file.

import { INKS, plain, plotlyFigure } from "page/chart.js";
import { button, element, styledCell } from "page/widgets.js";
import { wrapped } from "page/words.js";

const SAVED_WIDTH = 1000;
/** A longer line of a title would run off the picture. */
const TITLE_LETTERS = 110;
const LEGEND_LETTERS = 40;

/**
 * @param {string} title
 * @param {string} extension
 * @param {string} href
 */
function download(title, extension, href) {
  const name = title.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80);
  element("a", { href, download: `gpubench-${name}.${extension}` }).click();
}

/**
 * The picture stands alone, so it gets the heading, the caption and a legend.
 * @param {Chart} chart
 * @param {string} format
 */
async function saveChart(chart, format) {
  const picture = plotlyFigure(chart, INKS.light, SAVED_WIDTH);
  const named = chart.traces.filter((trace) => trace.showlegend !== false);
  // A legend of long names goes under the plot, which it would squeeze from the side.
  const isBelow = named.some((trace) => trace.name.length > LEGEND_LETTERS);
  picture.data.forEach((trace, at) => { trace.name = wrapped(chart.traces[at].name, TITLE_LETTERS).map(plain).join("<br>"); });
  const lines = [...wrapped(chart.heading, TITLE_LETTERS).map((line) => `<b>${plain(line)}</b>`), ...wrapped(chart.caption, TITLE_LETTERS).map(plain)];
  const top = 28 + 19 * lines.length;
  const height = top + Math.max(picture.layout.height + 60, 440) + (isBelow ? 36 * named.length : 0);
  Object.assign(picture.layout, {
    title: { text: lines.join("<br>"), x: 0.02, y: 1 - 26 / height, yanchor: "top", font: { size: 14, color: INKS.light.text } },
    margin: { l: 30, r: 30, t: top, b: 30 }, showlegend: true, height,
    legend: isBelow ? { x: 0, y: 0, xref: "container", yref: "container", yanchor: "bottom" } : { x: 1.02, y: 1 },
  });
  // Plotly decodes entities a second time when it saves.
  const escaped = JSON.parse(JSON.stringify(picture).replaceAll("&#38;", "&#38;amp;"));
  download(chart.heading, format, await Plotly.toImage(escaped, { format, width: SAVED_WIDTH, height, scale: format === "png" ? 2 : 1 }));
}

/**
 * @param {string} id
 * @param {() => Chart} chartOf
 */
export function saveChartButtons(id, chartOf) {
  /** @param {string} format */
  const save = (format) => button(`${id}-${format}`, format.toUpperCase(), () => saveChart(chartOf(), format), { title: `Save this chart as ${format.toUpperCase()}` });
  return element("span", { className: "save" }, save("png"), save("svg"));
}

/**
 * A spreadsheet would run a text that begins like a formula, and takes an apostrophe to mean that it is text.
 * @param {Cell} cell
 */
function csvField(cell) {
  const { value } = styledCell(cell);
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^\s*[=+\-@]|^[\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {() => Cell[][]} rowsOf
 */
export function saveTableButton(id, title, rowsOf) {
  const text = () => rowsOf().map((row) => `${row.map(csvField).join(",")}\r\n`).join("");
  const save = () => download(title, "csv", URL.createObjectURL(new Blob([text()], { type: "text/csv" })));
  return element("span", { className: "save" }, button(`${id}-csv`, "CSV", save, { title: "Save this table as CSV" }));
}
