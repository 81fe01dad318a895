// Figures and parameters as text.

const isKnown = (value) => value !== null && value !== undefined;
const distinct = (values) => [...new Set(values)];
const joined = (parts, between = ", ") => parts.filter(Boolean).join(between);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const suiteOf = (id) => id.split("/")[0];
const nameOf = (id) => id.slice(id.indexOf("/") + 1);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return groups;
}

const formatter = (options) => new Intl.NumberFormat("en", options).format;
const [wholeNumber, twoDigits, threeDigits, fourDigits] = [
  formatter({ maximumFractionDigits: 0 }), ...[2, 3, 4].map((digits) => formatter({ maximumSignificantDigits: digits })),
];
const figure = (value) => (value >= 1e4 ? wholeNumber : fourDigits)(value);
const times = (ratio) => `${(ratio < 0.1 ? twoDigits : threeDigits)(ratio)}×`;
const percent = (share) => `${twoDigits(100 * share)}%`;

function binary(value) {
  const [bits, suffix] = [[30, "Gi"], [20, "Mi"], [10, "Ki"]].find(([bits]) => value > 0 && value % 2 ** bits === 0) ?? [0, ""];
  return `${value / 2 ** bits}${suffix}`;
}

/** The built-in axes, each with a function from its value to words. A user's own keep their names. */
const AXES = new Map(Object.entries({
  ilp: (value) => counted(value, "chain"),
  warps: (value) => counted(value, "warp"),
  width: (value) => `vectors of ${value}`,
  group_size: (value) => `groups of ${value}`,
  bins: (value) => `${binary(value)} bins`,
  sorted: (value) => (value ? "already sorted" : "in random order"),
  key_bits: (value) => `keys of ${value} bits`,
  contention: (value) => `${value ? binary(value) : "all"} on each address`,
  USED: (value) => (value ? "result used" : "result unused"),
  ways: (value) => `${value} in each bank`,
  paths: (value) => counted(value, "path"),
  INSTRUCTIONS: (value) => `${value} instructions`,
  ops_per_word: (value) => `${counted(value, "operation")} a word`,
  set_kib: (value) => (value ? `a working set of ${binary(value * 1024)}B` : ""),
}));

/** A launched kernel's values are texts, and are shown as the compiler got them. */
function describeAxis([axis, value]) {
  if (typeof value === "string") return `${axis}=${value}`;
  return AXES.get(axis)?.(value) ?? `${axis} ${binary(value)}`;
}

const describe = (params) => joined(Object.entries(params).map(describeAxis));
const without = (params, axis) => Object.fromEntries(Object.entries(params).filter(([name]) => name !== axis));
