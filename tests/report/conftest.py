from pathlib import Path

import matplotlib
import pytest

import graphage

matplotlib.use("agg")

EXAMPLES = Path(__file__).parents[2] / "examples"
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</script><b>x</b><!--",
    "=HYPERLINK(A1)",
    r"$\frac{1}{$ and $5",
    "$x^2$",
    "{{ 7 * 7 }}&amp;\"'",
    "武汉 bell\x07",
]


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def tree():
    grown = graphage.simulate(graphage.Attachment(1, 1), edges=300, seed=4)
    return graphage.date(grown.edges, gamma=1)


@pytest.fixture(scope="session")
def rejected():
    """No growth by attachment leaves so long a path."""
    return graphage.date([(node, node + 1) for node in range(200)], gamma=1)


@pytest.fixture(scope="session")
def hostile():
    """A tree whose oldest nodes have labels that other programs would run or typeset."""
    hub, *others = HOSTILE
    edges = [(hub, label) for label in others]
    edges += [(label, f"leaf {index}") for index, label in enumerate(others)]
    return graphage.date(edges, gamma=1, check=False)


@pytest.fixture(scope="session")
def hostile_labels():
    """The same labels as a page shows them."""
    return [label.replace("\x07", r"\x07") for label in HOSTILE]


@pytest.fixture(scope="session")
def large():
    grown = graphage.simulate(graphage.Attachment(1, 1), edges=60_000, seed=5)
    return graphage.date(grown.edges, gamma=1, check=False)


@pytest.fixture(scope="session")
def messages():
    return graphage.read(EXAMPLES / "messages.csv", directed=True)
