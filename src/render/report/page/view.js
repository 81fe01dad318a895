// The view is all that the reader has chosen. It lives in the URL's fragment and nowhere else, so that a link, a
// reload and Back all give the same page. A part is redrawn when a key that it has read changes.

import { discardCharts, drawChartsNow, drawChartsSoon } from "page/chart.js";
import { controlInUse, presentPlace, returnTo, sectionOnScreen } from "page/place.js";
import { nodes } from "page/widgets.js";

/** @type {Part[]} */
const parts = [];
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
let fragment = new URLSearchParams(location.hash.slice(1));
/** @type {Part | null} */
let partBeingDrawn = null;
export let isPrinting = false;
/** The key of the search that is being typed. All its letters are one step of the history. */
let beingTyped = "";
let nextRemembering = 0;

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

/** Keeps the reader's place with the present step of the history, for Back and for a reload. */
function rememberPlace() {
  clearTimeout(nextRemembering);
  history.replaceState(presentPlace(), "");
}

/**
 * Changes the view, and leaves the page where it is. The URL names that section, so that a link to it opens there.
 * @param {View} changes
 * @param {{ typed?: string }} options
 */
export function choose(changes, { typed = "" } = {}) {
  rememberPlace();
  const place = history.state;
  const at = (controlInUse()?.closest("section") ?? sectionOnScreen())?.id ?? "";
  history[typed && typed === beingTyped ? "replaceState" : "pushState"](place, "", linkTo({ at, ...changes }));
  beingTyped = typed;
  redraw();
  returnTo(place);
}

export function endTyping() {
  beingTyped = "";
}

/**
 * Changes the view, and goes to the section that `at` names.
 * @param {View} changes
 * @param {{ keepsFocus?: boolean }} options
 */
export function go(changes, { keepsFocus = false } = {}) {
  rememberPlace();
  history.pushState(null, "", linkTo(changes));
  endTyping();
  redraw();
  const section = goToSection();
  if (!keepsFocus) section?.querySelector("h2").focus({ preventScroll: true });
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
 * The control that has the focus is made anew, and gets it back.
 * @param {{ isWhole?: boolean }} options
 */
function redraw({ isWhole = false } = {}) {
  fragment = new URLSearchParams(location.hash.slice(1));
  const { id } = document.activeElement;
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  /** @param {Part} part */
  const isStale = (part) => !part.read || part.hasLinks || [...part.read].some(([key, value]) => fragment.get(key) !== value);
  parts.filter((part) => isWhole || isStale(part)).forEach(drawPart);
  if (id && !isPrinting) document.getElementById(id)?.focus({ preventScroll: true });
  drawChartsSoon();
}

function goToSection() {
  const section = [...document.querySelectorAll("section")].find((one) => one.id === fragment.get("at") && !one.hidden);
  section?.scrollIntoView();
  return section;
}

/** For a step of the history. One that the reader has not been at yet has only its URL. */
function showStep() {
  clearTimeout(nextRemembering);
  endTyping();
  redraw();
  if (history.state) returnTo(history.state); else goToSection();
}

function redrawInPlace() {
  if (isPrinting) return;
  const place = presentPlace();
  redraw({ isWhole: true });
  returnTo(place);
}

export function followView() {
  history.scrollRestoration = "manual";
  addEventListener("popstate", showStep);
  addEventListener("scroll", () => {
    clearTimeout(nextRemembering);
    nextRemembering = setTimeout(rememberPlace, 200);
  });
  systemIsDark.addEventListener("change", redrawInPlace);
  // A chart's labels are fitted to its width when it is drawn.
  matchMedia("screen and (max-width: 560px)").addEventListener("change", redrawInPlace);
  addEventListener("beforeprint", () => { isPrinting = true; redraw({ isWhole: true }); drawChartsNow(); });
  addEventListener("afterprint", () => { isPrinting = false; redraw({ isWhole: true }); });
  showStep();
}
