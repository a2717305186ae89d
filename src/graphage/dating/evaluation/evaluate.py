"""Testing graphage on a dated network: hide the dates, recover them, and score each method."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from graphage import parallel, progress
from graphage.arrays import Flags, Floats, Ints, read_only
from graphage.dating.date import date
from graphage.dating.dates.known import KnownDates
from graphage.dating.evaluation import scores
from graphage.dating.evidence import Evidence, Settings
from graphage.dating.history import History
from graphage.dating.methods import METHODS, OPTIONS
from graphage.errors import InputError, require_choice, require_count
from graphage.io.convert import load
from graphage.network import Network, counted
from graphage.structure.orientation import Direction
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
    histories
        Each method's result, by name.
    true_rank
        Each edge's rank by the data's dates: the mean for equal dates, NaN if it has none.
    hidden
        Which edges were scored: those that have a date which the methods were not shown.
    rows
        The methods saw the edges shuffled, and the histories, ``true_rank`` and ``hidden`` are in
        that order. This gives each edge's row in the data.
    """

    scores: "pl.DataFrame"
    histories: dict[str, History]
    true_rank: Floats
    hidden: Flags
    rows: Ints
    known: float | str
    seed: int

    @property
    def history(self) -> History:
        """The result of the first method, which is ``auto`` unless others were asked for."""
        return next(iter(self.histories.values()))

    def summary(self) -> str:
        """What was hidden, and how the first method did, in plain words."""
        n_hidden, history = int(self.hidden.sum()), self.history
        n_shown = int(np.isfinite(self.true_rank).sum()) - n_hidden
        row = self.scores.row(0, named=True)
        lines = [
            *history.network.notes,
            f"Hid the dates of {counted(n_hidden, 'edge')} and showed {n_shown:,}; "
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
        if row["coverage"] is None:
            lines.append("It gave no intervals, as nothing supported them.")
        else:
            lines.append(f"Its 90% intervals held {row['coverage']:.0%} of the true ranks.")
        if np.ptp(self.true_rank[self.hidden]) == 0:
            lines.append("The hidden edges all have one date, so there was no order to recover.")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """The scores and the settings, as plain values."""
        settings = {"known": self.known, "seed": self.seed, "hidden": int(self.hidden.sum())}
        return settings | {"scores": self.scores.to_dicts()}

    def __repr__(self) -> str:
        found = self.scores.select("method", "correlation").iter_rows()
        listed = ", ".join(f"{method} {correlation:.2f}" for method, correlation in found)
        return f"<Evaluation on {counted(int(self.hidden.sum()), 'edge')}: {listed}>"


def evaluate(
    data: Any,
    *,
    known: float | str = 0.0,
    suggest: int = 0,
    seed: int = 0,
    methods: Any = None,
    gamma: float | None = None,
    root: Any = None,
    directed: bool | None = None,
    times: Any = None,
    node_times: Any = None,
    node_time_column: str | int | None = None,
    ages: bool | None = None,
    weights: Any = None,
    node_data: Any = None,
    like: Any = None,
    check: bool = True,
    direction: Direction = "auto",
) -> Evaluation:
    """Hide a network's dates, recover them with every method that applies, and score each.

    The methods see the edges in random order, with no node dates. They keep the data's roots and
    direction, and any branch lengths, weights and attributes.

    Parameters
    ----------
    data
        A network with dates, in any form that ``date`` takes.
    known
        The share of the dates to leave in view, drawn at random, or ``"tips"`` for those of the
        edges to leaves.
    suggest
        Also show the dates of this many edges, chosen by ``History.suggest``.
    seed
        Picks the dates in view, and seeds the methods.
    methods
        The methods to score. By default all that apply, but ``mcmc`` only up to 10,000 edges and
        ``smc`` up to 200.
    gamma, root, directed, times, node_times, node_time_column, ages, weights, node_data, like
        As in ``date``, and so are ``check`` and ``direction``.

    Returns
    -------
    Evaluation
        Each method's scores, and its history.

    Raises
    ------
    InputError
        If the data has no dates to hide, or as ``date`` does.

    Examples
    --------
    >>> path = [(0, 1), (1, 2), (2, 3)]
    >>> evaluate(path, times=[2, 1, 3], methods="onion")
    <Evaluation on 3 edges: onion 0.87>
    """
    import polars as pl

    rng = parallel.generator(seed)
    network = load(
        data,
        directed=directed,
        times=times,
        node_times=node_times,
        node_time_column=node_time_column,
        ages=ages,
        weights=weights,
        node_data=node_data,
    )
    # The truth is what the data says, so no model may say which edge brought a dated node.
    evidence = Evidence.of(network, Settings(method="degree", root=root), rng)
    dates = evidence.dates
    if dates is None or not dates.count:
        raise InputError(
            "Scoring needs the edges' true dates, and this network has none; name their column "
            "with --time, or use date to estimate them."
        )
    shown = _choose_shown(dates, known, rng)
    order = rng.permutation(network.n_edges)
    blind = _reordered(replace(network, times=None, node_times=None), order, rng)
    if require_count("suggest", suggest, minimum=0):
        chooser = date(
            _showing(blind, dates, shown, order), method="pretrained", root=root, seed=seed
        )
        shown[order[chooser.suggest(suggest)]] = True
    hidden = dates.is_dated & ~shown
    if not hidden.any():
        raise InputError(f"known={known!r} leaves no dated edge to hide; show fewer.")
    blind = _showing(blind, dates, shown, order)

    names = _applicable(evidence) if methods is None else _named(methods)
    truth = scores.Truth(dates)
    histories, rows = dict[str, History](), []
    with progress.job("Scoring the methods") as update:
        for name in names:
            reading = direction if name in ("auto", "acyclic") else "auto"
            history = _already_run(name, histories) or date(
                blind,
                method=name,
                gamma=gamma,
                root=root,
                check=check,
                seed=seed,
                direction=reading,
                like=like if name in ("auto", "pretrained") else None,
            )
            histories[name] = history
            score = truth.score(history, order, hidden[order])
            promise = scores.promised_on(history, hidden[order])
            ends = promise.correlation_range or (None, None)
            rows.append((name, *score, promise.expected_correlation, history.method, *ends))
            update(len(rows) / len(names))
    numbers = *scores.Score._fields, "expected_correlation"
    columns = {"method": pl.String} | dict.fromkeys(numbers, pl.Float64)
    return Evaluation(
        scores=pl.DataFrame(
            rows,
            columns | {"ran": pl.String, "promised_low": pl.Float64, "promised_high": pl.Float64},
            orient="row",
        ),
        histories=histories,
        true_rank=read_only(truth.rank[order]),
        hidden=read_only(hidden[order]),
        rows=read_only(order),
        known=known,
        seed=seed,
    )


def _already_run(name: str, histories: dict[str, History]) -> History | None:
    """The result of ``auto``, if it chose this slow method."""
    auto = histories.get("auto")
    return auto if auto and auto.method == name and METHODS[name].conditions else None


def _choose_shown(dates: KnownDates, known: float | str, rng: np.random.Generator) -> Flags:
    graph = dates.graph
    if isinstance(known, str) and known == "tips":
        if not dates.is_tip.any():
            raise InputError("known='tips' needs nodes with one edge, and this network has none.")
        return dates.is_dated & dates.is_tip
    if isinstance(known, bool) or not isinstance(known, Real) or not 0 <= float(known) < 1:
        raise InputError(
            f"known must be a share from 0 up to but not including 1, such as 0.1, or 'tips'; "
            f"not {known!r}."
        )
    shown = np.zeros(graph.n_edges, bool)
    shown[rng.permutation(np.flatnonzero(dates.is_dated))[: round(known * dates.count)]] = True
    return shown


def _showing(blind: Network, dates: KnownDates, shown: Flags, order: Ints) -> Network:
    in_view = np.where(shown[:, None], dates.bounds, np.nan)[order]
    return replace(blind, times=in_view) if shown.any() else blind


def _reordered(network: Network, order: Ints, rng: np.random.Generator) -> Network:
    """Shuffle the rows, the nodes' numbers and undirected ends, which all tend to follow time."""
    shuffled = network.reordered(order, rng.permutation(network.n_nodes))
    return (
        shuffled
        if network.directed
        else replace(shuffled, edges=rng.permuted(shuffled.edges, axis=1))
    )


def _applicable(evidence: Evidence) -> list[str]:
    methods = [METHODS[name] for name in OPTIONS[1:]]
    small = [each for each in methods if evidence.graph.n_edges <= each.largest_compared]
    names = [method.name for method in small if method.applies(evidence)]
    # On a forest these only repeat the exact posterior.
    repeats = () if evidence.graph.n_closures else ("acyclic", "directed")
    return ["auto", *(name for name in names if name not in repeats)]


def _named(methods: Any) -> list[str]:
    names = list(methods) if isinstance(methods, list | tuple) else [methods]
    for name in names or [""]:
        require_choice("method", name, OPTIONS)
    return list(dict.fromkeys(names))
