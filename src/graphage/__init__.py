"""Read a network's past from its present."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphage import forking as forking

if TYPE_CHECKING:
    from graphage.dask_cluster import cluster as cluster
    from graphage.dating.date import date as date
    from graphage.dating.evaluation.evaluate import evaluate as evaluate
    from graphage.dating.histories import count_histories as count_histories
    from graphage.dating.histories import edge_classes as edge_classes
    from graphage.dating.histories import log_probability as log_probability
    from graphage.dating.history import History as History
    from graphage.dating.many import date_many as date_many
    from graphage.errors import InputError as InputError
    from graphage.fitting.changes.change_points import change_points as change_points
    from graphage.fitting.changes.result import ChangePoints as ChangePoints
    from graphage.fitting.fit import fit as fit
    from graphage.fitting.result import Fit as Fit
    from graphage.fitting.tails.result import Tail as Tail
    from graphage.fitting.tails.tail import tail as tail
    from graphage.io.reading import read as read
    from graphage.io.snapshots import from_snapshots as from_snapshots
    from graphage.models.attachment import Attachment as Attachment
    from graphage.models.directed import DirectedAttachment as DirectedAttachment
    from graphage.models.general.model import General as General
    from graphage.models.mean_field import mean_field_degrees as mean_field_degrees
    from graphage.models.simulation import simulate as simulate
    from graphage.models.variants import Corrupted as Corrupted
    from graphage.models.variants import Piecewise as Piecewise
    from graphage.network import Network as Network

# Names load on first use, so that `graphage --help` imports nothing heavy.
_HOMES = {
    "Attachment": "models.attachment",
    "ChangePoints": "fitting.changes.result",
    "Corrupted": "models.variants",
    "DirectedAttachment": "models.directed",
    "Fit": "fitting.result",
    "General": "models.general.model",
    "History": "dating.history",
    "InputError": "errors",
    "Network": "network",
    "Piecewise": "models.variants",
    "Tail": "fitting.tails.result",
    "change_points": "fitting.changes.change_points",
    "cluster": "dask_cluster",
    "count_histories": "dating.histories",
    "date": "dating.date",
    "evaluate": "dating.evaluation.evaluate",
    "date_many": "dating.many",
    "edge_classes": "dating.histories",
    "fit": "fitting.fit",
    "from_snapshots": "io.snapshots",
    "log_probability": "dating.histories",
    "mean_field_degrees": "models.mean_field",
    "read": "io.reading",
    "simulate": "models.simulation",
    "tail": "fitting.tails.tail",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("graphage")
    if name not in _HOMES:
        raise AttributeError(f"module 'graphage' has no attribute {name!r}")
    return getattr(import_module(f"graphage.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
