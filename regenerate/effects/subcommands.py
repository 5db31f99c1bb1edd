"""The uses of powerful tools that are known to lose nothing. Any other use of them waits for a yes."""

import re

from agentlint.regenerate.effects.harm import GH_LOOKS
from agentlint.runs.commands.effects import GIT_LOOKS, git_words
from agentlint.runs.commands.programs import INTERPRETERS, LONE_CALL, Words, invocation_of

DATABASE_CLIENTS = frozenset(
    "psql pg_restore mysql mysqladmin mariadb sqlite3 sqlcmd duckdb mongo mongosh mongorestore redis-cli valkey-cli "
    "clickhouse-client cqlsh".split()
)
DATABASE_TOOLS = frozenset(
    "alembic artisan atlas dbmate diesel django django-admin drizzle-kit flask flyway goose knex liquibase manage.py "
    "migrate mikro-orm prisma rails sequelize sequelize-cli sqlx supabase typeorm".split()
)
# They read a schema, write code, move forwards, or start the product.
SPARES_THE_DATA = frozenset(
    "check collectstatic compilemessages current deploy dev diff format g gen generate heads history info latest lint "
    "list make makemessages makemigrations migrate prepare pull revision routes run runserver serve server show "
    "showmigrations start status studio test types up upgrade validate version".split()
)
GROUPS = frozenset({"db", "migration", "migrations", "schema"})
DATABASE_OPTIONS = frozenset(
    "-c --config --schema -n --name -m --message --autogenerate --create-only --check --dry-run --noinput --no-input "
    "--settings --local --sql --app --port --host --debug -v --verbosity -h --help --version".split()
)
GIT_READS = re.compile(
    r"(?:add|archive|check-ignore|diff-\w+|fetch|for-each-ref|ls-remote|merge-base|shortlog|show-ref)(?: |$)"
    r"|(?:branch|tag)(?: (?:--show-current|--list|-l|--points-at|--contains|--sort\S*)(?: [^-]\S*)?)*$"
    r"|config (?:--get \S+|\S+)$|remote(?: -v| get-url \S+)?$|(?:stash|worktree) list|lfs pull"
    r"|submodule (?:status|update(?: --init| --recursive)*$)|symbolic-ref(?: -q| --short)* \S+$"
)
# By tool, in a recipe.
SUBCOMMANDS = {
    **dict.fromkeys(
        ("docker", "podman", "docker-compose"),
        "build buildx config down images info inspect logs ps pull restart start stop tag up version",
    ),
    "terraform": "fmt init output plan show validate version",
}
RUNS_ITS_ARGUMENT = re.compile(r"-[A-Za-z]?[ce]|-[pr]?|--eval|--print|-Command")


def gap_in_database_use(words: Words) -> str:
    invocation = invocation_of(words)
    program, told = invocation.program, (*invocation.name[1:], *invocation.arguments)
    if program in DATABASE_CLIENTS:
        return f"talks to a database, through {program}"
    if program not in DATABASE_TOOLS:
        return ""
    # The value of an option is no subcommand.
    operands = (word for before, word in zip(("", *told), told, strict=False) if "-" not in (before[:1], word[:1]))
    parts = (part for word in operands for part in word.split(":") if part not in GROUPS)
    verb = next(parts, "version")
    if verb in ("migrate", "up") and invocation.purpose != "migrate":
        verb = next(parts, verb)
    options = (word.partition("=")[0] for word in told if word.startswith("-") and verb != "test")
    unknown = verb if verb not in SPARES_THE_DATA else next((one for one in options if one not in DATABASE_OPTIONS), "")
    return f"may change a database, by {program} {unknown[:40].replace('*', '…')}" if unknown else ""


def gap_in_step(words: Words) -> str:
    """For a command in a recipe, which the reader of a line does not see."""
    invocation = invocation_of(words)
    program = invocation.program
    if git := git_words(words):
        return "" if git[0] in GIT_LOOKS or GIT_READS.match(" ".join(git)) else f"writes with git {git[0][:40]}"
    if program == "gh" and GH_LOOKS.isdisjoint(words[1:3]):
        return "may change what others see on GitHub"
    if program in SUBCOMMANDS and invocation.task and invocation.task not in SUBCOMMANDS[program].split():
        return f"runs {program} {invocation.task[:40]}, which is not known to be harmless"
    return gap_in_database_use(words)


def runs_inline_code(words: Words) -> bool:
    """Whether an interpreter is given its program as an argument, or on its input."""
    invocation = invocation_of(words)
    if invocation.program not in INTERPRETERS | {"bun", "deno"} or any(map(LONE_CALL.fullmatch, words)):
        return False
    told = (*invocation.name[1:], *invocation.arguments)
    return not told or told[0] == "eval" or any(map(RUNS_ITS_ARGUMENT.fullmatch, told[:2]))
