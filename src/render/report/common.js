// The data, the filters' state, and the pieces that every section is made of.

const data = JSON.parse(document.getElementById("data").textContent);
const COLOURS = ["#3b82f6", "#f08c1a", "#14a87c", "#d9538c", "#8b6cf0", "#1fb0cf",
  "#b8a014", "#e5533d", "#6b8e23", "#a0714f", "#7c8aa0", "#c45ad6"];
const cards = data.comparison.results.map((card, index) => ({
  ...card, index, colour: COLOURS[index], benchmarks: data.benchmarks[index], isShown: true,
}));
const state = { suite: "", rate: "per_clock", picked: {} };

const shownCards = () => cards.filter((card) => card.isShown);
const suiteOf = (id) => id.split("/")[0];
const nameOf = (id) => id.slice(id.indexOf("/") + 1);
const isInSuite = (id) => !state.suite || suiteOf(id) === state.suite;
const distinct = (values) => [...new Set(values)];
const isKnown = (value) => value !== null && value !== undefined;
/** The card's benchmarks that may be drawn. A figure that is not `ok` is never drawn. */
const soundOf = (card) => card.benchmarks.filter((one) => one.status === "ok" && one.peak && isInSuite(one.id));

/** Strings become text nodes, so nothing in a result is ever read as markup. */
function element(tag, properties, ...children) {
  const { colour, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  if (colour) made.style.setProperty("--colour", colour);
  made.append(...children.flat().filter((child) => isKnown(child) && child !== false));
  return made;
}

/** Escapes text for Plotly, which would read tags, entities and templates in a label. */
const plain = (text) => String(text).replace(/[&<>%]/g, (letter) => `&#${letter.charCodeAt(0)};`);

const figure = (value) => value.toLocaleString("en", value >= 1e4 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
const times = (ratio) => `${ratio.toLocaleString("en", { maximumSignificantDigits: ratio < 1 ? 2 : 3 })}×`;

function binary(value) {
  const [bits, suffix] = [[30, "Gi"], [20, "Mi"], [10, "Ki"], [0, ""]].find(([bits]) => value % 2 ** bits === 0);
  return value ? `${value / 2 ** bits}${suffix}` : "0";
}

const describe = (params) => Object.entries(params)
  .map(([axis, value]) => `${axis} ${axis === "contention" && !value ? "all" : binary(value)}`).join(", ");

/** The chosen rate where the figures have it, and otherwise the one per second. */
function rateFor(metrics, figures) {
  const key = state.rate === "per_clock" && figures.some((one) => isKnown(one?.per_clock)) ? "per_clock" : "per_second";
  return { key, ...data.units[metrics[key]] };
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

/** A drop-down list that keeps its choice for as long as that is an option. Returns the choice and the list. */
function picker(name, label, options, preferred, redraw) {
  const choice = [state.picked[name], ...preferred].find((one) => options.includes(one)) ?? options[0];
  const select = element("select", { id: `pick-${name}`, onchange: () => { state.picked[name] = select.value; redraw(); } },
    options.map((option) => new Option(option, option, false, option === choice)));
  return [choice, options.length > 1 && element("label", { className: "picker" }, `${label} `, select)];
}

function fillSection(id, heading, lead, ...content) {
  const section = document.getElementById(id);
  section.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
  section.hidden = !heading;
  section.replaceChildren(...element("div", {}, heading && [element("h2", {}, heading), element("p", { className: "lead" }, lead)], ...content).childNodes);
}

/** A chart with its own legend, which wraps on a phone where Plotly's would cover the plot. */
function panel(heading, caption, traces, layout) {
  const style = getComputedStyle(document.documentElement);
  const [text, muted, line, surface] = ["text", "muted", "line", "panel"].map((name) => style.getPropertyValue(`--${name}`));
  const axis = (own) => ({ gridcolor: line, linecolor: line, zerolinecolor: line, automargin: true, fixedrange: true, ...own });
  const plot = element("div", { className: "plot" });
  plot.style.height = `${layout.height ?? 320}px`;
  requestAnimationFrame(() => plot.isConnected && Plotly.newPlot(plot, traces.map((trace) => ({ ...trace, name: plain(trace.name) })), {
    height: 320, margin: { l: 8, r: 14, t: 10, b: 8 }, showlegend: false, dragmode: false, hovermode: "closest",
    paper_bgcolor: "transparent", plot_bgcolor: "transparent",
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: muted },
    hoverlabel: { bgcolor: surface, bordercolor: muted, font: { color: text } },
    ...layout, xaxis: axis(layout.xaxis), yaxis: axis(layout.yaxis),
  }, { displayModeBar: false, responsive: true }));
  const legend = traces.map((trace) => element("span", { colour: trace.marker.color }, trace.name));
  return element("div", { className: "panel" }, element("h3", {}, heading), element("small", {}, caption),
    element("div", { className: "legend" }, legend), plot);
}

/** `points` are [x, y, hover text]. */
function curve(name, colour, points) {
  points.sort((a, b) => a[0] - b[0]);
  return {
    name, mode: "lines+markers", marker: { color: colour, size: 5 }, line: { color: colour, width: 2 }, hoverinfo: "text",
    x: points.map((point) => point[0]), y: points.map((point) => point[1]),
    hovertext: points.map((point) => `<b>${plain(name)}</b><br>${plain(point[2])}`),
  };
}

const axisTitle = (text) => ({ text: plain(text), standoff: 8 });

function logAxis(values, title) {
  const decades = Math.log10(Math.max(...values) / Math.min(...values));
  return { type: "log", title: title && axisTitle(title), dtick: decades > 2 ? 1 : "D2", minorloglabels: "complete", tickformat: decades > 6 ? "~s" : ",~r" };
}
