import pytest

import graphage


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes exactly as given, and return the path."""

    def save(content, name="network.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """Read text or bytes as a file."""
    return lambda content, name="network.txt", **options: graphage.read(
        saved(content, name), **options
    )
