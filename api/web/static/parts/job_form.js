// The options of a job. Whatever the service's schema lists is offered.

import { path, post } from "../api.js";
import { card, field, h } from "../dom.js";
import { control, pointAt } from "../form.js";
import { words } from "../format.js";
import { alternatives, only } from "../schema.js";

const SET_BY_THE_PAGE = ["data", "test_data", "inputs", "outputs", "labels", "webhook", "algorithm"];
const LONGEST_NAME = 100;

/** `job` is the schema. `read` gives the options and the first source; `request()` must give the whole request. */
export function jobForm(job, dataset, draft, request) {
  const offered = Object.keys(job.properties).filter((name) => !SET_BY_THE_PAGE.includes(name));
  const hasFields = (name) => alternatives(job.properties[name]).every((form) => form.properties);
  const groups = [...new Set(["algorithm", "candidates", ...offered.filter(hasFields)])]
    .map((name) => [name, control(job.properties[name], name, draft[name])]);
  const rest = control(only(job, offered.filter((name) => !hasFields(name))), "", draft);
  const rows = control(only(alternatives(job.properties.data)[0], ["start", "stop", "step", "experiment", "time"]), "data.0", draft.data?.[0]);
  const title = h("input", { name: "labels", maxLength: LONGEST_NAME, value: draft.labels?.name ?? dataset.filename?.slice(0, LONGEST_NAME) ?? "" });

  const section = (name, open, ...content) => h("details", { open }, h("summary", name), h("div.stack", content));
  const messages = h("div.stack");
  const run = h("button.primary", "Run");
  const form = h("form.stack.job-form", run, messages, field("Name", title),
    groups.map(([name, { element, read }]) =>
      name === "algorithm" ? element : section(words(name), Boolean(read()), hint(job.properties[name]), element)),
    section("Rows", Boolean(rows.read()), h("p.hint", "The step applies to every file, the rest to this one."), rows.element),
    section("More", Boolean(rest.read()), rest.element));

  form.onsubmit = async (event) => {
    event.preventDefault();
    if (run.ariaDisabled) return;
    run.ariaDisabled = "true";
    try {
      location.hash = path`#/jobs/${(await post("v1/jobs", request())).id}`;
    } catch (error) {
      pointAt(form, error, messages);
      run.ariaDisabled = null;
    }
  };
  const read = () => ({
    source: { dataset: dataset.id, ...rows.read() },
    ...Object.fromEntries(groups.map(([name, group]) => [name, group.read()])),
    ...rest.read(),
    labels: { dataset: dataset.id, name: title.value.trim() || undefined },
  });
  return { element: card("Identify", "Every option may be left as it is.", form), read };
}

function hint(schema) {
  return schema.properties && h("p.hint", schema.description?.replaceAll("`", ""));
}
