"""What the checkout shows of a line's paths, names and commands."""

import re
from functools import cache, cached_property

from agentlint.base.git import git
from agentlint.base.words import terms_in_order
from agentlint.lint.detector.model import shipped_model
from agentlint.regenerate.effects.harm import Harms
from agentlint.regenerate.effects.vouching import Vouching
from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.regenerate.evidence.grammar import EVERYDAY
from agentlint.regenerate.evidence.values import is_common
from agentlint.regenerate.verify.witness import stems_in
from agentlint.runs.commands.programs import LOOKING, Words, invocation_of, is_known, without_variables

DOWNLOADS = frozenset({"npx", "bunx", "uvx", "dlx", "--with", "--from"})
# These serve whichever package manager a project builds with.
ASK_THE_REGISTRY = frozenset(("npm", task) for task in ("view", "info", "pack", "publish"))
EVERYWHERE = LOOKING | {"git", "gh"}


class Facts:
    """In a path or a command, `*` stands for a placeholder."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.repository = checkout, checkout.repository
        self.harms, self.vouching = Harms(checkout), Vouching(checkout)
        self.shows, self.has_word = checkout.shows, cache(self._has_word)

    def has_path(self, path: str) -> bool:
        """From the root, or as the end of a longer path."""
        path = join("", path)
        if "*" in path:
            return self.repository.has_path_like(path) or self.repository.has_path_like(f"*/{path}")
        if path in self.repository.files:
            return self.checkout.has(path)
        return self.checkout.has(path) or self.repository.has_path_ending(path)

    def ignores(self, path: str) -> bool:
        return ".." not in path and path[:1] not in "/~" and self.repository.is_ignored(path)

    def is_public(self, word: str) -> bool:
        """Whether any project might say it, or this one does."""
        return stems_in(word) <= EVERYDAY or is_common(word) or self.has_word(word)

    def is_in_common_use(self, word: str) -> bool:
        """Whether many projects' guidance has it, in any form."""
        return all({stem, re.sub(r"(.)\1$", r"\1", stem)} & _common_stems() for stem in stems_in(word))

    def looks_like_a_path(self, text: str) -> bool:
        """As against `strings.Contains` or `origin/main`."""
        name, dot, extension = text.rpartition("/")[2].rpartition(".")
        is_a_file = bool(dot) and (not name or extension in self._extensions)
        is_a_folder = text.endswith("/") or ("/" in text and self.has_path(text.partition("/")[0]))
        return (is_a_file or is_a_folder) and not text.startswith(("*", "~", "@"))

    def objection(self, folder: str, line: Words) -> str:
        """What the checkout lacks for a command. A tool need not be in a manifest, unless it would be downloaded."""
        words = tuple(word for word in line if "*" not in word) or line
        invocation = invocation_of(without_variables(words))
        if invocation.program in EVERYWHERE or invocation.name in ASK_THE_REGISTRY or "*" in without_variables(line)[0]:
            return ""
        reason = self.checkout.objection(words, folder)
        is_a_tool = "does not use" in reason and DOWNLOADS.isdisjoint(invocation.launcher)
        return "" if is_a_tool and not is_known(invocation.program) and self.shows(invocation.program) else reason

    @cached_property
    def _extensions(self) -> frozenset[str]:
        return frozenset(
            {"md", "sh", *(name.rpartition(".")[2] for name in self.repository.index.by_name if "." in name)}
        )

    def _has_word(self, word: str) -> bool:
        """In any case, and as a part of any name."""
        if self.checkout.mentions(word, ""):  # which spares a search of every file
            return True
        return self.repository.is_git and git(self.repository.root, "grep", "-qIFi", "-e", word).returncode == 0


@cache
def _common_stems() -> frozenset[str]:
    return frozenset(terms_in_order(" ".join(shipped_model().words.vocabulary.known)))
