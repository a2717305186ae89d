"""What ``change_points`` returns: the changes, what moved at each, and the regimes between."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints, read_only
from graphage.fitting.changes.scan import Regimes, Scan
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.fitting.replay import Replay
from graphage.fitting.result import FORMAT_VERSION, Z_95, Fit, date_series, json_ready
from graphage.io.times import describe_time
from graphage.models.directed import OFFSETS
from graphage.models.variants import Piecewise
from graphage.moments import is_calendar
from graphage.network import Network, counted
from graphage.viewable import Viewable

if TYPE_CHECKING:
    import polars as pl

_N_SENDERS = 3
_N_DESCRIBED = 10


class Sender(NamedTuple):
    """A node's share of the edges sent in the regimes before and after a change."""

    label: Any
    before: float
    after: float


class Change(NamedTuple):
    """One change. ``changed`` names the parameters that clearly moved, the clearest first.

    Only a directed network has ``senders``.
    """

    position: int
    time: float
    strength: float
    p_value: float
    changed: tuple[str, ...]
    senders: tuple[Sender, ...]
    before: dict[str, float]
    after: dict[str, float]

    def describe_parameters(self) -> str:
        """Say how each parameter in ``changed`` moved."""
        return "; ".join(
            f"{name} {self.before[name]:.3g} to {self.after[name]:.3g}" for name in self.changed
        )

    def describe_senders(self) -> str:
        """Say how the share of each of the ``senders`` moved."""
        return "; ".join(f"{label} {old:.1%} to {new:.1%}" for label, old, new in self.senders)


@dataclass(frozen=True, eq=False, repr=False)
class ChangePoints(Viewable, view="changes"):
    """The regimes of a network's history.

    Attributes
    ----------
    changes
        The changes in order of time.
    segments
        The fit to each regime, given the whole of its past.
    """

    changes: tuple[Change, ...]
    segments: tuple[Fit, ...]
    level: float
    replay: Replay
    regimes: Regimes
    notes: tuple[str, ...] = ()

    @property
    def network(self) -> Network:
        """The network that was searched."""
        return self.replay.network

    @property
    def positions(self) -> Ints:
        """The rank in time of each new regime's first edge."""
        return read_only(np.array([change.position for change in self.changes], np.int64))

    @property
    def times(self) -> Floats:
        """The time of each new regime's first edge, as ``Network.times`` holds it."""
        return read_only(self.replay.times[self.positions])

    @property
    def model(self) -> Piecewise:
        """The regimes' models in turn, ready for ``simulate``."""
        return Piecewise([segment.model for segment in self.segments], self.positions.tolist())

    @property
    def table(self) -> "pl.DataFrame":
        """A row per change: when, how strong, what moved, and the parameters on either side."""
        import polars as pl

        changes, unit = self.changes, self.network.time_unit
        columns = [
            pl.Series("position", self.positions),
            date_series(self.times, unit),
            pl.Series("strength", [change.strength for change in changes], pl.Float64),
            pl.Series("p_value", [change.p_value for change in changes], pl.Float64),
            pl.Series("changed", [change.describe_parameters() for change in changes], pl.String),
        ]
        if self.network.directed:
            senders = [change.describe_senders() for change in changes]
            columns.append(pl.Series("senders", senders, pl.String))
        for name in self.segments[0].parameters:
            values = pl.Series([segment.parameters[name] for segment in self.segments])
            columns += [values[:-1].alias(f"{name}_before"), values[1:].alias(f"{name}_after")]
        return pl.DataFrame(columns).fill_nan(None)

    @cached_property
    def _goodness(self) -> GoodnessOfFit:
        return self.regimes.check(self.model)

    def goodness_of_fit(self) -> GoodnessOfFit:
        """Test the model with all its regimes against simulations."""
        return self._goodness

    @property
    def model_fits(self) -> bool:
        """Whether the model with these regimes survives its test."""
        return self._goodness.model_fits

    def summary(self, *, check: bool = True) -> str:
        """Describe the changes, strongest first, and unless ``check`` is False the verdict."""
        found = counted(len(self.changes), "change") if self.changes else "No change"
        lines = [f"{found} found in {self.network.n_edges:,} edges, at level {self.level:g}."]
        strongest = sorted(self.changes, key=lambda change: -change.strength)
        for change in strongest[:_N_DESCRIBED]:
            when = describe_time(change.time, self.network.time_unit)
            lines.append(f"  {when} (edge {change.position:,}), strength {change.strength:,.0f}")
            lines.append(f"    {change.describe_parameters()}")
            if change.senders:
                lines.append(f"    share sent by {change.describe_senders()}")
        if len(strongest) > _N_DESCRIBED:
            lines.append(f"  The table also has the {len(strongest) - _N_DESCRIBED} weaker.")
        lines += [*self.network.notes, *self.notes]
        if check:
            lines.append(self._goodness.summary())
            if self.changes and not self.model_fits:
                lines.append(
                    "The false-alarm rate assumes the model. Without it, drift and bursts also "
                    "cause splits: trust the strongest changes, and not their number."
                )
        return "\n".join(lines)

    def to_dict(self, *, check: bool = True) -> dict[str, Any]:
        """Return the result as values that JSON can hold; ``simulate --from`` reads them back."""
        unit = self.network.time_unit
        changes = [
            change._asdict()
            | {
                "date": describe_time(change.time, unit) if is_calendar(unit) else None,
                "senders": [s._asdict() | {"label": str(s.label)} for s in change.senders],
            }
            for change in self.changes
        ]
        if not self.network.directed:
            changes = [{key: each[key] for key in each if key != "senders"} for each in changes]
        return json_ready(
            {
                "format": "graphage changes",
                "format_version": FORMAT_VERSION,
                "level": self.level,
                "positions": self.positions,
                "times": self.times,
                "changes": changes,
                "segments": [segment.to_dict(check=False) for segment in self.segments],
                "model_fits": self.model_fits if check else None,
                "goodness_of_fit": self._goodness.to_dict() if check else None,
                "notes": [*self.network.notes, *self.notes],
            }
        )

    def __repr__(self) -> str:
        found = counted(len(self.changes), "change")
        return f"<ChangePoints: {found} in {self.network.n_edges:,} edges at level {self.level:g}>"


def describe_change(found: Scan, before: Fit, after: Fit) -> Change:
    """Say what moved between two regimes, and who was behind it."""
    clarity = {name: _clarity(name, before, after) for name in before.parameters}
    ranked = sorted(clarity, key=lambda name: -clarity[name])
    changed = [name for name in ranked if clarity[name] > 3] or ranked[:1]
    senders = _senders(before.network, after.network) if after.network.directed else ()
    assert after.network.times is not None
    when = float(after.network.times[0])
    return Change(
        found.position, when, *found[1:], (*changed,), senders, before.parameters, after.parameters
    )


def _senders(before: Network, after: Network) -> tuple[Sender, ...]:
    old, new = (
        np.bincount(network.edges[:, 0], minlength=network.n_nodes) / network.n_edges
        for network in (before, after)
    )
    moved = np.abs(new - old)
    candidates = np.flatnonzero(moved)
    top = candidates[np.argsort(-moved[candidates], kind="stable")[:_N_SENDERS]]
    return tuple(map(Sender, after.labels[top].tolist(), old[top].tolist(), new[top].tolist()))


def _clarity(name: str, *regimes: Fit) -> float:
    """Measure a parameter's move in standard errors, on a scale where its boundaries are finite."""
    values, errors = [], []
    for regime in regimes:
        value, (_, low, high) = regime.parameters[name], regime.spread(name)
        if name in OFFSETS:
            value, low, high = (1 - 1 / (1 + x) for x in (value, low, high))
        values.append(value)
        errors.append(0.0 if math.isnan(low) else (high - low) / (2 * Z_95))
    error = math.hypot(*errors) or 1e-3
    return float(np.nan_to_num(abs(values[1] - values[0]) / error))
