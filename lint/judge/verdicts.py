"""Verdicts: labels on single passages, by id, and the removals that follow from them."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from agentlint.base.json_toml import load_json
from agentlint.base.text import count
from agentlint.lint.archive.kept import read_kept
from agentlint.lint.archive.operations import Reason
from agentlint.lint.archive.record import digest
from agentlint.lint.detector.features import SCORED_KINDS
from agentlint.lint.discovery import Targets
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.engine.archiving import Removal, chosen_removal, unless_owned_elsewhere
from agentlint.lint.engine.linter import Linter, ProtectedPassages
from agentlint.lint.judge.skill import SKILL_NAME
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.proposals.removals import REASONS
from agentlint.lint.proposals.subjects import Survey
from agentlint.lint.proposals.verifier import Review
from agentlint.lint.repo.repository import Repository
from agentlint.lint.slim.sections import sections_of
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile, Passage

CACHE = ".agentlint/cache/verdicts.json"
CACHE_VERSION = 1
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


def verdicts_from(survey: Survey, review: Review) -> Verdicts:
    """Verified choices of sections, as verdicts on their passages in every file that has them. A refusal is none."""
    refused = {refusal.section for refusal in review.refusals}
    choices = {one.key: review.choices.get(one.key) for one in survey.subjects if one.handle not in refused}
    labels = {reason.text: label for label, reason in REASONS.items()}
    paths = {path for subject in survey.subjects for path in (subject.file.path, *subject.copies)}
    return reconciled(
        (passage_id(file, passage), "keep" if line in (choice.staying or ()) else labels.get(choice.reason, "keep"))
        for file in filter(None, map(survey.guidance.file, paths))
        for section in sections_of(file)
        if (choice := choices.get(section.id))
        for line, passage in enumerate(section.body)
    )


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


def passages_to_judge(targets: Targets, *, with_judged: bool) -> Iterator[dict[str, Any]]:
    """The rows of `agentlint passages`."""
    repository = targets.guidance.repository
    judged = {} if with_judged else cached_verdicts(Writer(repository))
    for file, passage in awaiting(targets.files(), read_kept(repository)):
        if (identifier := passage_id(file, passage)) not in judged:
            under = [excerpt(owner.text) for owner in reversed(outline_of(file).owners(passage))]
            place = {"id": identifier, "path": file.path, "line": passage.line, "kind": passage.kind}
            yield place | {"under": under, "text": passage.text}
