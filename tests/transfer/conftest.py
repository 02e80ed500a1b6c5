import itertools

import pytest

from tests.transfer.files import read_files

_uploads = itertools.count()


@pytest.fixture
def read(tmp_path):
    """Reads bytes or text as an uploaded file, with no server: `read("a 1 2", name="a.txt", first=1)`."""

    def read(data, *others, name="vectors.txt", **settings):
        paths = []
        for content, file_name in [(data, name), *others]:
            paths.append(tmp_path / str(next(_uploads)) / file_name)
            paths[-1].parent.mkdir()
            paths[-1].write_bytes(content.encode() if isinstance(content, str) else content)
        return read_files(paths, tmp_path, **settings)

    return read
