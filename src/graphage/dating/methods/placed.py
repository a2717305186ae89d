"""Known dates joined to an answer that was found without them."""

from dataclasses import dataclass, replace

import numpy as np

from graphage.arrays import Floats
from graphage.dating.certainty import Basis, Certainty
from graphage.dating.dates import by_model, signs
from graphage.dating.dates.known import KnownDates
from graphage.dating.dates.nodes import NodeScale, locate_nodes
from graphage.dating.dates.timeline import Timeline
from graphage.dating.dates.window import Candidates, Part, Window
from graphage.dating.dates.within import kept_within, order_within
from graphage.dating.evidence import Evidence
from graphage.dating.learning import locator
from graphage.dating.learning.features import GraphFeatures
from graphage.dating.learning.refiner import FEWEST_DATES, given_part
from graphage.dating.methods import METHODS
from graphage.dating.pretrained.forecast import Forecast
from graphage.dating.result import Dating
from graphage.fitting.checks.attachment import ModelCheck
from graphage.lazy import cached_property
from graphage.posterior.base import Posterior
from graphage.posterior.beta import Shares
from graphage.posterior.placed import DatedRanks, PlacedPosterior
from graphage.structure.lineage import Lineage
from graphage.structure.ranks import correlation, mean_ranks

_NO_SAMPLE = "The dates are not a random sample, so they cannot show how well the rest are dated."
_PART = (
    "They seem to come from {} of the history, so the times of edges outside it are extrapolated, "
    "with wide or open intervals.{}"
)
_MAY_BE_PART = (
    "The dates were taken for a sample of the whole history. They may be of one part of it, so "
    "the intervals in time are wide; if you know, say so with dated_part (--dated-part)."
)
_NAME_THE_PART = " If you know which part it is, say so with dated_part (--dated-part)."
_NARROW_MISS = 1e-5  # hardly any of a model's own graphs have a smaller p-value
_FEWEST_TO_TELL = 500  # edges; smaller real networks often miss as narrowly
_KEPT = 0.85


@dataclass(frozen=True, eq=False)
class Placement:
    """The evidence, with the ``prior``: a dating that has not seen its dates."""

    evidence: Evidence
    prior: Dating
    rng: np.random.Generator
    may_be_whole: bool = True
    places: Floats | None = None  # the rank of each dated edge in turn, if they do not fall evenly

    @property
    def dates(self) -> KnownDates:
        assert self.evidence.dates is not None
        return self.evidence.dates

    @cached_property
    def shares(self) -> Shares:
        return self.prior.posterior.edges.as_shares()

    @property
    def forecast(self) -> Forecast:
        """The prior's own, or else the pretrained model's."""
        return self.prior.forecast or self.evidence.pretrained.forecast

    @cached_property
    def features(self) -> GraphFeatures:
        """What the refiner and the learner may know of each edge, besides dates."""
        prior, estimates = self.prior, []
        if prior.forecast is None:
            estimates.append(self.shares.mean)
        if (lineage := Lineage.of_rooted(prior.posterior.graph)) is not None:
            depth = lineage.sum_from_top(np.ones(self.dates.graph.n_edges))
            estimates += [mean_ranks(depth), -np.log(lineage.size)]
        return self.evidence.pretrained.features(
            self.forecast, self.evidence.attributes, *estimates
        )

    @property
    def note_on_attributes(self) -> tuple[str, ...]:
        """For a method that has taken the nodes' attributes as evidence, if there are any."""
        has_any = self.evidence.network.node_data is not None
        return ("The nodes' attributes were weighed against the known dates.",) * has_any

    @cached_property
    def prior_score(self) -> float:
        """The prior's correlation with the order of the dated edges."""
        return correlation(self.shares.mean[self.dates.rows], self.dates.shares)

    @property
    def holds(self) -> bool:
        """Whether the prior is a model whose own figures stand."""
        return self.prior.certainty.expected_correlation is not None

    @property
    def nearly_holds(self) -> bool:
        """Whether a model was rejected so narrowly that the graph may well be one of its own."""
        check = self.prior.check if self.prior.method == "pretrained" else None
        return isinstance(check, ModelCheck) and check.p_value > _NARROW_MISS

    @property
    def is_like_a_model(self) -> bool:
        return self.holds or self.nearly_holds

    @property
    def kept(self) -> float:
        """The weight that the prior keeps beside an answer that has seen the dates.

        The refiner expects neighbours to be close in time, as real edges are and a model's are not.
        """
        return _KEPT * (self.nearly_holds and self.dates.graph.n_edges >= _FEWEST_TO_TELL)

    @cached_property
    def laws(self) -> Shares:
        """The prior's shares, made vague if it has no error bars."""
        if self.prior.certainty.has_error_bars:
            return self.shares
        mean = 0.5 + 0.3 * (self.shares.mean - 0.5)
        return Shares(mean, mean * (1 - mean) / 3.2)

    @cached_property
    def _laws_to_locate(self) -> Shares:
        """A model that is likely right locates dates better than the forecast that replaced it."""
        if not self.kept:
            return self.laws
        return METHODS["collapsed"].run(self.evidence, self.rng).posterior.edges.as_shares()

    @cached_property
    def window(self) -> Window:
        """Which part of the history the dated edges come from."""
        dates, part = self.dates, self.evidence.settings.dated_part
        if self.evidence.has_loose_node_dates:
            return locate_nodes(dates, self._laws_to_locate, self.is_like_a_model, part, self.rng)
        if not (dates.count and dates.n_undated):
            return Window.whole(dates)
        # Dates that were chosen by the shape alone, as all the tips' are, favour no window.
        is_by_shape = dates.are_of_tips and (
            dates.is_dated[dates.is_tip].mean() > 0.9
            or (self.holds and signs.are_too_many_tips_to_be_last(dates))
        )
        if part == "auto" and (is_by_shape or dates.count < FEWEST_DATES or dates.n_undated < 10):
            return Window.whole(dates)
        n_starts = (by_model if self.holds else locator).N_STARTS
        # Dates that put nothing before anything else are of no whole history.
        may_be_whole = self.may_be_whole and not dates.are_all_equal
        candidates = Candidates.of(dates.count / dates.graph.n_edges, n_starts, part, may_be_whole)
        windows = [] if self.holds else [locator.locate(dates, self.forecast, candidates)]
        if self.is_like_a_model:
            dated = dates.rows, dates.scale, signs.log_clustering(dates)
            log_ratios = by_model.log_ratios(self._laws_to_locate, *dated, candidates, self.rng)
            windows.append(candidates.weighed(log_ratios))
        return replace(windows[0], chance=np.mean([each.chance for each in windows], axis=0))

    def allow_for_bias(self, certainty: Certainty) -> Certainty:
        """Withdraw the promise if the dated edges cannot speak for the rest."""
        window = self.window
        if window.is_whole:
            if not window.is_sample:
                certainty = certainty.promising(None, _NO_SAMPLE)
            return certainty.remarking(_MAY_BE_PART * window.may_be_part)
        before, after = (window.chance_beyond(side) > window.doubt for side in range(2))
        part = "one part" if before == after else "the end" if before else "the start"
        advice = _NAME_THE_PART * (self.evidence.settings.dated_part == "auto" and before == after)
        return certainty.promising(None, f"{_NO_SAMPLE} {_PART.format(part, advice)}")

    def timed(self, conditioned: Dating) -> Dating:
        """Complete a dating that took the dates itself, with times and a promise for the rest."""
        posterior, dates, certainty = conditioned.posterior, self.dates, conditioned.certainty
        if dates.n_undated and self.holds:
            certainty = certainty.promising(posterior.expected_correlation_on(~dates.is_dated))
        timeline = self.timeline(posterior)
        if self.window.is_whole and not dates.have_ties and not self.evidence.has_loose_node_dates:
            # The posterior knows the dated edges' ranks better than their even spacing does.
            found = np.sort(posterior.edges.mean[dates.rows])
            timeline = replace(timeline, ranks=found, times=dates.edges[dates.rows])
        return replace(conditioned, certainty=self.allow_for_bias(certainty), timeline=timeline)

    def in_order(self) -> Dating:
        """Leave the undated edges where the prior has them, and put the dated ones in order."""
        has_laws, forecast = self.prior.certainty.has_error_bars, self.prior.forecast
        posterior = self.place(
            self.window.undated(self.shares) if has_laws else self.shares,
            factors=None if forecast is None else forecast.factors,
        )
        note = "The dates set the scale and the order of the dated edges only."
        return replace(
            self.prior,
            posterior=posterior,
            certainty=self.allow_for_bias(self.prior.certainty),
            notes=(*self.prior.notes, *[note] * (not self.dates.are_all_equal)),
            diagnostics={**self.prior.posterior.diagnostics, **self.prior.diagnostics},
            timeline=self.timeline(posterior),
        )

    def among_tips(self) -> Dating:
        """As ``in_order``, for dates of tips. Those come late, by as much as the model says."""
        drawn = self.shares.take(self.dates.rows).draws(8, self.rng)
        places = np.sort(drawn).mean(axis=0) * (self.dates.graph.n_edges - 1)
        places += 1e-6 * np.arange(len(places))  # a scale must rise
        return replace(self, places=places).in_order()

    def place(
        self,
        shares: Shares,
        *,
        factors: Floats | None = None,
        births: Shares | None = None,
        scale: NodeScale | None = None,
    ) -> PlacedPosterior:
        """The posterior with the undated edges at these shares, and the dated ones in order.

        ``births`` and ``scale`` are what dates of nodes have said of the nodes and of time.
        """
        dates, (mean, variance) = self.dates, (each.copy() for each in shares)
        mean[dates.rows], variance[dates.rows] = 0.5, 1 / 12
        if dates.have_ties:
            within = self._within_ranges()
            # The variance of a rank among few edges is larger than that of a uniform share.
            size = dates.scale.end - dates.scale.start
            mean[dates.rows] = within.mean
            variance[dates.rows] = within.variance * (size + 1) / np.maximum(size - 1, 1)
        if self.evidence.has_loose_node_dates:
            ranks = _among_nodes(dates, scale or NodeScale.of(dates, self.window))
        else:
            ranks = _in_window(dates, self.window, self.places)
        return PlacedPosterior(
            replace(dates.graph, marks=self.evidence.marks),
            mean,
            variance,
            ranks,
            factors=factors,
            births=births,
            source=self.prior.posterior if self.holds else None,
        )

    def _within_ranges(self) -> Shares:
        """Each dated edge's share of the way through its range."""
        dates, extent = self.dates, self.window.expected
        within = order_within(dates, self.laws, 1.0 if self.holds else 0.5, *extent)
        if dates.is_vague.any() and not self.holds:
            # The finer dates place these as they do undated edges.
            found = given_part(self.features, dates, Part(*extent))
            mean, sd = found[:, dates.rows[dates.is_vague]]
            laws = Shares((mean + 0.5).clip(0.02, 0.98), sd**2)
            for every, vague in zip(within, kept_within(dates, laws, *extent), strict=True):
                every[dates.is_vague] = vague
        return within

    def timeline(
        self, posterior: Posterior, *, is_calibrated: bool = False, scale: NodeScale | None = None
    ) -> Timeline:
        """Times for the posterior's ranks, on the scale of the dated edges or else of the nodes."""
        dates = self.dates
        times = dates.scale.times
        ranks = _ranks_at(dates.scale.positions, dates, self.window, self.places)
        if of_nodes := self.evidence.has_loose_node_dates:
            times, shares = scale or NodeScale.of(dates, self.window)
            ranks = shares * (dates.graph.n_edges - 1)
        unit = self.evidence.network.time_unit
        return Timeline(posterior, dates, self.window, ranks, times, is_calibrated, unit, of_nodes)


def by_dates(
    evidence: Evidence, rng: np.random.Generator, *, prior: Dating | None = None
) -> Dating:
    """Follow the dates of a fully dated network. The ``prior`` helps to order those that tie."""
    dates = evidence.dates
    assert dates is not None
    window, unused = Window.whole(dates), Shares(*np.full((2, dates.count), 0.5))
    if prior is None:
        posterior = PlacedPosterior(
            replace(dates.graph, marks=evidence.marks), *unused, _in_window(dates, window)
        )
    else:
        posterior = Placement(evidence, prior, rng).place(unused)
    certainty = Certainty(Basis.DATES, "", posterior.edges.self_correlation)
    scale, unit = dates.scale, evidence.network.time_unit
    timeline = Timeline(posterior, dates, window, scale.positions, scale.times, unit=unit)
    return Dating("dates", posterior, certainty, timeline=timeline)


def _ranks_at(position: Floats, dates: KnownDates, window: Window, places: Floats | None) -> Floats:
    """From positions among the dated edges to ranks among all, by ``places`` or else evenly."""
    if places is not None:
        return np.interp(position, np.arange(len(places)), places)
    start, width = (dates.graph.n_edges * each for each in window.expected)
    return start + position + (width - dates.count) * (position + 1) / (dates.count + 1)


def _in_window(dates: KnownDates, window: Window, places: Floats | None = None) -> DatedRanks:
    """The number of undated edges before each dated one is beta-binomial."""
    share, n_edges = dates.shares, dates.graph.n_edges
    n_between = max(window.expected[1] * n_edges - dates.count, 0)
    drift = n_between * share * (1 - share) * (dates.count + 1 + n_between) / (dates.count + 2)
    if dates.have_ties and dates.overlap:
        drift += dates.scale.n_across() / 3 * (1 + n_between / dates.count) ** 2
    first, last = (
        _ranks_at(end, dates, window, places) for end in (dates.scale.start, dates.scale.end - 1)
    )
    return DatedRanks(dates.rows, first, last, drift + n_edges**2 * window.variance_at(share))


def _among_nodes(dates: KnownDates, scale: NodeScale) -> DatedRanks:
    """Place the dated edges by the dates of nodes, of which none is sure."""
    share = scale.at(dates.edges[dates.rows])
    before, drift = dates.n_undated * share, dates.n_undated**2 * share * (1 - share) / 3
    return DatedRanks(dates.rows, dates.scale.start + before, dates.scale.end - 1 + before, drift)
