// Every request goes through here, so that event streams and downloads carry the key too.

import { h } from "./dom.js";
import { askForKey, storedKey } from "./key.js";
import { inPlainWords } from "./refusals.js";

/** The most items that the service lists at once. */
export const LONGEST_PAGE = 1000;

export class Refusal extends Error {
  constructor(problem, status) {
    super(problem.detail ? inPlainWords(problem) : `The service answered ${status}.`);
    this.field = problem.field;
    this.status = status;
  }
}

/** A tag for template strings that keeps each value within its own path segment. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

async function request(method, address, { query = {}, headers = {}, ...options } = {}) {
  const url = new URL(address, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    for (const item of [value ?? []].flat()) url.searchParams.append(name, item);
  }
  for (;;) {
    const key = storedKey();
    const authorization = key ? { Authorization: `Bearer ${key}` } : {};
    const response = await fetch(url, { method, headers: { ...headers, ...authorization }, ...options })
      .catch(() => Promise.reject(new Error("The service cannot be reached.")));
    if (response.ok) return response;
    if (response.status !== 401) throw new Refusal(await response.json().catch(() => ({})), response.status);
    if (key === storedKey()) await askForKey();
  }
}

export async function get(address, query) {
  return (await request("GET", address, { query })).json();
}

/** Null where the thing has been deleted. */
export function unlessGone(promise) {
  return promise.catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

export async function getFile(address, name) {
  return new File([await (await request("GET", address)).blob()], name);
}

function jsonBody(json, headers = {}) {
  return { headers: { "Content-Type": "application/json", ...headers }, body: JSON.stringify(json) };
}

export async function post(address, json, query) {
  return (await request("POST", address, { query, ...jsonBody(json) })).json();
}

export async function remove(address, query) {
  await request("DELETE", address, { query });
}

export async function upload(file, readOptions, signal) {
  const query = { ...readOptions, filename: file.name };
  const headers = { "Content-Type": "application/octet-stream" };
  return (await request("POST", "v1/datasets", { query, headers, body: file, signal })).json();
}

export async function download(address, query) {
  const response = await request("GET", address, { query });
  const [, filename] = response.headers.get("Content-Disposition").match(/filename="?([^";]+)/);
  await save(response, filename);
}

export async function downloadTable(address, json, filename) {
  await save(await request("POST", address, jsonBody(json, { Accept: "text/csv" })), filename);
}

async function save(response, filename) {
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The data of each server-sent event. EventSource is no use here: it cannot send a key. */
export async function* events(address, signal) {
  const response = await request("GET", address, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
}
