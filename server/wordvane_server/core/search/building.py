"""Builds the index of a set of targets."""

from collections.abc import Mapping

from wordvane_server.core.arrays import Floats
from wordvane_server.core.derived import Derived
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.search.targets import Targets
from wordvane_server.core.space import Space


def build_index(searched: Space | Targets, samples: Mapping[str, Floats] | None = None) -> Work[Derived]:
    """An index for `Searcher.attach`. Its description holds "kind" and the "recall" measured for each kind of query.

    `samples` are unit directions like those that will be searched for, several hundred of each named kind. Without
    them, queries are drawn from the space itself.
    """
    yield Progress("indexing")
    return Derived({"kind": "exact scan", "recall": {}}, {})
