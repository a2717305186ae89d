import importlib
from pathlib import Path

import numpy as np
import pytest

from graphage.dating.pretrained import model


@pytest.fixture
def training(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "training")
    return importlib.import_module


def test_gradients_agree_with_finite_differences(training):
    rng = np.random.default_rng(0)
    ends = rng.integers(60, size=(300, 2))
    events = training("corpus").Events(np.vstack([ends, ends[:40]]), np.arange(340.0))
    examples, gradients = training("examples"), training("descent").gradients
    example = examples.described(examples.snapshot(events, 0, rng), rng)
    parameters = training("descent").initial_parameters([example], rng)
    shipped = model.current().members[0]
    assert {n: m.shape for n, m in parameters.items()} == {n: m.shape for n, m in shipped.items()}
    arguments = example.description, np.arange(200), example
    for name, gradient in list(gradients(parameters, *arguments)[1].items())[::5]:
        size = np.linalg.norm(gradient)
        step = 0.005 * gradient / size
        down, up = (
            gradients(parameters | {name: parameters[name] + way * step}, *arguments)[0]
            for way in (-1, 1)
        )
        assert (up - down) / 0.01 == pytest.approx(size, rel=0.1, abs=2e-4), name


def test_no_family_is_split_between_folds(training, shared):
    index = training("corpus").read_index(shared / "data")
    placed = {(entry["family"], entry["fold"]) for entry in index.values()}
    assert len(placed) == len(dict(placed))
