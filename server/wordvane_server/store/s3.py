"""A store in an S3 bucket, which several machines may share. Conditional writes keep the catalog consistent."""

import hashlib
import os
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import timedelta
from pathlib import Path

from obstore import exceptions
from obstore.store import S3Store

from wordvane_server.core.errors import InvalidArgument, Unavailable
from wordvane_server.core.progress import finish
from wordvane_server.store.bundle import Bundle, damaged
from wordvane_server.store.copies import Copies
from wordvane_server.store.locks import locked
from wordvane_server.store.staging import Staging

_CATALOG = "catalog.json"
_SILENT_SECONDS = 60  # after which a transfer counts as dead, however large it is
_PUBLISHING_SECONDS = 24 * 3600  # no lock spans machines, so an upload counts as dead only after this long


def _connect(address: str, endpoint: str, seconds: int) -> S3Store:
    return S3Store.from_url(
        address,
        client_options={
            "allow_http": endpoint.startswith("http://"),
            "connect_timeout": timedelta(seconds=2),
            "timeout": timedelta(seconds=seconds),
            "read_timeout": timedelta(seconds=min(seconds, _SILENT_SECONDS)),
        },
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=min(seconds, _SILENT_SECONDS))},
    )


class S3Backend:
    """Keys, region and endpoint come from the usual AWS_* variables."""

    def __init__(self, address: str, cache: Path, cache_bytes: int) -> None:
        self._address = address
        endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
        try:
            # The catalog is small, so silence means trouble; a version may take long.
            self._quick, self._patient = _connect(address, endpoint, 5), _connect(address, endpoint, 3600)
        except (exceptions.BaseError, ValueError) as error:
            raise InvalidArgument(f"Cannot use {address}: {_first_line(error)}. Write s3://BUCKET/PREFIX.") from None
        self._home = cache / hashlib.sha256(f"{endpoint} {address}".encode()).hexdigest()[:16]
        self.staging = Staging(self._home / "staging")
        self._copies = Copies(self._home / "versions", cache_bytes, self.staging)
        self._last: tuple[bytes | None, str | None] = None, None  # the catalog and its ETag
        self._files: dict[tuple[str, str], bytes] = {}
        self._reading = threading.Lock()
        self._failed = 0.0
        with suppress(FileNotFoundError):  # lets a new process read cached models while the bucket is out of reach
            self._last = (self._home / _CATALOG).read_bytes(), None

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.PreconditionError, exceptions.AlreadyExistsError, exceptions.NotModifiedError):
            raise
        except exceptions.BaseError as error:
            self._failed = time.monotonic()
            raise self._unavailable(_first_line(error)) from None

    def _unavailable(self, cause: str) -> Unavailable:
        return Unavailable(
            f"The object store {self._address} cannot be used, so only cached models answer and nothing can be stored. "
            f"Check that it is up, that the bucket exists, and the server's AWS_* variables. ({cause})"
        )

    def catalog(self, *, fresh: bool) -> bytes | None:
        asked = time.monotonic()
        if fresh:
            with self._reading:  # one at a time, so that an older answer never replaces a newer
                if self._failed > asked:
                    raise self._unavailable("it has just failed")
                self._read_catalog()
        return self._last[0]

    def _read_catalog(self) -> None:
        known, tag = self._last
        try:
            with self._reaching():
                reply = self._quick.get(_CATALOG, options={"if_none_match": tag} if tag else {})
                tag, data = reply.meta["e_tag"], bytes(reply.bytes())
        except exceptions.NotModifiedError:
            return
        except FileNotFoundError:
            self._last = None, None
            return
        self._last = known if data == known else data, tag
        with suppress(OSError), locked(self._home):
            (self._home / "catalog.new").write_bytes(data)
            (self._home / "catalog.new").replace(self._home / _CATALOG)

    def replace_catalog(self, old: bytes | None, new: bytes, *, freeing: bool = False) -> bool:
        known, tag = self._last
        if known != old:
            return False
        try:
            with self._reaching():
                self._quick.put(_CATALOG, new, mode={"e_tag": tag} if tag else "create", use_multipart=False)
        except (exceptions.PreconditionError, exceptions.AlreadyExistsError):
            return False
        except FileNotFoundError:
            raise self._unavailable("there is no such bucket") from None
        with suppress(Unavailable):  # the write itself is done
            self.catalog(fresh=True)
        return True

    def is_empty(self) -> bool:
        with self._reaching():
            return not any(self._quick.list("versions", chunk_size=1))

    def publishing(self) -> AbstractContextManager[None]:
        return nullcontext()

    def abandoned_before(self) -> float:
        return time.time() - _PUBLISHING_SECONDS

    def put(self, folder: str, staged: Path) -> None:
        files = [file for file in staged.rglob("*") if file.is_file()]
        self._copies.check_fits(sum(file.stat().st_size for file in files))
        with self._reaching():
            for file in files:
                self._patient.put(f"versions/{folder}/{file.relative_to(staged)}", file, max_concurrency=4)
        self._copies.adopt(folder, staged)

    def read(self, folder: str, file: str) -> bytes:
        if (folder, file) not in self._files:
            with suppress(FileNotFoundError):
                return (self._home / "versions" / folder / file).read_bytes()
            with self._reaching():
                self._files[folder, file] = bytes(self._quick.get(f"versions/{folder}/{file}").bytes())
        return self._files[folder, file]

    def _objects(self, folder: str) -> dict[str, int]:
        with self._reaching():
            return {each["path"]: each["size"] for page in self._quick.list(f"versions/{folder}") for each in page}

    def fetch(self, folder: str, label: str) -> Path:
        if found := self._copies.find(folder):
            return found
        with self.original(folder, label) as downloaded:
            finish(Bundle(downloaded, label).verify())
            return self._copies.adopt(folder, downloaded)

    @contextmanager
    def original(self, folder: str, label: str) -> Iterator[Path]:
        objects = self._objects(folder)
        self._copies.check_fits(sum(objects.values()))
        with self.staging.folder() as scratch:
            for key in objects:
                target = scratch / Path(key).relative_to("versions")
                target.parent.mkdir(parents=True, exist_ok=True)
                try:
                    with self._reaching(), target.open("wb") as file:
                        file.writelines(self._patient.get(key))
                except FileNotFoundError:
                    raise damaged(label, f"{target.name} is missing") from None
            yield scratch / folder

    def discard_copy(self, folder: str) -> None:
        self._copies.discard(folder)

    def tidy_copies(self, stored: Collection[str], used: Collection[str]) -> None:
        self._copies.tidy(stored, used)
        self._files = {key: data for key, data in list(self._files.items()) if key[0] in stored}

    def remove(self, folder: str) -> None:
        self._copies.discard(folder)
        keys = list(self._objects(folder))
        with self._reaching(), suppress(FileNotFoundError):
            self._quick.delete(keys)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:300]
