// The heading and the controls.

function drawAll() {
  [drawComparison, drawSweeps, drawLatency, drawSizes, drawEvidence].forEach((draw) => draw());
}

function cardTile(card) {
  const { device } = card;
  const peak = card.benchmarks.map((one) => one.peak).find((one) => one?.clock_mhz);
  const box = element("input", { type: "checkbox", checked: true, onchange: () => { card.isShown = box.checked; drawAll(); } });
  const lines = [
    [device.name !== card.name && device.name],
    [device.architecture, device.compute_units && `${device.compute_units} ${device.unit ?? "CU"}s`],
    [peak && `${Math.round(peak.clock_mhz)} MHz, ${peak.clock_source}`],
    [device.platform, device.driver],
    [card.origin === "run" ? card.time?.slice(0, 10) : `imported from ${card.origin}, unverified`],
  ].map((parts) => parts.filter(Boolean).join(" · ")).filter(Boolean);
  return element("label", { className: "card", colour: card.colour }, box, element("h3", {}, card.name), lines.map((line) => element("small", {}, line)));
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  document.getElementById("theme").textContent = isDark ? "Light" : "Dark";
  drawAll();
}

function start() {
  const byId = (id) => document.getElementById(id);
  const all = cards.flatMap((card) => card.benchmarks);
  document.title = byId("title").textContent = data.title ?? cards.map((card) => card.name).join(" vs ");
  byId("summary").textContent = `${all.filter((one) => one.status === "ok").length} figures, of which ` +
    `${all.filter((one) => one.status === "ok" && one.verified).length} had their output verified against the host. Untick a card to leave it out.`;
  byId("cards").append(...cards.map(cardTile));
  byId("footer").textContent = `Made by gpubench ${data.version} from ${distinct(cards.map((card) => card.file)).join(", ")}. Charts by Plotly.js (MIT licence).`;
  byId("suite").append(new Option("all suites", ""), ...distinct(all.map((one) => suiteOf(one.id))).map((suite) => new Option(suite, suite)));
  for (const name of ["suite", "rate"]) {
    byId(name).value = state[name];
    byId(name).onchange = () => { state[name] = byId(name).value; drawAll(); };
  }
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => setTheme(system.matches);
  byId("theme").onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
  setTheme(system.matches);
}

start();
