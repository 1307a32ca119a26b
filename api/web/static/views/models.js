// The list of models, which outlive their jobs.

import { path } from "../api.js";
import { field, h, heading, select } from "../dom.js";
import { modelName, moment, readable } from "../format.js";
import { listing } from "../parts/listing.js";
import { verdictBadge } from "../parts/verdict.js";

const ORIGINS = new Map([["false", "no runners-up"], ["true", "only runners-up"], ["", "all"]]);
const VERDICTS = new Map([["", "any"], ...["good", "fair", "poor"].map((grade) => [grade, grade])]);

function row(summary) {
  return [
    h("a.clipped", { href: path`#/models/${summary.id}` }, modelName(summary)),
    h("span.clipped.long", readable(summary.equations.join("; "))),
    summary.verdict ? verdictBadge(summary.verdict) : "–",
    moment(summary.created_at),
  ];
}

export async function modelsView() {
  const list = listing("v1/models", ["Model", "Equation", "Verdict", ">Made"], row, "No models here.");
  const [origin, verdict, label] = [select(ORIGINS, "false"), select(VERDICTS, ""), h("input", { placeholder: "name:motor.csv" })];
  const filter = () => list.filter({ runner_up: origin.value || null, verdict: verdict.value || null, label: label.value.trim() || null });
  await filter();
  return [
    heading("Models", ["A model stays when its job or its data is deleted"]),
    h("section.card", h("div.fields.roomy", { onchange: filter }, field("Show", origin), field("Verdict", verdict), field("Label, as key:value", label)), list.element),
  ];
}
