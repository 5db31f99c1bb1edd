"""The versions of the guidance that a trial compares. Making one never writes to the checkout."""

import os
import posixpath
import re
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agentlint.base.diffing import hunks
from agentlint.base.git import LINK, SUBMODULE, git, git_in, read_objects, read_tree
from agentlint.harness.guidance import (
    SETTINGS_FILES,
    Briefing,
    Snapshot,
    briefing_of,
    ignored_guidance,
    is_projects_document,
    with_pages,
)
from agentlint.harness.scene import AgentSpec
from agentlint.lint.archive.cut import cut
from agentlint.lint.discovery import MARKDOWN, Guidance, kind_of
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ModelSpec

NONE, WORKING, WITHOUT, REVISION, MODEL = "none", "working", "without:", "git:", "model:"
PLACE = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")


@dataclass(frozen=True)
class TrialArm:
    """One version of the guidance, perhaps with a model of its own, under the name that reports give it."""

    name: str
    files: Snapshot
    model: str = ""  # PROVIDER:MODEL

    def briefing(self, load_as: str, agent: str = "loop") -> Briefing:
        return briefing_of(self.files, load_as, agent)

    def agent_from(self, agent: AgentSpec) -> AgentSpec:
        """An address and a key that were given for one provider never go to another."""
        if not self.model:
            return agent
        usual, own = agent.model, ModelSpec(self.model)
        if usual and usual.provider == own.provider:
            return replace(agent, model=replace(usual, name=self.model))
        return replace(
            agent, model=replace(own, temperature=usual.temperature, max_tokens=usual.max_tokens) if usual else own
        )

    def diff_from(self, other: "TrialArm") -> str:
        lines: list[str] = []
        # A document of the project's stays in the workspace, whether or not the guidance names it.
        for path in sorted({*_versioned(self), *_versioned(other)}):
            old, new = (arm.files.get(path, b"").decode(errors="replace").splitlines() for arm in (other, self))
            if old != new:
                lines += [f"--- {other.name}/{path}", f"+++ {self.name}/{path}"]
                lines += (line.removesuffix("\n") for line in hunks(old, new))
        return "\n".join(lines)


def choose_arms(repository: Repository, names: Sequence[str]) -> list[TrialArm]:
    """The first is the baseline. The working tree joins a lone arm, and is the baseline for one made of it."""
    if not names:
        return _usual_arms(repository)
    if all(name.startswith(WITHOUT) for name in names) or (len(names) == 1 and split_arm(names[0])[1]):
        names = [WORKING, *names]
    elif len(names) == 1:
        names = [NONE if names[0] == WORKING else names[0], WORKING]
    # The same arm twice shows what chance alone does.
    turns = [names[: index + 1].count(name) for index, name in enumerate(names)]
    arms = []
    for name, turn in zip(names, turns, strict=True):
        guidance, model = split_arm(name)
        arms.append(TrialArm(name if turn == 1 else f"{name} ({turn})", files_of(repository, guidance), model))
    return arms


def split_arm(name: str) -> tuple[str, str]:
    """The guidance and the model of `GUIDANCE`, `model:MODEL` or `GUIDANCE,model:MODEL`."""
    guidance, has_model, model = f",{name}".partition(f",{MODEL}")
    if has_model and not re.fullmatch(r"[^:\s]+:\S+", model):
        raise AgentlintError(f"'{name}' is no arm: name a model as {MODEL}PROVIDER:MODEL")
    return guidance[1:] or (WORKING if has_model else name), model


def with_changes(repository: Repository, changes: Mapping[str, str | None]) -> Snapshot:
    """The working tree's guidance, were these files given new text, or deleted for None."""
    root = repository.root
    paths = {*repository.files, *ignored_guidance(repository)}
    links = _links_among(paths, root)
    plain = {path for path in paths - links.keys() if (root / path).is_file()}
    texts = {path: text.encode() for path, text in changes.items() if text is not None}
    return _snapshot_of(
        (plain - changes.keys()) | texts.keys(),
        links,
        lambda wanted: [texts[path] if path in texts else (root / path).read_bytes() for path in wanted],
    )


def _links_among(paths: Collection[str], root: Path) -> dict[str, str]:
    """A copy stands elsewhere, so a link into the checkout by its full path becomes a relative one."""
    links = {path: os.readlink(root / path) for path in paths if (root / path).is_symlink()}
    return links | {path: os.path.relpath(to, (root / path).parent) for path, to in links.items() if os.path.isabs(to)}


def _usual_arms(repository: Repository) -> list[TrialArm]:
    working = TrialArm(WORKING, with_pages(repository))
    if commit_of(repository, "HEAD"):
        committed = TrialArm("HEAD", _at_revision(repository, "HEAD"))
        if _versioned(committed) != _versioned(working):
            return [committed, working]
    if not working.files:
        raise AgentlintError(f"{repository.root} has no guidance to try; name a revision that had some with --arm")
    return [TrialArm(NONE, {}), working]


def _versioned(arm: TrialArm) -> dict[str, list[bytes]]:
    """Git may check a file out with other line endings. An edit to the README is no change of guidance."""
    loaded = arm.briefing("any").paths
    guidance = (path for path in arm.files if path in loaded or "/" in path or not is_projects_document(path))
    return {path: arm.files[path].splitlines() for path in guidance}


def files_of(repository: Repository, name: str) -> Snapshot:
    """The guidance files of the arm `name`: none, working, a git revision or without:PATH:LINE."""
    if name in (NONE, WORKING):
        return with_pages(repository) if name == WORKING else {}
    if name.startswith(WITHOUT):
        return _without(repository, name.removeprefix(WITHOUT))
    return _at_revision(repository, name.removeprefix(REVISION))


def _without(repository: Repository, place: str) -> Snapshot:
    """A heading takes its section along, and an item what is nested in it."""
    if not (match := PLACE.fullmatch(place)):
        raise AgentlintError(f"{WITHOUT}{place}: name a passage as PATH:LINE, or several as PATH:FIRST-LAST")
    name, first, last = match[1], int(match[2]), int(match[3] or match[2])
    path = repository.real_path(os.path.abspath(name) if os.path.lexists(name) else name)
    guidance = Guidance(repository, Settings())
    if path in ignored_guidance(repository):
        guidance.add(path)
    if path not in guidance.paths():
        raise AgentlintError(f"{name}: is not one of this repository's guidance files")
    if not (file := guidance.file(path)):
        raise guidance.unreadable[path]
    named = [passage for passage in file.passages if passage.line <= last and first <= passage.end_line]
    if not named:
        raise AgentlintError(f"{place}: there is no passage there")
    wanted = {position for one in named for position in (one.position, *outline_of(file).governed(one))}
    removal = cut(file, wanted)
    if staying := [passage for passage in removal.survivors if passage in named]:
        why = "the text around depends on it; name a range that takes that along"
        raise AgentlintError(f"{name}:{staying[0].line}: cannot be left out alone: {why}")
    return with_changes(repository, {path: removal.after.text})


def commit_of(repository: Repository, revision: str) -> str:
    arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return git(repository.root, *arguments).stdout.decode().strip() if repository.is_git else ""


def _at_revision(repository: Repository, revision: str) -> Snapshot:
    if not (commit := commit_of(repository, revision)):
        raise AgentlintError(
            f"'{revision}' is no arm: name {NONE}, {WORKING}, a git revision, {WITHOUT}PATH:LINE or {MODEL}MODEL"
        )
    ask = git_in(repository.root)
    entries = read_tree(ask, commit)
    blobs = {path: entry.id for path, entry in entries.items() if entry.mode != SUBMODULE}
    link_paths = [path for path, entry in entries.items() if entry.mode == LINK]

    def read(paths: Sequence[str]) -> list[bytes]:
        contents = []
        for path, content in zip(paths, read_objects(ask, [blobs[path] for path in paths]), strict=True):
            if content is None:
                raise AgentlintError(f"{revision}:{path}: is not in this clone; fetch it first")
            contents.append(content)
        return contents

    links = dict(zip(link_paths, map(os.fsdecode, read(link_paths)), strict=True))
    # Checking the revision out would leave these in place. Without them, it would differ from the working tree by more.
    ignored = set(ignored_guidance(repository)) - blobs.keys()
    links |= _links_among(ignored, repository.root)

    def read_either(paths: Sequence[str]) -> list[bytes]:
        committed = iter(read([path for path in paths if path in blobs]))
        return [next(committed) if path in blobs else (repository.root / path).read_bytes() for path in paths]

    return _snapshot_of((blobs.keys() | ignored) - links.keys(), links, read_either)


def _snapshot_of(
    paths: Collection[str], links: Mapping[str, str], read: Callable[[Sequence[str]], list[bytes]]
) -> Snapshot:
    """Lays out the files that may be guidance in a scratch folder, to find it there as in any checkout."""
    targets = {posixpath.normpath(posixpath.join(posixpath.dirname(path), to)) for path, to in links.items()}
    skills = tuple(path.removesuffix("SKILL.md") for path in (*paths, *links) if path.endswith("/SKILL.md"))
    named = {*targets, *SETTINGS_FILES}
    wanted = [
        path for path in paths if path.endswith(MARKDOWN) or kind_of(path) or path in named or path.startswith(skills)
    ]
    with tempfile.TemporaryDirectory() as folder:
        copy = Repository(Path(folder))

        def place(path: str) -> Path:
            file = copy.root / copy.real_path(path)  # a revision's paths may lead anywhere
            file.parent.mkdir(parents=True, exist_ok=True)
            return file

        for path, content in zip(wanted, read(wanted), strict=True):
            place(path).write_bytes(content)
        for path, target in links.items():
            place(path).symlink_to(target)
        return with_pages(copy)
