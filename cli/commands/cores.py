"""`agentlint cores`: make and inspect looped models."""

from dataclasses import asdict
from pathlib import Path

import click

from agentlint.cli.options.common import POSITIVE, format_option
from agentlint.cli.options.destinations import OUTPUT_FOLDER
from agentlint.cli.render.output import paint, print_json

ROWS = {
    "parameters": ("Parameters", ""),
    "block_parameters": ("  in the blocks", ""),
    "effective_depth": ("Effective depth", ""),
    "flops_per_token": ("Compute for a token", "FLOP"),
    "cache_bytes": ("KV cache, 16-bit", "B"),
}
loops_option = click.option("--loops", type=POSITIVE, help="Run the blocks this many times.")


@click.group("cores")
def command() -> None:
    """Make and inspect looped models.

    MODEL is a Hugging Face name, a folder or a config.json, with optional settings: 'NAME?loop_share_kv=true'.
    """


@command.command()
@click.argument("model")
@loops_option
@click.option("--context", type=POSITIVE, default=4096, show_default=True, help="Tokens in the cache.")
@format_option
def inspect(model: str, loops: int | None, context: int, output_format: str) -> None:
    """Print MODEL's size beside the unrolled model's. Reads no weights."""
    from agentlint.training.cores import sizes_of

    sizes = {name: asdict(size) for name, size in sizes_of(model, loops, context).items()}
    if output_format == "json":
        print_json({"model": model, "context": context, **sizes})
        return
    click.echo(paint(f"{model}, at {context:,} tokens of context", bold=True))
    click.echo(" " * 20 + "".join(f"{paint(name):>14}" for name in sizes) + f"{'ratio':>8}")
    for key, (label, unit) in ROWS.items():
        values = [size[key] for size in sizes.values()]
        cells = "".join(f"{_short(value, unit):>14}" for value in values)
        click.echo(f"{label:<20}{cells}{values[0] / values[-1]:>8.2f}")


@command.command()
@click.argument("model")
@click.argument("folder", type=OUTPUT_FOLDER)
@loops_option
@click.option("--random", "is_random", is_flag=True, help="Take only MODEL's config, and start from random weights.")
@click.option("--tokenizer", metavar="NAME", help="Take the tokenizer from this model instead.")
@click.option("--dry-run", is_flag=True, help="Load the model, and save nothing.")
def make(model: str, folder: Path, loops: int | None, is_random: bool, tokenizer: str | None, dry_run: bool) -> None:
    """Save MODEL in FOLDER as a looped model."""
    from agentlint.training.cores import make_looped

    parameters = make_looped(model, folder, loops, is_random=is_random, tokenizer=tokenizer, dry_run=dry_run)
    size = f"{_short(parameters, '')} parameters"
    click.echo(paint(f"Would save {size} in {folder}." if dry_run else f"Saved {size}. Name the model as hf:{folder}"))


def _short(number: int, unit: str) -> str:
    power = min((len(str(number)) - 1) // 3, 4)
    scale = ("", "k", "M", "G" if unit else "B", "T")[power]
    return f"{number / 1000**power:.4g} {scale}{unit}".strip()
