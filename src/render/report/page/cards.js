// Which cards are shown, and the controls that choose them.

import { COLOURS, GREY, colourAt } from "page/chart.js";
import { RATES, cards, data, isSound } from "page/data.js";
import { choose, chosen, chosenList, toggle } from "page/view.js";
import { button, element, isFoundIn, picker, searchField, small } from "page/widgets.js";
import { counted, distinct, isKnown, joined, suiteOf } from "page/words.js";

/** More cards than this cannot be told apart in one chart. */
const MAX_CHARTED = 8;
/** These need no search, and are all named in the title. */
export const FEW_CARDS = 4;
const UNKNOWN = "unknown";

export const compareTexts = new Intl.Collator("en", { numeric: true }).compare;
/** @type {[value: string, text: string, keyOf: (card: Card) => string][]} */
const ORDERS = [
  ["", "as given", () => ""],
  ["name", "by name", (card) => card.name],
  ["vendor", "by vendor", (card) => `${card.vendor ?? UNKNOWN} ${card.name}`],
  ["architecture", "by architecture", (card) => `${card.architecture ?? UNKNOWN} ${card.name}`],
];

/** @param {Card} card */
const factsOf = (card) => [card.name, card.device, card.vendor, card.architecture, card.chip, card.driver, ...(card.fleet?.members ?? [])];
/** @param {CardFact} key */
const valuesOfCards = (key) => distinct(cards.map((card) => card[key] ?? UNKNOWN)).sort(compareTexts);

/** The cards that pass the search and the filters, ticked or not. */
function listedCards() {
  const filters = /** @type {CardFact[]} */ (["vendor", "architecture"]).filter((key) => valuesOfCards(key).includes(chosen(key)));
  const [, , keyOf] = ORDERS.find(([value]) => value === chosen("sort")) ?? ORDERS[0];
  return cards.filter((card) => isFoundIn("search", factsOf(card)) && filters.every((key) => (card[key] ?? UNKNOWN) === chosen(key)))
    .sort((a, b) => compareTexts(keyOf(a), keyOf(b)));
}

export function shownCards() {
  const hidden = new Set(chosenList("hide"));
  return listedCards().filter((card) => !hidden.has(String(card.index)));
}

/**
 * A function from a card to its colour. Where there are too few colours for all, those that are shown share them out.
 * @returns {(card: Card) => string}
 */
export function cardColours() {
  const coloured = cards.length > COLOURS.length ? shownCards() : cards;
  return (card) => (coloured.includes(card) ? colourAt(coloured.indexOf(card)) : GREY);
}

/**
 * @param {Card[]} among
 * @returns {Choice[]}
 */
export const cardOptions = (among) => among.map((card) => [String(card.index), card.name]);

/**
 * The cards that a section draws, of those that it could: all of them, or of too many the one that the reader picks.
 * @param {string} section
 * @param {Card[]} able
 * @returns {[Card[], Content]}
 */
export function chartedCards(section, able) {
  if (able.length <= MAX_CHARTED) return [able, null];
  const [index, list] = picker("card", `One of ${able.length} cards (tick up to ${MAX_CHARTED} to see them together)`, cardOptions(able), { id: `${section}-card` });
  return [[able[index]], list];
}

export const SUITES = distinct(data.kinds.map((kind) => suiteOf(kind.id)));
/** @param {string} id */
export const isInSuite = (id) => !SUITES.includes(chosen("suite")) || suiteOf(id) === chosen("suite");
/** @param {Card} card */
export const soundRows = (card) => [...card.rows.values()].filter((row) => isSound(row) && isInSuite(row.id));

/**
 * The rows of the shown cards that pass `isWanted`, as far as a section draws them, and its list of cards if it needs one.
 * @param {string} section
 * @param {(row: Row) => unknown} isWanted
 * @returns {[Row[], Content]}
 */
export function chartedRows(section, isWanted) {
  const [charted, list] = chartedCards(section, shownCards().filter((card) => soundRows(card).some(isWanted)));
  return [charted.flatMap((card) => soundRows(card).filter(isWanted)), list];
}

/** @param {Card} card */
const hasClock = (card) => [...card.rows.values()].some((row) => isKnown(row.peak?.per_clock));
/** Units differ so much between many cards that only the rate of the whole card ranks them. Per clock, a card with no clock would vanish. */
export const USUAL_RATE = cards.length > MAX_CHARTED || !cards.every(hasClock) ? "per_second" : "per_clock";
const chosenRate = () => RATES.find((rate) => rate === chosen("rate")) ?? USUAL_RATE;

/**
 * The chosen rate if any of the points has it, and otherwise the one per second.
 * @param {{ per_clock?: unknown }[]} points
 * @returns {Rate}
 */
export const rateFor = (points) => (chosenRate() === "per_clock" && points.some((point) => isKnown(point?.per_clock)) ? "per_clock" : "per_second");

/**
 * Whose figures they are, for a card that gpubench did not measure.
 * @param {Card} card
 */
export const provenanceOf = (card) => (card.origin === "vendor" ? "published figures, not measured" : `from ${card.origin}, not verified`);

/**
 * @param {Card} card
 * @param {string} colour
 * @param {boolean} isShown
 */
function cardTile(card, colour, isShown) {
  const box = element("input", { id: `card-${card.index}`, type: "checkbox", checked: isShown, onchange: () => toggle("hide", String(card.index)) });
  const lines = [
    [!card.name.includes(card.model) && card.device],
    [card.vendor, card.architecture, card.computeUnits && counted(card.computeUnits, card.unit)],
    [card.driver, card.isImported ? provenanceOf(card) : card.date],
    [card.credit],
  ];
  return element("label", { className: "card", colour }, box, element("h3", {}, card.name), lines.map((line) => small(joined(line, " · "))));
}

export function drawCardControls() {
  /** @param {CardFact} key @param {string} label */
  const filter = (key, label) => valuesOfCards(key).length > 1 && picker(key, label, [["", "all"], ...valuesOfCards(key).map((value) => [value])])[1];
  /** @param {boolean} isShown */
  const tick = (isShown) => () => {
    const listed = listedCards().map((card) => String(card.index));
    choose({ hide: [...chosenList("hide").filter((index) => !listed.includes(index)), ...(isShown ? [] : listed)].join(",") });
  };
  return (cards.length > FEW_CARDS || chosen("search") !== null) && [
    searchField("search", "Search", "name, chip or driver"),
    filter("vendor", "Vendor"), filter("architecture", "Architecture"),
    picker("sort", "Order", ORDERS.map(([value, text]) => [value, text]))[1],
    button("tick-all", "Tick all", tick(true)), button("tick-none", "Untick all", tick(false)),
  ];
}

export function drawCards() {
  const [shown, colourOf] = [shownCards(), cardColours()];
  const count = shown.length ? `${shown.length} of ${cards.length} cards are shown.` : "No card is shown. Tick one, or widen the search.";
  return [
    element("div", { id: "card-list", className: "cards scroll", role: "group", ariaLabel: "Cards to show" },
      listedCards().map((card) => cardTile(card, colourOf(card), shown.includes(card)))),
    shown.length < cards.length && element("p", { className: "lead", role: "status" }, count),
  ];
}
