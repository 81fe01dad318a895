// The reader's place on the page: an element, and how far down the screen it is. A distance from the top of
// the page would not do, since what lies above grows and shrinks with the view.

const visibleSections = () => [...document.querySelectorAll("section")].filter((section) => !section.hidden);
const underBar = () => document.getElementById("controls").getBoundingClientRect().bottom;

/** The section at the top of the screen. There is none while the page is not scrolled. */
export function sectionOnScreen() {
  return scrollY > 0 ? visibleSections().find((section) => section.getBoundingClientRect().bottom > underBar() + 20) : undefined;
}

/** The control that the reader is using, unless it is in the bar or off the screen. */
export function controlInUse() {
  const control = document.activeElement;
  const { top, bottom } = control.getBoundingClientRect();
  return control.id && control.closest("main") && bottom > 0 && top < innerHeight ? control : undefined;
}

/** @returns {Place[]} The control first and then its section, in case the control is gone afterwards. */
export function presentPlace() {
  const anchors = [controlInUse(), sectionOnScreen()].filter(Boolean);
  return anchors.map((anchor) => ({ id: anchor.id, top: anchor.getBoundingClientRect().top }));
}

/** @param {Place[]} places */
export function returnTo(places) {
  for (const { id, top } of places) {
    const anchor = document.getElementById(id);
    if (anchor?.checkVisibility()) {
      const { top: now, height } = anchor.getBoundingClientRect();
      // A section that has shrunk to above the screen is shown from its start.
      scrollBy(0, now - (top + height > underBar() || top >= 0 ? top : underBar()));
      return;
    }
  }
  // The section itself is gone, and the next one takes its place.
  const all = [...document.querySelectorAll("section")];
  const gone = all.findIndex((section) => section.id === places.at(-1)?.id);
  if (gone >= 0) all.slice(gone).find((section) => !section.hidden)?.scrollIntoView();
  else scrollTo(0, places.length ? scrollY : 0);
}
