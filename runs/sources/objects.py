"""Reads git's objects in batches, and only those that the clone already has."""

from collections.abc import Iterable, Iterator, Sequence

from agentlint.base.git import Git, as_lines, read_objects
from agentlint.runs.logs.logfile import UnreadableLog

BATCH_BYTES = 16 * 2**20
TREE_MODE = b"40000"


class Objects:
    def __init__(self, git: Git, tips: Sequence[str]) -> None:
        """Holds what the trees of the commits `tips` hold."""
        self._git = git
        options = ("--objects", "--no-walk", "--no-object-names", "--missing=allow-any", "--stdin")
        present = git("rev-list", *options, stdin=as_lines(tips))
        sizes = git("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=present).decode().splitlines()
        self.sizes = {name: int(size) for name, size in map(str.split, sizes) if size.isdigit()}
        self._expected: dict[str, int] = {}
        self._batch: dict[str, bytes] = {}

    def read(self, names: Iterable[str]) -> dict[str, bytes]:
        held = list({name for name in names if name in self.sizes})
        contents = zip(held, read_objects(self._git, held), strict=True)
        return {name: content for name, content in contents if content is not None}

    def files(self, trees: dict[str, str]) -> Iterator[tuple[str, str]]:
        """The path and the name of each blob in `trees`, which gives a tree for each folder."""
        level = list(trees.items())
        while level:
            contents, below = self.read(tree for _, tree in level), []
            for folder, tree in level:
                for mode, name, child in _entries(contents.get(tree, b""), len(tree) // 2):
                    if mode == TREE_MODE:
                        below.append((f"{folder}/{name}", child))
                    else:
                        yield f"{folder}/{name}", child
            level = below

    def expect(self, names: Iterable[str]) -> None:
        """Say in which order `blob` will be asked, so that it can read ahead."""
        self._expected = {name: at for at, name in enumerate(dict.fromkeys(names))}

    def blob(self, name: str) -> bytes:
        if name not in self._batch:
            wanted, size = [name], self.sizes.get(name, 0)
            for following in list(self._expected)[self._expected.get(name, len(self._expected)) + 1 :]:
                size += self.sizes.get(following, 0)
                if size > BATCH_BYTES:
                    break
                wanted.append(following)
            self._batch.clear()
            self._batch = self.read(wanted)
        if name not in self._batch:
            raise UnreadableLog("is not in this clone, or is damaged")
        return self._batch.pop(name)


def _entries(tree: bytes, name_length: int) -> Iterator[tuple[bytes, str, str]]:
    at = 0
    while (end := tree.find(b"\0", at)) > 0:
        mode, _, name = tree[at:end].partition(b" ")
        at = end + 1 + name_length
        yield mode, name.decode(errors="replace"), tree[end + 1 : at].hex()
