"""The fit of the general model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from graphage import parallel
from graphage.arrays import Flags, Ints
from graphage.errors import InputError
from graphage.fitting.checks.goodness import GoodnessOfFit
from graphage.fitting.general import words
from graphage.fitting.general.findings import Findings, find_mechanisms
from graphage.fitting.general.windows import fit_windows
from graphage.fitting.result import Fit, Fitted, Uncertainty, json_ready, normal_spread
from graphage.models.general.model import General
from graphage.models.general.terms import term
from graphage.network import Network


class _Meanings(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return term(name).meaning


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GeneralFit(Fit, view="general"):
    """A ``Fit`` of ``General``. Its parameters are the terms of whom, always with ``degree``."""

    fitted: Findings

    model_name: ClassVar[str] = "general"
    meanings: ClassVar[Mapping[str, str]] = _Meanings()

    @property
    def findings(self) -> Findings:
        """The general model's fit, from which the tables and pictures are made."""
        return self.fitted

    @property
    def model(self) -> General:
        """The fitted model, ready for ``simulate``."""
        return self.fitted.model

    def _best_findings(self) -> Findings:
        return self.fitted

    def _measure_uncertainty(self) -> Uncertainty:
        return Uncertainty(
            {
                name: normal_spread(value, error, *([0.0] if name == "fitness" else []))
                for name, (value, error) in self.fitted.estimates.items()
            }
        )

    def _test_model(self) -> GoodnessOfFit:
        return GoodnessOfFit(self.fitted.steadiness, ())

    def _fit_windows(self, bounds: Ints) -> list[Fitted]:
        with parallel.one_blas_thread():
            return fit_windows(self.fitted, bounds)

    def verdict(self) -> str:
        """Say whether one rule fits both the earlier and the later edges."""
        return words.steadiness(self.fitted.steadiness, holds=bool(self.model_fits))

    def summary(self, *, check: bool = True) -> str:
        """Name the mechanisms in words, with the verdict on the model unless ``check`` is False."""
        lines = [*words.describe(self.fitted), f"The general model was fitted to {self._size()}."]
        return "\n".join([*lines, *self._all_notes(), *([self.verdict()] if check else [])])

    def to_dict(self, *, check: bool = True) -> dict[str, Any]:
        """Return the fit as values that JSON can hold, with the mechanisms and their tables."""
        tables = {
            name: getattr(self, name).to_dicts() for name in ("gains", "comparison", "kernel")
        }
        return super().to_dict(check=check) | json_ready({"mechanisms": self.mechanisms, **tables})


def fit_general(
    network: Network, *, method: str, start: Flags | None, extensions: tuple[str, ...], seed: int
) -> GeneralFit:
    """Fit the general model. Raises InputError without times, or for another model's options."""
    if method not in ("auto", "history"):
        raise InputError(f"The general model has only the method 'history'; leave out {method!r}.")
    if extensions:
        raise InputError("The general model tries all of its mechanisms; leave out the extensions.")
    found = find_mechanisms(network, start, seed)
    return GeneralFit(
        parameters={name: value for name, (value, _) in found.estimates.items()},
        method="history",
        network=network,
        notes=(*found.history.notes, *found.sample.notes, *found.notes),
        seed=seed,
        fitted=found,
    )
