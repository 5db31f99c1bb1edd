"""What `restore` reads besides a record: the file as it has since been edited, and the kept list."""

import contextlib
from pathlib import Path

from agentlint.lint.archive import kept
from agentlint.lint.archive.cut import cut
from agentlint.lint.archive.operations import record_of
from agentlint.lint.archive.put_back import put_back
from agentlint.lint.editing.data_folders import SHARED
from agentlint.lint.editing.writer import Writer
from agentlint.lint.markdown.parse import parse, reparse
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError
from tests.parsers import Target, given

TEXT = "# T\n\nIntro\n\n## A\n\n- one\n- GOa\n- two\n\n### B\n\nGOb\n\n---\n\n## C\n\n1. x\n2. GOc\n3. y\n\nGOd\n"
FILE = parse("AGENTS.md", "instructions", TEXT)
CUT = cut(FILE, [passage.position for passage in FILE.passages if "GO" in passage.text])


def edited(data: bytes, _: Path) -> None:
    """Whatever the file has become, restoring refuses, or keeps its words and adds the archived ones."""
    text, record = data.decode(errors="ignore").replace("\0", ""), record_of(CUT, {}, ".", 1)
    with contextlib.suppress(AgentlintError):
        restored = put_back(reparse(FILE, text), record, record.entries, or_at_end=bool(len(data) % 2)).text
        assert all(word in restored for word in [*text.split(), "GOa", "GOb", "GOc", "GOd"] if word.isalpha())


def kept_list(data: bytes, root: Path) -> None:
    """Adding to the list forgets nothing that was on it."""
    (root / SHARED).mkdir(parents=True, exist_ok=True)
    (root / SHARED / kept.NAME).write_bytes(data)
    repository, passage = Repository(root), FILE.passages[1]
    with contextlib.suppress(AgentlintError):
        before = {key for key in kept.read_kept(repository) if key.isalnum()}
        kept.update(Writer(repository), keep=[(FILE.path, passage)])
        assert kept.read_kept(repository) >= before | {kept.kept_key(FILE.path, passage)}


TARGETS = {
    "edited": Target(edited, given(CUT.after.text, TEXT)),
    "kept": Target(kept_list, given(f"{kept.HEADER}1\n0123456789abcdef AGENTS.md: Intro\n")),
}
