"""Clients that know only the protos, or only reflection."""

import json
import re
import subprocess

import pytest

from tests.services import ROOT, missing, program


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout


def test_node_looks_up_a_word_and_follows_a_map(server, client, en):
    if not (ROOT / "examples/node/node_modules").exists():
        missing("the Node example's packages (npm install --prefix examples/node)")
    printed = output(program("node"), ROOT / "examples/node/client.js", server.address, en)
    assert f"king is near {', '.join(client.neighbors(en, 'king', limit=3).words)}\n" in printed
    assert re.findall(r"epoch (\d): error 0\.\d+", printed) == list("12345")
    assert re.search(r"came in [1-9]", printed)


def test_grpcurl_lists_the_services_and_gets_neighbours(server, client, en):
    grpcurl = program("grpcurl"), "-plaintext"
    services = {f"wordvane.v1.{each}Service" for each in ("Model", "Lookup", "Translation", "Map", "Cluster")}
    assert services | {"grpc.health.v1.Health"} <= set(output(*grpcurl, server.address, "list").split())
    request = json.dumps({"model": en, "query": {"word": "king"}})
    reply = json.loads(output(*grpcurl, "-d", request, server.address, "wordvane.v1.LookupService/FindNeighbors"))
    assert reply["neighbors"]["words"] == client.neighbors(en, "king").words

    with pytest.raises(subprocess.CalledProcessError) as caught:
        output(
            *grpcurl, "-d", request.replace("king", "kingg"), server.address, "wordvane.v1.LookupService/FindNeighbors"
        )
    assert "Code: NotFound" in caught.value.stderr
    assert "Did you mean 'king'" in caught.value.stderr


def test_the_compose_file_publishes_only_on_loopback_and_keeps_its_data():
    command = program("docker-compose"), "-f", ROOT / "docker-compose.yml", "--profile", "replicas", "config"
    services = json.loads(output(*command, "--format", "json"))["services"]
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert sorted((port["host_ip"], port["published"]) for port in ports) == [
        ("127.0.0.1", "50051"),
        ("127.0.0.1", "50052"),
    ]
    assert [(each["type"], each["target"]) for each in services["wordvane"]["volumes"]] == [("volume", "/data")]
    for service in services.values():
        assert "image" in service or (ROOT / service["build"]["context"] / "Dockerfile").exists()
        assert all((ROOT / each["source"]).exists() for each in service.get("volumes", []) if each["type"] == "bind")
    assert not re.search("ANONYMOUS|API_KEY", (ROOT / "Dockerfile").read_text())
