"""`agentlint replay`: have a model answer logged conversations again, and report how it behaves."""

import contextlib
import sys
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import click

from agentlint.cli.options.common import EXISTING, FILE, FOLDER, POSITIVE, format_option
from agentlint.cli.options.destinations import OUTPUT_FILE, OUTPUT_FOLDER, Destination, open_export
from agentlint.cli.options.harness import executor_options
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import COULD_NOT_RUN, INTERRUPTED, print_json, report_errors, warn
from agentlint.lint.project import open_project
from agentlint.plugin.extras import require_extra


@click.command("replay")
@click.argument("logs", nargs=-1, type=EXISTING)
@model_options(help="The candidate's model.")
@click.option("--system-prompt", type=FILE, help="The candidate's system prompt, in place of the logged one.")
@click.option(
    "--guidance",
    metavar="GUIDANCE",
    help="The candidate's: a file, none, working, a git revision or without:PATH:LINE.",
)
@model_options("baseline", help="The model in use today.  [default: --model, if the prompt or guidance changes]")
@click.option("--logged-guidance", metavar="GUIDANCE", help="What was in force, for logs that do not hold it.")
@click.option(
    "--turns",
    default="work",
    show_default=True,
    metavar="work|last|all|N",
    help="Of each conversation. work is the last that holds real work.",
)
@click.option("--aim", is_flag=True, help="Take only turns in which the lines that --guidance removes applied.")
@click.option(
    "--unit",
    type=click.Choice(["turn", "reply"]),
    default="turn",
    show_default=True,
    help="The whole answer to a user's message, or one reply.",
)
@click.option("--sample", type=POSITIVE, metavar="N", help="Take a random sample of this many conversations.")
@click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), default=0, help="Another seed makes another sample, and new replies."
)
@click.option("--require-consent", is_flag=True, help="Leave out records that do not say that consent was given.")
@click.option(
    "--names",
    "name_models",
    multiple=True,
    metavar="SPACY_MODEL",
    help="Hide people's names with Presidio and this model.  [default: those installed, for a hosted model]",
)
@click.option("--send-names", is_flag=True, help="Go on although names that cannot be hidden reach a hosted model.")
@click.option("--max-steps", type=POSITIVE, default=50, show_default=True, help="Replies in a turn.")
@model_options("simulator", help="Writes the tool results that nothing else can give.  [default: the baseline]")
@click.option("--checkout", type=FOLDER, help="A clone that holds the runs' commits.  [default: this repository]")
@click.option("--commit", metavar="REVISION", help="The commit of runs that name none.")
@click.option("--classifier", "classifiers", multiple=True, metavar="NAME", help="Count only these deviations.")
@model_options("judge", help="Decides the built-in deviations, and answers --deviation, --discover and --realism.")
@click.option(
    "--deviation", "deviations", multiple=True, metavar="NAME=SENTENCE", help="A deviation for the judge to find."
)
@click.option("--discover", type=POSITIVE, metavar="N", help="Have the judge say what is new in N turns.")
@click.option("--realism", type=POSITIVE, metavar="N", help="Have the judge check the realism of N turns.")
@click.option(
    "--known-error",
    "known_errors",
    multiple=True,
    metavar="NAME:FIGURES",
    help="As in gives-up:sensitivity=40/50,specificity=0.99.",
)
@click.option(
    "--max-rate",
    "max_rates",
    multiple=True,
    metavar="[NAME=]RATE",
    help="Fail unless the candidate is shown to be within this, per 100,000.",
)
@click.option(
    "--max-ratio", "max_ratios", multiple=True, metavar="[NAME=]RATIO", help="The same, for its ratio to the baseline."
)
@click.option(
    "--reruns",
    type=click.IntRange(0),
    default=12,
    show_default=True,
    help="The most turns that are replayed again to settle a difference.",
)
@click.option("--allow-undecided", is_flag=True, help="Pass what the sample is too small to decide.")
@click.option(
    "--accept", "accepted", multiple=True, metavar="TEXT", help="Pass a new behaviour whose name holds this text."
)
@click.option(
    "--back-test",
    "later",
    multiple=True,
    type=EXISTING,
    metavar="LOGS",
    help="Real logs from after the switch. With no --model, tests the last result.",
)
@click.option("--budget-tokens", type=POSITIVE, help="The most tokens that this command may spend.")
@click.option("--budget-minutes", type=click.FloatRange(0, min_open=True), help="Start no turn after this long.")
@executor_options
@click.option(
    "--output",
    type=OUTPUT_FOLDER,
    help="A folder for the results and the kept replies.  [default: .agentlint/replay]",
)
@click.option("--report", type=OUTPUT_FILE, help="Where to write the HTML report.  [default: in --output]")
@click.option("--fresh", is_flag=True, help="Ask again for the replies that an earlier replay kept.")
@click.option("--dry-run", is_flag=True, help="Say how much would be sent, and send nothing.")
@click.option(
    "--preview",
    type=Destination(dir_okay=False, allow_dash=True),
    metavar="FILE",
    help="Write what would be sent to FILE or -, and send nothing.",
)
@click.option("-y", "--yes", is_flag=True, help="Do not ask before starting.")
@format_option
def command(**given: Any) -> None:
    """Predict how another model, system prompt or guidance will behave, from real conversations.

    LOGS are files or folders of chat JSONL or agents' logs; with none, the run store is read. The text is
    de-identified first, and no tool is really run. Exit status 1 means that the candidate is not cleared.
    """
    require_extra("harness", "jinja2", "matplotlib", "phonenumbers", "scipy", "tqdm")
    from agentlint.cli.options.replay import read_request
    from agentlint.cli.render import replay as render
    from agentlint.harness.replay.api import Replay

    project = open_project()
    flags = SimpleNamespace(**given)
    request = read_request(project, flags)
    report_errors(known := list(project.plugins.problems))  # before anything is paid for
    replay = Replay(project, request, dry_run=flags.dry_run)
    if replay.untested:
        warn(f"with no --judge, these are not tested: {', '.join(replay.untested)}")
    status = 0
    if flags.dry_run or flags.preview:
        with open_export(flags.preview) if flags.preview else contextlib.nullcontext() as file:
            plans = replay.preview(file)
        if flags.output_format == "json" and flags.preview != "-":
            print_json(render.preview_json(*plans))
        else:
            render.print_preview(project, plans, flags.preview)
    else:
        plans = replay.plan()
        sending = [plan for plan in plans if plan.setup.asks_models]
        for plan in sending:
            render.announce(project, plan, to_stderr=True)
        if sending and not flags.yes and sys.stdin.isatty():
            exposed = next(filter(None, (plan.exposure for plan in plans)), "")
            if not click.confirm(f"Send, although {exposed}?" if exposed else "Send?", default=False, err=True):
                sys.exit(INTERRUPTED)
            plans = [replace(plan, setup=replace(plan.setup, sends_names=True)) for plan in plans]
        result = replay.conduct(plans)
        if flags.output_format == "json":
            print_json(result)
        else:
            render.print_result(result, flags.report)
        status = render.exit_status(result, allow_undecided=flags.allow_undecided)
    report_errors(problem for problem in project.plugins.problems if problem not in known)
    sys.exit(COULD_NOT_RUN if project.plugins.problems and status != INTERRUPTED else status)
