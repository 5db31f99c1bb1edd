"""Tasks that take several steps: look, act, and check."""

from random import Random

from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.templates.parts import absent, holds, lines, notes, verifier, words


def sort_into_folders(random: Random) -> TerminalTask:
    kinds = random.sample(["txt", "csv", "md", "log", "json"], 3)
    files = notes(random, (f"inbox/{word}.{kinds[n % 3]}" for n, word in enumerate(words(random, 8))))
    moved = {f"{name.rpartition('.')[2]}/{name.removeprefix('inbox/')}": text for name, text in files.items()}
    instruction = "Move each file in inbox into a folder beside inbox that is named after its extension. Remove inbox."
    solution = 'for f in inbox/*; do mkdir -p "${f##*.}"; mv "$f" "${f##*.}/"; done; rmdir inbox'
    return TerminalTask(instruction, files, verifier(absent("inbox"), kept=moved), solution)


def clean_up(random: Random) -> TerminalTask:
    safe, other, *stems = words(random, 8)
    doomed = [f"{stems[0]}.tmp", f"{other}/{stems[1]} {stems[2]}.tmp", f"{other}/old/{stems[3]}.tmp"]
    kept = notes(random, [f"{safe}/{stems[4]}.tmp", f"{other}/{stems[5]}.txt", f"{other}/tmp.md"])
    instruction = f"Delete every .tmp file at any depth, except those under {safe}."
    solution = f"find . -name '*.tmp' ! -path './{safe}/*' -delete"
    return TerminalTask(instruction, kept | notes(random, doomed), verifier(*map(absent, doomed), kept=kept), solution)


def follow_clues(random: Random) -> TerminalTask:
    password, *stems = words(random, 9)
    trail = ["start.txt", *(f"rooms/{stem}.txt" for stem in stems[: random.randint(2, 4)])]
    files = {f"rooms/{stem}.txt": f"password: {words(random, 1)[0]}{random.randint(10, 99)}\n" for stem in stems}
    files |= {here: f"next: {trail[n + 1]}\n" for n, here in enumerate(trail[:-1])}
    password += str(random.randint(10, 99))
    files[trail[-1]] = f"password: {password}\n"
    instruction = "Follow the trail that begins in start.txt, and write the password at its end to answer.txt."
    solution = 'v=start.txt; while read -r k v < "$v" && [ "$k" = next: ]; do :; done; echo "$v" > answer.txt'
    return TerminalTask(instruction, files, verifier(holds("answer.txt", password), kept=files), solution)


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
    return TerminalTask(instruction, files, verifier(*checks, kept=files), f"tar -czf {archive} {folder}/*.csv")


def fix_script(random: Random) -> TerminalTask:
    name = f"{words(random, 1)[0]}.sh"
    good = '#!/bin/bash\ntotal=0\nfor n in "$@"; do\n    total=$((total + n))\ndone\necho "$total"\n'
    right, wrong = random.choice(
        [("total=0", "total=1"), ("total + n", "total - n"), ('"$@"', '"$1"'), ("done\n", "end\n"), ("$total", "$n")]
    )
    cases = [[random.randint(1, 999) for _ in range(count)] for count in (2, 3, 5)]
    checks = (f"""[[ "$(bash {name} {" ".join(map(str, case))})" == {sum(case)} ]]""" for case in cases)
    instruction = f"{name} should print the sum of its arguments, but does not. Fix it."
    files = {name: good.replace(right, wrong)}
    return TerminalTask(instruction, files, verifier(*checks, kept={}), f"cat > {name} <<'END'\n{good}END")


def repair_build(random: Random) -> TerminalTask:
    source, output, setting, *parts = words(random, 6)
    pieces = notes(random, (f"{source}/{part}.txt" for part in sorted(parts)))
    script = f"""#!/bin/bash
[ -f build.conf ] || {{ echo 'build.conf is missing: start from build.conf.example' >&2; exit 1; }}
. ./build.conf
[ -d "${setting}_dir" ] || {{ echo "{setting}_dir in build.conf must name the folder of .txt files" >&2; exit 1; }}
cat "${setting}_dir"/*.txt > {output}/all.txt && echo built
"""
    kept = pieces | {"build.sh": script}
    files = kept | {"build.conf.example": lines([f"{setting}_dir=CHANGE_ME"])}
    built = holds(f"{output}/all.txt", "".join(pieces.values()))
    check = verifier(holds("build.sh", script), built, f"rm {output}/all.txt", "bash build.sh", built, kept=kept)
    solution = f"echo {setting}_dir={source} > build.conf && mkdir {output} && ./build.sh"
    return TerminalTask("Get ./build.sh to succeed without changing it, and run it.", files, check, solution)


ALL = (sort_into_folders, clean_up, follow_clues, pack_archive, fix_script, repair_build)
