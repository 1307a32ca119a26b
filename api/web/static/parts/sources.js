// Data sources: which stored files they read, and which column holds each signal.

import { get, path, unlessGone } from "../api.js";
import { field, h, select } from "../dom.js";
import { datasetName } from "../format.js";

// Keeps the result of a job with thousands of experiments from asking for each.
const MOST_NAMED = 8;

export function datasetIds({ dataset, signals }) {
  return dataset ? [dataset] : [...new Set(Object.values(signals ?? {}).map((signal) => signal.dataset))];
}

export function storedDataset(id) {
  return unlessGone(get(path`v1/datasets/${id}`));
}

export function signalNames({ columns }) {
  return columns.filter(({ role }) => role === "signal").map(({ name }) => name);
}

/** A menu of columns for each signal. `chosen` maps signals to columns, and is kept up to date. */
export function columnMenus(dataset, signals, chosen = new Map()) {
  const names = dataset.columns.map(({ name }) => name);
  const choices = new Map([["", "none"], ...names.map((name) => [name, name])]);
  const menus = signals.map((signal) => {
    const onchange = ({ target }) => chosen.set(signal, target.value);
    return [signal, select(choices, chosen.get(signal) ?? (names.includes(signal) ? signal : ""), { onchange })];
  });
  const matched = () => new Map(menus.map(([signal, menu]) => [signal, menu.value]).filter(([, column]) => column));
  const source = () => {
    const pairs = [...matched()];
    if (pairs.length === signals.length && pairs.every(([signal, column]) => signal === column)) return { dataset: dataset.id };
    return { signals: Object.fromEntries(pairs.map(([signal, column]) => [signal, { dataset: dataset.id, column }])) };
  };
  return { fields: menus.map(([signal, menu]) => field(`Column for ${signal}`, menu)), matched, source };
}

async function link(id) {
  const dataset = await storedDataset(id);
  return dataset ? h("a", { href: path`#/datasets/${id}` }, datasetName(dataset)) : "a deleted file";
}

function between(separator, items) {
  return items.map((item, index) => [index > 0 && separator, item]);
}

async function described(source) {
  const links = await Promise.all(datasetIds(source).slice(0, MOST_NAMED).map(link));
  const renamed = Object.entries(source.signals ?? {}).filter(([signal, { column }]) => column && column !== signal);
  const notes = [
    ...renamed.map(([signal, { column }]) => `${column} as ${signal}`),
    (source.start || source.stop) && `rows ${source.start ?? 0} to ${source.stop ?? "the end"}`,
    source.step > 1 && `one row in ${source.step}`,
  ].filter(Boolean);
  return [links.length ? between(" + ", links) : "samples in the request", notes.length > 0 && ` (${notes.join(", ")})`];
}

/** A sentence that says what a job was trained and tested on. */
export async function dataUsed({ data, test_data, preparation }) {
  const listed = async (sources) => [
    between(", ", await Promise.all(sources.slice(0, MOST_NAMED).map(described))),
    sources.length > MOST_NAMED && " and more",
  ];
  const share = preparation?.test_fraction;
  return h("p.hint.sources",
    "Trained on ", data.length > 1 && `${data.length} experiments: `, await listed(data), ".",
    test_data.length > 0 && [" Tested on ", await listed(test_data), "."],
    share > 0 && ` Tested on its last ${Math.round(100 * share)}%.`);
}
