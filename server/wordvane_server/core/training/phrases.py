"""Finds pairs of words that belong together, by normalized pointwise mutual information (Bouma 2009)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from wordvane_server.core.progress import Work
from wordvane_server.core.training.corpus import BREAK, Corpus
from wordvane_server.core.training.stop_words import ENGLISH_STOP_WORDS

_MOST_PAIRS = 4_000_000  # held while counting; beyond it the rarest are forgotten, which keeps memory flat


def find_phrases(corpus: Corpus, stop_words: Sequence[str], min_count: int, threshold: float) -> Work[list[str]]:
    """Phrases such as "new_york". None holds a stop word, an English function word or a punctuation mark."""
    min_count = max(min_count, 2)
    unwanted = {word.lower() for word in (*stop_words, *ENGLISH_STOP_WORDS)}
    usable = corpus.counts >= min_count
    for number in np.flatnonzero(usable).tolist():
        word = corpus.words[number]
        usable[number] = word.lower() not in unwanted and any(map(str.isalnum, word))

    shape = (len(usable), len(usable))
    together = sparse.csr_array(shape, dtype=np.int64)
    last = BREAK
    for block, progress in corpus.blocks("finding phrases"):
        before = np.append(last, block[:-1])
        wanted = usable[before] & usable[block]
        together = together + sparse.csr_array(
            (np.ones(wanted.sum(), np.int64), (before[wanted], block[wanted])), shape
        )
        if together.nnz > _MOST_PAIRS:
            together.data[together.data <= np.median(together.data)] = 0
            together.eliminate_zeros()
        last = block[-1]
        yield progress

    pairs = together.tocoo()
    shares, pair_shares = corpus.counts / corpus.tokens, pairs.data / corpus.tokens
    score = np.log(pair_shares / (shares[pairs.row] * shares[pairs.col])) / -np.log(pair_shares)
    chosen = (pairs.data >= min_count) & (score >= threshold)
    return [f"{corpus.words[a]}_{corpus.words[b]}" for a, b in zip(pairs.row[chosen], pairs.col[chosen], strict=True)]
