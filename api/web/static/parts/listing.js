// A table of one of the service's lists, a page at a time.

import { LONGEST_PAGE, get } from "../api.js";
import { action, fill, h, showFailure, table } from "../dom.js";

const PAGE = 50;
const CONTROLS = "a, button, input";

/** `filter(query)` starts the list afresh, and `refresh()` brings what is shown up to date. */
export function listing(address, headings, row, empty) {
  const body = h("div");
  const messages = h("div.stack");
  const older = action("button", "Show older", messages, () => load(wanted + PAGE));
  let [query, wanted, items, latest] = [{}, PAGE, null, null];

  async function load(amount) {
    const asked = (latest = { ...query });
    const found = [];
    let cursor;
    wanted = amount;
    do {
      const page = await get(address, { ...asked, cursor, limit: Math.min(amount - found.length, LONGEST_PAGE) });
      found.push(...page.items);
      cursor = page.next_cursor;
    } while (cursor && found.length < amount);
    if (asked !== latest) return;
    fill(messages);
    older.hidden = !cursor;
    if (JSON.stringify(found) !== JSON.stringify(items)) draw(found);
  }

  /** The keyboard stays on the same control of the same item, or of the one that took its place. */
  function draw(found) {
    const rows = () => [...body.querySelectorAll("tbody tr")];
    const place = rows().findIndex((each) => each.contains(document.activeElement));
    const control = place >= 0 && [...rows()[place].querySelectorAll(CONTROLS)].indexOf(document.activeElement);
    const moved = found.findIndex(({ id }) => id === items?.[place]?.id);
    items = found;
    fill(body, items.length ? table(headings, items.map(row)) : h("p.loading", empty));
    if (place < 0) return;
    rows()[moved < 0 ? Math.min(place, items.length - 1) : moved]?.querySelectorAll(CONTROLS)[control]?.focus({ preventScroll: true });
  }

  return {
    element: h("div.stack", messages, body, older),
    messages,
    refresh: () => load(wanted).catch((error) => fill(messages, h("p.hint", `This list may be out of date. ${error.message}`))),
    filter(next) {
      query = next;
      return load(PAGE).catch((error) => {
        draw([]);
        showFailure(messages, error.message);
      });
    },
  };
}
