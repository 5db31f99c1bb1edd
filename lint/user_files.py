"""The user's own guidance and memory, which agents load beside a repository's. Only `check --user` reads them.

They are seen as further files of the repository, under paths that a shell would expand, such as `~/.claude/CLAUDE.md`.
"""

import os
import posixpath
import re
import unicodedata
from pathlib import Path

from agentlint.base.git import git
from agentlint.lint.agents import CLAUDE_CODE, MEMORY_INDEX, USER_FOLDERS, Agent
from agentlint.lint.discovery import MARKDOWN, Guidance, is_users
from agentlint.lint.repo.repository import MAX_FILE_BYTES, Repository, UnreadableFile
from agentlint.lint.settings import Settings

MEMORY = "~/.claude/memory/"  # the name for this repository's part of it, wherever that is
LONGEST_PROJECT_NAME = 200  # Claude Code cuts a longer one, and adds a hash


class RepositoryAndHome(Repository):
    """A repository, and those files outside it that have been admitted."""

    def __init__(self, repository: Repository) -> None:
        super().__init__(repository.root)
        self._listing = repository.list_ahead()
        variables = (folder.variable for folder in USER_FOLDERS if os.environ.get(folder.variable))
        self._bases = {"~": Path.home()} | {f"${name}": Path(os.environ[name]).expanduser() for name in variables}
        self.admitted: dict[str, Path] = {}

    def admit(self, location: Path) -> str:
        """Let a file be read, and give its path. A link and its target are one file."""
        real = Path(os.path.realpath(location))
        if real.is_relative_to(self.root) and self.has_file(inside := real.relative_to(self.root).as_posix()):
            return inside
        paths = (
            f"{name}/{place.relative_to(folder).as_posix()}"
            for place in (real, Path(os.path.abspath(location)))
            for name, base in self._bases.items()
            for folder in (base.resolve(), base.absolute())
            if place.is_relative_to(folder)
        )
        path = next(paths, None) or f"~/{os.path.relpath(real, Path.home())}".replace(os.sep, "/")
        self.admitted[path] = real
        return path

    def location_of(self, path: str) -> Path:
        name, _, rest = path.partition("/")
        return self._bases[name] / rest if name in self._bases else self.root / path

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.location_of(path)) if is_users(path) else super().exists(path)

    def file_at(self, path: str) -> str | None:
        return path if path in self.admitted else super().file_at(path)

    def _read_bytes(self, path: str, limit: int) -> bytes:
        if path not in self.admitted:
            return super()._read_bytes(path, limit)
        if not (file := self.admitted[path]).is_file() or file.stat().st_size > limit:
            raise UnreadableFile(path, f"is not a regular file of at most {MAX_FILE_BYTES // 2**20} MiB")
        return file.read_bytes()


class GuidanceWithUsers(Guidance):
    """A repository's guidance, and the user's own."""

    repository: RepositoryAndHome

    def __init__(self, repository: Repository, settings: Settings) -> None:
        super().__init__(RepositoryAndHome(repository), settings)
        self.agents = tuple(map(self._with_users_files, self.agents))

    def resolve_import(self, path: str, target: str) -> str | None:
        """The user's files may import Markdown from anywhere. A repository's may not: it is not trusted."""
        if path not in self.repository.admitted:
            return super().resolve_import(path, target)
        start = Path.home() if target.startswith("~/") else self.repository.location_of(path).parent
        location = start / target.removeprefix("~/")
        return self.repository.admit(location) if target.endswith(MARKDOWN) and os.path.isfile(location) else None

    def _with_users_files(self, agent: Agent) -> Agent:
        skills, rules = agent.skills, agent.rules
        for folder in (folder for folder in USER_FOLDERS if agent.id in folder.agents):
            moved = os.environ.get(folder.variable)
            home = Path(moved).expanduser() / folder.below_variable if moved else Path.home() / folder.path
            name = f"~/{folder.path}/"
            skills = skills._replace(folders=(*skills.folders, f"{name}skills/"))
            self._take(home, name, "skills/*/SKILL.md")
            if agent.id != folder.agents[0] or not folder.instructions:
                continue
            chosen = next(filter(None, (self._take(home, name, file) for file in folder.instructions)), [])
            self.added[agent.name] += chosen
            for part in ("agents", "commands"):
                self._take(home, name, f"{part}/**/*.md")
            if folder.rules:
                own = rules.formats[0]._replace(folder=name + folder.rules)
                rules = rules._replace(formats=(*rules.formats, own))
                self._take(home, name, f"{folder.rules}**/*{own.ending}")
            if agent.id == CLAUDE_CODE.id and (memory := _memory_folder(home, self.repository)):
                self.added[agent.name] += self._take(memory, MEMORY, MEMORY_INDEX)
                notes = (self.repository.admit(file) for file in sorted(memory.glob("*.md")))
                self.pages |= {path: MEMORY for path in notes if posixpath.basename(path) != MEMORY_INDEX}
        return agent._replace(skills=skills, rules=rules)

    def _take(self, home: Path, name: str, pattern: str) -> list[str]:
        """Take the files under `home` that match as guidance, and give their names."""
        found = {name + file.relative_to(home).as_posix(): file for file in sorted(home.glob(pattern))}
        for known_as, file in found.items():
            self.add_at(known_as, self.repository.admit(file))
        return list(found)


def _memory_folder(home: Path, repository: Repository) -> Path | None:
    """Claude Code keeps one for each repository, named after its main work tree."""
    root = os.fspath(repository.root)
    if (repository.root / ".git").is_file():
        first = os.fsdecode(git(repository.root, "worktree", "list", "--porcelain").stdout).partition("\n")[0]
        root = first.removeprefix("worktree ") if first and ".git" not in Path(first).parts else root
    name = re.sub(r"[^A-Za-z0-9]", "-", unicodedata.normalize("NFC", root))
    pattern = name if len(name) <= LONGEST_PROJECT_NAME else f"{name[:LONGEST_PROJECT_NAME]}-*"
    return next(home.glob(f"projects/{pattern}/memory"), None)
