// The terms with their coefficients and ERR bars.

import { card, h, table } from "../dom.js";
import { number } from "../format.js";
import { allTerms, product } from "./equation.js";

export function termsCard(equation) {
  const terms = allTerms(equation);
  if (!terms.length) return null;
  const inclusion = equation.search.inclusion;
  const smallest = Math.min(...terms.map((term) => term.err).filter((err) => err > 0));
  const decades = Math.ceil(-Math.log10(smallest) + 0.5);
  const row = (term) => [
    product(term),
    number(term.coefficient, 6),
    number(term.std_error, 2),
    h("div.err", bar(term.err > 0 ? 1 + Math.log10(term.err) / decades : 0), h("span", number(term.err, 3))),
    ...(inclusion ? [number(inclusion[term.name], 2)] : []),
  ];
  return card("Terms", "ERR is the share of the output that a term adds to those above it.",
    table(["Term", ">Coefficient", ">Std error", "ERR, log scale", ...(inclusion ? [">Probability"] : [])], terms.map(row)));
}

function bar(share) {
  const filled = h("div");
  filled.style.width = `${100 * Math.min(share, 1)}%`;
  return h("div.bar", filled);
}
