// How the search went: criteria against size, and the best score against iteration.

import { axis, chart, line, scoreAxis, seriesColour, upright } from "../charts.js";
import { card, switchedCard } from "../dom.js";
import { count } from "../format.js";
import { allTerms } from "./equation.js";

const NAMES = { aicc: "AICc" };

const fromOne = (values) => values.map((_, index) => index + 1);
const wholeSteps = (length) => (length < 12 ? { dtick: 1 } : {});

export function criteriaCard(equation, algorithm) {
  const curves = new Map(Object.entries(equation.criteria).filter(([, values]) => values.length > 1 && values.some((value) => value != null)));
  if (!curves.size) return null;
  // A forward selector reports its whole path, without the noise terms. The others report the model's own terms.
  const [{ length }] = curves.values();
  const ownTerms = !algorithm.minimum && length === allTerms(equation).length;
  const size = ownTerms ? length : equation.terms.length;
  const hint = `Lower is better. ${ownTerms ? "The model's own terms, added one by one." : "The dotted line is the chosen size."}`;
  const labels = new Map([...curves.keys()].map((name) => [name, NAMES[name] ?? name.toUpperCase()]));
  const view = (name) => chart(250, criterionFigure(labels.get(name), curves.get(name), size));
  return switchedCard("Information criteria", hint, "Criterion", labels, view, [algorithm.criterion, "bic"].find((name) => curves.has(name)));
}

function criterionFigure(name, values, size) {
  // The first terms lower a criterion by thousands, which would flatten the part that decides.
  const lowest = Math.min(...values.filter((value) => value != null));
  const above = values.map((value) => (value == null ? null : 1 + value - lowest));
  const details = { mode: "lines+markers", marker: { size: 5 }, customdata: values, hovertemplate: "%{customdata:.6g}" };
  const layout = {
    hovermode: "x unified",
    shapes: [upright(size)],
    xaxis: axis("Terms", wholeSteps(values.length)),
    yaxis: axis("1 + excess over minimum", { type: "log", dtick: 1 }),
  };
  return { traces: [line(name, fromOne(values), above, seriesColour(0), details)], layout };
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
