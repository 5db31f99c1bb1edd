"""Whether all that a command would run is known to be safe. What is neither that nor a known harm waits for a yes."""

import re
from functools import cache, cached_property
from itertools import pairwise

from agentlint.lint.repo.manifests import dependencies, structured
from agentlint.regenerate.effects.arguments import gap_in_arguments, gap_in_options
from agentlint.regenerate.effects.harm import is_expendable, is_generated
from agentlint.regenerate.effects.recipes import Recipe, recipes_of
from agentlint.regenerate.effects.sources import gap_in_source, is_self_contained
from agentlint.regenerate.effects.subcommands import DATABASE_TOOLS, gap_in_database_use, gap_in_step, runs_inline_code
from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.runs.commands.destruction import SCRATCH
from agentlint.runs.commands.programs import (
    CHECKS,
    LOOKING,
    Words,
    invocation_of,
    is_known,
    is_the_projects_own,
    purpose_in,
    starts_the_product,
)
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
WRAPPERS = frozenset({"concurrently", "cross-env", "npm-run-all", "run-p", "run-s"})  # what they run is read
RUNS_SOURCE = frozenset((tool, "run") for tool in ("cargo", "dart", "deno", "dotnet", "go", "mix", "swift"))
ONLY_READS = frozenset({"extract", "help", "--help", "version", "--version"})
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
        if gap := gap_in_arguments(words, folder, self.checkout) or _gap_in_data(words):
            return gap
        if words[0] in ("bash", "sh", "zsh") and words[1:2] == ("-n",):
            return ""  # the script is only parsed
        is_routine = _is_routine(words)
        reached = [(words, folder)]
        for task in reached:  # which grows
            if len(reached) > MAX_COMMANDS:
                return "runs more commands than can be read"
            recipes = list(recipes_of(*task, self.checkout))
            for recipe in recipes:
                if recipe.is_a_program and any(map(_reaches_home, recipe.lines)):
                    return f"reaches into the home folder, by its recipe in {recipe.path}"
                # What a framework's own script does depends on its subcommand, which has been weighed.
                is_source = recipe.is_a_program and invocation_of(task[0]).program not in DATABASE_TOOLS
                if is_source and (gap := gap_in_source(recipe, recipes, is_routine=is_routine or _is_routine(task[0]))):
                    return f"{gap}, by its recipe in {recipe.path}"
                if is_source and not is_routine and not _is_routine(task[0]):
                    continue  # it can start no program, so a command in its strings is only text
                functions = self._functions_of(recipe)
                for command in recipe.commands():
                    is_its_own = command.words[0] in functions or ARGUMENT.fullmatch(command.words[0])
                    unknown = "" if is_its_own else self._gap_in_step(command.words, is_routine)
                    if gap := self._loss_by(command, recipe) or unknown:
                        return f"{gap}, by its recipe in {recipe.path}"
                    if (command.words, recipe.folder) not in reached:
                        reached.append((command.words, recipe.folder))
        return ""

    def _gap_in_step(self, words: Words, is_routine: bool) -> str:
        invocation = invocation_of(words)
        program = invocation.program
        if not self._is_vouched_for(words):
            return UNKNOWN.format(program[:40])
        if gap := gap_in_step(words) or _gap_in_data(words):
            return gap
        if not is_the_projects_own(invocation) and (gap := gap_in_options(words)):
            return gap
        if runs_inline_code(words) and not (is_routine and is_self_contained(words)):
            return "runs inline code"
        if program == "xargs" and REMOVES.intersection(words) and not is_routine:
            return "deletes files that it does not name"
        # That the project depends on a tool does not say what the tool does.
        is_understood = is_known(program) or invocation.script or program in INERT | WRITES | DATABASE_TOOLS | WRAPPERS
        is_unread = not (is_understood or "-m" in invocation.launcher) or invocation.name in RUNS_SOURCE
        if is_unread and not (is_routine or _is_routine(words) or _is_harmless_by_name(words)):
            return f"runs {' '.join(invocation.name)[:40]}, which is not known to be harmless"
        return ""

    def _is_vouched_for(self, words: Words) -> bool:
        invocation = invocation_of(words)
        program, name = invocation.program, invocation.name[0]
        # A script of the project's is read in its turn. A path that git lacks is something that the project built.
        is_its_own = (invocation.script or "-m" in invocation.launcher) and not ELSEWHERE.match(name)
        if is_its_own or is_known(program) or program in INERT | WRITES or program in self._listed:
            return True
        return _is_harmless_by_name(words)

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


def _is_routine(words: Words) -> bool:
    """Whether it checks, formats, generates or starts the product. Those cannot but run the project's own code."""
    invocation = invocation_of(words)
    is_a_server = starts_the_product(invocation) and invocation.name not in RUNS_SOURCE
    return invocation.purpose in HARMLESS_PURPOSES or is_a_server


def _is_harmless_by_name(words: Words) -> bool:
    invocation = invocation_of(words)
    named = (re.sub("lint|fmt|test", r"-\g<0>-", invocation.program), *invocation.arguments[:1])
    return not HARMLESS_PURPOSES.isdisjoint(map(purpose_in, named)) or named[-1] in ONLY_READS


def _gap_in_data(words: Words) -> str:
    invocation = invocation_of(words)
    only_handles = invocation.program in LOOKING | WRITES | {"git"} or _is_routine(words) or _is_harmless_by_name(words)
    is_given_sql = not only_handles and any(word.endswith(".sql") for word in words)
    return gap_in_database_use(words) or ("may run a file of SQL" if is_given_sql else "")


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
