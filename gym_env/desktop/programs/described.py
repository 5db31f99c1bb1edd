"""Office files as a task file spells them: a workbook as rows by sheet, and a document as its paragraphs."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.state import Goal
from agentlint.gym_env.errors import TaskError
from agentlint.plugin.extras import require_extra

_FREE_IN_DOCUMENTS = ("look.font", "look.size", "follows_a_blank_line")


def built(files: Any) -> Any:
    """`files`, with the bytes of each that is spelt out."""
    return {name: _built(str(name), content) for name, content in files.items()} if isinstance(files, dict) else files


def _built(name: str, content: Any) -> Any:
    if not (isinstance(content, dict | list) and name.endswith((".xlsx", ".docx"))):
        return content
    require_extra("desktop", "docx", "openpyxl")
    from agentlint.gym_env.desktop.programs.formats import documents, workbooks

    if name.endswith(".docx"):
        if not (isinstance(content, list) and all(isinstance(paragraph, str) for paragraph in content)):
            raise TaskError(f"{name} must be a list of paragraphs, each of them text")
        return documents.to_bytes(documents.document(content))
    if not (content and isinstance(content, dict) and all(map(_is_table, content.values()))):
        raise TaskError(f"{name} must map the names of sheets to their rows, each a list of cells")
    try:
        return workbooks.to_bytes(workbooks.workbook(content))
    except (ValueError, TypeError) as error:
        raise TaskError(f"{name}: {error}") from None


def _is_table(rows: Any) -> bool:
    return isinstance(rows, list) and all(isinstance(row, list) for row in rows)


def saved_reward(files: Mapping[str, Any], other_inputs: Mapping[str, Any], page: Goal | None) -> Saved:
    """The reward for leaving `files` so. Workbooks in `other_inputs` need formulas; in the rest, only values count."""
    if stray := [name for name in other_inputs if not (name.endswith(".xlsx") and isinstance(files.get(name), dict))]:
        raise TaskError(f"other_inputs has {stray[0]}, which is no workbook in files")
    models, variants = built(dict(files)), built(dict(other_inputs))
    read: dict[str, Any] = {}
    checks: dict[str, Any] = {}
    ignore = [f"{name}:*.{fact}" for name in files if name.endswith(".docx") for fact in _FREE_IN_DOCUMENTS]
    for name in (name for name in files if name.endswith(".xlsx") and isinstance(files[name], dict)):
        from agentlint.gym_env.desktop.programs.formats import formulas, workbooks

        if name in variants:
            checks[name] = formulas.SameResults(models[name], [variants[name]])
            ignore.append(f"{name}:*.formula")
        elif any(str(cell).startswith("=") for rows in files[name].values() for row in rows for cell in row):
            raise TaskError(f"{name} has formulas, so other_inputs must give it again with other numbers")
        else:
            read[name] = partial(workbooks.facts, results=True)
    return Saved(models, read, ignore, checks, page)
