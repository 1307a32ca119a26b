// Measured against simulated output, for one job or several on the same data.

import { get, path } from "../api.js";
import { colour, line, seriesColour, stacked, zoomable } from "../charts.js";
import { card, fill, h, later, segments } from "../dom.js";

const PARTS = new Map([["test", "Test data"], ["training", "Training data"]]);

/** `runs` is a list of `{job, name}`. */
export function fitCard(runs, output, hasTest) {
  const plot = h("div");
  const show = (part) => {
    const load = (range) => figure(runs, { output, part, ...range });
    fill(plot, later(load().then((first) => zoomable(340, first, load))));
  };
  show(hasTest ? "test" : "training");
  const element = card("Measured against simulated", "A free run: after its first samples the model sees only the inputs.", plot);
  if (hasTest) element.firstChild.append(segments("Data", PARTS, "test", show));
  return element;
}

async function figure(runs, query) {
  const fits = await Promise.all(runs.map(({ job }) => get(path`web/jobs/${job.id}/fit`, query)));
  return fitFigure(fits, runs.map(({ name }) => name), query.output);
}

export function fitFigure(fits, names, output) {
  const trace = (name, { x, y }, color, settings) => line(name, x, y, color, settings);
  const wide = { line: { color: colour("measured"), width: 3.5 } };
  // Jobs on different data each show their own measurements.
  const measured = new Map(fits.map((fit, index) => [JSON.stringify(fit.measured), index]));
  const title = (index) => (measured.size > 1 ? `Measured, ${names[index]}` : "Measured");
  const each = (series, settings) =>
    fits.map((fit, index) => trace(names[index], fit[series], seriesColour(index), { legendgroup: `run${index}`, ...settings }));
  return stacked("Sample", [
    {
      title: output,
      weight: 2.6,
      traces: [[...measured.values()].map((index) => trace(title(index), fits[index].measured, null, wide)), each("simulated")].flat(),
    },
    { title: "Error", traces: each("error", { showlegend: false }) },
  ]);
}
