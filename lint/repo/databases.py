"""Opens the databases that a repository holds for its user alone."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from agentlint.base.git import git_fields
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError
from agentlint.runs.store.folder import STORE
from agentlint.runs.store.opening import FILE_NAME, Mode, open_store
from agentlint.runs.store.run_store import Store


@contextlib.contextmanager
def run_store(repository: Repository, mode: Mode) -> Iterator[Store]:
    """Open the repository's run store. A dry run uses `scratch`: later steps see its imports, and nothing is kept."""
    folder = repository.root / repository.real_path(STORE)
    refuse_committed(folder / FILE_NAME)
    with open_store(folder, mode) as store:
        yield store


def refuse_committed(database: Path) -> None:
    """Raise if git tracks the database.

    Whoever wrote a cloned repository would choose its contents, and the next commit would publish the user's.
    """
    if database.parent.is_dir() and (repository := Repository.around(database.parent)).is_git:
        path = (database.parent.resolve() / database.name).relative_to(repository.root).as_posix()
        names = (f":(literal,icase){path}{ending}" for ending in ("", "-wal", "-journal"))  # SQLite replays these
        if tracked := git_fields(repository.root, "ls-files", "-z", "--", *names):
            raise AgentlintError(
                f"{repository.root / tracked[0]}: is committed, so anyone may have written it. "
                "Remove it with `git rm`, or if it is your own, with `git rm --cached`"
            )
