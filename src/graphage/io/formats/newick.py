"""Newick and Nexus files: which tree to read, and what its names and comments mean."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from graphage.arrays import Flags
from graphage.errors import InputError
from graphage.io.documents import Document, shown
from graphage.io.formats.newick_syntax import COMMENT, QUOTED, Tree, as_forest, parse_tree
from graphage.io.formats.tip_names import BY_NAMES, dates_in_names
from graphage.io.formats.trees import tree_network
from graphage.io.tables.headers import names_ages
from graphage.io.time_parsing import ParsedTimes, parse_times
from graphage.network import Network, counted

_STATEMENT = re.compile(rf"(?:(?<![^\s(),=]){QUOTED}|{COMMENT}|[^;\['\"]++|[^;])*+(?:;|\Z)")
_REST = re.compile(r"[^;]*+;?")  # quicker, where no quote or comment can hide a semicolon
_NOTHING = re.compile(rf"(?:[\s;]|{COMMENT})*+")
_WORD = re.compile(rf"{COMMENT}|({QUOTED}|[=,;]|[^\s=,;\[]+)")
_SUPPORT = r"^[-+]?[0-9.]+([eE][-+]?[0-9]+)?(/[0-9.]*)*$"
_LONE_NODE = re.compile(rf"\s*({QUOTED}|[\w.|]+)({COMMENT})?;")
_TAXLABELS = re.compile(r"\btaxlabels\b", re.IGNORECASE)
_HYBRID = re.compile(r"([^'#]*)#((?:H|LGT|R)?[0-9]+)")
_DATE_KEYS = ["date", "num_date", "time", "time_ago", "height"]


def read_newick(document: Document) -> Network:
    """Read a Newick tree, with any dates in its comments or its tips' names."""
    trees = [found for found in _statements(document, 0) if not _NOTHING.fullmatch(found[0])]
    for found in trees:
        if "(" not in found[0] and (found is trees[0] or not _LONE_NODE.fullmatch(found[0])):
            problem = "a Newick tree opens with '('; remove this text, or check --format"
            raise document.error_at(found.start(), problem)
    if not trees:
        raise document.error(1, "there is no tree; check the file, and --format")
    names = [str(number + 1) for number in range(len(trees))]
    _, tree = _choose(document, names, [found.span() for found in trees])
    return _as_network(document, tree, {})


def read_nexus(document: Document) -> Network:
    """Read a tree from a Nexus file. Each trees block has a table of names of its own."""
    block = re.search(r"\bbegin\s+trees\s*;", document.text, re.IGNORECASE)
    names, trees, spans = [], [], []
    translation: dict[str, str] = {}
    for statement in _statements(document, block.end()) if block else ():
        words = (word for word in _WORD.finditer(document.text, *statement.span()) if word[1])
        command = next((word[1].lower() for word in words), "")
        if command == "begin":
            translation = {}
        elif command == "translate":
            table = [_unquote(word[1]) for word in words if word[1] not in ",;"]
            if len(table) % 2:
                problem = "each entry to translate is a number and a name; quote names with spaces"
                raise document.error_at(statement.start(), problem)
            translation = dict(zip(table[::2], table[1::2], strict=True))
        elif command in ("tree", "utree"):
            name = ""
            for word in words:
                if word[1] == "=":
                    names.append(name)
                    trees.append((command, translation))
                    spans.append((word.end(), statement.end()))
                    break
                name = _unquote(word[1])
    if not trees:
        raise InputError(f"{document.name} has no tree in a trees block; it may be cut off.")
    chosen, tree = _choose(document, names, spans, may_join=all(each == trees[0] for each in trees))
    command, translation = trees[chosen]
    translation = translation or _numbered_taxa(document, tree, spans[chosen][0])
    return _as_network(document, tree, translation, "[&U]" if command == "utree" else "")


def _choose(
    document: Document, names: list[str], spans: list[tuple[int, int]], *, may_join: bool = True
) -> tuple[int, Tree]:
    """Return the tree that was asked for, and its place. Trees that share no tip are a forest."""
    if may_join and len(spans) > 1 and document.options.sheet is None:
        trees, seen = [], set[str]()
        for span in spans:
            trees.append(tree := parse_tree(document, *span))
            tips = set(_unquote_all(tree.names).filter(~tree.is_inner).drop_nulls())
            if not tips or not seen.isdisjoint(tips):
                break
            seen |= tips
        else:
            document.notes.append(f"The {len(trees):,} trees share no tip, so they are one forest.")
            return 0, as_forest(trees)
    chosen = document.choose("tree", names)
    return chosen, parse_tree(document, *spans[chosen])


def _numbered_taxa(document: Document, tree: Tree, start: int) -> dict[str, str]:
    """With no table to translate by, tips may be numbered as in the latest taxa block."""
    blocks = list(_TAXLABELS.finditer(document.text, 0, start))
    if not blocks:
        return {}
    words = _WORD.findall(next(_statements(document, blocks[-1].end()))[0])
    taxa = [_unquote(word) for word in words if word not in ";"]
    if set(taxa) & set(map(_unquote, tree.names.drop_nulls())):
        return {}
    return {str(number): name for number, name in enumerate(taxa, start=1)}


def _statements(document: Document, start: int) -> Iterator[re.Match[str]]:
    is_last = document.text.find(";", start) == len(document.text.rstrip()) - 1
    return (_REST if is_last else _STATEMENT).finditer(document.text, start)


def _unquote(name: str) -> str:
    if len(name) > 1 and name[0] == name[-1] and name[0] in "'\"":
        return name[1:-1].replace("''", "'") if name[0] == "'" else name[1:-1]
    return name.strip().replace("\n", "")


def _unquote_all(names: pl.Series) -> pl.Series:
    plain = names.str.strip_chars().str.replace_all("\n", "", literal=True)
    quoted = names.str.contains("^['\"]").arg_true()
    return plain.scatter(quoted, pl.Series(map(_unquote, names.gather(quoted)), dtype=pl.String))


def _as_network(
    document: Document, tree: Tree, translation: dict[str, str], mark: str = ""
) -> Network:
    is_inner, roots = tree.is_inner, np.flatnonzero(tree.parents < 0)
    keys = _unquote_all(tree.names)
    is_taxon = ~is_inner | _inner_taxa(keys, is_inner, translation)
    is_support = _are_support_values(tree.names) & ~is_taxon
    if translation:
        keys = keys.replace(translation).zip_with(pl.Series(is_taxon), keys)
    names = keys.set(pl.Series(is_support), None).to_list()
    same_as: dict[int, int] = {}
    for tag, name, mentions in _hybrids(tree.names, is_inner):
        names[mentions[0]] = translation.get(name, name) or f"#{tag}"
        same_as |= dict.fromkeys(mentions[1:], mentions[0])
    if n_hybrids := len(set(same_as.values())):
        document.notes.append(f"Joined the mentions of {counted(n_hybrids, 'hybrid node')}.")
    if n_supports := int(is_support.sum()):
        document.notes.append(f"Took {counted(n_supports, 'inner label')} for support values.")
    dates = _dates(document, tree.comments, names)
    marks = mark + "".join(tree.comments.gather(roots).drop_nulls()).upper()
    is_dated = any(re.search(_annotation(key), marks, re.IGNORECASE) for key in _DATE_KEYS)
    is_forked = 3 in np.bincount(tree.parents + 1, minlength=len(is_inner) + 1)[roots + 1]
    unrooted = "[&U]" in marks or (
        is_forked and "[&R]" not in marks and dates is None and not is_dated
    )
    if unrooted:
        document.notes.append("The tree is unrooted, so its root is inferred; --root gives it.")
    if dates is None and document.options.wants_times:
        dates = dates_in_names(document, keys, ~is_inner)
    return tree_network(
        tree.parents,
        names,
        tree.lengths,
        dates,
        document.notes,
        rooted=not unrooted,
        same_as=same_as,
    )


def _inner_taxa(keys: pl.Series, is_inner: Flags, translation: dict[str, str]) -> Flags:
    """Find the inner nodes that are taxa: numbers that are all in the table, and each used once."""
    if not translation:
        return np.zeros_like(is_inner)
    is_listed = keys.is_in(list(translation)).fill_null(False).to_numpy()
    is_number = keys.str.contains(_SUPPORT).fill_null(False).to_numpy()
    is_unsound = (
        keys.filter(is_listed).is_duplicated().any() or (is_number & is_inner & ~is_listed).any()
    )
    return is_inner & is_listed & (not is_unsound)


def _hybrids(written: pl.Series, is_inner: Flags) -> Iterator[tuple[str, str, list[int]]]:
    """Yield the tag, name and mentions of each node that extended Newick marks, as in x#H1.

    The mention that has the children comes first. Sequencers' names, such as 5150_1#3 and
    5150_2#3, and PAML's marks on branches only look like tags.
    """
    tagged: dict[str, dict[int, str]] = defaultdict(dict)
    for node in written.str.contains("#", literal=True).arg_true():
        if found := _HYBRID.fullmatch(written[node].strip()):
            tagged[found[2]][node] = found[1]
    for tag, mentions in tagged.items():
        names, n_inner = set(mentions.values()), is_inner[list(mentions)].sum()
        if tag.isdigit():
            is_hybrid = len(names) == 1 and n_inner == 1
        else:
            is_hybrid = len(names - {""}) < 2 and n_inner < 2
        if is_hybrid and len(mentions) > 1:
            yield tag, max(names), sorted(mentions, key=lambda node: not is_inner[node])


def _are_support_values(names: pl.Series) -> Flags:
    """Numbers on inner nodes are support values, unless every node has a number of its own."""
    written = names.str.strip_chars().fill_null("")
    are_ids = written.str.contains("^[0-9]+$").all() and written.n_unique() == len(written)
    return written.str.contains(_SUPPORT).to_numpy() & (not are_ids)


def _annotation(key: str) -> str:
    escaped = re.sub(r"[^\w]", lambda found: rf"\U{ord(found[0]):08x}", key)
    return rf'(?i)[&,:]\s*{escaped}\s*=\s*("[^"]*"|[0-9-]+[T ][0-9:.]+Z?|[^,:\]]*)'


def _dates(document: Document, comments: pl.Series, names: list[str | None]) -> ParsedTimes | None:
    """Read the annotation that dates the most nodes. BEAST's heights count backwards."""
    options = document.options
    if not options.wants_times or options.time == BY_NAMES:
        return None
    if options.time is None and not comments.count():
        return None
    keys = _DATE_KEYS if options.time is None else [str(options.time)]
    counts = {key: comments.str.contains(_annotation(key)).sum() for key in keys}
    key = max(counts, key=counts.__getitem__)
    if not counts[key]:
        if options.time is not None:
            raise InputError(f"No node in {document.name} is annotated with {key}=; check --time.")
        return None
    # A whole match is found several times as fast as a group in it.
    found = comments.str.extract_all(_annotation(key)).list.first()
    dates = parse_times(
        found.str.splitn("=", 2).struct[1].str.strip_chars_start().str.strip_chars("\"'"),
        lambda node: f"{document.name}, node {shown(names[node] or node)}",
        options.date_format,
        ages=options.ages is not False and names_ages(key),
    )
    if key.lower().startswith("height"):
        document.notes.append(f"Times are minus the nodes' {key}= values, so 0 is the latest.")
        return ParsedTimes.of(0.0 - dates.bounds[:, ::-1], "number", dates.notes)
    document.notes.append(f"Dates are from the nodes' {key}= annotations.")
    return dates
