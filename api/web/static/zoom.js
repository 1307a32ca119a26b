// A chart of thinned series, which fetches the detail of the rows in view.

import { chart } from "./charts.js";
import { fill, h, showFailure } from "./dom.js";

// Each is `[name, sign, shift, scale]`, with the shift in widths of the view.
const MOVES = [["Zoom in", "+", 0, 0.25], ["Zoom out", "−", 0, 4], ["Earlier", "←", -0.5, 1], ["Later", "→", 0.5, 1]];
const FEWEST_ROWS = 4;

/** `whole` is the figure of every row, and `load({start, stop})` gives that of some. The view starts at `firstRow`. */
export function zoomable(height, whole, load, firstRow = 0) {
  const lastRow = Math.max(...whole.traces.map(({ x }) => x.at(-1) ?? 0));
  const messages = h("div.stack");
  const within = ({ traces, layout }, range) => ({ traces, layout: { ...layout, xaxis: { ...layout.xaxis, range } } });
  const all = [0, lastRow];
  let view = all;
  let loading = false;

  // One request at a time: a burst of moves then costs two, however long it is.
  async function fetchDetail() {
    if (loading || view === all) return;
    const asked = view;
    loading = true;
    try {
      const detail = await load({ start: Math.floor(asked[0]), stop: Math.ceil(asked[1]) + 1 });
      if (asked === view) plot.show(within(detail, view));
    } catch (error) {
      showFailure(messages, `The detail could not be fetched, so this is still the thinned record. ${error.message}`);
    }
    loading = false;
    if (asked !== view) fetchDetail();
  }

  function look(left, right) {
    const width = Math.max(right - left, FEWEST_ROWS);
    const start = Math.max(Math.min(left, lastRow - width), 0);
    view = width < lastRow ? [start, start + width] : all;
    fill(messages);
    plot.show(within(whole, view));
    fetchDetail();
  }

  const plot = chart(height, within(whole, all), (change) => {
    if (change["xaxis.autorange"]) look(...all);
    else if ("xaxis.range[0]" in change) look(change["xaxis.range[0]"], change["xaxis.range[1]"]);
  });
  const button = (name, sign, onclick) => h("button.quiet", { type: "button", ariaLabel: name, title: name, onclick }, sign);
  const move = ([name, sign, shift, scale]) => button(name, sign, () => {
    const width = view[1] - view[0];
    const middle = view[0] + (0.5 + shift) * width;
    look(middle - (scale * width) / 2, middle + (scale * width) / 2);
  });
  if (firstRow > 0) look(firstRow, lastRow);
  return h("div", plot, h("div.zoom", MOVES.map(move), button("Show all", "All", () => look(...all))), messages);
}
