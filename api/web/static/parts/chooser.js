// Picks a stored dataset, or uploads a new one.

import { get } from "../api.js";
import { field, h, select } from "../dom.js";
import { count, datasetName } from "../format.js";
import { acceptDrops, filePicker, sender } from "./sending.js";

const LONGEST_PAGE = 1000;

/** A menu chooses on every arrow key, so a button confirms. */
export async function datasetChooser(verb, onChoose) {
  const { items } = await get("v1/datasets", { limit: LONGEST_PAGE });
  const label = (dataset) => `${datasetName(dataset)}, ${count(dataset.rows, "row")}`;
  const stored = select(items.map((dataset) => [dataset.id, label(dataset)]), items[0]?.id);
  const messages = h("div.stack");
  const send = sender(messages, (datasets) => {
    for (const dataset of datasets) {
      items.unshift(dataset);
      stored.prepend(h("option", { value: dataset.id }, label(dataset)));
      stored.value = dataset.id;
      onChoose(dataset);
    }
  });
  const picker = filePicker(send, { hidden: true });
  const confirm = () => stored.value && onChoose(items.find(({ id }) => id === stored.value));
  return acceptDrops(h("div.stack",
    h("div.chooser", field("Stored data", stored), h("button", { type: "button", onclick: confirm }, verb),
      picker, h("button", { type: "button", onclick: () => picker.click() }, "Upload a file")),
    messages), send);
}
