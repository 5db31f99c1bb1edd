"""The `explore/*` tasks: what to type next stands only in the last command's output.

Their solutions take one command a turn, and use no name or value before the instruction or an output has shown it.
"""

from collections.abc import Callable, Mapping
from random import Random

from agentlint.gym_env.terminal.building import checked, lines, notes, words, written
from agentlint.gym_env.terminal.definition import IN_TURNS, TerminalTask
from agentlint.gym_env.wording import Voice


def _task(instruction: str, files: Mapping[str, str], results: Mapping[str, object], *turns: str) -> TerminalTask:
    return checked(instruction, files, IN_TURNS + lines(turns), written(results))


def _settings(values: Mapping[str, object]) -> str:
    return lines(f"{key}={value}" for key, value in sorted(values.items()))


def _setting(name: str, key: str, value: object) -> str:
    return f"sed -i 's/^{key}=.*/{key}={value}/' {name}"


def _codes(random: Random, count: int) -> list[int]:
    return random.sample(range(1000, 10000), count)


def _answering(voice: Voice, question: str) -> str:
    return voice.say(
        "{q} Put just that in answer.txt.|{q} Save the answer in answer.txt.|"
        "{q} Write it, and nothing else, to answer.txt.",
        "{q} 답만 answer.txt에 적어 주세요.|{q} 다른 내용 없이 답만 answer.txt에 저장해 줘.",
        q=question,
    )


def apply_note(voice: Voice) -> TerminalTask:
    random = voice.random
    service, *others = words(random, 5)
    port, old, *ports = _codes(random, 6)
    ways = ("{0} is moving from port {1} to {2}.", "Use {2} for {0}; {1} is taken.", "{0}: not {1} any more, but {2}.")
    told = zip([service, *others], [port, *ports], words(random, 5), strict=True)
    files = {f"notes/{stem}.md": lines([random.choice(ways).format(who, old, new)]) for who, new, stem in told}
    key, name = random.choice(["port", "listen", "bind_port", "http_port"]), f"{service}.conf"
    settings = {key: old, "workers": random.randint(2, 9), "timeout": random.randint(10, 90)}
    instruction = voice.say(
        "Someone left a note in notes about a new port for {s}. Bring {f} up to date.|"
        "{f} still has the old port. The new one for {s} is somewhere in notes; switch it over.",
        "{s}의 새 포트가 notes 폴더 어딘가에 적혀 있어요. {f}에 반영해 주세요.|"
        "{f}의 포트가 아직 예전 값이야. notes에서 {s}의 새 포트를 찾아서 바꿔 줘.",
        s=service,
        f=name,
    )
    turns = f"grep -r {service} notes", f"cat {name}", _setting(name, key, port)
    return _task(instruction, files | {name: _settings(settings)}, {name: _settings(settings | {key: port})}, *turns)


def join_tables(voice: Voice) -> TerminalTask:
    random = voice.random
    names = words(random, 15)
    services, teams, people = names[:5], names[5:10], names[10:]
    gap = random.choice([",", ": ", " -> "])
    files = {
        "owners.txt": lines(sorted(f"{service}{gap}{team}" for service, team in zip(services, teams, strict=True))),
        "rota.txt": lines(sorted(f"{who} is on call for {team}" for team, who in zip(teams, people, strict=True))),
    }
    question = voice.say(
        "{s} is down. Going by owners.txt and rota.txt, who is on call for the team that owns it?|"
        "Find the team of {s} in owners.txt. Who is on call for it in rota.txt?|"
        "Whom should I page about {s}? owners.txt has each service's team, and rota.txt who is on call.",
        "{s} 서비스에 장애가 났어요. owners.txt와 rota.txt를 보면 담당 팀의 당번은 누구인가요?",
        s=services[0],
    )
    turns = f"grep {services[0]} owners.txt", f"grep {teams[0]} rota.txt", f"echo {people[0]} > answer.txt"
    return _task(_answering(voice, question), files, {"answer.txt": people[0]}, *turns)


def obey_error(voice: Voice) -> TerminalTask:
    random = voice.random
    tool, key, value, wrong, other = words(random, 5)
    script, settings = f"{tool}.sh", {key: wrong, other: random.randint(1, 99)}
    complaint = random.choice(
        [f"error: {key} must be {value}, not ${key}", f"cannot start with {key}=${key}; expected {value}"]
    )
    code = f'#!/bin/bash\n. ./site.conf\n[ "${key}" = {value} ] || {{ echo "{complaint}"; exit 1; }}\necho started\n'
    instruction = voice.say(
        "./{s} refuses to start. See what it says, and correct site.conf.|"
        "Something in site.conf stops ./{s} from running. Fix that setting and leave the script alone.",
        "./{s} 실행이 안 돼요. 오류 메시지를 보고 site.conf 설정을 고쳐 주세요.",
        s=script,
    )
    files, turns = (
        {script: code, "site.conf": _settings(settings), **notes(random, ["todo.txt"])},
        ("cat site.conf", _setting("site.conf", key, value)),
    )
    results = {"site.conf": _settings(settings | {key: value})}
    return _task(instruction, files, results, f"./{script}", *turns, f"./{script}")


def read_help(voice: Voice) -> TerminalTask:
    random = voice.random
    tool, *flags = words(random, 4)
    kinds = random.sample(["open", "closed", "overdue"], 3)
    rows = [f"{code} {kinds[index % 3]}" for index, code in enumerate(_codes(random, 12))]
    options = sorted(zip(flags, kinds, strict=True))
    usage = "".join(f'echo "  --{flag}  list the {kind} tickets"; ' for flag, kind in options)
    cases = "".join(f"--{flag}) grep ' {kind}$' tickets.db | sed 's/^/T-/; s/ .*//' ;;\n" for flag, kind in options)
    code = f'#!/bin/bash\ncase "$1" in\n{cases}*) echo "usage: {tool}.sh OPTION"; {usage};;\nesac\n'
    instruction = voice.say(
        "I forget which option makes ./{t}.sh list the {k} tickets. Save that list as list.txt.|"
        "Check the help of ./{t}.sh, and send its list of {k} tickets to list.txt.|"
        "Use ./{t}.sh to write the {k} tickets to list.txt, just as it prints them.",
        "./{t}.sh에서 {k} 티켓을 뽑는 옵션이 기억나지 않아요. 그 출력을 list.txt에 저장해 주세요.",
        t=tool,
        k=kinds[0],
    )
    listed = lines(f"T-{row.split()[0]}" for row in rows[::3])
    turns = f"./{tool}.sh --help", f"./{tool}.sh --{flags[0]} > list.txt"
    return _task(instruction, {f"{tool}.sh": code, "tickets.db": lines(rows)}, {"list.txt": listed}, *turns)


def free_space(voice: Voice) -> TerminalTask:
    random = voice.random
    folder, *stems = words(random, 7)
    sizes = sorted(random.sample(range(5, 90), 6), reverse=True)
    files = {f"{folder}/{stem}.dat": "0123456789\n" * size for stem, size in zip(stems, sizes, strict=True)}
    largest, kept = (f"{folder}/{stem}.dat" for stem in stems[:2])
    if random.random() < 0.5:
        largest, kept = kept, largest
    warning = random.choice(["Never delete {}.", "{} is still in use.", "Billing needs {}, so leave it."])
    files["README"] = lines([warning.format(kept)])
    instruction = voice.say(
        "The disk is nearly full. Delete the biggest file in {f} that the README does not tell you to keep.|"
        "Read the README, and then remove the largest file in {f} that it does not protect.|"
        "Make some room in {f}: remove one file, the largest that may go according to the README.",
        "디스크가 거의 찼어요. {f} 폴더에서 README가 남기라고 한 것을 빼고 가장 큰 파일 하나를 지워 주세요.",
        f=folder,
    )
    return _task(instruction, files, {largest: None}, "cat README", f"wc -c {folder}/*", f"rm {largest}")


def compare_versions(voice: Voice) -> TerminalTask:
    random = voice.random
    stem, lowered, raised, *keys = words(random, 9)
    before = {key: random.randint(40, 99) for key in (lowered, raised, *keys)}
    now = before | {lowered: random.randint(1, 39), raised: random.randint(100, 200)}
    name, mended = f"{stem}.conf", now | {lowered: before[lowered]}
    instruction = voice.say(
        "Since {f}.bak was saved, one limit in {f} was lowered by mistake. Put it back, and keep the other change.|"
        "One value is lower in {f} than in {f}.bak. Restore just that one.|"
        "Compare {f} with {f}.bak, and undo only the change that made a value smaller.",
        "{f}.bak 백업 이후 {f}에서 값 하나가 실수로 낮아졌어요. 그 값만 되돌리고 다른 변경은 그대로 두세요.",
        f=name,
    )
    files = {name: _settings(now), f"{name}.bak": _settings(before)}
    turns = f"diff {name}.bak {name}", _setting(name, lowered, before[lowered])
    return _task(instruction, files, {name: _settings(mended)}, *turns)


def turn_pages(voice: Voice) -> TerminalTask:
    random = voice.random
    cursors, items, codes = ["", *words(random, 3)], words(random, 12), _codes(random, 12)
    cases = ""
    for page, cursor in enumerate(cursors):
        shown = [f"{items[index]} {codes[index]}" for index in range(3 * page, 3 * page + 3)]
        more = f"more: ./orders.sh {cursors[page + 1]}" if page < 3 else "end"
        cases += f"'{cursor}') printf '%s\\n' {' '.join(map(repr, [*shown, more]))} ;;\n"
    wanted = random.randrange(3, 12)
    question = voice.say(
        "./orders.sh prints the orders a page at a time. What is the number of the {i} order?|"
        "Page through ./orders.sh until you see {i}. What is its number?|"
        "Which number does ./orders.sh give for {i}? It may not be on the first page.",
        "./orders.sh 명령은 주문을 한 페이지씩 보여 줘요. {i} 주문의 번호는 몇 번인가요?",
        i=items[wanted],
    )
    turns = [f"./orders.sh {cursor}".strip() for cursor in cursors[: wanted // 3 + 1]]
    files, code = {"orders.sh": f'#!/bin/bash\ncase "$1" in\n{cases}esac\n'}, codes[wanted]
    files |= notes(random, ["todo.txt"])
    return _task(_answering(voice, question), files, {"answer.txt": code}, *turns, f"echo {code} > answer.txt")


def isolate_failure(voice: Voice) -> TerminalTask:
    random = voice.random
    folder, aside, *stems = words(random, 8)
    files = {f"{folder}/{stem}.csv": lines(f"{word},{len(word)}" for word in words(random, 4)) for stem in stems}
    broken = f"{folder}/{stems[0]}.csv"
    files[broken] += lines([random.choice(["total", "a,b,c", "sum,none"])])
    files["load.sh"] = (
        f'#!/bin/bash\nfor f in {folder}/*.csv; do\n    grep -qvE "^[a-z]+,[0-9]+$" "$f" && '
        '{ echo "cannot parse $f"; exit 1; }\ndone\necho loaded\n'
    )
    instruction = voice.say(
        "./load.sh chokes on one file. Move that one, as it is, into a new folder {a} beside the script.|"
        "Find out which file makes ./load.sh fail, and move it unchanged to a new top-level folder called {a}.",
        "./load.sh 실행이 파일 하나 때문에 실패해요. 스크립트 옆에 {a} 폴더를 만들고 그 파일을 그대로 옮겨 주세요.",
        a=aside,
    )
    results = {broken: None, f"{aside}/{stems[0]}.csv": files[broken]}
    return _task(instruction, files, results, "./load.sh", f"mkdir {aside} && mv {broken} {aside}/", "./load.sh")


def trace_request(voice: Voice) -> TerminalTask:
    random = voice.random
    *users, banned = words(random, 15)
    ids, failure = _codes(random, 14), random.choice(["overflow", "timeout", "deadlock"])
    events = [failure, *random.choices(["ok", "ok", "retry", "slow"], k=13)]
    way = random.choice(["req={} user={}", "{1} sent request {0}", "[{}] from {}"])
    files = {
        "app.log": lines(sorted(f"request {code}: {event}" for code, event in zip(ids, events, strict=True))),
        "gateway.log": lines(sorted(way.format(code, user) for code, user in zip(ids, users, strict=True))),
        "blocked.txt": lines([banned]),
    }
    instruction = voice.say(
        "One request caused the {e} in app.log. Find its sender in gateway.log, and append them to blocked.txt.|"
        "Look up the {e} in app.log, then that request in gateway.log, and add its user to blocked.txt.|"
        "Who sent the request behind the {e} in app.log? gateway.log knows. Append the name to blocked.txt.",
        "app.log에서 {e} 오류를 낸 요청을 찾고, gateway.log에서 보낸 사람을 확인해 blocked.txt 끝에 추가해 주세요.",
        e=failure,
    )
    turns = f"grep {failure} app.log", f"grep {ids[0]} gateway.log", f"echo {users[0]} >> blocked.txt"
    return _task(instruction, files, {"blocked.txt": lines([banned, users[0]])}, *turns)


def undo_renames(voice: Voice) -> TerminalTask:
    random = voice.random
    names = [f"{word}.txt" for word in words(random, 9)]
    way = random.choice(["renamed {} to {}", "{1} (was {0})", "{} -> {}"])
    history = [way.format(names[index], names[index + 3]) for index in random.sample(range(3), 3)]
    history += [way.format(names[index], names[index + 3]) for index in random.sample(range(3, 6), 3)]
    files, (first, middle, last) = notes(random, names[6:]) | {"moves.log": lines(history)}, names[::3]
    instruction = voice.say(
        "I cannot find {f}. A script has been renaming things, and logs to moves.log. Give the file its name back.|"
        "{f} was renamed, perhaps more than once; see moves.log. Restore its original name.",
        "{f} 파일이 안 보여요. 스크립트가 이름을 바꾼 기록이 moves.log에 있으니 원래 이름으로 되돌려 주세요.",
        f=first,
    )
    turns = f"grep {first} moves.log", f"grep {middle} moves.log", f"mv {last} {first}"
    return _task(instruction, files, {last: None, first: files[last]}, *turns)


def total_unknown_table(voice: Voice) -> TerminalTask:
    random = voice.random
    stem, *shops = words(random, 4)
    columns, gap = random.sample(["shop", "sold", "returned", "stock"], 4), random.choice(",;:")
    rows = [{name: random.randint(1, 300) for name in columns} for _ in range(30)]
    table = [[shops[n % 3] if name == "shop" else str(row[name]) for name in columns] for n, row in enumerate(rows)]
    name, wanted = f"{stem}.txt", random.choice(["sold", "returned"])
    question = voice.say(
        "How many items has the {s} shop {w} in all, going by {f}?|What does {w} add up to for the {s} shop in {f}?",
        "{f}에서 {s} 매장의 {w} 합계는 얼마인가요?",
        s=shops[0],
        w=wanted,
        f=name,
    )
    shop, amount = columns.index("shop") + 1, columns.index(wanted) + 1
    adding = f"""awk -F'{gap}' '${shop} == "{shops[0]}" {{ n += ${amount} }} END {{ print n }}' {name} > answer.txt"""
    files, total = {name: lines(map(gap.join, [columns, *table]))}, sum(row[wanted] for row in rows[::3])
    return _task(_answering(voice, question), files, {"answer.txt": total}, f"head -n 3 {name}", adding)


def follow_runbook(voice: Voice) -> TerminalTask:
    random = voice.random
    stale, spare, flag = words(random, 3)
    codes, files = _codes(random, 3), notes(random, [f"{stale}.lock", f"{spare}.ini", "active.ini"])
    cures: list[tuple[str, str, Mapping[str, object]]] = [
        (f"delete {stale}.lock", f"rm {stale}.lock", {f"{stale}.lock": None}),
        (f"copy {spare}.ini over active.ini", f"cp {spare}.ini active.ini", {"active.ini": files[f"{spare}.ini"]}),
        (f"create the empty file {flag}.flag", f"touch {flag}.flag", {f"{flag}.flag": ""}),
    ]
    random.shuffle(cures)
    files["RUNBOOK"] = lines(sorted(f"E{code}: {cure[0]}" for code, cure in zip(codes, cures, strict=True)))
    files["status.sh"] = f"#!/bin/bash\necho 'unhealthy: E{codes[0]}'\n"
    instruction = voice.say(
        "The service is unwell. Run ./status.sh, and do what the RUNBOOK says for that code, and no more.|"
        "./status.sh prints an error code. Carry out the step that the RUNBOOK lists for it.|"
        "Look up the code that ./status.sh reports in the RUNBOOK, and apply only that remedy.",
        "서비스 상태가 이상해요. ./status.sh 결과의 코드를 RUNBOOK에서 찾아 그 조치만 해 주세요.",
    )
    return _task(instruction, files, cures[0][2], "./status.sh", f"grep E{codes[0]} RUNBOOK", cures[0][1])


EXPLORATIONS: dict[str, Callable[[Voice], TerminalTask]] = {
    f"explore/{draw.__name__.replace('_', '-')}": draw
    for draw in (
        *(apply_note, join_tables, obey_error, read_help, free_space, compare_versions, turn_pages),
        *(isolate_failure, trace_request, undo_renames, total_unknown_table, follow_runbook),
    )
}
