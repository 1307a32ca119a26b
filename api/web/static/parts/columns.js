// How a file was read, and the role of each column.

import { card, h, notice, segments, table } from "../dom.js";
import { number } from "../format.js";

const ROLES = new Map([["inputs", "Input"], ["outputs", "Output"], [undefined, "Unused"]]);

/** A first guess for the user to correct: outputs by name, a pair such as uEst and yEst, or else the last signal. */
export function likelyRoles(columns) {
  const names = columns.filter(({ role, min, max }) => role === "signal" && min !== max).map(({ name }) => name);
  const named = names.filter((name) => /^(y|out|output)[ _]?\d*$/i.test(name));
  const partner = (name) => /^y./.test(name) && names.find((other) => /^[ux]/.test(other) && other.slice(1) === name.slice(1));
  const paired = names.filter(partner);
  // Several such pairs are separate records, of which one must not explain another.
  if (!named.length && paired.length > 1) return { outputs: [paired[0]], inputs: [partner(paired[0])] };
  const outputs = [named, paired, names.slice(-1)].find((found) => found.length) ?? [];
  return { outputs, inputs: names.filter((name) => !outputs.includes(name)) };
}

export function columnsCard({ columns, reading, time }, roles, onChange, ...more) {
  const roleOf = new Map(Object.entries(roles).flatMap(([role, names]) => names.map((name) => [name, role])));
  const having = (role) => columns.map(({ name }) => name).filter((name) => roleOf.get(name) === role);
  const row = ({ name, unit, role, missing, min, max }) => [
    [h("strong.clipped", { title: name }, name), unit && !name.includes(unit) && h("span.hint", ` ${unit}`), role !== "signal" && [" ", h("span.badge", role)]],
    segments(`Role of ${name}`, ROLES, roleOf.get(name), (chosen) => {
      roleOf.set(name, chosen);
      onChange({ inputs: having("inputs"), outputs: having("outputs") });
    }),
    number(min),
    number(max),
    missing.toLocaleString("en"),
  ];
  return card("Columns", describe(reading),
    table(["Name", "Role", ">Lowest", ">Highest", ">Missing"], columns.map(row)),
    h("p.hint", "The roles start as a guess from the names and their order. Check them before you run."),
    time?.problem && notice("warn", time.problem),
    reading.notes.length > 0 && notice("info", reading.notes.map((note) => h("p", note))),
    more);
}

function describe({ format, compressed, encoding, delimiter, decimal, header, first_data_line, sheet }) {
  const facts = [
    `Read as ${compressed ? "compressed " : ""}${format}`,
    encoding?.toUpperCase(),
    sheet && `sheet ${sheet}`,
    delimiter && `${delimiter}-separated`,
    decimal && `decimal ${decimal}`,
    header != null && (header ? "with a header" : "no header"),
    first_data_line && `data from line ${first_data_line}`,
  ];
  return `${facts.filter(Boolean).join(", ")}.`;
}
