"""Set-up for tests and doctests."""

import hashlib
import os
from pathlib import Path

import pytest
from hypothesis import settings

PROJECT = Path(__file__).parent

# A cached kernel keeps the old code of kernels that it calls in other files, so each version of
# the kernel sources gets a cache of its own.
_sources = (path.read_bytes() for path in sorted((PROJECT / "src").rglob("*.py")))
_digest = hashlib.sha256(b"".join(text for text in _sources if b"numba" in text)).hexdigest()
os.environ.setdefault("NUMBA_CACHE_DIR", str(PROJECT / ".numba_cache" / _digest[:16]))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real networks beside the project; tests that need it skip without it."""
    folder = PROJECT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the shared data folder is absent")
    return folder
