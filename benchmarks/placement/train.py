"""Fits the models of `slim` on the packs in FOLDERS, and writes them into the source."""

from pathlib import Path
from textwrap import fill

import click

from benchmarks.detector import packs
from benchmarks.placement.fitting import write_model
from benchmarks.placement.labels import labelled_files
from benchmarks.placement.names import usual_names
from benchmarks.placement.probe import placement_digest, warnings_digest
from benchmarks.placement.safety import fit_warnings
from benchmarks.placement.sections import fit_placement

LINT = Path(__file__).parents[2] / "lint"


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    files = [source for source in labelled_files(list(folders)) if not source.measure]
    sections, repositories = sum(len(source.sections) for source in files), len({source.repo for source in files})
    click.echo(f"{sections:,} sections in {len(files)} files of {repositories} repositories")
    words, forest, threshold, shares = fit_placement(files)
    write_model(LINT / "slim" / "placement.bin", words, forest, [threshold], placement_digest(words))
    click.echo(f"Unloaded, by label: { {label: round(float(share), 3) for label, share in shares.items()} }")
    (LINT / "slim" / "names.txt").write_text(fill(" ".join(usual_names(files)), 120) + "\n", "utf-8")
    labelled_packs = [pack for pack in packs.read_packs(list(folders)) if pack["labels"]]
    weights, forest, thresholds, held = fit_warnings(files, list(packs.labelled_files(labelled_packs)))
    write_model(LINT / "prose" / "warnings.bin", weights, forest, thresholds, warnings_digest(*weights))
    click.echo(f"Warnings found: { {name: round(float(share), 3) for name, share in held.items()} }")


if __name__ == "__main__":
    main()
