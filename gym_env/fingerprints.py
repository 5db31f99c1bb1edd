"""Hashes by which task sets tell tasks apart."""

import re
import unicodedata
from pathlib import Path

from agentlint.base.hashing import key_of
from agentlint.base.text import one_line
from agentlint.gym_env.sandboxes.files import digest_of


def content_key(path: Path) -> str:
    """A hash of what a file or folder holds, or "" if there is neither."""
    if path.is_file():
        return key_of(path.read_bytes())
    return digest_of(path) if path.is_dir() else ""


def wording_key(setting: str, instruction: str) -> str:
    """The same for instructions in one setting that differ only in case, spacing, kind of quote or closing stop."""
    text = re.sub("[\"'`‘’“”]", "", unicodedata.normalize("NFKC", instruction).casefold())
    return key_of(setting, one_line(text).rstrip(".!"))
