// Asks what each of several files is for.

import { path, post, remove } from "../api.js";
import { action, card, h, select, table } from "../dom.js";
import { keepDraft } from "../drafts.js";
import { signalNames } from "./sources.js";

export const PURPOSES = new Map([["data", "Training data"], ["test_data", "Test data"]]);

function partByName({ filename }) {
  return /(^|[^a-z])(test|val)/i.test(filename) ? "test_data" : "data";
}

/** A purpose, or the id of the file that this one adds signals to. */
function likelyPurpose(dataset, datasets) {
  const part = datasets.every((other) => partByName(other) === "test_data") ? () => "data" : partByName;
  const first = datasets.find((other) => part(other) === part(dataset));
  const [own, theirs] = [dataset, first].map(signalNames);
  const repeats = own.length > 1 && own.some((name) => theirs.includes(name));
  return dataset === first || repeats ? part(dataset) : first.id;
}

export function purposesCard(datasets, open) {
  const menus = new Map(datasets.map((dataset) => {
    const hosts = datasets.filter((other) => other !== dataset).map(({ id, filename }) => [id, `More signals for ${filename}`]);
    return [dataset, select([...PURPOSES, ...hosts], likelyPurpose(dataset, datasets), { ariaLabel: `Purpose of ${dataset.filename}` })];
  }));
  const having = (purpose) => datasets.filter((dataset) => menus.get(dataset).value === purpose);

  async function arrange() {
    const hosts = [...PURPOSES.keys()].flatMap(having);
    const groups = new Map(hosts.map((host) => [host, [host, ...having(host.id)].map(({ id }) => id)]));
    if (!having("data").length) throw new Error("At least one file must be training data.");
    if ([...groups.values()].flat().length < datasets.length) throw new Error("Add signals only to a file that is training or test data.");
    const source = async (host) => {
      const ids = groups.get(host);
      return { dataset: ids.length > 1 ? (await post("web/joined", undefined, { dataset: ids })).id : host.id };
    };
    const [data, test_data] = await Promise.all([...PURPOSES.keys()].map((purpose) => Promise.all(having(purpose).map(source))));
    const joined = [...groups.values()].filter((ids) => ids.length > 1).flat();
    await Promise.allSettled(joined.map((id) => remove(path`v1/datasets/${id}`)));
    keepDraft(data[0].dataset, { data, test_data });
    open({ id: data[0].dataset });
  }

  const row = (dataset) => [
    h("strong.clipped", dataset.filename),
    menus.get(dataset),
    h("span.clipped", signalNames(dataset).join(", ")),
    dataset.rows.toLocaleString("en"),
  ];
  const messages = h("div.stack");
  return card("What is each file?", "Each training file is an experiment of its own. Test data is only scored. More signals are joined side by side.",
    table(["File", "Purpose", "Signals", ">Rows"], datasets.map(row)),
    messages, h("div.actions", action("button.primary", "Continue", messages, arrange)));
}
