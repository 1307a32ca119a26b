// What the data check found.

import { h, notice } from "../dom.js";

export function findings(check) {
  if (!check.findings.length) return notice("good", "Nothing in the data calls for attention.");
  return h("div.stack", check.findings.map(({ message, action }) =>
    notice("warn", h("p", message), action && h("p", h("b", "Done: "), action))));
}
