// Whether to trust an equation, and what to try next.

import { h, notice } from "../dom.js";
import { readable, words } from "../format.js";

const TONES = { good: "good", fair: "warn", poor: "bad" };

export function verdict({ verdict: grade, summary, advice }) {
  return notice(TONES[grade], h("p", h("strong", `${words(grade)}. `), readable(summary)), advice && h("p", h("b", "Next: "), readable(advice)));
}

export function verdictBadge(grade) {
  return h(`span.badge.${TONES[grade]}`, grade);
}
