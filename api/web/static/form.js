// Form controls for a JSON schema. A control is `{element, read}`; an empty one reads as undefined,
// so that the service applies its own default.

import { fill, h, showFailure } from "./dom.js";
import { words } from "./format.js";
import { alternatives } from "./schema.js";

// Keeps a mistyped range from filling the tab's memory; no lag is this long.
const LONGEST_RANGE = 10_000;

/** `name` is the dotted path by which the service names a field in a refusal. */
export function control(schema, name, value) {
  const forms = alternatives(schema);
  if (forms.every((form) => form.properties?.name?.const)) return variant(schema, forms, name, value);
  if (forms.length === 1 && forms[0].properties) return group(forms[0], name, value);
  const choices = forms.map((form) => form.enum ?? (form.type === "boolean" && [true, false]));
  const { element, read } = choices.every(Boolean) ? menu(schema, choices.flat(), value) : typed(schema, forms, value);
  element.name = name;
  return { element: labelled(name, schema.description, element), read };
}

/** Shows a refusal under the control that it names, or else in `messages`. */
export function pointAt(form, { field, message }, messages) {
  const named = [...form.querySelectorAll("[name]")];
  for (const element of named) element.ariaInvalid = null;
  form.querySelector(".complaint")?.remove();
  fill(messages);
  const culprit = named.findLast(({ name }) => `${field}.`.startsWith(`${name}.`) || field?.startsWith(`${name}[`));
  if (!culprit) return showFailure(messages, message);
  culprit.ariaInvalid = "true";
  for (let open = culprit; (open = open.parentElement.closest("details")); ) open.open = true;
  const complaint = h("div.complaint.wide");
  culprit.closest(".field").after(complaint);
  culprit.focus();
  showFailure(complaint, message);
}

/** Takes the minus signs and dashes that come with pasted text. */
export function withAsciiMinus(text) {
  return text.replace(/[−–‑]/g, "-");
}

function plain(description = "") {
  return description.split("\n\n")[0].replaceAll("`", "");
}

function labelled(name, description, element) {
  return h("label.field", { title: plain(description) }, h("span", words(name.split(".").pop())), element);
}

/** A `start` that is an object holds a fitted model. Only a refit sets it. */
function isOffered([key, member]) {
  return !member.const && !member.readOnly && !(key === "start" && alternatives(member)[0].properties);
}

function group(schema, name, value) {
  const members = Object.entries(schema.properties)
    .filter(isOffered)
    .map(([key, member]) => [key, control(member, name ? `${name}.${key}` : key, value?.[key])]);
  const read = () => {
    const given = members.map(([key, member]) => [key, member.read()]).filter(([, item]) => item !== undefined);
    return given.length ? Object.fromEntries(given) : undefined;
  };
  return { element: h("div.fields", members.map(([, member]) => member.element)), read };
}

/** One of several objects that are told apart by `name`, such as the algorithms. */
function variant(schema, forms, name, value) {
  const byName = new Map(forms.map((form) => [form.properties.name.const, form]));
  const usual = schema.default?.name;
  const select = h("select", { name, value: value?.name ?? usual ?? "" },
    !usual && h("option", { value: "" }, "automatic"),
    [...byName.keys()].map((key) => h("option", key)));
  const details = h("div.stack");
  let settings;
  const choose = (given) => {
    const form = byName.get(select.value);
    settings = form && group(form, name, given);
    fill(details, h("p.hint", plain((form ?? schema).description)), settings?.element.children.length > 0 && settings.element);
  };
  select.onchange = () => choose();
  choose(value);
  return {
    element: h("div.stack.wide", labelled(name, "", select), details),
    read: () => settings && { name: select.value, ...settings.read() },
  };
}

function menu(schema, choices, value) {
  const text = (choice) => (typeof choice === "boolean" ? (choice ? "yes" : "no") : String(choice));
  const usual = schema.default ?? undefined;
  const offered = [usual, ...choices.filter((choice) => choice !== usual)];
  const element = h("select", { selectedIndex: Math.max(offered.indexOf(value), 0) },
    offered.map((choice) => h("option", choice === undefined ? "automatic" : text(choice))));
  return { element, read: () => (element.selectedIndex ? offered[element.selectedIndex] : undefined) };
}

function typed(schema, forms, value) {
  const text = (item) => (item == null ? "" : typeof item === "object" ? JSON.stringify(item) : String(item));
  const placeholder = typeof schema.default === "object" ? "" : text(schema.default);
  const element = h("input", { value: text(value), placeholder, spellcheck: false, autocomplete: "off" });
  return { element, read: () => parsed(element.value.trim(), forms) };
}

/** `1-4` as 1, 2, 3, 4. Anything else stays as it is. */
function spelledOut(item) {
  const [first, last] = withAsciiMinus(item).match(/^(\d+)\s*(?:-|\.\.|:)\s*(\d+)$/)?.slice(1).map(Number) ?? [];
  if (!(first <= last && last - first < LONGEST_RANGE)) return item;
  return Array.from({ length: last - first + 1 }, (_, index) => String(first + index));
}

/** JSON, or a list with commas. Anything else is sent as it is, for the service to explain. */
function parsed(given, forms) {
  if (!given) return undefined;
  // A dash may be part of a signal's name; a minus before a digit is not.
  const text = given.replace(/−(?=\s*[\d.])/g, "-");
  if (forms.every((form) => form.type === "string")) return text;
  const list = forms.find((form) => form.type === "array");
  const numeric = forms.some((form) => form.type === "number" || form.type === "integer");
  if (numeric && Number.isFinite(Number(withAsciiMinus(text)))) return Number(withAsciiMinus(text));
  if (!/^[[{]/.test(text)) {
    if (!list) return text;
    const items = (text.match(/(`[^`]*`|[^,])+/g) ?? []).map((item) => item.trim());
    return items.flatMap((item) => (list.items.type === "integer" ? spelledOut(item) : item))
      .map((item) => parsed(item, alternatives(list.items)));
  }
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
