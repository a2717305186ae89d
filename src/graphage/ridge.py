"""Ridge regression."""

import numpy as np

from graphage import parallel
from graphage.arrays import Floats
from graphage.lazy import cached_property

_AT_ONCE = 2048  # cases


class Ridge:
    """Regressions on one table, which has a row for each feature and a column for each case."""

    def __init__(self, table: Floats) -> None:
        self.table, self.gram = table, (table @ table.T).astype(float)

    def fit(self, target: Floats, penalty: Floats | float, usual: Floats | float = 0.0) -> Floats:
        """The coefficients, drawn towards the ``usual`` ones by one penalty or by one each."""
        moments = self.table @ target.astype(self.table.dtype) + penalty * usual
        return np.linalg.solve(self.gram + penalty * np.eye(len(self.gram)), moments)

    def leave_one_out(self, target: Floats, penalty: Floats | float) -> tuple[Floats, Floats]:
        """The coefficients, and each case's fit had it been left out."""
        inverse = np.linalg.inv(self.gram + penalty * np.eye(len(self.gram)))
        influence = inverse.astype(self.table.dtype) @ self.table
        slopes, leverage = influence @ target, np.einsum("ij,ij->j", influence, self.table)
        return slopes, (slopes @ self.table - leverage * target) / (1 - leverage)

    @cached_property
    def _principal(self) -> tuple[Floats, Floats, list[tuple[slice, Floats]]]:
        """The sizes and directions of the table's axes, and slices of the cases along those."""
        sizes, axes = np.linalg.eigh(self.gram)
        turn = axes.T.astype(self.table.dtype)

        def turned(part: slice) -> tuple[slice, Floats]:
            return part, turn @ self.table[:, part]

        parts = parallel.over_slices(turned, self.table.shape[1], _AT_ONCE)
        return sizes.clip(0), axes, parts

    def path(self, target: Floats, penalties: Floats) -> tuple[Floats, Floats]:
        """As ``leave_one_out``, with a row for each penalty. Later calls cost next to nothing."""
        sizes, axes, parts = self._principal
        shrinking = (1 / (sizes + penalties[:, None])).astype(self.table.dtype)
        slopes = shrinking * sum(cases @ target[part].astype(cases.dtype) for part, cases in parts)
        fitted = np.hstack([slopes @ cases for _, cases in parts])
        leverage = np.hstack([shrinking @ cases**2 for _, cases in parts])
        return slopes @ axes.T, (fitted - leverage * target) / (1 - leverage)
