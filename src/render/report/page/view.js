// The view is all that the reader has chosen. It lives in the URL's fragment and nowhere else, so that a link, a
// reload and Back all give the same page. A part is redrawn when a key that it has read changes.

import { discardCharts, drawChartsNow, drawChartsSoon } from "page/chart.js";
import { nodes } from "page/widgets.js";

/** @type {Part[]} */
const parts = [];
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let fragment = new URLSearchParams(location.hash.slice(1));
/** @type {Part | null} */
let partBeingDrawn = null;
export let isPrinting = false;

/** @param {string} key */
export function chosen(key) {
  partBeingDrawn?.read.set(key, fragment.get(key));
  return fragment.get(key);
}

/** @param {string} key */
export const chosenList = (key) => chosen(key)?.split(",") ?? [];

/**
 * The present view with these changes. An empty value removes its key. `at` names the section to go to.
 * @param {View} changes
 */
export function linkTo(changes) {
  const changed = new URLSearchParams(fragment);
  for (const [key, value] of Object.entries({ at: "", ...changes })) {
    if (value === "") changed.delete(key); else changed.set(key, String(value));
  }
  return `#${changed}`;
}

/**
 * @param {View} changes
 * @param {{ replacesLast?: boolean }} options
 */
export function choose(changes, { replacesLast = false } = {}) {
  history[replacesLast ? "replaceState" : "pushState"](null, "", linkTo(changes));
  redraw();
}

/**
 * @param {string} key
 * @param {string} item
 */
export function toggle(key, item) {
  const list = chosenList(key);
  choose({ [key]: (list.includes(item) ? list.filter((other) => other !== item) : [...list, item]).join(",") });
}

export function isDark() {
  const theme = chosen("theme");
  return !isPrinting && (theme ? theme === "dark" : systemIsDark.matches);
}

/**
 * `draw` returns the host's children, or nothing to hide it. A part with links depends on the whole view.
 * @param {HTMLElement} host
 * @param {() => Content} draw
 * @param {{ hasLinks?: boolean }} options
 */
export function addPart(host, draw, { hasLinks = false } = {}) {
  parts.push({ host, draw, hasLinks, read: null });
}

/** @param {Part} part */
function drawPart(part) {
  const scrolled = [...part.host.querySelectorAll(".scroll")].map((box) => ({ id: box.id, left: box.scrollLeft, top: box.scrollTop }));
  discardCharts(part.host);
  part.read = new Map();
  partBeingDrawn = part;
  const content = part.draw();
  partBeingDrawn = null;
  part.host.hidden = !content;
  part.host.replaceChildren(...nodes([content]));
  for (const { id, left, top } of scrolled) if (left || top) document.getElementById(id)?.scrollTo(left, top);
}

/**
 * The control that has the focus is made anew, and gets back its focus and its place on the screen.
 * @param {{ isWhole?: boolean }} options
 */
function redraw({ isWhole = false } = {}) {
  fragment = new URLSearchParams(location.hash.slice(1));
  const { id } = document.activeElement;
  const top = id && document.activeElement.getBoundingClientRect().top;
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  /** @param {Part} part */
  const isStale = (part) => !part.read || part.hasLinks || [...part.read].some(([key, value]) => fragment.get(key) !== value);
  parts.filter((part) => isWhole || isStale(part)).forEach(drawPart);
  const control = id && document.getElementById(id);
  if (control && !isPrinting) {
    control.focus({ preventScroll: true });
    scrollBy(0, control.getBoundingClientRect().top - top);
  }
  drawChartsSoon();
}

export function goToSection() {
  const section = [...document.querySelectorAll("section")].find((one) => one.id === fragment.get("at"));
  section?.scrollIntoView();
  section?.querySelector("h2")?.focus({ preventScroll: true });
}

export function followView() {
  addEventListener("hashchange", () => { redraw(); goToSection(); });
  systemIsDark.addEventListener("change", () => isPrinting || redraw({ isWhole: true }));
  addEventListener("beforeprint", () => { isPrinting = true; redraw({ isWhole: true }); drawChartsNow(); });
  addEventListener("afterprint", () => { isPrinting = false; redraw({ isWhole: true }); });
  redraw();
  goToSection();
}
