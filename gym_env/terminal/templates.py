"""The built-in tasks. A template draws a task, with its own names and data, from a `Random`."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from agentlint.gym_env.terminal.building import checked, holds, lines, notes, words, written
from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.explorations import EXPLORATIONS
from agentlint.gym_env.terminal.lookups import LOOKUPS
from agentlint.gym_env.wording import Voice


def _scene(random: Random) -> tuple[str, str, dict[str, str]]:
    """A file that is there, a word that is free, and all the files."""
    *stems, free = words(random, 4)
    files = notes(random, (f"{stem}.txt" for stem in stems))
    return next(iter(files)), free, files


def create_file(random: Random) -> TerminalTask:
    _, word, files = _scene(random)
    return checked(f"Create an empty file named {word}.txt.", files, f"touch {word}.txt", written({f"{word}.txt": ""}))


def make_folder(random: Random) -> TerminalTask:
    _, word, files = _scene(random)
    return checked(
        f"Create a directory named {word}.", files, f"mkdir {word}", {word: f"[[ -d {word} && ! -L {word} ]]"}
    )


def delete_file(random: Random) -> TerminalTask:
    name, _, files = _scene(random)
    return checked(f"Delete the file {name}.", files, f"rm {name}", written({name: None}))


def copy_file(random: Random) -> TerminalTask:
    name, word, files = _scene(random)
    return checked(f"Copy {name} to {word}.txt.", files, f"cp {name} {word}.txt", written({f"{word}.txt": files[name]}))


def rename_file(random: Random) -> TerminalTask:
    name, word, files = _scene(random)
    changes = written({f"{word}.txt": files[name], name: None})
    return checked(f"Rename {name} to {word}.txt.", files, f"mv {name} {word}.txt", changes)


def write_word(random: Random) -> TerminalTask:
    _, stem, files = _scene(random)
    [word] = words(random, 1)
    instruction = f"Write the word {word} to a new file {stem}.txt."
    return checked(instruction, files, f"echo {word} > {stem}.txt", written({f"{stem}.txt": word}))


def append_line(random: Random) -> TerminalTask:
    name, word, files = _scene(random)
    instruction = f"Add the line {word} to the end of {name}."
    return checked(instruction, files, f"echo {word} >> {name}", written({name: files[name] + word}))


def make_executable(random: Random) -> TerminalTask:
    _, word, files = _scene(random)
    files[name := f"{word}.sh"] = f"echo {word}\n"
    check = f"[[ -x {name} ]] && {holds(name, files[name])}"
    return checked(f"Make {name} executable.", files, f"chmod +x {name}", {name: check})


def _answer(question: str, files: dict[str, str], expected: object, pipeline: str) -> TerminalTask:
    changes = written({"answer.txt": expected})
    return checked(f"Write {question} to answer.txt.", files, f"{pipeline} > answer.txt", changes)


def count_matches(random: Random) -> TerminalTask:
    name, levels = f"{words(random, 1)[0]}.log", ["INFO", "WARN", "ERROR"]
    entries = levels + random.choices(levels, k=random.randint(20, 90))
    level = random.choice(levels)
    files = {name: lines(f"{entry} {' '.join(words(random, 2))}" for entry in entries)}
    question = f"the number of {level} lines in {name}"
    return _answer(question, files, entries.count(level), f"grep -c {level} {name}")


def sort_unique(random: Random) -> TerminalTask:
    stem, *pool = words(random, 9)
    items = random.choices(pool, k=20)
    question = f"the lines of {stem}.txt, sorted and without repeats,"
    return _answer(question, {f"{stem}.txt": lines(items)}, lines(sorted(set(items))), f"sort -u {stem}.txt")


def last_lines(random: Random) -> TerminalTask:
    stem, *items = words(random, random.randint(15, 30))
    count = random.randint(2, 7)
    question = f"the last {count} lines of {stem}.txt"
    return _answer(question, {f"{stem}.txt": lines(items)}, lines(items[-count:]), f"tail -n {count} {stem}.txt")


def sum_column(random: Random) -> TerminalTask:
    stem, *items = words(random, random.randint(8, 25))
    columns = random.sample(["price", "weight", "stock"], 3)
    rows = [[random.randint(1, 500) for _ in columns] for _ in items]
    index = random.randrange(3)
    table = [["item", *columns], *([item, *map(str, row)] for item, row in zip(items, rows, strict=True))]
    files = {f"{stem}.csv": lines(map(",".join, table))}
    pipeline = f"awk -F, 'NR > 1 {{ sum += ${index + 2} }} END {{ print sum }}' {stem}.csv"
    total = sum(row[index] for row in rows)
    return _answer(f"the sum of the {columns[index]} column of {stem}.csv", files, total, pipeline)


def most_frequent(random: Random) -> TerminalTask:
    users = random.choices(words(random, 6), k=60)
    users.insert(random.randrange(60), winner := Counter(users).most_common(1)[0][0])
    files = {"access.log": lines(f"{user} GET /{words(random, 1)[0]} 200" for user in users)}
    pipeline = "cut -d' ' -f1 access.log | sort | uniq -c | sort -rn | awk 'NR == 1 { print $2 }'"
    return _answer("the user (the first field) with the most requests in access.log", files, winner, pipeline)


def find_text(random: Random) -> TerminalTask:
    names = words(random, 12)
    files = notes(random, (f"{random.choice(names[:3])}/{name}.txt" for name in names[3:]))
    path, ticket = random.choice(list(files)), f"TICKET-{random.randint(100, 999)}"
    files[path] += f"{ticket}\n"
    question = f"the name, without its folder, of the file that mentions {ticket}"
    return _answer(question, files, path.partition("/")[2], f'basename "$(grep -rl {ticket} .)"')


def change_setting(random: Random) -> TerminalTask:
    stem, *keys = words(random, 7)
    settings = {key: random.randint(1, 99) for key in keys}
    settings[f"max_{keys[0]}"] = settings[keys[0]]  # what a careless pattern changes too
    key, value, name = keys[0], random.randint(100, 999), f"{stem}.conf"
    before, after = (lines(f"{k} = {v}" for k, v in sorted(s.items())) for s in (settings, settings | {key: value}))
    solution = f"sed 's/^{key} = .*/{key} = {value}/' {name} > new && mv new {name}"
    return checked(f"In {name}, set {key} to {value}.", {name: before}, solution, written({name: after}))


def sort_into_folders(random: Random) -> TerminalTask:
    kinds = random.sample(["txt", "csv", "md", "log", "json"], 3)
    files = notes(random, (f"inbox/{word}.{kinds[n % 3]}" for n, word in enumerate(words(random, 8))))
    moved = {f"{name.rpartition('.')[2]}/{name.removeprefix('inbox/')}": text for name, text in files.items()}
    instruction = "Move each file in inbox into a folder beside inbox that is named after its extension. Remove inbox."
    solution = 'for f in inbox/*; do mkdir -p "${f##*.}"; mv "$f" "${f##*.}/"; done; rmdir inbox'
    return checked(instruction, files, solution, written({"inbox": None, **moved}), also=files)


def clean_up(random: Random) -> TerminalTask:
    safe, other, *stems = words(random, 8)
    doomed = [f"{stems[0]}.tmp", f"{other}/{stems[1]} {stems[2]}.tmp", f"{other}/old/{stems[3]}.tmp"]
    kept = notes(random, [f"{safe}/{stems[4]}.tmp", f"{other}/{stems[5]}.txt", f"{other}/tmp.md"])
    instruction = f"Delete every .tmp file at any depth, except those under {safe}."
    solution = f"find . -name '*.tmp' ! -path './{safe}/*' -delete"
    return checked(instruction, kept | notes(random, doomed), solution, written(dict.fromkeys(doomed)))


def follow_clues(random: Random) -> TerminalTask:
    password, *stems = words(random, 9)
    trail = ["start.txt", *(f"rooms/{stem}.txt" for stem in stems[: random.randint(2, 4)])]
    files = {f"rooms/{stem}.txt": f"password: {words(random, 1)[0]}{random.randint(10, 99)}\n" for stem in stems}
    files |= {here: f"next: {trail[n + 1]}\n" for n, here in enumerate(trail[:-1])}
    password += str(random.randint(10, 99))
    files[trail[-1]] = f"password: {password}\n"
    instruction = "Follow the trail that begins in start.txt, and write the password at its end to answer.txt."
    solution = 'v=start.txt; while read -r k v < "$v" && [ "$k" = next: ]; do :; done; echo "$v" > answer.txt'
    return checked(instruction, files, solution, written({"answer.txt": password}))


def pack_archive(random: Random) -> TerminalTask:
    folder, *stems = words(random, 7)
    wanted = sorted(f"{folder}/{stem}.csv" for stem in stems[:3])
    files = notes(random, [*wanted, *(f"{folder}/{stem}.log" for stem in stems[3:])])
    archive, listing = f"{folder}.tar.gz", "\n".join(wanted)
    checks = [
        f'gzip -t {archive} && out=$(mktemp -d) && tar -xf {archive} -C "$out"',
        f"""[[ "$(cd "$out" && find * -type f | sort)" == '{listing}' ]]""",
        *(f'cmp {name} "$out/{name}"' for name in wanted),
    ]
    instruction = f"Pack the .csv files in {folder}, and no others, into {archive}, with their paths."
    return checked(instruction, files, f"tar -czf {archive} {folder}/*.csv", {archive: " &&\n".join(checks)})


def fix_script(random: Random) -> TerminalTask:
    name = f"{words(random, 1)[0]}.sh"
    good = '#!/bin/bash\ntotal=0\nfor n in "$@"; do\n    total=$((total + n))\ndone\necho "$total"\n'
    right, wrong = random.choice(
        [("total=0", "total=1"), ("total + n", "total - n"), ('"$@"', '"$1"'), ("done\n", "end\n"), ("$total", "$n")]
    )
    cases = [[random.randint(1, 999) for _ in range(count)] for count in (2, 3, 5, 1, 11)]
    cases.append([7, -9, 7, 0])
    checks = (f"""[[ "$(bash {name} {" ".join(map(str, case))})" == {sum(case)} ]]""" for case in cases)
    instruction = f"{name} should print the sum of its arguments, but does not. Fix it."
    files = {name: good.replace(right, wrong)}
    return checked(instruction, files, f"cat > {name} <<'END'\n{good}END", {name: " &&\n".join(checks)})


def repair_build(random: Random) -> TerminalTask:
    source, output, setting, *parts = words(random, 6)
    pieces = notes(random, (f"{source}/{part}.txt" for part in sorted(parts)))
    script = f"""#!/bin/bash
[ -f build.conf ] || {{ echo 'build.conf is missing: start from build.conf.example' >&2; exit 1; }}
. ./build.conf
[ -d "${setting}_dir" ] || {{ echo "{setting}_dir in build.conf must name the folder of .txt files" >&2; exit 1; }}
cat "${setting}_dir"/*.txt > {output}/all.txt && echo built
"""
    files = pieces | {"build.sh": script, "build.conf.example": lines([f"{setting}_dir=CHANGE_ME"])}
    result, text = f"{output}/all.txt", "".join(pieces.values())
    # build.conf is the agent's code, and could write the result itself. So the build must follow a new piece too.
    piece, extra = f"{source}/zzz.txt", random.getrandbits(64)
    again = f"echo {extra} > {piece} && bash build.sh && rm {piece} && {holds(result, f'{text}{extra}')}"
    changes = {result: f"{holds('build.sh', script)} && {holds(result, text)}", "build.conf": again}
    solution = f"echo {setting}_dir={source} > build.conf && mkdir {output} && ./build.sh"
    instruction = "Get ./build.sh to succeed without changing it, and run it."
    return checked(instruction, files, solution, changes, also=["build.conf.example"])


def _named(name: str, draw: Callable[[Random], TerminalTask], random: Random) -> TerminalTask:
    task = replace(draw(random), template=name, verifier_seconds=30)
    return replace(task, name=f"{name}-{task.fingerprint()[:6]}")


def _in_english(draw: Callable[[Voice], TerminalTask], random: Random) -> TerminalTask:
    return draw(Voice(random))


_GROUPS = {
    # Tasks that take one short command, for the smallest models.
    "easy": (create_file, make_folder, delete_file, copy_file, rename_file, write_word, append_line, make_executable),
    # Tasks that take a pipeline, over data that has to be looked at.
    "text": (count_matches, sort_unique, last_lines, sum_column, most_frequent, find_text, change_setting),
    # Tasks that take several steps: look, act, and check.
    "project": (sort_into_folders, clean_up, follow_clues, pack_archive, fix_script, repair_build),
}
TEMPLATES: dict[str, Callable[[Random], TerminalTask]] = {
    (name := f"{group}/{draw.__name__.replace('_', '-')}"): partial(_named, name, draw)
    for group, draws in _GROUPS.items()
    for draw in draws
} | {name: partial(_named, name, partial(_in_english, draw)) for name, draw in (EXPLORATIONS | LOOKUPS).items()}
