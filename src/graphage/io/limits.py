"""Limits on input, checked before the memory is spent."""

import os
import sys

from graphage.errors import InputError

MAX_EDGES = 500_000_000
MAX_BYTES = 32 * 2**30
MAX_DEPTH = 2_000_000
MAX_COLUMNS = 2_000
MAX_UNUSED_NODES = 10_000_000

# Edge lists shrink up to about 30-fold. Far more than that is a file built to exhaust memory.
_MAX_PACKING_RATIO = 200
_ALWAYS_UNPACKED = 2**27
_BYTES_PER_EDGE = 120


def require_memory(origin: str, needed: float) -> None:
    """Refuse work that cannot fit, since polars ends the process when an allocation fails."""
    if sys.platform == "win32":
        return
    import resource

    available = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    cap, _ = resource.getrlimit(resource.RLIMIT_AS)
    if cap != resource.RLIM_INFINITY:
        available = min(available, cap // 2)  # the rest goes to libraries and threads
    if needed > available:
        raise InputError(
            f"Reading {origin} needs over {needed / 2**30:,.1f} GiB of memory, and there is "
            f"{available / 2**30:,.1f} GiB; read part of it, or use a larger machine."
        )


def require_size(origin: str, size: int, packed_size: int | None = None) -> None:
    """Refuse a file that is, or unpacks to, too many bytes."""
    if packed_size is not None and size > max(_ALWAYS_UNPACKED, _MAX_PACKING_RATIO * packed_size):
        raise InputError(
            f"{origin} unpacks to over {_MAX_PACKING_RATIO} times its size, which is the limit; "
            "if you trust it, unpack it first."
        )
    if size > MAX_BYTES:
        raise InputError(f"{origin} is over the limit of {MAX_BYTES >> 30} GiB; read part of it.")
    require_memory(origin, 2 * size)


def require_edges(origin: str, count: int) -> None:
    """Refuse more rows than graphage can hold."""
    if count > MAX_EDGES:
        raise InputError(
            f"{origin}: {count:,} edges is over the limit of {MAX_EDGES:,}; check that number, "
            "or read part of the network."
        )
    require_memory(origin, count * _BYTES_PER_EDGE)


def require_nodes(origin: str, declared: int, mentioned: int) -> None:
    """Refuse a header that declares far more nodes than the data could mention."""
    if declared > mentioned + MAX_UNUSED_NODES:
        raise InputError(
            f"{origin} declares {declared:,} nodes, which leaves more than the limit of "
            f"{MAX_UNUSED_NODES:,} without an edge; correct that number."
        )


def require_depth(origin: str, depth: int) -> None:
    """Refuse brackets or elements nested too deeply."""
    if depth > MAX_DEPTH:
        raise InputError(
            f"{origin} is nested deeper than the limit of {MAX_DEPTH:,} levels; check that "
            "its brackets close."
        )
