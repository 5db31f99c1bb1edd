"""Where a lookup's list is, and the commands that print it."""

from base64 import encodebytes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from agentlint.gym_env.terminal.building import lines, notes
from agentlint.gym_env.terminal.lookups.names import PEOPLE, Names


@dataclass(frozen=True)
class Source:
    """A list in a workspace."""

    wordings: str
    files: Mapping[str, str]
    command: str  # prints the list
    first_turns: Sequence[str] = ()  # show what that command has to name


def _printing(rows: Sequence[str]) -> str:
    return "printf '%s\\n' " + " ".join(f"'{row}'" for row in rows)


def _script(*commands: str) -> str:
    return lines(["#!/bin/bash", *commands])


def _among_others(names: Names, rows: Sequence[str], paths: Sequence[str]) -> dict[str, str]:
    """The list at the first path, and other lists at the rest."""
    return notes(names.random, paths[1:]) | {paths[0]: lines(rows)}


def file(names: Names, rows: Sequence[str]) -> Source:
    name = names.mentioned("txt|md|lst|log")
    wordings = (
        f"Everything is written down in {name}. // it|my list {name}|View {name}. // the text|"
        f"the plain list in {name}|You will need {name}, which is right here. // that list|the rows of {name}|"
        f"{name}|the list {name}|I keep a list in {name}. // it|the text file {name}|Open {name}. // that list|"
        f"There is a list in {name}. // the list|the contents of {name}|Have a look at {name}. // it|"
        f"{name} holds a list. // that list|the list that is stored in {name}|"
        f"Start by reading {name}. // its list|the list saved as {name}"
    )
    return Source(wordings, {name: lines(rows)}, f"cat {name}")


def script(names: Names, rows: Sequence[str]) -> Source:
    name = names.mentioned("sh")
    wordings = (
        f"Launch ./{name}. // the list on the screen|whatever ./{name} spits out|the listing from ./{name}|"
        f"Running ./{name} gives a list. // it|the result of running ./{name}|"
        f"I use ./{name} to see the entries. // its listing|"
        f"the output of ./{name}|./{name} prints a list. // it|Run ./{name}. // its output|what ./{name} prints|"
        f"the list that ./{name} shows|Call ./{name} to see the list. // that list|the printout of ./{name}|"
        f"You get a list on the screen by running ./{name}. // the list|the list printed by ./{name}|"
        f"Execute the script ./{name}. // what it displays|"
        f"The script ./{name} outputs a list. // that output|the lines that ./{name} displays"
    )
    return Source(wordings, {name: _script(_printing(rows))}, f"./{name}")


def encoded(names: Names, rows: Sequence[str]) -> Source:
    name = names.mentioned("txt|dat|b64|enc")
    wordings = (
        f"Undo the base64 of {name}. // it|the unpacked base64 of {name}|"
        f"{name} looks odd because it is base64. // the list|the list {name} (base64)|"
        f"Turn {name} from base64 into text. // that text|the plain form of the base64 file {name}|"
        f"the base64 file {name}|{name} is a list in base64. // it|Decode {name} from base64. // the result|"
        f"the base64-encoded list {name}|{name} (which is base64)|The list in {name} is encoded as base64. // it|"
        f"the list that {name} holds as base64|Someone ran the list through base64 to make {name}. // the list|"
        f"{name} needs base64 decoding. // the decoded text|the base64 text of {name}|"
        f"I stored a list, base64-encoded, in {name}. // that list|the list you get by decoding the base64 in {name}"
    )
    return Source(wordings, {name: encodebytes(lines(rows).encode()).decode()}, f"base64 -d {name}")


def pieces(names: Names, rows: Sequence[str]) -> Source:
    folder, stem = names.word(), names.one("part|page|chunk")
    wordings = (
        f"Read all the chunks in {folder}/ in order. // them|the multi-part list in the folder {folder}|"
        f"My list fills several pages in {folder}/. // it|the chunks in {folder}/, read as one|"
        f"Merge the contents of the folder {folder}. // the merged list|the list made up of everything in {folder}/|"
        f"the list that is split across the folder {folder}|A list is cut into pieces in {folder}/. // it|"
        f"Join the parts in the folder {folder}. // the whole list|the pages under {folder}/, taken together|"
        f"the list whose parts are in {folder}/|The directory {folder} holds one list in several parts. // that list|"
        f"Concatenate everything in {folder}/. // the result|the combined contents of the directory {folder}|"
        f"The list is spread over the chunks in the {folder} folder. // the list|the joined pieces in {folder}/|"
        f"Put the pages in the directory {folder} together. // that list|the list divided among the parts in {folder}/"
    )
    files = {f"{folder}/{stem}{start // 2 + 1}": lines(rows[start : start + 2]) for start in range(0, len(rows), 2)}
    return Source(wordings, files, f"cat {folder}/*")


def pointer(names: Names, rows: Sequence[str]) -> Source:
    note, paths = names.mentioned("txt|md"), [names.file() for _ in range(3)]
    text = names.one(
        "Use {f} today.|The list is in {f} now.|{p} says that it is {f}.|{f}|see {f}|list={f}",
        f=paths[0],
        p=names.random.choice(PEOPLE),
    )
    wordings = (
        f"Look in {note} for the name of the list. // that list|the list named in the note {note}|"
        f"{note} is only a signpost to the real list. // the real list|the list that {note} directs you to|"
        f"A note, {note}, gives the list's path. // it|the list linked from {note}|"
        f"the list that {note} points to|{note} says where the list is. // that list|the list that {note} refers to|"
        f"The note {note} tells you which list to use. // it|the list whose location is written in {note}|"
        f"See {note} for where the list is kept. // the list|the list that the note {note} mentions|"
        f"I left a pointer to the list in {note}. // that list|the list whose path is given by {note}|"
        f"Follow the reference in {note} to a list. // it|"
        f"{note} tells where to find the current list. // the list|the list to which the note in {note} leads"
    )
    return Source(
        wordings, {note: lines([text])} | _among_others(names, rows, paths), f"cat {paths[0]}", [f"cat {note}"]
    )


def buried(names: Names, rows: Sequence[str]) -> Source:
    name = names.mentioned("txt|md|lst|log")
    paths = [f"{names.word()}/{names.word()}/{each}" for each in (name, names.file(), names.file())]
    wordings = (
        f"Track down {name}, which is not at the top level. // it|{name}, deep in the tree|"
        f"No idea where I put {name}. // that list|the nested list {name}, whichever folder has it|"
        f"You will have to hunt for {name}. // the list|the stray {name} in one of the subfolders|"
        f"{name}, wherever that is|{name} is in some subfolder. // it|I forget which folder {name} is in. // that list|"
        f"Search the subfolders for {name}. // it|the list {name} somewhere below here|Locate {name}. // that list|"
        f"The list {name} is buried somewhere in this tree. // the list|the misplaced list {name}|"
        f"I have lost {name} in one of these directories. // it|{name} (it is in a subdirectory somewhere)|"
        f"Somewhere under this folder is a list called {name}. // that list|the list {name}, hidden in some subfolder"
    )
    return Source(wordings, _among_others(names, rows, paths), f"cat ./{paths[0]}", [f"find . -name {name}"])


def option(names: Names, rows: Sequence[str]) -> Source:
    name, flag = names.mentioned("sh"), names.word()
    usage = names.one("usage: {n} --{f}|--{f}  print the list|Use --{f} to list.|options: --{f}", n=name, f=flag)
    code = _script(f'[ "$1" = --{flag} ] || {{ echo "{usage}"; exit; }}', _printing(rows))
    wordings = (
        f"Find out which switch ./{name} takes. // what it then prints|the list that a flag of ./{name} unlocks|"
        f"./{name} only lists things given the right switch. // its list|"
        f"the listing of ./{name} (--help explains how)|Consult ./{name} --help first. // the list it can print|"
        f"whatever ./{name} lists once you pass its flag|"
        f"./{name} prints a list with an option that I forget. // it|the list from ./{name} (see its help for how)|"
        f"Check the help of ./{name} to get its list. // that list|the list that ./{name} shows with the right flag|"
        f"./{name} needs a flag before it shows the list. // the list|what ./{name} prints with its listing option|"
        f"Read the usage of ./{name}, and have it list everything. // the output|"
        f"Some option makes ./{name} print a list. // that list|the list behind one of the options of ./{name}|"
        f"Ask ./{name} for help on how to print the list. // it|"
        f"The help of ./{name} says which flag gives the list. // that list|"
        f"the output of ./{name} with the proper option"
    )
    return Source(wordings, {name: code}, f"./{name} --{flag}", [f"./{name} --help"])


def report(names: Names, rows: Sequence[str]) -> Source:
    name, paths = names.mentioned("sh"), [names.file() for _ in range(3)]
    said = names.one("wrote {f}|saved to {f}|{f} is ready|done, see {f}|report: {f}", f=paths[0])
    wordings = (
        f"./{name} has left a report, and will say where. // it|the report that ./{name} directs you to|"
        f"Get the report's location from ./{name}. // the report|the report at the place that ./{name} gives|"
        f"Launch ./{name}, which only names a report. // that report|the report named by ./{name}|"
        f"the report that ./{name} points to|./{name} tells you where its report is. // that report|"
        f"Run ./{name}, and open the report that it names. // it|the report whose location ./{name} prints|"
        f"Ask ./{name} where the report was saved. // the report|the report announced by ./{name}|"
        f"./{name} prints the path of a report. // that report|the saved report that ./{name} mentions|"
        f"Call ./{name} to learn which report is current. // it|the report that ./{name} refers you to|"
        f"The script ./{name} says where to find the report. // the report|the report whose path is shown by ./{name}"
    )
    files = {name: _script(f"echo '{said}'")} | _among_others(names, rows, paths)
    return Source(wordings, files, f"cat {paths[0]}", [f"./{name}"])


SOURCES: Mapping[str, Callable[[Names, Sequence[str]], Source]] = {
    draw.__name__: draw for draw in (file, script, encoded, pieces, pointer, buried, option, report)
}
