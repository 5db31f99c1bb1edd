"""The cache of `check`: what it found in a large repository, kept in the user's cache folder while it is still true.

A file's findings depend on three things: what is common to all files (the code, the settings, which files are
guidance), the answers that the repository gave to any rule, and the guidance that its own rules read.
"""

import contextlib
import hashlib
import marshal
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import pyromark
from platformdirs import user_cache_path

import agentlint
from agentlint.lint.engine.linter import Linter, outside_rules
from agentlint.lint.engine.report import FileResult, check_file, from_plain_types, in_plain_types
from agentlint.lint.repo import history
from agentlint.lint.repo.repository import Answers, Repository
from agentlint.plugin.guidance import GuidanceFile

DAYS_KEPT = 30

# The digest of each guidance file that was read, and perhaps of the history, or of other `Reads` that many files share.
Reads = dict[str, bytes]
CacheEntry = tuple[Reads, tuple[Any, ...]]  # the second is a `FileResult`, in plain types
Stamp = tuple[str, int, int]  # a path, its time of change and its size


class CacheContents(NamedTuple):
    common: bytes
    listing: bytes
    untracked: list[str]
    path_answers: Answers
    answers: Answers
    entries: dict[str, CacheEntry]
    shared: dict[bytes, Reads]
    modules: set[Stamp]  # that outside rules may have used


# What checking some files adds to a cache, in plain types, since it may come from another process: entries, shared
# reads, answers about paths and about the disk, plugins' problems, and modules.
CacheUpdate = tuple[dict[str, CacheEntry], dict[bytes, Reads], Answers, Answers, list[str], set[Stamp]]


class Recollection:
    """What a cache file says of a repository, as opposed to its guidance."""

    def __init__(self, repository: Repository, stored: CacheContents | None) -> None:
        self.repository, self.stored = repository, stored
        # Version 2 writes equal lists alike, whichever of their strings are shared.
        self.listing = hashlib.sha256(marshal.dumps(repository.listed, 2)).digest()
        if stored and stored.listing == self.listing:
            repository.path_answers |= stored.path_answers
        # Gives what `ask_again` did, if another process was set to do that.
        self.asked_elsewhere: Callable[[], tuple[bool, bytes] | None] = lambda: None

    def ask_again(self) -> tuple[bool, bytes]:
        """Whether the repository answers as it did, and the digest of its history if any result depends on that."""
        repository, stored = self.repository, self.stored
        assert stored
        about_paths = () if stored.listing == self.listing else stored.path_answers.items()
        if any(getattr(repository, ask)(about) != then for (ask, about), then in about_paths):
            return False, b""
        needs_history = any(history.NOTE in reads for reads, _ in stored.entries.values())
        return repository.still_answers(stored.answers), _digest(history.state(repository)) if needs_history else b""


class Cache:
    """The stored results that still hold, and those of this check. Make it after `Targets`, which adds guidance."""

    def __init__(self, linter: Linter, recalled: Recollection) -> None:
        self._linter, self._guidance, self._repository = linter, linter.guidance, linter.guidance.repository
        guidance, stored = linter.guidance, recalled.stored
        found = guidance.agents, guidance.added, guidance.names, guidance.miscased, guidance.stubs
        rules = _outside_rule_stamps(linter)
        self._common = _digest(guidance.settings, sorted(linter.kept), *found, self._repository.is_git, *rules)
        self._listing = recalled.listing
        self._digests: dict[str, bytes] = {}
        self._entries = dict(stored.entries) if stored and self._takes_over(stored, recalled) else {}
        self._shared = dict(stored.shared) if stored and self._entries else {}
        self._modules = set(stored.modules) if stored and self._entries else set()
        self._verdicts: dict[bytes, bool] = {}  # on what is shared
        self._has_changed = not stored or stored.listing != self._listing

    def _takes_over(self, stored: CacheContents, recalled: Recollection) -> bool:
        if stored.common != self._common or any(_first_stamp(stamp[0]) != stamp for stamp in stored.modules):
            return False
        is_current, of_history = recalled.asked_elsewhere() or recalled.ask_again()
        if is_current:
            self._repository.path_answers |= stored.path_answers
            self._repository.answers |= stored.answers
        if of_history:
            self._digests[history.NOTE] = of_history
        return is_current

    def knows(self, file: GuidanceFile) -> bool:
        """Whether the file's stored result still holds.

        It reads as the rules did, up to the first change, so it finds no unreadable file that they would not.
        """
        entry = self._entries.get(self._key(file))
        return entry is not None and self._are_unchanged(entry[0])

    def _are_unchanged(self, reads: Reads) -> bool:
        return all(
            self._is_still_shared(then) if then in self._shared else self._digest_of(path) == then
            for path, then in reads.items()
        )

    def _is_still_shared(self, digest: bytes) -> bool:
        if digest not in self._verdicts:
            self._verdicts[digest] = self._are_unchanged(self._shared[digest])
        return self._verdicts[digest]

    def result(self, file: GuidanceFile) -> FileResult:
        findings, *rest = self._entries[self._key(file)][1]
        return FileResult(from_plain_types(findings), *rest)

    def check(self, paths: list[str]) -> CacheUpdate:
        """Run the rules on these files, and note what each result depends on."""
        repository, entries = self._repository, {}
        asked_before = len(repository.path_answers), len(repository.answers)
        for file in filter(None, map(self._guidance.file, paths)):
            with repository.noting() as consulted:
                findings, *rest = check_file(self._linter, file)
            reads = {path: self._digest_of(path) for path in (file.path, *consulted)}
            entries[self._key(file)] = reads, (in_plain_types(findings), *rest)
        return (
            entries,
            self._shared_by(entries),
            dict(islice(repository.path_answers.items(), asked_before[0], None)),
            dict(islice(repository.answers.items(), asked_before[1], None)),
            self._linter.plugins.problems,
            _loaded_module_stamps() if outside_rules(self._linter.plugins) else set(),
        )

    def add(self, update: CacheUpdate) -> None:
        entries, shared, path_answers, answers, problems, modules = update
        self._entries |= entries
        self._shared |= shared
        self._modules |= modules
        self._repository.path_answers |= path_answers
        self._repository.answers |= answers
        known = self._linter.plugins.problems
        known += [problem for problem in problems if problem not in known]
        self._has_changed |= bool(entries)

    def save(self, untracked: list[str]) -> None:
        if not self._has_changed or self._linter.plugins.problems:
            return
        repository = self._repository
        answers = repository.path_answers, repository.answers
        findings = self._entries, self._shared_by(self._entries)
        stored = CacheContents(self._common, self._listing, untracked, *answers, *findings, self._modules)
        file = _file_for(repository.root)
        # A check does not fail for want of a cache. `marshal` refuses an outside rule's own types, such as an enum.
        with contextlib.suppress(OSError, ValueError):
            body = marshal.dumps(tuple(stored))
            file.parent.mkdir(0o700, parents=True, exist_ok=True)
            with file.open("wb") as opened:  # a torn write breaks the seal, so this need not be atomic
                opened.writelines((_seal(body), body))
            for other in file.parent.iterdir():
                if other.stat().st_mtime < time.time() - DAYS_KEPT * 86_400:
                    other.unlink()

    def _key(self, file: GuidanceFile) -> str:
        """A page has other findings than the same file has as guidance."""
        return f"{file.path}\0{self._guidance.pages[file.path]}" if file.path in self._guidance.pages else file.path

    def _shared_by(self, entries: dict[str, CacheEntry]) -> dict[bytes, Reads]:
        digests = (digest for reads, _ in entries.values() for digest in reads.values())
        return {digest: self._shared[digest] for digest in digests if digest in self._shared}

    def _digest_of(self, path: str) -> bytes:
        if path not in self._digests:
            if path == history.NOTE:
                self._digests[path] = _digest(history.state(self._repository))
            elif path in self._guidance.shared_reads:
                reads = {member: self._digest_of(member) for member in self._guidance.shared_reads[path]}
                self._digests[path] = _digest(path, reads)
                self._shared[self._digests[path]] = reads
            else:
                file = self._guidance.file(path)
                self._digests[path] = _digest(file.text) if file else b""
        return self._digests[path]


def read_stored(root: Path) -> CacheContents | None:
    """The repository's cache file. None unless this very code wrote it, whole."""
    with contextlib.suppress(OSError), _file_for(root).open("rb") as file:
        seal, body = file.read(len(_digest())), file.read()
        if seal == _seal(body):
            return CacheContents(*marshal.loads(body))
    return None


def _file_for(root: Path) -> Path:
    return user_cache_path("agentlint") / "check" / _digest(root).hex()


def _seal(body: bytes) -> bytes:
    return _digest(len(body), crc32(body), *_linter_stamps())


def _digest(*parts: object) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update((part if isinstance(part, str) else ascii(part)).encode(errors="surrogatepass"))
        digest.update(b"\0")
    return digest.digest()[:16]


def _linter_stamps() -> Iterator[object]:
    """Changes with any edit to the linter, and with anything that is installed or removed beside its libraries."""
    yield sys.version, _stamp(os.path.dirname(pyromark.__path__[0]))
    for layer in ("lint", "runs", "plugin", "base"):  # all that the import contract lets a built-in rule reach
        yield sorted(_stamps_under(os.path.join(agentlint.__path__[0], layer)))


def _outside_rule_stamps(linter: Linter) -> Iterator[object]:
    """Changes with the set of outside rules, and with any file, be it data, of a package that holds one."""
    targets = outside_rules(linter.plugins)
    yield targets
    modules = {target.partition(":")[0] for target in targets.values()}
    modules |= {getattr(linter.rules[name].check, "__module__", "") for name in targets}
    for root in sorted(set(map(_package_root, modules))):
        yield sorted(_stamps_under(root)) if os.path.isdir(root) else _stamp(root)


def _loaded_module_stamps() -> set[Stamp]:
    """One for each module that an outside rule may have imported: all but Python's and agentlint's own."""
    own = sys.stdlib_module_names | {"agentlint"}
    files = (_file_of(name) for name in list(sys.modules) if name.partition(".")[0] not in own)
    return set(map(_first_stamp, filter(None, files)))


def _package_root(module: str) -> str:
    """The folder of the outermost package around a module, or else its file. A namespace package has neither."""
    parts = module.split(".")
    file = next(filter(None, (_file_of(".".join(parts[: end + 1])) for end in range(len(parts)))), "")
    return os.path.dirname(file) if os.path.basename(file).startswith("__init__.") else file


def _file_of(module: str) -> str:
    spec = getattr(sys.modules.get(module), "__spec__", None)
    if not (spec and spec.has_location):
        return ""
    return str(getattr(spec.loader, "archive", spec.origin))  # a module in a zip file changes with that


def _stamps_under(folder: str) -> Iterator[Stamp]:
    for entry in os.scandir(folder):
        if not entry.is_dir(follow_symlinks=False):
            yield _stamp(entry.path)
        elif entry.name != "__pycache__":
            yield from _stamps_under(entry.path)


@cache
def _first_stamp(path: str) -> Stamp:
    """A process goes on running the code that it imported, whatever becomes of the file."""
    return _stamp(path)


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:  # as for the broken link that an editor uses as a lock
        return path, 0, 0
    return path, status.st_mtime_ns, status.st_size
