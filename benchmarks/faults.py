"""Kills and interrupts the commands that write, fills their disk and runs them at once, and counts what is lost."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import click

from agentlint.cli.main import cli
from agentlint.lint.detector.model import shipped_model
from agentlint.lint.editing.writer import Change, Writer
from agentlint.plugin.manager import Plugins
from benchmarks.hostile.child import Child, Ended, Fault, run
from benchmarks.hostile.scenes import LOGS, Scene, build, files, state, texts

KINDS = ("kill", "full disk", "kill", "interrupt", "kill", "full disk", "at once")
RIVALS = [
    ("archive",),
    ("archive", "--include-restored"),
    ("restore", "--all"),
    ("regenerate",),
    ("runs", "import", LOGS),
    ("refresh", "--logs", LOGS),
]
LONGEST_DELAY = 0.0005


class Rehearsal(NamedTuple):
    """A scene, and what its command does when nothing goes wrong."""

    scene: Scene
    moments: list[str]
    needed: Counter[tuple]
    result: dict[str, object]


@click.command(help=__doc__)
@click.option("--faults", default=504, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option(
    "--careless", is_flag=True, help="Swap in a writer that overwrites in place, and kill it, to see the check fail."
)
@click.option("--inside", type=click.Path(path_type=Path), hidden=True)
def main(faults: int, seed: int, careless: bool, inside: Path | None) -> None:
    if inside is None:
        # The small disk exists only in a mount namespace of our own.
        with tempfile.TemporaryDirectory() as scratch:
            again = [sys.executable, "-m", "benchmarks.faults", *sys.argv[1:], "--inside", os.path.realpath(scratch)]
            sys.exit(subprocess.call(["unshare", "--map-root-user", "--mount", *again]))
    (disk := inside / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)
    _load_ahead()
    root, chance, tally = disk / "project", random.Random(seed), Counter()
    if careless:
        found = _with_a_careless_writer(next(scene for name, scene in build(inside) if name == "archive"), root)
        click.echo(json.dumps({"faults_tried": 1, **found}))
        sys.exit(bool(found["texts_lost"]))
    rehearsals = {name: _rehearse(scene, root) for name, scene in build(inside)}
    for number in range(faults):
        kind, name = KINDS[number % len(KINDS)], chance.choice(list(rehearsals))
        found = (
            _at_once(rehearsals["archive"], root, chance)
            if kind == "at once"
            else _one_fault(_aim(kind, rehearsals[name].moments, chance), rehearsals[name], root)
        )
        tally.update({kind.replace(" ", "_"): 1, **found})
        if found["texts_lost"] or found["not_recovered"] or found["crashes"]:
            click.echo(f"fault {number} ({kind}, {name}): {found}", err=True)
    click.echo(json.dumps({"faults_tried": faults, **tally}))
    sys.exit(bool(tally["texts_lost"] or tally["not_recovered"] or tally["crashes"]))


def _with_a_careless_writer(scene: Scene, root: Path) -> dict[str, int]:
    """Kills it between opening its last file and writing it."""
    Writer._replace = _overwrite
    rehearsal = _rehearse(scene, root)
    last_write = max(index for index, name in enumerate(rehearsal.moments) if name == "write")
    return _one_fault(Fault("kill", last_write), rehearsal, root)


def _one_fault(fault: Fault, rehearsal: Rehearsal, root: Path) -> dict[str, int]:
    _set(rehearsal.scene, root)
    before = files(root)
    ended = run(root, *rehearsal.scene.command, fault=fault)
    (root.parent / "filler").unlink(missing_ok=True)
    is_half_done = files(root) != before and state(root) != rehearsal.result
    lost = rehearsal.needed - texts(root)
    again = run(root, *rehearsal.scene.command)
    lost |= rehearsal.needed - texts(root)
    differing = [path for path, _ in _items(state(root)) ^ _items(rehearsal.result)]
    if differing:
        click.echo(f"after {fault} and running it again: {sorted(set(differing))} {again.errors}", err=True)
    return {
        "stopped": int(ended.status != 0),
        "left_half_done": int(is_half_done),
        "texts_lost": lost.total(),
        "not_recovered": int(bool(differing)),
        "crashes": _crashes([ended, again]),
    }


def _at_once(rehearsal: Rehearsal, root: Path, chance: random.Random) -> dict[str, int]:
    """One of them may be killed too. Undoing everything must then give the bytes that were there."""
    _set(rehearsal.scene, root)
    before = {path: content for path, content in files(root).items() if not path.startswith(".agentlint/")}
    doomed = _aim("kill", rehearsal.moments, chance) if chance.random() < 0.5 else None
    children = [Child(root, ("archive",), doomed), *(Child(root, one) for one in chance.choices(RIVALS, k=3))]
    ended = [child.wait() for child in children]
    lost = rehearsal.needed - texts(root)
    undone = [run(root, "regenerate", "--remove"), run(root, "restore", "--all")]
    after = {path: content for path, content in files(root).items() if not path.startswith(".agentlint/")}
    refusals = [one.errors for one in ended + undone if one.status > 0]
    if after != before or refusals:
        click.echo(
            f"after undoing: {sorted({path for path, _ in _items(after) ^ _items(before)})} {refusals}", err=True
        )
    return {
        "texts_lost": lost.total(),
        "not_recovered": int(after != before or bool(refusals)),
        "crashes": _crashes(ended + undone),
    }


def _aim(kind: str, moments: list[str], chance: random.Random) -> Fault:
    """Each sort of moment is as likely as another, so that one COMMIT is not lost among many INSERTs."""
    sort = chance.choice(sorted(set(moments)))
    moment = chance.choice([index for index, name in enumerate(moments) if name == sort])
    delay = chance.choice((0, LONGEST_DELAY, LONGEST_DELAY)) * chance.random() ** 2
    return Fault(kind, moment, delay, chance.choice((0, 0, 0, 1, 2, 5)))


def _rehearse(scene: Scene, root: Path) -> Rehearsal:
    _set(scene, root)
    before = texts(root)
    moments = run(root, *scene.command).moments
    return Rehearsal(scene, moments, before & texts(root), state(root))


def _set(scene: Scene, root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(scene.folder, root)


def _items(found: dict) -> set[tuple]:
    return {(path, frozenset(value) if isinstance(value, set) else value) for path, value in found.items()}


def _crashes(ended: list[Ended]) -> int:
    crashed = [one.errors for one in ended if "Traceback" in one.errors and "KeyboardInterrupt" not in one.errors]
    click.echo("".join(crashed), err=True, nl=False)
    return len(crashed)


def _load_ahead() -> None:
    """So that each forked command is spared its start-up."""
    import filelock  # noqa: F401

    for name in ("archive", "restore", "regenerate", "runs", "refresh"):
        cli.get_command(click.Context(cli), name)
    for kind in ("rules", "importers"):
        Plugins().load_all(kind)
    shipped_model()


def _overwrite(writer: Writer, real: str, change: Change) -> None:
    target = writer.repository.root / real
    target.parent.mkdir(parents=True, exist_ok=True)
    if change.after is None:
        target.unlink()
        return
    with target.open("wb") as file:
        file.write(change.after.encode())


if __name__ == "__main__":
    main()
