// The options of a job. Whatever the service's schema lists is offered.

import { get, path, post } from "../api.js";
import { card, fill, h, notice } from "../dom.js";
import { control, pointAt } from "../form.js";
import { words } from "../format.js";
import { alternatives, only, schemas } from "../schema.js";

const SET_BY_THE_PAGE = ["data", "test_data", "inputs", "outputs", "labels", "webhook", "algorithm"];

/** The request that this tab last ran on a dataset, as the start of the next one. */
export function lastRequest(datasetId) {
  return JSON.parse(sessionStorage.getItem(`narxis.request.${datasetId}`));
}

export async function jobForm(dataset, roles) {
  const [{ job }, { items }] = await Promise.all([schemas(), get("v1/datasets", { limit: 100 })]);
  const last = lastRequest(dataset.id) ?? {};
  const offered = Object.keys(job.properties).filter((name) => !SET_BY_THE_PAGE.includes(name));
  const hasFields = (name) => alternatives(job.properties[name]).every((form) => form.properties);
  const groups = [...new Set(["algorithm", "candidates", ...offered.filter(hasFields)])]
    .map((name) => [name, control(job.properties[name], name, last[name])]);
  const rest = control(only(job, offered.filter((name) => !hasFields(name))), "", last);
  const rows = control(only(alternatives(job.properties.data)[0], ["start", "stop", "step"]), "data", last.data);
  const others = items.filter(({ id }) => id !== dataset.id);
  const test = h("select", { name: "test_data", value: last.test_data?.dataset ?? "" },
    h("option", { value: "" }, "none"),
    others.map(({ id, filename }) => h("option", { value: id }, filename ?? id)));

  const section = (title, open, ...content) => h("details", { open }, h("summary", title), h("div.stack", content));
  const messages = h("div.stack");
  const run = h("button.primary", "Run");
  const form = h("form.stack.job-form", run, messages,
    groups.map(([name, { element, read }]) =>
      name === "algorithm" ? element : section(words(name), Boolean(read()), hint(job.properties[name]), element)),
    section("Rows and test data", Boolean(rows.read() || test.value), rows.element, h("label.field", h("span", "Test data, only scored"), test)),
    section("More", Boolean(rest.read()), rest.element));

  form.onsubmit = async (event) => {
    event.preventDefault();
    const request = {
      data: { dataset: dataset.id, ...rows.read() },
      test_data: test.value ? { dataset: test.value, step: rows.read()?.step } : undefined,
      ...roles(),
      ...Object.fromEntries(groups.map(([name, { read }]) => [name, read()])),
      ...rest.read(),
      labels: { dataset: dataset.id, name: dataset.filename?.slice(0, 100) },
    };
    run.disabled = true;
    try {
      if (!request.outputs.length) throw new Error("Choose at least one output.");
      const { id } = await post("v1/jobs", request);
      sessionStorage.setItem(`narxis.request.${dataset.id}`, JSON.stringify(request));
      location.hash = path`#/jobs/${id}`;
    } catch (error) {
      fill(messages, notice("bad", error.message));
      pointAt(form, error.field);
      run.disabled = false;
    }
  };
  return card("Identify", "Every option may be left as it is.", form);
}

function hint(schema) {
  return schema.properties && h("p.hint", schema.description?.replaceAll("`", ""));
}
