"""The data behind a history's slider and searchable tables, kept small at any size."""

import json
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from graphage.arrays import Floats, Ints
from graphage.io.times import time_name, time_series
from graphage.report.columns import TIMES, cells, meanings
from graphage.report.page import Picture, Replay
from graphage.report.plots import network as network_plot
from graphage.report.plots.sketch import Sketch
from graphage.report.plots.style import age_colours, evenly
from graphage.report.text import shorten, shorten_apart, time_writer

if TYPE_CHECKING:
    from graphage.dating.history import History

_MOST_BYTES = 2_000_000
# (rows of a table, characters of a label), tried in turn. The last fits whatever the labels are.
_ALLOWANCES = ((10_000, 300), (5000, 120), (2000, 60), (1000, network_plot.NAME_LENGTH))
_LABELS = ("node", "source", "target")


def replay(history: "History") -> Replay:
    """Lay the network out once, for the still picture and the slider alike."""
    sketch = Sketch.of(history)
    caption = "The estimated order runs from dark, the oldest, to light."
    if sketch.is_sample:
        caption += f" Drawn are {sketch.describe()}, with the edges that join them up."
    draw = partial(network_plot.draw_sketch, history, sketch)
    drawing = _drawing(history, sketch)
    drawn = list(map(str, history.network.labels[sketch.nodes].tolist()))
    names = shorten_apart(drawn, network_plot.NAME_LENGTH)
    for n_rows, n_characters in _ALLOWANCES:
        tables = {
            "nodes": (history.nodes, np.arange(len(history.nodes))),
            "edges": (history.edges, sketch.order),
        }
        shown = {kind: frame[_sample(order, n_rows)] for kind, (frame, order) in tables.items()}
        spell = _speller(drawn, list(shown.values()), n_characters)
        labels = list(map(spell, drawn))
        shorter = [None if name == full else name for name, full in zip(names, labels, strict=True)]
        data = {
            "drawing": drawing | {"labels": labels, "names": shorter},
            "tables": {
                kind: _table(history, frame, spell, n_characters)
                | {"total": len(tables[kind][1]), "oldest": min(n_rows // 2, len(frame))}
                for kind, frame in shown.items()
            },
        }
        text = _script_safe_json(data)
        if len(text.encode()) <= _MOST_BYTES:
            break
    return Replay(Picture("How it grew", caption, draw, (6.4, 5.4)), text)


def _drawing(history: "History", sketch: Sketch) -> dict[str, Any]:
    from matplotlib.colors import to_hex

    width, radius = network_plot.sizes(sketch)
    earliest = history.rank_low
    times = None if history.edge_times is None else history.edge_times.time
    return {
        "total": sketch.n_edges,
        "x": _rounded(sketch.xy[:, 0]),
        "y": _rounded(sketch.xy[:, 1]),
        "radius": _rounded(radius),
        "firstEdge": sketch.first_edge.tolist(),
        "named": [
            (node, network_plot.open_sides(sketch, node).round(2).tolist())
            for node in network_plot.named_nodes(history, sketch).tolist()
        ],
        "source": sketch.edges[:, 0].tolist(),
        "target": sketch.edges[:, 1].tolist(),
        "width": _rounded(width),
        "shade": _rounded(sketch.shade(sketch.place)),
        "present": sketch.present.tolist(),
        "earliest": None if earliest is None else earliest[sketch.rows].astype(int).tolist(),
        "time": None
        if times is None or not np.isfinite(times).all()
        else list(map(time_writer(times, history.network.time_unit), times[sketch.rows])),
        "colours": [to_hex(colour) for colour in age_colours()(np.linspace(0, 1, 64))],
        "marks": network_plot.scale_marks(sketch),
    }


def _rounded(values: Floats) -> list[float]:
    return values.round(4).tolist()


def _sample(order: Ints, n_rows: int) -> Ints:
    """The oldest rows, then an even sample of the rest."""
    n_oldest = min(n_rows // 2, len(order))
    later = n_oldest + evenly(len(order) - n_oldest, n_rows - n_oldest)
    return order[np.append(np.arange(n_oldest), later)]


def _speller(drawn: list[str], tables: list[pl.DataFrame], most: int) -> Callable[[Any], str]:
    """Give each label one spelling, by which the script finds it in the picture and the tables."""
    columns = (column for table in tables for column in table if column.name in _LABELS)
    labels = list({*drawn, *(str(label) for column in columns for label in column.to_list())})
    spellings = dict(zip(labels, shorten_apart(labels, most), strict=True))
    return lambda label: spellings[str(label)]


def _table(
    history: "History", shown: pl.DataFrame, spell: Callable[[Any], str], n_characters: int
) -> dict[str, Any]:
    """Columns of text, with the labels first and then the times, which readers come for."""
    estimate = time_name(history.network.time_unit)
    n_labels = 1 if shown.columns[0] == "node" else 2
    columns = {name: list(map(spell, shown[name].to_list())) for name in shown.columns[:n_labels]}
    for name in sorted(shown.columns[n_labels:], key=lambda name: name not in TIMES):
        column = shown[name]
        if name in TIMES and history.network.time_unit == "unix":
            column = time_series(column.to_numpy(), "datetime")
        columns[name] = cells(column, n_characters)
        if name in TIMES and name != estimate:  # a column of dates has no infinity
            ends = zip(columns[name], columns[estimate], strict=True)
            columns[name] = [end or ("open" if time else "") for end, time in ends]
    return {
        "names": [shorten(name) for name in columns],
        "columns": list(columns.values()),
        "labelColumns": n_labels,
        "meanings": meanings(columns),
    }


def _script_safe_json(data: dict[str, Any]) -> str:
    """JSON that cannot end its script element, since it holds no ``<``."""
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")
