"""What a structure costs, on the scale of N ln(RSS)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.terms import Monomial
from narxis.core.kernels.moves import structure_cost

_TYPICAL_VARIABLES = 4
_PER_EXTRA_INSTANT = 2.5


class Prior(NamedTuple):
    """A cost for each term, and one for each variable that any term uses."""

    term_cost: Floats
    variable_cost: Floats

    @classmethod
    def flat(cls, dictionary: Dictionary, per_term: float) -> "Prior":
        return cls(np.full(len(dictionary), per_term), np.zeros(dictionary.lag.size))

    @classmethod
    def structural(
        cls, dictionary: Dictionary, rows: int, guess: Sequence[Monomial] = ()
    ) -> "Prior":
        """EBIC with its 2 ln M spent unevenly: as the length of a two-part description.

        A model first names its variables, short lags being the likelier, and then builds its
        terms from those few, about as many as `guess` has. So a product of variables in use is
        cheap, and a near twin of higher degree or longer lag is not. Sampled physical laws
        multiply signals taken at one instant, so a product across several lags costs more.
        """
        used = len({variable for term in guess for variable in term})
        variables = max(used, 2) if guess else _TYPICAL_VARIABLES
        # Degrees 0, 1 and 2 are a quarter likely each, and every higher one half as likely again.
        by_degree = [
            2 * math.log(2 ** max(degree, 2) * math.comb(variables + degree - 1, degree))
            for degree in range(dictionary.monomials.shape[1] + 1)
        ]
        term_cost = math.log(max(rows, 500)) + 1 + np.array(by_degree)[dictionary.degrees]
        # The padding takes the last factor's lag, so that it counts as no instant of its own.
        monomials = dictionary.monomials
        lags = np.sort(dictionary.lag[np.where(monomials, monomials, monomials[:, -1:])], axis=1)
        term_cost += _PER_EXTRA_INSTANT * np.count_nonzero(np.diff(lags, axis=1), axis=1)
        likelihood = 1 / np.sqrt(np.maximum(dictionary.lag[1:], 1))
        variable_cost = 2 * np.log(likelihood.sum() / likelihood)
        return cls(term_cost, np.append(0.0, variable_cost))

    def cost(self, dictionary: Dictionary, chosen: Sequence[int]) -> float:
        costs = self.term_cost, self.variable_cost
        return structure_cost(np.array(chosen, np.int64), dictionary.monomials, costs)
