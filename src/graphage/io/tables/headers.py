"""What column names mean, and which row of a table holds them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphage.errors import InputError
from graphage.io.documents import ReadOptions, find_name, listed
from graphage.io.time_parsing import MISSING
from graphage.io.times.dates import DATE

Row = list[str]

FILLER = "id|ids|node|vertex|name|label|no|nr|num|number|user|index|idx|key|code"
_SOURCES = (
    "source|src|from|sender|citing|caller|origin|ego|follower|donor|regulator|bait|exporter"
    "|origen|fuente|quelle|von"
)
_TARGETS = (
    "target|tgt|trg|dst|dest|destination|to|receiver|recipient|cited|callee|alter|followee|sink"
    "|importer|destino|cible|ziel|nach"
)
_PARENTS = "infector|parent|ancestor|infectedby|sourcecase|sourceofinfection"
_CHILDREN = "case|child|infectee|descendant|offspring|infected|patient"
# Sources, targets, and whether each row is a node with the one that it came from. Best first.
_PAIRS = [
    ("source", "target", False),
    (_PARENTS, _CHILDREN, True),
    ("from", "to", False),
    (_SOURCES, _TARGETS, False),
    (_PARENTS, _TARGETS, True),
    ("source", _CHILDREN, True),
    (_PARENTS, "id|node|name|label", True),
    ("case", "contact", False),
]
_LETTER_PAIRS = [("u", "v"), ("i", "j"), ("a", "b"), ("x", "y"), ("start", "end"), ("row", "col")]
_TIME = re.compile(
    r"(unix|epoch|num|event|onset|start|created)?(time|date|timestamp|datetime|year|day|onset|ts)"
    r"(of.+)?|epoch|timestep|datum|fecha|zeit"
)
_TIME_ALONE = {"t", "when", "days", "years", "times", "dates", "week", "month", "step", "stage"}
_TIME_ALONE |= {"created", "createdat", "createdutc", "sentat"}
_NOT_TIME = {"zone", "duration", "travel", "elapsed", "spent", "low", "high", "sd", "per", "old"}
_NOT_TIME |= {"diff", "difference", "delta", "delay", "lag", "gap", "interval", "between"}
# A length of time, or an age, unless the name has the word date as well.
_DURATION = re.compile(
    r"\b(wait(ing)?|response|incubation|latency|stay|length|mean|avg|age)\b"
    r"| to |\b(since|after|from|post) (symptom )?onset"
)
_AGES = re.compile(
    r"\b(mya|kya|gya|ybp|ago|bce|before present)\b|^(min|max) (ma|myr)$"
    r"|\b(age|time|date|years?|yrs?|cal)\b.* (ma|ka|ga|myr|kyr|bp|bc)( min| max)?$"
)
_ATTRIBUTES = {"weight", "type", "score", "value", "count", "rating", "sign", "edge", "length"}
_ATTRIBUTES |= {"interaction", "relation", "distance", "unnamed", "w", "rank", "notes"}
_NODE_WORDS = {"node", "vertex", "id", "name", "user", "person", "gene", "protein", "author"}
_NODE_WORDS |= {"actor", "interactor", "species", "paper", "character", "strain", "taxon"}
_NODE_WORDS |= {"predator", "prey", "host", "plant", "pollinator", "mentor", "advisor", "friend"}
_NODE_WORDS |= {"lender", "borrower", "buyer", "seller", "country", "airport", "account", "player"}
_NODE_WORDS |= set(f"{_SOURCES}|{_TARGETS}|{_PARENTS}|{_CHILDREN}".split("|"))
_GROUPS = re.compile(
    r"(co ?)?(authors|members|participants|attendees|inventors|actors|players|characters|cast"
    r"|sponsors|contributors|collaborators|keywords|hashtags|tags|ingredients)( (id|name)s?)?"
    r"|(author|member|participant) (list|names|ids)"
)
_VALUE = re.compile(rf"[+-]?[0-9.,]*[0-9]([eE][+-]?[0-9]+)?|{DATE}([t ].*)?", re.IGNORECASE)
_AUTOMATIC = re.compile(r"(v|x|var|col|column|field|f)?[_ ]?[0-9]+", re.IGNORECASE)


@dataclass(frozen=True)
class Ends:
    """The columns that hold each edge's two nodes."""

    source: int
    target: int
    is_line_list: bool = False


def words(name: str) -> list[str]:
    """Split a name into lower-case words.

    >>> words("FromNodeID"), words("date_of_onset2")
    (['from', 'node', 'id'], ['date', 'of', 'onset', '2'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, as no column name is."""
    return len(cell) < 60 and _VALUE.fullmatch(cell) is not None


def names_time(name: str) -> bool:
    """Whether a column's name says that it holds times."""
    parts = words(name)
    if _NOT_TIME.intersection(parts):
        return False
    if names_ages(name):
        return True
    if "date" not in parts and _DURATION.search(" ".join(parts)):
        return False
    return "".join(parts) in _TIME_ALONE or any(map(_TIME.fullmatch, parts))


def names_infector(name: str) -> bool:
    """Whether a column of a line list, such as infector_onset, is about the case's source."""
    parts = words(name)
    return any(re.fullmatch(f"{_PARENTS}|source|primary|index", part) for part in parts)


def names_ages(name: str) -> bool:
    """Whether a column's name says that its numbers count back from the present.

    >>> names_ages("age_BP"), names_ages("length_bp"), names_ages("age")
    (True, False, False)
    """
    return _AGES.search(" ".join(words(name))) is not None


def names_group(name: str) -> bool:
    """Whether a column's name is a plural such as authors."""
    return _GROUPS.fullmatch(" ".join(words(name))) is not None


def are_automatic(names: Sequence[str]) -> bool:
    """Whether names are a program's stand-ins, such as V1, V2, V3."""
    return all(_AUTOMATIC.fullmatch(name) for name in names)


def _score(name: str, role: str) -> int:
    """How well a name fits a role: 2 for ``source_id``, 1 for ``source_airport``, or 0."""
    parts = words(name)
    if not re.search(role, "".join(parts)):
        return 0
    if re.fullmatch(f"({FILLER}){{0,3}}({role})({FILLER}){{0,3}}", "".join(parts)):
        return 2
    has_word = len(parts) <= 4 and any(re.fullmatch(role, part) for part in parts)
    return int(has_word and not names_time(name))


def _best_matches(names: Sequence[str], role: str) -> tuple[int, list[int]]:
    """Return the best score for a role, and the columns that have it."""
    scores = [_score(name, role) for name in names]
    best = max(scores, default=0)
    return best, [column for column, score in enumerate(scores) if score == best > 0]


def _named_ends(names: Sequence[str]) -> tuple[int, list[int], list[int], bool]:
    """Return the score of the best pair of roles, each role's columns, and if it is a line list."""
    best: tuple[int, list[int], list[int], bool] = (0, [], [], False)
    for source_role, target_role, is_line_list in _PAIRS:
        source_score, sources = _best_matches(names, source_role)
        if sources:
            others = ["" if column in sources else name for column, name in enumerate(names)]
            target_score, targets = _best_matches(others, target_role)
            if targets and source_score + target_score > best[0]:
                best = (source_score + target_score, sources, targets, is_line_list)
    return best


def twins_by(names: Sequence[str], one: str, other: str) -> list[tuple[int, int]]:
    """Find the pairs of names that differ only in having the word ``one`` or ``other``."""
    spelled = [words(name) for name in names]
    changed = [[other if part == one else part for part in parts] for parts in spelled]
    return [
        (column, spelled.index(twin))
        for column, twin in enumerate(changed)
        if one in spelled[column] and twin in spelled
    ]


def twins(names: Sequence[str]) -> list[tuple[int, int]]:
    """Find the names of nodes that differ only as gene1 and gene2, or u and v, do. Best first."""
    pairs = (pair for marks in [("1", "2"), *_LETTER_PAIRS] for pair in twins_by(names, *marks))
    return [pair for pair in pairs if not names_time(names[pair[0]])]


def names_ends_by_role(names: Sequence[str], *, by_twins: bool = True) -> bool:
    """Whether some two names are such as source and target, or gene1 and gene2."""
    return _named_ends(names)[0] > 0 or (by_twins and bool(twins(names)))


def names_ends(row: Row, others: Sequence[Row], options: ReadOptions) -> bool:
    """Whether a row plainly names the source and target columns."""
    asked = [name for name in (options.source, options.target) if isinstance(name, str)]
    asked = [name for name in asked if not name.isdigit()]
    if asked and all(find_name(name, row) is not None for name in asked):
        return True
    score, sources, targets, _ = _named_ends(row)
    if score == 4:
        return not (any(map(is_value, row)) and _is_repeated(row, others))
    return score > 0 and not any(_recurs(row[end], others) for end in (sources[0], targets[0]))


def looks_like_header(row: Row, below: Sequence[Row], options: ReadOptions) -> bool:
    """Whether the first row of a table, whose names are not the usual ones, is a header."""
    if not below:
        return any(names_group(name) or words(name)[1:] == ["id"] for name in row)
    is_numbered = row[1:] == [str(number) for number in range(len(row) - 1)]
    is_named = all(row[1:]) and (is_numbered or not any(map(is_value, row)))
    if not row[0] and is_named and len(row) > 2 and all(other[0] for other in below):
        return True  # pandas and R leave the column of row names unnamed
    if row == [str(number) for number in range(len(row))] and _heads_columns(below, options):
        return True
    asked = [
        name for name in (options.time, options.weight, options.groups) if isinstance(name, str)
    ]
    if any(
        part in row and not part.isdigit() for name in asked for part in (name, *name.split(","))
    ):
        return True
    if any(map(is_value, row)) or _is_repeated(row, below):
        return False
    if any(map(names_group, row)):
        return True
    for column, name in enumerate(row):
        cells = [other[column] for other in below if column < len(other)]
        cells = [cell for cell in cells if cell.lower() not in MISSING]
        if cells and name.lower() not in MISSING and all(map(is_value, cells)):
            return True
    if any(_recurs(name, below) for name in row):
        return False
    known = _NODE_WORDS | _ATTRIBUTES
    n_known = sum(bool(known.intersection(words(name))) or names_time(name) for name in row)
    if n_known > 1 or n_known == len(row) or (are_automatic(row) and row[0] in ("V1", "X1")):
        return True
    are_codes = len(below) > 2 and all(re.search("[0-9]", x) for other in below for x in other[:2])
    are_words = not re.search("[0-9]", "".join(row[:2]))
    return are_words and (are_codes or any(name.lower() in _NODE_WORDS for name in row))


def _heads_columns(below: Sequence[Row], options: ReadOptions) -> bool:
    """Whether a row 0,1,2 is pandas' header: a column is asked for as 0, or has no such numbers."""
    if "0" in (options.source, options.target, options.time):
        return True
    # An id may be large, and a weight of 2 may stand above one or two with decimals.
    node = "-?[0-9]+"
    other = "-?[0-9]{1,3}" if len(below) > 2 else r"-?[0-9]{0,8}(\.[0-9]*)?"
    return any(
        any(cells) and not any(re.fullmatch(node if at < 2 else other, cell) for cell in cells)
        for at, cells in enumerate(zip(*below, strict=False))
    )


def comment_names_ends(row: Row, below: Sequence[Row], options: ReadOptions) -> bool:
    """Whether a comment is a header. A sentence such as "from A to B" is not."""
    _, sources, targets, _ = _named_ends(row)
    if sources and abs(sources[0] - targets[0]) > 1 and "from" in words(row[sources[0]]):
        return False
    return twins(row)[:1] == [(0, 1)] or names_ends(row, below, options)


def _is_repeated(row: Row, others: Sequence[Row]) -> bool:
    """Whether one of a row's first two cells is a label in another row."""
    return any(name and name in other for other in others if other != row for name in row[:2])


def _recurs(name: str, others: Sequence[Row]) -> bool:
    """Whether other cells begin with the same word, as the labels node1, node2, node3 do."""
    first = words(name)[:1]
    return bool(first) and any(words(cell)[:1] == first for row in others for cell in row[:50])


def find_column(
    origin: str, option: str, wanted: str | int, names: Sequence[str], kind: str = "column"
) -> int:
    """Find the column or attribute that an option names."""
    column = find_name(wanted, names)
    if column is None:
        known = f"it has {listed(names, 20) or 'none'}"
        if names and not any(names):
            known = f"it has no header, so give a number from 1 to {len(names)}"
        raise InputError(f"{origin} has no {kind} {wanted!r} for --{option}; {known}.")
    return column


def choose_ends(origin: str, names: Sequence[str], options: ReadOptions) -> Ends:
    """Choose the source and target columns. A table without a header has empty names."""
    _, sources, targets, is_line_list = _named_ends(names)
    if not sources and (pairs := twins(names)):
        sources, targets = [pairs[0][0]], [pairs[0][1]]
    elif not sources:
        sources = _best_matches(names, f"{_SOURCES}|{_PARENTS}")[1]
        targets = _best_matches(names, _TARGETS)[1]
    by_name = sources, targets
    if options.source is not None:
        sources = [find_column(origin, "source", options.source, names)]
    if options.target is not None:
        targets = [find_column(origin, "target", options.target, names)]
    if options.source is None:
        sources = [column for column in sources if column not in targets]
    if options.target is None:
        targets = [column for column in targets if column not in sources]
    free = [column for column in _node_columns(names, options) if column not in sources + targets]
    if not any(names) or len(free) == (not sources) + (not targets):
        sources = sources or free[:1]
        targets = targets or [column for column in free if column not in sources][:1]
    if len(sources) != 1 or len(targets) != 1:
        unclear = [
            end for end, found in [("source", sources), ("target", targets)] if len(found) != 1
        ]
        among = f" among {listed(names, 20)}" if any(names) else ""
        raise InputError(
            f"{origin}: cannot tell the {' and '.join(unclear)} of each edge{among}; "
            f"name the column with {' and '.join(f'--{end}' for end in unclear)}."
        )
    if sources == targets:
        raise InputError(f"{origin}: --source and --target name the same column; give two.")
    is_line_list &= (sources, targets) == by_name
    is_line_list |= _score(names[sources[0]], _PARENTS) > 0
    return Ends(sources[0], targets[0], is_line_list)


def _node_columns(names: Sequence[str], options: ReadOptions) -> list[int]:
    """The columns that could hold nodes: not times, weights or row numbers."""
    time = None if options.time is None else find_name(options.time, names)
    columns = [column for column in range(len(names)) if column != time]
    if not any(names):
        return columns
    columns = [
        column
        for column in columns
        if names[column]
        and not names_time(names[column])
        and not _ATTRIBUTES.intersection(words(names[column]))
    ]
    is_row_number = len(columns) > 2 and names[columns[0]].lower() in ("id", "index", "#", "row")
    return columns[1:] if is_row_number else columns


def choose_time(
    origin: str, names: Sequence[str], options: ReadOptions, kind: str = "column"
) -> int | None:
    """Choose the column or attribute that holds times, by option or by name."""
    if not options.wants_times:
        return None
    if options.time is not None:
        return find_column(origin, "time", options.time, names, kind)
    candidates = [column for column, name in enumerate(names) if names_time(name)]
    if not candidates and options.ages is not None:
        candidates = [column for column, name in enumerate(names) if "age" in words(name)]
    if len(candidates) > 1:
        raise InputError(
            f"{origin}: each of {listed([names[column] for column in candidates])} could be the "
            "time; choose one with --time, a range with --time EARLIEST,LATEST, or --time none."
        )
    return candidates[0] if candidates else None
