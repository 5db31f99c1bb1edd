"""`agentlint check`: lint the guidance, and apply fixes if asked."""

import sys

import click

from agentlint.cli.checking import CheckRequest, run_check
from agentlint.cli.options.common import POSITIVE, paths_argument, rule_names

FORMATS = ("text", "concise", "json", "sarif", "github", "html")


@click.command("check")
@paths_argument
@click.option("--format", "output_format", type=click.Choice(FORMATS), default="text", help="How to print the result.")
@click.option("--tokens", "all_tokens", is_flag=True, help="List all that each agent loads, and what slim takes.")
@click.option("--max-tokens", type=POSITIVE, metavar="N", help="Fail if an agent loads more on every request.")
@click.option("--since", metavar="REVISION", help="Report only what has changed, or gone stale, since then.")
@click.option("--staged", "commit", flag_value="staged", help="Report only what the staged commit touches or breaks.")
@click.option("--pre-commit", "commit", flag_value="pre-commit", hidden=True)  # each PATH is a file of the commit
@click.option("--user", "with_users", is_flag=True, help="Also check your own guidance and memory.")
@click.option("--select", multiple=True, metavar="RULE,...", shell_complete=rule_names, help="Run only these rules.")
@click.option("--ignore", multiple=True, metavar="RULE,...", shell_complete=rule_names, help="Do not run these rules.")
@click.option("--fix", is_flag=True, help="Apply the fixes that cannot change what a line means.")
@click.option("--unsafe-fixes", is_flag=True, help="With --fix: also apply the fixes that deserve a look afterwards.")
@click.option("--dry-run", is_flag=True, help="With --fix: print the diff and change nothing.")
@click.option("--write-baseline", "writes_baseline", is_flag=True, help="Accept today's findings as the baseline.")
@click.option("--no-baseline", is_flag=True, help="Report what the baseline accepts, too.")
@click.option("--cache/--no-cache", "use_cache", default=True, help="Reuse results in a large repository.")
def command(
    paths: tuple[str, ...],
    output_format: str,
    all_tokens: bool,
    max_tokens: int | None,
    since: str | None,
    commit: str | None,
    with_users: bool,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fix: bool,
    unsafe_fixes: bool,
    dry_run: bool,
    writes_baseline: bool,
    no_baseline: bool,
    use_cache: bool,
) -> None:
    """Lint the guidance under each PATH, or in the whole repository."""
    if unsafe_fixes and not fix:
        raise click.UsageError("--unsafe-fixes goes with --fix")
    if since is not None and (fix or writes_baseline):
        raise click.UsageError("--since only reports: it goes with neither --fix nor --write-baseline")
    if commit and (since is not None or writes_baseline):
        raise click.UsageError(f"--{commit} goes with neither --since nor --write-baseline")
    if commit == "staged" and (paths or fix):
        raise click.UsageError("--staged reports on the whole commit: it goes with neither a PATH nor --fix")
    edits = fix or writes_baseline
    if with_users and (paths or edits or commit or since is not None):
        raise click.UsageError("--user reports on all that your agents load here: it takes no PATH, revision or edit")
    request = CheckRequest(
        paths=paths,
        commit=commit,
        since=since,
        with_users=with_users,
        select=_names(select),
        ignore=_names(ignore),
        max_tokens=max_tokens,
        use_baseline=not no_baseline,
        use_cache=use_cache,
        fix=fix,
        unsafe_fixes=unsafe_fixes,
        writes_baseline=writes_baseline,
        dry_run=dry_run,
        output_format=output_format,
        all_tokens=all_tokens,
    )
    sys.exit(run_check(request))


def _names(values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]
