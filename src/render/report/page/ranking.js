// Every shown card in order, for one benchmark.

const RATE_WORDS = { per_clock: "per clock", per_second: "per second" };

/** A function from an entry to its place, which equal figures share. An entry without the rate has none. */
function placesBy(entries, kind, rate) {
  const values = entries.map(({ point }) => point[rate]).filter(isKnown);
  const placeOf = (own) => 1 + values.filter((other) => speedRatio(unitOf(kind, rate), other, own) > 1).length;
  return ({ point }) => (isKnown(point[rate]) ? placeOf(point[rate]) : undefined);
}

function rankingChart(title, entries, rate, unit) {
  const ranked = entries.filter(({ point }) => isKnown(point[rate]));
  const traces = [...groupBy(ranked, ({ row }) => row.card.isImported)].map(([isImported, own]) =>
    barTrace(isImported ? "imported, not verified" : "measured", isImported ? GREY : COLOURS[0], own.map((entry) => [ranked.indexOf(entry), entry.point[rate]])));
  return {
    heading: title, caption: unitCaption(unit), traces,
    layout: { height: 60 + 20 * ranked.length, barmode: "overlay", xaxis: barAxis(unit.name, traces), yaxis: labelAxis(ranked.map(({ row }) => row.card.name)) },
  };
}

const unitCaption = (unit) => `${unit.name}; ${unit.isLessBetter ? "less" : "more"} is better`;

function barCell(value, longest, card) {
  const bar = element("span", { className: `bar${card.isImported ? " imported" : ""}` });
  bar.style.width = `${100 * value / longest}%`;
  return { value, className: "number barred", shown: [figure(value), bar] };
}

function rankingTable(kind, problem, entries) {
  const rate = rateFor(entries.map(({ point }) => point));
  const rates = distinct([rate, ...RATES.filter((one) => entries.some(({ point }) => isKnown(point[one])))]);
  const places = Object.fromEntries(rates.map((one) => [one, placesBy(entries, kind, one)]));
  const ordered = entries.map((entry) => [places[rate](entry) ?? entries.length + 1, entry]).sort(([a], [b]) => a - b).map(([, entry]) => entry);
  const longest = Object.fromEntries(rates.map((one) => [one, most(entries.map(({ point }) => point[one] ?? 0))]));
  const cells = (entry) => {
    const { row: { card, spread }, point } = entry;
    const figures = rates.flatMap((one) => (isKnown(point[one]) ? [places[one](entry), barCell(point[one], longest[one], card)] : [null, null]));
    const remarks = [card.isImported && problemText(problem) && "at its own tool's problem size", spread && `its fleet: ${spreadText(spread)}`];
    return [card.name, ...figures, card.architecture, card.computeUnits && counted(card.computeUnits, card.unit),
      point.mhz && `${point.mhz} MHz, ${point.clockSource}`, joined(remarks, "; ")];
  };
  const heading = (one) => ({
    value: `place ${RATE_WORDS[one]}`, className: "number",
    shown: button(`rank-${one}`, `place ${RATE_WORDS[one]}`, () => choose({ rate: one }), { ariaPressed: String(one === rate) }),
  });
  const title = joined([kind.id, problemText(problem)]);
  const columns = ["card", ...rates.flatMap((one) => [heading(one), numeric(unitOf(kind, one).name)]), "architecture", "compute units", "clock", "remarks"];
  const panel = table({ id: "ranking-table", title, columns, rows: ordered.map(cells) });
  panel.querySelector(".save").before(saveChartButtons("ranking", () => rankingChart(title, ordered, rate, unitOf(kind, rate))));
  return panel;
}

function drawRanking() {
  const shown = shownCards();
  const soundCount = (kind) => rowsOf(kind, shown).filter(isSound).length;
  const kinds = data.kinds.filter((kind) => isInSuite(kind.id) && soundCount(kind));
  if (shown.length < 2 || !kinds.length) return null;
  const usual = kinds.find((kind) => kind.id === "float/mad32") ?? kinds.reduce((a, b) => (soundCount(b) > soundCount(a) ? b : a));
  const [index, kindList] = picker("rank", "Benchmark", kinds.map((kind) => [kind.id]), { usual: usual.id });
  const [kind, rows] = [kinds[index], rowsOf(kinds[index], shown)];
  const problems = problemsOf(rows).sort((a, b) => a - b);
  const fittest = problemText(comparedOn(shown).find((one) => one.kind === kind).problem);
  const [at, problemList] = picker("problem", "Problem", problems.map((one) => [problemText(one)]), { usual: fittest });
  const entries = rows.map((row) => ({ row, point: soundPointAt(row, problems[at]) })).filter(({ point }) => point);
  const lacking = shown.filter((card) => !entries.some(({ row }) => row.card === card));
  const reasons = lacking.map((card) => `${card.name}: ${whyNoFigure(card.rows.get(kind), problems[at])}`);
  return [
    "A figure per clock is for one compute unit, which is not the same thing on every card. A figure per second is for the whole card.",
    controls(kindList, problemList), rankingTable(kind, problems[at], entries),
    lacking.length > 0 && disclosure("unranked", `${counted(lacking.length, "card")} without a sound figure here`, bullets(reasons)),
  ];
}
