"""Times whole `check` processes beside skillsaw and agnix: on each repository of a corpus, and on all as one."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import median

import click

from agentlint.lint.markdown.lines import MAX_LINES, split_lines
from benchmarks.corpus import clean_environment, commit_all, lay_out, packs_option, program, write_files

COMMANDS = {"agentlint": ("check",), "skillsaw": ("lint",), "agnix": (".",)}
MEASURER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss)
"""
PARTS = ("median", "mono", "growth", "many")
MANY = 3_000
KINDS = {
    "skills": ".claude/skills/s{}/SKILL.md",
    "linked_skills": ".agents/skills/s{}/SKILL.md",
    "rules": ".claude/rules/r{}.md",
}
Figures = dict[str, float]


@click.command(help=__doc__)
@packs_option
@click.option("--repeats", default=3, show_default=True, help="The fastest of this many runs counts.")
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(packs: Path, repeats: int, parts: tuple[str, ...]) -> None:
    figures: Figures = {}
    for name, part in zip(PARTS, (each_repository, all_as_one, growth, many_of_a_kind), strict=True):
        if name in (parts or PARTS):
            figures |= part(sorted(packs.glob("*.json")), repeats)
    figures["load"] = os.getloadavg()[0]
    click.echo(json.dumps({key: round(value, 2) for key, value in figures.items()}))


def each_repository(packs: list[Path], repeats: int) -> Figures:
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    memory = []
    for path in packs:
        with tempfile.TemporaryDirectory() as scratch:
            root = lay_out(json.loads(path.read_bytes()), Path(scratch))
            rounds = [{name: measure(name, root) for name in COMMANDS} for _ in range(repeats)]
        for name in COMMANDS:
            times[name].append(min(results[name][0] for results in rounds))
        memory.append(rounds[0]["agentlint"][1])
    medians = {name: median(values) for name, values in times.items()}
    figures = {f"median_vs_{peer}": medians[peer] / medians["agentlint"] for peer in ("skillsaw", "agnix")}
    figures |= {f"{name}_ms": value for name, value in medians.items()}
    return figures | {"median_mb": median(memory), "worst_mb": max(memory)}


def all_as_one(packs: list[Path], repeats: int) -> Figures:
    """The warm figure is the median over edits of different files, drawn at random.

    Each program finds its own files. For the figure on the same files, agnix is handed those that we checked.
    """
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as home:
        root = Path(scratch)
        guidance = merge(packs, root)
        rounds = [{name: measure(name, root) for name in ("agentlint", "agnix")} for _ in range(repeats)]
        checked = files_checked(root)
        on_the_same = min(measure("agnix", root, arguments=checked)[0] for _ in range(repeats))
        measure("agentlint", root, home)
        warm = []
        for file in Random(0).sample([file for file in guidance if not file.is_symlink()], 3 * repeats):
            file.write_bytes(file.read_bytes() + b"\nReleases are cut on Tuesdays.\n")
            warm.append(measure("agentlint", root, home)[0])
    (cold, memory), (peer, _) = (min(results[name] for results in rounds) for name in ("agentlint", "agnix"))
    times = {"mono_cold_ms": cold, "mono_warm_ms": median(warm), "mono_warm_worst_ms": max(warm), "mono_agnix_ms": peer}
    ratios = {"mono_cold_vs_agnix": peer / cold, "mono_warm_vs_agnix": peer / median(warm)}
    same = {"mono_cold_vs_agnix_same_files": on_the_same / cold, "mono_agnix_same_files_ms": on_the_same}
    return {**ratios, **times, **same, "mono_files": len(checked), "mono_mb": memory}


def files_checked(root: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as home:
        command = [program("agentlint"), "check", "--format", "json"]
        printed = subprocess.run(command, cwd=root, env=clean_environment(Path(home)), check=False, capture_output=True)
    return list(json.loads(printed.stdout)["files"])


def growth(packs: list[Path], repeats: int) -> Figures:
    """Ten copies of six repositories against one, and 20,000 lines of real guidance against their first tenth."""
    texts = (text for path in packs for text in json.loads(path.read_bytes())["files"].values())
    lines = split_lines("\n\n".join(texts))[:MAX_LINES]
    costs = {}
    for size in (1, 10):
        with tempfile.TemporaryDirectory() as many, tempfile.TemporaryDirectory() as long:
            merge(packs[:6] * size, Path(many))
            Path(long, "AGENTS.md").write_text("".join(lines[: len(lines) * size // 10]), "utf-8")
            for name, root in (("files", many), ("length", long)):
                costs[name, size] = min(measure("agentlint", Path(root)) for _ in range(repeats))
    ratios = {
        f"growth_{name}_{cost}": large / small
        for name in ("files", "length")
        for cost, large, small in zip(("time", "memory"), costs[name, 10], costs[name, 1], strict=True)
    }
    return {"growth_10x": max(ratios.values()), **ratios}


def many_of_a_kind(packs: list[Path], repeats: int) -> Figures:
    """Thousands of small files that one agent loads together, and twice as many."""
    figures = {}
    for kind, form in KINDS.items():
        for count in (MANY, 2 * MANY):
            with tempfile.TemporaryDirectory() as scratch:
                root = Path(scratch)
                (root / ".claude/skills").mkdir(parents=True)
                for number in range(count):
                    file = root / form.format(number)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_text(f"---\nname: s{number}\ndescription: Opens port {number}.\n---\nPort {number}.\n")
                    if kind == "linked_skills":
                        (root / f".claude/skills/s{number}").symlink_to(f"../../.agents/skills/s{number}")
                commit_all(root)
                time, memory = min(measure("agentlint", root) for _ in range(repeats))
            figures |= {f"{kind}_{count}_ms": time, f"{kind}_{count}_mb": memory}
    return figures


def merge(packs: list[Path], root: Path) -> list[Path]:
    """Gives the guidance files."""
    guidance = []
    for number, path in enumerate(packs):
        pack, folder = json.loads(path.read_bytes()), root / f"{path.stem}-{number}"
        write_files(pack, folder)
        guidance += [folder / name for name in pack["files"]]
    commit_all(root)
    return guidance


def measure(name: str, root: Path, home: str | None = None, arguments: Sequence[str] = ()) -> tuple[float, float]:
    """Milliseconds, and the peak megabytes of the largest process. Without a `home`, no cache helps."""
    with tempfile.TemporaryDirectory() as scratch:
        # Through a small process, since a child's peak memory starts from its parent's.
        command = [sys.executable, "-I", "-S", "-c", MEASURER, program(name), *(arguments or COMMANDS[name])]
        environment = clean_environment(Path(home or scratch))
        printed = subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True).stdout
    status, seconds, kilobytes = map(float, printed.split())
    if name == "agentlint" and status not in (0, 1):
        raise click.ClickException(f"agentlint could not check {root.name}")
    return seconds * 1000, kilobytes / 1024


if __name__ == "__main__":
    main()
