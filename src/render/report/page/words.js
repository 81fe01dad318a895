// Figures and parameters as text.

/** @param {unknown} value */
export const isKnown = (value) => value !== null && value !== undefined;
/**
 * @template T
 * @param {T[]} values
 */
export const distinct = (values) => [...new Set(values)];
/**
 * @param {unknown[]} parts
 * @param {string} between
 */
export const joined = (parts, between = ", ") => parts.filter(Boolean).join(between);
/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
/** @param {string} id */
export const suiteOf = (id) => id.split("/")[0];
/** @param {string} id */
export const nameOf = (id) => id.slice(id.indexOf("/") + 1);

/**
 * @template T
 * @template K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 * @returns {Map<K, T[]>}
 */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return groups;
}

/** @param {Intl.NumberFormatOptions} options */
const formatter = (options) => new Intl.NumberFormat("en", options).format;
export const [wholeNumber, twoDigits, threeDigits, fourDigits] = [
  formatter({ maximumFractionDigits: 0 }), ...[2, 3, 4].map((digits) => formatter({ maximumSignificantDigits: digits })),
];
/** @param {number} value */
export const figure = (value) => (value >= 1e4 ? wholeNumber : fourDigits)(value);
/** @param {number} ratio */
export const times = (ratio) => `${(ratio < 0.1 ? twoDigits : threeDigits)(ratio)}×`;
/** @param {number} share */
export const percent = (share) => `${twoDigits(100 * share)}%`;

/** @type {[bits: number, suffix: string][]} */
const SUFFIXES = [[30, "Gi"], [20, "Mi"], [10, "Ki"]];

/** @param {number} value */
export function binary(value) {
  const [bits, suffix] = SUFFIXES.find(([bits]) => value > 0 && value % 2 ** bits === 0) ?? [0, ""];
  return `${value / 2 ** bits}${suffix}`;
}

/**
 * The built-in axes, each with a function from its value to words. A user's own keep their names.
 * @type {Record<string, (value: number) => string>}
 */
const AXES = {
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
  pages: (value) => `${binary(value)} pages`,
  texel_bytes: (value) => `texels of ${value} bytes`,
  to_device: (value) => (value ? "to the device" : "to the host"),
  parts: (value) => ["the copy alone", "the kernel alone", "both at once"][value - 1],
  paths: (value) => counted(value, "path"),
  INSTRUCTIONS: (value) => `${value} instructions`,
  ops_per_word: (value) => `${counted(value, "operation")} a word`,
  set_kib: (value) => (value ? `a working set of ${binary(value * 1024)}B` : ""),
};

/**
 * The values of a user's kernel are texts, and are shown as the compiler got them.
 * @param {[string, number | string]} entry
 */
function describeAxis([axis, value]) {
  if (typeof value === "string") return `${axis}=${value}`;
  return Object.hasOwn(AXES, axis) ? AXES[axis](value) : `${axis} ${binary(value)}`;
}

/** @param {Params} params */
export const describe = (params) => joined(Object.entries(params).map(describeAxis));
/**
 * @param {Params} params
 * @param {string} axis
 */
export const without = (params, axis) => Object.fromEntries(Object.entries(params).filter(([name]) => name !== axis));

/**
 * The lines of a text, broken at spaces where there are any.
 * @param {string} text
 * @param {number} letters
 */
export const wrapped = (text, letters) => text.match(new RegExp(`.{1,${letters}}(?=\\s|$)|\\S{${letters}}`, "gu"))?.map((line) => line.trim()) ?? [];

/**
 * Names differ most at their ends, so the middle is left out.
 * @param {string} text
 * @param {number} letters
 */
export function shortened(text, letters) {
  const [all, half] = [[...text], Math.floor((letters - 1) / 2)];
  return all.length > letters ? `${all.slice(0, half).join("")}…${all.slice(-half).join("")}` : text;
}
