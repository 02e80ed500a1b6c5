"""Generated requests with odd values, against every method. ODD_REQUESTS sets how many for each."""

import os
import random
import re
from contextlib import suppress

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field

from tests.raw import start_call
from tests.servers import Server
from wordvane._methods import METHODS
from wordvane._uploads import labelled_rows, named_bytes, upload_parts

COUNT = int(os.environ.get("ODD_REQUESTS", 30))
NAN, INF = float("nan"), float("inf")
NAMES = {"model": "en", "models": "en", "source": "en", "target": "fr", "translator": "same", "map": "grid"}
WORDS = ["the", "of", "he", "she", "time", "The", "zero"]
ODD_TEXTS = ["", " ", "\0", "../x", "en@", "en@0", "en@" + "9" * 30, "%s{}", "河" * 3000, "a\nb", "-1", "²", "ß"]
ODD_INTEGERS = [0, 0, 1, 1, 2, 3, 7, 301, 2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1, -1]
ODD_FLOATS = [0, -0.0, 1, -1, 0.5, 2, 1e-45, 1e-30, 1e30, 3e38, -3e38, NAN, INF, -INF]
FILES = [
    b"", b"\xff\xfe\0", b"the\tthe\nof\tof\nhe\the\nshe\tshe\ntime\ttime\n", b"2 2\na 1 2\nb 3 4\n",
    b"the\nof\nhe\nshe\n",
    b"he said the time of day. she said no\n" * 9, b'{"text": "he said"}\n["of", 1]\n', b"he,she,5\nthe,of,nan\n",
    b": section\nhe she the of\n", b"PK\x03\x04", b"\x1f\x8b\x08", b"\x93NUMPY", b'"he said"\n"she said"\n"the time"\n',
]  # fmt: skip


def scalar(field, chance, oddness):
    odd = chance.random() < oddness
    if field.enum_type:
        return 99 if odd and chance.random() < 0.2 else chance.choice(field.enum_type.values).number
    if field.type == Field.TYPE_STRING:
        return chance.choice(ODD_TEXTS) if odd else NAMES.get(field.name) or chance.choice(WORDS)
    if field.type in (Field.TYPE_FLOAT, Field.TYPE_DOUBLE):
        return chance.choice(ODD_FLOATS) if odd else chance.random()
    if field.type == Field.TYPE_BOOL:
        return chance.random() < 0.5
    if field.type == Field.TYPE_BYTES:
        return chance.choice(FILES)
    return chance.choice(ODD_INTEGERS) if odd else chance.randint(1, 4)


def fill(message, chance, oddness, depth=0):
    """Mostly sensible values, so that a request gets past the first checks, with odd ones among them."""
    message.SetInParent()
    chosen = {each.name: chance.choice(each.fields) for each in message.DESCRIPTOR.oneofs}
    for field in message.DESCRIPTOR.fields:
        oneof = field.containing_oneof
        is_repeated = hasattr(getattr(message, field.name), "extend")
        settings_like = (
            len(oneof.fields) == 1
            if oneof
            else not (field.message_type or is_repeated or field.name in (*NAMES, "name"))
        )
        if (
            (oneof and chosen[oneof.name] is not field)
            or depth > 5
            or chance.random() < (0.7 if settings_like else oddness)
        ):
            continue
        value = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            continue
        if is_repeated:
            count = 8 if field.name == "values" and chance.random() > oddness else chance.choice([0, 1, 2, 3, 3, 4])
            for _ in range(count):
                if field.message_type:
                    fill(value.add(), chance, oddness, depth + 1)
                else:
                    with suppress(ValueError):
                        value.append(scalar(field, chance, oddness / 2))
        elif field.message_type:
            if field.name != "allowed" or chance.random() < 0.2:
                fill(value, chance, oddness, depth + 1)
        else:
            with suppress(ValueError):  # out of the field's range
                setattr(message, field.name, scalar(field, chance, oddness))


def requests(method, chance):
    request, oddness = method.request(), chance.choice([0.03, 0.1, 0.4])
    fill(request.start if method.uploads else request, chance, oddness)
    if not method.uploads:
        return [request]
    names = ["a.txt", "a.txt", "a.csv", "a.jsonl", "a.bin", "a.zip", ""]
    outgoing = [
        named_bytes(chance.choice(names), [chance.choice(FILES)]) for _ in range(chance.choice([0, 1, 1, 1, 2]))
    ]
    if chance.random() < (0.2 if outgoing else 0.6):
        rows = [
            [chance.choice(ODD_FLOATS) if chance.random() < oddness else chance.random() for _ in range(8)]
            for _ in WORDS
        ]
        outgoing.append(labelled_rows([chance.choice(WORDS + ODD_TEXTS[:3]) for _ in WORDS], rows))
    return [request, *(method.request(upload=part) for part in upload_parts(outgoing))]


def stock(client, sample):
    vectors = sample[1][:301, :8].copy()
    vectors[-1] = 0
    client.create_model("en", [*sample[0][:300], "zero"], vectors)
    client.create_model("fr", sample[0][:300], vectors[:300, ::-1])
    client.fit_translator("same", source="en", target="fr", method="orthogonal")
    client.train_map("en", most_frequent=50, rows=3, columns=3, name="grid")


@pytest.fixture(scope="module")
def target(tmp_path_factory, sample):
    limits = ["--max-epochs=1000", "--max-job-memory=1000000000", "--max-grid-units=2000", "--job-niceness=0"]
    with Server(tmp_path_factory.mktemp("odd"), *limits) as server:
        yield server


@pytest.mark.timeout(180 + 3 * COUNT)
@pytest.mark.parametrize("method", METHODS.values(), ids=lambda method: method.name)
def test_no_request_gives_an_unexplained_error_a_hang_a_crash_or_nan(target, sample, method):
    with target.client() as client:
        stored = [client.models(), client.maps(), client.translators()]
        if [[each.name for each in kind if each.name in NAMES.values()] for kind in stored] != [
            ["en", "fr"],
            ["grid"],
            ["same"],
        ]:
            for kind, delete in zip(
                stored, (client.delete_model, client.delete_map, client.delete_translator), strict=True
            ):
                for name in {each.name for each in kind}:
                    delete(name, force=True)
            stock(client, sample)
    with grpc.insecure_channel(target.address) as channel:
        for seed in range(COUNT):
            sent = requests(method, random.Random(f"{method.name} {seed}")) if seed else [b"\xff\xff"]
            call = start_call(channel, method, sent, timeout=60)
            with suppress(grpc.RpcError):
                for reply in call:
                    assert not re.search(r": -?(nan|inf)$", str(reply), re.MULTILINE), (sent[0], reply)
            explained = call.code().name in ("OK", "INVALID_ARGUMENT", "NOT_FOUND", "FAILED_PRECONDITION") or (
                b"CONFLICT" in dict(call.trailing_metadata()).get("grpc-status-details-bin", b"")
            )
            assert explained, (seed, str(sent)[:2000], call.details(), target.events("bug")[-1:])
    assert all(line.startswith("{") for line in target.log.splitlines()), "something wrote to the log"
