"""The terms whose sum is a candidate's log weight, and the mechanisms that they belong to."""

from typing import NamedTuple

N_SCALES = 7
MECHANISMS = (
    "degree",
    "ageing",
    "recency",
    "fitness",
    "closure",
    "reciprocity",
    "repeat",
    "homophily",
)


class Term(NamedTuple):
    """A term of a mechanism. Those of one ``part`` enter or leave a fit together.

    The part that has the mechanism's own name is its plain form. The others refine it, so that a
    mechanism of another shape is not mistaken for a second mechanism.
    """

    mechanism: str
    part: str
    meaning: str


def _fading(name: str, count: str) -> dict[str, Term]:
    return {
        f"{name}_{scale}": Term("recency", name, f"power of 1 + {count} lately, scale {scale}")
        for scale in range(1, N_SCALES + 1)
    }


def _of_pair(name: str, link: str, links: str) -> dict[str, Term]:
    shape = f"{name} shape"
    return {
        name: Term(name, name, f"log of the pull that {link} adds"),
        f"{name}_count": Term(name, name, f"power of the number of {links}"),
        f"{name}_share": Term(name, shape, f"power of the chance to be reached along {links}"),
        f"{name}_degree": Term(name, shape, f"change in the power of degree, given {link}"),
    }


def _lapse(name: str, link: str) -> dict[str, Term]:
    return {f"{name}_lapse": Term(name, f"{name} shape", f"power of the time since {link}")}


NODE_TERMS = {
    "degree": Term("degree", "degree", "power of degree"),
    "low_degree": Term("degree", "low degree", "power of 1 + 1/degree: extra pull of small nodes"),
    "out_degree": Term("degree", "out-degree", "power of 1 + edges sent"),
    "ageing": Term("ageing", "ageing", "power of age"),
    # Age might be counted from a tick earlier or later, and the power alone would depend on that.
    "youth": Term("ageing", "ageing", "extra pull of a node that has just arrived"),
    "long_youth": Term("ageing", "long youth", "the same, for ten times as long"),
    "old_age": Term("ageing", "old age", "change in log pull with each longest scale of age"),
    "idle": Term("recency", "idle", "power of the time since its last edge"),
    **_fading("recency", "edges gained"),
    **_fading("activity", "edges sent"),
    **_fading("afterglow", "10 x edges gained"),
}
"""Terms of the candidate alone, which also say who acts. Kernels rely on their order."""

TERMS = {
    **NODE_TERMS,
    **_of_pair("closure", "a common neighbour", "common neighbours"),
    **_of_pair("reciprocity", "an edge to the chooser", "edges to the chooser"),
    **_lapse("reciprocity", "its last edge to the chooser"),
    **_of_pair("repeat", "an edge from the chooser", "edges from the chooser"),
    **_lapse("repeat", "the chooser's last edge to it"),
}
"""The columns of a candidate's row. One for each attribute follows them."""

FITNESS = Term("fitness", "fitness", "standard deviation of log fitness")


def term(name: str) -> Term:
    """Look up a term by name, be it a column, an attribute's or fitness.

    >>> term("youth").mechanism, term("homophily_school").mechanism
    ('ageing', 'homophily')
    """
    if name.startswith("homophily"):
        return Term("homophily", name, "log of the pull that a shared attribute adds")
    return FITNESS if name == "fitness" else TERMS[name]
