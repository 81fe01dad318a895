// The cards side by side: a chart for each suite and unit.

/** The paired rows, and after them those that only one card has. */
function allRows() {
  const alone = data.comparison.unpaired.map(({ id, problem, result }) => {
    const own = cards[result].benchmarks.find((one) => one.id === id);
    const cell = { status: own.status, per_clock: own.peak?.[own.metrics.per_clock], per_second: own.peak?.[own.metrics.per_second] };
    return { id, problem, metrics: own.metrics, cells: cards.map((card) => (card.index === result ? cell : null)) };
  });
  const order = distinct(cards.flatMap((card) => card.benchmarks.map((one) => one.id)));
  return [...data.comparison.rows, ...alone]
    .filter((row) => isInSuite(row.id) && shownCards().some((card) => row.cells[card.index]))
    .sort((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
}

const shownCells = (row) => shownCards().map((card) => row.cells[card.index]);
const rowName = (row) => nameOf(row.id) + ("size" in row.problem ? ` ${binary(row.problem.size)}` : "");

function comparisonPanel(rows) {
  const rate = rateFor(rows[0].metrics, shownCells(rows[0]));
  const isDrawn = (cell) => cell?.status === "ok" && cell[rate.key] > 0;
  const traces = shownCards().filter((card) => rows.some((row) => isDrawn(row.cells[card.index]))).map((card) => {
    const own = rows.filter((row) => isDrawn(row.cells[card.index]));
    const value = (row) => row.cells[card.index][rate.key] * rate.scale;
    const hover = (row) => {
      const ratio = card.index > 0 && row.cells[card.index][`ratio_${rate.key}`];
      const lines = [row.id, describe(row.problem), `${figure(value(row))} ${rate.name}`, ratio && `${times(ratio)} the speed of ${cards[0].name}`];
      return `<b>${plain(card.name)}</b><br>${lines.filter(Boolean).map(plain).join("<br>")}`;
    };
    return { name: card.name, marker: { color: card.colour }, x: own.map(value), y: own.map((row) => rows.indexOf(row)), hoverinfo: "text", hovertext: own.map(hover) };
  });
  const values = traces.flatMap((trace) => trace.x);
  // A very wide range needs a logarithmic axis, on which the lengths of bars would mislead.
  const isWide = Math.max(...values) / Math.min(...values) > 300;
  for (const [index, trace] of traces.entries()) {
    // Each card is moved a little off the row's centre, so that equal figures do not hide each other.
    const nudge = 0.5 * ((index + 0.5) / traces.length - 0.5);
    Object.assign(trace, isWide
      ? { mode: "markers", y: trace.y.map((at) => at + nudge), marker: { ...trace.marker, size: 11, opacity: 0.9 } }
      : { type: "bar", orientation: "h", text: trace.x.map(figure), textposition: "outside", cliponaxis: false, constraintext: "none", textfont: { size: 10.5 } });
  }
  const caption = `${rate.name}; ${rate.isLessBetter ? "less" : "more"} is better${isWide ? "; logarithmic" : ""}`;
  return panel(suiteOf(rows[0].id), caption, traces, {
    height: 44 + rows.length * (isWide ? 23 : 9 + 13 * traces.length), bargap: 0.2,
    xaxis: isWide ? logAxis(values) : { range: [0, 1.16 * Math.max(...values)] },
    yaxis: { range: [rows.length - 0.5, -0.5], tickvals: rows.map((_, at) => at), ticktext: rows.map((row) => plain(rowName(row))), showgrid: isWide, zeroline: false, ticklabelstandoff: 6 },
  });
}

function drawComparison() {
  const rateOf = (row) => rateFor(row.metrics, shownCells(row));
  const rows = allRows().filter((row) => shownCells(row).some((cell) => cell?.status === "ok" && cell[rateOf(row).key] > 0));
  const groups = groupBy(rows, (row) => `${suiteOf(row.id)} ${rateOf(row).name}`);
  const caveats = data.comparison.caveats.map((caveat) => element("li", {}, `${caveat}.`));
  fillSection("comparison", "Side by side",
    rows.length ? "Each card at its best tuning, on the same problem. A multiply-add is one operation." : "Nothing matches the filters.",
    caveats.length > 0 && element("ul", { className: "notes" }, caveats),
    element("div", { className: groups.size > 1 ? "columns" : "panels" }, [...groups.values()].map(comparisonPanel)));
}
