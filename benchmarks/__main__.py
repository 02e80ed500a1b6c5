"""Runs the benchmarks against a real server process, and prints Markdown tables.

A benchmark is a module of this package with `run(bench)`, and `add_options(parser)` if it takes other files.
Its table has the usual columns unless it names `COLUMNS`.
"""

import argparse
import importlib
import os
import pkgutil
import platform
import tempfile
from pathlib import Path

import benchmarks
from benchmarks.harness import Bench
from tests.servers import Server


def main():
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
    modules = {name: importlib.import_module(f"benchmarks.{name}") for name in names}
    modules = {name: module for name, module in modules.items() if hasattr(module, "run")}
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__.partition("\n")[0])
    parser.add_argument("vectors", help="any vector file, most frequent word first")
    parser.add_argument("--words", type=int, help="first cut the file to so many words, or grow it with made-up ones")
    parser.add_argument("--only", nargs="+", choices=modules, default=list(modules), help="default: all")
    for name, module in modules.items():
        if hasattr(module, "add_options"):
            module.add_options(parser.add_argument_group(name))
    options = parser.parse_args()

    print(f"# {Path(options.vectors).name} on {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data")) as server:
        bench = Bench(options, server, Path(folder))
        if options.words:
            bench.resize(options.words)
        for name in options.only:
            bench.heading(name.capitalize(), getattr(modules[name], "COLUMNS", None))
            modules[name].run(bench)


if __name__ == "__main__":
    main()
