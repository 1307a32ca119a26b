// How the search went: criteria against size, and the best score against iteration.

import { axis, chart, colour, line, scoreAxis, seriesColour } from "../charts.js";
import { card } from "../dom.js";
import { count } from "../format.js";

const NAMES = { aicc: "AICc" };

const fromOne = (values) => values.map((_, index) => index + 1);
const wholeSteps = (length) => (length < 12 ? { dtick: 1 } : {});

export function criteriaCard({ criteria, terms }) {
  const curves = Object.entries(criteria).filter(([, values]) => values.length > 1 && values.some((value) => value != null));
  if (!curves.length) return null;
  // The first terms lower every criterion by thousands, which would flatten the part that decides.
  const traces = curves.map(([name, values], index) => {
    const lowest = Math.min(...values.filter((value) => value != null));
    const above = values.map((value) => (value == null ? null : 1 + value - lowest));
    return line(NAMES[name] ?? name.toUpperCase(), fromOne(values), above, seriesColour(index), {
      mode: "lines+markers",
      marker: { size: 5 },
      customdata: values,
      hovertemplate: "%{customdata:.6g}",
    });
  });
  const chosen = { type: "line", x0: terms.length, x1: terms.length, yref: "paper", y0: 0, y1: 1, line: { color: colour("muted"), dash: "dot", width: 1 } };
  const layout = {
    hovermode: "x unified",
    shapes: [chosen],
    xaxis: axis("Terms", wholeSteps(curves[0][1].length)),
    yaxis: axis("1 + excess over minimum", { type: "log", dtick: 1 }),
  };
  return card("Information criteria", "Lower is better. The dotted line is the chosen size.", chart(250, { traces, layout }));
}

export function convergenceCard({ convergence, search }) {
  if (convergence.length < 2) return null;
  // Of up to a million iterations, only those that changed the score need drawing.
  const steps = fromOne(convergence).filter((step) => step === convergence.length || convergence[step - 1] !== convergence[step - 2]);
  const scores = steps.map((step) => convergence[step - 1]);
  const trace = line("Best score", steps, scores, null, { line: { color: seriesColour(0), shape: "hv" } });
  const along = convergence.length > 1000 ? { type: "log", dtick: 1 } : wholeSteps(convergence.length);
  const layout = { xaxis: axis("Iteration", along), yaxis: scoreAxis(scores) };
  const hint = [
    "The best score so far.",
    search.structures_visited && `${count(search.structures_visited, "structure")} scored.`,
    search.runs?.structures[0] && `The most frequent structure won ${search.runs.structures[0].runs} of ${count(search.runs.counted, "run")}.`,
  ];
  return card("Convergence", hint.filter(Boolean).join(" "), chart(250, { traces: [trace], layout }));
}
