"""64 callers while aliases swap and jobs run. SOAK_SECONDS sets how long; the full run has 300."""

import asyncio
import os
import random
import time

import psutil
import pytest

from tests.servers import Server
from wordvane import AsyncClient

SECONDS = float(os.environ.get("SOAK_SECONDS", 8))


@pytest.mark.timeout(180 + SECONDS)
def test_no_call_fails_no_reply_mixes_versions_and_nothing_leaks(tmp_path, sample):
    words, vectors = sample[0][:1500], sample[1][:1500]
    # Odd versions hold the same words with other vectors, so a reply's words tell which version made it.
    contents = [vectors, vectors[::-1]]
    asked, calls, usage = words[100:140], [0], []

    async def soak(server):
        async with AsyncClient(server.address, connections=2) as client:
            expected = []
            for content in contents:
                await client.create_model("reference", words, content)
                expected.append([each.words for each in await client.neighbors_batch("reference", asked, limit=3)])
            await client.set_alias((await client.create_model("m", words, contents[1])).reference, "prod")
            end = time.monotonic() + SECONDS

            async def call(chance):
                while time.monotonic() < end:
                    rows = chance.sample(range(len(asked)), chance.choice([1, 1, 1, 8]))
                    if len(rows) == 1:
                        found = [await client.neighbors("m@prod", asked[rows[0]], limit=3)]
                    else:
                        found = await client.neighbors_batch("m@prod", [asked[row] for row in rows], limit=3)
                    (version,) = {int(each.version.partition("@")[2]) for each in found}
                    assert [each.words for each in found] == [expected[version % 2][row] for row in rows]
                    calls[0] += 1

            async def roll():
                version = 1
                while time.monotonic() < end:
                    version += 1
                    await client.create_model("m", words, contents[version % 2])
                    for target in (version, version - 1, version):
                        await client.set_alias(f"m@{target}", "prod")
                    await client.prune("m")
                    await client.train_map("m@prod", most_frequent=500)
                return version

            async def watch():
                process = psutil.Process(server.process.pid)
                while time.monotonic() < end:
                    memory = process.memory_info()
                    usage.append((memory.rss - memory.shared, process.num_fds()))
                    await asyncio.sleep(SECONDS / 40)

            return (await asyncio.gather(roll(), watch(), *(call(random.Random(seed)) for seed in range(64))))[0]

    with Server(tmp_path, "--job-niceness=0") as server:
        versions = asyncio.run(soak(server))
        assert not server.events("bug")
    half = len(usage) // 2
    (early_memory, early_files), (late_memory, late_files) = (
        map(max, zip(*part, strict=True)) for part in (usage[:half], usage[half:])
    )
    print(
        f"{calls[0]} calls, {versions} versions; bytes and descriptors in each half:",
        early_memory,
        early_files,
        late_memory,
        late_files,
    )
    assert versions >= 2
    assert late_memory < early_memory + (30 << 20)
    assert late_files < early_files + 40
