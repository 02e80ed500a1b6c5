"""Every RPC through raw stubs, both clients and the CLI.

Calls that read use the whole model, with new words each time. Calls that make or copy a whole model, and translators,
use its first 2,000 words; `transfer` and `translation` time those at full size.
"""

import asyncio
import inspect
import random
import statistics
import time
from unittest import mock

import grpc

from benchmarks.harness import duration, timed
from benchmarks.serving import command_seconds
from wordvane import AsyncClient, word
from wordvane._methods import METHODS
from wordvane._transports import BlockingLink

COLUMNS = ("RPC", "Raw stub", "Client", "AsyncClient", "CLI")
_SECONDS = 0.4  # for each cell, within 1 to 100 calls
_SMALL = 2000


def _calls(bench, words):
    """For each RPC: the SDK's method, its arguments, and the command. Making them also prepares the store."""
    client, model, folder = bench.client, bench.model.name, bench.scratch
    small = [each for each in bench.words if each.isalpha()][:_SMALL]
    vectors = client.embed(model, small)
    client.create_model("small", small, vectors)
    client.create_model("mirror", small, vectors[:, ::-1])
    client.export_model("small", vector_file := folder / "small.bin")
    (listed := folder / "words.txt").write_text("\n".join(small[:100]))
    (pairs := folder / "pairs.tsv").write_text("".join(f"{each}\t{each}\n" for each in small))
    (texts := folder / "lines.txt").write_text(
        "".join(" ".join(random.Random(n).sample(small, 8)) + "\n" for n in range(1000))
    )
    (triples := folder / "triples.txt").write_text("".join(" ".join(small[n : n + 3]) + "\n" for n in range(100)))
    fit = {"source": "small", "target": "mirror", "dictionary": pairs, "method": "orthogonal"}
    client.fit_translator("pair", **fit)
    client.train_map(model, most_frequent=500, name="grid")

    def some(count):
        return words.sample(frequent, count)

    def spare(kind):
        if kind == "map":
            client.train_map(model, most_frequent=4, name="spare")
        elif kind == "translator":
            client.fit_translator("spare", **fit)
        else:
            client.set_alias(client.create_model("spare", ["a"], [[1]]).reference, "old")
        return "spare"

    frequent = [each for each in bench.words[:20_000] if each.isalpha()]
    return {
        "Embed": lambda: ("embed", (model, w := some(1)), {}, ["embed", model, *w]),
        "Compare": lambda: ("similarity", (model, *(w := some(2))), {}, ["similarity", model, *w]),
        "FindNeighbors": lambda: ("neighbors", (model, *(w := some(1))), {}, ["near", model, *w]),
        "BatchFindNeighbors, 100": lambda: (
            "neighbors_batch",
            (model, some(100)),
            {},
            ["near", model, "--file", listed],
        ),
        "SolveAnalogy": lambda: ("analogy", (model, *(w := some(3))), {}, ["analogy", model, *w]),
        "BatchSolveAnalogies, 100": lambda: (
            "analogy_batch",
            (model, [some(3) for _ in range(100)]),
            {},
            ["analogy", model, "--file", triples],
        ),
        "FindRelated": lambda: ("related", (model, w := some(3)), {}, ["related", model, *w]),
        "FindSpectrum": lambda: ("spectrum", (model, *(w := some(2))), {}, ["spectrum", model, *w]),
        "OrderWords": lambda: ("order", (model, w := some(10)), {}, ["order", model, *w]),
        "BuildTaxonomy": lambda: ("taxonomy", (model, w := some(2)), {}, ["taxonomy", model, *w]),
        "ListModels": lambda: ("models", (model,), {}, ["models", model]),
        "GetModel": lambda: ("describe_model", (model,), {}, ["describe", model]),
        "ListWords, 1,000": lambda: ("words", (model,), {"limit": 1000}, ["words", model, "--limit", 1000]),
        "ClusterItems, 1,000 texts": lambda: (
            "cluster",
            (model, texts),
            {"clusters": 10},
            ["cluster", model, texts, "-k", 10],
        ),
        "ProjectItems, PCA": lambda: (
            "project",
            (model, texts),
            {"method": "pca"},
            ["project", model, texts, "--method", "pca"],
        ),
        "RankTexts": lambda: (
            "rank_texts",
            (model, texts, word(small[9])),
            {},
            ["rank", model, texts, "--query", small[9]],
        ),
        "TrainMap, 2,000 words": lambda: ("train_map", (model,), {"most_frequent": 2000}, ["map", model]),
        "TrainMapFromUpload, 100": lambda: (
            "train_map",
            (model,),
            {"words": listed},
            ["map", model, "--words", listed],
        ),
        "GetMap": lambda: ("get_map", ("grid",), {}, ["show-map", "grid"]),
        "ListMaps": lambda: ("maps", (), {}, ["maps"]),
        "Locate": lambda: ("locate", ("grid", *(w := some(1))), {}, ["locate", "grid", *w]),
        "DeleteMap": lambda: ("delete_map", (spare("map"),), {}, ["delete-map", "spare"]),
        "EvaluateModels": lambda: (
            "evaluate",
            (model,),
            {"most_frequent": 5000},
            ["evaluate", model, "--most-frequent", 5000],
        ),
        "CreateModel*": lambda: ("create_model", ("copy", small, vectors), {}, None),
        "ImportModel*": lambda: ("import_model", ("copy", vector_file), {}, ["import", "copy", vector_file]),
        "ExportModel*": lambda: (
            "export_model",
            ("small", folder / "out.bin"),
            {},
            ["export", "small", folder / "out.bin"],
        ),
        "EditModel*": lambda: ("edit_model", ("copy",), {"add": vector_file}, ["edit", "copy", "--add", vector_file]),
        "TrainModel, 1,000 lines": lambda: (
            "train_model",
            ("tiny", texts),
            {"epochs": 5},
            ["train", "tiny", texts, "--epochs", 5],
        ),
        "VerifyStore*": lambda: ("verify", ("small",), {}, ["verify", "small"]),
        "SetAlias": lambda: ("set_alias", (model, "new"), {}, ["alias", model, "new"]),
        "DeleteAlias": lambda: ("delete_alias", (spare("model") + "@old",), {}, ["unalias", "spare@old"]),
        "PruneVersions": lambda: ("prune", (spare("model"),), {}, ["prune", "spare"]),
        "DeleteModel": lambda: ("delete_model", (spare("model"),), {"force": True}, ["delete", "spare", "--force"]),
        "FitTranslator*": lambda: (
            "fit_translator",
            ("refit",),
            fit,
            ["align", "small", "mirror", pairs, "--method", "orthogonal"],
        ),
        "Translate*": lambda: ("translate", ("pair", w := words.choice(small)), {}, ["translate", "pair", w]),
        "BatchTranslate*, 100": lambda: (
            "translate_batch",
            ("pair", words.sample(small, 100)),
            {},
            ["translate", "pair", "--file", listed],
        ),
        "ScoreTranslator*": lambda: ("score_translator", ("pair", pairs), {}, ["score-translator", "pair", pairs]),
        "ListTranslators": lambda: ("translators", ("pair",), {}, ["translators", "pair"]),
        "GetTranslator": lambda: ("describe_translator", ("pair",), {}, ["describe-translator", "pair"]),
        "ExportTranslator": lambda: (
            "export_translator",
            ("pair", folder / "m.npz"),
            {},
            ["export-translator", "pair", folder / "m.npz"],
        ),
        "PublishAligned*": lambda: ("publish_aligned", ("pair", "both"), {}, ["publish-aligned", "pair", "both"]),
        "DeleteTranslator": lambda: ("delete_translator", (spare("translator"),), {}, ["delete-translator", "spare"]),
    }


class _Captured(Exception):
    pass


def _requests(use):
    """The method and messages that the SDK would send, without sending them."""

    def capture(_, method, request, timeout):
        raise _Captured(method, request if isinstance(request, bytes) else list(request))

    try:
        with mock.patch.object(BlockingLink, "call", capture):
            use()
    except _Captured as captured:
        return captured.args
    raise AssertionError("no call was made")


def _median(once):
    end, seconds = time.monotonic() + _SECONDS, [once()]
    while time.monotonic() < end and len(seconds) < 100:
        seconds.append(once())
    return duration(statistics.median(seconds))


def run(bench):
    calls = _calls(bench, random.Random(0))
    assert {name.split(",")[0].rstrip("*") for name in calls} == {method.name for method in METHODS.values()}
    bench.client.verify(bench.model.name)  # takes as long as the server's own check, which would add noise
    with grpc.insecure_channel(bench.server.address) as channel, asyncio.Runner() as loop:
        awaiting = AsyncClient(bench.server.address, timeout=None)

        def blocking(name, arguments, keywords, _):
            result = getattr(bench.client, name)(*arguments, **keywords)
            return list(result) if inspect.isgenerator(result) else result

        async def awaited(name, arguments, keywords, _):
            start = time.perf_counter()
            result = getattr(awaiting, name)(*arguments, **keywords)
            _ = [each async for each in result] if inspect.isasyncgen(result) else await result
            return time.perf_counter() - start

        def raw(*call):
            method, sent = _requests(lambda: blocking(*call))
            make = (
                channel.stream_stream
                if method.uploads
                else channel.unary_stream
                if method.streams
                else channel.unary_unary
            )
            stub = make(method.path, None, method.response.FromString)
            return timed(lambda: list(stub(iter(sent) if method.uploads else sent)) if method.streams else stub(sent))[
                0
            ]

        def row(make):
            blocking(*make())  # the first call of a kind may import a library
            return (
                _median(lambda: raw(*make())),
                _median(lambda: timed(blocking, *make())[0]),
                _median(lambda: loop.run(awaited(*make()))),
                duration(command_seconds(*command, "--server", bench.server.address, runs=1))
                if (command := make()[3])
                else "",
            )

        for work, make in calls.items():
            bench.line(work.replace("*", "\\*"), *row(make))
        loop.run(awaiting.close())
    print(f"\n\\* On the first {_SMALL:,} words.")
