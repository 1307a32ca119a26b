// A model's free run on data that it has not seen.

import { downloadTable, get, path, post, upload } from "../api.js";
import { zoomable } from "../charts.js";
import { action, card, fill, h, later, notice } from "../dom.js";
import { fit, number } from "../format.js";
import { fitFigure } from "./fit.js";
import { statistics } from "./statistics.js";

export function predictionCard({ model_id, model }, output) {
  const settings = h("div.stack");
  const choose = (dataset) => fill(settings, dataset && runForm(model_id, model, dataset, output));
  const stored = h("select", h("option", { value: "" }, "none"));
  const datasets = new Map();
  const offer = (dataset) => {
    datasets.set(dataset.id, dataset);
    stored.append(h("option", { value: dataset.id }, dataset.filename ?? dataset.id));
  };
  stored.onchange = () => choose(datasets.get(stored.value));

  const picker = h("input", { type: "file", multiple: true, hidden: true });
  picker.onchange = () => {
    fill(settings, later(upload([...picker.files]).then((dataset) => {
      offer(dataset);
      stored.value = dataset.id;
      choose(dataset);
    })));
    picker.value = "";
  };
  const sources = get("v1/datasets", { limit: 100 }).then(({ items }) => {
    items.forEach(offer);
    return h("div.fields", labelled("Stored data", stored),
      h("div.field", picker, h("button", { type: "button", onclick: () => picker.click() }, "Choose a file")));
  });
  return card("Predict", "A free run on other data. Its first outputs are the initial conditions.", later(sources), settings);
}

function labelled(text, control) {
  return h("label.field", h("span.clipped", text), control);
}

function runForm(modelId, model, dataset, output) {
  const names = dataset.columns.map(({ name }) => name);
  const menus = [...model.outputs, ...model.inputs].map((signal) => [
    signal,
    h("select", { value: names.includes(signal) ? signal : "" },
      h("option", { value: "" }, "none"), names.map((name) => h("option", { value: name }, name))),
  ]);
  const step = h("input", { type: "number", min: 1, value: 1 });
  const body = () => {
    const chosen = menus.filter(([, menu]) => menu.value);
    if (!chosen.length) throw new Error("Choose the column that holds each signal.");
    const signals = chosen.map(([signal, menu]) => [signal, { dataset: dataset.id, column: menu.value }]);
    return { data: { signals: Object.fromEntries(signals), step: Number(step.value) } };
  };
  const shown = h("div.stack");
  const messages = h("div.stack");
  return [
    h("div.fields", menus.map(([signal, menu]) => labelled(`Column for ${signal}`, menu)), labelled("Take every n-th row", step)),
    h("div.actions",
      action("button.primary", "Predict", shown, async () => fill(shown, await outcome(modelId, body(), output))),
      action("button", "Download CSV", messages, async () => downloadTable(path`v1/models/${modelId}/predict`, body(), "predicted.csv"))),
    messages,
    shown,
  ];
}

async function outcome(modelId, body, output) {
  const load = (range) => post(path`web/models/${modelId}/run`, body, { output, ...range });
  const figure = (run) => fitFigure([run.fit], ["Simulated"], output);
  const whole = await load();
  return [
    statistics([["Free-run fit", fit(whole.score.rrse)], ["Free-run RMSE", number(whole.score.rmse, 3)]]),
    whole.warnings.map((warning) => notice("warn", warning)),
    zoomable(340, figure(whole), (range) => load(range).then(figure)),
  ];
}
