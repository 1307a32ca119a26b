// Drop a file, or go back to one.

import { path, remove } from "../api.js";
import { action, card, h } from "../dom.js";
import { datasetName, moment, tag } from "../format.js";
import { listing } from "../parts/listing.js";
import { uploader } from "../parts/uploader.js";

export async function startView() {
  document.title = "Narxis";
  const [dropZone, stored] = await Promise.all([uploader(), storedData()]);
  return [
    h("div.hero", h("h1", "From measurements to an equation"),
      h("p.hint", "Models of dynamic systems, each with a verdict, and code in Python, C or MATLAB.")),
    dropZone,
    stored,
  ];
}

async function storedData() {
  const row = (dataset) => [
    [h("a.clipped", { href: path`#/datasets/${dataset.id}` }, dataset.filename ?? "Dataset"), " ", h("span.hint", tag(dataset.id))],
    h("span.clipped", dataset.columns.slice(0, 20).map((column) => column.name).join(", ")),
    dataset.rows.toLocaleString("en"),
    moment(dataset.created_at),
    action("button.quiet", "Delete", list.messages, async () => {
      const loss = "Results that were made from it lose their plot of the measurements. They keep all else, and their models still run.";
      if (!confirm(`Delete ${datasetName(dataset)}? ${loss}`)) return;
      await remove(path`v1/datasets/${dataset.id}`);
      await list.refresh();
    }),
  ];
  const list = listing("v1/datasets", ["File", "Columns", ">Rows", ">Uploaded", ">"], row, "What you upload is listed here.");
  await list.filter({});
  return card("Stored data", null, list.element);
}
