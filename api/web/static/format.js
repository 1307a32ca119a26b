// Numbers, times and identifiers as people read them.

export function number(value, digits = 4) {
  if (value == null) return "–";
  const size = Math.abs(value);
  const plain = size === 0 || (size >= 1e-4 && size < 1e6);
  const text = plain ? String(Number(value.toPrecision(digits))) : value.toExponential(digits - 1);
  return text.replaceAll("-", "−");
}

export function count(amount, noun) {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** The share of the output's spread that a run explains. */
export function fit(rrse) {
  if (rrse == null) return "–";
  return rrse > 10 ? "below −900%" : `${(100 * (1 - rrse)).toFixed(1).replace("-", "−")}%`;
}

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(1000 * seconds)} ms`;
  if (seconds < 120) return `${number(seconds, seconds < 10 ? 2 : 3)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600, 2)} h`;
}

export function moment(stamp) {
  return new Date(stamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function words(identifier) {
  return identifier[0].toUpperCase() + identifier.slice(1).replaceAll("_", " ");
}

/** Tells apart two things of one name. */
export function tag(id) {
  return `#${id.slice(-6)}`;
}

export function jobName({ id, labels }) {
  return `${labels.name ?? "Job"} ${tag(id)}`;
}

export function modelName({ id, labels, runner_up }) {
  return `${runner_up ? "Runner-up" : "Model"} ${tag(id)}${labels.name ? ` of ${labels.name}` : ""}`;
}

export function datasetName({ id, filename }) {
  return `${filename ?? "Dataset"} ${tag(id)}`;
}

export function withUnit(name, units = {}) {
  return Object.hasOwn(units, name) && !name.includes(units[name]) ? `${name} (${units[name]})` : name;
}

export function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** The service's text has every digit of a number, and backticks around an unusual name. */
export function readable(text) {
  return text.replace(/`([^`]+)`|\b\d+\.\d{7,}(?:e[-+]?\d+)?/g, (digits, name) => name ?? number(Number(digits)));
}

export function howFarAhead(horizon) {
  return horizon == null ? "free run" : `${count(horizon, "step")} ahead`;
}

export function runTime(job) {
  if (!job.started_at || !job.finished_at) return null;
  return duration((new Date(job.finished_at) - new Date(job.started_at)) / 1000);
}
