"""Tasks that take a pipeline, over data that has to be looked at."""

from collections import Counter
from random import Random

from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.templates.parts import holds, lines, notes, verifier, words


def _answer(question: str, files: dict[str, str], expected: object, pipeline: str) -> TerminalTask:
    check = verifier(holds("answer.txt", expected), kept=files)
    return TerminalTask(f"Write {question} to answer.txt.", files, check, f"{pipeline} > answer.txt")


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
    return TerminalTask(f"In {name}, set {key} to {value}.", {name: before}, holds(name, after), solution)


ALL = (count_matches, sort_unique, last_lines, sum_column, most_frequent, find_text, change_setting)
