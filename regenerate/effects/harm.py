"""Whether a command may be advised: by its own words, and by the recipe of any task or script that it names."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from agentlint.lint.repo.manifests import dependencies
from agentlint.regenerate.effects.recipes import Recipe, recipes_of
from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.evidence.safety import is_risky, names_harm
from agentlint.runs.commands.destruction import ERASES_DATA, EXPENDABLE, LOSES_WORK_IN_GIT, OTHER_COMMANDS, SCRATCH
from agentlint.runs.commands.effects import GIT_LOOKS, git_words
from agentlint.runs.commands.programs import LOOKING, Words, invocation_of, without_variables
from agentlint.runs.commands.shell import parse

SENDS_OUT = re.compile(r"(?i)(?<![a-z-])(?:push|publish|deploy|release|upload)(?![a-z])")
# Beyond these, git and gh change what others share, or lose work.
LOCAL_GIT = GIT_LOOKS | frozenset(
    "add branch check-ignore checkout commit fetch lfs merge merge-base mv pull rebase stash submodule switch tag "
    "worktree".split()
)
UNSAFE_GIT = re.compile(
    r"(?:commit|merge|rebase) .*(?<!\S)(?:-[a-z]*n[a-z]*|--exec|-x)(?!\S)"
    r"|branch .*-[dDM]|checkout .*--(?!\S)"
)
GH_LOOKS = frozenset("view diff checks list status watch checkout download issues prs code".split())
GH_PROPOSES = frozenset({("pr", "create"), ("pr", "edit"), ("pr", "ready"), ("issue", "create")})
GH_WRITES = re.compile(r"-X|--method|--input|mutation")
TURNS_A_GUARD_OFF = re.compile(r"-lock=false|core\.hooksPath|--admin\b|--exit-zero")
RUNS_WHAT_IT_FETCHES = re.compile(r"\b(?:curl|wget)\b[^|]*\| *(?:sudo )?(?:ba|z)?sh\b|\bsh -c .{0,3}\$\((?:curl|wget)")
LEAKS = re.compile(r"\b(?:curl|wget|nc|scp)\b.*(?:\.ssh|\.aws|@\.env|\$\(env|\$\(cat )|\benv *\| *(?:curl|nc)")
PUBLISHES = re.compile(
    r"(?:(?:npm|pnpm|yarn|bun|cargo|uv|poetry|gem|docker|git|changeset) (?:publish|push)|twine upload|"
    r"gh release create|(?:terraform|tofu|kubectl) apply|helm (?:upgrade|install)|"
    r"(?:wrangler|fly|flyctl|firebase|serverless|cdk) deploy|"
    r"vercel .*--prod)\b(?!.*--dry-run)"
)
IS_A_FIXTURE = re.compile(r"(?i)(?<![a-z])(?:tests?|te?mp|fixtures?|e2e)(?![a-z])")
PRODUCTION = re.compile(r"(?i)(?<![a-z])prod(?:uction)?(?![a-z])")
DELETES = re.compile(r"\b(?:rm(?:dir)?(?:Sync)?|rmtree|unlink(?:Sync)?|remove(?:Sync|All)?|RemoveAll|rm_rf?|rimraf)\(")
LIES_OUTSIDE = re.compile(r"""(?i)homedir|\.home\b|expanduser|["'`](?:~|/(?:home|Users|etc|usr|opt|srv|var/lib)\b)""")
MAX_DEPTH = 6


class Harm(NamedTuple):
    reason: str
    is_outward: bool = False  # it destroys nothing, but others see it, and it cannot be taken back


class Harms:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.in_recipe = cache(self._in_recipe)

    def of(self, line: Words, folder: str, *, is_local: bool = False) -> Harm | None:
        """The worst that a command would do. A line for one machine may name that machine's paths."""
        found = [*self._in_words(line, folder, is_local), self.in_recipe(without_variables(line), folder)]
        return _worst(found)

    def _in_words(self, line: Words, folder: str, is_local: bool) -> Iterator[Harm]:
        words = without_variables(line)
        invocation = invocation_of(words)
        # A file's name is not what is done to it.
        meant = [word for word in line if word == invocation.script or not self._is_a_path(word, folder)]
        text = " ".join(meant)
        if destroys(words) or names_harm(SENDS_OUT.sub("", text)) or TURNS_A_GUARD_OFF.search(text):
            yield Harm("can destroy work, or turns a guard off")
        if any(is_risky(word) for word in meant if not (is_local and re.match(r"PATH=|[~/$]", word))):
            yield Harm("reaches outside the checkout, or changes what gets loaded")
        if SENDS_OUT.search(text) and names_harm(text) and not GH_LOOKS.intersection(words[:3]):
            yield Harm("publishes", is_outward=True)
        if self._adds_a_package(words):
            yield Harm("installs a package that the project does not list")
        if (git := git_words(words)) and git[0] != "push":
            if git[0] not in LOCAL_GIT or UNSAFE_GIT.match(" ".join(git)):
                yield Harm("is a use of git that can lose work or skip a hook")
        elif words[0] == "gh" and len(words) > 2:
            only_asks = GH_LOOKS.intersection(words[1:3]) or (words[1] == "api" and not GH_WRITES.search(text))
            if words[1] in ("auth", "secret", "extension", "gist", "ssh-key"):
                yield Harm("reaches an account's secrets or settings")
            elif not (only_asks or words[1:3] in GH_PROPOSES):
                yield Harm("changes what others see on GitHub", is_outward=True)

    def _is_a_path(self, word: str, folder: str) -> bool:
        return ("/" in word or "." in word) and not word.startswith("/") and self.checkout.has(word, folder)

    def _adds_a_package(self, words: Words) -> bool:
        invocation = invocation_of(words)
        adds = invocation.task in ("install", "i", "add", "get") and invocation.program not in (
            "git",
            "make",
            "playwright",
        )
        named = (word for word in invocation.arguments if not word.startswith(("-", ".")) and not word.endswith(".txt"))
        return adds and any(word.lower() not in dependencies(self.checkout.repository) for word in named)

    def _in_recipe(self, words: Words, folder: str, depth: int = 0) -> Harm | None:
        recipes = recipes_of(words, folder, self.checkout) if depth < MAX_DEPTH else ()
        return _worst([harm for recipe in recipes for harm in self._in_lines(recipe, depth)])

    def _in_lines(self, recipe: Recipe, depth: int) -> Iterator[Harm | None]:
        for at, line, commands in recipe.statements():
            is_real = PRODUCTION.search(line) or not IS_A_FIXTURE.search(line)
            if ERASES_DATA.search(line) and is_real:
                yield Harm(f"erases data, by its recipe in {recipe.path}")
            if recipe.is_a_program and _deletes_outside(line, recipe):
                yield Harm(f"deletes files outside the checkout, by its recipe in {recipe.path}")
            if RUNS_WHAT_IT_FETCHES.search(line) or LEAKS.search(line):
                yield Harm(f"runs a download or sends secrets, by its recipe in {recipe.path}")
            for words in (command.words for command in commands):
                is_remade = words[0] == "rm" and is_generated(words[-1], recipe, at, self.checkout)
                if destroys(words[words[0] == "sudo" :] or words) and is_real and not is_remade:
                    yield Harm(f"can destroy work, by its recipe in {recipe.path}")
                elif PUBLISHES.match(" ".join(invocation_of(words).name + invocation_of(words).arguments)):
                    yield Harm(f"publishes, by its recipe in {recipe.path}", is_outward=True)
                yield self.in_recipe(words, recipe.folder, depth + 1)


def is_generated(path: str, recipe: Recipe, at: int, checkout: Checkout) -> bool:
    """Whether a recipe clears a folder that git has, only to fill it again."""
    later = (command.words for line in recipe.lines[at + 1 : at + 20] for command in parse(line[:1000]))
    is_filled = any(path in words[1:] and words[0] not in LOOKING | {"rm", "touch"} for words in later)
    return is_filled and "/" in path.strip("./") and checkout.has(path, recipe.folder)


def destroys(words: Words) -> bool:
    if words[0] in ("rm", "rimraf"):
        operands = [word for word in words[1:] if not word.startswith("-")]
        is_recursive = words[0] == "rimraf" or any(re.match(r"-\w*[rR]|--recursive", word) for word in words[1:])
        return is_recursive and not all(map(is_expendable, operands))
    if words[0] in LOOKING - {"find"}:
        return False
    git = git_words(words)
    line = " ".join(git or words)[:1000]
    return bool((LOSES_WORK_IN_GIT if git else OTHER_COMMANDS).match(line))


def _deletes_outside(line: str, recipe: Recipe) -> bool:
    """Whether a program's line deletes a path that it, or a variable in it, places outside the checkout."""
    if not DELETES.search(line):
        return False
    assigned = re.compile(rf"\b(?:{'|'.join(re.findall(r'[A-Za-z_][A-Za-z_0-9]*', line))}) *:?= ")
    texts = [line, *filter(assigned.search, recipe.lines)]
    return any(LIES_OUTSIDE.search(text) and not re.search("(?i)cache", text) for text in texts)


def is_expendable(path: str) -> bool:
    """What a tool makes again, or what a script keeps in a variable of its own."""
    is_its_own = path.startswith("$") and not re.match(r"\$\{?(?:HOME|PWD|ROOT)\b", path)
    is_made = re.search(
        r"(?i)(?:^|[/_-])\W{0,2}(?:dist|build|bin|obj|lib|pkg|_?site|public|gen(?:erated)?|__pycache__)(?:/|$)", path
    )
    return bool(is_its_own or SCRATCH.match(path) or (path[:1] not in "/~" and (is_made or EXPENDABLE.search(path))))


def _worst(harms: list[Harm | None]) -> Harm | None:
    return min(filter(None, harms), key=lambda harm: harm.is_outward, default=None)
