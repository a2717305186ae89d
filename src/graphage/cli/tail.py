"""The ``tail`` command."""

from graphage.cli.options import Input, Json, Output, Switch
from graphage.cli.output import check_outputs, emit_json, emit_table, say
from graphage.io.destinations import TABLE_SUFFIXES


def tail(
    data: Input,
    *,
    degree: str = "total",
    method: str = "hill",
    minimum: float | None = None,
    hill_plot: Switch = False,
    output: Output = None,
    json: Json = False,
) -> None:
    """Fit a power law to a network's largest degrees, or to a file with one value a line.

    Parameters
    ----------
    degree
        total, in or out.
    method
        hill, or discrete for the likelihood of a power law on the whole numbers.
    minimum
        The smallest value in the tail. By default, the one that fits best.
    hill_plot
        Give the index at every threshold instead.
    """
    import graphage

    check_outputs((output, TABLE_SUFFIXES), inputs=[data.file])
    found = graphage.tail(
        data.load_values_or_network(), degree=degree, method=method, minimum=minimum
    )
    say(found.summary())
    if json:
        emit_json(found.to_dict() | ({"hill_plot": found.hill_plot} if hill_plot else {}))
    if output is not None or not json:
        emit_table(found.hill_plot if hill_plot else found.table, output)
