import numpy as np
import pytest

from graphage.structure.graph import Graph
from graphage.structure.spectrum import spectrum


@pytest.mark.parametrize("entries_at_once", [300, 10_000])
def test_eigenvalues_agree_with_a_dense_solver_despite_twin_leaves(monkeypatch, entries_at_once):
    monkeypatch.setattr("graphage.structure.spectrum._AT_ONCE", entries_at_once)
    rng = np.random.default_rng(0)
    core = np.unique(np.sort(rng.integers(200, size=(700, 2))), axis=0)
    leaves = np.column_stack([rng.integers(40, size=150), np.arange(200, 350)])
    graph = Graph.of(np.vstack([core, leaves]))
    matrix = np.zeros((graph.n_nodes,) * 2)
    np.add.at(matrix, tuple(graph.edges.T), 1)
    scale = (graph.degree + graph.degree.mean() / 2) ** -0.5
    plain = np.linalg.eigvalsh((matrix + matrix.T) * scale * scale[:, None])[::-1]
    assert np.allclose(spectrum(graph, 8, rng).eigenvalues, plain[1:9], atol=0.005)


def test_the_first_axis_of_a_band_runs_along_it():
    node = np.arange(100)
    graph = Graph.of(np.vstack([np.column_stack([node[:-k], node[k:]]) for k in range(1, 6)]))
    found = spectrum(graph, 4, np.random.default_rng(0))
    assert abs(np.corrcoef(found.axes[:, 0], node)[0, 1]) > 0.99
    assert np.allclose(found.axes.T * found.weight @ found.axes, np.eye(4), atol=0.02)
