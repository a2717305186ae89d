"""Testing graphage on a dated network: hide the dates, recover them, and score each method."""

from numbers import Real
from typing import Any

import numpy as np

from graphage import parallel, progress
from graphage.arrays import Flags, read_only
from graphage.dating.date import date
from graphage.dating.evaluation.result import Evaluation
from graphage.dating.evaluation.scores import Score
from graphage.dating.evaluation.trials import NodeTrial, Trial
from graphage.dating.evidence import Evidence, Settings
from graphage.dating.history import History
from graphage.dating.methods import METHODS, OPTIONS
from graphage.errors import InputError, require_choice, require_count
from graphage.io.convert import as_sibling, load
from graphage.structure.orientation import Direction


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

    The methods see the edges in random order. They keep the data's roots and direction, and any
    branch lengths, weights and attributes. Where most dates are of nodes, in a network with
    cycles, it is the nodes that are scored.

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
    if evidence.dates is None or not (evidence.dates.count or evidence.has_loose_node_dates):
        raise InputError(
            "Scoring needs true dates, and this network has none; give them with --time or "
            "--node-times, or use date to estimate them."
        )
    trial = (NodeTrial if evidence.has_loose_node_dates else Trial)(network, evidence.dates, rng)
    like = None if like is None else as_sibling(like, directed, ages)

    def run(method: str, shown: Flags) -> History:
        return date(
            trial.showing(shown),
            method=method,
            gamma=gamma,
            root=root,
            check=check,
            seed=seed,
            direction=direction if method in ("auto", "acyclic") else "auto",
            like=like if method in ("auto", "pretrained") else None,
        )

    is_dated = ~np.isnan(trial.true_rank)
    shown = _choose_shown(is_dated, trial.is_tip, known, rng)
    if require_count("suggest", suggest, minimum=0):
        if trial.subject != "edge":
            raise InputError("suggest picks edges, and the dates here are of nodes; leave it out.")
        shown[run("auto", shown).suggest(suggest, among=is_dated)] = True
    if not (hidden := is_dated & ~shown).any():
        raise InputError(
            f"known={known!r} and suggest={suggest} leave no dated {trial.subject} to hide; show "
            "fewer."
        )
    names = _applicable(evidence) if methods is None else _named(methods)
    histories, rows = dict[str, History](), []
    with progress.job("Scoring the methods") as update:
        for name in names:
            history = histories[name] = _already_run(name, histories) or run(name, shown)
            score, promise = trial.score(history, hidden)
            ends = promise.correlation_range or (None, None)
            rows.append((name, *score, promise.expected_correlation, history.method, *ends))
            update(len(rows) / len(names))
    columns = (
        "method",
        *Score._fields,
        "expected_correlation",
        "ran",
        "promised_low",
        "promised_high",
    )
    schema = {name: pl.String if name in ("method", "ran") else pl.Float64 for name in columns}
    return Evaluation(
        scores=pl.DataFrame(rows, schema, orient="row"),
        subject=trial.subject,
        histories=histories,
        estimates={name: trial.estimate(history) for name, history in histories.items()},
        true_rank=read_only(trial.true_rank),
        hidden=read_only(hidden),
        rows=read_only(trial.rows),
        known=known,
        seed=seed,
    )


def _already_run(name: str, histories: dict[str, History]) -> History | None:
    """The result of ``auto``, if it chose this slow method."""
    auto = histories.get("auto")
    return auto if auto and auto.method == name and METHODS[name].conditions else None


def _choose_shown(
    is_dated: Flags, is_tip: Flags, known: float | str, rng: np.random.Generator
) -> Flags:
    if isinstance(known, str) and known == "tips":
        if not is_tip.any():
            raise InputError("known='tips' needs nodes with one edge, and this network has none.")
        return is_dated & is_tip
    if isinstance(known, bool) or not isinstance(known, Real) or not 0 <= float(known) < 1:
        raise InputError(
            f"known must be a share from 0 up to but not including 1, such as 0.1, or 'tips'; "
            f"not {known!r}."
        )
    shown, dated = np.zeros(len(is_dated), bool), np.flatnonzero(is_dated)
    shown[rng.permutation(dated)[: round(known * len(dated))]] = True
    return shown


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
