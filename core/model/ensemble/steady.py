"""An ensemble with its inputs held. Near a point, only the members that set an output count."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from narxis.core.arrays import Floats
from narxis.core.model.kind import AtRest
from narxis.core.model.local import Local
from narxis.core.search.blend import Blend


class EnsembleAtRest:
    def __init__(self, blend: Blend, members: Sequence[AtRest]) -> None:
        self._blend, self._members = blend, members
        self.work_per_point = sum(member.work_per_point for member in members)

    def around(self, inputs: Floats, near: Floats, width: Floats) -> list[Local]:
        found = [member.around(inputs, near, width) for member in self._members]
        return [self._joined(members) for members in zip(*found, strict=True)]

    def _weights(self, outputs: Floats) -> Floats:
        """Members x outputs."""
        count, share = len(self._blend.networks), self._blend.share
        weights, ranked = (
            np.zeros(outputs.shape),
            np.argsort(outputs[:count], axis=0, kind="stable"),
        )
        for middle in ((count - 1) // 2, count // 2):
            weights[ranked[middle], np.arange(outputs.shape[1])] += (1 - share) / 2
        weights[count:] = share
        return weights

    def _joined(self, members: Sequence[Local]) -> Local:
        outputs = np.array([member.outputs for member in members])
        weights = self._weights(outputs)
        acting = [
            (one, own[:, np.newaxis])
            for one, own in zip(members, weights, strict=True)
            if own.any()
        ]

        def joined(matrices: list[Floats]) -> Floats:
            pairs = list(zip(matrices, acting, strict=True))
            states = block_diag(*(matrix[: one.order] for matrix, (one, _) in pairs))
            return np.vstack((states, np.hstack([m[one.order :] * own for m, (one, own) in pairs])))

        return Local(
            (weights * outputs).sum(axis=0),
            joined([one.on_state for one, _ in acting]),
            joined([one.on_taps for one, _ in acting]),
            [tap for one, _ in acting for tap in one.taps],
            all(one.steady for one, _ in acting),
        )
