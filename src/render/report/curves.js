// The sweeps: rate against warps, latency against the working set, and workloads against their size.

const without = (params, ...axes) => Object.fromEntries(Object.entries(params).filter(([axis]) => !axes.includes(axis)));
const problemOf = (benchmark, point) => Object.fromEntries((benchmark.problem_axes ?? []).map((axis) => [axis, point.params[axis]]));
const valuesOf = (points, axis) => distinct(points.map((point) => point.params[axis]).filter(isKnown));

/** The points at the peak's problem, and the axis that they vary along. A CPU has one "warp". */
function sweepOf(benchmark) {
  const problem = describe(problemOf(benchmark, benchmark.peak));
  const points = benchmark.points.filter((point) => describe(problemOf(benchmark, point)) === problem);
  return { points, axis: ["warps", "ilp"].find((axis) => valuesOf(points, axis).length > 1) };
}

function sweepPanel(card, benchmark) {
  const { points, axis } = sweepOf(benchmark);
  const rate = rateFor(benchmark.metrics, points);
  const along = axis === "ilp" ? "independent chains" : `${card.device.warp_size === 64 ? "wavefronts" : "warps"} per ${card.device.unit ?? "CU"}`;
  const varying = Object.keys(points[0].params).filter((other) => other !== axis && valuesOf(points, other).length > 1);
  const lineOf = (point) => varying.map((other) => (other === "ilp" ? `${point.params.ilp} chain${point.params.ilp > 1 ? "s" : ""}` : `${other} ${point.params[other]}`)).join(", ");
  const traces = [...groupBy(points.filter((point) => isKnown(point[rate.key])), lineOf)].map(([name, own], index) =>
    curve(name || card.name, COLOURS[index % COLOURS.length], own.map((point) => {
      const value = point[rate.key] * rate.scale;
      return [point.params[axis], value, `${point.params[axis]} ${along}: ${figure(value)} ${rate.name}`];
    })));
  const { expected, source } = benchmark.vendor;
  if (expected && rate.key === "per_clock") {
    const ends = [0, Math.max(...valuesOf(points, axis))].map((x) => [x, expected, source]);
    traces.push({ ...curve(`vendor's table: ${figure(expected)}`, "#8892a0", ends), mode: "lines", line: { color: "#8892a0", width: 1.5, dash: "dash" } });
  }
  return panel(card.name, benchmark.id, traces, {
    xaxis: { title: axisTitle(along), rangemode: "tozero" }, yaxis: { title: axisTitle(rate.name), rangemode: "tozero" },
  });
}

function drawSweeps() {
  const swept = shownCards().flatMap((card) => soundOf(card).filter((one) => sweepOf(one).axis).map((one) => [card, one]));
  if (!swept.length) return fillSection("sweeps");
  const [id, list] = picker("sweep", "Benchmark", distinct(swept.map(([, one]) => one.id)), ["float/fma32"], drawSweeps);
  fillSection("sweeps", "How many warps it takes",
    "The rate rises until there is enough independent work to hide each operation's latency. It dips where the warps do not divide evenly among the schedulers.",
    list, element("div", { className: "panels" }, swept.filter(([, one]) => one.id === id).map(([card, one]) => sweepPanel(card, one))));
}

const otherAxes = (benchmark, point) => describe(without(problemOf(benchmark, point), "size"));
const hasSizes = (benchmark) => benchmark.problem_axes?.includes("size") && valuesOf(benchmark.points, "size").length > 1;

/** The best tuning at each size. */
function sizeCurve(name, colour, points, rate) {
  const bySize = groupBy(points.filter((point) => isKnown(point[rate.key])), (point) => point.params.size);
  return curve(name, colour, [...bySize].map(([size, own]) => {
    const value = (rate.isLessBetter ? Math.min : Math.max)(...own.map((point) => point[rate.key])) * rate.scale;
    return [size, value, `size ${binary(size)}: ${figure(value)} ${rate.name}`];
  }));
}

function sizePanel(heading, caption, traces, rate, { title = "size", isLogarithmic = false } = {}) {
  const [sizes, values] = ["x", "y"].map((side) => traces.flatMap((trace) => trace[side]));
  const [least, most] = [Math.floor(Math.log2(Math.min(...sizes))), Math.ceil(Math.log2(Math.max(...sizes)))];
  const step = Math.ceil((most - least) / 6) || 1;
  const tickvals = Array.from({ length: Math.floor((most - least) / step) + 1 }, (_, at) => 2 ** (least + at * step));
  return panel(heading, caption, traces, {
    xaxis: { type: "log", title: axisTitle(title), tickvals, ticktext: tickvals.map(binary) },
    yaxis: isLogarithmic ? logAxis(values, rate.name) : { title: axisTitle(rate.name), rangemode: "tozero" },
  });
}

const isCacheCurve = (benchmark) => ["global_chase", "working_set_read"].includes(benchmark.workload) && hasSizes(benchmark);

function drawLatency() {
  const found = shownCards().flatMap((card) => soundOf(card).filter(isCacheCurve).map((one) => ({ card, one })));
  if (!found.length) return fillSection("latency");
  const panels = [...groupBy(found, ({ one }) => one.id)].map(([id, own]) => {
    const rate = rateFor(own[0].one.metrics, own.flatMap(({ one }) => one.points));
    const traces = own.map(({ card, one }) => sizeCurve(card.name, card.colour, one.points, rate));
    return sizePanel(rate.isLessBetter ? "Latency" : "Bandwidth", id, traces, rate, { title: "working set in bytes", isLogarithmic: true });
  });
  fillSection("latency", "Caches", "Each plateau of the latency is a level of the memory system, and ends where the working set outgrows it.",
    element("div", { className: "panels" }, panels.sort((a, b) => b.firstChild.textContent.localeCompare(a.firstChild.textContent))));
}

function sizeGroup(suite, found) {
  const settings = distinct(found.flatMap(({ one }) => one.points.map((point) => otherAxes(one, point))));
  const [setting, list] = picker(`size-${suite}`, "Problem", settings, [otherAxes(found[0].one, found[0].one.peak)], drawSizes);
  const ids = distinct(found.map(({ one }) => one.id));
  const chosen = (one) => one.points.filter((point) => otherAxes(one, point) === setting);
  const panels = [...groupBy(found.filter(({ one }) => chosen(one).length), ({ card, one }) => `${card.index} ${one.metrics.per_second}`).values()].map((own) => {
    // Whole workloads are always compared per second, never per clock.
    const rate = { key: "per_second", ...data.units[own[0].one.metrics.per_second] };
    const traces = own.map(({ one }) => sizeCurve(nameOf(one.id), COLOURS[ids.indexOf(one.id) % COLOURS.length], chosen(one), rate));
    const values = traces.flatMap((trace) => trace.y);
    return sizePanel(`${suite} on ${own[0].card.name}`, setting, traces, rate, { isLogarithmic: suite === "memory" && Math.min(...values) > 0 });
  });
  return [list || element("div", { className: "picker" }), element("div", { className: "panels" }, panels)];
}

function drawSizes() {
  const found = shownCards().flatMap((card) => {
    const sized = soundOf(card).filter((one) => one.problem_axes?.includes("size") && !isCacheCurve(one));
    // A method that ran at one size only still belongs beside its rivals' curves.
    const suites = sized.filter(hasSizes).map((one) => suiteOf(one.id));
    return sized.filter((one) => suites.includes(suiteOf(one.id))).map((one) => ({ card, one }));
  });
  if (!found.length) return fillSection("sizes");
  fillSection("sizes", "Workloads by size", "Every method at its best tuning. A curve ends where a launch would have taken too long, or memory ran out.",
    ...[...groupBy(found, ({ one }) => suiteOf(one.id))].map(([suite, own]) => sizeGroup(suite, own)));
}
