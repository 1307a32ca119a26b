// Plotly in the page's colours. A chart is drawn once it has a size, and again when that changes.

import { h } from "./dom.js";
import { shortened } from "./format.js";

const CONFIG = {
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["toImage"]],
  doubleClick: "autosize",
};
// Characters that fit beside one of several panels, and along an axis or in a legend on a phone.
const LONGEST_TITLE = 20;
const LONGEST_LABEL = 32;
const drawn = new Map();

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const element of drawn.keys()) element.show();
});

/** Looked up at each drawing, so that a chart follows a change of theme. */
export function colour(name) {
  return () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function painted(node) {
  if (typeof node === "function") return node();
  if (Array.isArray(node)) return node.map(painted);
  if (node?.constructor !== Object) return node;
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, painted(value)]));
}

export function seriesColour(index) {
  return colour(`series-${index % 6}`);
}

/** Plotly reads tags and entities in its text, so every name that a user chose goes through this. */
export function inert(text) {
  return text.replace(/[&<>%]/g, (character) => `&#${character.codePointAt(0)};`);
}

export function axis(title, settings = {}) {
  return {
    title: { text: inert(shortened(title, LONGEST_LABEL)), standoff: 8, font: { size: 12 } },
    gridcolor: colour("grid"),
    linecolor: colour("line"),
    zeroline: false,
    automargin: true,
    exponentformat: "e",
    minorloglabels: "complete",
    ...settings,
  };
}

/** Logarithmic where a search gains decades; of the score's own size where it gains nothing. */
export function scoreAxis(scores) {
  const known = scores.filter((score) => score != null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  if (low > 0 && high > 20 * low) return axis("Best score", { type: "log", dtick: high > 100 * low ? 1 : "D2" });
  const margin = 0.1 * Math.abs(low);
  return axis("Best score", low === high && margin ? { range: [low - margin, high + margin] } : {});
}

export function line(name, x, y, color, settings = {}) {
  return { name: inert(shortened(name, LONGEST_LABEL)), x, y, mode: "lines", line: { color, width: 1.6 }, ...settings };
}

/** A dotted line from the bottom of a chart to its top. */
export function upright(x) {
  return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: colour("muted"), dash: "dot", width: 1 } };
}

function themed(layout, element) {
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    margin: { l: 8, r: 8, t: 8, b: 8 },
    font: { family: getComputedStyle(element).fontFamily, size: 12, color: colour("muted") },
    paper_bgcolor: colour("surface"),
    plot_bgcolor: colour("surface"),
    legend: { orientation: "h", x: 0, y: 1, yref: "container", yanchor: "top" },
    modebar: { bgcolor: colour("surface"), color: colour("measured"), activecolor: colour("text") },
    hoverlabel: { bgcolor: colour("surface"), font: { color: colour("text") }, namelength: -1 },
    // A drag on a touch screen must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    ...layout,
  };
}

/** Returns the element; its `show(figure)` replaces the `{traces, layout}` that it holds. */
export function chart(height, figure, onRelayout) {
  const element = h("div.chart");
  element.style.height = `${height}px`;
  const watcher = new ResizeObserver(() => element.show());
  element.show = (next = figure) => {
    figure = next;
    if (!element.clientWidth) return;
    Plotly.react(element, painted(figure.traces), painted(themed(figure.layout, element)), CONFIG);
    if (drawn.has(element)) return;
    releaseCharts();
    drawn.set(element, watcher);
    if (onRelayout) element.on("plotly_relayout", onRelayout);
  };
  watcher.observe(element);
  return element;
}

/** Panels one above the other, along the same rows. Each panel is `{title, traces, weight}`. */
export function stacked(xTitle, panels, settings = {}, along = {}) {
  const total = panels.reduce((sum, panel) => sum + (panel.weight ?? 1), 0);
  const layout = { hovermode: "x", ...settings };
  let top = 1;
  const traces = panels.flatMap((panel, index) => {
    const suffix = index ? index + 1 : "";
    const share = (panel.weight ?? 1) / total;
    const gap = index < panels.length - 1 ? 0.1 / total : 0;
    layout[`yaxis${suffix}`] = axis(shortened(panel.title, LONGEST_TITLE), { domain: [Math.max(top - share + gap, 0), top], fixedrange: true });
    layout.xaxis = axis(xTitle, { anchor: `y${suffix}`, showline: true, exponentformat: "none", hoverformat: "d", ...along });
    top -= share;
    return panel.traces.map((trace) => ({ ...trace, yaxis: `y${suffix}` }));
  });
  return { traces, layout };
}

export function releaseCharts() {
  for (const [element, watcher] of drawn) {
    if (element.isConnected) continue;
    watcher.disconnect();
    Plotly.purge(element);
    drawn.delete(element);
  }
}
