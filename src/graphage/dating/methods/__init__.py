"""The registry of methods, from which ``date``, ``evaluate`` and the command line take their lists.

A method's module loads on first use, so that a run imports and compiles only its own engine.
"""

import math
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.random import Generator

    from graphage.dating.evidence import Evidence
    from graphage.dating.result import Dating


@dataclass(frozen=True)
class Method:
    """One way to date a network.

    Attributes
    ----------
    function
        ``module.function`` in this package, from evidence and a generator to a ``Dating``. The
        module may also define ``objection(evidence)``: why the method does not apply, or None.
    description
        Completes "Dated by ...".
    conditions
        Whether it takes known dates itself. Otherwise the dated edges are put in order afterwards.
    is_option
        Whether users can ask for it by name.
    largest_compared
        The most edges on which ``evaluate`` runs it unasked.
    """

    name: str
    function: str
    description: str
    conditions: bool = False
    is_option: bool = True
    largest_compared: float = math.inf

    def objection(self, evidence: "Evidence") -> str | None:
        """Why the method cannot date this network, or None if it can."""
        return getattr(self._module(), "objection", lambda _: None)(evidence)

    def applies(self, evidence: "Evidence") -> bool:
        """Whether the method can date this network."""
        return self.objection(evidence) is None

    def run(self, evidence: "Evidence", rng: "Generator", **options: Any) -> "Dating":
        """Date a network to which the method applies."""
        return getattr(self._module(), self.function.split(".")[1])(evidence, rng, **options)

    def _module(self) -> Any:
        return import_module(f"{__name__}.{self.function.split('.')[0]}")


_REGISTRY = (
    Method("exact", "exact_trees.run", "the exact posterior of a tree"),
    Method("mcmc", "swaps.run", "the swap chain", conditions=True, largest_compared=10_000),
    Method("collapsed", "births.run", "the birth chain"),
    Method("directed", "directed.run", "the directed model's posterior", conditions=True),
    Method("acyclic", "node_orders.run", "averaging over orders of the nodes", conditions=True),
    Method("smc", "smc.run", "sequential Monte Carlo", largest_compared=200),
    Method("pretrained", "pretrained.run", "a model trained on other networks"),
    Method("calendar", "calendar.run", "a model of the waits along branches", largest_compared=0),
    Method("onion", "baselines.by_onion", "onion layers"),
    Method("degree", "baselines.by_degree", "degrees"),
    Method("lengths", "lengths.run", "distance from the root in branch lengths", is_option=False),
    Method("learned", "learned.run", "learning from the known dates", is_option=False),
    Method("dates", "placed.by_dates", "their own dates", is_option=False),
)
METHODS = {method.name: method for method in _REGISTRY}
OPTIONS = ("auto", *(method.name for method in _REGISTRY if method.is_option))
