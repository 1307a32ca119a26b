// The list of jobs, from which two can be compared.

import { path } from "../api.js";
import { h, heading, segments } from "../dom.js";
import { jobName, moment, runTime, tag, words } from "../format.js";
import { listing } from "../parts/listing.js";
import { statusBadge } from "../parts/status.js";

const STATUSES = ["queued", "running", "succeeded", "failed", "canceled"];
const REFRESH_MS = 2000;

export async function jobsView(left) {
  const chosen = new Set();
  const compare = h("button.primary", { disabled: true }, "Compare two");
  compare.onclick = () => (location.hash = `#/compare/${[...chosen].join("/")}`);

  function row(job) {
    const box = h("input", { type: "checkbox", checked: chosen.has(job.id), disabled: !job.model_id, ariaLabel: `Compare ${jobName(job)}` });
    box.onchange = () => {
      chosen[box.checked ? "add" : "delete"](job.id);
      compare.disabled = chosen.size !== 2;
    };
    const link = h("a.clipped", { href: path`#/jobs/${job.id}` }, job.labels.name ?? "Job");
    return [[box, link, " ", h("span.hint", tag(job.id))], job.algorithm, statusBadge(job), runTime(job) ?? "–", moment(job.created_at)];
  }

  const empty = ["No jobs here. ", h("a", { href: "#/" }, "Start with a file.")];
  const list = listing("v1/jobs", ["Job", "Algorithm", "Status", ">Run time", ">Submitted"], row, empty);
  const choices = new Map([[undefined, "All"], ...STATUSES.map((name) => [name, words(name)])]);
  const filter = segments("Status", choices, undefined, (status) => {
    // A tick that the new filter hides would still count.
    for (const box of list.element.querySelectorAll(":checked")) box.checked = false;
    chosen.clear();
    compare.disabled = true;
    list.filter({ status });
  });

  async function keepFresh() {
    if (left.aborted) return;
    if (!document.hidden) await list.refresh();
    setTimeout(keepFresh, REFRESH_MS);
  }

  await list.filter({});
  setTimeout(keepFresh, REFRESH_MS);
  return [heading("Jobs", ["Tick two to compare their models"], compare), h("section.card", filter, list.element)];
}
