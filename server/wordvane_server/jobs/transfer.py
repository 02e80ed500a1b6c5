"""Jobs that import and export vector files."""

from dataclasses import asdict, dataclass

from wordvane_server.core.progress import Work
from wordvane_server.formats.collector import Repair
from wordvane_server.formats.containers import UserFile
from wordvane_server.formats.vectors.reading import read_vectors
from wordvane_server.formats.vectors.settings import ExportSettings, ImportSettings, VectorFormat
from wordvane_server.formats.vectors.writing import Exported, write_vectors
from wordvane_server.jobs.job import Job
from wordvane_server.store.models import publish_model
from wordvane_server.store.store import Summary


@dataclass(frozen=True)
class ImportReport:
    model: Summary
    format: VectorFormat
    rows_read: int
    repairs: list[Repair]


def import_model(job: Job, name: str, files: list[UserFile], settings: ImportSettings) -> Work[ImportReport]:
    read = yield from read_vectors(files, settings, job.limits, job.scratch)
    used = asdict(settings) | {"format": read.format, "partial": None}
    model = yield from publish_model(
        job.store,
        name,
        read.space,
        source=read.source,
        settings={setting: value for setting, value in used.items() if value is not None},
        warnings=read.warnings,
    )
    return ImportReport(model, read.format, read.rows_read, read.repairs)


def export_model(job: Job, reference: str, settings: ExportSettings) -> Work[Exported]:
    model = job.model(reference)
    yield from model.version.verify()  # or damage would leave here under a fresh checksum
    return (yield from write_vectors(model.space, settings, job.limits, job.scratch))
