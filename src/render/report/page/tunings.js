// Every tuning of a user's kernel, the fastest first.

import { chartedRows } from "page/cards.js";
import { COLOURS, chartPanel, curve, logAxis, marks, zeroAxis } from "page/chart.js";
import { data, problemText, problemsOf, shared } from "page/data.js";
import { unitCaption } from "page/ranking.js";
import { controls, numeric, panels, picker, table } from "page/widgets.js";
import { counted, describe, distinct, figure, isKnown, joined } from "page/words.js";

const LISTED_TUNINGS = 200;
/** @param {Row} row */
const hasTunings = (row) => row.tunings?.length > 1;

/**
 * @param {Row} row
 * @param {string} setting
 */
function tuningPanels(row, setting) {
  const all = row.tunings.filter((tuning) => problemText(tuning.problem) === setting)
    .map((tuning) => ({ ...tuning, text: describe(shared(tuning.params)), reason: shared(tuning.reason) }));
  const timed = all.filter((tuning) => isKnown(tuning.ms)).sort((a, b) => a.ms - b.ms);
  const [title, id] = [`${row.id} on ${row.card.name}`, `tunings-${row.card.index}`];
  /** @type {ChartPoint[]} */
  const points = timed.map((tuning, at) => [at + 1, tuning.ms, `${tuning.text}: ${figure(tuning.ms)} ms`]);
  const unit = data.units.seconds;
  const chart = timed.length > 0 && chartPanel({
    id, heading: title, caption: joined([setting, unitCaption(unit)], "; "),
    traces: [curve("tunings", COLOURS[0], points), marks(`the fastest: ${timed[0].text}`, COLOURS[7], "star", [points[0]])],
    layout: { xaxis: zeroAxis("tunings, from the fastest"), yaxis: logAxis(unit.name, timed.map((tuning) => tuning.ms)) },
  });
  const untimed = all.filter((tuning) => !isKnown(tuning.ms));
  const failures = untimed.length > 0 && table({
    id: `${id}-untimed`, title: `${counted(untimed.length, "tuning")} with no time`, columns: ["tuning", "reason"], rows: untimed.map(({ text, reason }) => [text, reason]),
  });
  const ranking = timed.length > 0 && table({
    id: `${id}-table`, title: `The tunings of ${title}`, limit: LISTED_TUNINGS,
    columns: ["tuning", numeric(unit.name), numeric("times the best"), "95% interval", numeric("registers")],
    rows: timed.map(({ text, ms, interval, registers }) => [text, ms, Number((ms / timed[0].ms).toFixed(3)), interval?.map(figure).join(" to "), registers]),
  });
  return [panels(chart, failures), panels(ranking)];
}

export function drawTunings() {
  const [all, cardList] = chartedRows("tunings", hasTunings);
  if (!all.length) return null;
  const ids = distinct(all.map((row) => row.id));
  const [index, idList] = picker("tuned", "Kernel", ids.map((id) => [id]));
  const rows = all.filter((row) => row.id === ids[index]);
  const settings = problemsOf(rows).map(problemText);
  const [at, settingList] = picker("tuned-at", "Problem", settings.map((setting) => [setting]));
  /** @param {Row} row */
  const isRun = (row) => row.tunings.some(({ problem }) => problemText(problem) === settings[at]);
  return [
    "A tuning that was wrong, or did not build or fit, has its reason and no time.",
    controls(cardList, idList, settingList), rows.filter(isRun).map((row) => tuningPanels(row, settings[at])),
  ];
}
