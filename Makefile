PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := "$(BIN)/pip" install --quiet --disable-pip-version-check --editable

.PHONY: demo desktop-packages test lint

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	"$(BIN)/python" -m compileall -q src/agentlint/__init__.py src/agentlint/*/
	@touch $@

.venv/dev .venv/bench: .venv/%: .venv/base
	$(INSTALL) '.[$*]'
	@touch $@

demo: .venv/base
	@copy="$$(mktemp -d)/ledgerly" && cp -R examples/demo "$$copy" && cd "$$copy" && git init -q && \
	"$(BIN)/agentlint" refresh --logs "$(CURDIR)/examples/demo-logs" && \
	printf '\nThe copy is in %s. Try more commands there with %s.\n' "$$copy" "$(BIN)/agentlint"

desktop-packages:
	@.ci/install-desktop

test: .venv/dev desktop-packages
	"$(BIN)/pytest" -q -n auto

lint: .venv/dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench-desktop: desktop-packages
bench-%: .venv/dev .venv/bench
	"$(BIN)/python" -m benchmarks.$* $(ARGS)
