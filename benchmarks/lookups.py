"""Neighbours and analogies, beside gensim's `most_similar`, ScaNN and pgvector. Each timed query is asked once."""

import asyncio
import shutil
import statistics
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import numpy as np

from benchmarks.harness import duration, median_seconds, timed
from benchmarks.lookup_peers import Pgvector, Scann, postgres
from benchmarks.lookup_questions import Questions
from tests.servers import WORDVANE
from wordvane import AsyncClient
from wordvane.v1.common_pb2 import Query
from wordvane.v1.lookup_service_pb2 import FindNeighborsRequest, FindNeighborsResponse

SINGLES = 300
FREQUENT_WORD = "One frequent word"
CALLERS = 16


def add_options(parser):
    parser.add_argument("--pgvector", action="store_true", help="also build pgvector's index, which takes minutes")
    parser.add_argument("--no-scann", action="store_true", help="do not build ScaNN's index")


def run(bench):
    lookups = Lookups(bench)
    lookups.singles()
    lookups.batches()
    lookups.options()
    lookups.interfaces()
    lookups.callers()
    lookups.beside_a_job()
    if not bench.options.no_scann:
        lookups.beside_scann()
    if bench.options.pgvector:
        lookups.beside_pgvector()
    else:
        bench.skip("pgvector", "pass --pgvector")


class Lookups:
    def __init__(self, bench):
        self.bench, self.client, self.model = bench, bench.client, bench.model.name
        self.gensim, self.ask = bench.keyed_vectors, Questions(bench.keyed_vectors)
        self.client.verify(self.model)  # takes as long as the server's own check of a new model, which would add noise
        # Its best round, since anything else that runs slows BLAS's threads badly, which would flatter every ratio.
        self.gensim_seconds = min(median_seconds(self.gensim.most_similar, self.frequent_words(15)) for _ in range(8))
        self.done = {}  # for the other peers: each kind of work, with its questions, their floors, and our seconds
        time.sleep(0.5)  # BLAS threads spin for a while after gensim's last product

    def find(self, query, **options):
        if isinstance(query, list):
            return self.client.analogy(self.model, *query, **options)
        return self.client.neighbors(self.model, query, **options)

    def quality(self, questions, floors, results, limit=10):
        answers = [[self.ask.row_of[word] for word in found.words] for found in results]
        error = max(
            np.abs(self.ask.units[rows] @ each.direction - [score for _, score in found]).max()
            for each, rows, found in zip(questions, answers, results, strict=True)
        )
        return f"recall {self.ask.recall(questions, floors, answers, limit):.4f}, scores within {error:.0e}"

    def time_singly(self, questions, **options):
        """Median seconds, quality and floors."""
        time.sleep(0.3)
        seconds, results = zip(*(timed(self.find, each.query, **options) for each in questions), strict=True)
        limit = options.get("limit", 10)
        floors = self.ask.floors(questions, limit, options.get("most_frequent"))
        return statistics.median(seconds), self.quality(questions, floors, results, limit), floors

    def singles(self):
        for work, draw, target in [
            (FREQUENT_WORD, self.ask.frequent, 15),
            ("One analogy", self.ask.analogies, 10),
            ("One vector near a word", self.ask.near_vectors, 10),
            ("One text", self.ask.texts, 10),
            ("One word of the whole vocabulary", self.ask.rare, 5),
            ("One random vector", self.ask.random_vectors, 5),
        ]:
            questions = draw(SINGLES)
            seconds, quality, floors = self.time_singly(questions)
            self.bench.compare(work, seconds, "gensim", self.gensim_seconds, target=target, quality=quality)
            self.done[work] = questions, floors, seconds
        repeated = [each.query for each in self.ask.rare(30)] * 10
        self.bench.compare("30 words, repeated", median_seconds(self.find, repeated), "gensim", self.gensim_seconds)

    def batches(self):
        for work, draw, call, target in [
            ("Batch of 1,000 frequent words", self.ask.frequent, self.client.neighbors_batch, 100),
            ("Batch of 1,000 analogies", self.ask.analogies, self.client.analogy_batch, 80),
            ("Batch of 1,000 words of the whole vocabulary", self.ask.rare, self.client.neighbors_batch, None),
        ]:
            rounds = [draw(1000) for _ in range(3)]
            time.sleep(0.3)
            timings = [timed(call, self.model, [each.query for each in questions]) for questions in rounds]
            seconds, floors = statistics.median(seconds for seconds, _ in timings), self.ask.floors(rounds[0])
            quality = self.quality(rounds[0], floors, timings[0][1])
            self.bench.compare(work, seconds, "gensim", 1000 * self.gensim_seconds, target=target, quality=quality)
            self.done[work] = rounds[0], floors, seconds

    def options(self):
        count = len(self.ask.words)
        for work, options in [
            ("limit 1", {"limit": 1}),
            ("limit 100", {"limit": min(100, count // 2)}),
            ("limit 1,000", {"limit": min(1000, count // 2)}),
            ("among the first half", {"most_frequent": count // 2}),
            ("among the first tenth", {"most_frequent": count // 10}),
            ("among the first hundredth", {"most_frequent": max(count // 100, 20)}),
            ("exact", {"exact": True}),
        ]:
            questions = self.ask.analogies(60)
            seconds, quality, _ = self.time_singly(questions, **options)
            same = {"topn": options.get("limit", 10), "restrict_vocab": options.get("most_frequent")}
            triples = [each.query for each in questions[:20]]
            theirs = median_seconds(lambda abc, same=same: self.gensim.most_similar(abc[1:], abc[:1], **same), triples)
            self.bench.compare(f"One analogy, {work}", seconds, "gensim", theirs, quality=quality)
        allowed = [each.query for each in self.ask.rare(1000)]
        triples = [each.query for each in self.ask.analogies(30)]
        time.sleep(0.3)
        for work, options, target in [
            ("among 1,000 allowed words", {"allowed": allowed}, None),
            ("cleaned", {"clean": True}, None),
            ("by 3CosMul", {"method": "multiplicative"}, 0.5),
            ("by angles", {"method": "angular"}, 0.5),
        ]:
            seconds = median_seconds(lambda abc, options=options: self.find(abc, **options), triples)
            self.bench.compare(f"One analogy, {work}", seconds, "one gensim query", self.gensim_seconds, target=target)

    def frequent_words(self, count):
        return [each.query for each in self.ask.frequent(count)]

    def interfaces(self):
        bench, address = self.bench, self.bench.server.address
        time.sleep(0.3)
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            health = channel.unary_unary("/grpc.health.v1.Health/Check")
            bench.report("The floor: an empty gRPC call", median_seconds(health, [b""] * SINGLES))
            stub = channel.unary_unary(
                "/wordvane.v1.LookupService/FindNeighbors",
                FindNeighborsRequest.SerializeToString,
                FindNeighborsResponse.FromString,
            )
            seconds = median_seconds(
                lambda word: stub(FindNeighborsRequest(model=self.model, query=Query(word=word))),
                self.frequent_words(SINGLES),
            )
            bench.compare(f"{FREQUENT_WORD}, raw stub", seconds, "gensim", self.gensim_seconds)
        seconds = statistics.median(asyncio.run(self.awaited(self.frequent_words(SINGLES), 1))[1])
        bench.compare(f"{FREQUENT_WORD}, AsyncClient", seconds, "gensim", self.gensim_seconds)
        words = self.frequent_words(SINGLES)
        bench.report("One embedding", median_seconds(lambda word: self.client.embed(self.model, word), words))
        bench.report("One similarity", median_seconds(lambda w: self.client.similarity(self.model, w, words[0]), words))
        command = [*WORDVANE, "near", "--server", address, "--", self.model]
        seconds = median_seconds(
            lambda word: subprocess.run([*command, word], check=True, capture_output=True), words[:5]
        )
        bench.report("`wordvane near`", seconds, target="0.6 s", met=seconds <= 0.6)

    async def awaited(self, words, callers):
        """Seconds for all, and for each."""
        waiting, each = iter(words), []

        async def call(client):
            for word in waiting:
                start = time.perf_counter()
                await client.neighbors(self.model, word)
                each.append(time.perf_counter() - start)

        async with AsyncClient(self.bench.server.address) as client:
            await client.describe_model(self.model)
            start = time.perf_counter()
            await asyncio.gather(*(call(client) for _ in range(callers)))
            return time.perf_counter() - start, each

    def callers(self):
        def threaded(function, words):
            with ThreadPoolExecutor(CALLERS) as pool:
                return timed(list, pool.map(function, words))[0] / len(words)

        ours = {
            "tasks": asyncio.run(self.awaited(self.frequent_words(4000), CALLERS))[0] / 4000,
            "threads": threaded(self.find, self.frequent_words(4000)),
        }
        theirs = min(threaded(self.gensim.most_similar, self.frequent_words(100)), self.gensim_seconds)
        for kind, seconds in ours.items():
            work, rate = f"{CALLERS} callers ({kind}), frequent words", f"{1 / seconds:,.0f} a second"
            self.bench.compare(work, seconds, "gensim", theirs, target=40, quality=rate)

    def beside_a_job(self):
        def p99(questions):
            return np.quantile([timed(self.find, each.query)[0] for each in questions], 0.99)

        def hang_up_when_done(event):
            if hasattr(event, "epoch"):
                started.set()
            if finished.is_set():
                raise InterruptedError

        def job():
            with suppress(InterruptedError), self.bench.server.client() as client:
                client.train_map(
                    self.model, most_frequent=50_000, rows=60, columns=60, epochs=100_000, on_progress=hang_up_when_done
                )

        first, second = (self.ask.frequent(1000) + self.ask.analogies(1000) for _ in range(2))
        started, finished = threading.Event(), threading.Event()
        time.sleep(0.3)
        idle = p99(first)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(job)
            try:
                started.wait(60)
                busy = p99(second)
                assert not running.done(), running.result()
            finally:
                finished.set()
        figure = f"{duration(busy)}; idle {duration(idle)}"
        self.bench.report("p99 while a map trains", figure, target="within 3x idle", met=busy <= 3 * idle)

    def at_equal_recall(self, peer, work, search, target=None):
        """The peer's least effort that reaches a recall of 0.99, or else its greatest."""
        questions, floors, ours = self.done[work]
        for effort in peer.efforts:
            seconds, answers = search(questions, 10 + max(len(each.own) for each in questions), effort)
            if (recall := self.ask.recall(questions, floors, answers)) >= 0.99:
                break
        quality = f"peer's recall {recall:.4f} at effort {effort}"
        self.bench.compare(work, ours, peer.name, seconds, target=target, quality=quality)

    def beside_singly(self, peer, targets):
        def search(questions, count, effort):
            seconds, rows = zip(*(timed(peer.search, each.direction, count, effort) for each in questions), strict=True)
            return statistics.median(seconds), rows

        for work in self.done:
            if work.startswith("One"):
                self.at_equal_recall(peer, work, search, targets.get(work))

    def import_seconds(self):
        seconds, _ = timed(self.client.import_model, "again", self.bench.vectors)
        self.client.delete_model("again")
        return seconds

    def beside_scann(self):
        def search(questions, count, effort):
            return timed(peer.search_batch, np.array([each.direction for each in questions]), count, effort)

        if scann := self.bench.peer("scann"):
            seconds, peer = timed(Scann, scann, self.ask.units)
            self.bench.report("ScaNN's build, without reading the file", seconds)
            self.beside_singly(peer, {})
            for work in self.done:
                if work.startswith("Batch"):
                    self.at_equal_recall(peer, work, search)

    def beside_pgvector(self):
        if not shutil.which("pg_ctl"):
            self.bench.skip("pgvector", "pg_ctl is not on PATH; install conda-forge's postgresql and pgvector")
        elif self.bench.peer("pgvector") and (psycopg := self.bench.peer("psycopg")):
            with postgres(psycopg, 256 + 4 * self.ask.units.nbytes // 2**20) as connection:
                if not connection.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").fetchone():
                    self.bench.skip("pgvector", f"the PostgreSQL of {shutil.which('pg_ctl')} lacks the extension")
                    return
                ours = self.import_seconds()
                seconds, peer = timed(Pgvector, connection, self.ask.units)
                self.bench.compare("Import, index included", ours, peer.name, seconds, target=3)
                self.beside_singly(peer, {FREQUENT_WORD: 2})
