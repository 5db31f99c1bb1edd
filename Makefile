PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: test lint demo

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

test: $(INSTALLED)
	$(BIN)/pytest -q -n auto

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench-%: $(INSTALLED)
	$(BIN)/python -m benchmarks.$* $(ARGS)
