// What `gpubench explain` says of a card, each answer with a link to its chart.

/** For each topic, the view that shows its chart. */
const CHARTS = {
  mul24: { at: "comparison", suite: "int" },
  int_float: { at: "comparison" },
  warps: { at: "sweeps", sweep: "float/mad32" },
  registers: { at: "sweeps", sweep: "occupancy/registers_128" },
  units: { at: "pipes" },
  atomics: { at: "penalties" },
  binning: { at: "sizes", suite: "binning" },
  caches: { at: "caches" },
  roofline: { at: "roofline" },
  table: { at: "vendor" },
  differences: { at: "comparison" },
};

/** A short run lacks some curves, and its answers then lead to their figures. */
function chartLink(card, topic) {
  const needs = { sweeps: hasSweep, penalties: penaltyAxis, sizes: hasSizes, caches: isCacheCurve, vendor: hasVendorFigure };
  const view = CHARTS[topic];
  const isFit = (row) => isSound(row) && needs[view.at](row) && (view.sweep ?? row.id) === row.id && (view.suite ?? suiteOf(row.id)) === suiteOf(row.id);
  const hasChart = view && (!needs[view.at] || [...card.rows.values()].some(isFit));
  const href = linkTo({ suite: "", card: card.index, ...(hasChart ? view : { at: "evidence" }) });
  // Following a link to the view that is shown already changes nothing, and must still go to the section.
  const onclick = () => { if (location.hash === href) goToSection(); };
  return element("a", { id: `answer-${topic}`, href, onclick }, hasChart ? "See the chart" : "See the figures");
}

function answerPanel(card, { topic, question, sentences }) {
  return element("div", { className: "panel answer" }, element("h3", {}, question),
    sentences.map((sentence) => element("p", {}, sentence)), chartLink(card, topic));
}

function limitsAnswer(card) {
  const own = card.limits.filter((limit) => limit.isUsers && isInSuite(limit.id));
  const isPlaced = own.some((limit) => limit.opsPerByte);
  return own.length > 0 && answerPanel(card, {
    topic: isPlaced ? "roofline" : "limits", question: "What limits your kernels?",
    sentences: own.map((limit) => `${limit.id}: ${limit.limiter}; ${limit.why}.`),
  });
}

function drawAnswers() {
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
