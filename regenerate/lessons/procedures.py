"""Procedures: the edits and commands that come together whenever runs do one kind of task. Each becomes a skill."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from statistics import median
from typing import NamedTuple

from agentlint.regenerate.evidence.safety import is_plain, names_harm
from agentlint.regenerate.lessons.habits import EVERYDAY, Habit, can_advise, habits_in, spelled_habits
from agentlint.regenerate.lessons.handing_in import release_in
from agentlint.regenerate.lessons.lesson import MOST, Corpus, Lesson, LessonClaim, Occurrence, code, listing
from agentlint.regenerate.lessons.places import IS_A_TEST, PLURAL, SAYS_NOTHING
from agentlint.regenerate.lessons.spelling import HALF, Spelling, stem_of
from agentlint.regenerate.lessons.upkeep import USUALLY, editing_runs, editors_by_path
from agentlint.runs.commands.programs import Words, starts_the_product

MIN_STEPS, MAX_STEPS = 3, 8
MAX_SKILLS = 3
TOKENS_PER_STEP = 300
LIFT = 2  # how much likelier a step is in those runs than in the others
SHIPS = re.compile(r"\b(?:publish|release|deploy|upload)\b")


class Move(NamedTuple):
    """Something that runs do: change a file, add one to a folder, or run a command."""

    path: str  # a folder's ends in a slash
    command: Spelling | None
    steps: dict[str, Occurrence]  # where each run did it
    is_everyday: bool = False

    @property
    def ships(self) -> bool:
        return self.command is not None and SHIPS.search(" ".join(self.command.head)) is not None

    def as_markdown(self) -> str:
        if self.command:
            return f"Run {self.command.as_markdown()}."
        if self.path.endswith("/"):
            return f"Add a file to {code(self.path)}, modelled on those that are there."
        return f"Update {code(self.path)}."


class Procedure(NamedTuple):
    anchor: Move  # what marks a run as one of its own
    moves: list[Move]  # in order
    evidence: tuple[Occurrence, ...]


def procedures_in(corpus: Corpus) -> list[Procedure]:
    """Those with the most runs first. No two share a step, other than everyday checks."""
    moves = [*_commands(corpus), *_edits(corpus)]
    by_run: dict[str, list[int]] = defaultdict(list)
    for at, move in enumerate(moves):
        for origin in move.steps:
            by_run[origin].append(at)
    anchors = (move for move in moves if not move.is_everyday and (move.command or move.path.endswith("/")))
    # A plan is written before work of any kind.
    anchors = (move for move in anchors if not re.search(r"(?:^|/)(?:docs?|plans|specs)/", move.path))
    found = (procedure for anchor in anchors if (procedure := _around(anchor, moves, by_run, corpus)))
    kept: list[Procedure] = []
    for procedure in sorted(found, key=lambda one: (-len(one.evidence), -len(one.moves), not one.anchor.path)):
        if not any(move is other for one in kept for other in one.moves for move in _special(procedure.moves)):
            kept.append(procedure)
    return kept


def procedures(corpus: Corpus) -> Iterator[Lesson]:
    for anchor, moves, evidence in corpus.once(procedures_in)[:MAX_SKILLS]:
        commands = [move.command for move in moves if move.command]
        name, when, trigger = _occasion(anchor, moves)
        gives = "commands to run" if len(commands) == len(moves) else "files to change and the commands to run"
        description = f"Use when {when}. Gives the {gives}, in order."
        text = "\n".join(f"{number}. {move.as_markdown()}" for number, move in enumerate(moves, 1))
        script = (f"{command.folder}\t{' '.join(command.line)}" for command in commands)
        yield Lesson(
            LessonClaim("procedure", "", (name,), (trigger, *script)),
            text,
            evidence,
            TOKENS_PER_STEP * len(moves) * len(evidence),
            (name, description),
            is_offer=any(move.ships for move in moves),
            paths=tuple(move.path.rstrip("/") for move in moves if move.path),
        )


def commands_in(claim: LessonClaim) -> list[tuple[str, Words]]:
    """A procedure's or a routine's commands, each with its folder."""
    steps = (step.partition("\t") for step in claim.remedy if "\t" in step)
    return [(folder, tuple(line.split())) for folder, _, line in steps]


def _commands(corpus: Corpus) -> Iterator[Move]:
    spellings = {id(habit): spelling for habit, spelling in corpus.once(spelled_habits)}
    release = corpus.once(release_in)
    told = {id(habit) for habit, _ in release.commands} if release else set()
    for habit in corpus.once(habits_in):
        if len(habit.evidence) < corpus.min_runs or starts_the_product(habit.first.invocation) or id(habit) in told:
            continue
        last = {trace.origin: Occurrence(trace, attempt.step) for trace, attempt in habit.uses}
        spelling = spellings.get(id(habit))
        if shipping := _shipping(habit, corpus):
            yield Move("", shipping, last)
        elif spelling and (habit.purpose or (habit.is_own and can_advise(spelling, corpus))):
            yield Move("", spelling, last, habit.purpose in EVERYDAY | {"build"})


def _shipping(habit: Habit, corpus: Corpus) -> Spelling | None:
    """A command that sends the work out, without its arguments. It is a step only of a skill that waits for a yes."""
    stem, folder = stem_of(habit.first), habit.first.folder
    is_only_shipping = SHIPS.search(line := " ".join(stem)) and not names_harm(rest := SHIPS.sub("", line))
    is_a_look = stem[-1] in ("view", "list", "download")
    is_fit = (
        is_only_shipping and not is_a_look and is_plain(tuple(rest.split())) and corpus.values.is_public(stem, folder)
    )
    return Spelling("" if stem[0] == "gh" else folder, stem, ()) if is_fit else None


def _edits(corpus: Corpus) -> Iterator[Move]:
    for path, seen in sorted(corpus.once(editors_by_path).items()):
        if len(seen) >= corpus.min_runs and (path.endswith("/") or not IS_A_TEST.search(path)):
            yield Move(path, None, {one.trace.origin: one for one in seen}, bool(IS_A_TEST.search(path)))


def _around(anchor: Move, moves: list[Move], by_run: dict[str, list[int]], corpus: Corpus) -> Procedure | None:
    """The steps that most runs with `anchor` take, and that other runs mostly do not."""
    shared: dict[int, int] = defaultdict(int)
    for origin in anchor.steps:
        for at in by_run[origin]:
            shared[at] += 1
    runs, lasting = len(anchor.steps), 2 * corpus.min_runs
    others = max(corpus.once(editing_runs) - runs, 1)
    usual = [(moves[at], count) for at, count in sorted(shared.items()) if count >= max(HALF * runs, corpus.min_runs)]

    def belongs(move: Move, count: int) -> bool:
        # A file that is edited for all sorts of reasons is no step, however often these runs touch it.
        is_a_file = move.path and not move.path.endswith("/")
        is_likelier = count / runs >= LIFT * (len(move.steps) - count) / others
        is_its_own = count >= HALF * len(move.steps) or (bool(anchor.path) and count >= max(MOST * runs, lasting))
        return not move.is_everyday and is_likelier and count >= USUALLY * runs and (not is_a_file or is_its_own)

    special = [move for move, count in usual if belongs(move, count)]
    checks = [move for move, _ in usual if move.is_everyday and (not move.command or can_advise(move.command, corpus))]
    steps = _in_order([*special, *checks[:2]])
    if len(special) < 2 or not MIN_STEPS <= len(steps) <= MAX_STEPS:
        return None
    evidence = tuple(
        one for origin, one in anchor.steps.items() if sum(origin in move.steps for move in steps) > HALF * len(steps)
    )
    if anchor.path.rstrip("/") in SAYS_NOTHING | {"src", "lib"}:
        return None  # any task may add a file there
    # Work on one feature also keeps touching the same files. A command of the project's own shows a lasting way.
    is_lasting = any(move.command for move in special) or len(evidence) >= lasting or _is_registered(anchor, special)
    return Procedure(anchor, steps, evidence) if is_lasting and corpus.spans_tasks(evidence) else None


def _is_registered(anchor: Move, moves: list[Move]) -> bool:
    """Whether a folder holds things of one kind, and a file is changed for each new one and for little else."""
    files = (move for move in moves if move.path and not move.path.endswith("/"))
    both = ((len(move.steps.keys() & anchor.steps.keys()), len(move.steps)) for move in files)
    return bool(_thing_in(anchor.path)) and any(count >= MOST * max(its, len(anchor.steps)) for count, its in both)


def _thing_in(folder: str) -> str:
    """`migration` for `db/migrations/sqlite/`."""
    noun = next((part for part in reversed(folder.split("/")[-3:]) if PLURAL.fullmatch(part)), "").lower()
    return "" if noun in SAYS_NOTHING else re.sub(r"ies$", "ys", noun)[:-1]


def _special(moves: list[Move]) -> list[Move]:
    return [move for move in moves if not move.is_everyday]


def _in_order(moves: list[Move]) -> list[Move]:
    """By how many of the other steps usually come earlier in a run."""
    earlier = [0.0] * len(moves)
    for (first, one), (second, other) in combinations(enumerate(moves), 2):
        gaps = [other.steps[origin].step - at.step for origin, at in one.steps.items() if origin in other.steps]
        earlier[second if not gaps or median(gaps) >= 0 else first] += 1
    return [move for _, move in sorted(zip(earlier, moves, strict=True), key=lambda pair: pair[0])]


def _occasion(anchor: Move, moves: list[Move]) -> tuple[str, str, str]:
    """A skill's name, when to use it, and the path whose change sets it off."""
    if verbs := [
        word for move in moves if move.ships and move.command for word in SHIPS.findall(" ".join(move.command.head))
    ]:
        verb = "release" if "release" in verbs else verbs[0]
        return verb, f"the user asks to {listing(dict.fromkeys(verbs), 'or')} a new version, and only then", ""
    paths = [move.path for move in _special(moves) if move.path]
    if folder := next((path for path in (anchor.path, *paths) if path.endswith("/")), ""):
        thing = _thing_in(folder)
        article = "an" if thing[:1] in tuple("aeiou") else "a"
        when = f"adding {article} {thing} ({folder})" if thing else f"adding a file to {folder}"
        return _slug(f"add-{thing or 'to-' + folder}"), when, folder.rstrip("/")
    heads = [move.command.head for move in _special(moves) if move.command]
    name = "-and-".join(dict.fromkeys(head[-1].rpartition("/")[2].partition(".")[0] for head in (heads[0], heads[-1])))
    return (
        _slug(name),
        f"changing {paths[0]}" if paths else f"a task calls for {' '.join(heads[0])}",
        "".join(paths[:1]),
    )


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:64].strip("-")
