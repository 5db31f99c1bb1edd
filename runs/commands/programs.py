"""What is known of developers' programs: which merely launch another, which only look, and what each is for."""

import re
from functools import lru_cache
from typing import NamedTuple

Words = tuple[str, ...]

CHECKS = frozenset({"test", "lint", "types", "build", "check"})
LOOKING = frozenset(
    "ack ag awk basename bat cat cmp column cut date df diff dirname du echo egrep false fd file find grep head jq "
    "less ls lsof nl od printf ps pwd readlink realpath rg sed sleep sort stat tail test tr tree true type uniq wc "
    "findstr which xargs xxd [ ( ) cd pushd popd export local set unset source . tee mkdir command".split()
)
LAUNCHERS = frozenset(
    tuple(launcher.split())
    for launcher in "uv run,uvx,poetry run,pipenv run,pdm run,hatch run,pixi run,rye run,conda run,bundle exec,npx,"
    "bunx,pnpm dlx,yarn dlx,bun x,corepack,mise exec,devbox run,nix develop,xvfb-run,dotenv,"
    "coverage run,sail".split(",")
)
INTERPRETERS = frozenset("python py node bash sh zsh ruby php perl tsx ts-node pwsh powershell".split())
INTERPRETER_VALUES = frozenset({"-W", "-X", "--import", "--require", "-ExecutionPolicy"})
PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
TASK_RUNNERS = frozenset({"make", "just", "task", "rake", "mage", "invoke", "poe", "turbo", "nx", "mise"})
JVM_BUILDERS = frozenset({"mvn", "mvnw", "gradle", "gradlew", "sbt"})
NAMES_A_SESSION = {"tox": "-e", "nox": "-s"}
CONTAINERS = (("docker", "compose"), ("podman", "compose"), ("docker-compose",))
WITH_SUBCOMMANDS = frozenset(
    "alembic bazel buf bundle cabal cargo cmake composer dart deno django django-admin docker dotnet flutter gh git go "
    "gradle gradlew hatch manage.py artisan mix mvn mvnw next ng pdm pip pipenv playwright poetry prisma rails ruff "
    "sbt sqlc stack swift terraform uv vite zig biome pre-commit golangci-lint drizzle-kit "
    "docker-compose phpstan bazelisk podman nvm fnm conda".split()
)
# Options that take the next word as their value, among those that come before a task's name.
WITH_VALUES = frozenset(
    "-C -c -f -F -n -w --cwd --dir --directory --env --extra --filter --group --name --package --prefix --project "
    "--python --with --workspace -pl --projects --profile --env-file --project-name --user --workdir".split()
)
CONTAINER_VALUES = WITH_VALUES | {"-e", "-p", "-u", "-v"}
SELECTS_A_TOOLCHAIN = (("nvm", "use"), ("fnm", "use"), ("conda", "activate"))
# With these, the command is no longer a check.
CHECKS_NOTHING = frozenset(
    "--help -h --version --watch --updateSnapshot --update-snapshots --snapshot-update --exit-zero".split()
)
KEEPS_RUNNING = frozenset({"watch", "dev", "serve", "start"})
# R's tools are functions: `Rscript -e 'devtools::test()'`.
LONE_CALL = re.compile(r"([A-Za-z]{2,20}::)([a-z_]{3,20})\([^;\n]{0,200}\)")
TEMPLATE_ENDINGS = ("example", "sample", "template", "dist")
TOOLS = {
    "test": "pytest py.test unittest tox nox jest vitest mocha ava cypress rspec phpunit pest ctest bats nextest",
    "lint": "ruff eslint biome oxlint flake8 pylint rubocop golangci-lint clippy vet shellcheck stylelint pre-commit "
    "phpcs standardrb swiftlint ktlint staticcheck hadolint yamllint",
    "types": "mypy pyright basedpyright ty pyrefly tsc vue-tsc phpstan psalm",
    "format": "black isort prettier gofmt goimports rustfmt clang-format gofumpt pint php-cs-fixer swiftformat",
    "build": "webpack ninja cmake xcodebuild sphinx-build",
    "generate": "protoc sqlc",
}
PURPOSE_OF_TOOL = {tool: purpose for purpose, tools in TOOLS.items() for tool in tools.split()}
PURPOSE_OF_SUBCOMMAND = {
    ("npm", "ci"): "install",
    ("npm", "i"): "install",
    ("pnpm", "i"): "install",
    ("dotnet", "restore"): "install",
    ("mvn", "install"): "build",
    ("mvnw", "install"): "build",
    ("mvn", "package"): "build",
    ("mvnw", "package"): "build",
    ("alembic", "revision"): "generate",
    ("alembic", "upgrade"): "migrate",
    ("flutter", "analyze"): "lint",
    ("dart", "analyze"): "lint",
}
# In order of precedence: `lint:fix` fixes, and `test:types` checks types.
PURPOSE_IN_NAME = {
    "fix": "fix",
    "types": "typecheck typechecks tsc mypy pyright",
    "format": "format fmt prettier spotless",
    "generate": "generate gen codegen regen openapi proto protos makemigrations",
    "prepare": "prepare seed loaddata collectstatic",
    "lint": "lint linter clippy vet eslint ktlint detekt checkstyle credo rubocop",
    "test": "test tests runtests spec e2e pytest nextest",
    "build": "build compile bundle assemble",
    "migrate": "migrate migration migrations",
    "install": "install sync bootstrap setup deps",
    "check": "check checks verify validate ci qa smoke precommit preflight presubmit",
}


class Invocation(NamedTuple):
    """A command taken apart: `uv run pytest -q a.py` is the launcher `uv run`, the name `pytest`, and arguments."""

    launcher: Words
    name: Words
    arguments: Words
    purpose: str
    task: str = ""  # the script, target or subcommand
    script: str = ""  # the file that is run, if it is given by path

    @property
    def program(self) -> str:
        return program_of(self.name[0])


@lru_cache(maxsize=1024)
def program_of(word: str) -> str:
    """A program's name without its folder, `.exe` or version."""
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", word.rpartition("/")[2].removesuffix(".exe"))


@lru_cache(maxsize=8192)
def invocation_of(words: Words) -> Invocation:
    start = _after_launchers(words)
    launcher, rest = words[:start], words[start:]
    program = program_of(rest[0])
    is_a_file = "/" in rest[0] or (bool(launcher) and program_of(launcher[-1]) in INTERPRETERS)
    is_installed = _is_among_programs(rest[0]) and program in PURPOSE_OF_TOOL.keys() | WITH_SUBCOMMANDS | INTERPRETERS
    script = rest[0] if is_a_file and not is_installed else ""
    end, task = 1, ""
    if NAMES_A_SESSION.get(program) in rest[1:-1][:2]:
        end = rest.index(NAMES_A_SESSION[program]) + 2
        return Invocation(launcher, rest[:end], rest[end:], purpose_in(rest[end - 1]) or "test")
    if program in PACKAGE_MANAGERS | TASK_RUNNERS | WITH_SUBCOMMANDS:
        at = _after_options(rest, 1)
        if program in JVM_BUILDERS and rest[at:-1][:1] == ("clean",):
            at = _after_options(rest, at + 1)
        if rest[at : at + 1] == ("workspace",):
            at += 2
        groups = ("run", "run-script") if program in PACKAGE_MANAGERS | TASK_RUNNERS else ("task", "pip", "compose")
        if at < len(rest) and rest[at] in groups:
            at = _after_options(rest, at + 1)
        if at < len(rest) and re.fullmatch(r":?[A-Za-z][\w:-]*", rest[at]):
            end, task = at + 1, rest[at]
        elif at < len(rest) and program == "bun":
            return Invocation(words[: start + at], rest[at : at + 1], rest[at + 1 :], _of_file(rest[at]), "", rest[at])
    elif (
        script
        and len(rest) > 1
        and re.fullmatch(r"[A-Za-z][A-Za-z_:-]*", rest[1])
        and not (_of_file(script) or is_one_test_file(script))
    ):
        end, task = (2, rest[1]) if purpose_in(rest[1]) else (1, "")  # as in `./dev lint`
    return Invocation(launcher, rest[:end], rest[end:], _purpose(program, task, script, rest[end:]), task, script)


def is_a_utility(invocation: Invocation) -> bool:
    """Whether it is one of the system's programs that only look. A project's `bin/test` is not the shell's `test`."""
    is_the_systems = invocation.script.startswith(("/bin/", "/usr/")) or not invocation.script
    return invocation.program in LOOKING and is_the_systems


def copies_a_template(words: Words) -> bool:
    """Whether it is like `cp .env.example .env`, which sets a checkout up and edits nothing."""
    return len(words) == 3 and words[0] == "cp" and words[1] in (f"{words[2]}.{end}" for end in TEMPLATE_ENDINGS)


def sets_up_the_shell(words: Words) -> bool:
    return (words[0] in ("source", ".") and len(words) == 2) or words[:2] in SELECTS_A_TOOLCHAIN


def without_variables(line: Words) -> Words:
    return line[next((at for at, word in enumerate(line) if not re.match(r"\w+=", word)), 0) :]


def is_the_projects_own(invocation: Invocation) -> bool:
    """Whether the project defines the command, as a script or a task, and does not merely use it."""
    is_a_task = invocation.program in PACKAGE_MANAGERS | TASK_RUNNERS and invocation.name != ("bun", "test")
    return bool(invocation.script or (invocation.task and is_a_task))


def starts_the_product(invocation: Invocation) -> bool:
    """Whether it runs a server or a watcher, and not a job that ends."""
    return invocation.task == "run" or not KEEPS_RUNNING.isdisjoint(re.split(r"\W", invocation.task))


def is_one_test_file(path: str) -> bool:
    """Whether a path is a single test. Running one, often a scratch script, is not the way to run the tests."""
    return re.match(r"test_|.*[._](?:test|spec)\.", path.rpartition("/")[2]) is not None


@lru_cache(maxsize=1024)
def is_known(program: str) -> bool:
    families = (LOOKING, INTERPRETERS, PACKAGE_MANAGERS, TASK_RUNNERS, WITH_SUBCOMMANDS, PURPOSE_OF_TOOL)
    return any(program in family for family in families) or any(program == launcher[0] for launcher in LAUNCHERS)


def _is_among_programs(path: str) -> bool:
    """A virtual environment's `bin` is called `Scripts` on Windows."""
    return "bin/" in path or "/Scripts/" in path


def _after_launchers(words: Words) -> int:
    at = 0
    while at < min(len(words), 16):
        program = program_of(words[at])
        if (program, *words[at + 1 : at + 2]) in LAUNCHERS and len(words) > at + 1:
            following = _after_options(words, at + 2, valued=WITH_VALUES - {"-c"})
        elif (program,) in LAUNCHERS:
            following = _after_options(words, at + 1)
        elif program in PACKAGE_MANAGERS and words[(verb := _after_options(words, at + 1)) : verb + 1] == ("exec",):
            following = _after_options(words, verb + 1)
        elif (inside := _inside_container(words, at)) or (inside := _after_a_wrapper(words, at)):
            following = inside
        elif program in INTERPRETERS and not {"-c", "-e", "-"} & set(words[at + 1 : at + 3]):
            following = _after_options(words, at + 1, valued=INTERPRETER_VALUES)
        else:
            break
        if following >= len(words):
            break
        at = following
    return at


def _inside_container(words: Words, at: int) -> int:
    """Where the command starts in `docker compose run SERVICE COMMAND`, or 0."""
    for opening in CONTAINERS:
        if words[at : at + len(opening)] == opening:
            verb = _after_options(words, at + len(opening), CONTAINER_VALUES)
            if words[verb : verb + 1] in (("exec",), ("run",)):
                return _after_options(words, verb + 1, CONTAINER_VALUES) + 1
    return 0


def _after_a_wrapper(words: Words, at: int) -> int:
    """Where a known program starts after the `--` of an unknown one, as in `doppler run -- npm test`, or 0."""
    if is_known(program_of(words[at])) or "/" in words[at] or "--" not in words[at:-1]:
        return 0
    start = words.index("--", at) + 1
    return start if is_known(words[start]) and words[start] not in LOOKING else 0


def _after_options(words: Words, at: int, valued: frozenset[str] = WITH_VALUES) -> int:
    while at < len(words) and words[at].startswith(("-", "+")):  # as in `cargo +nightly`
        at += 2 if words[at] in valued else 1
    return at


def _purpose(program: str, task: str, script: str, arguments: Words) -> str:
    if program in ("git", "gh", "docker", "docker-compose", "podman") or CHECKS_NOTHING.intersection(arguments):
        return ""
    if program in PURPOSE_OF_TOOL and (not script or script.endswith(f"bin/{program}")):
        purpose = "format" if task in ("format", "fmt") else PURPOSE_OF_TOOL[program]
    elif task:
        purpose = PURPOSE_OF_SUBCOMMAND.get((program, task)) or purpose_in(task)
    elif arguments[:1] == ("-e",) and (call := LONE_CALL.fullmatch("".join(arguments[1:]))):
        purpose = purpose_in(call[2])
    else:
        purpose = _of_file(script) if script else "build" if program == "make" else _of_tool(program)
    if purpose == "build" and not task and "test" in arguments:  # as `xcodebuild` takes its action
        purpose = "test"
    if purpose == "test" and "-u" in arguments:  # it rewrites the snapshots that it should compare with
        return ""
    fixes = {"--fix", "--write", "--autocorrect", *(("-a", "-A") if program == "rubocop" else ())}
    return "fix" if purpose == "lint" and fixes.intersection(arguments) else purpose


def _of_tool(program: str) -> str:
    """Linters and formatters are named for what they do: `markdownlint-cli2`, `swiftformat`, `shfmt`."""
    named = re.fullmatch(r"[a-z-]{2,20}?(lint|format|fmt)(?:-[a-z0-9]{1,10})?", program)
    return purpose_in(named[1]) if named else ""


def _of_file(path: str) -> str:
    return "" if is_one_test_file(path) else purpose_in(path.rpartition("/")[2].partition(".")[0])


@lru_cache(maxsize=1024)
def purpose_in(name: str) -> str:
    """What a task or a script is for, going by its name."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()
    parts = set(re.split(r"[^a-z0-9]+", re.sub(r"type[-:_]check|check[-:_]types", "typecheck", name)))
    if parts & KEEPS_RUNNING:
        return ""
    if {"test", "setup"} <= parts:
        return "prepare"
    return next((purpose for purpose, names in PURPOSE_IN_NAME.items() if parts.intersection(names.split())), "")
