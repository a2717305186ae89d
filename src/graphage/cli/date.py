"""The ``date`` command."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from graphage import progress
from graphage.cli.options import (
    NO_DATED_INPUT,
    DatedInput,
    Json,
    Output,
    Report,
    Switch,
    root_argument,
)
from graphage.cli.output import check_outputs, emit_json, emit_table, say
from graphage.dating.methods import METHODS, OPTIONS
from graphage.io.destinations import (
    NETWORK_SUFFIXES,
    REPORT_SUFFIXES,
    TABLE_SUFFIXES,
    TREE_SUFFIXES,
    check_destination,
)

Direction = Literal["auto", "citing-to-cited", "cited-to-citing"]
_DESCRIBED = (f"{name} ({METHODS[name].description})" for name in OPTIONS[1:])
_METHOD = Parameter(help=f"auto, {', '.join(_DESCRIBED)}.")
_SMC = Parameter(group=Group("With --method smc", sort_key=3))


def date(
    data: DatedInput = NO_DATED_INPUT,
    *,
    output: Output = None,
    report: Report = None,
    nodes: Path | None = None,
    oldest: int = 5,
    suggest: int = 0,
    method: Annotated[str, _METHOD] = "auto",
    gamma: float | None = None,
    root: list[str] | None = None,
    node_times: Path | None = None,
    dated_part: Literal["auto", "sample", "first", "middle", "last"] = "auto",
    like: Path | None = None,
    start: Path | None = None,
    ignore_times: Switch = False,
    check: bool = True,
    seed: int = 0,
    direction: Direction = "auto",
    serial_interval: tuple[float, float] | None = None,
    clock_rate: float | None = None,
    json: Json = False,
    particles: Annotated[int | None, _SMC] = None,
    proposal: Annotated[str | None, _SMC] = None,
    resampling: Annotated[str | None, _SMC] = None,
    initial_bias: Annotated[float | None, _SMC] = None,
) -> None:
    """Estimate when each edge of a network appeared.

    Parameters
    ----------
    nodes
        Also write the table of nodes, oldest first, to this file.
    oldest
        How many of the oldest nodes to name in the summary.
    suggest
        Name this many edges whose dates are most worth looking up.
    gamma
        The attachment exponent. By default it is estimated.
    root
        Label of the oldest node; repeat it for other components. "infer" overrules the file.
    node_times
        Table of nodes and their dates.
    dated_part
        Which edges have dates: the first, the last, some in the middle, or a sample from all
        through the history. By default this is inferred.
    ignore_times
        Use no times, even if the file has them.
    like
        A dated network of the same kind to learn from. It is read as FILE is.
    start
        The network that growth began from. It is read as FILE is.
    check
        Test the model, and set it aside if it is rejected.
    seed
        The same seed gives the same answer.
    direction
        For method acyclic: whether a directed edge runs from the younger node to the older, as
        citations do, or the other way.
    serial_interval
        For an outbreak: the mean and standard deviation of the wait from infector to case, in
        days. By default they are inferred.
    clock_rate
        For a phylogeny: branch length per year. By default it is inferred.
    particles
        How many histories to grow side by side.
    proposal
        snowball, truncated, biased or controlled.
    resampling
        none, adaptive or always.
    initial_bias
        How strongly the first edge is drawn towards the core.
    """
    import graphage
    from graphage.errors import require_count

    require_count("--oldest", oldest, minimum=0)
    require_count("--suggest", suggest, minimum=0)
    check_outputs(
        (output, NETWORK_SUFFIXES),
        (nodes, TABLE_SUFFIXES),
        (report, REPORT_SUFFIXES),
        inputs=[*data.files, node_times, like, start],
    )
    sampler: dict[str, Any] = {
        "particles": particles,
        "proposal": proposal,
        "resampling": resampling,
        "initial_bias": initial_bias,
    }
    network = data.load_dated(node_times, ignore_times)
    if output is not None and check_destination(output, NETWORK_SUFFIXES) in TREE_SUFFIXES:
        from graphage.io.writers.trees import require_tree

        require_tree(network)
    with progress.job("Dating"):
        history = graphage.date(
            network,
            method=method,
            gamma=gamma,
            root=root_argument(root),
            dated_part=dated_part,
            like=data.load_another(like),
            start=data.load_another(start),
            check=check,
            seed=seed,
            direction=direction,
            serial_interval=serial_interval,
            clock_rate=clock_rate,
            **{name: value for name, value in sampler.items() if value is not None},
        )
        network, said = history.network, [history.summary()]
        if oldest:
            labels = history.network.labels[history.first_nodes(oldest)]
            said.append(f"Oldest nodes: {', '.join(map(str, labels))}.")
        wanted = history.suggest(suggest).tolist() if suggest else []
    if wanted:
        said.append(
            "Most worth dating; add their dates to the input. By row of the output, from 0:"
        )
    elif suggest:
        said.append("Every edge has an exact date, so there is none to suggest.")
    for row, (source, target) in zip(wanted, network.labels[network.edges[wanted]], strict=True):
        said.append(f"  {row}: {source} - {target}")
    say(*said)
    if nodes is not None:
        emit_table(history.nodes, nodes)
    if output is not None:
        say(*history.write(output))
    if report is not None:
        history.report(report, title=data.file.name)
    if json:
        found = history.to_dict() | ({"suggested": wanted} if suggest else {})
        emit_json(found | ({} if output else {"edges": history.edges}))
    elif output is None:
        emit_table(history.edges, None)
