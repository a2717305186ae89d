"""What ``fit`` returns, whichever model was fitted."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.errors import InputError
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.fitting.mechanisms import Mechanisms
from graphage.fitting.windows import window_bounds
from graphage.network import Network, TimeUnit
from graphage.viewable import Viewable

if TYPE_CHECKING:
    import polars as pl

FORMAT_VERSION = 1
Z_95 = 1.959964
NO_DIRECTION = "No direction was stated; if the edges have one, give --directed (directed=True)."
DIRECTION_ASSUMED = "No direction was stated; each edge was read as from its first node."


Fitted = tuple[dict[str, float], dict[str, float]]
"""Values by name, and their standard errors."""


class Spread(NamedTuple):
    """A standard error and a 95% interval; NaN where there is none."""

    standard_error: float = math.nan
    low: float = math.nan
    high: float = math.nan


class Uncertainty(NamedTuple):
    """The spread of each estimate, with sentences on how it was found."""

    spreads: Mapping[str, Spread]
    notes: tuple[str, ...] = ()


def normal_spread(
    value: float, error: float, lowest: float = -math.inf, highest: float = math.inf
) -> Spread:
    """Form the interval ``value`` ± 1.96 ``error``, cut to the parameter's range."""
    return Spread(error, max(value - Z_95 * error, lowest), min(value + Z_95 * error, highest))


def share_and_spread(successes: int, failures: int) -> tuple[float, Spread]:
    """Return a share, with its binomial error and Wilson's interval, which holds at 0 and 1 too."""
    if not (trials := successes + failures):
        return math.nan, Spread()
    share, variance = successes / trials, successes * failures / trials
    centre, reach = successes + Z_95**2 / 2, Z_95 * math.sqrt(variance + Z_95**2 / 4)
    low, high = (centre - reach) / (trials + Z_95**2), (centre + reach) / (trials + Z_95**2)
    low, high = min(max(low, 0), share), max(min(high, 1), share)
    return share, Spread(math.sqrt(variance) / trials, low, high)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Viewable, Mechanisms, view="fit"):
    """A growth model's estimated parameters, and how far to trust them.

    Errors and the model check can take simulations, so they are computed on first use.

    Attributes
    ----------
    parameters
        The estimates, under the model's argument names. One that does not exist is NaN, one at
        a boundary is the boundary itself (0 or infinity, say), and ``notes`` says so.
    derived
        Quantities that follow from the parameters, such as the degree exponents.
    method
        The estimator that ran.
    network
        The network that was fitted.
    notes
        Sentences on the choices made and on anything unusual in the estimates.
    """

    parameters: dict[str, float]
    method: str
    network: Network
    derived: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    seed: int = 0

    model_name: ClassVar[str]
    meanings: ClassVar[Mapping[str, str]]

    @property
    @abstractmethod
    def model(self) -> Any:
        """The fitted model, ready for ``simulate``; an InputError if the estimates make none."""

    @abstractmethod
    def _measure_uncertainty(self) -> Uncertainty:
        """Find the spread of the parameters and derived quantities that have one."""

    @abstractmethod
    def _test_model(self) -> GoodnessOfFit:
        """Compare the network with simulations, or raise an InputError that says why not."""

    @abstractmethod
    def _fit_windows(self, bounds: Ints) -> list[Fitted]:
        """Return (estimates, standard errors) between each pair of ranks in order of time."""

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return self._measure_uncertainty()

    @cached_property
    def _goodness(self) -> GoodnessOfFit:
        return self._test_model()

    def spread(self, name: str) -> Spread:
        """Return the standard error and 95% interval of a parameter or derived quantity."""
        return self._uncertainty.spreads.get(name, Spread())

    @property
    def standard_errors(self) -> dict[str, float]:
        """Each parameter's standard error; NaN for one that is missing or at a boundary."""
        return {name: self.spread(name).standard_error for name in self.parameters}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Each parameter's 95% interval."""
        return {name: self.spread(name)[1:] for name in self.parameters}

    def goodness_of_fit(self) -> GoodnessOfFit:
        """Test the model by comparing the network with others simulated from the fit.

        Returns the p-value and each comparison. Raises InputError if the estimates make no model.
        """
        return self._goodness

    @property
    def model_fits(self) -> bool | None:
        """Whether the model could have grown the network, times included; None if untestable."""
        try:
            return self.goodness_of_fit().model_fits
        except InputError:
            return None

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each estimate, with its standard error, interval and meaning."""
        import polars as pl

        rows = [
            (name, float(value), *self.spread(name), self.meanings[name])
            for name, value in (self.parameters | self.derived).items()
        ]
        columns = ["parameter", "estimate", *Spread._fields, "meaning"]
        return pl.DataFrame(rows, schema=columns, orient="row").fill_nan(None)

    def local(self, window: int | str) -> "pl.DataFrame":
        """Estimate the parameters in successive windows, each given the whole of its past.

        ``window`` is a number of edges, or a duration such as ``"7d"``. The table has a row per
        window: ``first_edge`` (a rank), ``edges``, ``first_time``, ``last_time``, then each
        parameter and its ``_error``. Raises InputError if an edge has no time, or if the window
        cannot be read.
        """
        import polars as pl

        times = self.network.times
        if times is None or np.isnan(times).any():
            raise InputError(
                "Estimates along the history need a time for every edge; name the time column, "
                "or pass times=."
            )
        times = np.sort(times)
        bounds = window_bounds(times, self.network.time_unit, window)
        fitted = self._fit_windows(bounds)
        unit = self.network.time_unit
        columns: dict[str, Any] = {
            "first_edge": bounds[:-1],
            "edges": np.diff(bounds),
            "first_time": date_series(times[bounds[:-1]], unit),
            "last_time": date_series(times[bounds[1:] - 1], unit),
        }
        for name in fitted[0][0]:
            columns[name] = [float(estimates[name]) for estimates, _ in fitted]
            columns[f"{name}_error"] = [float(errors.get(name, math.nan)) for _, errors in fitted]
        return pl.DataFrame(columns).fill_nan(None)

    def summary(self, *, check: bool = True) -> str:
        """Describe the fit in words, with the verdict on the model unless ``check`` is False."""
        lines = [f"The {self.model_name} model, fitted by {self.method} to {self._size()}."]
        lines.append(f"  {'':12}{'estimate':>10}{'std error':>11}  95% interval")
        for name, value in (self.parameters | self.derived).items():
            error, low, high = self.spread(name)
            interval = "" if math.isnan(low) else f"{_figure(low)} to {_figure(high)}"
            shown_error = "" if math.isnan(error) else f"{error:.2g}"
            lines.append(
                f"  {name:12}{_figure(value):>10}{shown_error:>11}  {interval:21} "
                f"{self.meanings[name]}"
            )
        lines += self._all_notes()
        if check:
            try:
                lines.append(self.goodness_of_fit().summary())
            except InputError as reason:
                lines.append(f"The model was not tested. {reason}")
            lines += self.what_does_fit()
        return "\n".join(lines)

    def to_dict(self, *, check: bool = True) -> dict[str, Any]:
        """Return the fit as values that JSON can hold; ``simulate --from`` reads them back.

        A missing number is None, and an infinite one is the text ``"Infinity"``.
        """
        try:
            model_arguments = asdict(self.model)
        except InputError:
            model_arguments = None
        verdict = self.model_fits if check else None
        return json_ready(
            {
                "format": "graphage fit",
                "format_version": FORMAT_VERSION,
                "model": self.model_name,
                "method": self.method,
                "edges": self.network.n_edges,
                "seed": self.seed,
                "parameters": self.parameters,
                "standard_errors": self.standard_errors,
                "intervals": self.intervals,
                "derived": {
                    name: {"estimate": value, **self.spread(name)._asdict()}
                    for name, value in self.derived.items()
                },
                "model_arguments": model_arguments,
                "model_fits": verdict,
                "goodness_of_fit": None if verdict is None else self._goodness.to_dict(),
                "notes": self._all_notes(),
            }
        )

    def _all_notes(self) -> list[str]:
        return [*self.network.notes, *self.notes, *self._uncertainty.notes]

    def _size(self) -> str:
        return f"{self.network.n_edges:,} edges among {self.network.n_nodes:,} nodes"

    def __repr__(self) -> str:
        values = ", ".join(f"{name} {_figure(value)}" for name, value in self.parameters.items())
        return f"<Fit: {self.model_name} by {self.method}; {values}>"


def date_series(times: Floats, unit: TimeUnit) -> "pl.Series":
    """Return times as a column to be read by people, so that Unix times become dates."""
    from graphage.io.times import time_name, time_series

    return time_series(times, "datetime" if unit == "unix" else unit, time_name(unit))


def json_ready(value: Any) -> Any:
    """Replace what strict JSON lacks: NaN by None, infinities by text, NumPy's types by Python's.

    >>> json_ready({"offset": (np.float64("inf"), float("nan"))})
    {'offset': ['Infinity', None]}
    """
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value


def _figure(value: float) -> str:
    if math.isnan(value):
        return "none"
    return f"{value:.4g}".replace("inf", "infinite")
