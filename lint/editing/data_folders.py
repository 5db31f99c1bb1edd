"""Where the archive lives. Text from a file that git does not share is kept where git will not share it either."""

import os

from agentlint.lint.repo.repository import Repository

SHARED = ".agentlint/archive"
PRIVATE = ".agentlint/archive/private"
MAX_FILE_BYTES = 64 * 1024 * 1024  # of a record, or of the kept list


def names_in(repository: Repository, folder: str) -> set[str]:
    """The files of an archive folder, with those that a sparse checkout leaves out."""
    names = set(os.listdir(repository.root / folder)) if os.path.isdir(repository.root / folder) else set()
    if not repository.git_index.may_be_sparse:
        return names
    tracked = (path for path in repository.list_ahead().tracked if path.startswith(folder + "/"))
    absent = (path for path in tracked if path[len(folder) + 1 :] not in names)
    return names | {path[len(folder) + 1 :] for path in absent if repository.is_outside_checkout(path)}


def is_private(repository: Repository, path: str) -> bool:
    """Whether git does not share the file, so that its text must stay out of the shared archive."""
    return path.endswith(".local.md") or (not repository.has_file(path) and repository.is_ignored(path))


def folder_for(repository: Repository, path: str) -> str:
    return PRIVATE if is_private(repository, path) else SHARED
