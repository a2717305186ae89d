"""Where a table begins among a file's first rows, and how wide it is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from graphage.io.documents import Document
from graphage.io.tables.headers import (
    Row,
    comment_names_ends,
    is_value,
    looks_like_header,
    names_ends,
    names_time,
    twins,
)
from graphage.network import counted

COMMENT_MARKS = ("#", "%")
HEAD_ROWS = 100
_MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class Layout:
    """A table's shape. A row has at least ``fewest`` cells; any after ``width`` are empty."""

    first_line: int
    names: Row | None
    fewest: int
    width: int


def is_comment(row: Row) -> bool:
    return row[0].startswith(COMMENT_MARKS)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells; of two as common, the one met first."""
    return Counter(map(len, rows)).most_common(1)[0][0]


def find_named_header(document: Document, rows: Sequence[Row]) -> int | None:
    """Return the index of the row that names the source and target, if one near the top does."""
    found = []
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if all(map(is_value, row[:2])):
            continue
        below = rows[index + 1 : index + 21]
        above = [other for other in rows[:index] if len(other) == len(row) and all(other)]
        if len(row) > 1 and names_ends(row, [*above, *below], document.options):
            if not below or len(row) == usual_width(below):
                return index
            found.append(index)
    return found[0] if found else None


def find_layout(document: Document, head: dict[int, Row], *, is_spaced: bool = False) -> Layout:
    """Find the header, if any, in the first rows that are not empty, given by line number.

    ``is_spaced`` says that spaces part the cells, so that any sentence is a row.
    """
    comments = list(takewhile(is_comment, head.values()))
    while comments and _is_edge(comments[-1], list(head.values())[len(comments) :]):
        comments.pop()
    lines, rows = list(head)[len(comments) :], list(head.values())[len(comments) :]
    if not rows:
        problem = "the file ends with no rows; if its labels start with # or %, add a header"
        raise document.error(max(head, default=1), problem)
    header = find_named_header(document, rows)
    if header is not None and not _stands_clear(document, lines, rows, header):
        header = None
    is_unnamed = header is None and bool(comments)
    if is_unnamed and (names := _commented_header(document, comments[-1], rows, is_spaced)):
        return _with_header(lines[0], names)
    if header is None and _counts_rows(document, rows):
        document.notes.append("Skipped the first line, which counts the rows.")
        lines, rows = lines[1:], rows[1:]
    start = _title_rows(lines, rows) if header is None else header
    if header is None and _groups_columns(document, rows[start:]):
        start += 1
    if skipped := start + len(comments):
        document.notes.append(f"Skipped {counted(skipped, 'comment or title line')} at the top.")
    names, *below = rows[start:]
    if (
        len(below) > 1
        and [row[0] for row in below] == names[: len(below)]
        and all(len(row) == len(names) + 1 for row in below)
    ):  # R leaves out the corner of a matrix
        return _with_header(lines[start + 1], ["", *names])
    if header is not None or looks_like_header(names, below, document.options):
        if _lacks_row_names(document, names, below):
            names = ["", *names]
        return _with_header(lines[start + 1] if below else lines[start] + 1, names)
    data = [row for row in rows[start:] if not is_comment(row)] or rows[start:]
    width = usual_width(data)
    return Layout(lines[start], None, min(width, max(map(_filled_width, data))), width)


def _is_edge(comment: Row, rows: list[Row]) -> bool:
    """Whether a line such as "#tag alice" opens a table in which other labels are tags too."""
    if not rows or len(comment) != usual_width(rows) or not re.fullmatch(r"#\w+", comment[0]):
        return False
    cells = {cell for row in rows if len(row) == len(comment) for cell in row}
    return not cells.isdisjoint(comment) and any(re.fullmatch(r"#\w+", cell) for cell in cells)


def _filled_width(row: Row) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _with_header(first_line: int, names: Row) -> Layout:
    return Layout(first_line, names, _filled_width(names), len(names))


def _stands_clear(document: Document, lines: list[int], rows: list[Row], header: int) -> bool:
    """Whether what stands above a header is a title, and not data that holds the word "from"."""
    filled = sum(map(bool, rows[header]))
    alike = [row for row in rows[:header] if sum(map(bool, row)) == filled and not is_comment(row)]
    if not alike or (lines[header] > lines[header - 1] + 1 and len(alike) < 10):
        return True
    if len(alike) < 10:
        raise document.error(
            lines[header],
            "this looks like a header, but rows stand above it; delete them or leave an empty "
            "line below them, or if they are edges, add a header as the first line",
        )
    return False


def _commented_header(
    document: Document, comment: Row, rows: list[Row], is_spaced: bool
) -> Row | None:
    """SNAP, NumPy and BioGRID write the header as the last comment."""
    bare = [comment[0].lstrip("#% "), *comment[1:]]
    options = document.options
    for names in (bare, bare[1:] if not bare[0] else bare):
        if len(names) != usual_width(rows):
            continue
        if comment_names_ends(names, rows[:20], options):
            return names
        is_telling = not is_spaced and (twins(names) or any(map(names_time, names[1:])))
        if is_telling and not any(map(is_value, names)):
            return None if looks_like_header(rows[0], rows[1:], options) else names
    return None


def _counts_rows(document: Document, rows: list[Row]) -> bool:
    """LSD's file of dates opens with the number of rows."""
    if len(rows) < 2 or any(rows[0][1:]) or not any(rows[1][1:]) or document.is_workbook:
        return False
    if not re.fullmatch("[0-9]{1,9}", rows[0][0]):
        return False
    return int(rows[0][0]) == len(re.findall(rb"(?m)^[ \t]*[^\s#%,;]", document.utf8)) - 1


def _title_rows(lines: list[int], rows: list[Row]) -> int:
    """Count the rows above a table with no usual header that cannot be part of it."""
    width = usual_width(rows[::-1])
    start = next(index for index, row in enumerate(rows) if len(row) == width)
    while start < len(rows) - 1 and _is_phrase(rows[start]):
        start += 1
    is_set_apart = start > 0 and lines[start] > lines[start - 1] + 1
    if start <= _MOST_TITLE_ROWS and (is_set_apart or all(map(_is_phrase, rows[:start]))):
        return start
    return 0


def _groups_columns(document: Document, rows: list[Row]) -> bool:
    """Whether the first row has a spreadsheet's merged cells, which span the header below it."""
    if len(rows) < 3 or all(rows[0][1:]) or not all(rows[1]):
        return False
    is_telling = twins(rows[1]) or any(map(names_time, rows[1]))
    return bool(is_telling) and looks_like_header(rows[1], rows[2:], document.options)


def _is_phrase(row: Row) -> bool:
    return not any(row[1:]) and " " in row[0]


def _lacks_row_names(document: Document, names: Row, below: Sequence[Row]) -> bool:
    """R's write.table numbers its rows, in a column that it leaves out of the header."""
    if not below or any(len(row) != len(names) + 1 or not row[-1] for row in below):
        return False
    numbers = [row[0] for row in below]
    if re.match(rb'"[^\n]*\n"[0-9]+"', document.content):
        return len(set(numbers)) == len(numbers)
    return len(below) > 2 and numbers == [str(number + 1) for number in range(len(below))]
