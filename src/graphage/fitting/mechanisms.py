"""What any fit of a timed history can say through the general model, and what comes next."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from graphage import parallel
from graphage.arrays import Ints
from graphage.errors import InputError
from graphage.fitting import forecast
from graphage.fitting.general import words
from graphage.fitting.general.curve import free_kernel
from graphage.fitting.general.findings import Findings, find_mechanisms
from graphage.io.labels import label_series
from graphage.models.simulation import simulate
from graphage.network import Network

if TYPE_CHECKING:
    import polars as pl


class Mechanisms(ABC):
    """The part of ``Fit`` that rests on the general model, which is fitted on first use.

    Each attribute raises InputError if the history has no times, or too few edges.
    """

    network: Network
    seed: int

    @property
    @abstractmethod
    def model(self) -> Any: ...

    @property
    @abstractmethod
    def model_fits(self) -> bool | None: ...

    @cached_property
    def findings(self) -> Findings:
        """The general model's fit, from which the tables and pictures are made."""
        return find_mechanisms(self.network, None, self.seed)

    @property
    def mechanisms(self) -> tuple[str, ...]:
        """The mechanisms that clearly help to predict later edges, the most helpful first."""
        return self.findings.mechanisms

    @property
    def gains(self) -> "pl.DataFrame":
        """A row for each ``mechanism`` in the general model, the most helpful first.

        ``gain`` is what it adds to the others on later edges, in bits per edge, with its
        ``standard_error``; ``found`` says whether that is enough to name it.
        """
        import polars as pl

        rows = [(name, *gain, gain.is_clear) for name, gain in self.findings.gains.items()]
        table = pl.DataFrame(rows, ["mechanism", "gain", "standard_error", "found"], orient="row")
        return table.sort("found", "gain", descending=True)

    @property
    def comparison(self) -> "pl.DataFrame":
        """A row for each ``model``, scored on the same later edges, the best first.

        ``gain`` is over uniform choice, in bits per edge. ``behind_general`` is how much more
        the general model gains, with its ``standard_error``.
        """
        import polars as pl

        scores, leads = self.findings.scores, self.findings.leads
        rows = [(name, scores[name].bits, *leads[name], words.RULES[name]) for name in scores]
        columns = ["model", "gain", "behind_general", "standard_error", "rule"]
        table = pl.DataFrame(rows, columns, orient="row")
        return table.sort("gain", descending=True, maintain_order=True)

    @cached_property
    def kernel(self) -> "pl.DataFrame":
        """The ``pull`` of each ``degree`` as a free curve, relative to the lowest degree.

        ``pull_low`` and ``pull_high`` are its 95% band, and ``power`` is the fitted form.
        """
        found = self.findings
        return free_kernel(
            found.sample.likelihood(), found.values, found.free, directed=self.network.directed
        )

    @property
    def fitness(self) -> "pl.DataFrame":
        """Each ``node``'s ``fitness``, ``fitness_low`` and ``fitness_high``; the fittest first.

        A typical node has 1, and so has every node if the model has no fitness.
        """
        import polars as pl
        from scipy.special import ndtri

        centre, spread = self.findings.log_fitness
        reach = ndtri(0.975) * spread
        table = pl.DataFrame(
            {
                "node": label_series(self.network.labels, name="node"),
                "fitness": np.exp(centre),
                "fitness_low": np.exp(centre - reach),
                "fitness_high": np.exp(centre + reach),
            }
        )
        return table.sort("fitness", descending=True, maintain_order=True)

    def forecast(self, edges: int) -> "pl.DataFrame":
        """Predict how many of the next ``edges`` edges will touch each of today's nodes.

        The fitted model is run on from the end of the history. If its test rejects it and the
        history has times, the general model is run instead.

        Returns
        -------
        polars.DataFrame
            A row for each ``node``, in the order of the labels: the mean ``gain``, and the 95%
            range from ``gain_low`` to ``gain_high``.

        Raises
        ------
        InputError
            If ``edges`` is not a positive whole number, or the estimates make no model.
        """
        n_edges, network = forecast.horizon(self.network, edges), self.network

        def own_future(rng: np.random.Generator) -> Ints:
            size, seed = network.n_edges + n_edges, int(rng.integers(2**63))
            return simulate(self.model, edges=size, start=network, seed=seed).edges[-n_edges:]

        rng = parallel.generator(self.seed)
        if (found := self._best_findings()) is None:
            counts = forecast.count_futures(own_future, network.n_nodes, n_edges, rng)
        else:
            counts = forecast.general_counts(found, n_edges, rng)
        return forecast.tabulate(network, counts, n_edges)

    def _best_findings(self) -> Findings | None:
        """The general model's findings, if this fit's model is rejected and they can be had."""
        if self.network.edge_bounds() is None or self.model_fits:
            return None
        try:
            return self.findings
        except InputError:
            return None

    def what_does_fit(self) -> list[str]:
        """Say what the general model finds, if this fit's own model is rejected; else nothing."""
        if self.model_fits is not False or (found := self._best_findings()) is None:
            return []
        return [words.alternative(found), *words.describe(found)]
