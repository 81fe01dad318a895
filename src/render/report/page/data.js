// The cards and their figures, unpacked from what src/render/report/ embeds.

const data = JSON.parse(document.getElementById("data").textContent);
const RATES = ["per_clock", "per_second"];

/** What many rows have in common is stored once, and given by its index. A problem is known by that index. */
const shared = (index) => (isKnown(index) ? data.shared[index] : undefined);

function unpackPoint([problem, per_clock, per_second, tuning, samples, interval, mhz, clockSource, launch, deviceMs, wallMs, verdict]) {
  return {
    problem, per_clock, per_second, samples, interval, mhz, deviceMs, wallMs,
    tuning: shared(tuning), clockSource: shared(clockSource), launch: shared(launch), verdict: shared(verdict),
  };
}

/** `best` has the best tuning at each problem, and `peak` is the one that is the benchmark's figure. */
function unpackRow(card, row) {
  const best = new Map((row.best ?? []).map(unpackPoint).map((point) => [point.problem, point]));
  const kind = data.kinds[row.kind];
  return { status: "ok", derived: {}, ...row, kind, id: kind.id, card, best, peak: best.get(row.peak) };
}

const cards = data.cards.map((packed, index) => {
  const card = { answers: [], limits: [], ...packed, index };
  card.rows = new Map((packed.rows ?? []).map((row) => [data.kinds[row.kind], unpackRow(card, row)]));
  return card;
});

/** A figure that is not `ok` is never drawn or ranked. */
const isSound = (row) => row?.status === "ok" && Boolean(row.peak);

/** An imported figure states no problem, so it stands at every one. */
const pointAt = (row, problem) => row?.best.get(problem) ?? (row?.card.isImported ? row.peak : undefined);
const soundPointAt = (row, problem) => (isSound(row) ? pointAt(row, problem) : undefined);
const rowsOf = (kind, among) => among.map((card) => card.rows.get(kind)).filter(Boolean);
const unitOf = (kind, rate) => data.units[kind[rate]];

/** How many times as fast the first figure is as the second. */
const speedRatio = (unit, value, other) => (unit.isLessBetter ? other / value : value / other);

/** The problems at which any of the rows has a figure, the fittest for comparing them first: the one that most of
 * them have run, then the one that is most like those of their peaks, and then the largest. */
function problemsOf(rows) {
  const measured = rows.filter((row) => isSound(row) && !row.card.isImported);
  const stating = measured.length ? measured : rows.filter((row) => row.peak);
  const fitness = (problem) => {
    const axes = Object.entries(shared(problem));
    const likeness = stating.flatMap((row) => axes.filter(([axis, value]) => shared(row.peak.problem)[axis] === value));
    return [stating.filter((row) => row.best.has(problem)).length, likeness.length, shared(problem).size ?? 0];
  };
  const scored = distinct(stating.flatMap((row) => [...row.best.keys()])).map((problem) => [problem, fitness(problem)]);
  return scored.sort(([, a], [, b]) => b[0] - a[0] || b[1] - a[1] || b[2] - a[2]).map(([problem]) => problem);
}

/** Each benchmark that any of the cards has, with its problem. Methods for the same job all get the same one. */
function comparedOn(among) {
  const kinds = data.kinds.filter((kind) => among.some((card) => card.rows.has(kind)));
  const problems = new Map();
  for (const rivals of groupBy(kinds, (kind) => kind.job ?? kind).values()) {
    const [problem] = problemsOf(rivals.flatMap((kind) => rowsOf(kind, among)));
    rivals.forEach((kind) => problems.set(kind, problem));
  }
  return kinds.map((kind) => ({ kind, problem: problems.get(kind) }));
}

const problemText = (problem) => (isKnown(problem) ? describe(shared(problem)) : "");
