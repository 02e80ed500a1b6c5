"""Uses every part of the SDK, in an environment that has only the client. Usage: check_client.py WORDVANE DATA"""

import asyncio
import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from wordvane import AsyncClient, Client, errors, text, word


def check(client):
    assert client.neighbors("en", word("king") - word("man") + word("woman"), limit=1).words == ["queen"]
    assert client.analogy("en", "man", "king", "woman")[0].word == "queen"
    assert client.neighbors_batch("en", ["he", "zzyzx"])[1].error.reason == "UNKNOWN_WORD"
    assert client.embed("en", ["king", text("a fine day")]).shape == (2, 300)
    assert client.spectrum("en", "hot", "cold")[0].word == "hot"
    assert len(client.taxonomy("en", ["cat"], limit=30).words) == 30
    try:
        client.neighbors("en", "oecan")
        raise AssertionError("no error")
    except errors.UnknownWordError as error:
        assert "ocean" in error.suggestions

    words = list(client.words("en", limit=500))
    vectors = client.embed("en", words)
    client.create_model("mirror", words, vectors[:, ::-1])
    client.export_model("mirror", "mirror.parquet")
    assert client.import_model("mirror", "mirror.parquet").version == 2
    np.testing.assert_array_equal(client.embed("mirror", words), vectors[:, ::-1])
    client.fit_translator(
        "same", source="en", target="mirror", dictionary=list(zip(words, words, strict=True)), method="orthogonal"
    )
    assert client.translate("same", "house")[0].word == "house"
    assert client.train_model("tiny", ["the cat sat", "the dog ran"] * 20, epochs=2).word_count == 5

    word_map = client.train_map("en", most_frequent=200, rows=6, columns=7)
    assert word_map.codebook.shape == (6, 7, 300)
    clusters = client.cluster("en", words=words, clusters=4, projection="pca")
    for picture in (word_map, clusters):
        for path in ("picture.html", "picture.png"):
            picture.save(path)
            assert Path(path).stat().st_size > 10_000


async def check_async(address):
    async with AsyncClient(address) as client:
        assert (await client.create_model("toy", ["a", "b"], [[1, 0], [1, 1]])).word_count == 2
        assert (await client.neighbors("toy", "a")).words == ["b"]


assert importlib.util.find_spec("wordvane_server") is None
command = [sys.argv[1], "serve", "--listen", "127.0.0.1:0", "--data", sys.argv[2]]
with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
    try:
        address = json.loads(server.stderr.readline())["address"]
        with Client(address) as connected:
            check(connected)
        asyncio.run(check_async(address))
    finally:
        server.terminate()
print("The client works on numpy", np.__version__)
