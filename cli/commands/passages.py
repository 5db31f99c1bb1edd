import click

from agentlint.cli.options.common import format_option, paths_argument, targets_among
from agentlint.cli.render.output import paint, print_json, warn
from agentlint.lint.archive.kept import read_kept
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Writer
from agentlint.lint.judge.verdicts import LABELS, awaiting, cached_verdicts, passage_id
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.project import open_project


@click.command("passages")
@paths_argument
@click.option("--all", "everything", is_flag=True, help="Include the passages that have been judged before.")
@format_option
def command(paths: tuple[str, ...], everything: bool, output_format: str) -> None:
    """List the passages for a judge, whose verdicts go to `archive --verdicts`."""
    repository, settings, _ = open_project(paths)
    targets = targets_among(Guidance(repository, settings), paths)
    kept, cached = read_kept(repository), {} if everything else cached_verdicts(Writer(repository))
    listed = []
    for file, passage in awaiting(targets.files(), kept):
        identifier = passage_id(file, passage)
        if identifier not in cached:
            under = [excerpt(owner.text) for owner in reversed(outline_of(file).owners(passage))]
            place = {"id": identifier, "path": file.path, "line": passage.line, "kind": passage.kind}
            listed.append(place | {"under": under, "text": passage.text})
    if output_format == "json":
        print_json({"verdicts": LABELS, "passages": listed}, ensure_ascii=False)
    else:
        for item in listed:
            click.echo(paint(f"{item['id']} {item['path']}:{item['line']} {excerpt(str(item['text']))}"))
    for path, cause in targets.unreadable().items():
        warn(f"{path}: skipped: it {cause}")
