// Uploads that say how far they are, and can be stopped and taken up again.

import { Refusal, upload } from "../api.js";
import { fill, h, notice } from "../dom.js";
import { pointAt } from "../form.js";

/** By dataset, the file that this tab read it from. The service keeps only the numbers. */
export const originals = new Map();

/** Gives `send(files)`, which reports in `messages` and ends in `onSent(datasets)`. `options` is a form control. */
export function sender(messages, onSent, options) {
  return async function send(files, sent = []) {
    const stopping = new AbortController();
    for (const file of files.slice(sent.length)) {
      const place = files.length > 1 ? `, ${sent.length + 1} of ${files.length}` : "";
      fill(messages, notice("info", `Uploading ${file.name}${place}… `, h("button", { type: "button", onclick: () => stopping.abort() }, "Stop")));
      try {
        sent.push(await upload(file, options?.read(), stopping.signal));
        originals.set(sent.at(-1).id, file);
      } catch (error) {
        const refused = error instanceof Refusal && error.status < 500;
        const cause = stopping.signal.aborted ? "You stopped it." : error.message;
        const message = refused ? `${file.name} was not read. ${cause}` : `The upload of ${file.name} was interrupted. ${cause}`;
        pointAt(options?.element ?? messages, { field: error.field, message }, messages);
        if (refused && !options) return;
        const again = h("button", { type: "button", onclick: () => send(files, sent) }, refused ? "Read it again with these options" : "Try again");
        messages.append(h("div", again));
        if (document.activeElement === document.body) again.focus();
        return;
      }
    }
    fill(messages);
    // Whoever has gone on to another view must not be pulled back.
    if (messages.isConnected) onSent(sent);
  };
}

/** An input for files of any type, since the service tells the format from the content. */
export function filePicker(onPick, properties) {
  const picker = h("input", { type: "file", ...properties });
  picker.onchange = () => {
    if (picker.files.length) onPick([...picker.files]);
    picker.value = "";
  };
  return picker;
}

/** Files that are dropped on `element` go to `onDrop`. */
export function acceptDrops(element, onDrop) {
  element.ondragover = () => element.classList.add("over");
  element.ondragleave = () => element.classList.remove("over");
  element.ondrop = ({ dataTransfer }) => {
    element.classList.remove("over");
    if (dataTransfer.files.length) onDrop([...dataTransfer.files]);
  };
  return element;
}
