"""Fuzzes each of our parsers with atheris. An input that breaks one is printed."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--seconds", default=120, show_default=True, help="For each parser.")
@click.option("--inside", type=click.Path(path_type=Path), hidden=True)
def main(names: tuple[str, ...], seconds: int, inside: Path | None) -> None:
    if inside:
        _fuzz(names[0], seconds, inside)
    from tests.parsers import all_targets

    tried, broken = {}, []
    for name in names or all_targets():
        with tempfile.TemporaryDirectory() as scratch:  # libFuzzer ends its process, so each gets its own
            command = [sys.executable, "-m", "benchmarks.fuzz", name, f"--seconds={seconds}", f"--inside={scratch}"]
            ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
            tried[name] = sum(map(int, re.findall(r"number_of_executed_units: (\d+)", ended.stdout)))
            if ended.returncode:
                broken.append(name)
                inputs = [file.read_bytes() for file in Path(scratch).glob("found-*")]
                click.echo(f"{name}: {inputs}\n{ended.stdout.rpartition('===')[2][-2500:]}")
    click.echo(json.dumps({"inputs_tried": tried, "broken": broken}))
    sys.exit(bool(broken))


def _fuzz(name: str, seconds: int, scratch: Path) -> None:
    import atheris

    with atheris.instrument_imports(include=["agentlint"]):
        from agentlint.plugin.manager import Plugins
        from tests.parsers import all_targets

        target = all_targets()[name]
        for kind in ("rules", "importers"):
            Plugins(installed=False).load_all(kind)
    root, corpus = scratch / "project", scratch / "corpus"
    root.mkdir()
    corpus.mkdir()
    for number, sample in enumerate(target.samples(root)):
        (corpus / str(number)).write_bytes(sample)
    options = [
        f"-max_total_time={seconds}",
        "-timeout=20",
        "-print_final_stats=1",
        f"-artifact_prefix={scratch}/found-",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *options], lambda data: target.check(data, root))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
