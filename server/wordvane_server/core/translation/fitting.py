"""From two models and a dictionary to a translator, with a report on how good it is."""

from collections.abc import Iterable
from dataclasses import dataclass

from wordvane_server.core.arrays import Floats
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.search import Searcher
from wordvane_server.core.space import Space
from wordvane_server.core.translation import hubness
from wordvane_server.core.translation.lexicon import Coverage, look_up, require_enough, spelled_alike
from wordvane_server.core.translation.precision import Precision, Quiz
from wordvane_server.core.translation.projection import Alignment, Language
from wordvane_server.core.translation.selection import Contest, Method
from wordvane_server.core.translation.translator import Side

_POOR_PRECISION = 0.2
_POOR_COVERAGE = 0.5


@dataclass(frozen=True)
class FitSettings:
    method: Method | None = None  # None picks the best on held-out words
    seed: int = 0


@dataclass(frozen=True)
class Report:
    method: Method
    coverage: Coverage
    held_out: Precision
    trials: dict[Method, float]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Fitted:
    source: Side
    target: Side
    report: Report


def fit(
    source: Space, target: Space, entries: Iterable[tuple[str, str]] | None, settings: FitSettings, limits: Limits
) -> Work[Fitted]:
    """Without `entries`, the words spelled alike in both models are the dictionary."""
    # Three float32 copies of the shared vectors, and about twenty float64 square matrices.
    memory = 12 * (len(source) + len(target)) * target.dimensions + 160 * max(source.dimensions, target.dimensions) ** 2
    limits.check("max_job_memory", memory, "bytes of memory for this translator", "Align smaller models")
    yield Progress("matching words")
    lexicon = spelled_alike(source, target) if entries is None else look_up(source, target, entries)
    require_enough(lexicon, source, target, has_dictionary=entries is not None)

    contest = Contest(Language(source), Language(target), lexicon.pairs, settings.seed, entries is None)
    training, quiz = contest.split()
    tried = yield from contest.candidates(training, quiz, settings.method)
    chosen = tried[-1] if settings.method else contest.winner(tried)
    alignment = yield from contest.refit(chosen)

    yield Progress("aligning")
    source_vectors, target_vectors = alignment.source.first(source), alignment.target.first(target)
    source_hubness, target_hubness = yield from hubness.both_ways(source_vectors, target_vectors)

    held_out = yield from _held_out(quiz, chosen.alignment, target_hubness)
    trials = {candidate.method: candidate.precision for candidate in tried}
    warnings = _warnings(lexicon.coverage, held_out)
    return Fitted(
        Side(source, alignment.source, source_vectors, source_hubness),
        Side(target, alignment.target, target_vectors, target_hubness),
        Report(chosen.method, lexicon.coverage, held_out, trials, warnings),
    )


def _held_out(quiz: Quiz, unseen: Alignment, final_hubness: Floats) -> Work[Precision]:
    """Precision by the matrices that never saw the quiz's words.

    Hubness is the costliest part of a fit, so the final one is borrowed. But the final fit drew each asked word toward
    its answers, which raised their hubness, so theirs is measured again.
    """
    vectors, penalties = unseen.target.first(quiz.target), final_hubness.copy()
    answers = sorted(set().union(*quiz.answers.values()))
    penalties[answers] = hubness.one_way(vectors[answers], unseen.source.first(quiz.source))
    searcher = Searcher(Side(quiz.target, unseen.target, vectors, penalties).targets("csls"))
    return (yield from quiz.take(unseen.source.apply(quiz.source.units(quiz.asked)), searcher))


def _warnings(coverage: Coverage, held_out: Precision) -> tuple[str, ...]:
    warnings = []
    if coverage.usable_pairs < _POOR_COVERAGE * coverage.pairs:
        warnings.append(
            f"The models know only {coverage.usable_pairs:,} of the dictionary's {coverage.pairs:,} pairs. "
            "Check that it holds single words of the two models' languages."
        )
    if held_out.at_1 < _POOR_PRECISION:
        warnings.append(
            f"Only {held_out.at_1:.0%} of the {held_out.words:,} held-out words were translated right. "
            "Give a larger or cleaner dictionary, or models trained on more text."
        )
    return tuple(warnings)
