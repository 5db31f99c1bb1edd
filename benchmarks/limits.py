"""Gives the program the worst files past its limits and within them, under a cap on memory and time."""

import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from agentlint.lint.markdown.lines import MAX_LINES
from agentlint.lint.repo.repository import MAX_FILE_BYTES
from agentlint.runs.compression import zstd
from benchmarks.corpus import clean_environment, program
from benchmarks.hostile.shapes import LOG_SHAPES, SHAPES, STEP_SHAPES

MEMORY_CAP = 2 * 2**30
SECONDS_CAP = 120
MB = 10**6
LOG_STEPS = 20_000
PARTS = ("refusals", "guidance", "logs", "patterns")
PROJECT = {"Makefile": "test:\n", "package.json": '{"scripts": {"test": "x"}}', "pnpm-lock.yaml": "", "src/a.py": ""}
SKILL = ".claude/skills/a/SKILL.md"
RECORD = b'{"type": "user", "message": {"role": "user", "content": "Hello"}}\n'
IMPORT = "runs import"


class Measured(NamedTuple):
    seconds: float  # of CPU
    megabytes: float
    output: str
    status: int

    @property
    def survived(self) -> bool:
        return self.status >= 0 and "Traceback" not in self.output and "MemoryError" not in self.output


def alias_bomb() -> bytes:
    levels = (f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 30))
    return f"---\nl0: &l0 [a]\n{''.join(levels)}name: *l29\ndescription: *l29\n---\nText.\n".encode()


def endless(compress: Callable[[bytes], bytes], unit: bytes) -> bytes:
    """Both formats read members in a row as one stream. This one would give 100 GB."""
    return compress(RECORD) + compress(unit * (100 * MB // len(unit))) * 1000


# Each: the file, its content, the command, and words that the answer must hold.
REFUSALS: dict[str, tuple[str, Callable[[], bytes], str, str]] = {
    "200 MB of guidance": ("AGENTS.md", lambda: b"- Text.\n" * 25 * MB, "check", "limit of 4 MiB"),
    "10 MB line of guidance": ("AGENTS.md", lambda: b"word " * 2 * MB, "archive", "limit of 4 MiB"),
    "a million items": ("AGENTS.md", lambda: b"- a\n" * MB, "check", "limit of 20,000 lines"),
    "alias bomb": (SKILL, alias_bomb, "check", "`name` is not text"),
    "YAML 10,000 deep": (SKILL, lambda: b"---\na: " + b"[" * 10_000 + b"\n---\n", "check", "more than 2,000"),
    "list 10,000 deep on a line": ("AGENTS.md", lambda: b"- " * 10_000 + b"a\n", "check", "Checked 1 file"),
    "list 10,000 deep": ("AGENTS.md", lambda: b"".join(b"  " * n + b"- a\n" for n in range(10_000)), "check", "4 MiB"),
    "TOML 10,000 deep": ("agentlint.toml", lambda: b"a = " + b"[" * 10_000, "check", "nested too deeply"),
    "TOML key 100,000 deep": ("agentlint.toml", lambda: b"a." * 100_000 + b"a = 1", "check", "limit of 32 parts"),
    "baseline 10,000 deep": (".agentlint/baseline.json", lambda: b"[" * 10_000, "check", "nested too deeply"),
    "record 10,000 deep": (".agentlint/archive/a.json", lambda: b"[" * 10_000, "restore", "nested too deeply"),
    "200 MB record": (".agentlint/archive/a.json", lambda: b" " * 200 * MB, "restore", "limit of 64 MiB"),
    "200 MB of outcomes": ("a.csv", lambda: b"a,pass\n" * 29 * MB, f"{IMPORT} src --outcomes", "limit of 16 MiB"),
    "200 MB log on a line": ("a.json", lambda: b"[" + b"{}," * 67 * MB, IMPORT, "limit of 64 MiB"),
    "200 MB log as a document": ("a.json", lambda: b"[\n" + b" {},\n" * 40 * MB, IMPORT, "limit of 64 MiB"),
    "200 MB line in a log": ("a.jsonl", lambda: RECORD + b"a" * 200 * MB, IMPORT, "limit of 64 MiB"),
    "log 10,000 deep": ("a.json", lambda: b"[" * 10_000 + b"]" * 10_000, IMPORT, "nested too deeply"),
    **{
        f"endless {name} in {suffix}": (f"a.jsonl{suffix}", partial(endless, compress, unit), IMPORT, "expands past")
        for suffix, compress in ((".gz", gzip.compress), (".zst", zstd.compress))
        for name, unit in (("records", RECORD), ("line", b"a"), ("blank lines", b"\n"))
    },
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--only", multiple=True, help="Run just the input of this name.")
def main(parts: tuple[str, ...], only: tuple[str, ...]) -> None:
    figures: dict[str, object] = {}
    failures = []
    for part in parts or PARTS:
        if part == "patterns":
            figures["patterns_tried"], slow = _patterns()
            failures += slow
            continue
        results = {}
        for name, measure in {"refusals": _refusals, "guidance": _guidance, "logs": _logs}[part]():
            if name in only or not only:
                results[name], is_right = measure()
                failures += [name] * (not is_right)
                seconds, megabytes, output, _ = results[name]
                click.echo(f"{name:36}{seconds:7.2f} s{megabytes:7.0f} MB  {'' if is_right else output[-300:]}")
        if results:
            figures[f"{part}_tried"] = len(results)
            figures[f"{part}_worst_s"] = round(max(one.seconds for one in results.values()), 2)
            figures[f"{part}_worst_mb"] = round(max(one.megabytes for one in results.values()))
    click.echo(json.dumps(figures | {"failures": failures}))
    sys.exit(bool(failures))


def _refusals() -> Iterator[tuple[str, Callable]]:
    def measure(path: str, content: Callable[[], bytes], command: str, words: str) -> tuple[Measured, bool]:
        result = _run(path, content, f"{command} {path}" if command.startswith(IMPORT) else command)
        return result, result.survived and words in result.output

    return ((name, partial(measure, *case)) for name, case in REFUSALS.items())


def _guidance() -> Iterator[tuple[str, Callable]]:
    def measure(name: str) -> tuple[Measured, bool]:
        path = ".claude/rules/a.md" if name.startswith("frontmatter") else "CLAUDE.md"
        result = _run(path, lambda: SHAPES[name].text(MAX_FILE_BYTES, MAX_LINES).encode(), "check")
        return result, result.survived and result.status < 2 and "unreadable-file" not in result.output

    return ((name, partial(measure, name)) for name in SHAPES)


def _logs() -> Iterator[tuple[str, Callable]]:
    def measure(steps: Callable[[], list[tuple]]) -> tuple[Measured, bool]:
        result = _run("a.json", lambda: _chat(steps()), "refresh --logs a.json")
        return result, result.survived and "Read 1 run" in result.output

    def long_line(parts: tuple) -> list[tuple]:
        return [tuple(part.text(10 * MB) if isinstance(part, tuple) else part for part in parts)]

    def many_steps(command: str) -> list[tuple]:
        return [(command.replace("{n}", str(n)), "1 passed") for n in range(LOG_STEPS)]

    yield from ((name, partial(measure, partial(long_line, parts))) for name, parts in LOG_SHAPES.items())
    yield from ((name, partial(measure, partial(many_steps, command))) for name, command in STEP_SHAPES.items())


def _patterns() -> tuple[int, list[str]]:
    from benchmarks.hostile.patterns import slow_text, uses

    found = uses()
    return len(found), [f"{use.place} on {text!r}" for use in found if (text := slow_text(use)) is not None]


def _chat(steps: list[tuple]) -> bytes:
    messages: list[dict] = [{"role": "user", "content": "Fix it."}, {"role": "assistant", "content": "Yes."}]
    for number, (command, output) in enumerate(steps):
        call = {"id": str(number), "function": {"name": "bash", "arguments": json.dumps({"command": command})}}
        answered = [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": str(number), "content": output},
        ]
        messages += answered if command else [{"role": "user", "content": output}]
    return json.dumps({"messages": messages}).encode() + b"\n"


def _run(path: str, content: Callable[[], bytes], command: str) -> Measured:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        root, environment = Path(scratch, "project"), clean_environment(Path(scratch))
        for name in (*PROJECT, path):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(PROJECT.get(name, ""))
        subprocess.run(["git", "init", "-q"], cwd=root, env=environment, check=True)
        # In a process of its own, because a child's peak memory starts from its parent's.
        if not (writer := os.fork()):
            (root / path).write_bytes(content())
            os._exit(0)
        os.waitpid(writer, 0)
        arguments = [program("agentlint"), *command.split()]
        process = subprocess.Popen(arguments, cwd=root, env=environment, stdout=output, stderr=output, preexec_fn=_cap)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(max(0, output.tell() - MB))
        said = output.read().decode(errors="replace")
    return Measured(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, said, process.returncode)


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


if __name__ == "__main__":
    main()
