"""Write docs/api.md from the protos, and docs/settings.md from the settings. `make docs` runs this."""

import subprocess
import sys
from dataclasses import MISSING, fields
from pathlib import Path

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet, MethodOptions

from wordvane_server.core.limits import GIB, Limits
from wordvane_server.rpc.failures import CODES
from wordvane_server.rpc.settings import Settings

ROOT = Path(__file__).parent.parent
SERVICE, MESSAGE, ENUM, MEMBER, SYNTAX = 6, 4, 5, 2, 12  # field numbers in descriptor.proto

API = """# gRPC API

Written from [`protos/`](../protos/wordvane/v1) by `make docs`. Any language can generate a client from those files
alone; [`examples/node`](../examples/node) is one. The server also has standard health and reflection:

```sh
grpcurl -plaintext 127.0.0.1:50051 list
grpcurl -plaintext -d '{"model": "en", "query": {"word": "king"}}' \\
  127.0.0.1:50051 wordvane.v1.LookupService/FindNeighbors
```

With keys, send `authorization: Bearer KEY`. A method marked *repeatable* changes nothing, so a client may retry it.
"""

SETTINGS = """# Settings and limits

Written from the code by `make docs`. Each is a flag of `wordvane serve` and a variable: `--max-results` is
`WORDVANE_MAX_RESULTS`. A flag wins over a variable. An embedded server, and so any command run without `--server`,
reads the variables of the limits, the store and Dask.

Commands that call a server read `WORDVANE_SERVER`, `WORDVANE_API_KEY`, `WORDVANE_TIMEOUT`, `WORDVANE_TLS`,
`WORDVANE_TLS_CA`, `WORDVANE_TLS_CLIENT_CERT` and `WORDVANE_TLS_CLIENT_KEY`.
"""

LIMITS = """## Limits

A request past a size limit fails at once with INVALID_ARGUMENT, the reason LIMIT_EXCEEDED, and the flag's name. Work
past the job and lookup counts is shed with RESOURCE_EXHAUSTED. One limit is fixed: no message passes gRPC's default of
4 MiB. The SDK splits uploads and batches to fit.
"""


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines) + "\n"


def link(type_name):
    name = type_name.rpartition(".")[2]
    return f"[{name}](#{name.lower()})" if type_name.startswith(".wordvane") else name


def type_of(field, message):
    entries = {each.name: each for each in message.nested_type if each.options.map_entry}
    if entry := entries.get(field.type_name.rpartition(".")[2]):
        return f"map of {type_of(entry.field[0], entry)} to {type_of(entry.field[1], entry)}"
    name = link(field.type_name) if field.type_name else FieldDescriptorProto.Type.Name(field.type)[5:].lower()
    return f"repeated {name}" if field.label == field.LABEL_REPEATED else name


def method_row(method, comment):
    repeatable = " *Repeatable.*" if method.options.idempotency_level == MethodOptions.NO_SIDE_EFFECTS else ""
    request = "stream " * method.client_streaming + link(method.input_type)
    return [method.name, request, "stream " * method.server_streaming + link(method.output_type), comment + repeatable]


def sections(file):
    """A file's services, and its messages and enums."""
    comments = {tuple(each.path): " ".join(each.leading_comments.split()) for each in file.source_code_info.location}
    services, types = [], []
    for i, service in enumerate(file.service):
        rows = [method_row(method, comments[SERVICE, i, MEMBER, j]) for j, method in enumerate(service.method)]
        services += [
            f"## {service.name}\n",
            comments[SERVICE, i] + "\n",
            table(["Method", "Request", "Reply", ""], rows),
        ]
    for i, message in enumerate(file.message_type):
        rows = []
        for j, field in enumerate(message.field):
            chosen = field.HasField("oneof_index") and not field.proto3_optional
            group = f" (one of `{message.oneof_decl[field.oneof_index].name}`)" if chosen else ""
            rows.append([f"`{field.name}`{group}", type_of(field, message), comments[MESSAGE, i, MEMBER, j]])
        types += [
            f"### {message.name}\n",
            comments[MESSAGE, i] + "\n",
            *[table(["Field", "Type", ""], rows)] * bool(rows),
        ]
    for i, enum in enumerate(file.enum_type):
        rows = [[f"`{value.name}`", comments[ENUM, i, MEMBER, j]] for j, value in enumerate(enum.value)]
        types += [f"### {enum.name}\n", comments[ENUM, i] + "\n", table(["Value", ""], rows)]
    return services, types, comments[(SYNTAX,)]


def api_page():
    buf = Path(sys.executable).with_name("buf")
    image = subprocess.run([buf, "build", "--exclude-imports", "-o", "-"], cwd=ROOT, check=True, capture_output=True)
    files = {file.name: sections(file) for file in FileDescriptorSet.FromString(image.stdout).file}
    conventions = files["wordvane/v1/common.proto"][2].partition(". ")[2]
    reasons = table(["Reason", "Code"], [[f"`{kind.reason}`", code.name] for kind, code in CODES.items()])
    services = [part for name in sorted(files) for part in files[name][0]]
    types = [part for name in sorted(files) for part in files[name][1]]
    return "\n".join([API, conventions + "\n", *services, "## Errors\n", reasons, "## Messages\n", *types])


def flags(kind):
    def default(value):
        if value is MISSING or not value:
            return ""
        return f"{value // GIB} GiB" if isinstance(value, int) and value >= GIB else f"`{value}`"

    known = (each for each in fields(kind) if "help" in each.metadata)
    rows = [[f"`--{each.name.replace('_', '-')}`", default(each.default), each.metadata["help"]] for each in known]
    return table(["Flag", "Default", "Meaning"], rows)


def pages():
    return {
        ROOT / "docs/api.md": api_page(),
        ROOT / "docs/settings.md": "\n".join([SETTINGS, "## Server\n", flags(Settings), LIMITS, flags(Limits)]),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
