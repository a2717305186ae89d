"""A network's contents as plain lists, to compare with what a test wrote."""

import math


def pairs(network):
    return [tuple(pair) for pair in network.labels[network.edges].tolist()]


def listed(values):
    return None if values is None else [None if math.isnan(x) else x for x in values.tolist()]


def roots(network):
    return None if network.roots is None else sorted(network.labels[network.roots].tolist())


def node_times(network):
    dated = zip(network.labels.tolist(), listed(network.node_times), strict=True)
    return {label: time for label, time in dated if time is not None}
