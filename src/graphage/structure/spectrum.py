"""The smoothest functions on a graph. Time is often close to a mix of a few of them."""

from collections.abc import Callable
from inspect import signature
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphage import parallel
from graphage.arrays import Floats
from graphage.structure.graph import Graph
from graphage.structure.ranks import mean_ranks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LARGEST_DENSE = 150  # nodes
_AT_ONCE = 120_000  # entries of the matrix
_LEAST_EIGENVALUE = 0.01  # below this, neighbours are no more alike than strangers


class Spectrum(NamedTuple):
    """``axes`` has a column for each eigenvector after the first, with an arbitrary sign.

    The columns have mean 0 and are orthonormal under the nodes' ``weight``; those that the graph
    is too small or too dense to have are zero. ``centrality`` is the first eigenvector.
    ``concentration`` is near 1 for an eigenvector spread over all nodes, and large for a local one.
    """

    axes: Floats
    weight: Floats
    eigenvalues: Floats
    concentration: Floats
    centrality: Floats


def neighbour_means(graph: Graph) -> "csr_array":
    """The sparse matrix that takes values on the nodes to each one's neighbours' mean."""
    from scipy.sparse import csr_array

    offset, neighbour, _ = graph.adjacency
    weight = np.repeat(1 / graph.degree.astype(np.float32), graph.degree)
    return csr_array((weight, neighbour, offset), (graph.n_nodes, graph.n_nodes))


def spectrum(graph: Graph, n_axes: int, rng: np.random.Generator) -> Spectrum:
    """Find the leading eigenvectors of the regularised normalised adjacency matrix.

    Each is divided by the first, which takes the degrees out of it, and replaced by its ranks,
    so that one which is large on a few nodes still orders the rest.
    """
    degree, around = graph.degree.astype(np.float32), neighbour_means(graph)
    scale = (degree + degree.mean() / 2) ** -0.5
    normalised = around.copy()
    normalised.data = np.repeat(scale, graph.degree) * scale[around.indices]
    merge = _merging_leaves(graph)
    values, vectors = _leading_eigenvectors(merge.T.tocsr() @ normalised @ merge, n_axes + 1, rng)
    centrality = around @ (np.abs(merge @ vectors[:, 0]) * scale)
    centrality += 1e-7 * centrality.max()
    weight = np.sqrt(degree) / np.sqrt(degree).sum()
    axes = np.zeros((n_axes, graph.n_nodes), np.float32)
    eigenvalues, concentration = np.zeros(n_axes), np.ones(n_axes)

    def fill(axis: int) -> None:
        vector = merge @ vectors[:, axis + 1]
        axes[axis] = mean_ranks(around @ (vector * scale) / centrality) / graph.n_nodes
        eigenvalues[axis] = values[axis + 1]
        concentration[axis] = graph.n_nodes * np.square(np.square(vector)).sum()

    n_found = np.count_nonzero(values[1:] > _LEAST_EIGENVALUE)
    parallel.on_threads(fill, range(n_found), quick=graph.n_nodes < 5000)
    axes -= (axes @ weight)[:, None]
    root = np.linalg.cholesky((axes * weight) @ axes.T + 1e-4 * np.eye(n_axes))
    axes = axes.T @ np.linalg.inv(root).T.astype(np.float32)
    return Spectrum(axes, weight, eigenvalues, concentration, centrality)


def _merging_leaves(graph: Graph) -> "csr_array":
    """Orthonormal columns that span the functions which are equal on the leaves of each node.

    The leading eigenvectors are among those, and most nodes of many large networks are leaves.
    """
    from scipy.sparse import csr_array

    offset, neighbour, _ = graph.adjacency
    node = np.arange(graph.n_nodes + 1, dtype=np.int32)
    kind = np.where(graph.degree == 1, graph.n_nodes + neighbour[offset[:-1]], node[:-1])
    size = np.bincount(kind)
    column = np.cumsum(size > 0, dtype=np.int32)[kind] - 1
    return csr_array((size[kind].astype(np.float32) ** -0.5, column, node))


def _leading_eigenvectors(
    matrix: "csr_array", count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    from scipy.sparse.linalg import LinearOperator, eigsh

    if matrix.shape[0] <= _LARGEST_DENSE:
        values, vectors = np.linalg.eigh(matrix.toarray())
    else:
        # Before SciPy 1.17, only the starting vector can be seeded.
        takes_rng = "rng" in signature(eigsh).parameters
        seed = {"rng": rng} if takes_rng else {"v0": rng.uniform(-1, 1, matrix.shape[0])}
        # Given the matrix itself, SciPy spends longer on checking each product than on a small one.
        product = LinearOperator(matrix.shape, _product_by(matrix), dtype=matrix.dtype)
        values, vectors = eigsh(product, count, which="LA", tol=1e-2, ncv=2 * count + 6, **seed)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _product_by(matrix: "csr_array") -> Callable[[Floats], Floats]:
    """Multiply a vector, with the rows of a large matrix shared among the cores."""
    if matrix.nnz <= _AT_ONCE:
        return matrix.__matmul__
    entries = np.linspace(0, matrix.nnz, 2 + matrix.nnz // _AT_ONCE)[1:-1]
    starts = [0, *np.searchsorted(matrix.indptr, entries), matrix.shape[0]]
    bands = [matrix[first:stop] for first, stop in pairwise(starts)]
    return lambda vector: np.concatenate(parallel.on_threads(lambda band: band @ vector, bands))
