import json
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from agentlint.cli.options.common import format_option
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import paint, print_json
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra

if TYPE_CHECKING:
    from agentlint.plugin.model import ModelSpec

COLOURS = {"passed": "green", "failed": "red", "partial": "yellow", "skipped": "bright_black"}
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("score")
@click.argument("rubric_file", metavar="RUBRIC", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--answer", help="The answer to score.")
@click.option("--answer-file", type=click.File("rb"), help="A file that holds the answer; - is standard input.")
@click.option("--workspace", type=FOLDER, help="A folder to score.")
@click.option("--state", type=click.File("rb"), help="An app's state to score, as JSON.")
@click.option("--documents", type=FOLDER, help="The folder that the answer cites.")
@click.option("--instruction", default="", help="The task, for the judge.")
@model_options("judge", help="The model that answers the rubric's questions.")
@click.option("--sandbox", default="bubblewrap", show_default=True, help="Where Python checks run.")
@format_option
def command(
    rubric_file: Path,
    answer: str | None,
    answer_file: BinaryIO | None,
    workspace: Path | None,
    state: BinaryIO | None,
    documents: Path | None,
    instruction: str,
    judge: "ModelSpec | None",
    sandbox: str,
    output_format: str,
) -> None:
    """Score work against a rubric, and print the scored tree.

    RUBRIC is a rubric's file or a research task's. The exit status is 1 if the work does not pass.
    """
    require_extra("harness", "pydantic")
    from agentlint.factory.scoring import DocumentsNeeded, score_work
    from agentlint.gym_env.rubrics import Scorer, Work

    if answer is not None and answer_file:
        raise click.UsageError("give --answer or --answer-file, not both")
    if answer is None and not (answer_file or workspace or state):
        raise click.UsageError("nothing to score: give --answer, --answer-file, --workspace or --state")
    try:
        app_state = json.load(state) if state else None
    except (ValueError, RecursionError) as error:
        raise AgentlintError(f"{state.name if state else ''}: not valid JSON: {error}") from None
    if answer_file:
        try:
            answer = answer_file.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise AgentlintError(f"{answer_file.name}: is not UTF-8 text: save it as that") from None
    changes = json.dumps(app_state, ensure_ascii=False) if state else ""
    work = Work(answer or "", instruction, workspace.resolve() if workspace else None, changes=changes, state=app_state)
    try:
        score = score_work(rubric_file, work, Scorer(judge, sandbox), documents)
    except DocumentsNeeded as error:
        raise click.UsageError(f"{error}: name their folder with --documents") from None
    if output_format == "json":
        print_json(score.as_json())
    else:
        for status, line in score.lines():
            click.echo(paint(line, fg=COLOURS[status]))
    raise SystemExit(0 if score.passed else 1)
