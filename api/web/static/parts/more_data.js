// Further experiments and test data for a job, with their columns matched to its signals.

import { card, field, fill, h, select } from "../dom.js";
import { count, datasetName } from "../format.js";
import { datasetChooser } from "./chooser.js";
import { PURPOSES } from "./purposes.js";
import { columnMenus, datasetIds, storedDataset } from "./sources.js";

async function restored(purpose, source) {
  const [id] = datasetIds(source);
  const chosen = new Map(Object.entries(source.signals ?? {}).map(([signal, { column }]) => [signal, column]));
  return { purpose, chosen, rows: { start: source.start, stop: source.stop }, dataset: id && (await storedDataset(id)) };
}

/** `signals()` names the job's signals; call `show` when they change. `read` gives lists of sources by purpose. */
export async function moreData({ data = [], test_data = [] }, signals, onChange) {
  const earlier = [...data.slice(1).map((source) => restored("data", source)), ...test_data.map((source) => restored("test_data", source))];
  const entries = new Set((await Promise.all(earlier)).filter(({ dataset }) => dataset));
  const list = h("div.stack", { onchange: onChange });

  function row(entry) {
    entry.menus = columnMenus(entry.dataset, signals(), entry.chosen);
    const purpose = select(PURPOSES, entry.purpose, { onchange: () => (entry.purpose = purpose.value) });
    const name = datasetName(entry.dataset);
    const onclick = () => {
      entries.delete(entry);
      show();
      chooser.querySelector("select").focus();
    };
    return h("div.stack.entry", { role: "group", ariaLabel: name },
      h("div.actions", h("strong", name), h("span.hint", count(entry.dataset.rows, "row")), h("button.quiet", { type: "button", onclick }, "Leave out")),
      h("div.fields.roomy", field("Purpose", purpose), entry.menus.fields));
  }

  function show() {
    fill(list, [...entries].map(row));
    onChange();
  }

  const chooser = await datasetChooser("Add", (dataset) => {
    entries.add({ purpose: "test_data", chosen: new Map(), dataset });
    show();
  });
  const source = ({ dataset, menus, rows }) => ({ ...(menus.matched().size ? menus.source() : { dataset: dataset.id }), ...rows });
  const sources = (wanted) => [...entries].filter(({ purpose }) => purpose === wanted).map(source);
  return {
    element: card("More data", "Other experiments to train on, and test data, which is only scored.", list, chooser),
    show,
    read: () => ({ data: sources("data"), test_data: sources("test_data") }),
    check() {
      for (const { dataset, menus } of entries) {
        const lacking = signals().find((signal) => !menus.matched().has(signal));
        if (lacking) throw new Error(`Under More data, choose the column of ${datasetName(dataset)} that holds ${lacking}.`);
      }
    },
  };
}
