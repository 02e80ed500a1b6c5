"""The docs' examples run, their commands parse, and their links and generated pages are current."""

import inspect
import re
import runpy
import shlex
import subprocess
import sys

import pytest
import typer

import wordvane
from tests.servers import Server, environment
from tests.services import ROOT
from wordvane_server.cli.commands import COMMANDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_a_pages_python_runs_from_top_to_bottom(page, sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WORDVANE_DATA", str(tmp_path / "default"))
    with Server(tmp_path / "data", "--job-niceness=0") as server, server.client() as client:
        client.create_model("en", *sample)
        names = {"client": client}
        for block in blocks(page, "python"):
            exec(compile(block.replace("127.0.0.1:50051", server.address), page.name, "exec"), names)
        assert not server.events("bug")


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda script: script.name)
def test_an_example_runs_with_no_arguments(script, tmp_path):
    variables = environment(WORDVANE_DATA=str(tmp_path / "default"))
    run = subprocess.run([sys.executable, script], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout


def assert_parses(line):
    name, *arguments = shlex.split(re.split(r" [|>] ", line)[0], comments=True)
    if "--help" not in (name, *arguments):
        try:
            typer.main.get_command(COMMANDS[name].app()).make_context(name, arguments)
        except typer.BadParameter as error:
            assert "does not exist" in str(error), line  # the reader's own file


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_parse_and_its_links_lead_somewhere(page):
    for block in blocks(page, "(?:sh|console|bash)"):
        for line in re.findall(r"^(?:\$ |\w+=\S+ |\.venv/bin/)*wordvane (.*)", block.replace("\\\n", ""), re.MULTILINE):
            assert_parses(line)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example_that_parses(cli, name):
    assert f"wordvane {name}" in cli(name, "--help").out.partition("Examples:")[2]
    assert f"\n  {name} " in cli("--help").out
    for example in COMMANDS[name].examples:
        assert_parses(example)


def test_the_readme_lists_every_page():
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()]


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "scripts/write_reference.py"))["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


def test_every_operation_has_a_docstring_and_no_catch_all_keywords():
    for name, method in inspect.getmembers(wordvane.Client, inspect.isfunction):
        if not name.startswith("_"):
            assert method.__doc__, name
            assert all(each.kind != each.VAR_KEYWORD for each in inspect.signature(method).parameters.values()), name
