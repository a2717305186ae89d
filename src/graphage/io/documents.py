"""A file's contents: fetched, unpacked and decoded."""

import os
import re
import sys
import tarfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePath
from typing import IO, TYPE_CHECKING

from xopen import xopen

from graphage.errors import InputError
from graphage.forking import require_polars_threads
from graphage.io import limits
from graphage.io.destinations import PathLike, protect_input
from graphage.moments import Locate

if TYPE_CHECKING:
    import polars as pl

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_FENCE = re.compile(rb"\s*```[a-z]*(\n.*\n)```\s*", re.DOTALL)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf))([\w.-]+)""")
_CHUNK = 2**24
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_PAPERWORK = re.compile(r"(^|/)(\.[^./]|__MACOSX|readme|licen[cs]e|meta\.|ent\.)", re.IGNORECASE)


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about a file. ``graphage.read`` describes each.

    ``of_nodes`` says that the file is read for its table of nodes, and not for its edges.
    ``names_kinds`` puts a two-mode table's kinds before its labels, even if no id is of both.
    """

    source: str | int | None = None
    target: str | int | None = None
    time: str | int | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    date_format: str | None = None
    directed: bool | None = None
    ages: bool | None = None
    weight: str | int | None = None
    bipartite: bool | None = None
    groups: str | int | None = None
    of_nodes: bool = False
    names_kinds: bool = False

    @property
    def wants_times(self) -> bool:
        return self.time is not False and str(self.time) != "none"

    @property
    def wants_weights(self) -> bool:
        return self.weight is not False and str(self.weight) != "none"


class Document:
    """One input, unpacked. ``notes`` collects what the summary should say about reading it."""

    def __init__(self, path: PathLike | IO[bytes] | IO[str], options: ReadOptions) -> None:
        require_polars_threads()
        self.options = options
        self.notes: list[str] = []
        self.name, packed = _fetch(path)
        self.file_name = re.sub(r"\.(gz|bz2|xz|zst)$", "", PurePath(self.name).name.lower())
        self.is_workbook = False
        try:
            self.content = self._open_archive(self._decompress(packed))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # each decompressor has exceptions of its own
            raise InputError(
                f"{self.name} cannot be unpacked ({error}); it may be cut off, so fetch it again."
            ) from None
        if not self.content or self.content.isspace():
            raise InputError(f"{self.name} is empty; check the step that wrote it.")

    @property
    def suffix(self) -> str:
        return PurePath(self.file_name).suffix

    @cached_property
    def utf8(self) -> bytes:
        """The text as UTF-8, with line feeds as line ends, and without any Markdown fence."""
        text = self.content
        if self.options.encoding or not text.isascii() or b"\0" in text:
            text = self._recode(self.options.encoding or self._detect_encoding())
        if b"\r" in text:
            text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if (nul := text.find(b"\0")) >= 0:
            line = text.count(b"\n", 0, nul) + 1
            raise self.error(line, "there is a NUL character; remove it, or check --encoding")
        fenced = _FENCE.fullmatch(text) if b"```" in text[:20] else None
        return text if fenced is None else fenced[1]

    @cached_property
    def text(self) -> str:
        return self.utf8.decode()

    def error(self, line: int, problem: str) -> InputError:
        """An error that names the file and a line."""
        return InputError(f"{self.name}, line {line}: {problem}.")

    def error_at(self, position: int, problem: str) -> InputError:
        """An error at a position in ``text``. A tree is often one line, so it names both."""
        line, column = self.text.count("\n", 0, position), self.text.rfind("\n", 0, position)
        return InputError(f"{self.name}, line {line + 1}, column {position - column}: {problem}.")

    def choose(self, kind: str, names: Sequence[str]) -> int:
        """Return which sheet, tree or archived file to read."""
        wanted = self.options.sheet
        if len(names) == 1 and (wanted is None or kind != "sheet"):
            return 0
        if wanted is not None and (index := find_name(wanted, names)) is not None:
            return index
        problem = f"holds {len(names):,} {kind}s" if wanted is None else f"has no {kind} {wanted!r}"
        remedy = "choose one with --sheet, by number or name"
        if self.options.of_nodes:
            remedy = "save the one about the nodes as a file of its own"
        raise InputError(f"{self.name} {problem}; {remedy}: {listed(names)}.")

    def _detect_encoding(self) -> str:
        import chardet

        raw = self.content
        if declared := _XML_ENCODING.match(raw):
            return declared[1].decode()
        encoding = chardet.detect(raw, max_bytes=len(raw), include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(
                f"{self.name} is not text or any format that graphage reads; save it as CSV, "
                "or name its encoding with --encoding."
            )
        if not encoding.lower().startswith("utf"):
            self.notes.append(f"Read as {encoding}; if names look wrong, use --encoding.")
        return encoding

    def _recode(self, encoding: str) -> bytes:
        try:
            return self.content.decode(encoding).replace("\ufeff", "").encode()
        except LookupError:
            raise InputError(
                f"Unknown encoding {encoding!r}; give a name such as utf-8, utf-16 or cp1252."
            ) from None
        except UnicodeError as error:
            line = self.content.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise self.error(
                line, f"the text is not valid {encoding}; name its encoding with --encoding"
            ) from None

    def _decompress(self, packed: bytes) -> bytes:
        self._packed_size = len(packed)
        buffer = BytesIO(packed)
        with xopen(buffer, "rb", threads=0) as stream:
            return packed if stream is buffer else _drain(self.name, stream, len(packed))

    def _open_archive(self, content: bytes) -> bytes:
        if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with zipfile.ZipFile(BytesIO(content)) as archive:
                files = [entry for entry in archive.infolist() if not entry.is_dir()]
                names = [entry.filename for entry in files]
                if _WORKBOOK_PARTS & set(names):
                    size = sum(entry.file_size for entry in files)
                    limits.require_size(self.name, size, self._packed_size)
                    self.is_workbook = True
                    return content
                with archive.open(self._choose_member(names)) as member:
                    return self._decompress(_drain(self.name, member, self._packed_size))
        if content[257:263] in (b"ustar\0", b"ustar "):
            with tarfile.open(fileobj=BytesIO(content)) as tar:
                names = [entry.name for entry in tar if entry.isfile()]
                stream = tar.extractfile(self._choose_member(names))
                return _drain(self.name, stream or BytesIO(), self._packed_size)
        self.is_workbook = content.startswith(b"\xd0\xcf\x11\xe0")
        return content

    def _choose_member(self, names: list[str]) -> str:
        names = [name for name in names if not _PAPERWORK.search(name)]
        if not names:
            raise InputError(f"{self.name} holds no data file; check the step that wrote it.")
        name = names[self.choose("file", names)]
        self.name = f"{name} in {self.name}"
        self.file_name = PurePath(name).name.lower()
        self.is_workbook = self.suffix in (".xlsx", ".xls", ".ods")
        return name


def find_name(wanted: str | int, names: Sequence[str]) -> int | None:
    """Find a column or sheet by name, by name in another letter case, or by its number from 1."""
    if isinstance(wanted, str):
        if wanted in names:
            return names.index(wanted)
        folded = [name.strip().casefold() for name in names]
        if wanted.strip().casefold() in folded:
            return folded.index(wanted.strip().casefold())
    is_number = re.fullmatch(r"[0-9]{1,9}", str(wanted)) is not None
    return int(wanted) - 1 if is_number and 1 <= int(wanted) <= len(names) else None


def shown(value: object) -> str:
    """Quote a user's text for a message, cut short if it is long."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Sequence[object], most: int = 8) -> str:
    """Quote the first few of a user's values."""
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(shown, values[:most])) + rest


def refuse_cells(wrong: "pl.Series", cells: "pl.Series", locate: Locate, problem: str) -> None:
    """Raise an InputError that quotes the first wrong cell, if there is one."""
    if wrong.any():
        row = wrong.arg_true()[0]
        raise InputError(f"{locate(row)}: {shown(cells[row])} {problem}.")


def _fetch(path: PathLike | IO[bytes] | IO[str]) -> tuple[str, bytes]:
    if not isinstance(path, str | os.PathLike):
        if not hasattr(path, "read"):
            raise InputError(
                f"Expected a path, a file, a frame or a graph, not {type(path).__name__}."
            )
        content = path.read()
        name = str(getattr(path, "name", "the input"))
        if isinstance(getattr(path, "name", None), str):
            protect_input(Path(name))
        return name, content.encode() if isinstance(content, str) else content
    name = os.fspath(path)
    if name == "-":
        return "standard input", _drain("standard input", sys.stdin.buffer)
    try:
        with Path(name).expanduser().open("rb") as stream:
            protect_input(Path(name).expanduser())
            size = os.fstat(stream.fileno()).st_size
            limits.require_size(name, size)
            return name, stream.read() if size else _drain(name, stream)
    except FileNotFoundError:
        remedy = "download it first" if ":/" in name[2:] else "check its name and folder"
        raise InputError(f"The file {name} does not exist; {remedy}.") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder; give the name of a file in it.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"Cannot read {shown(name)}: {cause}.") from None


def _drain(name: str, stream: IO[bytes], packed_size: int | None = None) -> bytes:
    content = BytesIO()
    while chunk := stream.read(_CHUNK):
        limits.require_size(name, content.tell() + len(chunk), packed_size)
        content.write(chunk)
    return content.getvalue()
