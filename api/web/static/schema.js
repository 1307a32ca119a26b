// The service's own description of its options, from which the forms are made.

import { get } from "./api.js";

let loading;

/** The schemas of a job and of the reading and export options. */
export function schemas() {
  loading ??= get("openapi.json").then(describe, (error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

function describe({ paths, components }) {
  const inlined = (node) => {
    if (Array.isArray(node)) return node.map(inlined);
    if (node?.constructor !== Object) return node;
    const { $ref, ...own } = node;
    const referred = $ref ? inlined(components.schemas[$ref.split("/").pop()]) : {};
    return { ...referred, ...Object.fromEntries(Object.entries(own).map(([key, value]) => [key, inlined(value)])) };
  };
  const query = (operation) => Object.fromEntries(inlined(operation.parameters)
    .filter((parameter) => parameter.in === "query")
    .map(({ name, schema }) => [name, schema]));
  const { filename, ...reading } = query(paths["/v1/datasets"].post);
  const { format, ...exporting } = query(paths["/v1/models/{model_id}/export"].get);
  return {
    job: inlined(paths["/v1/jobs"].post.requestBody.content["application/json"].schema),
    reading: { properties: reading },
    exportFormats: format.enum,
    exporting: { properties: exporting },
  };
}

/** The forms that a value may take, with nested unions flattened and null left out. */
export function alternatives(schema) {
  const union = schema.anyOf ?? schema.oneOf;
  return union ? union.flatMap(alternatives) : schema.type === "null" ? [] : [schema];
}

/** The same object schema with only these properties. */
export function only(schema, names) {
  return { properties: Object.fromEntries(names.map((name) => [name, schema.properties[name]])) };
}
