"""Tables of edges and nodes, with the user's labels. Columns that make no claim are left out."""

from typing import TYPE_CHECKING, Any

import numpy as np

from graphage.arrays import Floats, Ints
from graphage.dating.dates.timeline import Times
from graphage.dating.result import Dating
from graphage.io.labels import label_series
from graphage.network import Network
from graphage.posterior.base import Marginals

if TYPE_CHECKING:
    import polars as pl


def edge_table(network: Network, dating: Dating) -> "pl.DataFrame":
    """One row per edge, in input order."""
    import polars as pl

    from graphage.io.writers.tables import as_whole

    labels = label_series(network.labels)
    columns = {
        "source": labels.gather(network.edges[:, 0]),
        "target": labels.gather(network.edges[:, 1]),
    }
    columns |= _rank_columns(dating, dating.posterior.edges)
    if (timeline := dating.timeline) is not None:
        columns |= _time_columns(network, dating, timeline.edges, timeline.dates.bounds)
    if network.weights is not None:
        columns["weight"] = as_whole(pl.Series(network.weights))
    return pl.DataFrame(columns)


def node_table(
    network: Network, dating: Dating, ranks: Marginals, times: Times | None, chance: Floats | None
) -> "pl.DataFrame":
    """One row per label, in the labels' order. A node without edges has no rank."""
    import polars as pl

    from graphage.io.writers.tables import node_attributes

    columns: dict[str, Any] = {"node": label_series(network.labels)}
    for name, values in _rank_columns(dating, ranks).items():
        columns[name] = by_label(network, dating, values)
    if chance is not None:
        columns["root_probability"] = chance
    if times is not None:
        times = Times(*(by_label(network, dating, each) for each in times))
        known = network.node_bounds()
        known = np.full((network.n_nodes, 2), np.nan) if known is None else known.copy()
        assert dating.timeline is not None  # it has left out any dates that were set aside
        known[dating.posterior.graph.node_ids] = dating.timeline.dates.node_bounds
        columns |= _time_columns(network, dating, times.within(known), known)
    degree = by_label(network, dating, dating.posterior.graph.degree, 0)
    table = pl.DataFrame(columns | {"degree": degree.astype(np.int64)}, nan_to_null=True)
    return table.with_columns(node_attributes(network))


def by_label(
    network: Network, dating: Dating, values: Floats | Ints, missing: float = np.nan
) -> Floats:
    """Spread values for the nodes that have edges over all of the network's labels."""
    spread = np.full(network.n_nodes, missing, float)
    spread[dating.posterior.graph.node_ids] = values
    return spread


def _rank_columns(dating: Dating, ranks: Marginals) -> dict[str, Any]:
    if not dating.certainty.has_error_bars:
        return {"rank": ranks.mean}
    low, high = ranks.interval
    return {
        "rank": ranks.mean,
        "rank_low": low,
        "rank_high": high,
        "rank_sd": np.sqrt(ranks.variance),
    }


def _time_columns(network: Network, dating: Dating, times: Times, known: Floats) -> dict[str, Any]:
    from graphage.io.times import time_columns

    interval = times[1:] if dating.certainty.has_error_bars else ()
    columns = time_columns(network.time_unit, times.time, interval)
    return {column.name: column for column in columns} | {"dated": ~np.isnan(known[:, 0])}
