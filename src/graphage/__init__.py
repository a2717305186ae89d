"""Read a network's past from its present."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphage.errors import InputError as InputError
    from graphage.io.reading import read as read
    from graphage.models.attachment import Attachment as Attachment
    from graphage.models.mean_field import mean_field_degrees as mean_field_degrees
    from graphage.models.simulation import simulate as simulate
    from graphage.network import Network as Network

# Names load on first use, so that `graphage --help` imports nothing heavy.
_HOMES = {
    "Attachment": "models.attachment",
    "InputError": "errors",
    "Network": "network",
    "mean_field_degrees": "models.mean_field",
    "read": "io.reading",
    "simulate": "models.simulation",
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
