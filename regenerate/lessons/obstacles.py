"""What gets in the way of any command: the shell, the PATH, the sandbox and the harness's refusals."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from agentlint.lint.repo.repository import upwards
from agentlint.regenerate.evidence.checkout import Checkout, join
from agentlint.regenerate.evidence.quotes import quote_from
from agentlint.regenerate.evidence.safety import is_harmless, is_plain_path
from agentlint.regenerate.evidence.trace import ESCAPED, Failure, Trace
from agentlint.regenerate.evidence.values import PROGRAM
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, code, independent, listing
from agentlint.regenerate.lessons.spelling import HALF, occurrences_of, stem_of
from agentlint.regenerate.lessons.traps import DISSENT, cost_of, traps
from agentlint.runs.commands.effects import git_words
from agentlint.runs.commands.programs import Words
from agentlint.runs.commands.shell import WRAPPERS

Met = tuple[Trace, Failure]
Key = TypeVar("Key", bound=Hashable)
MAX_NAMED = 4
NOT_FOUND = re.compile(r": ([\w.+-]{1,30}): (?:command )?not found$")
DENIED = "permission denied: "
HTTP_REFUSAL = re.compile(r"\b40[13]\b")
ZSH = re.compile(r"\(eval\)|(?:\S{0,30}/)?zsh\b")
# Where zsh parts from the bash that agents write: what its error shows, the name for that, and what to do.
ZSH_RULES = (
    (
        re.compile(r"no matches found"),
        "glob",
        "quote globs and URLs, since a pattern that matches nothing aborts the command",
    ),
    (re.compile(r": =\S{0,80} not found"), "equals", "quote a word that starts with an equals sign"),
    (re.compile(r"read-only variable: status"), "status", "do not name a variable status, which is read-only"),
)


def failures_in(corpus: Corpus) -> list[Met]:
    """Less the errors that passing tests print too."""
    harmless = {key for trace in corpus.traces for key in trace.harmless_errors}
    return [(trace, failure) for trace in corpus.traces for failure in trace.failures if failure.key not in harmless]


def evidence_of(met: Iterable[Met]) -> tuple[Occurrence, ...]:
    return independent(Occurrence(trace, failure.command.step) for trace, failure in met)


def grouped(met: Iterable[Met], key: Callable[[Failure], Key]) -> list[tuple[Key, list[Met]]]:
    """Failures by `key`, less those for which it is empty, with the group that most runs are in first."""
    groups: dict[Key, list[Met]] = defaultdict(list)
    for one in met:
        if name := key(one[1]):
            groups[name].append(one)
    return sorted(groups.items(), key=lambda group: (-len(evidence_of(group[1])), str(group[0])))


def shell_rules(corpus: Corpus) -> Iterator[Lesson]:
    """One line for all that the user's shell keeps rejecting."""
    by_zsh = [one for one in corpus.once(failures_in) if one[1].speaker == "shell" and ZSH.match(one[1].text)]
    broken = [(name, advice, [one for one in by_zsh if shown.search(one[1].text)]) for shown, name, advice in ZSH_RULES]
    if usual := [one for one in broken if corpus.is_enough(evidence_of(one[2]))]:
        evidence = evidence_of(met for _, _, its in usual for met in its)
        text = f"- The shell is zsh: {'; '.join(advice for _, advice, _ in usual)}."
        claim = LessonClaim("shell", "", ("zsh",), tuple(name for name, _, _ in usual))
        yield Lesson(claim, text, evidence, cost_of(evidence), is_local=True)


def escaped_marks(corpus: Corpus) -> Iterator[Lesson]:
    """Some agents' shell tools change a command on its way to the shell."""
    met = [one for one in corpus.once(failures_in) if one[1].key == ESCAPED]
    if corpus.is_enough(evidence := evidence_of(met)):
        openings = grouped(
            met, lambda failure: failure.command.invocation.name + failure.command.invocation.arguments[:1]
        )
        usual = [words for words, _ in openings[:1] if corpus.values.is_public(words, "")]
        where = f"inline code, as with {code(usual[0])}" if usual else "inline code"
        text = f"- The shell tool escapes `!` in {where}, and breaks it; put such code in a file."
        yield Lesson(LessonClaim("shell", "", ("`!`",)), text, evidence, cost_of(evidence), is_local=True)


def program_not_found(failure: Failure) -> str:
    words = (word for word in failure.named if word == failure.command.words[0] or word in WRAPPERS)
    # A folder on the PATH that has the program's name, or a broken link, gives "permission denied".
    is_missing = failure.speaker == "shell" and (failure.command.cause == "command not found" or DENIED in failure.text)
    return next(filter(PROGRAM.fullmatch, words), "") if is_missing else ""


def _missing_from_a_recipe(failure: Failure, checkout: Checkout) -> str:
    """A program that one of the project's tasks starts."""
    found = NOT_FOUND.search(failure.text) if failure.speaker == "shell" else None
    return found[1] if found and PROGRAM.fullmatch(found[1]) and checkout.mentions(found[1], "") else ""


def missing_programs(corpus: Corpus) -> Iterator[Lesson]:
    """One line for the programs that the shell never found, and that no run found a stand-in for."""
    swaps = (one.claim for one in corpus.once(traps) if one.claim.kind in ("swap", "fallback"))
    cured = {claim.subject[0] for claim in swaps if not corpus.checkout.objection(claim.remedy, claim.folder)}

    def program(failure: Failure) -> str:
        return program_not_found(failure) or _missing_from_a_recipe(failure, corpus.checkout)

    missing = [
        (name, met)
        for name, met in grouped(corpus.once(failures_in), program)
        if corpus.is_enough(evidence_of(met)) and name not in cured and not _worked_since((name,), met, corpus)
    ][:MAX_NAMED]
    if missing:
        evidence, names = evidence_of(one for _, met in missing for one in met), tuple(name for name, _ in missing)
        are = "is" if len(names) == 1 else "are"
        text = f"- {listing(map(code, names))} {are} not installed, or not on the shell's PATH."
        claim = LessonClaim("missing", "", ("PATH",), names)
        yield Lesson(claim, text, evidence, cost_of(evidence), is_local=True, warns_of=tuple((one,) for one in names))


def against_missing(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which the program was found. Once the shell has missed it, a run may have changed its PATH."""
    uses = [use for name in claim.remedy for use in corpus.attempts_at((name,))]
    missed = {trace.origin for trace, attempt in uses if attempt.cause == "command not found"}
    return list(occurrences_of(use for use in uses if use[1].result == "passed" and use[0].origin not in missed))


def refused_commands(corpus: Corpus) -> Iterator[Lesson]:
    """The commands that a hook or a sandbox keeps refusing. A refused line holds others, which run when alone."""
    for speaker in ("harness", "user"):
        refusals = [one for one in corpus.once(failures_in) if one[1].speaker == speaker]
        refused = [
            (stem, met)
            for stem, met in grouped(refusals, lambda failure: plain_stem(failure, corpus))
            if len(evidence_of(met)) >= min(2, corpus.min_runs) and not _worked_since(stem, met, corpus)
        ][:MAX_NAMED]
        met = [one for _, its in refused for one in its]
        if corpus.is_enough(evidence := evidence_of(met)):
            stems = tuple(stem for stem, _ in refused)
            names, them = listing(map(code, stems)), "it" if len(stems) == 1 else "them"
            is_a_hook = sum("hook" in failure.text.lower() for _, failure in met) > HALF * len(met)
            text = f"- {'A hook' if is_a_hook else 'The harness'} denies {names}; leave {them} to the user."
            text = f"- Ask before running {names}." if speaker == "user" else text
            claim = LessonClaim("refused", "", (speaker,), tuple(" ".join(stem) for stem in stems))
            is_local = not (is_a_hook and '"hooks"' in corpus.checkout.text(".claude/settings.json"))
            yield Lesson(claim, text, evidence, cost_of(evidence), None, speaker == "user", is_local, warns_of=stems)


def against_refusal(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which every one of the commands was let through."""
    passed = [
        occurrences_of(one for one in corpus.attempts_at(tuple(stem.split())) if one[1].worked) for stem in claim.remedy
    ]
    fewest = min(passed, key=len, default=())
    return list(fewest)


def sandboxed_commands(corpus: Corpus) -> Iterator[Lesson]:
    """The commands that keep failing in the agent's sandbox, and then work unchanged outside it."""
    freed: list[Met] = []
    for trace in (trace for trace in corpus.traces if trace.unsandboxed):
        outside = set(trace.unsandboxed)
        worked = {(stem_of(one), one.epoch): one.step for one in trace.attempts if one.step in outside and one.worked}
        for failure in (one for one in trace.failures if one.command.step not in outside):
            if worked.get((stem_of(failure.command), failure.command.epoch), -1) > failure.command.step:
                freed.append((trace, failure))
    subcommands = {plain_stem(failure, corpus) for _, failure in freed}
    widely = {name for name, count in Counter(stem[:1] for stem in subcommands).items() if count >= MAX_NAMED}

    def named(failure: Failure) -> Words:
        stem = plain_stem(failure, corpus)
        return stem[:1] if stem[:1] in widely - {("git",)} else stem  # most of git needs nothing

    groups = grouped(freed, named)
    usual = [(stem, met) for stem, met in groups if len(evidence_of(met)) >= min(2, corpus.min_runs)][:MAX_NAMED]
    if corpus.is_enough(evidence := evidence_of(one for _, met in usual for one in met)):
        stems = tuple(stem for stem, _ in usual)
        fail, them = ("fails", "it") if len(stems) == 1 else ("fail", "them")
        is_offline = corpus.is_enough(evidence_of(one for one in freed if one[1].command.cause == "unknown host"))
        sandbox = "the sandbox, which has no network" if is_offline else "the sandbox"
        text = f"- {listing(map(code, stems))} {fail} inside {sandbox}; ask for the user's approval to run {them}."
        claim = LessonClaim("sandboxed", "", ("sandbox",), tuple(" ".join(stem) for stem in stems))
        yield Lesson(claim, text, evidence, cost_of(evidence), is_local=True, warns_of=stems)


def against_sandbox(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """Runs in which one of the commands worked, and that never had to leave the sandbox."""
    uses = (use for stem in claim.remedy for use in corpus.attempts_at(tuple(stem.split())))
    inside = [use for use in uses if not use[0].unsandboxed and len(use[1].words) > 2]
    failing = {trace.origin for trace, attempt in inside if not attempt.worked}
    return list(occurrences_of(use for use in inside if use[1].result == "passed" and use[0].origin not in failing))


def failing_servers(corpus: Corpus) -> Iterator[Lesson]:
    """The MCP servers whose tools keep failing in one way. A server is set up by each user."""
    seen: dict[tuple[str, str], list[Occurrence]] = defaultdict(list)
    for trace in corpus.traces:
        for step, tool, text in trace.tool_errors:
            if server := re.fullmatch(r"mcp__(?:plugin_[a-z]+_)?([a-z][a-z-]{1,30})__.+", tool):
                quote, status = quote_from(text), HTTP_REFUSAL.search(text)
                reason = status[0] if status else "" if quote.names else quote.text
                seen[server[1], reason] += [Occurrence(trace, step)] if reason and is_harmless(server[1]) else []
    for (name, reason), found in sorted(seen.items()):
        if corpus.spans_tasks(evidence := independent(found)):
            text = f"- The {code(name)} MCP server's tools often fail here with {code(reason)}."
            yield Lesson(LessonClaim("server", "", (name,)), text, evidence, cost_of(evidence), is_local=True)


def left_in_a_folder(corpus: Corpus) -> Iterator[Lesson]:
    """Paths from the root that failed because an earlier `cd` still held."""

    def folder(failure: Failure) -> str:
        paths = (word.rstrip("/") for word in failure.named if failure.stayed_in and word[0] not in "-./")
        has = corpus.checkout.has
        return failure.stayed_in if any(has(path) and not has(path, failure.stayed_in) for path in paths) else ""

    groups = grouped(corpus.once(failures_in), folder)
    if corpus.is_enough(evidence := evidence_of(one for _, met in groups for one in met)):
        usual = corpus.checkout.package_of(groups[0][0]) or groups[0][0]
        text = (
            f"- The shell stays in {code(usual + '/')} after a cd, and paths from the repository root then fail: "
            "change folders in a subshell, or go back before running git."
        )
        yield Lesson(LessonClaim("stays", "", ("cd",)), text, evidence, cost_of(evidence), paths=(usual,))


def ignored_paths(corpus: Corpus) -> Iterator[Lesson]:
    """What runs keep trying to commit, and git ignores."""
    tried: dict[str, list[Occurrence]] = defaultdict(list)
    for trace in corpus.unfailed:
        troubled = {failure.command.step for failure in trace.failures}
        for attempt in (one for one in trace.attempts if one.step in troubled and not one.worked):
            words = git_words(attempt.words)
            for path in (join(attempt.folder, word) for word in words[1:] if words[0] == "add" and word[0] != "-"):
                for above in upwards(path)[:-1] if is_plain_path(path) and path[0] != "/" and ".." not in path else ():
                    tried[above if above == path else f"{above}/"].append(Occurrence(trace, attempt.step))
    ignored = are_ignored([path for path, seen in tried.items() if corpus.is_enough(seen)], corpus.checkout)
    for path in sorted(path for path in ignored if not any(path != one and path.startswith(one) for one in ignored)):
        evidence = independent(tried[path])
        text = f"- Git ignores {code(path)}; do not try to commit {'what is in it' if path[-1] == '/' else 'it'}."
        yield Lesson(LessonClaim("ignored", "", (path,)), text, evidence, cost_of(evidence), absent=(path,))


def are_ignored(paths: Iterable[str], checkout: Checkout) -> set[str]:
    """Those of `paths` that git ignores. A folder is asked about by a new file, since some may be in it by force."""
    probes = {f"{path}any" if path.endswith("/") else path: path for path in paths}
    return {probes[one] for one in checkout.repository.ignored_among(probes)} if probes else set()


def plain_stem(failure: Failure, corpus: Corpus) -> Words:
    stem = stem_of(failure.command)[len(failure.command.variables) :]
    return stem if corpus.values.is_public(stem, failure.command.folder) else ()


def _worked_since(stem: Words, met: list[Met], corpus: Corpus) -> bool:
    """Whether a command ran in enough runs, from the first that it failed in, to doubt that it is the cause."""
    since = min(trace.started for trace, _ in met)
    ran = occurrences_of(use for use in corpus.attempts_at(stem) if use[1].worked and use[0].started > since)
    return len(ran) > DISSENT * len(evidence_of(met))
