"""Finding the words nearest a point: an index proposes candidates, and the stored vectors score them."""

from wordvane_server.core.search.building import build_index
from wordvane_server.core.search.searcher import Searcher
from wordvane_server.core.search.selection import Hits
from wordvane_server.core.search.targets import Targets

__all__ = ["Hits", "Searcher", "Targets", "build_index"]
