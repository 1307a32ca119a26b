// Downloads of a model.

import { download, path } from "../api.js";
import { action, card, h } from "../dom.js";
import { control } from "../form.js";
import { words } from "../format.js";
import { schemas } from "../schema.js";

const LABELS = { json: "JSON", header: "C header", matlab: "MATLAB", latex: "LaTeX" };
const WITH_PRECISION = ["c", "header"];

export async function exportCard(modelId, prefix) {
  const { exportFormats, exporting } = await schemas();
  const options = control(exporting, "", { prefix });
  const messages = h("div.stack");
  const button = (format) => action("button", LABELS[format] ?? words(format), messages, () => {
    const { precision, ...rest } = options.read() ?? {};
    return download(path`v1/models/${modelId}/export`, { format, ...rest, ...(WITH_PRECISION.includes(format) && { precision }) });
  });
  options.element.classList.add("roomy");
  return card("Export", "The prefix, of letters, digits and _, starts the file's name and the names in C and MATLAB. The precision is for C.",
    options.element, h("div.actions", exportFormats.map(button)), messages);
}
