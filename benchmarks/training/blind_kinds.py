"""Ten kinds of everyday shell task, in each of which a command's output decides the next command."""

from collections.abc import Callable, Mapping
from random import Random

from agentlint.gym_env.terminal.building import checked, lines, notes, words, written
from agentlint.gym_env.terminal.definition import IN_TURNS, TerminalTask


def _task(
    instruction: str, files: Mapping[str, str], commands: list[str], final: Mapping[str, str | None]
) -> TerminalTask:
    return checked(instruction, files, IN_TURNS + lines(commands), written(final))


def clear_stale_lock(random: Random) -> TerminalTask:
    job, *names = words(random, 5)
    script, lock = f"export_{job}.sh", f"locks/{names[0]}.lock"
    report = f"{random.randint(20, 900)} rows exported"
    files = {f"locks/{name}.lock": f"{random.randint(1000, 9999)}\n" for name in names}
    files[script] = lines(
        [
            "#!/bin/sh",
            f"if [ -e {lock} ]; then echo 'cannot start: {lock} is left from an earlier run' >&2; exit 1; fi",
            f"echo '{report}' | tee {job}.out",
        ]
    )
    wordings = [
        f"./{script} won't start because of a stale lock. Remove just that lock and run it again.",
        f"Please run ./{script}. If it complains about a lock file, delete that one, not the others, and retry.",
        f"A crash left a lock behind that blocks ./{script}. Get the export to run; the other locks are in use.",
    ]
    commands = [f"./{script}", f"rm {lock}", f"./{script}"]
    return _task(random.choice(wordings), files, commands, {lock: None, f"{job}.out": report})


def bump_version(random: Random) -> TerminalTask:
    project = words(random, 1)[0]
    path = f"{project}/VERSION"
    major, minor, patch = random.randint(0, 6), random.randint(1, 19), random.randint(1, 12)
    part, version = random.choice([("patch", f"{major}.{minor}.{patch + 1}"), ("minor", f"{major}.{minor + 1}.0")])
    files = {path: f"{major}.{minor}.{patch}\n", f"{project}/README.md": f"# {project}\n"}
    wordings = [
        f"Bump {path} to the next {part} release, following semver.",
        f"We're cutting a {part} release of {project}. Update the semver number in {path}.",
        f"Can you do a semver {part} bump in {path}?",
    ]
    return _task(random.choice(wordings), files, [f"cat {path}", f"echo {version} > {path}"], {path: version})


def delete_duplicate(random: Random) -> TerminalTask:
    folder, original, *names = words(random, random.randint(5, 8))
    paths = [f"{folder}/{name}.txt" for name in names]
    files = {
        path: lines([*words(random, 3), number])
        for path, number in zip(paths, random.sample(range(100, 1000), len(paths)), strict=True)
    }
    copy, kept = random.choice(paths), f"{original}.txt"
    files[kept] = files[copy]
    wordings = [
        f"One file in {folder}/ is an exact copy of {kept}. Delete the copy.",
        f"I saved {kept} a second time in {folder}/ under another name. Find that duplicate and remove it.",
        f"Which file in {folder}/ has the same contents as {kept}? Get rid of it, and keep {kept}.",
    ]
    return _task(random.choice(wordings), files, [f"md5sum {kept} {folder}/*", f"rm {copy}"], {copy: None})


def file_next_invoice(random: Random) -> TerminalTask:
    client, prefix = words(random, 2)
    first, count = random.randint(3, 400), random.randint(3, 7)
    files = {
        f"invoices/{prefix}-{number:04}.txt": f"total: {random.randint(10, 999)}\n"
        for number in range(first, first + count)
    }
    draft, target = f"draft_{client}.txt", f"invoices/{prefix}-{first + count:04}.txt"
    files[draft] = lines([f"client: {client}", f"total: {random.randint(10, 999)}"])
    wordings = [
        f"Move {draft} into invoices/ under the next number, named like the others there.",
        f"{draft} is final now. Move it to invoices/ and rename it so that it continues the sequence.",
    ]
    commands = ["ls invoices", f"mv {draft} {target}"]
    return _task(random.choice(wordings), files, commands, {draft: None, target: files[draft]})


def restore_good_backup(random: Random) -> TerminalTask:
    name, *tags = words(random, 7)
    month, days = random.randint(1, 12), sorted(random.sample(range(1, 29), len(tags)))
    good = random.randint(1, len(tags) - 2)
    states = [*(random.choice(["ok", "failed"]) for _ in range(good - 1)), "ok", "ok"]
    states += ["failed"] * (len(tags) - len(states))
    files = {f"backups/{tag}.bak": lines([f"id,{tag}", f"{random.randint(1, 99)},{name}"]) for tag in tags}
    files["backups/history.log"] = lines(
        f"2025-{month:02}-{day:02} {tag}.bak {state}" for day, tag, state in zip(days, tags, states, strict=True)
    )
    target, backup = f"{name}.csv", f"backups/{tags[good]}.bak"
    files[target] = "???\n"
    wordings = [
        f"{target} is corrupted. Copy the latest successful backup over it; see backups/history.log.",
        f"Restore {target} from the newest backup that backups/history.log marks ok. Keep all the backups.",
        f"I wrecked {target}. Check backups/history.log for the last backup that worked and copy it back.",
    ]
    commands = ["cat backups/history.log", f"cp {backup} {target}"]
    return _task(random.choice(wordings), files, commands, {target: files[backup]})


def take_free_port(random: Random) -> TerminalTask:
    new, *services = words(random, random.randint(5, 8))
    start = random.choice([3000, 5000, 8000, 9000]) + 10 * random.randint(0, 20)
    ports = list(range(start, start + len(services) + 1))
    free = ports.pop(random.randint(1, len(services) - 1))
    random.shuffle(ports)
    files = {f"services/{name}.env": f"PORT={port}\n" for name, port in zip(services, ports, strict=True)}
    target = f"services/{new}.env"
    wordings = [
        f"Create {target} like the other files there, with the lowest port from {start} up that none of them uses.",
        f"Add {target} with the one line PORT=<n>: the first port, counting from {start}, not taken in services/.",
    ]
    commands = ["grep PORT services/*.env", f"echo PORT={free} > {target}"]
    return _task(random.choice(wordings), files, commands, {target: f"PORT={free}"})


def fix_misspelled_setting(random: Random) -> TerminalTask:
    config = f"{words(random, 1)[0]}.conf"
    keys = random.sample(["timeout", "retries", "workers", "interval", "backlog", "threads", "max_size"], 4)
    key = random.choice(keys)
    gap = random.randint(1, len(key) - 2)
    typo = key[:gap] + key[gap + 1 :]
    right = lines(f"{name}={random.randint(2, 90)}" for name in keys)
    script = [
        "#!/bin/sh",
        "while IFS='=' read -r key _; do",
        f'  case "$key" in {"|".join(sorted(keys))}) ;; *)',
        f"    echo \"unknown setting '$key'; expected one of: {', '.join(sorted(keys))}\"; exit 1 ;;",
        "  esac",
        f"done < {config}",
        "echo 'config ok'",
    ]
    files = {config: right.replace(f"{key}=", f"{typo}="), "validate.sh": lines(script)}
    wordings = [
        f"./validate.sh rejects {config}. Fix the misspelled setting name and keep its value.",
        f"There's a typo in one of the keys in {config}. Run ./validate.sh to see which, and correct it in place.",
        f"I mistyped an option name in {config} and now ./validate.sh fails. Can you fix the spelling?",
    ]
    commands = ["./validate.sh", f"sed -i 's/^{typo}=/{key}=/' {config}", "./validate.sh"]
    return _task(random.choice(wordings), files, commands, {config: right})


def rename_after_title(random: Random) -> TerminalTask:
    folder, first, second, *others = words(random, 5)
    source, target = f"{folder}/untitled{random.randint(1, 40)}.md", f"{folder}/{first}-{second}.md"
    files = notes(random, (f"{folder}/{name}.md" for name in others))
    files[source] = lines([f"# {first.title()} {second.title()}", "", *words(random, 3)])
    wordings = [
        f"Rename {source} after its heading: lower case, hyphens for spaces, same folder and extension.",
        f"{source} needs a proper name. Use its title in lower-case-with-hyphens plus .md, and keep it in {folder}/.",
    ]
    commands = [f"head -n 1 {source}", f"mv {source} {target}"]
    return _task(random.choice(wordings), files, commands, {source: None, target: files[source]})


def assign_to_quietest_team(random: Random) -> TerminalTask:
    board, *teams = words(random, random.randint(4, 6))
    loads = sorted(random.sample(range(1, 9), len(teams)))
    owners = [team for team, load in zip(teams, loads, strict=True) for _ in range(load)]
    random.shuffle(owners)
    path, first = f"{board}_tickets.csv", random.randint(100, 800)
    files = {path: lines(f"T{number},{team}" for number, team in enumerate(owners, first))}
    ticket = f"T{first + len(owners)}"
    wordings = [
        f"{path} has ticket,team rows. Append {ticket} and give it to the team with the fewest tickets.",
        f"Which team has the least work in {path} (ticket,team)? Add a row at the end that assigns it {ticket}.",
    ]
    commands = [f"cut -d, -f2 {path} | sort | uniq -c", f"echo {ticket},{teams[0]} >> {path}"]
    return _task(random.choice(wordings), files, commands, {path: f"{files[path]}{ticket},{teams[0]}"})


def resend_missing_file(random: Random) -> TerminalTask:
    source, mirror, *names = words(random, random.randint(6, 9))
    texts = notes(random, (f"{name}.txt" for name in names))
    missing = random.choice(list(texts))
    files = {f"{source}/{name}": text for name, text in texts.items()}
    files |= {f"{mirror}/{name}": f"{text}reviewed\n" for name, text in texts.items() if name != missing}
    wordings = [
        f"One file from {source}/ never made it to {mirror}/. Copy it over without touching the ones already there.",
        f"{mirror}/ is a file short compared with {source}/. Copy only the missing one; the rest have my edits.",
        f"Find the file that's in {source}/ but not in {mirror}/ and copy just that one across.",
    ]
    commands = [f"diff <(ls {source}) <(ls {mirror})", f"cp {source}/{missing} {mirror}/"]
    return _task(random.choice(wordings), files, commands, {f"{mirror}/{missing}": texts[missing]})


KINDS: dict[str, Callable[[Random], TerminalTask]] = {
    kind.__name__: kind
    for kind in (
        clear_stale_lock,
        bump_version,
        delete_duplicate,
        file_next_invoice,
        restore_good_backup,
        take_free_port,
        fix_misspelled_setting,
        rename_after_title,
        assign_to_quietest_team,
        resend_missing_file,
    )
}
