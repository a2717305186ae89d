"""Simulated histories of many kinds. Each draws its own parameters from a wide prior.

A simulator takes a generator and a rough number of nodes, and returns rows and their times.
"""

import numba
import numpy as np

import graphage

# How an actor finds a partner.
_RECENT_ACTOR, _RECENT_TARGET, _BY_DEGREE, _ANYONE, _FRIEND_OF_FRIEND, _OLD_FRIEND = range(6)
_LARGEST_TEAM = 24


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def drift(rng, times, most):
    """A factor for each of these times, which wanders slowly, since habits change with the era."""
    phase, waves = np.pi * (times - times.min()) / (np.ptp(times) + 1e-9), np.arange(1, 5)
    heights = rng.normal(0, max(rng.uniform(-0.3, 1), 0) * most / waves)
    factor = np.exp(np.cos(phase[:, None] * waves) @ heights)
    return factor / factor.mean()


def arrivals(rng, count):
    """Births that speed up, keep steady, or rise and fall, after some founders or in waves."""
    births = rng.beta(log_uniform(rng, 0.5, 3), log_uniform(rng, 0.7, 2.5), count)
    if rng.random() < 0.3:
        starts, is_in_wave = rng.random(rng.integers(1, 5)) ** 2, rng.random(count) < rng.random()
        waves = rng.choice(starts, count) + rng.exponential(log_uniform(rng, 0.01, 0.2), count)
        births = np.where(is_in_wave & (waves < 1), waves, births)
    if rng.random() < 0.3:
        births[rng.random(count) < rng.random() ** 2] = 0
    return np.sort(births)


def _places(rng, births):
    """Positions in a latent plane: scattered, or in communities that may have their own eras."""
    count = len(births)
    if rng.random() < 0.2:
        return rng.random((count, 2))
    n_groups = int(log_uniform(rng, 2, max(count / 6, 3)))
    era = births + rng.normal(0, log_uniform(rng, 0.1, 5), count)
    group = (era.argsort().argsort() / count) ** rng.uniform(1, 2) * n_groups
    return rng.random((n_groups, 2))[group.astype(int)] + rng.normal(0, 0.01, (count, 2))


def _activity(rng, births, rate, life):
    """Who acts when: each node at its birth, and then at its own rate for its own lifetime."""
    count = len(births)
    energy = rng.lognormal(0, rng.uniform(0.4, 2), count)
    life = life * energy ** rng.uniform(0, 1) * rng.lognormal(0, rng.uniform(0.2, 1.2), count)
    if rng.random() < 0.5:  # the first to come are the keenest
        energy *= (births + 0.05) ** -rng.uniform(0, 0.8)
    energy, life = energy * drift(rng, births, 1), life * drift(rng, births, 1)
    actor = np.repeat(np.arange(count), rng.poisson(rate * energy / energy.mean()))
    is_steady = rng.random() < 0.5
    wait = rng.random(len(actor)) if is_steady else rng.weibull(0.7, len(actor)) / 2
    times = np.r_[births, births[actor] + np.minimum(life[actor], rng.uniform(1, 2)) * wait]
    actor = np.r_[np.arange(count), actor]
    if rng.random() < 0.5:  # founders are first seen when they first act
        times[:count][births == 0] = rng.random(np.count_nonzero(births == 0))
    order = np.lexsort((rng.random(len(times)), times))
    return actor[order[times[order] <= 1]]


@numba.njit(cache=True)
def _meet(rng, actor, size, habit, lag, place, side, choosiness, as_clique):
    """Find ``size`` partners for each act. ``lag`` is the share of the past that is recent."""
    n_nodes, n_rows = len(place), 0
    rows = np.zeros((np.sum(size * (size + 1) // 2 if as_clique else size), 3), np.int64)
    friends, n_friends = np.zeros((n_nodes, 32), np.int64), np.zeros(n_nodes, np.int64)
    present, n_present = np.zeros(n_nodes, np.int64), 0
    is_present, team = np.zeros(n_nodes, np.bool_), np.zeros(_LARGEST_TEAM + 1, np.int64)
    for act in range(len(actor)):
        me = team[0] = actor[act]
        n_members = 1
        for _ in range(size[act] if act else 0):
            way, best, nearest = np.searchsorted(habit, rng.random()), -1, np.inf
            member = team[int(rng.random() * n_members)]
            for _ in range(2 * choosiness + 4):
                back = (lag * rng.exponential() * np.exp(rng.normal())) % 1
                other = actor[act - 1 - int(back * act)]
                if way == _RECENT_TARGET and n_rows:
                    other = rows[n_rows - 1 - int(back * n_rows), 1]
                elif way == _BY_DEGREE and n_rows:
                    other = rows[int(rng.random() * n_rows), int(rng.random() * 2)]
                elif way == _ANYONE:
                    other = present[int(rng.random() * n_present)]
                elif way >= _FRIEND_OF_FRIEND and n_friends[member]:
                    other = member
                    for _ in range(1 if way == _OLD_FRIEND else 2 + (side[me] >= 0)):
                        known = n_friends[other]
                        other = friends[other, (known - 1 - int(rng.random() ** 2 * known)) % 32]
                if other == me or (side[me] >= 0 and side[other] == side[me]):
                    continue
                distance = np.hypot(place[me, 0] - place[other, 0], place[me, 1] - place[other, 1])
                if distance < nearest:
                    best, nearest = other, distance
                if (
                    way >= _FRIEND_OF_FRIEND and n_friends[member]
                ) or rng.random() * choosiness < 1:
                    break
            for seat in range(n_members):
                best = -1 if team[seat] == best else best
            if best >= 0:
                team[n_members] = best
                n_members += 1
        for seat in range(n_members if as_clique else 1):
            for other in team[seat + 1 : n_members]:
                rows[n_rows, 0], rows[n_rows, 1], rows[n_rows, 2] = team[seat], other, act
                n_rows += 1
                for one, two in ((team[seat], other), (other, team[seat])):
                    friends[one, n_friends[one] % 32] = two
                    n_friends[one] += 1
        if not is_present[me]:
            is_present[me], present[n_present] = True, me
            n_present += 1
    return rows[:n_rows]


def _society(rng, births, actor, *, habits, size, choosiness, side=None, as_clique=False):
    size *= drift(rng, np.arange(len(actor)), 0.6)
    sizes = 1 + rng.poisson(size * rng.gamma(2, 0.5, len(actor))).clip(max=_LARGEST_TEAM - 1)
    side = np.full(len(births), -1) if side is None else side
    habit = np.cumsum(rng.dirichlet(habits))[:-1]
    lag, place = log_uniform(rng, 0.002, 0.5), _places(rng, births)
    rows = _meet(rng, actor, sizes, habit, lag, place, side, int(choosiness), as_clique)
    return rows[:, :2], rows[:, 2]


def with_repeats(rng, ends, times):
    """Let each pair meet again at its own rate: in a burst, and while both ends stay active."""
    last = np.zeros(ends.max() + 1)
    np.maximum.at(last, ends.ravel(), np.repeat(times, 2))
    span = np.ptp(times) + 1.0
    until = last[ends].min(axis=1) + span * log_uniform(rng, 0.01, 1) * rng.random(len(times))
    left = np.minimum(until, times.max()) - times
    left = np.minimum(left, span * log_uniform(rng, 0.05, 10) * rng.exponential(size=len(left)))
    rate = left + (left.mean() + 1e-9) * log_uniform(rng, 0.01, 5)
    rate *= rng.lognormal(0, rng.uniform(0.7, 2), len(left))
    # Those who come later may be keener, which offsets the less time that they have.
    degree = np.bincount(ends.ravel())
    born = np.full(len(degree), times.max(), float)
    np.minimum.at(born, ends.ravel(), np.repeat(times, 2))
    zeal = np.exp(rng.normal(0.4, 0.7) * born / span) * drift(rng, born, 0.6)
    rate *= (zeal * degree ** rng.uniform(0, 0.3))[ends].prod(axis=1)
    rate *= min(log_uniform(rng, 0.1, 8), 100_000 / len(rate)) / rate.mean()
    again = np.repeat(np.arange(len(rate)), rng.poisson(rate))
    later = times[again] + left[again] * rng.random(len(again))
    return np.r_[ends, ends[again]], np.r_[times, later]


def messages(rng, count):
    """People who join, write to each other for a while, and leave."""
    births = arrivals(rng, count)
    actor = _activity(rng, births, log_uniform(rng, 0.2, 25), log_uniform(rng, 0.02, 3))
    ends, times = _society(
        rng,
        births,
        actor,
        habits=[1.5, 1, 0.4, 0.15, 0.4, 1],
        size=log_uniform(rng, 0.01, 1),
        choosiness=log_uniform(rng, 1, 12) if rng.random() < 0.5 else 1,
    )
    is_reply = rng.random(len(ends)) < rng.uniform(-0.3, 0.8)
    return np.where(is_reply[:, None], ends[:, ::-1], ends), times


def closed_group(rng, count):
    """A few who meet again and again, most of them from the start."""
    count = int(count**0.6 * rng.uniform(1, 3)) + 5
    births = np.sort(rng.random(count) * (rng.random(count) < rng.uniform(0, 0.8)))
    actor = _activity(rng, births, log_uniform(rng, 8, 150), log_uniform(rng, 0.3, 10))
    as_clique = rng.random() < 0.4
    return _society(
        rng,
        births,
        actor[: 4000 if as_clique else None],
        habits=[3, 0.5, 0.3, 0.3, 0.5, 1.5],
        size=log_uniform(rng, 0.1, 2),
        choosiness=log_uniform(rng, 1, 20),
        as_clique=as_clique,
    )


def teams(rng, count):
    """Cliques: the authors of a paper, the cast of a film, the tags of a question."""
    births = arrivals(rng, count)
    actor = _activity(rng, births, log_uniform(rng, 0.1, 3), log_uniform(rng, 0.05, 2))
    size = log_uniform(rng, 0.4, 4)
    if rng.random() < 0.35:
        habits, choosiness = [2, 0.5, 0.4, 0.1, 0.7, 2], log_uniform(rng, 1, 40)
        options = {"habits": habits, "choosiness": choosiness}
        return _society(rng, births, actor, size=size, as_clique=True, **options)
    return _papers(rng, count, size)


def _papers(rng, count, size):
    """Teams of newcomers, veterans and past co-authors (after Guimerà et al. 2005)."""
    veteran, loyal = rng.uniform(0.3, 0.75), rng.uniform(0.4, 0.95)
    memory, swelling = log_uniform(rng, 0.05, 1.5), rng.uniform(0, 1)
    papers, written, seats, rows = [], [], [], []
    while len(written) < count and len(rows) < 12 * count:
        mean = size * (1 + swelling * (2 * len(written) / count - 1)) * rng.gamma(4, 0.25)
        team, old = set(), []
        for is_veteran, is_loyal, pick, back in rng.random((2 + min(rng.poisson(mean), 20), 4)):
            if is_veteran > veteran or not seats:
                team.add(len(written))
                written.append([])
                continue
            if old and is_loyal < loyal:
                own = written[old[int(pick * len(old))]]
                past = papers[own[-1 - int(back**2 * len(own))]]
                old.append(past[int(is_loyal / loyal * len(past))])
            else:
                old.append(seats[-1 - int(-np.log1p(-back) * memory * len(seats)) % len(seats)])
            team.add(old[-1])
        rows += [(one, other, len(papers)) for one in team for other in team if one < other]
        for author in team:
            written[author].append(len(papers))
        papers.append(list(team))
        seats += team
    rows = np.array(rows).reshape(-1, 3)
    return rows[:, :2], rows[:, 2]


def two_mode(rng, count):
    """Users and the things that they edit, buy or post to."""
    births = arrivals(rng, count)
    side = (rng.random(count) < log_uniform(rng, 0.04, 0.5)).astype(np.int64)
    ends, times = _society(
        rng,
        births,
        _activity(rng, births, log_uniform(rng, 0.5, 20), log_uniform(rng, 0.02, 3)),
        habits=[1.5, 1, 0.4, 0.2, 0.3, 0.7],
        size=log_uniform(rng, 0.05, 2),
        choosiness=log_uniform(rng, 1, 8),
        side=side,
    )
    return np.where(side[ends[:, :1]] == 1, ends[:, ::-1], ends), times


def audiences(rng, count):
    """Brief events that draw on those who are about: a vote, a thread, one visitor's ratings.

    Each event is a node, or else is hosted by one of the regulars.
    """
    n_regulars = int(count * rng.uniform(0.1, 0.8)) + 5
    regular = _activity(
        rng, arrivals(rng, n_regulars), log_uniform(rng, 3, 60), log_uniform(rng, 0.1, 5)
    )
    when = np.sort(rng.random(max(count - n_regulars, 5)))
    size = rng.lognormal(0, rng.uniform(0.3, 1.3), len(when)) * drift(rng, when, 0.6)
    event = np.repeat(np.arange(len(when)), 1 + rng.poisson(log_uniform(rng, 0.5, 20) * size))
    lasts = log_uniform(rng, 0.002, 0.1) * rng.lognormal(0, 1, len(when))
    times = when[event] + lasts[event] * rng.weibull(0.6, len(event))
    event, times = event[times < 1], times[times < 1]
    taste = _places(rng, np.arange(regular.max() + 1) / n_regulars) @ [1, 1j]
    host = regular[(when * len(regular)).astype(int)]
    nearby = times[:, None] - rng.exponential(0.03, (len(times), int(log_uniform(rng, 1, 8))))
    offered = regular[(np.abs(nearby) * len(regular)).astype(int)]
    nearest = np.abs(taste[offered] - taste[host[event], None]).argmin(axis=1)
    has_host = rng.random(len(when)) < rng.uniform(-1, 1.5)
    hub = np.where(has_host, host, n_regulars + np.arange(len(when)))
    return np.column_stack([offered[np.arange(len(times)), nearest], hub[event]]), times


def dependencies(rng, count):
    """Modules or pages that name others when they are written, and a few more later."""
    births = np.sort(rng.random(count))
    return _society(
        rng,
        births,
        _activity(rng, births, log_uniform(rng, 0.01, 1), log_uniform(rng, 0.1, 3)),
        habits=[0.7, 1, 0.7, 0.3, 0.01, 0.7],
        size=log_uniform(rng, 1, 8),
        choosiness=log_uniform(rng, 1, 20),
    )


def citations(rng, count):
    """Papers that cite by citations so far, fitness, age and topic."""
    count = min(count, 2500)
    born = np.arange(count) / count
    born = np.log1p(born * log_uniform(rng, 0.01, 30))
    born /= born[-1]
    is_plain = rng.random() < 0.25
    fitness = rng.lognormal(0, 0 if is_plain else rng.uniform(0.2, 1.2), count)
    topic = _places(rng, born) @ [1, 1j]
    focus = 0 if is_plain else log_uniform(rng, 1, 40)
    ageing, offset = max(rng.uniform(-0.3, 1.7), 0), log_uniform(rng, 0.5, 5)
    delay = 1 / count if is_plain else log_uniform(rng, 0.01, 0.3)
    forgetting = 0 if is_plain else log_uniform(rng, 0.1, 8)
    mean = log_uniform(rng, 1.5, 12)
    mean *= drift(rng, born, 0.5)
    lengths = rng.poisson(mean * rng.gamma(2, 0.5, count) * (2 * born) ** rng.uniform(0, 1.5))
    if is_plain:
        born, lengths = np.arange(count) / count, np.full(count, int(mean.mean() ** 0.8 + 1))
    copying = 0 if is_plain else rng.uniform(0, 0.5)
    cited, references = np.zeros(count), [np.zeros(0, int)]
    for paper in range(1, count):
        age = born[paper] - born[:paper]
        appeal = (cited[:paper] + offset) * fitness[:paper] * (age + delay) ** -ageing
        appeal *= np.exp(-forgetting * age - focus * np.abs(topic[:paper] - topic[paper]))
        chosen = np.searchsorted(
            appeal.cumsum(), rng.random(lengths[paper]) * appeal.sum() * 0.9999
        )
        for slot in np.flatnonzero(rng.random(len(chosen)) < copying):
            if slot and len(theirs := references[chosen[slot - 1]]):
                chosen[slot] = theirs[int(rng.random() * len(theirs))]
        references.append(np.unique(chosen))
        cited[references[-1]] += 1
    citing = np.repeat(np.arange(count), [len(each) for each in references])
    ends = np.column_stack([citing, np.concatenate(references)])
    first = count * max(rng.uniform(-1, 0.5), 0)  # a collection may leave out the older papers
    ends = ends[ends[:, 1] >= first]
    return ends, ends[:, 0]


def duplication(rng, count):
    """Proteins that are copied and lose some partners, seen through an incomplete screen."""
    kept, joined, novel = rng.uniform(0.2, 0.55), rng.uniform(0, 0.6), rng.uniform(0, 0.6)
    partners, rows = [[1], [0]], [(1, 0)]
    while len(partners) < count and len(rows) < 8 * count:
        new, (model, stranger) = len(partners), rng.integers(len(partners), size=2)
        found = {other for other in partners[model] if rng.random() < kept}
        found |= {int(n) for n, p in ((model, joined), (stranger, novel)) if rng.random() < p}
        if found:
            partners.append(list(found))
            for other in found:
                partners[other].append(new)
                rows.append((new, other))
    ends = np.array(rows)[rng.random(len(rows)) < rng.uniform(0.5, 1.3)]
    return ends, ends[:, 0] + rng.normal(0, count * log_uniform(rng, 0.01, 0.6), len(ends))


def transit(rng, count):
    """Lines that open across the centre, and are later extended at either end."""
    n_lines = int(np.clip(min(count, 700) / rng.uniform(18, 40), 2, 25))
    stations, rows, times = np.zeros(0, complex), [], []
    for line, opened in enumerate(np.sort(rng.random(n_lines)) ** rng.uniform(0.6, 2)):
        heading = np.exp(2j * np.pi * rng.random())
        middle = rng.normal(0, 1.5 + rng.uniform(0, 0.6) * line, 2) @ [1, 1j]
        stations = np.append(stations, middle)
        start = len(stations) - 1
        for step in (heading, -heading):
            here, when = start, opened
            for stop in range(rng.integers(4, 24)):
                step *= np.exp(1j * rng.normal(0, 0.2))
                spot = stations[here] + step
                distance = np.abs(stations - spot)
                there = int(distance.argmin())
                if distance[there] > 0.55:
                    stations, there = np.append(stations, spot), len(stations)
                when += (stop > 3 and rng.random() < 0.2) * rng.exponential(0.15)
                rows.append((here, there))
                times.append(when)
                here = there
    is_open = np.array(times) < rng.uniform(1, 1.5)
    return np.array(rows)[is_open], np.array(times)[is_open]


def attachment(rng, count):
    """The package's own undirected model."""
    model = graphage.Attachment(
        gamma=rng.uniform(-1, 1.3),
        b=min(rng.uniform(0.2, 1.4), 1),
        m=max(rng.uniform(-3, 4), 1),
    )
    network = graphage.simulate(model, edges=count + 10, seed=int(rng.integers(2**31)))
    return network.edges, network.times


def never_grew(rng, count):
    """Random graphs, lattices, geometric graphs and random trees, with times that mean nothing."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial import KDTree

    kind, node = rng.integers(6), np.arange(count)
    n_edges = int(count * log_uniform(rng, 1, 8))
    ends = rng.integers(count, size=(n_edges, 2))
    if kind == 1:
        weight = rng.pareto(rng.uniform(1.5, 4), count) + 1
        ends = rng.choice(count, (n_edges, 2), p=weight / weight.sum())
    elif kind == 2:
        width = int(count**0.5 * rng.uniform(0.5, 1))
        right, down = node[(node + 1) % width > 0][:-1], node[:-width]
        ends = np.column_stack([np.r_[right, down], np.r_[right + 1, down + width]])
    elif kind == 3:
        reach = np.sqrt(rng.uniform(5, 14) / np.pi / count)
        ends = KDTree(rng.random((count, 2))).query_pairs(reach, output_type="ndarray")
    elif kind == 4:
        near = np.vstack([np.c_[node, (node + k + 1) % count] for k in range(rng.integers(1, 5))])
        ends = np.vstack([near, ends[: int(count * max(rng.uniform(-0.1, 0.5), 0))]])
    elif kind == 5 and rng.random() < 0.3:
        tree = minimum_spanning_tree(coo_array((rng.random(n_edges) + 1, ends.T), (count, count)))
        ends = np.column_stack(tree.nonzero())
    elif kind == 5:
        size, is_inside = count // rng.integers(2, 9), rng.random(n_edges) < rng.uniform(0.7, 0.98)
        ends[is_inside, 1] = (ends[:, 0] // size * size + ends[:, 1] % size)[is_inside]
    return ends, rng.random(len(ends))
