"""Columns of two kinds of node, such as users and films, whose ids may coincide."""

import numpy as np
import polars as pl

from graphage.arrays import Flags, Ints
from graphage.errors import InputError
from graphage.io.tables.headers import FILLER, names_ends_by_role, words

# Nodes named from two different lines here cannot be the same.
_KINDS = [
    "user customer client buyer shopper reviewer viewer listener reader visitor member person "
    "author actor director editor student voter player employee developer inventor patient",
    "item product movie film book song track album artist game app video recipe anime asin joke",
    "paper article publication patent document doc page post thread question repo project bill",
    "group club board committee team course class forum subreddit event session conference order",
    "business restaurant shop store company firm venue location site place hospital",
    "tag keyword topic category genre word term skill ingredient",
    "gene protein",
    "disease phenotype symptom pathway",
    "drug compound",
    "plant host",
    "pollinator parasite",
]
_FEWEST_IDS = 10
TWO_KINDS = "The columns hold two kinds of node"


def are_two_kinds(
    origin: str, names: tuple[str, str], edges: Ints, labels: pl.Series, bipartite: bool | None
) -> bool:
    """Whether the columns hold two kinds of node. Raises InputError if it only seems so."""
    if bipartite is not None:
        return bipartite
    first, second = map(_kind, names)
    if first is not None and second is not None:
        return first != second
    if not names_ends_by_role(names) and _are_numbered_apart(edges, labels):
        raise InputError(
            f"{origin}: each column of nodes seems to be numbered on its own, as users and items "
            "are; if 1 in one is not 1 in the other give --bipartite, and else --no-bipartite."
        )
    return False


def with_sides_apart(
    names: tuple[str, str], edges: Ints, labels: pl.Series, notes: list[str], *, always: bool
) -> tuple[Ints, pl.Series]:
    """Put each column's name before its labels, ``always`` or if any label stands in both."""
    left, right = _sides(edges, len(labels))
    if not (always or (left & right).any()):
        return edges, labels
    kinds = list(map(kind_named, names))
    kinds = kinds if all(kinds) and kinds[0] != kinds[1] else ["left", "right"]
    text = labels.cast(pl.String)
    for example in text.filter(left & right).head(1):
        notes.append(
            f"{TWO_KINDS}, so '{kinds[0]} {example}' and '{kinds[1]} {example}' are two nodes; if "
            "they are one, give --no-bipartite."
        )
    number = np.cumsum(np.concatenate([left, right])) - 1
    apart = [
        f"{kind} " + text.filter(side) for kind, side in zip(kinds, (left, right), strict=True)
    ]
    return number[edges + np.array([0, len(labels)])], pl.concat(apart)


def kind_named(name: str) -> str:
    """The word that goes before the labels of a column with this name."""
    return " ".join(_stem(name))


def _stem(name: str) -> list[str]:
    parts = [word for word in words(name) if word == "user" or word not in FILLER.split("|")]
    return [
        word.removesuffix("id") if word.endswith("id") and len(word) > 5 else word for word in parts
    ]


def _kind(name: str) -> int | None:
    stem = _stem(name)
    if len(stem) != 1:
        return None
    spellings = {stem[0], stem[0].removesuffix("s")}
    return next((at for at, kind in enumerate(_KINDS) if spellings & set(kind.split())), None)


def _sides(edges: Ints, n_nodes: int) -> tuple[Flags, Flags]:
    left, right = np.zeros((2, n_nodes), bool)
    left[edges[:, 0]], right[edges[:, 1]] = True, True
    return left, right


def _are_numbered_apart(edges: Ints, labels: pl.Series) -> bool:
    """Whether each column counts from 0 or 1, without a gap, to a clearly different end."""
    if not (edges[:, 0] == edges[:, 1]).any():  # chance would make some
        return False
    sides = _sides(edges, len(labels))
    fewer, more = sorted(int(side.sum()) for side in sides)
    if more < len(labels) - 1 or not _FEWEST_IDS <= fewer < 0.8 * more:
        return False
    if (numbers := labels.cast(pl.Int64, strict=False)).has_nulls():
        return False
    ids = numbers.to_numpy()
    are_whole = all(ids[side].min() in (0, 1) and np.ptp(ids[side]) < side.sum() for side in sides)
    # Nodes that are numbered as they arrive point one way.
    source, target = ids[edges].T
    return are_whole and bool((source < target).any() and (source > target).any())
