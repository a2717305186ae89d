"""Compiled kernels are never stale, and no state of their cache stops a run."""

import gc
import os
import sys
from pathlib import Path

import numba
import pytest

from graphage import kernel_cache

PACKAGE = Path(kernel_cache.__file__).parent


def increment(number):
    return number + 1


# One of our modules, and a real one: numba imports it to load the kernel.
increment.__module__ = kernel_cache.__name__


def compile_and_run():
    """Return how often the cache served a new copy of the kernel, as in a new process."""
    gc.collect()  # or numba may borrow what it needs from the last copy
    kernel = numba.njit(cache=True)(increment)
    assert kernel(1) == 2
    return sum(kernel.stats.cache_hits.values())


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    numba.core.config.reload_config()
    monkeypatch.setattr(kernel_cache, "user_cache_dir", lambda *_: str(tmp_path / "home"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    kernel_cache.folder.cache_clear()
    yield
    monkeypatch.undo()
    numba.core.config.reload_config()
    kernel_cache.folder.cache_clear()


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_replaced(tmp_path, suffix):
    assert [compile_and_run(), compile_and_run()] == [0, 1]
    (file,) = (tmp_path / "home").rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:20])
    assert [compile_and_run(), compile_and_run()] == [0, 1]


def test_other_sources_compile_afresh_and_old_versions_go(tmp_path, monkeypatch):
    for version in range(9):
        monkeypatch.setattr(kernel_cache, "sources_hash", lambda _, name=f"{version:016}": name)
        kernel_cache.folder.cache_clear()
        assert version > 1 or compile_and_run() == 0
        os.utime(kernel_cache.folder(), (version, version))
    assert sorted(int(path.name) for path in tmp_path.glob("home/kernels/*")) == [3, 4, 5, 6, 7, 8]


def test_the_hash_follows_kernels_and_their_constants_and_nothing_else(tmp_path):
    texts = {
        "caller.py": "import numba\nfrom graphage.sizes import WIDTH\n",
        "callee.py": "import numba\n",
        "sizes.py": "WIDTH = 8\n",
        "words.py": "",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    changes = []
    for name, text in texts.items():
        before = kernel_cache.sources_hash(tmp_path)
        (tmp_path / name).write_text(text + "# new\n")
        changes.append(kernel_cache.sources_hash(tmp_path) != before)
    assert changes == [True, True, True, False]


@pytest.mark.skipif(sys.platform == "win32", reason="its temporary folder is already private")
def test_without_a_home_a_private_temporary_folder_serves_or_else_none(tmp_path):
    (tmp_path / "home").touch()
    private = tmp_path / f"graphage-{os.getuid()}"
    private.symlink_to(tmp_path)
    assert [compile_and_run(), compile_and_run(), kernel_cache.folder()] == [0, 0, None]
    private.unlink()
    kernel_cache.folder.cache_clear()
    assert [compile_and_run(), compile_and_run()] == [0, 1]
    assert (kernel_cache.folder().parent, private.stat().st_mode & 0o777) == (private, 0o700)


def test_a_folder_that_the_user_names_holds_each_version_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "chosen"))
    numba.core.config.reload_config()
    ours = numba.njit(cache=True)(increment)
    version = tmp_path / "chosen" / "graphage" / kernel_cache.sources_hash(PACKAGE)
    assert Path(ours.stats.cache_path).parent == version


def test_the_cache_is_set_up_before_any_kernel_is_defined():
    for path in PACKAGE.rglob("*.py"):
        if "cache=True" in path.read_text(encoding="utf-8"):
            first = [
                path,
                *(PACKAGE / up / "__init__.py" for up in path.relative_to(PACKAGE).parents),
            ]
            texts = (file.read_text(encoding="utf-8") for file in first)
            assert any("import graphage.kernel_cache" in text for text in texts), path
