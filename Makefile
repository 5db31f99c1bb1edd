PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := "$(BIN)/pip" install --quiet --disable-pip-version-check --editable
WINE := $(CURDIR)/.venv/wine
# The base package's tests: those that need no extra, browser or outside agent.
TESTS ?= @tests/base.txt
# Those of them that take most of the time, mainly by starting the program.
SLOW := cli hooks runs/sources lint/test_cache.py lint/test_cacheable_rules.py lint/test_fix.py \
	lint/test_obstacles.py lint/archive/test_branches.py lint/archive/test_round_trip.py lint/slim

.PHONY: coverage demo desktop-packages test test-base test-quick test-windows lint

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	"$(BIN)/python" -m compileall -q src/agentlint/__init__.py src/agentlint/*/
	@touch $@

.venv/test .venv/dev .venv/bench: .venv/%: .venv/base
	$(INSTALL) '.[$*]'
	@touch $@

.venv/wine/installed: pyproject.toml $(filter-out %/test,$(wildcard .ci/wine/*))
	PYTHON="$(PYTHON)" .ci/wine/install "$(WINE)"
	@touch $@

.venv/workflow-tools/bin/actionlint:
	.ci/install-conda "$(CURDIR)/.venv/workflow-tools" actionlint shellcheck

# The hooks are tested in each shell that an agent may use.
.venv/shells/bin/pwsh:
	.ci/install-debian fish zsh
	.ci/install-conda "$(CURDIR)/.venv/shells" powershell

demo: .venv/base
	@copy="$$(mktemp -d)/ledgerly" && cp -R examples/demo "$$copy" && cp -R examples/demo-bloat/. "$$copy" && \
	cd "$$copy" && git init -q && \
	"$(BIN)/agentlint" refresh --logs "$(CURDIR)/examples/demo-logs" && \
	printf '\nThe copy is in %s. Try more commands there with %s.\n' "$$copy" "$(BIN)/agentlint"

desktop-packages:
	@.ci/install-desktop

test: .venv/dev desktop-packages .venv/shells/bin/pwsh
	PATH="$$PATH:$(CURDIR)/.venv/shells/bin" "$(BIN)/pytest" -q -n auto

coverage: .venv/dev desktop-packages .venv/shells/bin/pwsh
	"$(BIN)/coverage" erase
	PATH="$$PATH:$(CURDIR)/.venv/shells/bin" "$(BIN)/coverage" run -m pytest -q -n auto $(ARGS)
	"$(BIN)/coverage" combine --quiet
	"$(BIN)/coverage" report --skip-covered --show-missing

test-base: .venv/test
	"$(BIN)/pytest" -q -n auto $(TESTS)

test-quick: .venv/test
	"$(BIN)/pytest" -q -n auto $(TESTS) $(addprefix --deselect tests/,$(SLOW))

test-windows: .venv/wine/installed
	.ci/wine/test "$(WINE)" -q -n auto $(TESTS)

lint: .venv/dev .venv/workflow-tools/bin/actionlint
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	PATH="$(CURDIR)/.venv/workflow-tools/bin:$$PATH" actionlint .github/workflows/*.yml

bench-desktop: desktop-packages
bench-%: .venv/dev .venv/bench
	"$(BIN)/python" -m benchmarks.$* $(ARGS)
