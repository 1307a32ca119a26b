// Picks a stored dataset, or uploads a new one.

import { LONGEST_PAGE, get } from "../api.js";
import { field, h, select } from "../dom.js";
import { count, shortened, tag } from "../format.js";
import { acceptDrops, filePicker, sender } from "./sending.js";

// Leaves room in the menu for what tells two files of one name apart.
const LONGEST_NAME = 28;

/** A menu chooses on every arrow key, so a button confirms. */
export async function datasetChooser(verb, onChoose) {
  const { items } = await get("v1/datasets", { limit: LONGEST_PAGE });
  const label = (dataset) => `${shortened(dataset.filename ?? "Dataset", LONGEST_NAME)} ${tag(dataset.id)}, ${count(dataset.rows, "row")}`;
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
