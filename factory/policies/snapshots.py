"""Reads a terminal's folders as a state, and puts a state into them. No link is followed."""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from posixpath import dirname

from agentlint.factory.domain import changed_keys
from agentlint.factory.policies.files import File, Files, plain, usual_mode
from agentlint.gym_env.sandboxes.files import as_bytes, passes_a_link, read_plain, remove, walk
from agentlint.gym_env.terminal.leavings import CACHES

_TEMPORARY = "/tmp/"
_MOST_BYTES = 2**24
_RECENT = 3600  # seconds


def read_files(workspace: Path, temporary: Path) -> Files:
    """The files of the workspace, and those of /tmp by their whole paths. Of folders, the empty and the unusual."""
    files: Files = {}
    for prefix, root in (("", workspace), (_TEMPORARY, temporary)):
        for name, status, handle, folder in walk(root, CACHES):
            mode, file = stat.S_IMODE(status.st_mode), plain("")
            if stat.S_ISLNK(status.st_mode):
                files[prefix + name] = plain(os.readlink(handle, dir_fd=folder)) | {"kind": "link"}
                continue
            if stat.S_ISDIR(status.st_mode):
                file["kind"] = "folder"
            else:
                content = read_plain(handle, _MOST_BYTES, folder) or b""
                file = plain(content.decode(errors="surrogateescape"), executable=bool(mode & stat.S_IXUSR))
                if abs(status.st_mtime - time.time()) > _RECENT:
                    file["time"] = status.st_mtime
            files[prefix + name] = file if mode == usual_mode(file) else file | {"mode": mode}
    parents = set(map(dirname, files))
    return {path: file for path, file in files.items() if path not in parents or "mode" in file}


def write_changes(before: Files, after: Files, workspace: Path, temporary: Path) -> None:
    """Turns folders that hold `before` into `after`. What lies behind a link or a file is left out."""
    changed = sorted(changed_keys(before, after), reverse=True)  # a folder after what it holds
    for path in sorted(changed, key=after.__contains__):
        root, name = (temporary, path.removeprefix(_TEMPORARY)) if path.startswith("/") else (workspace, path)
        if ".." in name.split("/") or name.startswith("/") or passes_a_link(root, dirname(name)):
            continue
        with suppress(OSError):
            if path in after:
                _write(root / name, after[path])
            else:
                _delete(root, name, before[path])
    for path in changed:  # Deleting a folder's last file removed it too.
        if (folder := dirname(path)) in after and not (path.startswith("/") or passes_a_link(workspace, folder)):
            with suppress(OSError):
                (workspace / folder).mkdir(parents=True, exist_ok=True)


def _write(place: Path, file: File) -> None:
    kind = file.get("kind")
    if place.is_symlink() or not (kind == "folder" and place.is_dir()):
        remove(place)
    place.parent.mkdir(parents=True, exist_ok=True)
    if kind == "link":
        place.symlink_to(file["text"])
        return
    if kind == "folder":
        place.mkdir(exist_ok=True)
    else:
        place.write_bytes(as_bytes(file["text"]))
    place.chmod(file.get("mode", usual_mode(file)) & 0o777)
    if "time" in file:
        os.utime(place, (file["time"], file["time"]))


def _delete(root: Path, name: str, file: File) -> None:
    (root / name).rmdir() if file.get("kind") == "folder" else (root / name).unlink()
    while name := dirname(name):
        (root / name).rmdir()  # which fails at the first that holds anything
