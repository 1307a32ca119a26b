// One job: its progress while it runs, then its result.

import { get, path, remove } from "../api.js";
import { action, fill, h, heading, later, notice } from "../dom.js";
import { jobName, moment, runTime } from "../format.js";
import { progressCard } from "../parts/progress.js";
import { resultCards } from "../parts/result.js";
import { dataUsed } from "../parts/sources.js";
import { isActive, statusBadge } from "../parts/status.js";

export async function jobView(id, left) {
  const [first, request] = await Promise.all([get(path`v1/jobs/${id}`), get(path`web/jobs/${id}/request`)]);
  const data = await dataUsed(request);
  const element = h("div.stack");
  const show = (job) => {
    const messages = h("div.stack");
    const body = isActive(job) ? progressCard(job, left, show) : later(outcome(job));
    const state = !isActive(job) && statusBadge(job);
    const facts = [job.algorithm, moment(job.created_at), runTime(job), state];
    fill(element, heading(jobName(job), facts, actions(job, request, messages)), data, messages, body);
  };
  show(first);
  return element;
}

function actions(job, request, messages) {
  const deleting = (label, cascade, consequence) => action("button.danger", label, messages, async () => {
    if (!confirm(`Delete ${jobName(job)}? ${consequence}`)) return;
    await remove(path`v1/jobs/${job.id}`, { cascade });
    location.hash = "#/jobs";
  });
  return [
    request.data[0].dataset && h("a.button", { href: path`#/jobs/${job.id}/data` }, "Back to the data"),
    !isActive(job) && [
      deleting("Delete", false, "Its models and data stay."),
      deleting("Delete with models and data", true, "Its models go too, and its data unless another job uses it."),
    ],
  ];
}

async function outcome(job) {
  if (job.error) return notice("bad", h("strong", "The job failed. "), job.error.message);
  if (!job.model_id) return notice("warn", "The job was canceled before it had a model.");
  return resultCards(job, await get(path`v1/jobs/${job.id}/result`));
}
