// Builds elements. Strings only ever become text nodes, so nothing a user wrote is read as markup.

const MOST_ON_A_PHONE = 3;

/** `h("p.note", {title: "…"}, "text", child)`. Null and false children are left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = content[0]?.constructor === Object ? content.shift() : {};
  fill(element, content);
  return Object.assign(element, properties);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function card(title, hint, ...content) {
  return h("section.card", { ariaLabel: title }, h("header", h("h2", title), hint && h("p.hint", hint)), content);
}

export function heading(title, facts, ...actions) {
  document.title = `${title} · Narxis`;
  return h("div.heading", h("div", h("h1", title), chips(facts)), h("div.actions", actions));
}

export function chips(facts) {
  return h("ul.chips", facts.filter(Boolean).map((fact) => h("li", fact)));
}

/** `tone` is "info", "good", "warn" or "bad". */
export function notice(tone, ...content) {
  return h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : "status" }, content);
}

/** Says what went wrong, where it can be seen. */
export function showFailure(place, ...content) {
  fill(place, notice("bad", content)).scrollIntoView({ block: "nearest" });
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

/** `choices` maps each value, which is a string, to its label. */
export function select(choices, value, properties = {}) {
  return h("select", { value, ...properties }, [...choices].map(([key, text]) => h("option", { value: key }, text)));
}

/** A heading that starts with ">" marks a column of numbers. On a phone, a wide table's rows wrap. */
export function table(headings, rows) {
  const kind = (column) => (headings[column].startsWith(">") ? ".number" : "");
  const titles = headings.map((text) => text.replace(/^>/, ""));
  const cell = (content, column) => {
    const element = h(`td${kind(column)}`, content);
    if (column && titles[column]) element.dataset.label = titles[column];
    return element;
  };
  const head = h("tr", titles.map((title, column) => h(`th${kind(column)}`, title)));
  const body = rows.map((cells) => h("tr", cells.map(cell)));
  return h("div.scroll", h(headings.length > MOST_ON_A_PHONE ? "table.wraps" : "table", h("thead", head), h("tbody", body)));
}

/** One of several choices, as a row of buttons. `choices` maps each value to its label. */
export function segments(label, choices, chosen, onChoose) {
  const buttons = [...choices].map(([value, text]) => {
    const button = h("button", { type: "button", ariaPressed: String(value === chosen) }, text);
    button.onclick = () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      onChoose(value);
    };
    return button;
  });
  return h("div.segments", { role: "group", ariaLabel: label }, buttons);
}

/** A button that is busy while `work` runs and shows a failure in `messages`. */
export function action(selector, text, messages, work) {
  const button = h(selector, { type: "button" }, text);
  button.onclick = async () => {
    // A button that is really disabled would lose the keyboard's focus.
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    fill(messages);
    await work().catch((error) => showFailure(messages, error.message));
    button.ariaDisabled = null;
  };
  return button;
}

/** A card that shows `view(choice)` for one of `choices` at a time, starting with `first`. */
export function switchedCard(title, hint, label, choices, view, first = [...choices.keys()][0]) {
  const body = h("div.stack", view(first));
  const element = card(title, hint, body);
  if (choices.size > 1) element.firstChild.append(segments(label, choices, first, (choice) => fill(body, view(choice))));
  return element;
}

/** A placeholder that takes the promised content, or says why there is none. */
export function later(promise) {
  const element = h("div.stack", h("p.loading", "Loading…"));
  promise.then(
    (content) => fill(element, content),
    (error) => fill(element, notice("bad", error.message)),
  );
  return element;
}
