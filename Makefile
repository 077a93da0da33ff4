PYTHON ?= python3
BIN := .venv/bin
FUZZ_SECONDS ?= 120

.PHONY: demo awp-demo test lint generate bench fuzz

demo: .venv/.runtime
	$(BIN)/awi-tui --demo || [ $$? = 2 ]

# An AWP workflow against a scripted model. It needs bubblewrap, and a terminal for its approval.
awp-demo: .venv/.awp
	$(BIN)/python examples/awp/demo.py

test: .venv/.dev
	$(BIN)/pytest -q -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the files that tests compare with the code.
generate: .venv/.dev
	$(BIN)/python tests/generated.py

bench: .venv/.dev
	for name in headless shapes redaction folders history diff app listen awp capture; do $(BIN)/python benchmarks/$$name.py || exit; done

fuzz: .venv/.dev
	$(BIN)/pip install -q atheris
	$(BIN)/python fuzz/run.py all $(FUZZ_SECONDS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.awp: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[awp]'
	touch $@ .venv/.runtime

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/.runtime
