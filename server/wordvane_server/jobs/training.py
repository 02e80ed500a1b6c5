"""Jobs that train a model on text, and that score models on test sets."""

from collections.abc import Sequence
from dataclasses import replace

from wordvane_server.core.evaluation import EvaluationSettings, Score, evaluate
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.training.settings import TokenSettings, TrainingSettings
from wordvane_server.core.training.trainer import train
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.evaluation_sets import read_test_set, standard_files
from wordvane_server.formats.texts import TextFormat, TextReader
from wordvane_server.formats.word_lists import read_word_list
from wordvane_server.jobs.job import Job
from wordvane_server.store.models import publish_model
from wordvane_server.store.store import Summary


def train_model(
    job: Job,
    name: str,
    files: Sequence[UserFile],
    stop_word_file: UserFile | None,
    text_format: TextFormat,
    tokens: TokenSettings,
    settings: TrainingSettings,
) -> Work[Summary]:
    if stop_word_file:
        listed = read_word_list(stop_word_file, job.limits, text_format.encoding)
        tokens = replace(tokens, stop_words=(*tokens.stop_words, *listed))
    trained = yield from train(TextReader(files, text_format, job.limits), tokens, settings, job.scratch, job.limits)
    source = f"trained on {files[0].name}" + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")
    return (
        yield from publish_model(
            job.store, name, trained.space, source=source, settings=trained.settings, warnings=trained.warnings
        )
    )


def evaluate_models(
    job: Job, references: Sequence[str], files: Sequence[UserFile], encoding: str | None, settings: EvaluationSettings
) -> Work[list[tuple[str, Score]]]:
    """With no files, on the standard sets."""
    yield Progress("reading")
    test_sets = [read_test_set(file, job.limits, encoding if files else None) for file in files or standard_files()]
    scores = []
    for reference in references:
        space = job.model(reference).space
        for test_set in test_sets:
            scores += [(reference, score) for score in (yield from evaluate(space, test_set, settings))]
    return scores
