"""The result of testing graphage on a dated network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from graphage.arrays import Flags, Floats, Ints
from graphage.dating.history import History
from graphage.network import counted
from graphage.viewable import Viewable

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(Viewable, view="evaluation"):
    """How well each method recovered dates that were hidden from it.

    Attributes
    ----------
    scores
        One row per method: ``correlation`` with the true ranks, ``pairwise_accuracy``,
        ``coverage`` of the 90% intervals and the ``expected_correlation`` that it promised (both
        null if it made no such claim), the engine that ``ran``, and the ends of any
        ``correlation_range``, as ``promised_low`` and ``promised_high``. All are for the hidden
        edges.
    subject
        ``"edge"``, or ``"node"`` if most of the dates are of nodes and do not date an edge. Then
        the scores, and the arrays below, are of nodes.
    histories, estimates
        Each method's result and the ranks that were scored, by name.
    true_rank
        Each edge's rank by the data's dates: the mean for equal dates, NaN if it has none.
    hidden
        Which edges were scored: those that have a date which the methods were not shown.
    rows
        The methods saw the edges shuffled, and the histories and the arrays above are in that
        order. This gives each edge's row in the data.
    """

    scores: "pl.DataFrame"
    subject: str
    histories: dict[str, History]
    estimates: dict[str, Floats]
    true_rank: Floats
    hidden: Flags
    rows: Ints
    known: float | str
    seed: int

    @property
    def history(self) -> History:
        """The result of the first method, which is ``auto`` unless others were asked for."""
        return next(iter(self.histories.values()))

    @property
    def n_shown(self) -> int:
        """How many dates the methods saw."""
        return int(np.isfinite(self.true_rank).sum() - self.hidden.sum())

    @property
    def has_order(self) -> bool:
        """Whether any two of the hidden dates differ."""
        return bool(np.ptp(self.true_rank[self.hidden]) > 0)

    def on_intervals(self) -> str:
        """A sentence on the first method's intervals."""
        name, coverage = self.scores.select("method", "coverage").row(0)
        if coverage is not None:
            truths = "ranks" if self.subject == "edge" else "dates"
            return f"The 90% intervals of method {name} held {coverage:.0%} of the true {truths}."
        if self.history.no_certainty:
            return f"Method {name} gave no intervals, as nothing supported them."
        return "To test the intervals of nodes, leave some dates in view (--known)."

    def summary(self) -> str:
        """What was hidden, and how the first method did, in plain words."""
        row = self.scores.row(0, named=True)
        lines = [
            *self.history.network.notes,
            f"Hid the dates of {self._counted_hidden()} and showed {self.n_shown:,}; "
            "scores are on the hidden ones.",
            f"Method {row['method']} reached a correlation of {row['correlation']:.2f}, and put "
            f"{row['pairwise_accuracy']:.0%} of pairs in the right order (guessing gets 50%).",
        ]
        if row["expected_correlation"] is not None:
            lines.append(f"It had promised a correlation of {row['expected_correlation']:.2f}.")
        if row["promised_low"] is not None:
            lines.append(
                "It had promised from {promised_low:.2f} to {promised_high:.2f}.".format(**row)
            )
        lines.append(self.on_intervals())
        if not self.has_order:
            lines.append("The hidden dates are all the same, so there was no order to recover.")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """The scores and the settings, as plain values."""
        settings = {"known": self.known, "seed": self.seed, "hidden": int(self.hidden.sum())}
        return settings | {"subject": self.subject, "scores": self.scores.to_dicts()}

    def _counted_hidden(self) -> str:
        return counted(int(self.hidden.sum()), self.subject)

    def __repr__(self) -> str:
        found = self.scores.select("method", "correlation").iter_rows()
        listed = ", ".join(f"{method} {correlation:.2f}" for method, correlation in found)
        return f"<Evaluation on {self._counted_hidden()}: {listed}>"
