"""The text of one Newick tree as columns, with no recursion and no loop over its nodes."""

import re
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from graphage.arrays import Flags, Floats, Ints
from graphage.io import limits
from graphage.io.documents import Document, shown
from graphage.network import counted

QUOTED = r"'(?:[^']++|'')*+'"
COMMENT = r'\[(?:[^\[\]=]++|=(?:"[^"\n]*+")?|\[[^\[\]]*+\])*+\]'
# A name may hold spaces and apostrophes, though the standard would have it quoted.
_TOKEN = re.compile(
    rf"[(),]|:\s*+[^\s(),:;\[]*+|{QUOTED}|\"[^\"]*+\"(?=\s*[:,);\[])|{COMMENT}"
    r"|[^\s(),:;\[\]'][^(),:;\[\]]*+|\S"
)
_HYBRID_TAG = re.compile(r"#(?:H|LGT|R)[0-9]")
_BYTES_PER_NODE = 400


class Tree(NamedTuple):
    """A row for each node, in the order in which they open. Names keep any quotes."""

    parents: Ints
    names: pl.Series
    lengths: Floats
    comments: pl.Series

    @property
    def is_inner(self) -> Flags:
        return np.bincount(self.parents[self.parents >= 0], minlength=len(self.parents)) > 0


def parse_tree(document: Document, start: int, end: int) -> Tree:
    """Read the tree between two places in the text. Raises InputError at its first fault."""
    n_nodes = sum(document.text.count(mark, start, end) for mark in "(,")
    limits.require_memory(document.name, n_nodes * _BYTES_PER_NODE)
    # The comma stands for the opening of the root.
    tokens = pl.Series([",", *_TOKEN.findall(document.text, start, end)])
    tokens = tokens.head(tokens.index_of(";") or len(tokens))
    is_comment = (tokens.str.starts_with("[") & (tokens != "[")).to_numpy()
    place = np.flatnonzero(~is_comment)
    words = tokens.gather(place)
    opens, parts, closes = ((words == mark).to_numpy() for mark in "(,)")
    depth = np.cumsum(opens) - np.cumsum(closes)
    limits.require_depth(document.name, int(depth.max()))
    node, parents = _nest(opens | parts, depth)

    is_mark, has_colon = opens | parts | closes, words.str.starts_with(":").to_numpy()
    values = words.str.strip_chars_start(":").str.strip_chars()
    is_blank = (values == "").to_numpy()
    # A comment may stand between a colon and its length.
    is_field = has_colon | (_follows(has_colon & is_blank) & ~is_mark)
    is_length, is_name = is_field & ~is_blank, ~is_field & ~is_mark
    if _HYBRID_TAG.search(document.text, start, end):
        # In a network, a branch's support and its share of the inheritance may follow its length.
        is_length &= ~(has_colon & _follows(is_field))
    numbers = values.cast(pl.Float64, strict=False).fill_null(np.inf).to_numpy()
    is_second = np.zeros(len(words), bool)
    is_second[is_length] = np.diff(node[is_length], prepend=-1) == 0
    faults = {
        "a comma is missing before this bracket; add it, or quote the name": (
            opens & ~_follows(opens | parts)
        ),
        "this '{word}' is outside all brackets; check that they pair up": (
            (depth < 0) | (parts & (depth == 0) & (place > 0))
        ),
        "{value} is a second branch length; remove it, or quote a name with a colon": is_second,
        "{value} is not a branch length; correct it, or quote a name with a colon": (
            is_length & np.isinf(numbers)
        ),
        "this {word} has no partner; add one, or save the file again": (
            is_name & words.is_in(["[", "]", "'"]).to_numpy()
        ),
        "{value} is a second name for a node; add a comma, or quote the name": (
            is_name & ~_follows(is_mark)
        ),
    }
    if (is_faulty := np.any(list(faults.values()), axis=0)).any():
        first = int(is_faulty.argmax())
        problem = next(text for text, flags in faults.items() if flags[first])
        found = next(islice(_TOKEN.finditer(document.text, start, end), place[first] - 1, None))
        problem = problem.format(word=words[first], value=shown(values[first]))
        raise document.error_at(found.start(), problem)
    if depth[-1]:
        raise document.error_at(
            end - 1,
            f"the tree ends with {counted(int(depth[-1]), 'bracket')} open; "
            "it may be cut off, so save it again",
        )
    lengths = np.full(len(parents), np.nan)
    lengths[node[is_length]] = numbers[is_length]
    commented = node[np.cumsum(~is_comment)[is_comment] - 1]
    return Tree(
        parents,
        _by_node(words.filter(is_name), node[is_name], len(parents)),
        lengths,
        _by_node(tokens.filter(is_comment), commented, len(parents)),
    )


def as_forest(trees: list[Tree]) -> Tree:
    """Number the nodes of several trees together. Each root's parent is -1."""
    trees = [_unwrapped(tree) for tree in trees]
    starts = np.cumsum([0, *(len(tree.parents) for tree in trees)])
    parents = [np.r_[-1, tree.parents[1:] + at] for tree, at in zip(trees, starts, strict=False)]
    return Tree(
        np.concatenate(parents),
        pl.concat(tree.names for tree in trees),
        np.concatenate([tree.lengths for tree in trees]),
        pl.concat(tree.comments for tree in trees),
    )


def _unwrapped(tree: Tree) -> Tree:
    """``(a);`` is the lone node a, if the brackets stand for no node and no length of their own."""
    if len(tree.parents) != 2 or tree.names[0] or abs(tree.lengths[1]) > 0:
        return tree
    if "=" in (tree.comments[0] or ""):
        return tree
    return Tree(tree.parents[:1], tree.names[1:], tree.lengths[1:], tree.comments[1:])


def _follows(flags: Flags) -> Flags:
    return np.append(False, flags[:-1])


def _nest(begins_node: Flags, depth: Ints) -> tuple[Ints, Ints]:
    """Find each word's node and each node's parent: the last to have begun at the right depth."""
    by_depth = np.argsort(depth, kind="stable")
    latest = np.maximum.accumulate(np.arange(len(depth)) * begins_node[by_depth])
    node, opener = np.empty((2, len(depth)), np.int64)
    node[by_depth] = (np.cumsum(begins_node) - 1)[by_depth[latest]]
    is_first_child = (np.diff(depth, prepend=0) > 0)[by_depth]
    opener[by_depth] = by_depth[np.maximum.accumulate(np.arange(len(depth)) * is_first_child)]
    return node, np.append(-1, node[opener[begins_node][1:] - 1])


def _by_node(texts: pl.Series, nodes: Ints, n_nodes: int) -> pl.Series:
    """Each node's texts joined together, or null if it has none."""
    if np.bincount(nodes).max(initial=0) > 1:
        frame = pl.DataFrame({"node": nodes, "text": texts})
        joined = frame.group_by("node").agg(pl.col("text").str.join())
        texts, nodes = joined["text"], joined["node"].to_numpy()
    row = np.full(n_nodes, len(texts))
    row[nodes] = np.arange(len(texts))
    return texts.extend_constant(None, 1).gather(row)
