"""A sound request for each method, and random changes to it. A few changes at a time get past the first checks."""

from contextlib import suppress

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.json_format import ParseDict

from wordvane._uploads import labelled_rows, named_bytes, upload_parts

NAN, INF = float("nan"), float("inf")
DIMENSIONS = 8
WORDS = ["the", "of", "he", "she", "time", "The", "zero"]
ODD_TEXTS = ["", " ", "\0", "../x", "en@", "en@0", "en@" + "9" * 30, "%s{}", "河" * 3000, "a\nb", "-1", "²", "ß"]
ODD_INTEGERS = [0, 0, 1, 1, 2, 3, 7, 301, 2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1, -1]
ODD_FLOATS = [0, -0.0, 1, -1, 0.5, 2, 1e-45, 1e-30, 1e30, 3e38, -3e38, NAN, INF, -INF]
SOUND_TEXTS = {
    "model": ["en", "fr", "spare"],
    "encoding": ["utf-8", "cp1252", "utf-16", "idna", "hex"],
    "delimiter": [",", "\t", '"'],
    "page_token": ["a@1", "grid@1", "spare@9"],
    "file_name": ["a.txt", "a.bin", "a.csv", "a.parquet", "a.zip", "a.txt.gz"],
}

TEXTS = b"he said the time of day.\nshe said no\nthe new year\nof all people\nhe and she\n" * 3
PAIRS = b"".join(b"%s\t%s\n" % (word, word) for word in b"the of he she time and to in is that for it".split())
VECTORS = b"2 8\na 1 2 3 4 5 6 7 8\nb 8 7 6 5 4 3 2 1\n"
QUESTIONS = b": section\nhe she the of\n"
FILES = [
    TEXTS, PAIRS, VECTORS, QUESTIONS, b"", b"\xff\xfe\0", b"the\nof\nhe\nshe\n", b"zero\nzero\nzero\nzero\n",
    b'{"text": "he said"}\n["of", 1]\n', b"he,she,5\nthe,of,nan\n", b"PK\x03\x04", b"\x1f\x8b\x08", b"\x93NUMPY",
    b'"he said"\n"she said"\n"the time"\n',
]  # fmt: skip
ROWS = "rows"

HE, SHE, THE = ({"word": word} for word in ("he", "she", "the"))
SET = [HE, {"text": {"content": "the time"}}, {"sum": {"terms": [{"query": SHE}, {"query": THE, "weight": -0.5}]}}]
ANALOGY = {"a": HE, "b": SHE, "c": THE}
GRID = {"rows": 3, "columns": 3, "epochs": 3}
ITEMS = [({"items": {"model": "en", "most_frequent": 12}}, None), ({"items": {"model": "en"}}, TEXTS), ({}, ROWS)]
# For each method, sound requests (or starts) with what they upload. A new method fails until it is listed.
SOUND = {
    "ClusterItems": [({**start, "clustering": {"clusters": 2}}, upload) for start, upload in ITEMS],
    "ProjectItems": ITEMS,
    "RankTexts": [({"model": "en", "query": HE}, TEXTS)],
    "Embed": [{"model": "en", "queries": SET}],
    "Compare": [{"model": "en", "left": SET, "right": SET}],
    "FindNeighbors": [{"model": "en", "query": query} for query in SET],
    "BatchFindNeighbors": [{"model": "en", "queries": SET}],
    "SolveAnalogy": [{"model": "en", "analogy": ANALOGY}],
    "BatchSolveAnalogies": [{"model": "en", "analogies": [ANALOGY, ANALOGY]}],
    "FindRelated": [{"model": "en", "members": SET}],
    "FindSpectrum": [{"model": "en", "start": HE, "end": SHE}],
    "OrderWords": [{"model": "en", "members": SET}],
    "BuildTaxonomy": [{"model": "en", "terms": SET}],
    "TrainMap": [
        {"model": "en", "settings": GRID, **source}
        for source in ({"most_frequent": 20}, {"words": {"words": WORDS}}, {"around": HE}, {"texts": ["he", "of it"]})
    ],
    "TrainMapFromUpload": [
        ({"request": {"settings": GRID}}, ROWS),
        ({"request": {"model": "en", "settings": GRID}, "texts": {}}, TEXTS),
    ],
    "GetMap": [{"map": "grid"}],
    "ListMaps": [{}, {"name": "spare"}],
    "Locate": [{"map": "grid", "query": query} for query in SET],
    "DeleteMap": [{"map": "spare"}],
    "ImportModel": [({"name": "made"}, VECTORS)],
    "ExportModel": [{"model": "en", "file_name": name} for name in SOUND_TEXTS["file_name"]],
    "CreateModel": [({"name": "made"}, ROWS)],
    "TrainModel": [({"name": "made", "settings": {"dimensions": 4, "min_count": 1, "epochs": 1}}, TEXTS)],
    "EditModel": [({"model": "spare"}, ROWS), ({"model": "spare"}, VECTORS)],
    "EvaluateModels": [({"models": ["en"]}, QUESTIONS), ({"models": ["en", "fr"]}, b"he she 5\nthe of 1\nhe of 2\n")],
    "ListModels": [{}, {"name": "spare"}],
    "GetModel": [{"model": "en"}],
    "ListWords": [{"model": "en"}],
    "DeleteModel": [{"model": "spare", "force": True}],
    "PruneVersions": [{"name": "spare"}],
    "SetAlias": [{"version": "spare", "alias": "prod"}],
    "DeleteAlias": [{"name": "spare", "alias": "prod"}],
    "VerifyStore": [{"model": "en"}],
    "FitTranslator": [({"name": "made", "source": "en", "target": "fr"}, PAIRS)],
    "Translate": [{"translator": "same", "query": query} for query in SET],
    "BatchTranslate": [{"translator": "same", "queries": SET}],
    "ScoreTranslator": [({"translator": "same"}, PAIRS)],
    "ListTranslators": [{}, {"name": "spare"}],
    "GetTranslator": [{"translator": "same"}],
    "DeleteTranslator": [{"translator": "spare"}],
    "ExportTranslator": [{"translator": "same"}],
    "PublishAligned": [{"translator": "same", "name": "made"}],
}


def _number(chance, oddness):
    return chance.choice(ODD_FLOATS) if chance.random() < oddness else chance.random()


def _scalar(field, chance):
    odd = chance.random() < 0.5
    if field.enum_type:
        return 99 if chance.random() < 0.1 else chance.choice(field.enum_type.values).number
    if field.type == Field.TYPE_STRING:
        return chance.choice(ODD_TEXTS if odd else SOUND_TEXTS.get(field.name, WORDS))
    if field.type in (Field.TYPE_FLOAT, Field.TYPE_DOUBLE):
        return _number(chance, odd)
    if field.type == Field.TYPE_BOOL:
        return True
    return chance.choice(ODD_INTEGERS) if odd else chance.randint(1, 4)


def _change(message, chance):
    """Set, clear or extend one field, at any depth."""
    fields = message.DESCRIPTOR.fields
    (field,) = chance.choices(fields, [len(each.message_type.fields) if each.message_type else 1 for each in fields])
    value = getattr(message, field.name)
    repeated = hasattr(value, "extend")
    if chance.random() < 0.05:
        message.ClearField(field.name)
    elif field.message_type and repeated:
        _change(chance.choice(value) if value and chance.random() < 0.7 else value.add(), chance)
    elif field.message_type:
        value.SetInParent()
        _change(value, chance)
    elif field.name == "values":
        value[:] = [_number(chance, 0.1)] * DIMENSIONS if chance.random() < 0.5 else [_number(chance, 0.3)] * 3
        value[0] = _number(chance, 0.7)
    else:
        with suppress(ValueError):  # out of the field's range
            if repeated:
                value.extend(_scalar(field, chance) for _ in range(chance.randint(1, 3)))
            else:
                setattr(message, field.name, _scalar(field, chance))


def _outgoing(upload, chance):
    if upload == ROWS:
        oddness = chance.choice([0, 0, 0.02, 0.3])
        labels = [chance.choice(WORDS + ODD_TEXTS) if chance.random() < oddness else word for word in WORDS]
        return labelled_rows(labels, [[_number(chance, oddness) for _ in range(DIMENSIONS)] for _ in labels])
    return named_bytes(chance.choice(["a.txt"] * 12 + ["a.csv", "a.jsonl", "a.bin", "a.zip", ""]), [upload])


def requests(method, chance):
    """The messages of one call."""
    sound, request = chance.choice(SOUND[method.name]), method.request()
    fields, upload = sound if method.uploads else (sound, None)
    message = ParseDict(fields, request.start if method.uploads else request)
    message.SetInParent()
    for _ in range(chance.choice([0, 1, 1, 1, 2, 2, 3, 6])):
        _change(message, chance)
    if not method.uploads:
        return [request]
    uploads = [upload] if upload else []
    if chance.random() < 0.2:
        uploads = chance.choices([*FILES, ROWS, ROWS], k=chance.choice([0, 1, 1, 2]))
    parts = upload_parts([_outgoing(each, chance) for each in uploads])
    return [request, *(method.request(upload=part) for part in parts)]
