// Where an output settles for each level of an input, and how it gets there.

import { axis, chart, colour, line, seriesColour, stacked } from "../charts.js";
import { h, later, switchedCard } from "../dom.js";
import { number, withUnit } from "../format.js";

const HEIGHT = 260;

export function insightCards(insight, { units }, output) {
  return later(insight.then(({ curves, responses, sample_period }) => {
    const known = (values) => values[output].some((value) => value != null);
    const settling = curves.filter((curve) => curve.input && known(curve.outputs));
    const answering = responses.filter(({ step }) => known(step.outputs));
    const perInput = (title, hint, items, view) =>
      items.length > 0 && switchedCard(title, hint, "Input", new Map(items.map((item) => [item, item.input])), view);
    const linearised = (figure) => (response) => [
      chart(HEIGHT, figure(response, output, Boolean(sample_period))),
      h("p.hint", `About ${withUnit(response.input, units)} = ${number(response.at[response.input])}.`),
    ];
    return h("div.trio",
      perInput("Static curve", "Where the output settles while the inputs are held.", settling, (curve) => chart(HEIGHT, staticFigure(curve, output, units))),
      perInput("Step response", "For each unit of a small step.", answering, linearised(stepFigure)),
      perInput("Frequency response", "Of the linearised model.", answering, linearised(frequencyFigure)),
      !settling.length && h("p.hint", "No steady state that depends on an input was found."));
  }));
}

function staticFigure({ input, levels, outputs, gains, stable }, output, units) {
  const where = (wanted) => outputs[output].map((value, index) => (stable[index] === wanted ? value : null));
  const details = { customdata: gains[output], hovertemplate: "%{y:.4g}, gain %{customdata:.3g}" };
  const traces = [
    line("Stable", levels, where(true), seriesColour(0), details),
    line("Unstable", levels, where(false), null, { ...details, line: { color: colour("bad"), dash: "dot" } }),
  ];
  const axes = { xaxis: axis(withUnit(input, units)), yaxis: axis(withUnit(output, units)) };
  return { traces, layout: { hovermode: "x", showlegend: stable.includes(false), ...axes } };
}

function stepFigure({ step }, output, timed) {
  const layout = { hovermode: "x", xaxis: axis(timed ? "Time (s)" : "Rows"), yaxis: axis(`Change in ${output}`) };
  return { traces: [line(output, step.time, step.outputs[output], seriesColour(0))], layout };
}

function frequencyFigure({ frequency: { frequencies, magnitudes, phases } }, output, timed) {
  const decibels = magnitudes[output].map((gain) => (gain > 0 ? 20 * Math.log10(gain) : null));
  const panel = (title, values) => ({ title, traces: [line(title, frequencies, values, seriesColour(0))] });
  return stacked(timed ? "Frequency (Hz)" : "Cycles per row", [panel("Gain (dB)", decibels), panel("Phase (°)", phases[output])],
    { showlegend: false }, { type: "log", dtick: 1, tickformat: "~g", hoverformat: ".3g" });
}
