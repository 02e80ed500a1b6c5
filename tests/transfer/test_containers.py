import bz2
import gzip
import lzma

import pytest

from tests.transfer.files import tarred, zipped
from wordvane_server.core.errors import InvalidFile, LimitExceeded
from wordvane_server.core.limits import Limits
from wordvane_server.formats.containers import UserFile, contents, unpacked

TEXT = b"".join(b"line %d\n" % number for number in range(20_000))


PACKINGS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda data: zipped({"README": b"hello", "__MACOSX/._a.txt": b"junk", "data/a.txt": data}),
    "tar": lambda data: tarred({"./a.txt": data, "./.DS_Store": b"junk"}),
    "tar.gz": lambda data: gzip.compress(tarred({"a.txt": data})),
    "gz in zip": lambda data: zipped({"a.txt.gz": gzip.compress(data)}),
}


@pytest.fixture
def read(tmp_path):
    def read(data, member=None, limits=None):
        (tmp_path / "upload").write_bytes(data)
        with unpacked(UserFile("mine", tmp_path / "upload"), limits or Limits(), member) as content:
            return content.stream.read()

    return read


@pytest.mark.parametrize("packing", PACKINGS)
def test_packed_bytes_come_back_whatever_the_name(read, packing):
    assert read(PACKINGS[packing](TEXT)) == TEXT


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_cut_archive_is_refused(read, packing):
    packed = PACKINGS[packing](TEXT)
    with pytest.raises(InvalidFile, match="mine is damaged or ends early"):
        read(packed[: len(packed) // 2])


@pytest.mark.parametrize("packing", PACKINGS)
def test_the_unpacked_size_has_a_limit(read, packing):
    with pytest.raises(LimitExceeded, match="--max-unpacked-bytes"):
        read(PACKINGS[packing](TEXT), limits=Limits(max_unpacked_bytes=100_000))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_member_is_chosen_by_its_path_or_its_name(read, pack):
    archive = pack({"x/a.txt": b"A", "x/b.txt": b"B"})
    assert read(archive, "b.txt") == read(archive, "x/b.txt") == b"B"
    with pytest.raises(InvalidFile, match=r"'x/a.txt', 'x/b.txt'.*--member"):
        read(archive)
    with pytest.raises(InvalidFile, match=r"no member 'c\.txt'"):
        read(archive, "c.txt")


def test_a_walk_gives_every_member(tmp_path):
    (tmp_path / "upload").write_bytes(gzip.compress(tarred({"a.txt": b"A", "b.CSV.gz": gzip.compress(b"B")})))
    walk = contents(UserFile("t.tgz", tmp_path / "upload"), Limits())
    assert [(each.name, each.suffix, each.stream.read()) for each in walk] == [
        ("t.tgz/a.txt", ".txt", b"A"),
        ("t.tgz/b.CSV.gz", ".csv", b"B"),
    ]


@pytest.mark.parametrize("megabytes", [400, 30_000])
def test_a_bomb_is_refused_before_any_of_it_is_parsed(tmp_path, megabytes):
    (tmp_path / "upload").write_bytes(gzip.compress(b"a 1\n" * (1 << 20)) * (megabytes // 4))
    with pytest.raises(LimitExceeded, match="compression bomb"):
        next(contents(UserFile("bomb.gz", tmp_path / "upload"), Limits()))


def test_a_corpus_that_repeats_one_sentence_is_no_bomb(read):
    corpus = b"the cat sat on the mat\n" * 500_000
    assert read(gzip.compress(corpus)) == corpus
