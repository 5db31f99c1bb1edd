"""The checkout that lessons are tested against: which files, tools and tasks it still has. Nothing is run."""

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import pairwise

from agentlint.base.git import git
from agentlint.lint.repo.manifests import LOCKFILES, PACKAGE_MANIFESTS, RUNNERS, TOOL_LISTS, needed_by, structured
from agentlint.lint.repo.repository import Repository, upwards
from agentlint.runs.commands.programs import (
    INTERPRETERS,
    PACKAGE_MANAGERS,
    PURPOSE_OF_TOOL,
    Invocation,
    Words,
    copies_a_template,
    invocation_of,
    is_known,
    without_variables,
)
from agentlint.runs.privacy.redact import redact

MIN_HISTORY, MAX_HISTORY = 20, 400  # commits
BUILT_IN_TASKS = frozenset({"install", "i", "ci", "audit", "outdated", "why", "ls", "list"})
CHOOSES_A_PACKAGE = frozenset(
    "--filter -F -w --workspace --workspaces workspace -r --recursive --cwd --prefix -C --dir -f "
    "--manifest-path".split()
)
ACTIVATES = re.compile(r"(?i)/(?:bin|Scripts)/activate(?:\.\w+)?$")  # a virtual environment, which git does not have
DOWNLOADS = frozenset({"npx", "bunx", "uvx", "dlx", "x", "--with"})

# Files in which a project names its tasks, services, features, markers and modes.
BUILD_FILE = re.compile(
    r"(?i)(?:gnu)?makefile|\.?justfile|rakefile|cmake(?:lists\.txt|presets\.json)|go\.mod|pom\.xml|mix\.exs|"
    r"(?:package|composer|deno|turbo|nx|project|angular)\.jsonc?|(?:pyproject|cargo|\.?mise|pixi|hatch|nox|tox)\.toml|"
    r"(?:tox|pytest)\.ini|setup\.cfg|noxfile\.py|(?:taskfile|pubspec|\.gitlab-ci|\.pre-commit-config)\.ya?ml|"
    r"[\w.-]*compose[\w.-]*\.ya?ml|\w+\.config\.[cm]?[jt]s|[\w.-]+\.(?:mk|gradle|gradle\.kts|[cf]sproj|slnx?)"
)
WORKFLOWS = ".github/workflows/"
MAX_BUILD_FILES = 500


class Checkout:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.text = cache(repository.text_of)
        self.objection = cache(self._objection)
        self.mentions = cache(self._mentions)
        self.shows = cache(self._shows)
        self.words_in = cache(self._read_words)

    def has(self, path: str, folder: str = "") -> bool:
        path = join(folder, path)
        if path in self.repository.files:
            # Git still lists a file whose deletion is not staged.
            return (self.repository.root / path).exists() or self.repository.is_outside_checkout(path)
        return not path or path in self.repository.folders

    def package_of(self, path: str) -> str:
        """The innermost folder, `path` included, that has a manifest of its own."""
        return next(
            (folder for folder in upwards(path) if any(self.has(name, folder) for name in PACKAGE_MANIFESTS)), ""
        )

    def _mentions(self, name: str, folder: str) -> bool:
        """Whether a name is that of a file or a folder, or a word of the files that say how the project is built."""
        files = (path for path in self._build_files_for(folder) if name in self.text(path))
        return name in self.path_parts or any(name in self.words_in(path) for path in files)

    def _shows(self, word: str) -> bool:
        """Whether a tracked file shows the word to everyone, and not as a secret."""
        if not (self.repository.is_git and word):
            return False
        found = git(self.repository.root, "grep", "-hIFw", "-m1", "-e", word).stdout
        lines = [line for line in found[:20_000].decode(errors="replace").splitlines() if word in line][:5]
        return bool(found) and all(word in redact(line) for line in lines)

    def package_named(self, name: str, folder: str) -> str | None:
        """The folder of a workspace's package, given by its path or its name."""
        path = join(folder, name)
        return path if path in self.repository.folders else self._packages_by_name.get(name)

    @cached_property
    def _packages_by_name(self) -> dict[str, str]:
        manifests = self.repository.index.by_name.get("package.json", [])[:MAX_BUILD_FILES]
        return {str(structured(self.repository, path).get("name")): path.rpartition("/")[0] for path in manifests}

    @cached_property
    def path_parts(self) -> frozenset[str]:
        """The names of the checkout's folders and files, with and without their endings."""
        repository = self.repository
        names = {path.rpartition("/")[2] for path in (*repository.files, *repository.folders)}
        return frozenset(names.union(*(name.split(".") for name in names))) - {""}

    @cached_property
    def _build_files(self) -> list[str]:
        """The outermost first."""
        paths = self.repository.listed
        found = (path for path in paths if path.startswith(WORKFLOWS) or BUILD_FILE.fullmatch(path.rpartition("/")[2]))
        return sorted(found, key=lambda path: (path.count("/"), path))

    def _build_files_for(self, folder: str) -> Iterator[str]:
        above = set(upwards(join(folder, "")))
        yield from self._build_files[:MAX_BUILD_FILES]
        yield from (path for path in self._build_files[MAX_BUILD_FILES:] if path.rpartition("/")[0] in above)

    def _read_words(self, path: str) -> frozenset[str]:
        """A password that a build file holds is not one of its names."""
        words = re.findall(r"[\w@][\w@/:.-]*(?<![:.])", redact(self.text(path)))
        return frozenset(piece for word in words for piece in (word, *word.split(":")))

    def changed_with(self, path: str) -> list[set[str]] | None:
        """The files of each recent commit that changed `path`. None if there is too little history to go by."""
        commits = self._recent_commits
        return [paths for paths in commits if path in paths] if len(commits) >= MIN_HISTORY else None

    def recent_subjects(self) -> list[str]:
        options = ("--no-merges", "--no-show-signature", "--format=%s", "--")
        log = git(self.repository.root, "log", f"-{MAX_HISTORY}", *options).stdout if self.repository.is_git else b""
        return log.decode(errors="replace").splitlines()

    @cached_property
    def _recent_commits(self) -> list[set[str]]:
        if not self.repository.is_git:
            return []
        options = ("--no-merges", "--no-renames", "--no-show-signature", "--name-only", "-z", "--format=%x01")
        log = git(self.repository.root, "log", f"-{MAX_HISTORY}", *options, "--").stdout
        return [{name.strip() for name in commit.split("\0")} for commit in os.fsdecode(log).split("\1")[1:]]

    @cached_property
    def _make_includes(self) -> list[str]:
        return [path for path in self.repository.listed if path.endswith(".mk")]

    def _objection(self, line: Words, folder: str) -> str:
        """Why a command cannot be recommended here, or nothing."""
        words = without_variables(line)
        if copies_a_template(words):
            return "" if self.has(words[1], folder) else f"{join(folder, words[1])} is not in this checkout"
        invocation = invocation_of(words)
        if not self.has(folder):
            return f"{folder}/ is not in this checkout"
        paths = [invocation.script, *(word for word in invocation.arguments if re.fullmatch(r"[\w.-]+/[\w./-]*", word))]
        for path in filter(None, paths):
            if not (
                self.has(path.removesuffix("..."), folder) or ACTIVATES.search(path) or self._is_built(path, folder)
            ):
                return f"{join(folder, path)} is not in this checkout"
        is_given_a_file = invocation.program[:1] in "<*" and words[0] in INTERPRETERS
        if not (invocation.script or is_given_a_file) and not self._uses_program(invocation, folder):
            return f"this checkout does not use {' '.join(invocation.launcher + invocation.name[:1])}"
        for manifests in filter(None, map(needed_by, (words[0], invocation.program))):
            if not self.nearest(manifests, folder) and not CHOOSES_A_PACKAGE.intersection(words):
                return f"this checkout has no {manifests[0]}"
        if invocation.program in ("gradle", "gradlew"):
            return self._missing_gradle_project(invocation.task, folder)
        return self._missing_task(invocation, folder) if invocation.task else ""

    def _is_built(self, path: str, folder: str) -> bool:
        """Whether it is a program that the project's build puts in an ignored folder."""
        name, full = path.rpartition("/")[2], join(folder, path)
        is_inside = "/" in full and not full.startswith(("/", "~", "."))
        return is_inside and "." not in name and self.mentions(name, folder) and self.repository.is_ignored(full)

    def _missing_gradle_project(self, task: str, folder: str) -> str:
        settings = self.nearest(("settings.gradle", "settings.gradle.kts"), folder)
        known = {path.rpartition("/")[2] for path in self.repository.folders}
        known.update(re.findall(r"[\w-]+", self.text(settings)) if settings else ())
        missing = [project for project in task.split(":")[:-1] if project and project not in known]
        return f"this checkout has no Gradle project {missing[0]}" if missing else ""

    def _uses_program(self, invocation: Invocation, folder: str) -> bool:
        """Whether the checkout uses a command's program, going by its manifests and lock files."""
        program = invocation.program
        if program in PACKAGE_MANAGERS:
            locked = {name for lock, name in LOCKFILES[0].items() if self.nearest((lock,), folder)}
            return program in locked or not locked or not invocation.task
        listing = "\n".join(self.text(path) for name in TOOL_LISTS if (path := self.nearest((name,), folder)))
        names_a_package = ("--with", "--from", "-p") if DOWNLOADS.intersection(invocation.launcher) else ()
        extras = (name for option, name in pairwise(invocation.launcher) if option in names_a_package)
        if not all(is_known(name) or name in listing for name in extras) or "--with=" in " ".join(invocation.launcher):
            return False
        if re.search(rf"(?<![\w-]){re.escape('typescript' if program == 'tsc' else program)}(?![\w-])", listing):
            return True
        if program in PURPOSE_OF_TOOL and program != "unittest" and invocation.launcher[1:2] == ("run",):
            return "[[package]]" not in listing  # a lock file names every tool that `run` can start
        if not is_known(program):
            return not DOWNLOADS.intersection(invocation.launcher) and (
                self.mentions(program, folder) or self._documents(program)
            )
        return program in PURPOSE_OF_TOOL or not DOWNLOADS.intersection(invocation.launcher)

    def _documents(self, program: str) -> bool:
        """Whether the documents for contributors give a command of the program."""
        command = re.compile(rf"(?:^|`|\$ ){re.escape(program)}[ `]", re.M)
        return any(command.search(self.text(name)) for name in ("README.md", "CONTRIBUTING.md") if self.has(name))

    def _missing_task(self, invocation: Invocation, folder: str) -> str:
        program = invocation.program
        task = invocation.task
        is_built_in = (program in PACKAGE_MANAGERS and task in BUILT_IN_TASKS) or invocation.name == ("bun", "test")
        if program not in RUNNERS or is_built_in or CHOOSES_A_PACKAGE.intersection(invocation.name):
            return ""
        manifests = needed_by(program) or ("package.json",)
        if not (path := self.nearest(manifests, folder)):
            return f"this checkout has no {manifests[0]}"
        included = self._make_includes if program == "make" else []
        defined = [name for file in (path, *included) for name in RUNNERS[program].names_in(self.text(file))]
        # `pnpm eslint` runs an installed program.
        is_a_program = program in PACKAGE_MANAGERS and "run" not in invocation.name and f'"{task}"' in self.text(path)
        is_defined = not defined or is_a_program or any(fnmatchcase(task, name) for name in defined)
        return "" if is_defined else f"{path} does not define {task}"

    def nearest(self, names: tuple[str, ...], folder: str) -> str:
        """The path of a file with one of `names`, in `folder` or the closest folder above it; or nothing."""
        return next((join(above, name) for above in upwards(folder) for name in names if self.has(name, above)), "")


def join(folder: str, path: str) -> str:
    """A normalised path from the root, which is itself ""."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined
