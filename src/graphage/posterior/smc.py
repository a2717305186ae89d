"""The sequential Monte Carlo sampler of Young et al. (2019), with its four proposals.

Particles grow a history an edge at a time, and are weighted by the model's chance of each step
over the proposal's. The sampler is exact in the limit of many particles, but the number that it
needs grows exponentially with the edges, so every run says whether it has degenerated.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from graphage import progress
from graphage.arrays import Flags, Floats, Ints
from graphage.errors import InputError, require_choice, require_count
from graphage.models.kernel import kernel_table
from graphage.posterior.smc_classes import Control, Sorted
from graphage.posterior.smc_particles import Incidence, Snowball
from graphage.structure.components import components, degrees

PROPOSALS = ("snowball", "truncated", "biased", "controlled")
RESAMPLING = ("auto", "none", "adaptive", "always")
MAX_EDGES = 20_000
MAX_BYTES = 2**30
FEWEST_LINEAGES = 30


@dataclass(frozen=True)
class SmcOptions:
    """How to run the paper's sampler.

    Attributes
    ----------
    particles
        By default 10,000, or fewer on more than 2,000 edges.
    proposal
        ``"snowball"``: any edge that touches the history so far. ``"truncated"``: those edges by
        the model's own chances. ``"biased"``: snowball from a first edge between high degrees.
        ``"controlled"``: biased, and steered towards the final b and degree variance.
    resampling
        ``"none"``, ``"adaptive"`` (when the ESS falls below half the particles) or ``"always"``.
        ``"auto"`` is the paper's choice: adaptive on a tree with gamma below 1, else none.
    initial_bias
        The paper's alpha. By default 5 for the biased and controlled proposals, else 0.
    b_control, variance_control
        The paper's beta and mu, for the controlled proposal. By default the paper's choices at
        1,000 edges, scaled in proportion to the edges.
    uniform_share
        The share of biased or controlled choices that are made uniformly instead. It bounds the
        weights, so that no history is out of reach; 0 gives the paper's proposals as printed.
    """

    particles: int | None = None
    proposal: str = "snowball"
    resampling: str = "auto"
    initial_bias: float | None = None
    b_control: float | None = None
    variance_control: float | None = None
    uniform_share: float = 0.1

    def __post_init__(self) -> None:
        require_choice("proposal", self.proposal, PROPOSALS)
        require_choice("resampling", self.resampling, RESAMPLING)
        if self.particles is not None:
            require_count("particles", self.particles)
        limits = {"initial_bias": 1e9, "b_control": 1e9, "variance_control": 1e9}
        for name, limit in (limits | {"uniform_share": 1}).items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= limit):
                raise InputError(f"{name} must be a number from 0 to {limit:,.0f}, not {value!r}.")
        if self.proposal != "controlled" and (self.b_control or self.variance_control):
            raise InputError("b_control and variance_control need proposal='controlled'.")


@dataclass(frozen=True, eq=False, repr=False)
class SmcRun:
    """Weighted histories, and how the particles fared.

    Attributes
    ----------
    ranks
        (particles, edges): each edge's rank in each history.
    log_weights
        Their mean, once exponentiated, estimates the total probability of the graph's histories.
    ess, distinct_roots
        At each step: the effective sample size before any resampling (Eq. 30), and the number
        of different first edges after it.
    lineages
        The effective number of independent histories. Copies made by resampling count as one,
        which the ESS does not see.
    resampling
        The level that ran.
    """

    ranks: Ints
    log_weights: Floats
    ess: Floats
    distinct_roots: Ints
    lineages: float
    resampling: str

    @property
    def degenerate(self) -> bool:
        """Whether too few histories carry the weight for their spread to mean anything."""
        return self.lineages < FEWEST_LINEAGES

    @property
    def weights(self) -> Floats:
        """The weights, summing to 1."""
        return _normalise(self.log_weights)[0]

    @property
    def mean(self) -> Floats:
        """Each edge's weighted mean rank, before equivalent edges are pooled."""
        return np.einsum("p,pe->e", self.weights, self.ranks)

    @property
    def variance(self) -> Floats:
        """The weighted variance of each edge's rank."""
        squares = np.einsum("p,pe,pe->e", self.weights, self.ranks, self.ranks)
        return np.maximum(squares - self.mean**2, 0)

    @property
    def first_edge_probability(self) -> Floats:
        """Each edge's chance of being the oldest."""
        first_edges = self.ranks.argmin(axis=1)
        return np.bincount(first_edges, self.weights, self.ranks.shape[1]).astype(float)

    def draw(self, n: int, rng: np.random.Generator) -> Ints:
        """Return ``n`` rows of ranks, drawn by weight."""
        return self.ranks[rng.choice(len(self.ranks), n, p=self.weights)]


def sample_smc(
    edges: Ints,
    gamma: float,
    rng: np.random.Generator,
    options: SmcOptions | None = None,
    *,
    root: int | None = None,
    b: float | None = None,
) -> SmcRun:
    """Sample the histories of a connected multigraph; nodes without edges are passed over.

    A known ``root`` is an end of the first edge. ``b`` is the graph's own by default; it steers
    the truncated proposal and the resampling, but drops out of the posterior.

    >>> path = np.array([[0, 1], [1, 2], [2, 3]])
    >>> sample_smc(path, 1.0, np.random.default_rng(0), root=0).mean.round(6).tolist()
    [0.0, 1.0, 2.0]
    """
    options = options or SmcOptions()
    n_edges = len(edges)
    if n_edges > MAX_EDGES:
        raise InputError(
            f"method='smc' takes at most {MAX_EDGES:,} edges, and degenerates long before that; "
            f"this network has {n_edges:,}. Use method='auto'."
        )
    nodes, ends = np.unique(edges, return_inverse=True)
    graph = Incidence.of(ends.reshape(-1, 2), len(nodes))
    n_pieces = components(graph.edges, len(nodes))[1]
    if n_pieces > 1:
        raise InputError(
            f"method='smc' grows one connected network, but this one has {n_pieces:,} components; "
            "keep the largest, or use method='auto'."
        )
    may_be_first = (edges[:, 0] != edges[:, 1]) | (len(nodes) == 1)
    if root is not None:
        may_be_first &= (edges == root).any(axis=1)
        if not may_be_first.any():
            raise InputError("The root has no edges; name a node that has one.")
    resampling = options.resampling
    if resampling == "auto":
        resampling = "adaptive" if len(nodes) > n_edges and gamma < 1 else "none"
    particles = _make_particles(graph, gamma, b, options)
    first_chance = _first_edge_chances(graph, may_be_first, options)
    return _run(particles, first_chance, resampling, rng)


def _run(
    particles: Snowball, first_chance: Floats, resampling: str, rng: np.random.Generator
) -> SmcRun:
    n_particles, n_edges = particles.order.shape
    threshold = {"none": 0, "adaptive": n_particles / 2, "always": math.inf}[resampling]
    first_edges = rng.choice(n_edges, n_particles, p=first_chance)
    particles.begin(first_edges)
    log_weights = -np.log(first_chance[first_edges])
    ancestor = np.arange(n_particles)
    ess, distinct_roots = np.empty(n_edges), np.full(n_edges, len(np.unique(first_edges)))
    with progress.job("Growing particles") as update:
        for step in range(n_edges):
            if step > 0:
                proposed = particles.propose(step, rng.random(n_particles))
                with np.errstate(divide="ignore"):  # an extreme gamma can round a chance to 0
                    log_weights += np.log(particles.join(step) / proposed)
            weights, log_mean = _normalise(log_weights)
            ess[step] = 1 / np.square(weights).sum()
            if ess[step] < threshold and step < n_edges - 1:
                dead, parents = _resample(weights, rng)
                particles.overwrite(dead, parents)
                ancestor[dead] = ancestor[parents]
                log_weights[:] = log_mean
                distinct_roots[step:] = np.count_nonzero(np.bincount(first_edges[ancestor]))
            update(step / n_edges)
    ranks = np.empty_like(particles.order)
    np.put_along_axis(ranks, particles.order, np.arange(n_edges, dtype=np.int32), axis=1)
    lineages = float(1 / np.square(np.bincount(ancestor, weights)).sum())
    return SmcRun(ranks, log_weights, ess, distinct_roots, lineages, resampling)


def _normalise(log_weights: Floats) -> tuple[Floats, float]:
    """Return weights that sum to 1, and the log of their mean before scaling."""
    top = log_weights.max()
    weights = np.exp(log_weights - top)
    total = weights.sum()
    return weights / total, float(top + math.log(total / len(weights)))


def _resample(weights: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Resample on an even grid, and return the particles that die and those copied over them."""
    reach = np.cumsum(weights)
    passed = np.floor(reach / reach[-1] * len(weights) + rng.random()).astype(np.int64)
    offspring = np.diff(passed.clip(max=len(weights)), prepend=0)
    parents = np.repeat(np.arange(len(weights)), np.maximum(offspring - 1, 0))
    return np.flatnonzero(offspring == 0), parents


def _make_particles(
    graph: Incidence, gamma: float, b: float | None, options: SmcOptions
) -> Snowball:
    n_edges, n_nodes = len(graph.edges), len(graph.offset) - 1
    degree = degrees(graph.edges, n_nodes)
    own_b = max(n_nodes - 2, 0) / max(n_edges - 1, 1)
    b = own_b if b is None else float(b)
    if b != own_b and not 0 < b < 1:
        raise InputError(f"This network cannot grow with b = {b:g}; its own b is {own_b:.3g}.")
    is_sorted = options.proposal in ("truncated", "controlled")
    # Four bytes a cell: order, ranks, degrees and some scalars, then the tables of classes.
    cells = 2 * n_edges + n_nodes + 32 + is_sorted * (2 * n_edges + 4 * int(degree.max()))
    n_particles = int(options.particles or min(10_000, 20_000_000 // n_edges))
    if 4 * cells * n_particles > MAX_BYTES:
        raise InputError(
            f"{n_particles:,} particles of {n_edges:,} edges need more than the sampler's 1 GiB; "
            f"use at most {MAX_BYTES // (4 * cells):,}, or method='auto'."
        )
    weight = kernel_table(np.arange(degree.max() + 1), gamma)
    if not is_sorted:
        return Snowball(graph, weight, b, n_particles)
    if options.proposal == "truncated":
        return Sorted(graph, weight, b, n_particles, None)
    steer_variance = n_nodes > n_edges and gamma < 1
    control = Control(
        _or_default(options.b_control, 2 * n_edges),
        own_b,
        _or_default(options.variance_control, steer_variance * n_edges / 1000),
        float(degree.var()),
        float(options.uniform_share),
    )
    return Sorted(graph, weight, b, n_particles, control)


def _first_edge_chances(graph: Incidence, may_be_first: Flags, options: SmcOptions) -> Floats:
    """Eq. 26: favour a first edge by the product of its ends' degrees."""
    bias = _or_default(options.initial_bias, 5 * (options.proposal in ("biased", "controlled")))
    log_degree = np.log(degrees(graph.edges, len(graph.offset) - 1))
    favour = np.where(may_be_first, bias * log_degree[graph.edges].sum(axis=1), -np.inf)
    share = options.uniform_share
    return (1 - share) * _normalise(favour)[0] + share * may_be_first / may_be_first.sum()


def _or_default(value: float | None, default: float) -> float:
    return float(default if value is None else value)
