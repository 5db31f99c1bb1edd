"""Logs are read again, and stored runs redacted again, whenever any of the code that does so has changed."""

import ast
import importlib
from pathlib import Path

import pytest

from agentlint.runs.builtin import agentlint_importers
from agentlint.runs.importing import reader_digest
from agentlint.runs.privacy import redact

# They hold types, or move steps and processes about, and decide nothing of what a run says.
SHAPES_NO_RUN = ("agentlint.plugin.", "agentlint.base.processes")
HIDES_NOTHING = (*SHAPES_NO_RUN, *(f"agentlint.runs.{name}" for name in ("codec", "compression", "steps", "workers")))


def files_behind(names, without):
    """The source files of these modules, and of all that they import from agentlint."""
    files, waiting = {}, list(names)
    while waiting:
        name = waiting.pop()
        if name in files or not name.startswith("agentlint.") or name.startswith(without):
            continue
        module = importlib.import_module(name)
        files[name] = Path(module.__file__)
        for node in ast.walk(ast.parse(files[name].read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("agentlint."):
                is_a_package = hasattr(importlib.import_module(node.module), "__path__")
                waiting += [f"{node.module}.{one.name}" for one in node.names] if is_a_package else [node.module]
    return list(files.values())


def unnoticed(files, digest, method, changed):
    """The files that can change without changing `digest()`, which reads them with `method`."""
    before, read = digest(), getattr(Path, method)

    def is_unnoticed(file):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, method, lambda path, *more: changed if path == file else read(path, *more))
            return digest() == before

    return list(filter(is_unnoticed, files))


def test_the_readers_digest_covers_every_importer_and_all_that_it_imports():
    files = files_behind(agentlint_importers().values(), without=SHAPES_NO_RUN)
    assert {"rollout.py", "script.py", "logfile.py", "powershell.py"} <= {file.name for file in files}
    assert unnoticed(files, lambda: reader_digest({}), "read_bytes", b"changed") == []


def test_the_redactors_digest_covers_all_that_it_imports():
    files = files_behind([redact.__name__], without=HIDES_NOTHING)
    assert {"keywords.py", "names.py", "high_confidence.py"} <= {file.name for file in files}
    assert redact._digest_of_sources() == redact.REDACTOR
    assert unnoticed(files, redact._digest_of_sources, "read_text", "changed") == []
    assert unnoticed([Path(__file__)], redact._digest_of_sources, "read_text", "changed") == [Path(__file__)]
