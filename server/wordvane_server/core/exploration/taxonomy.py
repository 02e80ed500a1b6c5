"""The words around some terms, split by k-means again and again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wordvane_server.core.arrays import Ints
from wordvane_server.core.exploration.ordering import along_farthest_pair, spread
from wordvane_server.core.exploration.related import related
from wordvane_server.core.kmeans import kmeans
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.query import Point
from wordvane_server.core.search.threads import faiss_alone
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

DEFAULT_WORDS = 500
_BRANCHES = ((100, 7), (13, 3))  # above so many words, so many ways


@dataclass
class Node:
    start: int  # its words are rows[start : start + size] of the taxonomy
    size: int
    distance: float  # its words' mean distance to the plane
    central_row: int
    children: list[int] = field(default_factory=list)


def taxonomy(space: Space, terms: Sequence[Point], options: SearchOptions, seed: int) -> Work[tuple[Ints, list[Node]]]:
    """The rows, leaf after leaf, and the nodes, each before its descendants."""
    rows, distances = yield from related(space, terms, replace(options, include_query=True), "plane")
    units = space.units(rows)
    ordered: list[int] = []
    nodes: list[Node] = []
    waiting: list[tuple[Ints, Node | None]] = [(np.arange(len(rows)), None)] if len(rows) else []
    while waiting:  # not recursion: outliers can make a branch very deep
        members, parent = waiting.pop()
        vectors = units[members]
        central = members[(vectors @ vectors.mean(axis=0)).argmax()]
        if parent:
            parent.children.append(len(nodes))
        nodes.append(Node(len(ordered), len(members), float(distances[members].mean()), int(rows[central])))
        ways = next((ways for above, ways in _BRANCHES if len(members) > above), 0)
        with faiss_alone():  # these are far too small to share between cores
            labels = kmeans(vectors, ways, seed=seed).labels if ways else np.zeros(1, np.int64)
        if labels.any():
            groups = [members[labels == label] for label in range(labels.max() + 1)]
            waiting += [(group, nodes[-1]) for group in sorted(groups, key=lambda group: -distances[group].mean())]
        else:
            positions = along_farthest_pair(vectors, spread(vectors).farthest)
            ordered += members[np.argsort(positions, kind="stable")].tolist()
        yield Progress("splitting", len(ordered), len(rows))
    return rows[np.array(ordered, np.int64)], nodes
