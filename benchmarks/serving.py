"""The server as a process: start-up, the cost of its safeguards, and more workers."""

import asyncio
import multiprocessing
import random
import statistics
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor

import psutil

from benchmarks.harness import duration, median_seconds, timed
from tests.servers import WORDVANE, Server, environment
from wordvane import AsyncClient

_LOAD_SECONDS = 4


def command_seconds(*arguments, runs=7):
    def once(_):
        subprocess.run([*WORDVANE, *map(str, arguments)], check=True, capture_output=True, env=environment())

    return median_seconds(once, range(runs))


def _start_to_answer(data, model, word):
    def once(_):
        start = time.perf_counter()
        with Server(data) as server, server.client() as client:
            client.neighbors(model, word)
            return time.perf_counter() - start

    return statistics.median(map(once, range(5)))


def _starts(bench, word):
    for work, arguments, most in [
        ("`wordvane --help`", ["--help"], 0.3),
        ("`wordvane near`, running server", ["near", "bench", word, "--server", bench.server.address], 0.6),
    ]:
        seconds = command_seconds(*arguments)
        bench.report(work, seconds, target=duration(most), met=seconds <= most)
    bench.report("`wordvane near`, no server", command_seconds("near", "bench", word, "--data", bench.server.data))
    bench.client.create_model("tiny", ["a", "b"], [[1, 0], [1, 1]])
    tiny, large = (_start_to_answer(bench.server.data, *each) for each in [("tiny", "a"), ("bench", word)])
    bench.compare("Start to first answer", large, "a model of 2 words", tiny, target=1 / 1.5)


def _safeguards(bench, words):
    """Both servers take turns at each word, so that they meet the same noise."""
    with (
        Server(bench.server.data) as plain,
        Server(bench.server.data, "--metrics-listen", 0, env={"WORDVANE_API_KEY": "key"}) as guarded,
        plain.client() as first,
        guarded.client("key") as second,
    ):
        for client in (first, second):
            client.neighbors("bench", words[0])
        time.sleep(3)  # for the index and the checksums
        pairs = [[timed(client.neighbors, "bench", word)[0] for client in (first, second)] for word in words[:3000]]
    without, guarded_seconds = map(statistics.median, zip(*pairs, strict=True))
    bench.compare("The quickest lookup, with a key and metrics", guarded_seconds, "without", without, target=1 / 1.1)


def _load(address, queries):
    """Answers in a fixed time, from 16 callers in this process."""

    async def callers():
        async with AsyncClient(address, connections=8) as client:

            async def call(share):
                count, end = 0, time.monotonic() + _LOAD_SECONDS
                while time.monotonic() < end:
                    query = share[count % len(share)]
                    await (client.analogy if len(query) == 3 else client.neighbors)("bench", *query)
                    count += 1
                return count

            return sum(await asyncio.gather(*(call(queries[start::16]) for start in range(16))))

    return asyncio.run(callers())


def _private_bytes(process):
    return sum(each.private_dirty for each in process.memory_maps())


def _workers(bench, words):
    chance = random.Random(1)
    kinds = {
        "frequent words": [[word] for word in words],
        "analogies": [chance.sample(words, 3) for _ in range(20_000)],
    }
    vector_bytes = 4 * bench.model.word_count * bench.model.dimensions
    for count in (1, 2):
        with (
            Server(bench.server.data, "--workers", count) as server,
            ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool,
        ):
            root = psutil.Process(server.process.pid)
            workers = root.children() if count > 1 else [root]
            for kind, queries in [(None, kinds["analogies"]), *kinds.items()]:  # the first round warms up
                before = sum(sum(worker.cpu_times()[:2]) for worker in workers)
                answers = sum(pool.map(_load, [server.address] * 2, [queries[::2], queries[1::2]]))
                busy = sum(sum(worker.cpu_times()[:2]) for worker in workers) - before
                if kind:
                    bench.report(
                        f"{count} worker{'s' * (count > 1)}, 32 callers, {kind}",
                        f"{answers / _LOAD_SECONDS:,.0f} a second",
                        quality=f"{duration(busy / answers)} of server CPU each; the callers share the cores",
                    )
            if count > 1:
                own, job = _private_bytes(workers[0]), sum(map(_private_bytes, workers[0].children()))
                bench.report(
                    "Private memory of one more worker",
                    f"{(own + job) / 1e6:,.0f} MB, {(own + job) / vector_bytes:.0%} of the vectors",
                    target="40%",
                    met=own + job <= 0.4 * vector_bytes,
                    quality=f"{job / 1e6:,.0f} MB of it is its warm job process",
                )


def run(bench):
    words = bench.words[:20_000]
    random.Random(0).shuffle(words)
    _starts(bench, next(word for word in words if word.isalpha()))
    _safeguards(bench, words)
    _workers(bench, words)
