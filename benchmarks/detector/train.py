"""Trains the offline detector on folders of packs, and prints how it does on owners that it was not trained on.

python -m benchmarks.detector.train PACKS... [--write]
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from agentlint.lint.archive.cut import cut
from agentlint.lint.archive.units import whole_units
from agentlint.lint.detector.model import FOLDER, probability, shipped_model
from agentlint.lint.detector.verdicts import Detector, is_worth_scoring
from agentlint.lint.engine.linter import ProtectedPassages
from benchmarks.detector.collect import read_pointers
from benchmarks.detector.fit import Example, examples_out_of_fold, fit_forests, fit_words, fold_of
from benchmarks.detector.packs import Labelled, Pack, labelled_files, read_packs
from benchmarks.detector.source import compiled, write_model
from benchmarks.detector.tally import Tally

WORTH_A_LOOK, LIKELY, CERTAIN = 0.22, 0.55, 0.76
CURVE = (0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5, 0.4, 0.3)
FOREST_FOLDS = 4


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--write", is_flag=True, help="Replace the shipped model.")
def main(folders: tuple[Path, ...], write: bool) -> None:
    packs = read_packs(list(folders))
    files = [source for source in labelled_files(packs) if source.labels]
    click.echo("\n".join(left_out(packs, files)))
    examples = list(examples_out_of_fold(files))
    click.echo(f"{len(files)} files, {dict(Counter(example.label for example in examples))}")
    scored = list(cross_validated(examples))
    for threshold in CURVE:
        click.echo(f"likely from {threshold}: {tallies(scored, CERTAIN, threshold)[1].summary()}")
    certain, likely = tallies(scored, CERTAIN, LIKELY)
    click.echo(f"certain\n{certain.table()}\nlikely\n{likely.table()}")
    if write:
        write_model(Path(FOLDER), (WORTH_A_LOOK, LIKELY, CERTAIN), fit_words(files), fit_forests(examples))


def left_out(packs: list[Pack], files: list[Labelled]) -> Iterator[str]:
    """What is labelled but will not be trained on."""
    present = {pack["repo"].lower() for pack in packs}
    for pointer in read_pointers():
        if pointer["repo"].lower() not in present:
            yield f"no pack for {pointer['repo']}"
    given = sum(len(units) for pack in packs for units in pack["labels"].values())
    yield f"{given - sum(len(source.labels) for source in files)} of {given} labels are on no passage's first line"


def cross_validated(examples: list[Example]) -> Iterator[dict[Example, float]]:
    """For each file, its examples' probabilities under a forest that never saw its owner."""
    for fold in range(FOREST_FOLDS):
        others = [example for example in examples if fold_of(example.source) % FOREST_FOLDS != fold]
        glance, closer_look = map(compiled, fit_forests(others))
        by_file = defaultdict(dict)
        for example in examples:
            if fold_of(example.source) % FOREST_FOLDS == fold:
                if (odds := probability(glance, example.glance)) >= WORTH_A_LOOK:
                    odds = probability(closer_look, example.glance + example.closer_look)
                by_file[example.source.file][example] = odds
        yield from by_file.values()


def tallies(scored: list[dict[Example, float]], certain_from: float, likely_from: float) -> tuple[Tally, Tally]:
    """Both tiers as the product applies them: through the guard and, for the certain tier, the tidying."""
    certain, likely = Tally(), Tally()
    for probabilities in scored:
        first = next(iter(probabilities))
        _, repository, file, _ = first.source
        model = shipped_model()._replace(
            words=first.words, worth_a_look=WORTH_A_LOOK, likely=likely_from, certain=certain_from
        )
        detector = Detector(file, repository, model)
        verdicts = detector.verdicts({example.passage: odds for example, odds in probabilities.items()})
        verdicts = verdicts if is_worth_scoring(file) else []
        protected = ProtectedPassages(file, frozenset(), asks_model=False)
        wanted = [verdict.passage.position for verdict in verdicts if verdict.certainty == "certain"]
        made = cut(file, whole_units(file, wanted, protected), protected)
        gone = {passage.position for passage in made.removed}
        certain.add(first.source, gone)
        likely.add(first.source, gone | {v.passage.position for v in verdicts if v.passage.position not in protected})
    return certain, likely


if __name__ == "__main__":
    main()
