"""Where vector files come from: this machine, a URL, or gensim-data's well-known models."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from wordvane._files import FilePath
from wordvane._uploads import Outgoing, local_file, named_bytes
from wordvane._wire import CHUNK_BYTES
from wordvane.errors import InvalidArgumentError, InvalidFileError, NotFoundError, UnavailableError
from wordvane.v1.common_pb2 import Upload

GENSIM_DATA = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
WELL_KNOWN = (
    *(f"glove-wiki-gigaword-{dimensions}" for dimensions in (50, 100, 200, 300)),
    *(f"glove-twitter-{dimensions}" for dimensions in (25, 50, 100, 200)),
    "word2vec-google-news-300",
    "word2vec-ruscorpora-300",
    "fasttext-wiki-news-subwords-300",
    "conceptnet-numberbatch-17-06-300",
)
_STALL_SECONDS = 60
_WORD_LISTS = {".npy": ".words.txt", ".tsv": ".metadata.tsv"}  # as an export names them


def well_known_url(model: str, mirror: str | None) -> str:
    if model not in WELL_KNOWN:
        raise NotFoundError(
            f"{model!r:.60} is not a well-known model. Choose from: {', '.join(WELL_KNOWN)}.",
            difflib.get_close_matches(model, WELL_KNOWN),
        )
    return f"{(mirror or GENSIM_DATA).rstrip('/')}/{model}/{model}.gz"


def vector_files(source: FilePath, words: FilePath | None) -> list[Outgoing]:
    """The vectors and then their word list, or the parts in a Parquet folder."""
    if not _is_url(source):
        path = Path(source).expanduser()
        if path.is_dir():
            parts = sorted(path.rglob("[!._]*.parquet"), key=_natural_order)
            if not parts:
                raise InvalidFileError(f"{source} is a folder with no .parquet files in it. Name a vector file.")
            return [local_file(part, f"{path.name}/{part.name}") for part in parts]
        if words is None and (ending := _WORD_LISTS.get(path.suffix.lower())):
            beside = path.with_name(path.stem.removesuffix(".vectors") + ending)
            words = beside if beside.is_file() else None
    return [_download(str(each)) if _is_url(each) else local_file(each) for each in (source, words) if each is not None]


def beginning(file: Outgoing, size: int) -> Outgoing:
    """About the first `size` bytes. The rest is never read."""

    def parts() -> Iterator[Upload]:
        sent = 0
        for part in file.parts:
            yield part
            sent += len(part.data)
            if sent >= size:
                return

    return Outgoing(parts(), size)


def _is_url(source: FilePath) -> bool:
    return isinstance(source, str) and re.match(r"[A-Za-z][\w+.-]+://", source) is not None


def _natural_order(path: Path) -> str:
    """So that part.10 follows part.9."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))


def _download(url: str) -> Outgoing:
    """Starts the request now, to learn the size; the body passes through without touching this machine's disk."""
    from http.client import HTTPException
    from urllib import request
    from urllib.error import HTTPError

    if not url.lower().startswith(("http://", "https://")):
        raise InvalidArgumentError(f"Cannot open a {url.partition(':')[0]} URL. Use http or https, or a file's path.")
    shown = re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)  # passwords and signatures stay out of messages
    if "@" in url.split("/")[2]:
        raise InvalidArgumentError(f"The URL of {shown} holds a login. Download the file yourself, and import that.")
    opener = request.OpenerDirector()  # without the handlers for ftp and file, which a redirect could ask for
    for handler in (
        request.ProxyHandler(),
        request.UnknownHandler(),
        request.HTTPHandler(),
        request.HTTPSHandler(),
        request.HTTPRedirectHandler(),
        request.HTTPDefaultErrorHandler(),
        request.HTTPErrorProcessor(),
    ):
        opener.add_handler(handler)
    opener.addheaders = [("User-Agent", "wordvane")]
    try:
        response = opener.open(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), timeout=_STALL_SECONDS)
    except HTTPError as error:
        error.close()
        raise InvalidFileError(f"{shown} answered {error.code} {error.reason:.60}. Check the URL.") from None
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", type(error).__name__)
        raise UnavailableError(f"Cannot download {shown}: {reason}. Check the URL and the network.") from None

    def chunks() -> Iterator[bytes]:
        with response:
            try:
                while chunk := response.read(CHUNK_BYTES):
                    yield chunk
                if response.length:  # urllib takes a closed connection for the end
                    raise ConnectionError(f"{response.length:,} bytes are missing")
            except (OSError, HTTPException) as error:
                raise UnavailableError(f"The download of {shown} broke off ({error}). Try again.") from None

    name = unquote(urlsplit(url).path.rpartition("/")[2]) or shown
    return named_bytes(name, chunks(), response.length or 0)
