// The drop zone, the examples, and the options that overrule how a file is read.

import { get, getFile, path } from "../api.js";
import { action, fill, h } from "../dom.js";
import { draftOf, keepDraft } from "../drafts.js";
import { control } from "../form.js";
import { schemas } from "../schema.js";
import { purposesCard } from "./purposes.js";
import { acceptDrops, filePicker, originals, sender } from "./sending.js";

function open({ id }) {
  location.hash = path`#/datasets/${id}`;
}

function readingOptions(options, ...more) {
  return h("details.reading-options", h("summary", "Reading options"), h("div.stack", options.element, more));
}

export async function uploader() {
  const [{ reading }, examples] = await Promise.all([schemas(), get("web/examples")]);
  const options = control(reading, "");
  const messages = h("div.stack");
  const send = sender(messages, (datasets) => {
    if (datasets.length === 1) return open(datasets[0]);
    fill(messages, purposesCard(datasets, open)).querySelector("select").focus();
  }, options);
  const zone = h("label.drop", filePicker(send, { multiple: true }),
    h("strong", "Drop a file here, or click to choose one"),
    h("span.hint", "Text, spreadsheets, MATLAB and more, as they were saved"),
    h("span.hint", "Test data, more experiments or more signals? Drop the files together."));
  const example = ({ title, description, files }) =>
    action("button.example", [h("strong", title), h("span.hint", description)], messages, async () =>
      send(await Promise.all(files.map((name) => getFile(path`web/examples/${name}`, name)))));
  return h("div.stack", acceptDrops(zone, send), messages, readingOptions(options),
    h("h2", "Or try a simulated example"), h("div.examples", examples.map(example)));
}

/** Reads a dataset's file again with other options, as a new dataset. */
export async function rereader({ id }) {
  const options = control((await schemas()).reading, "");
  const messages = h("div.stack");
  const send = sender(messages, ([dataset]) => {
    keepDraft(dataset.id, draftOf(id));
    open(dataset);
  }, options);
  const picker = filePicker(send, { hidden: true });
  const file = originals.get(id);
  const again = h("button", { type: "button", onclick: () => (file ? send([file]) : picker.click()) },
    file ? "Read the file again" : "Choose the file again");
  return readingOptions(options, h("div.actions", picker, again, h("span.hint", "This stores a new dataset.")), messages);
}
