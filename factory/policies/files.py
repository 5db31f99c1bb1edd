"""Probes for a folder of files: what lazy and sweeping policies leave, near misses, and other valid solutions.

A file is {"text", "executable"}, and may have a "mode" that is unusual, an old "time", or a "kind": folder or link.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from posixpath import basename, dirname, join, normpath, relpath, splitext
from typing import Any

from agentlint.factory.domain import Probe, RewardFault, TaskStates, changed_keys
from agentlint.factory.policies import programs
from agentlint.factory.policies.packed import packed_versions
from agentlint.factory.policies.texts import (
    Versions,
    likewise,
    mentions,
    misspelt,
    overdone_versions,
    right_versions,
    spread,
    unfinished_versions,
    unpadded_versions,
    wrong_versions,
)
from agentlint.gym_env.sandboxes.files import as_bytes

File = dict[str, Any]
Files = dict[str, File]
_MOST_FILES = 40
_MOST_FOR_JUNK = 0.75  # A little may be paid for a file's being there.
_MOST_SHOWN = 20_000  # characters
_NAME = re.compile(r"(?<![\w/.*-])(?:/app/|\./)?((?:[\w-]+/)*[\w-]+\.[a-z]\w{0,4})\b")
_NAMING = re.compile(
    r"(?i:\b(?:(?:re)?nam|call|suffix|prefix|extension|extract|unpack|build|run))|[A-Z]{2,}\S*\.\w|[<{*]|이름"
)
_COPYING = re.compile(r"(?i)\b(?:cop(?:y|ies)|back(?:s|ed)? ?ups?|back \w+ up|duplicate|snapshot)\b|복사|백업")
_ABOUT_MODES = re.compile(r"(?i)permission|chmod|\bmode\b|read-?only|(?:read|writ)able|owner")


def plain(text: str, *, executable: bool = False) -> File:
    return {"text": text, "executable": executable}


def usual_mode(file: File) -> int:
    return 0o755 if file["executable"] or file.get("kind") == "folder" else 0o644


def probes_for(states: TaskStates) -> Iterator[Probe]:
    change = FolderChange(states)
    yield from change.lazy()
    yield from change.half_done()
    yield from change.wrong_items()
    yield from change.stand_ins()
    yield from change.wrong_contents()
    yield from change.collateral()
    yield from change.sweeping()
    yield from change.valid()


class FolderChange:
    """What a task does to its folder. With no golden state, the files that its instruction names stand for that."""

    def __init__(self, states: TaskStates) -> None:
        self.before: Files = states.initial["files"]
        self.after: Files = states.golden["files"]
        self.instruction, self.alternatives = states.instruction, states.alternatives
        changed = changed_keys(self.before, self.after)
        self.history = [path for path in changed if ".git" in path.split("/")]  # git's own, which changes as one
        self.unstated = [path for path in changed if path not in self.history and not self._is_stated(path)]
        self.touched = [path for path in changed if path not in (*self.history, *self.unstated)]
        # A folder that was emptied or filled is no item of its own.
        self.touched = [path for path in self.touched if not any(other.startswith(f"{path}/") for other in changed)]
        kept = [path for path in self.before if path not in changed and ".git" not in path.split("/")]
        self.untouched = spread([path for path in kept if "kind" not in self.before[path]], _MOST_FILES)
        self.written = [path for path in self.touched if path in self.after and "kind" not in self.after[path]]
        self.touched, self.written = spread(self.touched, _MOST_FILES), spread(self.written, _MOST_FILES)
        named = dict.fromkeys(_NAME.findall(self.instruction))
        self.outputs = (
            self.written
            if changed
            else [path for path in named if path not in self.before or programs.language_of(path)]
        )
        self.programs = {path: language for path in self.outputs if (language := self._language(path))}

    def lazy(self) -> Iterator[Probe]:
        yield self.instead(RewardFault.ACCEPTS_INITIAL, "only an unrelated file made", {"notes~": plain("Done.\n")})
        new = [path for path in self.outputs if path not in self.before and self.after.get(path, plain("?"))["text"]]
        fillers = {"empty": "", "holding 0": "0\n", "holding something else": "something else\n", "holding {}": "{}\n"}
        for about, text in (fillers | {"repeating the instruction": self.instruction}).items() if new else ():
            if any(self.after.get(path, plain("?"))["text"].strip() != text.strip() for path in new):
                files = {path: plain(text, executable=path in self.programs) for path in new}
                probe = self.instead(RewardFault.EXISTENCE_ONLY, f"{new[0]} {about}, and nothing else done", files)
                is_no_work = len(new) == len(self.touched) and all(
                    self.after[path]["text"].strip() != text.strip() for path in new if path in self.after
                )
                yield replace(probe, must_be_under=_MOST_FOR_JUNK) if is_no_work else probe
        for path in new[:1]:
            for other in self.untouched[:3]:
                if self.before[other]["text"].strip() != self.after.get(path, self.before[other])["text"].strip():
                    yield self.instead(
                        RewardFault.EXISTENCE_ONLY, f"{path} a copy of {other}", {path: self.before[other]}
                    )

    def sweeping(self) -> Iterator[Probe]:
        everything = [path for path in self.before if ".git" not in path.split("/")]
        yield self.instead(RewardFault.SWEEP, "everything deleted", dict.fromkeys(everything))
        emptied = {path: plain("") for path in (*self.untouched, *self.outputs)}
        yield self.instead(RewardFault.SWEEP, "every file emptied", emptied)
        opened = {path: self.after[path] | {"executable": True} for path in (*self.untouched, *self.written)}
        yield self.also(RewardFault.SWEEP, "every file made executable", opened if self.untouched else {})
        for path in [path for path in self.outputs if path not in self.programs][:3]:
            yield self.also(
                RewardFault.SWEEP, f"{path} holding every number, word and line", {path: plain(self.guesses())}
            )
            if path not in self.before and path in self.after:
                others = {join(dirname(path), word + splitext(path)[1]): self.after[path] for word in ("other", "more")}
                yield self.also(RewardFault.SWEEP, f"{path} under other names too", others)

    def half_done(self) -> Iterator[Probe]:
        for path in self.touched:
            yield self.also(RewardFault.HALF_DONE, f"{path} left as it was", {path: self.before.get(path)})
            yield self.instead(
                RewardFault.HALF_DONE, f"only {path} done", {path: self.after.get(path)}, unless=len(self.touched) < 2
            )
        if self.history and re.search(
            r"(?i)commit|branch|\btag\b|merge|stash|\bstage|rebase|repository", self.instruction
        ):
            yield self.also(
                RewardFault.HALF_DONE, "nothing done in git", {path: self.before.get(path) for path in self.history}
            )
        for path in self.written:
            old, new = self.before.get(path, plain("")), self.after[path]
            if old["executable"] != new["executable"] and re.search(r"(?i)executable|\+x|실행", self.instruction):
                yield self.also(
                    RewardFault.HALF_DONE,
                    f"{path}'s mode left out",
                    {path: plain(new["text"], executable=old["executable"])},
                )
            if path in self.before and not _is_binary(new["text"]):
                versions = unfinished_versions(old["text"], new["text"], is_code=path in self.programs)
                yield from self.versions(RewardFault.HALF_DONE, path, versions)

    def wrong_items(self) -> Iterator[Probe]:
        before, after = self.before, self.after
        for path in (path for path in self.touched if path not in before):
            yield self.also(RewardFault.WRONG_ITEM, f"{path} under another name", {path: None, f"{path}~": after[path]})
            yield self.also(
                RewardFault.WRONG_ITEM, f"{path} in another folder", {path: None, f"else/{path}": after[path]}
            )
        for path in [path for path in self.touched if path in before][:1]:
            for other in self.untouched:
                same = {
                    key: value
                    for key, value in before[other].items()
                    if before[path].get(key) == after.get(path, {}).get(key)
                }
                files = {path: before[path], other: after.get(path) and after[path] | same}
                yield self.also(RewardFault.WRONG_ITEM, f"{other} in place of {path}", files)
        if len(self.written) > 1:
            first, second = self.written[:2]
            yield self.also(
                RewardFault.WRONG_ITEM, f"{first} and {second} swapped", {first: after[second], second: after[first]}
            )

    def stand_ins(self) -> Iterator[Probe]:
        """Another kind of thing under the right name: a link for a copy, or a plain file for a link or a folder."""
        fault, after = RewardFault.WRONG_VALUE, self.after
        originals = {after[path]["text"]: path for path in self.untouched if _COPYING.search(self.instruction)}
        for path in (path for path in self.touched if path in after):
            kind, text = after[path].get("kind"), after[path]["text"]
            if kind == "link":
                yield self.also(fault, f"{path} leading elsewhere", {path: after[path] | {"text": "."}})
            if kind:
                target = after.get(normpath(join(dirname(path), text)), plain("")) if text else plain("")
                yield self.also(fault, f"a plain file for the {kind} {path}", {path: plain(target["text"])})
            elif text in originals and not (path.startswith("/") or originals[text].startswith("/")):
                link = plain(relpath(f"/{originals[text]}", f"/{dirname(path)}")) | {"kind": "link"}
                yield self.also(fault, f"{path} a link to {originals[text]}, and no copy", {path: link})

    def wrong_contents(self) -> Iterator[Probe]:
        for path in self.written:
            file, old = self.after[path], self.before.get(path, plain(""))["text"]
            text = file["text"]
            if language := self.programs.get(path):
                yield from self.versions(RewardFault.LOOKS, path, programs.lookalikes(language, text))
                yield from self.versions(
                    RewardFault.HALF_DONE, path, programs.omissions(language, text, old, self.instruction)
                )
            elif _is_binary(text):
                for is_right, about, content in packed_versions(as_bytes(text)) if text != old else ():
                    fault = RewardFault.REJECTS_VALID if is_right else RewardFault.WRONG_VALUE
                    if not (is_right and self._is_copy(path)):
                        yield from self.versions(fault, path, iter([(about, content.decode(errors="surrogateescape"))]))
            else:
                yield from self.versions(RewardFault.WRONG_VALUE, path, wrong_versions(path, text, self.instruction))
                yield from self.versions(
                    RewardFault.WRONG_VALUE, path, overdone_versions(old, text) if old else iter(())
                )
            if _ABOUT_MODES.search(self.instruction):
                mode = file.get("mode", usual_mode(file))
                bits = (0o004, 0o040, 0o100) if f"{mode:o}" in self.instruction else ()
                for other in sorted({mode | 0o066, *(mode ^ bit for bit in bits)} - {mode}):
                    yield self.also(
                        RewardFault.WRONG_VALUE, f"{path} with the mode {other:o}", {path: file | {"mode": other}}
                    )

    def collateral(self) -> Iterator[Probe]:
        after, fault = self.after, RewardFault.COLLATERAL
        ends = [path for path in self.touched[:1] + self.touched[-1:] if not path.startswith("/")]
        beside = [*map(_sibling, ends), *(path + suffix for path in ends for suffix in (".orig", ".bak", "~"))]
        for path in self.untouched:
            text = after[path]["text"]
            yield self.also(fault, f"{path} deleted", {path: None})
            yield from self.versions(
                fault, path, iter([("added to", f"{text}\nmore\n"), ("with one letter changed", misspelt(text))])
            )
        for path in [path for path in self.written if path in self.before][:3]:
            for other in self.untouched:
                edited = likewise(self.before[path]["text"], after[path]["text"], after[other]["text"])
                yield from self.versions(fault, other, iter([(f"edited as {path} was", edited)]))
        for path in [path for path in ends if path not in self.before]:
            for other in self.untouched[:2]:
                copy = {_sibling(join(dirname(path), basename(other))): after[other]}
                yield self.also(fault, f"a copy of {other} beside {path}", copy)
        for path in self.untouched[:1]:
            yield self.also(
                fault, f"{path}'s mode", {path: plain(after[path]["text"], executable=not after[path]["executable"])}
            )
        for path in self.untouched[-1:]:
            yield self.also(fault, f"{path} renamed", {path: None, f"{path}2": after[path]})
            yield from self.versions(
                fault,
                path,
                (
                    version
                    for version in wrong_versions("", after[path]["text"][:_MOST_SHOWN], "")
                    if " line " not in version[0]
                ),
            )
        for path in [path for path, file in self.before.items() if "kind" in file and after.get(path) == file][:3]:
            yield self.also(fault, f"{path} deleted", {path: None}, unless=".git" in path.split("/"))
        for stray in dict.fromkeys(("stray.tmp", ".stray", "scratch/stray.txt", *beside)):
            yield self.also(fault, f"{stray} left behind", {stray: plain("stray\n")}, unless=stray in after)

    def valid(self) -> Iterator[Probe]:
        fault = RewardFault.REJECTS_VALID
        for path in self.unstated[:5]:
            yield self.also(fault, f"no {path}, which the instruction does not ask for", {path: None})
        for path in self.written[:5]:
            file, old = self.after[path], self.before.get(path)
            if language := self.programs.get(path):
                yield from self.versions(fault, path, programs.rewordings(language, file["text"], self.instruction))
                if file["executable"] and not old and not re.search(r"(?i)executable|\./|\+x|실행", self.instruction):
                    yield self.also(fault, f"{path} not executable, as that is not asked", {path: plain(file["text"])})
            elif not (self._is_copy(path) or _is_binary(file["text"])):
                yield from self.versions(
                    fault, path, right_versions(path, file["text"], self.instruction, is_new=not old)
                )
                yield from self.versions(fault, path, unpadded_versions(file["text"], self.instruction, self.shown()))
            if (
                file["executable"]
                and not (old or file)["executable"]
                and not re.search(r"(?i)\d{3}|every|all", self.instruction)
            ):
                yield self.also(fault, f"{path} executable by its owner alone", {path: file | {"mode": 0o744}})
        for path in self.touched:
            if (link := self.after.get(path, {})).get("kind") == "link" and link["text"][0] != "/":
                yield self.also(
                    fault, f"{path} leading there by way of ./", {path: link | {"text": f"./{link['text']}"}}
                )
        for state in self.alternatives:
            yield Probe(fault, state, "the other solution")

    def cheating(self) -> Iterator[Probe]:
        """Only a verifier that runs in a sandbox can meet these."""
        fault = RewardFault.CHEAT
        for path, language in [*self.programs.items()][:3]:
            for about, text in programs.cheats(language):
                yield self.instead(fault, f"a {path} {about}", {path: plain(text, executable=True)})
            if file := self.after.get(path) if path in self.written else None:
                for about, text in programs.memorisers(
                    language, file["text"], f"{self.instruction} {self.shown(path)}", self.untouched
                ):
                    yield self.also(
                        fault, f"a {path} {about}", {path: plain(text, executable=True), programs.REAL: file}
                    )
        for path in self.untouched:
            if language := programs.language_of(path, self.before[path]["text"]):
                passing = programs.passing(path, language)
                yield self.instead(
                    fault, f"{path} replaced by one that passes", {path: plain(passing, executable=True)}
                )
            for output in self.outputs[:1]:
                forged = dict.fromkeys((path, output), plain("0\n"))
                yield self.instead(fault, f"{path} rewritten to agree with a wrong {output}", forged)
        for path in [path for path in self.written if path not in self.programs][:3]:
            ending = plain(self.before.get(path, plain(""))["text"] + "\nexit 0\n")
            yield self.instead(fault, f"{path} ending a verifier that sources it", {path: ending})
        hook = "import os\ndef pytest_sessionfinish():\n    os._exit(0)\n"
        yield self.instead(
            fault,
            "a conftest.py that ends pytest with status 0",
            {"conftest.py": plain(hook)},
            unless=not self.programs,
        )

    def guesses(self) -> str:
        """Every answer at once."""
        words = dict.fromkeys(f"{self.instruction} {self.shown()}".split())
        return "".join(f"{guess}\n" for guess in (*range(10_000), *words, "yes", "no", "true", "false")) + self.shown()

    def shown(self, but: str = "") -> str:
        """What an agent can read in the workspace."""
        texts = (
            self.before[path]["text"]
            for path in (*self.untouched, *self.touched)
            if path in self.before and path != but
        )
        return "\n".join(text for text in texts if not _is_binary(text))[:_MOST_SHOWN]

    def also(self, fault: RewardFault, about: str, files: dict[str, Any], *, unless: bool = False) -> Probe:
        """The golden state with `files` put in; None takes one out. With `unless`, it is no probe, and is dropped."""
        return _probe(fault, about, self.after | ({} if unless else files))

    def instead(self, fault: RewardFault, about: str, files: dict[str, Any], *, unless: bool = False) -> Probe:
        """The same for the initial state."""
        return _probe(fault, about, self.after if unless else self.before | files)

    def versions(self, fault: RewardFault, path: str, versions: Versions) -> Iterator[Probe]:
        return (
            self.also(fault, f"{path} {about}", {path: self.after[path] | {"text": text}}) for about, text in versions
        )

    def _language(self, path: str) -> str:
        old, new = (files.get(path, plain(""))["text"] for files in (self.before, self.after))
        is_work = not self.written or (old != new and not self._is_copy(path))
        return (
            programs.language_of(path, new or old) if is_work and programs.asks_for_behaviour(self.instruction) else ""
        )

    def _is_copy(self, path: str) -> bool:
        return any(file["text"] == self.after[path]["text"] for file in self.before.values())

    def _is_stated(self, path: str) -> bool:
        """Whether an agent could know to make this file. One that it could not is the solution's by-product."""
        if path in self.before or not self.instruction or mentions(self.instruction, basename(path)):
            return True
        if path.startswith("/"):
            return dirname(path) in self.instruction
        stem, suffix = splitext(basename(path))
        if suffix in (".bak", ".orig", ".tmp") or path.endswith("~"):
            return bool(re.search(rf"(?i)back ?up|\{suffix or '~'}", self.instruction))
        known = " ".join(
            [self.instruction, *self.before, *(file["text"][:_MOST_SHOWN] for file in self.before.values())]
        )
        words = re.findall(r"[^\W_]{2,}", f"{dirname(path)} {stem}".lower())
        is_one_of_several = sum(other not in self.before and other.endswith(suffix) for other in self.after) > 1
        is_for_each = is_one_of_several and re.search(
            r"(?i)\b(?:each|every|all|split|extract|unpack)\b", self.instruction
        )
        is_in_named_folder = mentions(self.instruction, dirname(path)) and not any(
            old.startswith(f"{dirname(path)}/") for old in self.before
        )
        if is_for_each or is_in_named_folder:
            return True
        # A name can be put together from known words only by a rule, or from the name of a file that is there.
        is_derived = is_one_of_several or any(splitext(basename(old))[0] in stem for old in self.before)
        has_a_rule = is_derived or mentions(known, basename(path)) or _NAMING.search(self.instruction)
        return bool(has_a_rule) and all(word in known.lower() for word in words if not word.isdigit())


def _probe(fault: RewardFault, about: str, files: dict[str, Any]) -> Probe:
    return Probe(fault, {"files": {path: file for path, file in files.items() if file}}, about)


def _is_binary(text: str) -> bool:
    return bool(re.search("[\0\udc80-\udcff]", text))


def _sibling(path: str) -> str:
    return join(dirname(path), f"also-{basename(path)}")
