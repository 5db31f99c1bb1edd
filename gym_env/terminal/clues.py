"""Ways in which a name can be out of sight in a workspace, each with the commands that bring it to light."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from agentlint.gym_env.terminal.building import WORDS, lines, notes
from agentlint.gym_env.wording import Voice

PEOPLE = "ada ben chen dana eli farah gus hana ivan jun kofi lena mia noor omar pia raj sam tess uma wei zoe".split()
_STEMS = "index status report summary inbox items data list state records info todo memo plan history audit".split()
_ENDINGS = "txt txt log csv md dat tmp json cfg bak pdf out".split()


class Names:
    """Draws the names of one task. No word comes twice, so a search for one finds only what it should."""

    def __init__(self, voice: Voice) -> None:
        self.voice, self.random = voice, voice.random
        self._words, self._people, self._stems = (
            self.random.sample(pool, len(pool)) for pool in (WORDS, PEOPLE, _STEMS)
        )
        self._numbers = self.random.sample(range(100, 10000), 20)

    def word(self) -> str:
        return self._words.pop()

    def person(self) -> str:
        return self._people.pop()

    def number(self) -> str:
        return str(self._numbers.pop())

    def code(self) -> str:
        return self.one("{w}|{w}|{w}-{n}|{w}{n}|{w}_{n}", w=self.word(), n=self.random.randint(1, 99))

    def file(self, endings: Sequence[str] = _ENDINGS) -> str:
        return f"{self.code()}.{self.random.choice(endings)}"

    def source(self, endings: str = "txt md log") -> str:
        """A file that an instruction points to."""
        stem = self.random.choice([self._stems, self._words]).pop()
        return f"{stem}.{self.random.choice(endings.split())}"

    def several(self, draw: Callable[[], str]) -> list[str]:
        """The right one comes first."""
        return [draw() for _ in range(self.random.randint(3, 4))]

    def one(self, forms: str, **values: object) -> str:
        """One of the forms that `|` divides, filled in."""
        return self.random.choice(forms.split("|")).format(**values)

    def table(self, forms: str, keys: Iterable[object], values: Iterable[object]) -> list[str]:
        """Shuffled lines that all have the same one of the forms."""
        form = self.random.choice(forms.split("|"))
        return shuffled(self.random, [form.format(k=key, v=value) for key, value in zip(keys, values, strict=False)])

    def clue(
        self, wordings: str, found: Sequence[str], files: Mapping[str, str], *turns: str, **values: object
    ) -> "Clue":
        """A wording is a phrase for what is sought, after any sentences that it needs and `//`."""
        setting, _, phrase = self.voice.pick(wordings).format(**values).rpartition("//")
        return Clue(setting.strip(), phrase.strip(), found[0], files, turns)

    def file_clue(
        self, wordings: str, found: Sequence[str], files: Mapping[str, str], *turns: str, **values: object
    ) -> "Clue":
        """The same, where each of `found` is a file."""
        clue = self.clue(wordings, found, {**notes(self.random, found), **files}, *turns, **values)
        return replace(clue, is_file=True)


@dataclass(frozen=True)
class Clue:
    """Something that has to be found out, and how."""

    setting: str  # sentences that open the instruction
    phrase: str  # what the instruction calls it
    answer: str
    files: Mapping[str, str]
    turns: Sequence[str]
    is_file: bool = False


def shuffled(random: Random, items: Sequence[str]) -> list[str]:
    return random.sample(items, len(items))


def _printing(output: Iterable[str], status: int = 0) -> str:
    return lines(["#!/bin/bash", *(f"echo '{line}'" for line in output), f"exit {status}"])


def _answering(replies: Mapping[str, str], otherwise: str) -> str:
    cases = (f"{argument}) echo '{reply}' ;;" for argument, reply in sorted(replies.items()))
    return lines(["#!/bin/bash", 'case "$1" in', *cases, f"*) echo '{otherwise}'; exit 2 ;;", "esac"])


def named_in_note(names: Names) -> Clue:
    found, note = names.several(names.file), names.source("txt md")
    text = names.one(
        "Please look at {f} today.|{f} is the one I meant. Thanks, {p}|{p} says that it is {f}.|{f}|"
        "Hi,\nthe file is {f}, as agreed.\n{p}",
        f=found[0],
        p=names.person(),
    )
    wordings = (
        "the file that {n} mentions|{n} names one file. // that file|Read {n} first. // the file it talks about|"
        "I left you a message in {n}. // the file I wrote about|the file named in {n}|"
        "the file that is mentioned in the note {n}|the file whose name is written in {n}|"
        "There is a note in {n}. // the file that it is about|whichever file is referred to in {n}"
    )
    return names.file_clue(wordings, found, {note: lines([text])}, f"cat {note}", n=note)


def marked_in_list(names: Names) -> Clue:
    found, listing = names.several(names.file), names.source("txt csv md")
    mark, usual = names.one("stale fresh|corrupt intact|draft final|expired valid|urgent normal").split()
    rows = names.table("{k} {v}|{k},{v}|[{v}] {k}|{v}: {k}|{k} is {v}", found, [mark, *[usual] * 3])
    wordings = (
        "the file that is marked {m} in {n}|{n} has one {m} entry. // that file|the file that {n} calls {m}|"
        "Check {n} to see which file is {m}. // it|the {m} file from the list {n}|"
        "whichever file is listed as {m} in {n}|the file whose entry in {n} says {m}|"
        "the file with the status {m} in {n}|One file is {m}, according to {n}. // that one"
    )
    return names.file_clue(wordings, found, {listing: lines(rows)}, f"grep {mark} {listing}", n=listing, m=mark)


def named_by_error(names: Names) -> Clue:
    found, script = names.several(names.file), names.source("sh")
    error = names.one(
        "error: cannot read {f}|{f}: line 3: bad value|starting\nfatal: {f} is damaged|Aborted because of {f}.|"
        "ERROR checksum mismatch in {f}",
        f=found[0],
    )
    wordings = (
        "the file that ./{s} complains about|./{s} fails on one file. // that file|"
        "Run ./{s} and read the error. // the file it names|the file that makes ./{s} fail|"
        "the file named in the error from ./{s}|whichever file ./{s} stops at|the file that is reported by ./{s}|"
        "./{s} exits with an error. // the file that causes it|Something is tripping up ./{s}. // the file to blame"
    )
    return names.file_clue(wordings, found, {script: _printing([error], 1)}, f"./{script}", s=script)


def holds_word(names: Names) -> Clue:
    folder, word = names.word(), names.one("TODO|FIXME|password|DRAFT|secret|obsolete")
    found = [f"{folder}/{name}" for name in names.several(names.file)]
    wordings = (
        "the file in {d} that contains {w}|Only one file under {d} has the word {w} in it. // that file|"
        "Search the folder {d} for {w}. // the file that matches|whichever file in the {d} folder mentions {w}"
    )
    files = {found[0]: lines([names.word(), f"{word} {names.word()}"])}
    return names.file_clue(wordings, found, files, f"grep -r {word} {folder}", d=folder, w=word)


def only_of_type(names: Names) -> Clue:
    folder, ending = names.word(), names.one("png|zip|xml|html|sql")
    found = [f"{folder}/{name}" for name in (names.file([ending]), *names.several(names.file))]
    wordings = (
        "the only .{e} file in {d}|The folder {d} holds one .{e} file. // that file|"
        "I forget what the .{e} file in {d} is called. // it|the {e} file under {d}|"
        "whichever file in the directory {d} is a .{e}|the one file of type .{e} inside {d}|"
        "List the .{e} files in {d}. // the one you see|the file in {d} whose name ends in .{e}"
    )
    return names.file_clue(wordings, found, {}, f"ls {folder}/*.{ending}", d=folder, e=ending)


def largest_file(names: Names) -> Clue:
    folder = names.word()
    found = [f"{folder}/{name}" for name in names.several(names.file)]
    wordings = (
        "the largest file in {d}|One file in {d} is much bigger than the others. // that file|"
        "Sort the folder {d} by size. // the biggest file|the file that takes the most space in {d}"
    )
    return names.file_clue(wordings, found, {found[0]: "0123456789\n" * 40}, f"ls -S {folder}/*", d=folder)


def last_logged(names: Names) -> Clue:
    found, log = names.several(names.file), names.source("log")
    verb = names.one("uploaded|saved|opened|printed|synced")
    form = names.random.choice(["{v} {f}", "1{h}:00 {v} {f}", "{f} was {v}"])
    rows = [form.format(v=verb, f=name, h=hour) for hour, name in enumerate(reversed(found))]
    wordings = (
        "the file that was {v} last according to {n}|The last line of {n} names a file. // that file|"
        "{n} records what was {v}. // the most recent file|the file at the bottom of {n}|"
        "the last file that {n} mentions|whichever file {n} ends with|the file named on the last line of {n}|"
        "the file in the final entry of {n}"
    )
    return names.file_clue(wordings, found, {log: lines(rows)}, f"tail -n 1 {log}", n=log, v=verb)


def owned_by(names: Names) -> Clue:
    found, table = names.several(names.file), names.source("txt csv tsv")
    people = [names.person().title() for _ in found]
    rows = names.table("{k}: {v}|{v},{k}|{k} owns {v}|{v} ({k})|{k} -> {v}", people, found)
    wordings = (
        "the file that belongs to {p} in {n}|{n} says who owns what. // {p}'s file|"
        "{p} is leaving. Look them up in {n}. // their file|the file that {n} assigns to {p}"
    )
    return names.file_clue(wordings, found, {table: lines(rows)}, f"grep {people[0]} {table}", n=table, p=people[0])


def path_in_config(names: Names) -> Clue:
    found, config = names.several(names.file), names.source("conf ini env yaml")
    keys = shuffled(names.random, ["cache", "template", "journal", "backup", "socket", "theme"])
    rows = names.table('{k}={v}|{k} = {v}|{k}: {v}|{k}="{v}"', keys, found)
    wordings = (
        "the file that {k} points to in {n}|The {k} setting in {n} is a path. // that file|"
        "the {k} file configured in {n}|the file that {n} gives as its {k}|whichever file is set as {k} in {n}|"
        "the file named by the {k} entry of {n}|the file listed under {k} in {n}|"
        "See {n} for which file serves as the {k}. // it"
    )
    return names.file_clue(wordings, found, {config: lines(rows)}, f"grep {keys[0]} {config}", n=config, k=keys[0])


def buried_file(names: Names) -> Clue:
    files = names.several(names.file)
    found = [f"{names.word()}/{names.word()}/{name}" for name in files]
    wordings = (
        "{f} is in some subfolder. // it|I have lost {f} somewhere below this folder. // that file|"
        "Find out where {f} is. // the file|the file {f} from whichever subfolder it is in|"
        "Search the subfolders for {f}. // it|the misplaced {f} somewhere under this folder|"
        "Where has {f} gone? Locate it. // that file|There is a file called {f} in one of these directories. // it"
    )
    return names.file_clue(wordings, found, {}, f"find . -name {files[0]}", f=files[0])


def failing_check(names: Names) -> Clue:
    found, script = names.several(names.file), names.source("sh")
    bad, good = names.one("FAIL PASS|failed ok|invalid valid|BAD OK|error fine").split()
    rows = names.table("{v} {k}|{k} ... {v}|{k}: {v}|[{v}] {k}", found, [bad, *[good] * 3])
    wordings = (
        "the file that does not pass ./{s}|./{s} checks each file, and one fails. // that one|"
        "Run the checks with ./{s}. // the failing file|whichever file fails in ./{s}|"
        "the file that ./{s} reports as bad|./{s} validates the files. // the one with a problem|"
        "the broken file in the output of ./{s}|the one file that ./{s} rejects"
    )
    return names.file_clue(wordings, found, {script: _printing(rows, 1)}, f"./{script}", s=script)


def pointer_chain(names: Names) -> Clue:
    found, first, second = names.several(names.file), names.source("txt md"), names.source("txt md")
    pointer = names.one("See {n}.|This has moved to {n}.|Not here: read {n} instead.|Continued in {n}", n=second)
    end = names.one("The file is {f}.|You want {f}.|{f} is the one.", f=found[0])
    wordings = (
        "{n} points to another note, which names a file. // that file|"
        "Follow the notes, starting at {n}. // the file that the second one names|"
        "the file at the end of the trail of notes that begins in {n}|"
        "{n} refers you to a second note. // the file named in that one|the file named in the note that {n} leads to|"
        "Open {n}, and then the note that it sends you to. // the file mentioned there"
    )
    files = {first: lines([pointer]), second: lines([end])}
    return names.file_clue(wordings, found, files, f"cat {first}", f"cat {second}", n=first)


def used_by_code(names: Names) -> Clue:
    found, program = names.several(names.file), names.source("py js rb")
    code = {
        "py": 'with open("{f}") as file:\n    print(file.read())',
        "js": 'const text = fs.readFileSync("{f}");\nconsole.log(text);',
        "rb": "text = File.read('{f}')\nputs text",
    }[program.rpartition(".")[2]]
    wordings = (
        "the file that the code in {n} reads|Look at the source of {n}. // the file it loads|"
        "{n} has an input file written into it. // that file|the input file in the source of {n}|"
        "whichever file the code of {n} loads|the file whose name appears in {n}|Read {n}. // the file that it uses|"
        "the data file that is opened in {n}"
    )
    return names.file_clue(wordings, found, {program: lines([code.format(f=found[0])])}, f"cat {program}", n=program)


def new_in_list(names: Names) -> Clue:
    found, old, new = names.several(names.file), names.source("txt lst"), names.source("txt lst")
    wordings = (
        "the file that is listed in {b} but not in {a}|{b} has one more entry than {a}. // that file|"
        "Compare the lists {a} and {b}. // the file that was added|the file that {b} has and {a} lacks|"
        "the extra file in {b} compared with {a}|whichever file is missing from {a} but is in {b}|"
        "the one file on which {a} and {b} differ"
    )
    files = {old: lines(sorted(found[1:])), new: lines(sorted(found))}
    return names.file_clue(wordings, found, files, f"diff {old} {new}", a=old, b=new)


def value_in_json(names: Names) -> Clue:
    found, document = names.several(names.code), names.source("json")
    keys = shuffled(names.random, ["region", "cluster", "channel", "project", "bucket", "branch"])
    text = "{\n" + ",\n".join(names.table('  "{k}": "{v}"', keys, found)) + "\n}\n"
    wordings = (
        "the value of {k} in {n}|the {k} from {n}|{n} has a field called {k}. // its value|"
        "Look up {k} in {n}. // what you find|the {k} given in {n}|the {k} field of {n}|the {k} that is stored in {n}|"
        "what {n} has under {k}|the name that {n} holds for {k}|whatever {k} is set to in {n}"
    )
    return names.clue(wordings, found, {document: text}, f"grep {keys[0]} {document}", n=document, k=keys[0])


def printed_code(names: Names) -> Clue:
    found, script = [names.random.choice([names.code, names.number])()], names.source("sh")
    thing = names.one("token|ticket number|build id|session key|PIN")
    text = names.one("Your {t} is {v}|{t}: {v}|connecting\nnew {t} {v} issued|{v}|ok, {t}={v}", t=thing, v=found[0])
    wordings = (
        "the {t} that ./{s} prints|Run ./{s} to get a {t}. // that {t}|./{s} hands out a {t}. // it|"
        "the {t} from the output of ./{s}|the {t} generated by ./{s}|whatever {t} ./{s} gives you|"
        "the {t} you get by running ./{s}|What {t} does ./{s} show? // the answer|"
        "You can obtain the {t} with ./{s}. // the {t}"
    )
    return names.clue(wordings, found, {script: _printing([text])}, f"./{script}", s=script, t=thing)


def cell_of_table(names: Names) -> Clue:
    found, table = names.several(names.number), names.source("csv")
    items, column = [names.word() for _ in found], names.one("price|stock|weight|code|size")
    rows = [f"item,{column}", *names.table("{k},{v}", items, found)]
    wordings = (
        "the {c} of {i} in {n}|{n} lists each item's {c}. // the one for {i}|Find the row for {i} in {n}. // its {c}|"
        "the {c} listed for {i} in {n}|the {c} from the {i} row of {n}|the figure next to {i} in {n}|"
        "What is the {c} of {i}? It is in {n}. // that number|the {c} that {n} gives for {i}"
    )
    return names.clue(wordings, found, {table: lines(rows)}, f"grep {items[0]} {table}", n=table, i=items[0], c=column)


def header_of_mail(names: Names) -> Clue:
    mail, fields = names.source("eml txt"), {"From": names.person(), "To": names.person(), "Subject": names.word()}
    field, role = names.one("From sender|To recipient|Subject subject").split()
    text = lines([*(f"{key}: {value}" for key, value in fields.items()), "", "See you on Monday."])
    wordings = (
        "the {r} of the mail in {n}|{n} is an email. // its {r}|Open the message {n}. // the {r}|"
        "the {r} of the message {n}|the {r} that {n} names|Read the mail {n}. // its {r}|"
        "the {r} given at the top of {n}|the {r} shown in the headers of {n}"
    )
    return names.clue(wordings, [fields[field]], {mail: text}, f"cat {mail}", n=mail, r=role)


def first_in_queue(names: Names) -> Clue:
    found, queue = names.several(names.random.choice([names.person, names.code])), names.source("txt lst")
    wordings = (
        "the first name in {n}|{n} is a queue. // the name at the front|the name on the top line of {n}|"
        "the first entry of {n}|whichever name {n} starts with|the name at the head of the list {n}|"
        "the first line of {n}|See who comes first in {n}. // that name"
    )
    return names.clue(wordings, found, {queue: lines(found)}, f"head -n 1 {queue}", n=queue)


def two_lookups(names: Names) -> Clue:
    found, first, second = names.several(names.code), names.source("txt csv"), names.source("txt csv")
    people, ids = [names.person() for _ in found], [names.number() for _ in found]
    link, thing = names.one("badge room|desk printer|account plan|order depot").split()
    forms = "{k} {v}|{k},{v}|{k}: {v}|{k} -> {v}"
    files = {first: lines(names.table(forms, people, ids)), second: lines(names.table(forms, ids, found))}
    wordings = (
        "{a} gives each person's {l}, and {b} each {l}'s {t}. // the {t} of {p}|"
        "Look up {p} in {a}, and then that {l} in {b}. // the {t} you get|"
        "the {t} in {b} for the {l} that {p} has in {a}|"
        "Use {a} to find the {l} of {p}. Its {t} is in {b}. // that {t}"
    )
    turns = f"grep {people[0]} {first}", f"grep {ids[0]} {second}"
    return names.clue(wordings, found, files, *turns, a=first, b=second, p=people[0], l=link, t=thing)


def ask_tool(names: Names) -> Clue:
    found, script = names.several(names.person), names.source("sh")
    things, role = [names.word() for _ in found], names.one("owner|maintainer|reviewer|contact")
    form = names.random.choice(["{r}: {p}", "The {r} of {t} is {p}.", "{p} is the {r}", "{t} {r}={p}"])
    replies = {thing: form.format(r=role, t=thing, p=who) for thing, who in zip(things, found, strict=True)}
    wordings = (
        "./{s} NAME prints a project's {r}. // the {r} of {t}|the {r} that ./{s} reports for {t}|"
        "Ask ./{s} about {t}. // the name of its {r}|the {r} given by ./{s} {t}|"
        "Run ./{s} with the argument {t}. // the {r} it prints|the name that ./{s} returns for {t}|"
        "Pass {t} to ./{s} to learn its {r}. // that person's name"
    )
    files = {script: _answering(replies, f"usage: {script} NAME")}
    return names.clue(wordings, found, files, f"./{script} {things[0]}", s=script, t=things[0], r=role)


def count_of_lines(names: Names) -> Clue:
    log, level, count = names.source("log"), names.one("ERROR|WARN|denied|timeout"), names.random.randint(11, 40)
    rows = [f"{word} {names.random.choice(WORDS)}" for word in [level] * count + ["INFO"] * 9]
    wordings = (
        "the number of {w} lines in {n}|Count the lines of {n} that say {w}. // that number|"
        "the count of {w} entries in {n}|How often does {w} occur in {n}? // the total"
    )
    files = {log: lines(shuffled(names.random, rows))}
    return names.clue(wordings, [str(count)], files, f"grep -c {level} {log}", n=log, w=level)


def newest_release(names: Names) -> Clue:
    changelog, major = names.one("CHANGELOG.md|NEWS|HISTORY.txt|RELEASES.md"), names.random.randint(0, 9)
    found = [f"{major}.{minor}.{names.random.randint(0, 9)}" for minor in names.random.sample(range(10, 40), 2)]
    found.sort(reverse=True)
    form = names.random.choice(["## {}\n- Fix {}", "Version {}: adds {}", "{} ({})"])
    wordings = (
        "the latest version number in {n}|{n} has the newest release on top. // its version number|"
        "Check {n} for the current version. // that number|the top version in {n}|the newest version that {n} lists|"
        "whichever version comes first in {n}|What is the latest version? See {n}. // it|"
        "the number of the most recent release in {n}"
    )
    text = lines(form.format(version, names.word()) for version in found)
    return names.clue(wordings, found, {changelog: text}, f"cat {changelog}", n=changelog)


def told_somewhere(names: Names) -> Clue:
    found, folder = names.several(names.number), names.word()
    services, thing = [names.word() for _ in found], names.one("port|quota|extension|limit")
    rows = names.table(
        f"The {thing} of {{k}} is {{v}}.|{{k}} now has {thing} {{v}}|Use {{v}} for {{k}}.", services, found
    )
    wordings = (
        "Some note in the folder {d} gives the {t} of {s}. // that {t}|the {t} of {s} from the notes under {d}|"
        "Search the {d} directory for {s}. // its {t}|The {t} for {s} is written down somewhere in {d}. // it"
    )
    files = {f"{folder}/{names.word()}.md": lines([row]) for row in rows}
    return names.clue(wordings, found, files, f"grep -r {services[0]} {folder}", d=folder, s=services[0], t=thing)


def who_did_it(names: Names) -> Clue:
    found, log = names.several(names.person), names.source("log")
    deeds = shuffled(names.random, ["reboot", "deploy", "rollback", "login", "purge", "export"])
    rows = names.table("{k} by {v}|user={v} action={k}|{v} ran {k}|09:15 {v} {k}", deeds, found)
    wordings = (
        "the name of the user behind the {d} in {n}|{n} shows who did the {d}. // their name|"
        "Who ran the {d}? See {n}. // that user's name|the user who did the {d} according to {n}|"
        "the name that {n} logs for the {d}|whoever ran the {d} in {n}|the name beside {d} in {n}|"
        "the user name on the {d} line of {n}"
    )
    return names.clue(wordings, found, {log: lines(rows)}, f"grep {deeds[0]} {log}", n=log, d=deeds[0])


def default_in_help(names: Names) -> Clue:
    found, script = names.several(names.number), names.source("sh")
    options = shuffled(names.random, ["retries", "width", "delay", "depth", "jobs", "buffer"])
    rows = names.table("  --{k} N (default {v})|  --{k}  default: {v}|--{k}={v}", options, found)
    wordings = (
        "the default of --{o} in the help of ./{s}|./{s} --help lists its defaults. // the one for {o}|"
        "Read the help text of ./{s}. // the default {o}|the value that ./{s} uses for {o}, as its help says"
    )
    files = {script: _answering({"--help": "\n".join(["options:", *rows])}, "try --help")}
    return names.clue(wordings, found, files, f"./{script} --help", s=script, o=options[0])


def odd_one_out(names: Names) -> Clue:
    found, script, thing = names.several(names.code), names.source("sh"), names.one("service|host|job|worker")
    bad, good = names.one("down up|stopped running|offline online|stuck healthy").split()
    rows = names.table("{k} {v}|{k}: {v}|{v} {k}|{k} is {v}", found, [bad, *[good] * 3])
    wordings = (
        "the name of the {t} that ./{s} shows as {b}|./{s} lists every {t}, and one is {b}. // its name|"
        "Use ./{s} to see which {t} is {b}. // that name|the {t} that is {b} according to ./{s}|"
        "the name of the {b} {t} in the output of ./{s}|whichever {t} ./{s} lists as {b}|"
        "One {t} is {b}; ./{s} will tell you which. // its name"
    )
    return names.clue(wordings, found, {script: _printing(rows)}, f"./{script}", s=script, t=thing, b=bad)


def only_entry(names: Names) -> Clue:
    folder, name = names.word(), names.code()
    wordings = (
        "the name of the only folder inside {d}|The directory {d} has a single subfolder. // its name|"
        "List {d}. // the one name that you see|There is just one entry in the folder {d}. // the name of that entry"
    )
    return names.clue(wordings, [name], notes(names.random, [f"{folder}/{name}/keep"]), f"ls {folder}", d=folder)


CLUES: Sequence[Callable[[Names], Clue]] = (
    *(named_in_note, marked_in_list, named_by_error, holds_word, only_of_type, largest_file, last_logged, owned_by),
    *(path_in_config, buried_file, failing_check, pointer_chain, used_by_code, new_in_list, value_in_json),
    *(printed_code, cell_of_table, header_of_mail, first_in_queue, two_lookups, ask_tool, count_of_lines),
    *(newest_release, told_somewhere, who_did_it, default_in_help, odd_one_out, only_entry),
)
