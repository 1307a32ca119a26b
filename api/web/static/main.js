// Shows the view that the address names.

import { releaseCharts } from "./charts.js";
import { fill, later } from "./dom.js";
import { compareView } from "./views/compare.js";
import { datasetOfJobView, datasetView } from "./views/dataset.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { modelView } from "./views/model.js";
import { modelsView } from "./views/models.js";
import { startView } from "./views/start.js";

const ROUTES = [
  [/^#\/datasets\/([\w-]+)$/, "data", datasetView],
  [/^#\/jobs\/([\w-]+)\/data$/, "data", datasetOfJobView],
  [/^#\/jobs$/, "jobs", jobsView],
  [/^#\/jobs\/([\w-]+)$/, "jobs", jobView],
  [/^#\/compare\/([\w-]+)\/([\w-]+)$/, "jobs", compareView],
  [/^#\/models$/, "models", modelsView],
  [/^#\/models\/([\w-]+)$/, "models", modelView],
  [/^/, "data", startView],
];

let visit = new AbortController();

function show() {
  visit.abort();
  visit = new AbortController();
  const [pattern, section, view] = ROUTES.find(([pattern]) => pattern.test(location.hash));
  const [, ...ids] = location.hash.match(pattern);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
  fill(document.querySelector("main"), later(view(...ids, visit.signal)));
  releaseCharts();
  scrollTo(0, 0);
}

addEventListener("hashchange", () => {
  show();
  document.querySelector("main").focus({ preventScroll: true });
});
// A file dropped beside the drop zone would replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
show();
