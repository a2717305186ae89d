"""The ``evaluate`` command."""

from contextlib import suppress
from pathlib import Path

from graphage.cli.date import Direction
from graphage.cli.options import NO_DATED_INPUT, DatedInput, Json, Output, Report, root_argument
from graphage.cli.output import check_outputs, emit_json, emit_table, say
from graphage.io.destinations import REPORT_SUFFIXES, TABLE_SUFFIXES


def evaluate(
    data: DatedInput = NO_DATED_INPUT,
    *,
    known: str = "0",
    suggest: int = 0,
    output: Output = None,
    report: Report = None,
    method: list[str] | None = None,
    gamma: float | None = None,
    root: list[str] | None = None,
    node_times: Path | None = None,
    like: Path | None = None,
    check: bool = True,
    seed: int = 0,
    direction: Direction = "auto",
    json: Json = False,
) -> None:
    """Hide a network's dates, recover them, and score each method.

    Parameters
    ----------
    known
        The share of the dates to leave in view, such as 0.1, or "tips".
    suggest
        Also show the dates of this many edges, chosen as date --suggest would.
    method
        Score only this method; repeat it for others. By default, all that apply.
    gamma
        The attachment exponent. By default it is estimated.
    root
        Label of the oldest node; repeat it for other components. "infer" overrules the file.
    node_times
        Table of nodes and their true dates.
    like
        A dated network of the same kind to learn from. It is read as FILE is.
    check
        Test the model, and set it aside if it is rejected.
    seed
        Picks the dates in view, and seeds the methods.
    direction
        For method acyclic: whether a directed edge runs from the younger node to the older.
    """
    import graphage

    check_outputs(
        (output, TABLE_SUFFIXES), (report, REPORT_SUFFIXES), inputs=[*data.files, node_times, like]
    )
    share: float | str = known
    with suppress(ValueError):
        share = float(known[:-1]) / 100 if known.endswith("%") else float(known)
    evaluation = graphage.evaluate(
        data.load_dated(node_times),
        known=share,
        suggest=suggest,
        methods=method,
        gamma=gamma,
        root=root_argument(root),
        like=data.load_another(like),
        check=check,
        seed=seed,
        direction=direction,
    )
    say(evaluation.summary())
    if report is not None:
        evaluation.report(report, title=data.file.name)
    if output is not None or not json:
        emit_table(evaluation.scores, output)
    if json:
        emit_json(evaluation.to_dict())
