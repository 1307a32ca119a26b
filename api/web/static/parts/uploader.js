// The drop zone, with the options that overrule how a file is read.

import { path, upload } from "../api.js";
import { fill, h, notice } from "../dom.js";
import { control, pointAt } from "../form.js";
import { schemas } from "../schema.js";

export async function uploader() {
  const options = control((await schemas()).reading, "");
  const messages = h("div.stack");
  const picker = h("input", { type: "file", multiple: true });
  const zone = h("label.drop", picker,
    h("strong", "Drop a file here, or click to choose one"),
    h("span.hint", "CSV, TSV, text, Excel, MATLAB, NumPy, Parquet or JSON"),
    h("span.hint", "Input and output in separate files? Drop them together."));
  const element = h("div.stack", zone, messages,
    h("details.reading-options", h("summary", "Reading options"), h("div.card", options.element)));

  async function send(files) {
    const names = files.map(({ name }) => name).join(" + ");
    fill(messages, notice("info", `Reading ${names}…`));
    try {
      location.hash = path`#/datasets/${(await upload(files, options.read())).id}`;
    } catch (error) {
      const again = h("button", { onclick: () => send(files) }, "Read it again with the options below");
      fill(messages, notice("bad", h("strong", `${names} was not read. `), error.message), h("div", again));
      pointAt(element, error.field);
    }
  }

  picker.onchange = () => {
    send([...picker.files]);
    picker.value = "";
  };
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    if (dataTransfer.files.length) send([...dataTransfer.files]);
  };
  return element;
}
