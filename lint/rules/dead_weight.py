"""Rules for passages that an agent would not miss. The detector weighs each passage; these name its verdicts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from agentlint.lint.discovery import Guidance
from agentlint.lint.rule import archiving_rule
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage, Severity

if TYPE_CHECKING:
    from agentlint.lint.detector.verdicts import Kind

HAND_HOLDING = ("advice", "persona", "ritual", "steps")  # the rest only describe, which does no harm but its cost
ADVICE = {
    "certain": "Run `agentlint archive` to move it out; `agentlint restore` brings it back.",
    "likely": "Decide with `agentlint archive --interactive`.",
}


@archiving_rule
def generic_advice(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Advice that would fit any repository.

    Current models follow it unasked. It costs tokens on every request, and the rules that are particular to
    the project get less attention for standing among it. A line with a name, number, path or choice in it stays.

    Flagged:

        - Write clean, readable code.
        - Handle errors gracefully.

    Kept:

        - Write code comments in Norwegian.
    """
    return _found(file, guidance, "advice", "This would fit any repository, and current models do it unasked.")


@archiving_rule
def persona(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A role for the model to play.

    A coding agent has its own system prompt, and being called an expert teaches it nothing about the project.

    Flagged:

        You are a senior software engineer with 15 years of experience.

    Kept:

        You are working on a library: every exported name is public API.
    """
    return _found(file, guidance, "persona", "A role to play tells the agent nothing about the project.")


@archiving_rule
def ritual(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Instructions on how to think, blanket re-checking, and pep talk.

    They helped older models. Current ones reason without being told, and obey rituals literally, which adds
    steps to every task.

    Flagged:

        Take a deep breath and think step by step. Double-check everything.

    Kept:

        After changing a tax rate, re-run `make golden`: the snapshots hold rounded totals.
    """
    return _found(file, guidance, "ritual", "This scripts how to think; current models lose steps by obeying it.")


@archiving_rule
def step_script(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Numbered steps that would fit any task.

    The agent plans better for the task in hand than a fixed recipe does. A procedure with a command, a path or
    an order that matters is kept.

    Flagged:

        1. Read the task.
        2. Make a plan.
        3. Implement the solution.

    Kept:

        1. Edit `schema.proto`.
        2. Run `make gen`.
    """
    return _found(file, guidance, "steps", "These steps would fit any task, and keep the agent from planning its own.")


@archiving_rule
def boilerplate(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A sentence that says what the file is.

    The agent that loaded the file knows why it did.

    Flagged:

        This file provides guidance to coding agents when working with code in this repository.
    """
    return _found(file, guidance, "boilerplate", "This only describes the file itself.")


@archiving_rule
def directory_tree(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A drawing of folders that the repository already shows.

    The agent can list them in one step, and the drawing goes stale. It is archived only if it matches the disk
    and each of its comments only names what is there.

    Flagged:

        src/
        ├── api/      # API routes
        └── models/   # data models

    Kept:

        src/
        └── gen/      # generated, never edit
    """
    return _found(file, guidance, "tree", "The agent can list these folders itself, and a drawing goes stale.")


@archiving_rule
def dependency_list(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A list of packages that the manifest already holds.

    The manifest is always current, and the copy is not. If one entry records a choice, or is not in the manifest,
    the whole list stays.

    Flagged:

        ## Tech stack
        - React 18
        - Vite 5

    Kept:

        - Biome (not ESLint)
    """
    return _found(file, guidance, "dependencies", "The project's manifests already show this, and stay current.")


@archiving_rule
def inventory(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A list of files, features or past work that one look at the repository shows.

    It describes without instructing, and goes stale with the next commit.

    Flagged:

        - `tests/` - test files
        - `src/config.py` - configuration

    Kept:

        - `src/legacy/` is frozen: fix bugs in `src/core/` instead.
    """
    return _found(file, guidance, "inventory", "This restates what one look at the repository shows.")


def _found(file: GuidanceFile, guidance: Guidance, kind: Kind, message: str) -> Iterator[Finding]:
    from agentlint.lint.detector.verdicts import verdicts_on  # a check that is cached has no need of it

    for passage, found_kind, certainty in verdicts_on(file, guidance.repository):
        if found_kind == kind and not _imports_a_file(file, passage, guidance):
            severity: Severity = "warning" if kind in HAND_HOLDING else "suggestion"
            yield Finding(passage.line, passage.end_line, message, ADVICE[certainty], severity, certainty)


def _imports_a_file(file: GuidanceFile, passage: Passage, guidance: Guidance) -> bool:
    """It reads as a list of files, but their whole text would go with it."""
    return "@" in passage.text and any(found.line - 1 in passage.rows for found in guidance.written_imports(file.path))
