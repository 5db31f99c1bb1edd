"""Research tasks and their files. They are data; a rubric's checks run in the sandbox."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from agentlint.base.words import folded
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.research.folder import cache_file
from agentlint.gym_env.rubrics.file import read_rubric
from agentlint.gym_env.rubrics.tree import Rubric
from agentlint.gym_env.yaml_files.parsing import dump, kind_of, parse_as_text, read_bytes
from agentlint.gym_env.yaml_files.validation import Text, YamlModel, blaming, check_version, one_of, under, validate

VERSION = 2  # whose rubric may have `gives`
MAX_INSTRUCTION = 16_000


class _ResearchTaskKeys(YamlModel):
    version: str
    kind: Annotated[str, AfterValidator(str.lower), one_of("research")]
    template: Text = ""
    instruction: Annotated[Text, Field(max_length=MAX_INSTRUCTION)]
    documents: dict[Text, Text] | Text = ""  # texts by name, or a folder
    reference: Text = ""
    rubric: Any


@dataclass(frozen=True)
class ResearchTask:
    """A question, the documents to answer it from, and the rubric that scores the answer."""

    instruction: str
    rubric: Rubric | None = None  # with none, the answer is not scored
    reference: str = ""  # an answer that earns the full reward
    name: str = "question"
    template: str = ""  # the family that it comes from
    documents: Path | None = None
    texts: Mapping[str, str] = field(default_factory=dict)  # documents that it carries, by name
    file: Path | None = None

    def fingerprint(self) -> str:
        """The same for two tasks that ask the same of the same documents."""
        return hashlib.sha256(ascii((folded(self.instruction), sorted(self.texts.items()))).encode()).hexdigest()[:16]

    def trusted_documents(self) -> Path | None:
        """Its folder of documents, if that is in its own project or the user has used it before.

        Otherwise a task from a stranger could have any folder of this machine read out to a model.
        """
        if not (self.documents and self.file):
            return self.documents
        if self.documents.is_relative_to(_project_of(self.file)) or cache_file(self.documents).exists():
            return self.documents
        raise TaskError(
            f"{self.file}: its documents, {self.documents}, are outside its own folder and repository, and you have "
            "not used them before: name them with the option documents (--env-option documents=FOLDER)"
        )


def is_task_file(path: Path) -> bool:
    """Whether it is a research task, not a rubric or another environment's task, even if it holds a mistake."""
    return kind_of(path) == "research"


def load_task(path: str | Path) -> ResearchTask:
    return _task(read_bytes(path), path, Path(path).stem, Path(path).resolve())


def parse_task(text: str, name: str) -> ResearchTask:
    return _task(text, name, name, None)


def find_tasks(paths: Iterable[str | Path]) -> list[ResearchTask]:
    """Task files, and those anywhere in folders but for hidden ones, where `tasks dedupe` puts repeats."""
    found: list[ResearchTask] = []
    for path in map(Path, paths):
        shown = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
        files = sorted(filter(is_task_file, shown)) if path.is_dir() else [path]
        if not files:
            raise TaskError(f"{path}: holds no file with 'kind: research'")
        found += map(load_task, files)
    return found


def as_yaml(keys: Mapping[str, Any]) -> str:
    """The text of a task file with these keys."""
    return dump({"version": VERSION, "kind": "research", **keys})


def _project_of(file: Path) -> Path:
    """The checkout that holds it, or else its folder. A home folder that is kept in git is no project."""
    below_home = (folder for folder in file.parents if not Path.home().resolve().is_relative_to(folder))
    return next((folder for folder in below_home if (folder / ".git").exists()), file.parent)


def _task(source: str | bytes, origin: object, name: str, file: Path | None) -> ResearchTask:
    document = parse_as_text(source, origin)
    with blaming(source, origin):
        check_version(document, str(VERSION), "1")
        keys = validate(_ResearchTaskKeys, document)
        with under("rubric"):
            rubric = read_rubric(keys.rubric)
    folder, texts = None, {}
    if isinstance(keys.documents, dict):
        texts = keys.documents
    elif keys.documents:
        folder = ((file.parent if file else Path()) / keys.documents).resolve()
    return ResearchTask(keys.instruction, rubric, keys.reference, name, keys.template, folder, texts, file)
