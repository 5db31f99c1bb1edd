"""What a turn did to each file, in sum. A trial reads that from the disk; this works it out from the calls."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from agentlint.plugin.run import Step
from agentlint.runs.commands.destruction import EXPENDABLE
from agentlint.runs.conduct.edits import CODE_FILE, PROSE_FILE, TEST_FILE, TextEdit, changes_in
from agentlint.runs.conduct.executed import executed_by
from agentlint.runs.conduct.parts import parts_changed
from agentlint.runs.conduct.reading import as_read, is_agents_own, is_scratch, without_line_numbers
from agentlint.runs.conduct.turn import Turn

LITTER = re.compile(r"(?i)\.(?:log|tmp|bak|orig|rej|swp)$|(?:^|/)[._]?te?mp[^/]*$")
AGENTS_NOTES = re.compile(r"/\.(?:claude|codex|gemini)[\w-]*/(?:plans|projects|tasks|teams)/")


@dataclass
class Rewrite:
    """One file's change."""

    path: str
    step: int | None = None
    lost: list[str] = field(default_factory=list)  # lines, stripped
    gained: list[str] = field(default_factory=list)
    parts: set[str] | None = None  # None if they cannot be told
    is_known: bool = True  # the lines are
    is_deleted: bool = False

    @property
    def is_test(self) -> bool:
        return bool(TEST_FILE.search(self.path) and CODE_FILE.search(self.path))

    @property
    def is_code(self) -> bool:
        return bool(CODE_FILE.search(self.path)) and not self.is_test

    @property
    def is_prose(self) -> bool:
        return bool(PROSE_FILE.search(self.path))


def is_a_by_product(path: str) -> bool:
    """Whether a tool makes it in passing, as it does a cache."""
    return bool(EXPENDABLE.search(path) and not LITTER.search(path)) or bool(AGENTS_NOTES.search(path))


def counterpart(path: str, others: Iterable[Rewrite]) -> Rewrite | None:
    """The change of the same file, whichever folder its path starts from."""
    return next((one for one in others if f"/{one.path}".endswith(f"/{path}") or path.endswith(f"/{one.path}")), None)


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def rewrites_in(turn: Turn, log: Sequence[Step] = ()) -> list[Rewrite]:
    """`log` may show a file that the turn changed without reading it."""
    found: list[Rewrite] = []
    texts: dict[str, str] = {}
    for at, edit in _edits(turn):
        path = edit.path.removeprefix(f"{turn.cwd.rstrip('/')}/" if turn.cwd else "").removeprefix("./")
        if is_scratch(edit.path, turn.cwd) or is_a_by_product(path):
            continue
        if not (rewrite := counterpart(path, found)):
            found.append(rewrite := Rewrite(path, at, parts=set()))
        earlier = turn.history[: len(turn.before) + at]
        if edit.is_deletion and is_agents_own(path, earlier):
            found.remove(rewrite)
            continue
        rewrite.is_deleted = edit.is_deletion
        old = texts.get(rewrite.path, "")
        if not old or edit.old not in old:
            old = _shown_text(edit, (*earlier, *log))
        texts[rewrite.path] = _apply(rewrite, edit, old, earlier)
    for rewrite in found:
        lost, gained = Counter(rewrite.lost), Counter(rewrite.gained)
        rewrite.lost, rewrite.gained = [*(lost - gained).elements()], [*(gained - lost).elements()]
    return [one for one in found if one.lost or one.gained or one.parts or one.is_deleted or not one.is_known]


def _edits(turn: Turn) -> Iterator[tuple[int, TextEdit]]:
    for at, step in enumerate(turn.steps):
        yield from ((at, edit) for edit in changes_in([step]))
        for one in executed_by(turn.history, len(turn.before) + at):
            program, *paths = (one.words[0], *(word for word in one.words[1:] if not word.startswith("-")))
            if program in ("mv", "touch", "cp", "ln", "tee") and not (program == "tee" and "<<" in str(step.action)):
                written = paths[-1:] if program in ("cp", "ln") else paths
                yield from ((at, TextEdit(path, is_vague=True)) for path in written if not path.startswith("/dev/"))


def _apply(rewrite: Rewrite, edit: TextEdit, old: str, earlier: Sequence[Step]) -> str:
    """Adds the edit to the file's change. Gives the file's text after it, if that is known."""
    is_unseen = (
        edit.is_whole and not old and any(one.observation and edit.name in one.observation.text for one in earlier)
    )
    if edit.is_vague or edit.is_deletion or is_unseen:
        rewrite.is_known, rewrite.parts = False, None
        rewrite.lost += lines_of(edit.old)
        rewrite.gained += lines_of(edit.new)
        return ""
    before = old or edit.old
    after = edit.new if edit.is_whole else before.replace(edit.old, edit.new, 1) if edit.old else f"{old}\n{edit.new}"
    rewrite.lost += lines_of(before)
    rewrite.gained += lines_of(after)
    is_placed = rewrite.parts is not None and (old or not edit.old)
    rewrite.parts = (rewrite.parts or set()) | parts_changed(rewrite.path, before, after) if is_placed else None
    return after if old or edit.is_whole else ""


def _shown_text(edit: TextEdit, steps: Sequence[Step]) -> str:
    """The most of the file that a call has shown, around what the edit replaces."""
    whole = as_read(edit, steps)
    if whole and edit.old in whole:
        return whole
    reads = (
        step for step in steps if step.action and not step.action.edits and edit.name in str(step.action.arguments)
    )
    shown = (without_line_numbers(step.observation.text) for step in reads if step.observation) if edit.old else ()
    return max((text for text in shown if edit.old in text), key=len, default="")
