"""The front door for files."""

from typing import Any

import polars as pl

from graphage.io.labels import number_text
from graphage.network import Network


def read(path: Any, *, directed: bool | None = None, **options: Any) -> Network:
    """Read a delimited edge list with a header."""
    frame = pl.read_csv(path, separator="," if ".csv" in str(path) else "\t", infer_schema=False)
    times = frame["time"].cast(pl.Float64).to_numpy() if "time" in frame.columns else None
    return Network(*number_text(frame[:, 0], frame[:, 1]), times, bool(directed))
