"""The ``fit`` command."""

from dataclasses import replace
from pathlib import Path

from graphage import progress
from graphage.cli.options import NO_INPUT, Input, Json, Output, Report, Switch
from graphage.cli.output import check_outputs, emit_json, emit_table, say
from graphage.errors import InputError, require_count
from graphage.io.destinations import REPORT_SUFFIXES, TABLE_SUFFIXES


def fit(
    data: Input = NO_INPUT,
    *,
    model: str = "auto",
    method: str = "auto",
    extensions: list[str] | None = None,
    window: str | None = None,
    forecast: float | None = None,
    start: Path | None = None,
    ignore_times: Switch = False,
    check: bool = True,
    seed: int = 0,
    output: Output = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Estimate the rule that grew a network.

    Parameters
    ----------
    model
        attachment, directed, or general, which names the mechanisms of a timed history. auto is
        directed when the file or --directed says so.
    method
        For attachment: history, likelihood or ks. For directed: history, joint, likelihood (slow;
        give --model too), snapshot or extremes. auto takes the most accurate of the quick ones.
    extensions
        Also estimate these from the times: m, reciprocity, departure (joined by commas), or all.
    window
        Give estimates along the history instead, in windows of so many edges (5000) or of so
        much time (7d; also s, min, h, w, y, and t for the times' own unit).
    forecast
        Give a forecast instead: how many of the next so many edges will touch each node.
    start
        The network that growth began from. It is read as FILE is.
    ignore_times
        Use no times, even if the file has them.
    check
        Test the model against simulations, and give the verdict.
    seed
        Seed for simulations and for breaking ties.
    """
    import graphage
    from graphage.fitting.result import json_ready

    check_outputs((output, TABLE_SUFFIXES), (report, REPORT_SUFFIXES), inputs=[*data.files, start])
    if window is not None and forecast is not None:
        raise InputError("--window and --forecast each give a table; ask for one at a time.")
    ahead = None if forecast is None else require_count("forecast", forecast)
    if model == "directed" and data.directed is None:
        data = replace(data, directed=True)
    with progress.job("Fitting"):
        found = graphage.fit(
            data.load(),
            model,
            method=method,
            directed=data.directed,
            ignore_times=ignore_times,
            start=data.load_another(start),
            extensions=",".join(extensions or ()),
            seed=seed,
        )
        tables = {} if window is None else {"local": found.local(window)}
        if ahead is not None:
            tables["forecast"] = found.forecast(ahead)
        summary = found.summary(check=check)
    say(summary)
    if report is not None:
        found.report(report, title=data.file.name, check=check, window=window)
    if json:
        rows = {name: json_ready(table.to_dicts()) for name, table in tables.items()}
        emit_json(found.to_dict(check=check) | rows)
    if output is not None or not json:
        emit_table(next(iter(tables.values()), found.table), output)
