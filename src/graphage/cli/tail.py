"""The ``tail`` command."""

from graphage.cli.options import NO_INPUT, Input, Json, Output, Report, Switch
from graphage.cli.output import check_outputs, emit_json, emit_table, say
from graphage.io.destinations import REPORT_SUFFIXES, TABLE_SUFFIXES


def tail(
    data: Input = NO_INPUT,
    *,
    degree: str = "total",
    method: str = "auto",
    minimum: float | None = None,
    column: str | None = None,
    frequencies: str | None = None,
    hill_plot: Switch = False,
    seed: int = 0,
    output: Output = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Fit and test a power law for a network's largest degrees, or for a file of values.

    Parameters
    ----------
    degree
        total, in or out.
    method
        discrete, for whole numbers, or hill, for any. auto chooses by the values.
    minimum
        The smallest value in the tail. By default, the one that fits best.
    column
        Column of a table that holds the values: its name, or its number from 1.
    frequencies
        Column that says how often each value occurs.
    hill_plot
        Give the index at every threshold instead.
    seed
        Seed for the error and the test.
    """
    import graphage

    check_outputs((output, TABLE_SUFFIXES), (report, REPORT_SUFFIXES), inputs=data.files)
    loaded = data.load_values_or_network(column=column, frequencies=frequencies)
    found = graphage.tail(loaded, degree=degree, method=method, minimum=minimum, seed=seed)
    say(found.summary())
    if report is not None:
        found.report(report, title=data.file.name)
    if json:
        emit_json(found.to_dict() | ({"hill_plot": found.hill_plot} if hill_plot else {}))
    if output is not None or not json:
        emit_table(found.hill_plot if hill_plot else found.table, output)
