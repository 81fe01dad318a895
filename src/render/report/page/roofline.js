// The measured rooflines, with the kernels that count both their operations and their bytes.

import { chartedRows, shownCards } from "page/cards.js";
import { binaryAxis, chartPanel, colourAt, least, logAxis, marks, most, rule, valuesAlong } from "page/chart.js";
import { data } from "page/data.js";
import { curveAlong, pointsAt, settingOf } from "page/problems.js";
import { bullets, controls, panels } from "page/widgets.js";
import { distinct, figure, groupBy, joined, nameOf, threeDigits } from "page/words.js";

const WORD_BYTES = 4;
/** @param {Row} row */
const isRoof = (row) => Boolean(row.derived.roofline);

/**
 * A kernel may come from another result of the same model than the roofline does.
 * @param {Card} card
 */
function kernelsOn(card) {
  const alike = shownCards().filter((other) => other.device === card.device && other.computeUnits === card.computeUnits);
  /** @param {Card} other */
  const own = (other) => other.limits.filter((limit) => limit.opsPerByte && (other === card || ![...other.rows.values()].some(isRoof)));
  return alike.flatMap(own);
}

/**
 * @param {Card} card
 * @param {Row[]} rows
 */
function rooflineChart(card, rows) {
  const unit = data.units.ops_per_second;
  const curves = rows.map((row, index) => {
    const name = `${nameOf(row.id).replaceAll("_", " ")}, ridge at ${threeDigits(row.derived.roofline.ridge_ops_per_byte)}`;
    const points = pointsAt(row, "ops_per_word", settingOf(row.peak, "ops_per_word"));
    return curveAlong(name, colourAt(index), row, points, "per_second", (problem) => problem.ops_per_word / WORD_BYTES);
  });
  const kernels = kernelsOn(card).map((limit, index) =>
    marks(limit.id, colourAt(rows.length + index), "star", [[limit.opsPerByte, limit.opsPerSecond * unit.scale, `limited by: ${limit.limiter}`]]));
  const across = valuesAlong("x", [...curves, ...kernels]);
  const roofs = rows.map(({ derived: { roofline: roof } }, index) => {
    /** @param {number} x @returns {ChartPoint} */
    const at = (x) => [x, Math.min(x * roof.bytes_per_second, roof.ops_per_second) * unit.scale];
    return { ...rule("roof", colourAt(index), [least(across), roof.ridge_ops_per_byte, most(across)].map(at), "dot"), showlegend: false, hoverinfo: "skip" };
  });
  const traces = [...roofs, ...curves, ...kernels];
  return {
    id: `roofline-${card.index}`, heading: `The roofline of ${card.name}`, caption: "points are measured, and the dotted lines are the two limits that they give", traces,
    layout: { height: 380, xaxis: binaryAxis("multiply-adds for each byte", valuesAlong("x", traces), figure), yaxis: logAxis(unit.name, valuesAlong("y", traces)) },
  };
}

/**
 * A line for each of the user's kernels that has no star.
 * @param {Card} card
 */
function unplaced(card) {
  /** @param {Limit} limit */
  const reason = ({ id, isStep, opsPerSecond, bytesPerSecond, why }) => {
    if (isStep) return `${id} is not drawn, since it is a step, which reads no memory.`;
    const lacking = joined([!opsPerSecond && "operations", !bytesPerSecond && "bytes"], " or ");
    return lacking ? `${id} is not drawn, since its \`work\` counts no ${lacking}: ${why}.` : `${id} is not drawn: ${why}.`;
  };
  return card.limits.filter((limit) => limit.isUsers && !limit.opsPerByte).map(reason);
}

export function drawRoofline() {
  const [rows, list] = chartedRows("roofline", isRoof);
  return rows.length > 0 && [
    "Left of a ridge, that level of memory limits a kernel. Right of it, arithmetic does. A star is a kernel whose suite gives its operations and bytes.",
    controls(list), panels([...groupBy(rows, (row) => row.card)].map(([card, own]) => chartPanel(rooflineChart(card, own)))),
    bullets(distinct(shownCards().flatMap(unplaced))),
  ];
}
