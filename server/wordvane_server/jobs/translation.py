"""Jobs that fit a translator, score one, and publish its aligned vectors."""

from dataclasses import asdict

from wordvane_server.core.errors import InvalidArgument
from wordvane_server.core.progress import Progress, Work
from wordvane_server.core.translation.fitting import FitSettings, fit
from wordvane_server.core.translation.lexicon import Coverage
from wordvane_server.core.translation.precision import Precision
from wordvane_server.core.translation.publishing import PublishSettings, aligned_space
from wordvane_server.core.translation.translator import Retrieval, score
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.dictionaries import read_dictionary
from wordvane_server.jobs.job import Job
from wordvane_server.store.models import publish_model
from wordvane_server.store.store import Summary
from wordvane_server.store.translators import TRANSLATOR, publish_translator


def fit_translator(
    job: Job, name: str, models: tuple[str, str], file: UserFile | None, encoding: str | None, settings: FitSettings
) -> Work[Summary]:
    source, target = map(job.model, models)
    yield Progress("reading")
    entries = read_dictionary(file, job.limits, encoding) if file else None
    fitted = yield from fit(source.space, target.space, entries, settings, job.limits)
    for model in (source, target):
        yield from model.version.verify()
    return (yield from publish_translator(job.store, name, source, target, fitted, file.name if file else ""))


def score_translator(
    job: Job, reference: str, file: UserFile, encoding: str | None, reverse: bool, retrieval: Retrieval
) -> Work[tuple[Precision, Coverage]]:
    sides = job.shelf.open(TRANSLATOR, reference).sides(reverse)
    return (yield from score(*sides, read_dictionary(file, job.limits, encoding), retrieval))


def publish_aligned(job: Job, reference: str, name: str, labels: list[str], settings: PublishSettings) -> Work[Summary]:
    translator = job.shelf.open(TRANSLATOR, reference)
    names = [model.partition("@")[0] for model in translator.models]
    labels = labels or (names if names[0] != names[1] else translator.models)
    if len(labels) != 2:
        raise InvalidArgument(f"There are {len(labels)} labels. Give two: one for the source, and one for the target.")
    space = aligned_space(*translator.sides(), (labels[0], labels[1]), settings, job.limits)
    yield from translator.version.verify()
    source = f"aligned by {translator.reference}"
    return (yield from publish_model(job.store, name, space, source=source, settings=asdict(settings)))
