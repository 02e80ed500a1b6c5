"""Users' uploads as byte streams, through gz, bz2, xz, zip and tar. The bytes decide, never the name.

An Excel workbook is an archive whose members are its sheets.
"""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any
from uuid import uuid4

from wordvane_server.core.errors import InvalidFile, LimitExceeded, listed, quoted
from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import Progress
from wordvane_server.formats.workbooks import SheetText, is_workbook, sheets

_BUFFER = 1 << 20
_HEAD_BYTES = 1 << 16  # what `peek` shows of a stream that has not been read
# Real text packs 3 to 10 times. A small corpus may repeat one sentence, so any ratio passes below the free size.
_BOMB_RATIO = 200
_BOMB_FREE_BYTES = 256 << 20

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
_COMPRESSED_SUFFIX = re.compile(r"\.(gz|bz2|xz)$", re.IGNORECASE)
_SYSTEM_FILE = re.compile(r"(^|/)(__MACOSX/|\.[^./]|Thumbs\.db$|_SUCCESS$)")
_OFFICE_PARTS = {"[Content_Types].xml", "docProps/app.xml", "META-INF/manifest.xml"}
_PAPERWORK = re.compile(r"(^|/)(readme|licen[cs]e|copying|notice)[^/]*$|(^|/)meta\.json$", re.IGNORECASE)


@dataclass(frozen=True)
class UserFile:
    """An upload on the server's disk. `name` is the user's name for it: a label and a hint, never a path to open."""

    name: str
    path: Path


@dataclass(frozen=True)
class Content:
    """One unpacked file. Reading `stream` raises `InvalidFile` on damage and `LimitExceeded` past a limit."""

    name: str  # for messages, such as "glove.6B.zip/glove.6B.50d.txt"
    member: str | None  # its name in the archive, if it came from one
    stream: io.BufferedReader  # seekable only if `path` is set
    path: Path | None  # set when these very bytes lie on disk
    _upload: "_Upload"
    is_sheet: bool = False  # of a workbook: UTF-8, with tabs between its cells

    @property
    def inner_name(self) -> str:
        """The name without folders and compression: "a.csv" for "x.zip/data/a.csv.gz". A sheet has its workbook's."""
        path = PurePosixPath(self.name)
        return _COMPRESSED_SUFFIX.sub("", (path.parent if self.is_sheet else path).name)

    @cached_property
    def suffix(self) -> str:
        """Of the inner name, in lower case, with its dot."""
        return ".tsv" if self.is_sheet else PurePosixPath(self.inner_name).suffix.lower()

    def progress(self, phase: str = "reading") -> Progress:
        """In bytes of the upload."""
        return Progress(phase, self._upload.raw.tell(), self._upload.size)

    def check_unpacked(self, size: int) -> None:
        """For a format with compression of its own: refuse a size past the limit, or that of a bomb."""
        self._upload.check(size, self._upload.size)

    def on_disk(self, scratch: Path) -> Path:
        """For formats that need random access: the unread content as a file, copied only if it is packed."""
        if self.path:
            return self.path
        path = scratch / uuid4().hex
        with path.open("wb") as copy:
            shutil.copyfileobj(self.stream, copy, _BUFFER)
        return path


@contextmanager
def unpacked(file: UserFile, limits: Limits, member: str | None = None) -> Iterator[Content]:
    """The file's content, or one member of an archive; its only member needs no naming."""
    wanted = choose_member(file, member_names(file, limits), member)
    with closing(contents(file, limits)) as walk:
        yield next(content for content in walk if content.member == wanted)


def contents(file: UserFile, limits: Limits) -> Generator[Content, None, None]:
    """Every file in an archive in stored order, or the file itself. Each is open until the next is asked for."""
    raw: io.BufferedReader = io.BufferedReader(io.FileIO(file.path), _HEAD_BYTES)
    with raw:
        upload = _Upload(file, raw, limits)
        stream = upload.decompressed(raw)
        head = stream.peek(512)
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) and stream is raw:
            members = _zip_members(upload)
        elif head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
            members = _tar_members(upload, stream)
        else:
            yield Content(file.name, None, stream, file.path if stream is raw else None, upload)
            return
        for name, packed in members:
            if isinstance(packed, SheetText):
                yield Content(f"{file.name}/{name}", name, upload.guarded(packed), None, upload, is_sheet=True)
            elif not _SYSTEM_FILE.search(name):
                yield Content(f"{file.name}/{name}", name, upload.decompressed(upload.guarded(packed)), None, upload)


def member_names(file: UserFile, limits: Limits) -> list[str] | None:
    """An archive's files, or None for a file that is no archive. This also proves a compressed tar's checksum."""
    names = []
    for content in contents(file, limits):
        if content.member is None:
            return None
        names.append(content.member)
    return names


def without_paperwork(names: list[str]) -> list[str]:
    """The members that may hold data: not a README or a licence, unless there is nothing else."""
    return [name for name in names if not _PAPERWORK.search(name)] or names


def choose_member(file: UserFile, names: list[str] | None, member: str | None) -> str | None:
    if names is None:
        if member is not None:
            raise InvalidFile(f"{file.name} is not a zip or tar archive, so it has no members. Leave out `member`.")
        return None
    if not names:
        raise InvalidFile(f"{file.name}: the archive is empty. Download or pack it again.")
    if member is None:
        matches = without_paperwork(names)
    else:
        matches = [member] if member in names else [name for name in names if name.endswith("/" + member)]
    if len(matches) == 1:
        return matches[0]
    problem = "holds several files or sheets" if matches else f"has no member {quoted(member or '')}; it holds"
    raise InvalidFile(
        f"{file.name} {problem}: {listed(matches or names, 20)}. "
        "Save one alone, or for vectors and texts choose it with `member` (--member NAME)."
    )


class _Upload:
    """The packed file, and the account of what has come out of it."""

    def __init__(self, file: UserFile, raw: io.BufferedReader, limits: Limits) -> None:
        self.name, self.raw, self.limits = file.name, raw, limits
        self.size = file.path.stat().st_size
        self._unpacked: dict[int, int] = {}  # by layer of packing, over all members

    def decompressed(self, stream: io.BufferedReader) -> io.BufferedReader:
        head = stream.peek(16)
        opener = next((opener for magic, opener in _COMPRESSIONS.items() if re.match(magic, head)), None)
        if opener is None:
            return stream
        if stream is not self.raw:
            return self.guarded(opener(stream), layer=2)
        # A trial without parsing shows a bomb in a second. Damage waits: the reader may stop before it.
        with suppress(InvalidFile):
            trial = self.guarded(opener(stream), layer=0)
            while stream.tell() < _BOMB_FREE_BYTES // _BOMB_RATIO and trial.read(_BUFFER):
                pass
        stream.seek(0)
        self._unpacked.clear()
        return self.guarded(opener(stream), layer=0)

    def guarded(self, source: IO[bytes] | SheetText, layer: int = 1) -> io.BufferedReader:
        def read(size: int) -> bytes:
            with self.naming_damage():
                data = source.read(size)
            self._unpacked[layer] = self._unpacked.get(layer, 0) + len(data)
            self.check(self._unpacked[layer], self.raw.tell())
            return data

        return io.BufferedReader(_Reader(read), _HEAD_BYTES)

    def check(self, size: int, packed: int) -> None:
        self.limits.check("max_unpacked_bytes", size, f"unpacked bytes in {self.name}", "Send a smaller file")
        if size > max(_BOMB_FREE_BYTES, _BOMB_RATIO * packed):
            raise LimitExceeded(
                f"{self.name} unpacks to over {_BOMB_RATIO} times its size, as a compression bomb does. "
                "If it is real data, unpack it and send that."
            )

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise InvalidFile(
                f"{self.name} is damaged or ends early ({str(error)[:200]}). Download or pack it again."
            ) from error


class _Reader(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _zip_members(upload: _Upload) -> Iterator[tuple[str, IO[bytes] | SheetText]]:
    try:
        with upload.naming_damage(), zipfile.ZipFile(upload.raw) as archive:
            upload.check(sum(entry.file_size for entry in archive.infolist()), upload.size)
            if is_workbook(archive):
                yield from sheets(archive, upload.raw, upload.name)
                return
            if _OFFICE_PARTS.intersection(archive.namelist()):
                raise InvalidFile(f"{upload.name} is an office document. Save it as .xlsx, CSV or plain text.")
            for entry in archive.infolist():
                if not entry.filename.endswith("/"):
                    with archive.open(entry) as member:
                        yield entry.filename, member
    except (RuntimeError, ValueError) as error:  # zipfile's words for passwords, unknown methods and bad names
        raise InvalidFile(
            f"{upload.name} cannot be unzipped ({str(error)[-100:]}). Unpack it yourself and send its content."
        ) from error


def _tar_members(upload: _Upload, stream: io.BufferedReader) -> Iterator[tuple[str, IO[bytes]]]:
    mode: Any = "r:" if stream.seekable() else "r|"
    with upload.naming_damage(), tarfile.open(fileobj=stream, mode=mode, errors="backslashreplace") as archive:
        for entry in archive:
            if entry.isfile() and (member := archive.extractfile(entry)):
                yield entry.name.removeprefix("./"), member
        while stream.read(_BUFFER):  # the compression's checksum comes last
            pass
