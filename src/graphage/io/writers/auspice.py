"""A dated tree as an Auspice dataset (version 2), which Nextstrain's viewer opens."""

import json
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from graphage.arrays import Floats
from graphage.errors import InputError
from graphage.io.documents import listed
from graphage.io.labels import distinct_text
from graphage.io.times import time_series
from graphage.io.times.dates import to_decimal_years
from graphage.io.writers.trees import HungTree, bracket
from graphage.moments import SECONDS_PER_DAY, is_calendar
from graphage.network import Network, counted


def auspice_text(
    network: Network, edges: pl.DataFrame, nodes: pl.DataFrame
) -> tuple[str, list[str]]:
    """Return the nodes with their dates, intervals, divergence and attributes, and notes.

    Raises InputError unless the network is a forest with a time for every node, or with lengths.
    """
    tree = HungTree.of(network, edges, nodes)
    attributes: list[dict[str, Any]] = [{} for _ in range(network.n_nodes)]
    if not tree.is_timed and (network.lengths is None or np.isnan(network.lengths).any()):
        raise InputError(
            "Auspice needs a date for every node, or branch lengths; give some dates with "
            "--node-times, or write .nwk instead."
        )
    colourings = _add_traits(network, attributes)
    if tree.is_timed:
        _add_dates(network, tree, attributes)
        colourings.insert(0, {"key": "num_date", "title": "Date", "type": "continuous"})
    if network.lengths is not None and not np.isnan(network.lengths).any():
        for node in tree.order.tolist():
            above = attributes[tree.parent[node]]["div"] if tree.parent[node] >= 0 else None
            length = float(network.lengths[tree.above[node]])
            attributes[node]["div"] = 0.0 if above is None else above + length
    # The text is put together without recursion, which a deep tree would exhaust.
    texts = [
        json.dumps({"name": name, "node_attrs": found})[1:]
        for name, found in zip(distinct_text(network.labels), attributes, strict=True)
    ]
    is_inner = np.isin(np.arange(network.n_nodes), tree.parent).tolist()
    texts = [(", " if inner else "{") + text for inner, text in zip(is_inner, texts, strict=True)]
    trees, _ = bracket(tree, texts, '{"children": [', "]")
    meta = {"updated": date.today().isoformat(), "panels": ["tree"], "colorings": colourings}
    top = trees[0] if len(trees) == 1 else f"[{','.join(trees)}]"
    text = f'{{"version": "v2", "meta": {json.dumps(meta)}, "tree": {top}}}\n'
    labels = network.labels[["hidden" in found for found in attributes]].tolist()
    note = f"Auspice's time tree hides {counted(len(labels), 'node')} with no edge and no date"
    return text, [f"{note}: {listed(labels, 5)}."] if labels else []


def _add_dates(network: Network, tree: HungTree, attributes: list[dict[str, Any]]) -> None:
    def in_years(times: Floats) -> list[float]:
        if network.time_unit == "date":  # Auspice may show a date's midnight as the day before
            times = times + SECONDS_PER_DAY / 2
        return (to_decimal_years(times) if is_calendar(network.time_unit) else times).tolist()

    assert tree.dates is not None
    ends = tree.interval(network)
    for found, time, low, high in zip(attributes, *map(in_years, (tree.dates, *ends)), strict=True):
        found["num_date"] = {"value": time} | ({"confidence": [low, high]} if low < high else {})
    if network.time_unit != "number":  # num_date is in years that run forwards
        as_given = time_series(tree.dates, network.time_unit)
        as_given = as_given.cast(pl.String) if as_given.dtype.is_temporal() else as_given
        for found, value in zip(attributes, as_given.to_list(), strict=True):
            found[tree.key] = {"value": value}
    for node in np.flatnonzero(np.isnan(tree.dates)):  # only a node with no edge can lack a date
        del attributes[node]["num_date"]
        attributes[node].pop(tree.key, None)
        attributes[node]["hidden"] = "timetree"


def _add_traits(network: Network, attributes: list[dict[str, Any]]) -> list[dict[str, str]]:
    """Give the nodes the user's attributes, and return a colouring for each."""
    colourings = []
    for column in [] if network.node_data is None else network.node_data.iter_columns():
        # Auspice gives these names a form of their own.
        is_taken = column.name in (
            "div",
            "num_date",
            "time",
            "time_ago",
            "author",
            "url",
            "accession",
            "hidden",
            "vaccine",
        )
        key, is_number = column.name + "_" * is_taken, column.dtype.is_numeric()
        cells = column.cast(pl.Float64 if is_number else pl.String)
        if column.dtype.is_integer() and (cells.abs() > 2**53).any():  # JavaScript would round it
            cells, is_number = column.cast(pl.String), False
        for found, value in zip(attributes, cells.to_list(), strict=True):
            if value is not None and (not is_number or np.isfinite(value)):
                found[key] = {"value": value}
        kind = "continuous" if is_number else "categorical"
        colourings.append({"key": key, "title": column.name, "type": kind})
    return colourings
