"""Whether all that a command would run is known to be safe. What is neither that nor a known harm waits for a yes."""

import re
from functools import cache, cached_property
from itertools import pairwise

from agentlint.lint.repo.manifests import dependencies, structured
from agentlint.regenerate.effects.arguments import gap_in_arguments
from agentlint.regenerate.effects.harm import is_expendable, is_generated
from agentlint.regenerate.effects.recipes import Recipe, recipes_of
from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.runs.commands.destruction import SCRATCH
from agentlint.runs.commands.programs import CHECKS, Words, invocation_of, is_known, purpose_in
from agentlint.runs.commands.shell import Command

# The shell's own, and the system's programs that change nothing.
INERT = frozenset(
    ": [[ break continue declare exit getconf getopts hash hostname id kill mapfile mktemp nproc read readonly "
    "return seq sha256sum shasum shift shopt sysctl touch tput trap uname wait whoami "
    "cc c++ gcc g++ clang clang++ ar javac rustc".split()
)
REMOVES = frozenset({"rm", "rmdir", "rimraf", "truncate", "unlink"})
WRITES_THE_LAST = frozenset({"cp", "mv", "ln", "install", "chmod"})
WRITES = REMOVES | WRITES_THE_LAST | {"tee"}
HARMLESS_PURPOSES = CHECKS | {"format", "fix", "generate"}
ELSEWHERE = re.compile(r"~|\$\{?HOME\b|/(?!dev/(?:null|std|tty))")
# Below the home folder, only tools and their caches are any business of a task.
AT_HOME = re.compile(r"(?:(?:^|[=:@])~|\$\{?HOME\}?)/(?!(?:[\w.-]+/){0,3}(?:bin|\.?cache|env|nvm\.sh)\b)")
HOME_IN_A_PROGRAM = re.compile(r"homedir\(|Path\.home\(|Dir\.home\b|UserHomeDir\(|[\"'`]~/|\benv\w*\W{1,3}HOME\b")
PRINTS_NOTHING = re.compile(r":|true|(?:echo|printf)(?: -n)? ?|cat /dev/null")
FUNCTION = re.compile(r"(?m)^\s*(?:function +([\w:-]+)|([\w:-]+) *\(\))")
ARGUMENT = re.compile(r"\$\{?[\d@]\}?")  # a wrapper runs what it is given
TOOL_FILES = ("mise.toml", ".mise.toml")
UNKNOWN = "runs {}, which is neither a known tool nor one that the project lists"
MAX_COMMANDS = 2000


class Vouching:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.gap_in = cache(self._gap_in)

    def _gap_in(self, words: Words, folder: str) -> str:
        """The first thing that a command does which is not known to be safe, or nothing."""
        program = invocation_of(words).program
        is_a_check = invocation_of(words).purpose in CHECKS
        # A reader sees this one. If the project names the program, only what it is told to do could be news.
        told = (word for word in words[1:] if not word.startswith(("-", "*")))
        is_plain = all(self.checkout.has(word, folder) for word in told) and self.checkout.shows(program)
        if not (is_plain or is_a_check or self._is_vouched_for(words)):
            return UNKNOWN.format(program)
        if gap := gap_in_arguments(words, folder, self.checkout):
            return gap
        reached = [(words, folder)]
        for task in reached:  # which grows
            if len(reached) > MAX_COMMANDS:
                return "runs more commands than can be read"
            for recipe in recipes_of(*task, self.checkout):
                if recipe.is_a_program and any(map(_reaches_home, recipe.lines)):
                    return f"reaches into the home folder, by its recipe in {recipe.path}"
                functions = self._functions_of(recipe)
                for command in recipe.commands():
                    is_its_own = command.words[0] in functions or ARGUMENT.fullmatch(command.words[0])
                    is_vouched_for = is_its_own or self._is_vouched_for(command.words)
                    unknown = "" if is_vouched_for else UNKNOWN.format(invocation_of(command.words).program[:40])
                    if gap := self._loss_by(command, recipe) or unknown:
                        return f"{gap}, by its recipe in {recipe.path}"
                    if (command.words, recipe.folder) not in reached:
                        reached.append((command.words, recipe.folder))
        return ""

    def _is_vouched_for(self, words: Words) -> bool:
        invocation = invocation_of(words)
        program, name = invocation.program, invocation.name[0]
        # A script of the project's is read in its turn. A path that git lacks is something that the project built.
        is_its_own = (invocation.script or "-m" in invocation.launcher) and not ELSEWHERE.match(name)
        if is_its_own or is_known(program) or program in INERT | WRITES or program in self._listed:
            return True
        named = (re.sub("lint|fmt|test", r"-\g<0>-", program), *invocation.arguments[:1])
        return not HARMLESS_PURPOSES.isdisjoint(map(purpose_in, named))

    def _loss_by(self, command: Command, recipe: Recipe) -> str:
        program, *arguments = command.words
        operands = [word for word in arguments if not word.startswith("-")]
        if program not in ("echo", "printf", "export", "local", "[", "test") and any(map(AT_HOME.search, arguments)):
            return "reaches into the home folder"
        changed = operands[-1:] if program in WRITES_THE_LAST else operands if program in WRITES else []
        for path in (*command.writes, *changed):
            leaves = ELSEWHERE.match(path) or join(recipe.folder, path).startswith("..")
            if leaves and not SCRATCH.match(path):
                return "changes a file outside the checkout"
        for path in _erased_by(command, operands):
            is_kept = self.checkout.has(path, recipe.folder) or (
                "*" in path and self.checkout.repository.has_path_like(join(recipe.folder, path))
            )
            at = next((at for at, line in enumerate(recipe.lines) if program in line and path in line), 0)
            if is_kept and not (is_expendable(path) or is_generated(path, recipe, at, self.checkout)):
                return "deletes files of the checkout"
        return ""

    def _functions_of(self, recipe: Recipe) -> set[str]:
        """Those that a script defines, itself or in a file that it names, which may be one that it sources."""
        text = "\n".join(recipe.lines)
        names = re.findall(r"(?m)^\s*(?:source|\.) .*?([\w.-]+)[\"']?\s*$", text)
        sourced = (path for name in names for path in self.checkout.repository.two_files_named(name))
        texts = (text, *map(self.checkout.text, sourced))
        return {first or second for one in texts for first, second in FUNCTION.findall(one)}

    @cached_property
    def _listed(self) -> frozenset[str]:
        """The packages and tools that the project depends on, and the programs that it provides."""
        repository = self.checkout.repository
        tools = (structured(repository, name).get("tools", ()) for name in TOOL_FILES if self.checkout.has(name))
        project = structured(repository, "pyproject.toml").get("project") if self.checkout.has("pyproject.toml") else {}
        own = project.get("scripts", ()) if isinstance(project, dict) else ()
        names = {*dependencies(repository), *(name for one in (*tools, own) if isinstance(one, dict) for name in one)}
        # `@tauri-apps/cli` provides `tauri`, and `github.com/swaggo/swag` provides `swag`.
        lasts = (re.split("[/:]", name)[-1] for name in names)
        firsts = (re.split(marks, name.lstrip("@"))[0] for name in names for marks in ("/", "[/-]"))
        return frozenset({*names, *lasts, *firsts})


def _reaches_home(line: str) -> bool:
    return HOME_IN_A_PROGRAM.search(line) is not None and not re.search(r"(?i)cache|\bbin\b", line)


def _erased_by(command: Command, operands: list[str]) -> list[str]:
    """The files that a command removes or empties, as paths or patterns."""
    words = command.words
    if words[0] == "find" and ("-delete" in words or REMOVES.intersection(words)) and operands:
        names = [name for option, name in pairwise(words) if option in ("-name", "-iname")]
        return [join(operands[0], f"*{name}") for name in names if not is_expendable(name)] if names else operands[:1]
    if words[:2] == ("cp", "/dev/null"):
        return operands[1:]
    if PRINTS_NOTHING.fullmatch(" ".join(words)) and not command.appends:
        return command.writes
    return operands if words[0] in REMOVES else []
