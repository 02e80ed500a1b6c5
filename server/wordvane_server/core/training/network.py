"""Runs gensim's word2vec or fastText, and reports each epoch."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

import numpy as np

from wordvane_server.core.arrays import Floats, Ints
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.subwords import Subwords
from wordvane_server.core.training.corpus_file import CorpusFile
from wordvane_server.core.training.settings import TrainingSettings

_LAST_RATE = 0.004  # as a share of the first
_LARGEST_LOSS = 2**24  # gensim sums in float32, which from here on no longer registers one word's loss


@dataclass(frozen=True)
class Epoch(Progress):
    """Epoch `done` of `total` has ended."""

    words_per_second: float = 0.0
    loss: float | None = None


def learn(
    corpus: CorpusFile, words: list[str], counts: Ints, settings: TrainingSettings
) -> Work[tuple[Floats, Subwords | None]]:
    """A vector for each word, given settings with every choice made."""
    yield Progress("training", 0, settings.epochs or 0)
    model = _untrained(settings)
    model.build_vocab_from_freq(dict(zip(words, counts.tolist(), strict=True)))
    # Any n-grams are now hashed from the real words, so the keys can change to those that the file uses.
    model.wv.index_to_key = corpus.codes
    model.wv.key_to_index = {code: row for row, code in enumerate(corpus.codes)}

    # `train` blocks and only calls back, so it gets a thread. Cancelling ends the whole process.
    events: SimpleQueue[Epoch | Exception | None] = SimpleQueue()
    threading.Thread(target=_train, args=(model, corpus, events.put), daemon=True).start()
    for event in iter(events.get, None):
        if isinstance(event, Exception):
            raise event
        yield event

    if settings.add_context:
        model.wv.vectors += model.syn1neg
    if not np.isfinite(model.wv.vectors).all():
        raise InvalidArgument(f"Training diverged at a learning_rate of {settings.learning_rate}. Use a lower one.")
    if not settings.subwords:
        return model.wv.vectors, None
    return model.wv.vectors, Subwords(model.wv.vectors_ngrams, settings.shortest_ngram, settings.longest_ngram)


def _untrained(settings: TrainingSettings) -> Any:
    from gensim.models import FastText, Word2Vec

    hierarchical = settings.objective == "hierarchical-softmax"
    assert settings.learning_rate is not None
    shared = {
        "sg": int(settings.architecture == "skip-gram"),
        "hs": int(hierarchical),
        "negative": 0 if hierarchical else settings.negatives,
        "vector_size": settings.dimensions,
        "window": settings.window,
        "epochs": settings.epochs,
        "alpha": settings.learning_rate,
        "min_alpha": settings.learning_rate * _LAST_RATE,
        "sample": settings.subsampling,
        "workers": settings.workers,
        "seed": settings.seed,
        "min_count": 1,
        "sorted_vocab": 0,
    }
    if settings.subwords:
        return FastText(min_n=settings.shortest_ngram, max_n=settings.longest_ngram, bucket=settings.buckets, **shared)
    return Word2Vec(**shared)


def _train(model: Any, corpus: CorpusFile, report: Callable[[Epoch | Exception | None], None]) -> None:
    try:
        _, read = model.train(
            corpus_file=str(corpus.path),
            total_words=corpus.tokens,
            epochs=model.epochs,
            compute_loss=True,
            callbacks=[_EpochReporter(corpus.words, report)],
        )
        if read < corpus.tokens * model.epochs:
            raise RuntimeError(f"gensim read {read} of {corpus.tokens * model.epochs} tokens")
    except Exception as error:
        report(error)
    report(None)


class _EpochReporter:
    """A gensim callback."""

    def __init__(self, words: int, report: Callable[[Epoch], None]) -> None:
        self._words, self._report = words, report
        self._epoch, self._started = 0, 0.0

    def on_epoch_begin(self, model: Any) -> None:
        model.running_training_loss = 0.0
        self._started = time.perf_counter()

    def on_epoch_end(self, model: Any) -> None:
        self._epoch += 1
        share = model.running_training_loss  # only the last worker's sum survives; fastText leaves zero
        loss = share * model.workers if 0 < share < _LARGEST_LOSS else None
        speed = self._words / (time.perf_counter() - self._started)
        self._report(Epoch("training", self._epoch, model.epochs, speed, loss))

    def on_train_begin(self, model: Any) -> None:
        pass

    def on_train_end(self, model: Any) -> None:
        pass
