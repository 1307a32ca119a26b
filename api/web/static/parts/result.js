// A finished job, one output at a time.

import { card, fill, h, notice, segments } from "../dom.js";
import { count, fit, number } from "../format.js";
import { schemas } from "../schema.js";
import { convergenceCard, criteriaCard } from "./curves.js";
import { findings } from "./data_check.js";
import { typeset } from "./equation.js";
import { exportButtons } from "./exports.js";
import { fitCard } from "./fit.js";
import { insightCard } from "./insight.js";
import { predictionCard } from "./prediction.js";
import { residualsCard } from "./residuals.js";
import { runnersUpCard } from "./runners_up.js";
import { statistics } from "./statistics.js";
import { termsCard } from "./terms.js";
import { verdict } from "./verdict.js";

const CUT_SHORT = { canceled: "The search was canceled.", time_limit: "The search reached its time limit." };

export async function resultCards(job, result) {
  const { exportFormats } = await schemas();
  const body = h("div.stack");
  const show = (equation) => fill(body,
    h("section.card", { ariaLabel: "Equation" },
      typeset(equation),
      equation.validation && verdict(equation.validation),
      result.warnings.map((warning) => notice("warn", warning)),
      h("div.heading", headlines(equation), exportButtons(result.model_id, exportFormats))),
    fitCard([{ job, name: "Simulated" }], equation.output, Boolean(equation.metrics.test)),
    h("div.pair", termsCard(equation), criteriaCard(equation)),
    equation.validation && residualsCard(equation.validation),
    result.choice && runnersUpCard(result.choice, exportFormats),
    h("div.pair", convergenceCard(equation), insightCard(result, equation.output)),
    predictionCard(result, equation.output));

  show(result.equations[0]);
  const outputs = new Map(result.equations.map((equation) => [equation, equation.output]));
  return [
    result.partial && notice("warn", h("strong", `${CUT_SHORT[result.stop_reason] ?? ""} `), "This is its best model so far."),
    outputs.size > 1 && h("div.actions", h("span.hint", "Output"), segments("Output", outputs, result.equations[0], show)),
    body,
    result.data_check && card("Data check", null, findings(result.data_check)),
    h("details.card", h("summary", "The options, with every default resolved"), h("pre", JSON.stringify(result.options, null, 2))),
  ];
}

function headlines({ metrics, terms, noise_terms, validation }) {
  const data = metrics.test ? "test" : "training";
  const { free_run, one_step, diverged_at } = metrics[data];
  const baselines = validation?.baselines;
  const beside = (name, rrse) => rrse != null && `${name}: ${fit(rrse)}`;
  const expected = validation?.expected_error;
  const ahead = (steps) => (steps == null ? "free run" : `${count(steps, "step")} ahead`);
  return statistics([
    expected && [`Expected RMSE, ${ahead(expected.horizon)}`, number(expected.rmse, 2), `RRSE ${number(expected.rrse, 2)} on new data`],
    [`Free-run fit, ${data}`, diverged_at == null ? fit(free_run.rrse) : "diverges", beside("linear model", baselines?.linear_free_run)],
    ["One-step fit", fit(one_step.rrse), beside("last value", baselines?.persistence)],
    ["Free-run RMSE", number(free_run.rmse, 3), `one step: ${number(one_step.rmse, 3)}`],
    ["Terms", terms.length || "0", noise_terms.length > 0 && `and ${count(noise_terms.length, "noise term")}`],
  ].filter(Boolean));
}
