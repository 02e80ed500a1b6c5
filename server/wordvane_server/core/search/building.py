"""Builds an index, and calibrates it on its own model."""

import io
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.derived import Derived
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.search.filing import file_words
from wordvane_server.core.search.probing import Care, Prober
from wordvane_server.core.search.scanning import scan
from wordvane_server.core.search.searcher import CHEAP_SCAN, Searcher, Shortcuts
from wordvane_server.core.search.selection import Selection
from wordvane_server.core.search.targets import Targets, as_targets
from wordvane_server.core.search.threads import in_threads
from wordvane_server.core.search.trials import FREQUENT_WORDS, draw_trials
from wordvane_server.core.search_options import SearchOptions
from wordvane_server.core.space import Space

_EXACT = Derived({"kind": "exact scan", "recall": {}}, {})
_FEWEST_WORDS = 10_000
_PROMISED_RECALL = 0.99
_AIMED_RECALL = 0.994  # higher, since a few hundred queries are a noisy measure
_CARES = (*(Care(reach, 1.8) for reach in (13, 16, 20, 25, 32)), Care(45, 2.2), Care(80, 2.6), Care(1 << 17, 3.5))
_TABLE_DEPTH = 21  # enough for the default limit, cleaned
_TABLE_ENTRIES_PER_WORD = 8000  # work for the table, for each word of the model: about that of the rest of the build


def build_index(searched: Space | Targets, samples: Mapping[str, Floats] | None = None) -> Work[Derived]:
    """An index for `Searcher.attach`. Its description holds "kind" and the "recall" measured for each kind of query.

    `samples` are unit directions like those that will be searched for, several hundred of each named kind. Without
    them, queries are drawn from the space itself. A small model, or one on which the index cannot keep its promise,
    gets an exact scan.
    """
    targets = as_targets(searched)
    words = np.count_nonzero(targets.space.scales)
    if words < _FEWEST_WORDS or words * targets.space.dimensions <= CHEAP_SCAN:
        return _EXACT
    rng = np.random.default_rng(0)
    with threadpool_limits(1):  # blocks of work are spread over the cores instead
        index = yield from file_words(targets, rng)
        yield Progress("calibrating the index")
        unmet = draw_trials(targets, samples, rng, held_out=False)
        some = np.array([point.direction for trial in unmet for point in trial.points[::10]])
        if Prober(targets, index, _CARES[0]).rank(some, 10, len(targets.space)).sure.mean() < 0.5:
            return _EXACT  # most searches would end in a scan anyway
        for care in _CARES:
            yield Progress("calibrating the index")
            shortcuts = Shortcuts(Prober(targets, index, care), *_empty_table(0))
            unmet = [trial for trial in unmet if trial.recall(Searcher(targets, shortcuts)) < _AIMED_RECALL]
            if unmet:
                continue
            if samples is None:
                shortcuts = yield from _with_table(targets, shortcuts)
            yield Progress("measuring recall")
            trials = draw_trials(targets, samples, rng, held_out=True)
            recall = {trial.kind: round(trial.recall(Searcher(targets, shortcuts)), 4) for trial in trials}
            if min(recall.values()) >= _PROMISED_RECALL:
                kind = f"IVF{index.nlist},PQ{index.M}x4fsr"
                arrays: dict[str, Any] = {"table_rows": shortcuts.table_rows, "table_scores": shortcuts.table_scores}
                description = {"kind": kind, "recall": recall, "care": asdict(care)}
                return Derived(description, {"index": _serialized(index), **arrays})
    return _EXACT


def _with_table(targets: Targets, shortcuts: Shortcuts) -> Work[Shortcuts]:
    """Rank the first words' neighbours: up to `FREQUENT_WORDS` of them, fewer where that would double the build."""
    space = targets.space
    size = min(FREQUENT_WORDS, len(space) // 10)
    rows, scores = _empty_table(size)
    everything = Selection(space, SearchOptions())
    stand_in = space.units(np.flatnonzero(space.scales)[:1])  # for a zero vector, which is never searched from

    def rank(block: slice) -> int:
        directions = space.units(block)
        directions[space.scales[block] == 0] = stand_in
        rows[block], scores[block], sure, entries = shortcuts.prober.rank(directions, _TABLE_DEPTH, len(space))
        unsure = np.flatnonzero(~sure)
        for place, hits in zip(unsure, scan(targets, directions[unsure], _TABLE_DEPTH, everything), strict=True):
            rows[block][place], scores[block][place] = hits
        return entries + len(unsure) * 2 * len(space)

    parts, done, budget = list(blocks(size, 500)), 0, _TABLE_ENTRIES_PER_WORD * len(space)
    for part, entries in zip(parts, in_threads(rank, parts), strict=True):
        done, budget = part.stop, budget - entries
        yield Progress("ranking frequent words", done, size)
        if budget < 0:
            break
    return Shortcuts(shortcuts.prober, rows[:done], scores[:done])


def _serialized(index: faiss.Index) -> NDArray[np.uint8]:
    """Without the two further copies that `faiss.serialize_index` makes, at the peak of an import's memory."""
    sizes: list[int] = []

    def count(piece: bytes) -> int:
        sizes.append(len(piece))
        return len(piece)

    writer = faiss.PyCallbackIOWriter  # type: ignore[attr-defined]
    faiss.write_index(index, writer(count))
    stream = io.BytesIO(bytes(sum(sizes)))  # a buffer that grew would be copied too
    faiss.write_index(index, writer(stream.write))
    return np.frombuffer(stream.getbuffer(), np.uint8)


def _empty_table(size: int) -> tuple[Ints, Floats]:
    return np.empty((size, _TABLE_DEPTH), np.int64), np.empty((size, _TABLE_DEPTH), np.float32)
