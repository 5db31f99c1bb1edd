"""Times whole `check` processes beside skillsaw and agnix, on each repository of a corpus."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import click

from benchmarks.corpus import clean_environment, lay_out, packs_option, program

COMMANDS = {"agentlint": ("check",), "skillsaw": ("lint",), "agnix": (".",)}


@click.command(help=__doc__)
@packs_option
@click.option("--repeats", default=3, show_default=True, help="The fastest of this many runs counts.")
def main(packs: Path, repeats: int) -> None:
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    memory = []
    # One pack at a time: a child's peak memory starts from its parent's.
    for path in sorted(packs.glob("*.json")):
        with tempfile.TemporaryDirectory() as scratch:
            root = lay_out(json.loads(path.read_bytes()), Path(scratch))
            rounds = [{name: measure(name, root) for name in COMMANDS} for _ in range(repeats)]
        for name in COMMANDS:
            times[name].append(min(results[name][0] for results in rounds))
        memory.append(rounds[0]["agentlint"][1])
    medians = {name: median(values) for name, values in times.items()}
    figures = {f"median_vs_{peer}": medians[peer] / medians["agentlint"] for peer in ("skillsaw", "agnix")}
    figures |= {f"{name}_ms": value for name, value in medians.items()}
    figures |= {"median_mb": median(memory), "worst_mb": max(memory), "load": os.getloadavg()[0]}
    click.echo(json.dumps({key: round(value, 2) for key, value in figures.items()}))


def measure(name: str, root: Path) -> tuple[float, float]:
    """Milliseconds and peak megabytes, under a new home so that no cache helps."""
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        process = subprocess.Popen(
            [program(name), *COMMANDS[name]],
            cwd=root,
            env=clean_environment(Path(home)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if name == "agentlint" and process.returncode > 1:
        raise click.ClickException(f"agentlint could not check {root.name}")
    return elapsed * 1000, usage.ru_maxrss / 1024


if __name__ == "__main__":
    main()
