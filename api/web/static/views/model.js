// One stored model, whether it won, came second, was imported or has outlived its job.

import { get, path, remove, unlessGone } from "../api.js";
import { action, h, heading } from "../dom.js";
import { modelName, moment, words } from "../format.js";
import { fitCard } from "../parts/fit.js";
import { headlineCard } from "../parts/headline.js";
import { modelCards } from "../parts/model_cards.js";
import { termsCard } from "../parts/terms.js";
import { verdictBadge } from "../parts/verdict.js";

export async function modelView(id) {
  const [model, summary] = await Promise.all([get(path`v1/models/${id}`), get(path`v1/models/${id}/summary`)]);
  const { job_id, parent_id, runner_up } = summary;
  const result = job_id && (await unlessGone(get(path`v1/jobs/${job_id}/result`)));
  const validations = runner_up
    ? result?.choice.runners_up.find(({ model_id }) => model_id === id)?.validations
    : result?.equations.map(({ validation }) => validation);
  const evidence = (index) => {
    const equation = { ...model.equations[index], search: {}, validation: validations?.[index] };
    return [
      headlineCard(equation, { model, data_check: result?.data_check }),
      result && fitCard([{ jobId: job_id, modelId: id, name: "Model" }], model, equation, Boolean(result.equations[0].metrics.test)),
      termsCard(equation),
    ];
  };
  const messages = h("div.stack");
  const facts = [
    words(model.kind).replace("Narx", "NARX"),
    moment(summary.created_at),
    summary.verdict && verdictBadge(summary.verdict),
    !result && (job_id ? "its job was deleted" : "imported"),
  ];
  return [
    heading(modelName(summary), facts,
      result && h("a.button", { href: path`#/jobs/${job_id}` }, "Its job"),
      parent_id && h("a.button", { href: path`#/models/${parent_id}` }, "The model it refits"),
      action("button.danger", "Delete", messages, async () => {
        if (!confirm(`Delete ${modelName(summary)}?`)) return;
        await remove(path`v1/models/${id}`);
        location.hash = "#/models";
      })),
    messages,
    // A runner-up's files and C names must not be taken for the winner's.
    await modelCards(id, model, evidence, runner_up ? `runner_up_${id.slice(-6)}` : undefined),
  ];
}
