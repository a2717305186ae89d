"""Where compiled kernels are kept. Each package that holds kernels imports this first.

numba's own cache notices a change only in a kernel's own file, fails where it can write nowhere,
and fails on a damaged file. Other packages' functions keep that cache; ours get the one below.
"""

import hashlib
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, config, dispatcher
from numba.core.runtime.nrt import rtsys
from numba.misc.appdirs import user_cache_dir

_PACKAGE = Path(__file__).parent
_VERSIONS_KEPT = 6
_IMPORT_OF_CONSTANTS = re.compile(rb"from graphage\.([\w.]+) import (?:\([^)]*|.*)\b[A-Z_]{2,}\b")


@cache
def folder() -> Path | None:
    """Return the folder of compiled kernels, or None if nothing can be written anywhere."""
    version = sources_hash(_PACKAGE)
    for place in _places():
        with suppress(OSError):
            (place / version).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=place / version).close()
            (place / version).touch()
            _discard_old_versions(place)
            return place / version
    return None


def sources_hash(package: Path) -> str:
    """Hash the files that hold kernels, and those whose constants get compiled into them."""
    sources = {path: path.read_bytes() for path in package.rglob("*.py")}
    chosen = {path for path, text in sources.items() if b"numba" in text}
    for path in list(chosen):
        for module in _IMPORT_OF_CONSTANTS.findall(sources[path]):
            chosen.add(package / f"{module.decode().replace('.', '/')}.py")
    texts = [sources.get(path, b"") for path in sorted(chosen)]
    return hashlib.sha256(b"\0".join([numba.__version__.encode(), *texts])).hexdigest()[:16]


def _places() -> Iterator[Path]:
    """The folder that the user chose, the user's cache, then a temporary one that is ours alone."""
    if chosen := config.CACHE_DIR:  # type: ignore[attr-defined]
        yield Path(chosen, "graphage")
    if (usual := Path(user_cache_dir("graphage", False))).is_absolute():  # else there is no home
        yield usual / "kernels"
    with suppress(OSError):
        if sys.platform == "win32":
            yield Path(tempfile.gettempdir(), "graphage")
            return
        private = Path(tempfile.gettempdir(), f"graphage-{os.getuid()}")
        private.mkdir(0o700, exist_ok=True)
        status = private.lstat()
        if status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode):
            private.chmod(0o700)
            yield private


def _discard_old_versions(place: Path) -> None:
    with suppress(OSError):
        versions = sorted(place.glob("[0-9a-f]" * 16), key=lambda path: -path.stat().st_mtime)
        for old in versions[_VERSIONS_KEPT:]:
            shutil.rmtree(old, ignore_errors=True)


class _Locator(caching._CacheLocator):
    """Puts a kernel in the folder named for this version of the sources."""

    def __init__(self, function: Any, version: Path) -> None:
        self._function, self._version = function, version
        self._py_file = function.__code__.co_filename  # for numba's warnings

    def get_cache_path(self) -> str:
        return str(self._version / self._function.__module__.rpartition(".")[0])

    def get_source_stamp(self) -> str:
        return self._version.name

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)

    @classmethod
    def from_function(cls, function: Any, _: str) -> Any:
        version = folder()
        return None if version is None else cls(function, version)


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator, *caching.CompileResultCacheImpl._locator_classes]  # noqa: RUF012


class _KernelCache(caching.FunctionCache):
    """A cache whose faults cost a compilation, and never the result."""

    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba would first import its whole compiler, a tenth of a short command.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(signature, compiled)


def _cache_for(function: Any) -> Any:
    if not str(function.__module__).startswith("graphage."):
        return caching.FunctionCache(function)
    if folder() is not None:
        with suppress(RuntimeError):  # numba found no place that it can write to
            return _KernelCache(function)
    return caching.NullCache()


dispatcher.FunctionCache = _cache_for  # type: ignore[attr-defined]
