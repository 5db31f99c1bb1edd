"""Which scenarios each app has, and the drawing of one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from agentlint.factory.desktop.author import tables
from agentlint.factory.desktop.phrases import SampleTable, Unsuited
from agentlint.factory.scenarios import across, records, sheets, texts
from agentlint.factory.scenarios.draft import Draft
from agentlint.gym_env.desktop.hub.description import described_apps
from agentlint.gym_env.desktop.hub.schema import Schema
from agentlint.gym_env.desktop.solver import find_solvable_app
from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.explorations import EXPLORATIONS
from agentlint.gym_env.wording import Voice

Scenario = Callable[[Voice], Draft | TerminalTask]  # It raises `Unsuited` if its app's data will not do.
MOCK_OFFICE, REAL_OFFICE = ("spreadsheet", "documents"), ("calc", "writer")


def scenarios_for(app: str | Schema) -> dict[str, Scenario]:
    """By template."""
    if isinstance(app, Schema) or app in described_apps():
        return {name: partial(_in_app, draw, app) for name, draw in records.SCENARIOS.items()}
    match app:
        case "terminal":
            return dict(EXPLORATIONS)
        case "spreadsheet":
            return _staged(sheets.WORKS, sheets.in_spreadsheet)
        case "documents":
            return _staged(texts.WORKS, texts.in_documents)
        case "calc":
            return _staged(sheets.WORKS, sheets.in_calc) | _beside_any_app(across.enter, across.report)
        case "writer":
            return _staged(texts.WORKS, texts.in_writer) | _beside_any_app(across.letter)
    return {}


def _staged(works: dict[str, Any], stage: Callable[[Any, Voice], Draft]) -> dict[str, Scenario]:
    def scenario(draw: Callable[[Voice], Any], voice: Voice) -> Draft:
        return stage(draw(voice), voice)

    return {name: partial(scenario, draw) for name, draw in works.items()}


def _beside_any_app(*draws: Callable[[SampleTable], Draft]) -> dict[str, Scenario]:
    def scenario(draw: Callable[[SampleTable], Draft], voice: Voice) -> Draft:
        return _in_app(draw, voice.random.choice(described_apps()), voice)

    return {f"across.{draw.__name__}": partial(scenario, draw) for draw in draws}


def _in_app(draw: Callable[[SampleTable], Draft], app: str | Schema, voice: Voice) -> Draft:
    entry = find_solvable_app(app)
    for table in tables(entry.schema, entry.sample(voice.random), voice):
        try:
            draft = draw(table)
        except Unsuited:
            continue
        return replace(draft, app=draft.app or entry.in_task_file)
    raise Unsuited
