PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt

.PHONY: demo test lint stubs docs bench

demo: .venv/installed
	$(BIN)/wordvane demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint

stubs:
	scripts/generate-stubs

# The reference pages that are written from the protos and the settings.
docs: .venv/installed-dev
	$(BIN)/python scripts/write_reference.py

# make bench VECTORS=glove.6B.300d.txt OPTIONS="--only lookups"
bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(or $(VECTORS),$(error Name a vector file: make bench VECTORS=FILE)) $(OPTIONS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e ".[dev]"
	touch $@
