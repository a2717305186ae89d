"""The ``changes`` command."""

from graphage import progress
from graphage.cli.options import NO_INPUT, Input, Json, Output, Report
from graphage.cli.output import check_outputs, emit_json, emit_table, say
from graphage.io.destinations import REPORT_SUFFIXES, TABLE_SUFFIXES


def changes(
    data: Input = NO_INPUT,
    *,
    level: float = 0.05,
    max_changes: int | None = None,
    min_segment: int = 500,
    check: bool = True,
    seed: int = 0,
    output: Output = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Find when the rule that grew a timed network changed.

    Parameters
    ----------
    level
        The chance of reporting any change in a network that has none.
    max_changes
        Stop after this many changes, taking the strongest first.
    min_segment
        The fewest edges in a regime.
    check
        Test the model with its regimes against simulations, and give the verdict.
    seed
        Seed for simulations and for breaking ties.
    """
    import graphage

    check_outputs((output, TABLE_SUFFIXES), (report, REPORT_SUFFIXES), inputs=data.files)
    with progress.job("Searching the history"):
        found = graphage.change_points(
            data.load(),
            directed=data.directed,
            level=level,
            max_changes=max_changes,
            min_segment=min_segment,
            seed=seed,
        )
        summary = found.summary(check=check)
    say(summary)
    if report is not None:
        found.report(report, title=data.file.name, check=check)
    if json:
        emit_json(found.to_dict(check=check))
    if output is not None or not json:
        emit_table(found.table, output)
