// Every figure in a table, each row opening onto how it was measured.

function evidenceOf(card, benchmark) {
  const { peak, vendor } = benchmark;
  const unit = data.units[benchmark.metric];
  const shown = (value) => figure(value * unit.scale);
  const launch = peak?.launch;
  const facts = {
    Status: benchmark.status + (benchmark.reason ? `: ${benchmark.reason}` : ""),
    Output: peak && (benchmark.verified ? "verified against the host" : "not verified"),
    Peak: isKnown(peak?.[benchmark.metric]) && `${shown(peak[benchmark.metric])} ${unit.name}`,
    At: peak && describe(peak.params),
    Samples: peak?.samples && `${peak.samples.length}${benchmark.runs ? `, in the middle one of ${benchmark.runs.length} runs` : ""}${peak.interval_95 ? `; 95% interval ${peak.interval_95.map(shown).join(" to ")}` : ""}`,
    Clock: peak?.clock_mhz && `${Math.round(peak.clock_mhz)} MHz, ${peak.clock_source}`,
    Launch: launch && `${launch.groups} groups of ${launch.group_size}; ${launch.timer} timer${launch.launches ? "" : `; residency ${launch.residency}`}`,
    Time: peak?.wall_seconds && `${peak.seconds ? `${figure(peak.seconds * 1e3)} ms on the device, ` : ""}${figure(peak.wall_seconds * 1e3)} ms wall`,
    Kernel: benchmark.kernel_hash && `${benchmark.form}, ${benchmark.kernel_hash}`,
    Vendor: vendor.expected && `${figure(vendor.expected)}, ${vendor.verdict}: ${vendor.source}`,
    Notes: benchmark.notes?.join("; "),
  };
  const entries = Object.entries(facts).filter(([, text]) => text).flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]);
  return element("div", { className: "card", colour: card.colour }, element("h3", {}, card.name), element("dl", {}, entries));
}

/** Whether the card is the baseline's model. Only then is its ratio a change, which gets a verdict. */
const isBaselineModel = (card) => ["name", "compute_units"].every((key) => card.device[key] === cards[0].device[key]);

function evidenceRow(row) {
  const rate = rateFor(row.metrics, shownCells(row));
  const cellOf = (card) => {
    const cell = row.cells[card.index];
    if (cell && cell.status !== "ok") return element("td", { className: cell.status }, cell.status);
    const ratio = card.index > 0 && cell?.[`ratio_${rate.key}`];
    const verdict = ratio && isBaselineModel(card) && cell.verdict ? `, ${cell.verdict}` : "";
    return element("td", {}, isKnown(cell?.[rate.key]) && figure(cell[rate.key] * rate.scale), ratio ? element("span", { className: "ratio" }, times(ratio) + verdict) : null);
  };
  const toggle = () => {
    const wasOpen = button.ariaExpanded === "true";
    button.ariaExpanded = String(!wasOpen);
    if (wasOpen) return line.nextSibling.remove();
    const each = shownCards().flatMap((card) => card.benchmarks.filter((one) => one.id === row.id).map((one) => evidenceOf(card, one)));
    line.after(element("tr", { className: "detail" }, element("td", { colSpan: 2 + cards.length }, element("div", { className: "cards" }, each))));
  };
  const button = element("button", { type: "button", ariaExpanded: "false", onclick: toggle }, `${suiteOf(row.id)}/${rowName(row)}`);
  const line = element("tr", {}, element("td", {}, button, element("small", { className: "phone" }, rate.name)), element("td", { className: "skipped" }, rate.name), shownCards().map(cellOf));
  return line;
}

function drawEvidence() {
  const rows = allRows();
  if (!rows.length) return fillSection("evidence");
  const titles = ["benchmark", "unit", ...shownCards().map((card) => card.name)].map((title) => element("th", { scope: "col" }, title));
  fillSection("evidence", "The figures and their evidence", `Open a row to see how it was measured. A ratio is the speed over that of ${cards[0].name}.`,
    element("div", { className: "panel scroll" }, element("table", {}, element("thead", {}, element("tr", {}, titles)), element("tbody", {}, rows.map(evidenceRow)))));
}
