"""The trained model: its parameters, its calibration, and the file that holds them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphage.arrays import Floats
from graphage.dating.pretrained.layers import Parameters

SHIPPED = Path(__file__).with_name("model.npz")

_in_use = [SHIPPED]


class Known(IntEnum):
    """The most that a forecast rests on. Each kind misleads it to a different degree."""

    SHAPE = 0
    COUNTS = 1
    ROOT = 2
    DIRECTION = 3
    DATES = 4


class Calibration(NamedTuple):
    """What was measured on families of networks that were left out of training.

    ``variance`` holds the weights of the model's variance and of an ignorant one, and ``low`` and
    ``high`` those of ``Promise.terms``. Each has a row for each kind of ``Known``.
    """

    variance: Floats
    low: Floats
    high: Floats


class Model(NamedTuple):
    """Matrices by name, for each graph network and each perceptron, and the calibration.

    The perceptrons are the ``locator``, and a refiner each for dates from the ``whole`` history
    and from a ``part`` of it.
    """

    members: list[Parameters]
    perceptrons: dict[str, Parameters]
    calibration: Calibration

    def save(self, path: Path) -> None:
        """Write plain arrays, the parameters in half precision."""
        parts = {f"member{number}": each for number, each in enumerate(self.members)}
        arrays: dict[str, Any] = {
            f"{part}:{name}": matrix.astype(np.float16)
            for part, parameters in (parts | self.perceptrons).items()
            for name, matrix in parameters.items()
        }
        arrays |= {f"calibration:{name}": m for name, m in self.calibration._asdict().items()}
        np.savez_compressed(path, **arrays)


@cache
def load(path: Path) -> Model:
    """Read what ``Model.save`` wrote."""
    parts: dict[str, dict[str, Floats]] = defaultdict(dict)
    with np.load(path) as file:
        for key in file:
            part, name = key.split(":")
            parts[part][name] = file[key].astype(np.float32)
    calibration = Calibration(**parts.pop("calibration"))
    members: list[Parameters] = [parts.pop(part) for part in list(parts) if "member" in part]
    return Model(members, dict(parts), calibration)


def current() -> Model:
    """The shipped model, unless ``using`` has chosen another."""
    return load(_in_use[-1])


@contextmanager
def using(path: Path) -> Iterator[None]:
    """Date with another model in this process, such as one that never saw a network's family."""
    _in_use.append(Path(path))
    try:
        yield
    finally:
        _in_use.pop()
