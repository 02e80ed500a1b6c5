"""The steps from text to a model, with every check made before the long one starts."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from wordvane_server.core.arrays import Ints
from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Work
from wordvane_server.core.space import Space
from wordvane_server.core.tokenizer import Tokenizer
from wordvane_server.core.training.corpus import Corpus, Source, read_corpus
from wordvane_server.core.training.corpus_file import write_corpus_file
from wordvane_server.core.training.network import learn
from wordvane_server.core.training.settings import TokenSettings, TrainingSettings


@dataclass(frozen=True)
class Trained:
    space: Space
    settings: dict[str, Any]  # those used, as JSON values
    warnings: list[str]


def train(
    source: Source, tokens: TokenSettings, settings: TrainingSettings, scratch: Path, limits: Limits
) -> Work[Trained]:
    settings.check(limits)
    tokenizer, corpus = yield from _read(source, tokens, settings, scratch / "numbers", limits)
    kept = _kept_words(corpus, settings, limits)
    words, counts = [corpus.words[number] for number in kept.tolist()], corpus.counts[kept]
    settings = settings.suited_to(corpus.tokens, len(words))
    limits.check(
        "max_job_memory",
        settings.memory(len(words)),
        f"bytes of memory for {len(words):,} words of {settings.dimensions:,} dimensions",
        f"Lower dimensions{', buckets' * settings.subwords} or max_words, raise min_count",
    )
    file = yield from write_corpus_file(corpus, kept, scratch / "corpus")
    if not file.has_context:
        raise InvalidArgument(
            "No sentence has two words to learn from. Put a whole sentence on each line, with spaces between its "
            "words; from Python, pass a list of sentences rather than of words."
        )
    # A phrase that was too rare to keep must stay two words in queries.
    tokenizer = replace(tokenizer, phrases=sorted(set(tokenizer.phrases).intersection(words)))
    record = _record(settings, tokens, tokenizer) | {"corpus_tokens": corpus.tokens}
    warnings = _warnings(corpus.tokens, file.words)
    corpus.path.unlink()
    del corpus  # its rare words can outweigh the model

    vectors, subwords = yield from learn(file, words, counts, settings)
    file.path.unlink()
    space = replace(Space.of(words, vectors), counts=counts, tokenizer=tokenizer, subwords=subwords)
    return Trained(space, record, warnings)


def _read(
    source: Source, tokens: TokenSettings, settings: TrainingSettings, path: Path, limits: Limits
) -> Work[tuple[Tokenizer, Corpus]]:
    tokenizer = tokens.tokenizer(token_lists=isinstance(next(filter(None, source.passages()), ""), list))
    if tokens.phrases:
        from wordvane_server.core.training.phrases import find_phrases

        # Stop words stay for now, or the words around one would pass for neighbours.
        plain = yield from read_corpus(source, replace(tokenizer, stop_words=()), path, limits)
        if plain.tokens:
            min_count = settings.min_count_for(plain.tokens)
            phrases = yield from find_phrases(plain, tokenizer.stop_words, min_count, tokens.phrase_threshold)
            tokenizer = replace(tokenizer, phrases=phrases)
    corpus = yield from read_corpus(source, tokenizer, path, limits)
    if not corpus.tokens:
        besides = " besides stop words" if tokenizer.stop_words else ""
        raise InvalidArgument(f"The corpus is empty: it holds no words{besides}. Check the files and their column.")
    return tokenizer, corpus


def _kept_words(corpus: Corpus, settings: TrainingSettings, limits: Limits) -> Ints:
    """The numbers of the model's words, most frequent first."""
    min_count = settings.min_count_for(corpus.tokens)
    fitting = np.fromiter(map(len, corpus.words), np.int64) <= limits.max_word_length
    counts = np.where(fitting, corpus.counts, 0)
    kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
    if np.count_nonzero(counts) < 2:
        raise InvalidArgument("Training needs at least two distinct words. Use more text, with spaces between words.")
    if len(kept) < 2:
        raise InvalidArgument(
            f"A min_count of {min_count:,} removes every word{' but one' * len(kept)} of the corpus's "
            f"{np.count_nonzero(counts):,}. Lower min_count to {np.sort(counts)[-2]:,} or less, or use more text."
        )
    return kept[: settings.max_words]


def _record(settings: TrainingSettings, tokens: TokenSettings, tokenizer: Tokenizer) -> dict[str, Any]:
    record = asdict(settings) | asdict(tokenizer)
    record |= {"stop_words": len(tokenizer.stop_words), "phrases": len(tokenizer.phrases)}
    unused = {"split_clitics"}
    if not settings.subwords:
        unused |= {"shortest_ngram", "longest_ngram"}
    if settings.objective != "negative-sampling":
        unused.add("negatives")
    if tokens.phrases:
        record["phrase_threshold"] = tokens.phrase_threshold
    return {name: value for name, value in record.items() if value is not None and name not in unused}


def _warnings(tokens: int, kept: int) -> list[str]:
    if 2 * kept >= tokens:
        return []
    return [f"The model's words cover only {kept / tokens:.0%} of the corpus. Lower min_count or raise max_words."]
