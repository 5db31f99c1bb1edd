"""The parsers behind `check`, `archive`, `runs import` and `regenerate`."""

import contextlib
import json
from collections import Counter
from functools import cache
from pathlib import Path

import yaml

from agentlint.lint.archive.cut import cut
from agentlint.lint.archive.operations import list_archived, record_of, restore
from agentlint.lint.archive.put_back import put_back
from agentlint.lint.archive.record import read_records, save
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Writer
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.report import check_files
from agentlint.lint.markdown.frontmatter import frontmatter_of
from agentlint.lint.markdown.lines import is_blank
from agentlint.lint.markdown.parse import parse
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings, read_settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins
from agentlint.regenerate.update import RegenerateOptions, regenerate
from agentlint.regenerate.writing import ledger
from agentlint.runs.commands.programs import invocation_of
from agentlint.runs.commands.shell import parse as parse_shell
from agentlint.runs.importing import ImportJob, read_runs
from agentlint.runs.manage import as_atif, as_chat
from agentlint.runs.store.labels import read_labels
from agentlint.runs.store.opening import open_store
from tests.parsers import Target, given

EXAMPLES = Path(__file__).parents[2] / "examples"
GUIDANCE = (EXAMPLES / "demo/CLAUDE.md").read_text()
SMALL = "# A\n\n1. One\n2. Two\n3. Three\n\n## B\n\nText.\n"
RICH = """---
paths: ["src/{a,b}/**"]
---
<!-- agentlint: off shouting -->
> NEVER edit `src/a.py`!!!
lazily
| a | [b](docs/b.md) |
|---|---|
@docs/c.md

<rules>

1. Follow best practices.
   ```sh
   npm run a && make b
   ```

</rules>

[a]: b 'c'
"""


def markdown(data: bytes, _: Path) -> None:
    """Each line with text is in one passage, and what is cut out comes back exactly."""
    file = parse("AGENTS.md", "instructions", _text(data))
    rows = Counter(row for passage in file.passages for row in passage.rows)
    assert all(rows[row] == 1 for row in range(file.body_start, len(file.lines)) if not is_blank(file.lines[row]))
    made = cut(file, [p.position for p in file.passages if (len(data) + 1) >> (p.position % 5) & 1])
    record = record_of(made, {}, ".", 1)
    assert put_back(made.after, record, record.entries).text == file.text


def frontmatter(data: bytes, _: Path) -> None:
    """The shortcut for plain fields reads them as YAML does."""
    file = parse("a/SKILL.md", "skill", f"---\n{_text(data)}\n---\n")
    if not (found := frontmatter_of(file)).problem:
        assert found.fields == (yaml.load("".join(file.lines[1 : file.body_start - 1]), yaml.CBaseLoader) or {})


def rules(data: bytes, root: Path) -> None:
    """No rule fails, and each finding is on lines that exist."""
    plugins = _plugins()
    plugins.problems.clear()
    guidance = Guidance(Repository(root), Settings(), lambda _: _text(data))
    path = guidance.add(("CLAUDE.md", ".claude/rules/a.md", ".claude/skills/a/SKILL.md")[len(data) % 3])
    report = check_files(Linter(guidance, plugins), [file := guidance.file(path)])
    assert not plugins.problems
    assert all(1 <= finding.line <= finding.end_line <= max(1, len(file.lines)) for finding in report.findings)


def log(data: bytes, root: Path) -> None:
    """What is imported can be loaded, exported and learned from; anything else is named as an error."""
    (file := root / "log.jsonl").write_bytes(data)
    with open_store(root, "scratch") as store:
        job = ImportJob(store, _plugins().load_all("importers"), root, revive=True)
        job.read([file], {file})
        assert job.report.runs or job.report.errors
        for run in store.runs():
            json.dumps([as_atif(run), as_chat(run)])
        regenerate(Writer(Repository(root), dry_run=True), Settings(), store.runs(), RegenerateOptions(min_runs=1))


def shell(data: bytes, _: Path) -> None:
    for command in parse_shell(_text(data)):
        assert isinstance(invocation_of(command.words).program, str)


def outcomes(data: bytes, root: Path) -> None:
    (file := root / "outcomes.csv").write_bytes(data)
    with contextlib.suppress(AgentlintError):
        assert all(name and status in ("success", "failure", "unknown") for name, status in read_labels(file).items())


def settings(data: bytes, root: Path) -> None:
    (root / "agentlint.toml").write_bytes(data)
    with contextlib.suppress(AgentlintError):
        assert read_settings(Repository(root)).applies("persona", "docs/AGENTS.md") in (True, False)


def record(data: bytes, root: Path) -> None:
    """Whatever a record says, restoring takes no word from the file."""
    (root / ".agentlint/archive").mkdir(parents=True, exist_ok=True)
    (root / ".agentlint/archive/a.json").write_bytes(data)
    (root / "AGENTS.md").write_text(left := _cut_small().after.text)
    writer = Writer(Repository(root), dry_run=True)
    with contextlib.suppress(AgentlintError):
        restore(writer, list_archived(read_records(writer.repository)[0]), or_at_end=bool(len(data) % 2))
        assert all(word in writer.read("AGENTS.md") for word in left.split() if word.isalpha())


def learned(data: bytes, root: Path) -> None:
    """Whatever the ledger says, regenerating leaves the user's text."""
    (root / ".agentlint").mkdir(exist_ok=True)
    (root / ledger.LOCATION).write_bytes(data)
    section = "<!-- agentlint:learned v1 -->\n- Test: `make test`\n<!-- /agentlint:learned -->\n"
    (root / "AGENTS.md").write_text(f"Mine.\n\n{section}")
    writer = Writer(Repository(root), dry_run=True)
    with contextlib.suppress(AgentlintError):
        regenerate(writer, Settings(), [], RegenerateOptions())
        assert "Mine." in writer.read("AGENTS.md")


def _text(data: bytes) -> str:
    return data.decode(errors="ignore").replace("\0", "")  # other files are refused before they are parsed


@cache
def _plugins() -> Plugins:
    return Plugins(installed=False)


def _cut_small():
    return cut(parse("AGENTS.md", "instructions", SMALL), [2, 4, 5])


def _records(root: Path) -> list[bytes]:
    writer, made = Writer(Repository(root), dry_run=True), record_of(_cut_small(), {}, ".agentlint/archive", 1)
    save(writer, made)
    return [writer.read(made.location).encode()]


def _logs(_: Path) -> list[bytes]:
    files = [min(folder.iterdir(), key=lambda file: file.stat().st_size) for folder in EXAMPLES.glob("demo-logs/*/")]
    run = next(read_runs(min(files), _plugins().load_all("importers"), Counter()))
    return [
        *(file.read_bytes() for file in sorted(files)),
        *(json.dumps(as_(run)).encode() for as_ in (as_atif, as_chat)),
    ]


LEDGER = """{"version": 1}
{"file": "AGENTS.md", "preface": null, "padding": 1}
{"file": "AGENTS.md", "text": "- Test: `make test`", "runs": 3, "score": 9, "last_seen": "", \
"claim": ["command", "", ["make", "test"], ["make", "test"], null]}
"""
TARGETS = {
    "markdown": Target(markdown, given(SMALL, RICH)),
    "frontmatter": Target(frontmatter, given("name: a\ndescription: 'b c'", "a: [b, {c: d}]\ne: |\n  f")),
    "rules": Target(rules, given(GUIDANCE, RICH)),
    "log": Target(log, _logs),
    "shell": Target(shell, given("cd a && A=1 timeout 5 uv run pytest -q | tail", "bash -c '(npx tsc) >a' <<E\nb\nE")),
    "outcomes": Target(outcomes, given('Title\nrun;outcome\n"a";pass\n', "a,success\nb,0\n")),
    "settings": Target(settings, given('exclude = ["a/**"]\n[severity]\na = "error"\n[per-path-ignores]\n"*" = "a"')),
    "record": Target(record, _records),
    "learned": Target(learned, given(LEDGER)),
}
