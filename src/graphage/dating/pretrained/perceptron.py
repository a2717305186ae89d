"""A perceptron with two hidden layers, in operations that training can record."""

from typing import NamedTuple

import numpy as np

from graphage.arrays import Floats
from graphage.dating.pretrained.layers import Parameters

N_FIRST, N_SECOND = 96, 32  # hidden units


class Activations(NamedTuple):
    """Each has a row for each case."""

    first: Floats
    second: Floats
    outputs: Floats


def perceptron(parameters: Parameters, inputs: Floats, context: Floats) -> Activations:
    """``context`` has a row for each case, or one for all. It includes a constant."""
    first = np.maximum(inputs @ parameters["first"] + context @ parameters["context"], 0)
    second = np.maximum(first @ parameters["second"], 0)
    return Activations(first, second, second @ parameters["out"] + inputs @ parameters["direct"])
