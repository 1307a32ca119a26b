// A dataset's signals, marked with what the data check found.

import { get, path } from "../api.js";
import { colour, inert, line, seriesColour, stacked } from "../charts.js";
import { h } from "../dom.js";
import { shortened, words } from "../format.js";
import { zoomable } from "../zoom.js";

const MAX_PLOTTED = 8;
// Characters that fit across a panel on a phone.
const LONGEST_CAPTION = 38;

export async function signalsPlot({ id }, roles, findings) {
  const all = [...roles.outputs, ...roles.inputs];
  const names = all.slice(0, MAX_PLOTTED);
  const drifts = findings.some(({ kind }) => kind === "drift");
  const baselines = new Map(Object.entries(drifts ? await get(path`web/datasets/${id}/drift`, roles).catch(() => ({})) : {}));
  const about = (name) => findings.filter(({ signals }) => signals.includes(name));

  function panel(name, { x, y }) {
    const baseline = baselines.get(name);
    const traces = [
      line(name, x, y, seriesColour(roles.outputs.includes(name) ? 0 : 2)),
      baseline && line("Drift", baseline.x, baseline.y, null, { line: { color: colour("series-1"), dash: "dash" } }),
      outliers(about(name).flatMap(({ rows }) => rows), x, y),
    ];
    return { title: name, traces: traces.filter(Boolean) };
  }

  const annotations = names.map((name, index) => caption(name, about(name), index)).filter(({ text }) => text);
  const load = async (range) => {
    const series = await get(path`web/datasets/${id}/signals`, { column: names, ...range });
    return stacked("Row", names.map((name, index) => panel(name, series[index])), { showlegend: false, annotations });
  };
  return [
    zoomable(50 + 135 * names.length, await load(), load),
    all.length > names.length && h("p.hint", `The first ${names.length} of ${all.length} signals are shown.`),
  ];
}

/** A row that thinning left out is marked at the next one that it kept. */
function outliers(rows, x, y) {
  const shown = rows.filter((row) => row >= x[0] && row <= x.at(-1));
  const heights = shown.map((row) => y[x.findIndex((kept) => kept >= row)]);
  const marker = { color: colour("bad"), symbol: "circle-open", size: 10, line: { width: 2 } };
  return shown.length > 0 && { name: "Outlier", x: shown, y: heights, mode: "markers", marker };
}

function caption(name, findings, index) {
  const label = ({ kind, signals: [input, output] }) => {
    if (kind !== "feedback") return words(kind);
    return name === input ? `Feedback from ${output}` : `Fed back to ${input}`;
  };
  return {
    text: inert(shortened([...new Set(findings.map(label))].join(" · "), LONGEST_CAPTION)),
    xref: "paper", x: 0, xanchor: "left",
    yref: `y${index ? index + 1 : ""} domain`, y: 1, yanchor: "top",
    showarrow: false, font: { color: colour("warn") }, bgcolor: colour("warn-soft"),
  };
}
