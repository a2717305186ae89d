"""Ridge regression."""

import numpy as np

from graphage.arrays import Floats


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

    def path(self, target: Floats, penalties: Floats) -> tuple[Floats, Floats]:
        """As ``leave_one_out``, with a row for each of several penalties, at the cost of one."""
        sizes, axes = np.linalg.eigh(self.gram)
        rotated = axes.T.astype(self.table.dtype) @ self.table
        shrinking = (1 / (sizes.clip(0) + penalties[:, None])).astype(self.table.dtype)
        slopes, leverage = (
            shrinking * (rotated @ target.astype(rotated.dtype)),
            shrinking @ rotated**2,
        )
        return slopes @ axes.T, (slopes @ rotated - leverage * target) / (1 - leverage)
