"""A judge's verdicts on passages, the removals that follow from them, and the skill that makes an agent the judge.

A judge answers with labels by id, so none of its words reach a file.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from typing import Any

from agentlint.base.json_toml import load_json
from agentlint.base.text import count
from agentlint.lint.archive.kept import read_kept
from agentlint.lint.archive.operations import Reason
from agentlint.lint.archive.record import digest
from agentlint.lint.detector.features import SCORED_KINDS
from agentlint.lint.discovery import Targets
from agentlint.lint.editing.writer import Change, Writer, editing
from agentlint.lint.engine.archiving import Removal, chosen_removal, unless_owned_elsewhere
from agentlint.lint.engine.linter import Linter, ProtectedPassages
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.repo.repository import Repository, name_in
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile, Passage

SKILL_NAME = "judge-guidance"
CACHE = ".agentlint/cache/verdicts.json"
CACHE_VERSION = 1
REASONS = {
    "generic": Reason("generic-advice", "A judge found that this would fit any repository."),
    "handholding": Reason("ritual", "A judge found that this scripts how to work, with no project reason."),
    "discoverable": Reason("inventory", "A judge found that this restates what the repository shows."),
}
LABELS = ("keep", "safety", "unsure", *REASONS)
Verdicts = dict[str, str]  # passage id -> label


def passage_id(file: GuidanceFile, passage: Passage) -> str:
    """A digest of the words and what they stand under, so that a verdict lasts exactly as long as they do."""
    owners = (owner.text for owner in outline_of(file).owners(passage, 2))
    content = (file.kind, passage.text, *owners)
    return digest(*content) + digest(*content, "more")[:4]


def awaiting(files: Iterable[GuidanceFile], kept: frozenset[str]) -> Iterator[tuple[GuidanceFile, Passage]]:
    """The passages on which a judge has a say."""
    for file in (file for file in files if f"/{SKILL_NAME}/" not in file.path):
        staying = ProtectedPassages(file, kept)
        yield from ((file, p) for p in file.passages if p.kind in SCORED_KINDS and p.position not in staying)


def judged_removals(
    verdicts: Verdicts, warn: Callable[[str], None], linter: Linter, files: list[GuidanceFile]
) -> list[Removal]:
    """The planner that archives what the verdicts say, and keeps what they rescue."""
    stale = verdicts.keys() - {passage_id(file, passage) for file in files for passage in file.passages}
    if stale:
        warn(f"{count(len(stale), 'verdict')} matched no passage: the text has changed, or is archived already")
    removals = []
    for file in files:
        # Otherwise the next plain `archive` would overrule the judge.
        doomed = (file.passages[position] for position in linter.plan(file).certain)
        rescued = tuple(passage for passage in doomed if verdicts.get(passage_id(file, passage)) in ("keep", "safety"))
        removal = chosen_removal(file, _judged_reasons(file, verdicts), linter.spared)._replace(to_keep=rescued)
        removals.append(unless_owned_elsewhere(linter, removal))
    return removals


def _judged_reasons(file: GuidanceFile, verdicts: Verdicts) -> dict[int, Reason]:
    labels = ((p, verdicts.get(passage_id(file, p))) for p in file.passages if p.kind in SCORED_KINDS)
    return {passage.position: REASONS[label] for passage, label in labels if label in REASONS}


def parse_verdicts(source: str, content: bytes) -> Verdicts:
    """Read `{"verdicts": [{"id": ..., "verdict": ...}]}`, the bare list, or a mapping from id to verdict."""
    try:
        document = load_json(content.decode("utf-8"))
    except UnicodeDecodeError as error:
        raise AgentlintError(f"{source}: is not UTF-8 text; save it as UTF-8") from error
    except ValueError as error:
        raise AgentlintError(f"{source}: not valid JSON: {error}") from error
    given = document.get("verdicts", document) if isinstance(document, dict) else document
    pairs: list[tuple[Any, Any]]
    if isinstance(given, dict):
        pairs = list(given.items())
    elif isinstance(given, list) and all(isinstance(item, dict) and "id" in item for item in given):
        pairs = [(item["id"], item.get("verdict")) for item in given]
    else:
        raise AgentlintError(f'{source}: expected {{"verdicts": [{{"id": "...", "verdict": "..."}}]}}')
    for key, verdict in pairs:
        if str(verdict).strip().lower() not in LABELS:
            raise AgentlintError(f"{source}: the verdict on {key} is {verdict!r}; choose from {', '.join(LABELS)}")
    return reconciled((str(key).strip().lower(), str(verdict).strip().lower()) for key, verdict in pairs)


def reconciled(labels: Iterable[tuple[str, str]]) -> Verdicts:
    """The labels by id. A passage that was given two different ones is `unsure`."""
    verdicts: Verdicts = {}
    for key, label in labels:
        if verdicts.setdefault(key, label) != label:
            verdicts[key] = "unsure"
    return verdicts


def cached_verdicts(writer: Writer) -> Verdicts:
    try:
        document = load_json(writer.read(CACHE) or "")
        return dict(document["verdicts"]) if document["version"] == CACHE_VERSION else {}
    except (ValueError, KeyError, TypeError):
        return {}  # only a cache: the judge is asked again


def cache_verdicts(repository: Repository, verdicts: Verdicts) -> None:
    """Note them, so that `passages` does not list the same ones again."""
    with editing(repository) as writer:
        writer.write(".agentlint/cache/.gitignore", "*\n")
        writer.write(CACHE, json.dumps({"version": CACHE_VERSION, "verdicts": cached_verdicts(writer) | verdicts}))


def skill_text() -> str:
    return files("agentlint.lint.judge").joinpath("skill.md").read_text("utf-8")


def install_skill(repository: Repository, folder: str | None, *, dry_run: bool) -> Change:
    uses_claude = any((repository.root / name).exists() for name in ("CLAUDE.md", ".claude"))
    default = ".claude/skills" if uses_claude else ".agents/skills"
    path = f"{name_in(repository, folder) if folder else default}/{SKILL_NAME}/SKILL.md"
    with editing(repository, dry_run=dry_run) as writer:
        change = Change(path, writer.read(path), skill_text())
        if change.before not in (None, change.after):
            raise AgentlintError(f"{path}: exists and differs; delete it to install this version")
        writer.apply(change)
    return change


def passages_to_judge(targets: Targets, *, with_judged: bool) -> Iterator[dict[str, Any]]:
    """The rows of `agentlint passages`."""
    repository = targets.guidance.repository
    judged = {} if with_judged else cached_verdicts(Writer(repository))
    for file, passage in awaiting(targets.files(), read_kept(repository)):
        if (identifier := passage_id(file, passage)) not in judged:
            under = [excerpt(owner.text) for owner in reversed(outline_of(file).owners(passage))]
            place = {"id": identifier, "path": file.path, "line": passage.line, "kind": passage.kind}
            yield place | {"under": under, "text": passage.text}
