"""``fit``: the one way in to the estimators of every model."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from graphage.errors import InputError, require_choice, require_count
from graphage.fitting.result import NO_DIRECTION, Fit
from graphage.fitting.start import include_start
from graphage.fitting.windows import ranges_as_ties
from graphage.io.convert import as_network, load

EXTENSIONS = ("m", "reciprocity", "departure")
_DIRECTED_ONLY = ("joint", "snapshot", "extremes")
_ATTACHMENT_ONLY = ("likelihood", "ks")


def fit(
    data: Any,
    model: str = "auto",
    *,
    method: str = "auto",
    directed: bool | None = None,
    times: ArrayLike | None = None,
    ignore_times: bool = False,
    node_data: Any = None,
    start: Any = None,
    extensions: str | Collection[str] = (),
    seed: int = 0,
    **unknown: object,
) -> Fit:
    """Estimate the rule that grew a network.

    Parameters
    ----------
    data
        A path, Network, array or list of pairs, frame, graph or sparse matrix.
    model
        "attachment", "directed", or "general", which names the mechanisms of a timed history.
        "auto" follows the method if only one model has it, and otherwise is directed when the
        data says that it is.
    method
        For attachment: "history" (needs times), "likelihood" or "ks". For directed: "history",
        "joint", "likelihood" (slow; name the model too), "snapshot" or "extremes". "auto" takes the
        most accurate of the quick ones that the data allows.
    directed
        Whether edges run from their first node to their second. By default, as the data says.
    times, ignore_times
        One time per edge, to replace those of the data; or whether to use none.
    node_data
        A table of node attributes, as a path, frame or mapping, for the general model's homophily.
    start
        The network that growth began from, whether or not the data includes its edges.
    extensions
        Further parameters to estimate from a timed history: any of "m", "reciprocity" and
        "departure", or "all".

    Returns
    -------
    Fit
        The estimates. Their errors and the test of the model are computed on first use.

    Raises
    ------
    InputError
        If the data cannot be read, an option is unknown, or the method needs times that it lacks.

    Examples
    --------
    >>> import graphage
    >>> model = graphage.DirectedAttachment(0.3, 0.4, 0.3, delta_in=1, delta_out=2)
    >>> found = fit(graphage.simulate(model, edges=50_000))
    >>> found.method, round(found.parameters["delta_out"])
    ('history', 2)
    """
    for name in unknown:
        require_choice("option", name, ["model", *(fit.__kwdefaults__ or ())])
    require_choice("model", model, ("auto", "attachment", "directed", "general"))
    require_choice("method", method, ("auto", "history", *_ATTACHMENT_ONLY, *_DIRECTED_ONLY))
    seed = require_count("seed", seed, minimum=0)
    wanted = _extension_names(extensions)
    network = load(
        data, directed=directed, times=times, ignore_times=ignore_times, node_data=node_data
    )
    implied = method in _DIRECTED_ONLY or (network.directed and method not in _ATTACHMENT_ONLY)
    use_directed = model == "directed" or (model == "auto" and implied)
    network, in_start = ranges_as_ties(network), None
    if start is not None:
        one_way = network.directed if model == "general" else use_directed
        network, in_start = include_start(
            network, as_network(start, directed=one_way), directed=one_way
        )
    if model == "general":
        from graphage.fitting.general_fit import fit_general

        return fit_general(network, method=method, start=in_start, extensions=wanted, seed=seed)
    if use_directed:
        from graphage.fitting.directed.estimators import fit_directed

        return fit_directed(network, method=method, start=in_start, extensions=wanted, seed=seed)

    from graphage.fitting.attachment.estimators import fit_attachment

    found = fit_attachment(network, method=method, start=in_start, extensions=wanted, seed=seed)
    if network.directed:
        note = "The direction of the edges was not used; --model directed would use it."
    elif model == "auto" and directed is None:
        note = NO_DIRECTION
    else:
        return found
    return replace(found, notes=(note, *found.notes))


def _extension_names(extensions: str | Collection[str]) -> tuple[str, ...]:
    if not isinstance(extensions, Collection):
        raise InputError(f"extensions takes names, such as 'all' or ['m'], not {extensions!r}.")
    asked = extensions.replace(",", " ").split() if isinstance(extensions, str) else extensions
    for name in asked:
        require_choice("extension", name, (*EXTENSIONS, "all"))
    return tuple(name for name in EXTENSIONS if name in asked or "all" in asked)
