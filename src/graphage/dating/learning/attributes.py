"""Node attributes as evidence of age."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.structure.ranks import mean_ranks

if TYPE_CHECKING:
    import polars as pl

_DOUBT_OF_CATEGORY = 4.0  # dates that it takes to believe half of a category's difference


class Attributes(NamedTuple):
    """A row for each node: ``numbers``, NaN if missing, and codes of ``categories``, -1 if so."""

    numbers: Floats
    categories: Ints

    @classmethod
    def none(cls, n_nodes: int) -> "Attributes":
        return cls(np.zeros((n_nodes, 0)), np.zeros((n_nodes, 0), np.int64))

    @classmethod
    def of(cls, frame: "pl.DataFrame") -> "Attributes":
        """Take numbers and dates as numbers, and any other flat column as categories."""
        import polars as pl

        numbers, categories = [np.zeros((frame.height, 0))], [np.zeros((frame.height, 0), np.int64)]
        for column in frame:
            if column.dtype.is_numeric() or column.dtype.is_temporal():
                numbers.append(column.to_physical().cast(float).to_numpy())
            elif not (column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary)):
                categories.append(
                    column.cast(str).rank("dense").fill_null(0).cast(int).to_numpy() - 1
                )
        return cls(np.column_stack(numbers), np.column_stack(categories))

    def ranked(self) -> Floats:
        """A row for each numeric column: its ranks from -1/2 to 1/2, and 0 where it is missing."""
        ranks = np.zeros(self.numbers.T.shape, np.float32)
        for row, column in zip(ranks, self.numbers.T, strict=True):
            is_known = ~np.isnan(column)
            row[is_known] = (mean_ranks(column[is_known]) + 0.5) / max(is_known.sum(), 1) - 0.5
        return ranks

    def category_effects(self, nodes: Ints, miss: Floats) -> Floats:
        """What each node's categories say, given by how much a forecast missed at ``nodes``."""
        effect = np.zeros(len(self.categories), np.float32)
        for code in self.categories.T + 1:
            total = np.bincount(code[nodes], miss - effect[nodes], code.max() + 1)
            count = np.bincount(code[nodes], minlength=code.max() + 1)
            effect += (total / (count + _DOUBT_OF_CATEGORY))[code]
        return effect
