// The correlation tests of the residuals.

import { axis, chart, colour } from "../charts.js";
import { h, switchedCard } from "../dom.js";

const MOST_SEGMENTS = 12;

export function residualsCard({ tests, band, errors }) {
  if (!tests.length) return null;
  const view = (signal) => h("div.tests", tests.filter((test) => [null, signal].includes(test.signal)).map((test) => panel(test, band)));
  const failing = new Set(tests.filter((test) => !test.passed).map((test) => test.signal));
  const signals = [...new Set([...failing, ...tests.map((test) => test.signal)])].filter(Boolean).slice(0, MOST_SEGMENTS);
  const hint = `Correlations left in the ${errors.replace("_", "-")} errors. Shaded: 95% for one lag. Dotted: the limit for all lags together.`;
  const labels = new Map(signals.map((signal) => [signal, failing.has(signal) ? `${signal} ✕` : signal]));
  return switchedCard("Residual tests", hint, "Signal", labels, view);
}

function panel({ title, first_lag, values, limit, passed }, band) {
  const across = { xref: "paper", x0: 0, x1: 1, layer: "below" };
  const bound = (y) => ({ ...across, type: "line", y0: y, y1: y, line: { color: colour("muted"), dash: "dot", width: 1 } });
  const [within, beyond] = [colour("series-0"), colour("bad")];
  const trace = {
    type: "bar",
    x: values.map((_, index) => first_lag + index),
    y: values,
    marker: { color: values.map((value) => (Math.abs(value) > limit ? beyond : within)) },
    hovertemplate: "lag %{x}: %{y:.3f}<extra></extra>",
  };
  const reach = 1.2 * Math.max(limit, ...values.map(Math.abs));
  const layout = {
    bargap: 0.35,
    shapes: [{ ...across, type: "rect", y0: -band, y1: band, fillcolor: colour("accent-soft"), line: { width: 0 } }, bound(limit), bound(-limit)],
    xaxis: axis("Lag", { fixedrange: true }),
    yaxis: axis("", { range: [-reach, reach], showgrid: false, fixedrange: true, nticks: 5 }),
  };
  return h("div.test",
    h("header", h("h3", title), h(`span.badge.${passed ? "good" : "bad"}`, passed ? "passes" : "fails")),
    chart(150, { traces: [trace], layout }));
}
