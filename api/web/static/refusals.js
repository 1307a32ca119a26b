// The service's refusals, in the words of the form and not of its validator.

import { words } from "./format.js";

const PHRASES = [
  [/^(Input|Value|String|List) should/, "This should"],
  [/greater than or equal to/, "at least"],
  [/less than or equal to/, "at most"],
  [/a valid integer[^.]*/, "a whole number"],
  [/a valid number[^.]*/, "a number"],
  [/a valid list/, "a list with commas"],
  [/a valid dictionary[^.]*/, 'JSON, such as {"u": 2}'],
  [/should match pattern .*/, "should not hold these characters, or be this long."],
  [/^Value error, /, ""],
];

export function inPlainWords({ detail, field }) {
  if (!field || !detail.startsWith(`${field}: `)) return detail;
  const reason = PHRASES.reduce((text, [phrase, plain]) => text.replace(phrase, plain), detail.slice(field.length + 2));
  const name = words(field.split(/[.[\]]/).findLast((part) => /\D/.test(part)) ?? field);
  return reason.startsWith("This should") ? name + reason.slice("This".length) : `${name}: ${reason}`;
}
