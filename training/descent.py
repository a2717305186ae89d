"""The model's first parameters, and stochastic gradient descent from them."""

import numpy as np
from autodiff import Traced, backpropagate
from objective import N_ROWS, loss_and_gradients
from optimiser import Soap

from graphage.dating.pretrained.layers import GATHERED, N_LAYERS, WIDTH, forward

_HIDDEN, _HEAD, _TRENDS, _OUTPUTS = 64, 48, 12, 15
_BATCH, _DECAY = 8, 0.02


def initial_parameters(examples, rng):
    """Random matrices, shaped for the features that the examples have."""
    n_axis_inputs = examples[0].description.axis_features.shape[1] + WIDTH
    shapes = {
        "input.out": (_HIDDEN, WIDTH, 1.4),
        "head.sum": (WIDTH, _HEAD, 0.4),
        "head.gap": (WIDTH, _HEAD, 0.4),
        "head.hidden": (_HEAD, _HEAD, 0.7),
        "head.out": (_HEAD, _OUTPUTS, 0.15),
        "head.lean": (WIDTH, 1, 0.1),
    }
    blocks = {name: block for each in examples for name, block in each.description.blocks.items()}
    for name, block in sorted(blocks.items()):
        shapes[f"input.{name}.nodes"] = len(block.nodes), _HIDDEN, 0.7
        shapes[f"input.{name}.overall"] = len(block.overall), _HIDDEN, 0.3
        shapes[f"head.{name}.overall"] = len(block.overall), _HEAD, 0.2
        shapes[f"head.{name}.edges"] = len(block.edges), _HEAD, 0.4
        shapes[f"head.{name}.direct"] = len(block.edges), _OUTPUTS, 0.02
        if name != "counts":
            shapes[f"head.{name}.signed"] = WIDTH, _HEAD, 0.3
    for stage in [*(f"layer{layer}" for layer in range(N_LAYERS)), "head"]:
        shapes[f"{stage}.axis"] = n_axis_inputs, WIDTH, 1
        shapes[f"{stage}.axis_context"] = WIDTH, WIDTH, 0.3
        shapes[f"{stage}.gain"] = (WIDTH, 1, 0.2) if stage == "head" else (WIDTH, 2 * _TRENDS, 1)
        if stage != "head":
            shapes[f"{stage}.trend"] = WIDTH, _TRENDS, 1
            shapes[f"{stage}.spread"] = _TRENDS, _HIDDEN, 0.4
            shapes[f"{stage}.context"] = WIDTH, _HIDDEN, 0.3
            shapes[f"{stage}.bias"] = 1, _HIDDEN, 0.01
            shapes[f"{stage}.mix"] = GATHERED, _HIDDEN, 1
            shapes[f"{stage}.out"] = _HIDDEN, WIDTH, 0.4
    return {
        name: rng.normal(0, size / np.sqrt(n_in), (n_in, n_out)).astype(np.float32)
        for name, (n_in, n_out, size) in shapes.items()
    }


def gradients(parameters, description, rows, example):
    """The loss on these rows of an example, and its gradient in each matrix that was used."""
    tape = []
    traced = {name: Traced(matrix, tape) for name, matrix in parameters.items()}
    mean, sd, factors = outputs = forward(traced, description, rows)
    loss, by_output = loss_and_gradients(
        mean.value[:, 0],
        sd.value[:, 0],
        factors.value,
        example.share[rows],
        example.tie_variance[rows],
    )
    for output, gradient in zip(outputs, by_output, strict=True):
        output.receive(gradient.reshape(output.shape).astype(np.float32))
    backpropagate(tape)
    return loss, {name: each.gradient for name, each in traced.items() if each.gradient is not None}


def schedule(groups, count, rng):
    """Draw examples, each group by its size. Within a group, cheap ones are drawn more often."""
    examples, chances = [], []
    for group in groups:
        chance = np.array([example.cost**-0.5 for example in group])
        examples += group
        chances += list(len(group) * chance / chance.sum())
    return [examples[k] for k in rng.choice(len(examples), count, p=chances / np.sum(chances))]


def descend(parameters, examples, rate, rng, report):
    """Take a step for each batch of examples, and return the parameters averaged over the end.

    Ten times on the way, ``report`` is called with the step and the recent loss.
    """
    parameters = {name: matrix.copy() for name, matrix in parameters.items()}
    average = {name: matrix.copy() for name, matrix in parameters.items()}
    optimisers = {name: Soap(matrix, _DECAY) for name, matrix in parameters.items()}
    n_steps, losses, usual_size = len(examples) // _BATCH, [], 10.0
    for step in range(n_steps):
        total = {}
        for example in examples[step * _BATCH : (step + 1) * _BATCH]:
            n_edges = len(example.share)
            rows = rng.choice(n_edges, min(n_edges, N_ROWS), replace=False)
            loss, found = gradients(parameters, example.with_some_evidence(rng), rows, example)
            losses.append(loss)
            # One odd graph must not undo the rest.
            size = float(np.sqrt(sum(np.vdot(each, each) for each in found.values())))
            usual_size += 0.01 * (min(size, 3 * usual_size) - usual_size)
            scale = min(1.5 * usual_size / size, 1.0)
            for name, gradient in found.items():
                total[name] = total.get(name, 0) + scale * gradient
        now = rate * min(0.05 + 1.3 * (1 - step / n_steps), 1)
        for name, gradient in total.items():
            optimisers[name].step(gradient, now * min((step + 1) / 60, 1))
        if step % 4 == 0:
            for name, matrix in parameters.items():
                average[name] += min(60 / n_steps, 1) * (matrix - average[name])
        if (step + 1) % max(n_steps // 10, 1) == 0:
            report(step + 1, np.mean(losses))
            losses.clear()
    return average
