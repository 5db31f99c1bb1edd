"""A bash that lasts from one command to the next, spoken to over its standard input and output alone."""

import os
import queue
import re
import secrets
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.sandboxes import Box, SandboxLimits
from agentlint.gym_env.sandboxes.bwrap import Child
from agentlint.gym_env.sandboxes.program import TIMED_OUT, preamble, quoted

# Interactive, so that Ctrl+C and syntax errors end the command and not the shell. Its prompts go nowhere.
BASH = ("bash", "--noprofile", "--norc", "--noediting", "+H", "+o", "history", "-i")
FLOOD_BYTES = 2**25
START_SECONDS, GRACE_SECONDS = 60, 1.0
# Colours, and what bash says of its missing terminal whenever a signal ends a command.
_NOISE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|bash: \[\d+: \d+ \(\d+\)\] tcsetattr: .*\n")


@dataclass(frozen=True)
class CommandResult:
    output: str
    exit_code: int
    problem: str = ""  # what was done to the command or the shell


class Shell:
    """A lasting bash. It starts on the first command, and again, in the same folder, after it has ended."""

    def __init__(self, box: Box, environment: Mapping[str, str], limits: SandboxLimits) -> None:
        self._box, self._environment, self._limits = box, environment, limits
        self._child: Child | None = None
        self._chunks: queue.Queue[bytes] = queue.Queue()
        self._unread = b""
        self._directory, self._status = "", 0
        self._has_run = False

    def run(self, command: str, seconds: float) -> CommandResult:
        """Run a command line. Raises `EnvironmentFault` only if the sandbox cannot start at all."""
        if not self._is_alive:
            try:
                self._start()
            except EnvironmentFault as fault:
                if not self._has_run:
                    raise
                return CommandResult("", 126, str(fault))  # an earlier command may have broken it, as by deleting bash
        self._has_run = True
        recall = f"(exit {self._status}) && :; " if self._status and "$?" in command else ""
        output = _Output(self._limits.output_characters)
        mark = self._send(f"{recall}\\builtin eval -- {quoted(command)} </dev/null >&213 2>&213 213>&-")
        status, problem = self._read(mark, output, seconds, FLOOD_BYTES), ""
        if status is None and self._is_alive:
            flooded = output.size > FLOOD_BYTES
            problem = "interrupted: too much output" if flooded else f"interrupted after {seconds:g} seconds"
            self._box.interrupt()
            status = None if self._read(mark, output, GRACE_SECONDS) is None else TIMED_OUT
        if status is None:
            exit_code = self._child.process.returncode if self._child and not problem else None
            status = TIMED_OUT if exit_code is None else exit_code % 256
            ended = "the shell ended, with its variables and background jobs; the next command gets a new one"
            problem = "; ".join(filter(None, (problem, ended)))
            self.stop()
        self._status = status
        return CommandResult(output.text(), status, problem)

    def stop(self) -> None:
        if self._child:
            self.abandon()
            self._box.stop()

    def abandon(self) -> None:
        """Stop listening. Closing the box is then all that is left to do."""
        self._child = None
        with suppress(queue.Empty):  # frees the reader, which then sees that it is no longer wanted
            while True:
                self._chunks.get_nowait()

    @property
    def _is_alive(self) -> bool:
        return bool(self._child and not self._child.ended.is_set())

    def _start(self) -> None:
        self.stop()
        self._child = child = self._box.start(BASH, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        assert child.process.stdout
        self._chunks, self._unread = queue.Queue(16), b""
        source = os.dup(child.process.stdout.fileno())
        threading.Thread(target=self._pump, args=(child, source, self._chunks), daemon=True).start()
        back = f"; cd -- {quoted(self._directory)}" if self._directory else ""
        opening = f"exec 213>&1 >/dev/null 2>&1; unset HISTFILE; {preamble(self._environment, self._limits)}{back}"
        if self._read(self._send(opening), _Output(100), START_SECONDS) is None:
            problem = child.last_words()
            self.stop()
            raise EnvironmentFault(f"the sandbox did not start: {problem or 'no answer'}")

    def _pump(self, child: Child, source: int, chunks: "queue.Queue[bytes]") -> None:
        with open(source, "rb", buffering=0) as stream:
            while self._child is child:
                chunks.put(chunk := stream.read(2**16))
                if not chunk:
                    break

    def _send(self, line: str) -> re.Pattern[bytes]:
        """Send a line, and give the pattern of the mark that follows its output.

        The mark is printed by a line of its own, since Ctrl+C drops the rest of one.
        """
        assert self._child and self._child.process.stdin
        stream, token = self._child.process.stdin, secrets.token_hex(8)
        data = f'{line}\n\\builtin printf \'\\0%s %d %.900s\\0\' {token} "$?" "${{PWD-}}" >&213; set +e\n'.encode()

        def write() -> None:
            rest = memoryview(data)
            with suppress(OSError, ValueError):  # it has ended, which the reader will find
                while rest:
                    rest = rest[stream.write(rest) :]

        if len(data) <= 4096:
            write()
        else:  # more than a pipe is sure to hold
            threading.Thread(target=write, daemon=True).start()
        return re.compile(rb"\x00%s (\d+) ([^\0]*)\0" % token.encode())

    def _read(
        self, mark: re.Pattern[bytes], output: "_Output", seconds: float, most: float = float("inf")
    ) -> int | None:
        """The command's status, or None if it did not come."""
        deadline = time.monotonic() + seconds
        while not (found := mark.search(self._unread)):
            output.add(self._unread[:-1024])  # the rest may be the start of the mark
            self._unread = self._unread[-1024:]
            left = deadline - time.monotonic()
            chunk = self._next_chunk(left) if left > 0 and output.size <= most else None
            if chunk is None:
                kept = self._unread.rfind(b"\0") if self._is_alive else -1
                kept = len(self._unread) if kept < 0 else kept
                output.add(self._unread[:kept])
                self._unread = self._unread[kept:]
                return None
            self._unread += chunk
        output.add(self._unread[: found.start()])
        self._unread, self._directory = self._unread[found.end() :], found[2].decode(errors="replace")
        return int(found[1])

    def _next_chunk(self, seconds: float) -> bytes | None:
        """None once the shell has ended."""
        assert self._child
        was_alive = self._is_alive
        try:
            chunk = self._chunks.get(timeout=min(seconds, 0.1))
        except queue.Empty:
            return b"" if was_alive else None
        if not chunk:
            self._child.ended.wait(seconds)
        return chunk or None


class _Output:
    """A command's output, of which the start and the end are kept."""

    def __init__(self, characters: int) -> None:
        self._half = characters // 2
        self._room = 4 * characters
        self._head = self._tail = b""
        self.size = 0

    def add(self, data: bytes) -> None:
        self.size += len(data)
        space = self._room - len(self._head)
        self._head += data[:space]
        self._tail = (self._tail + data[space:])[-self._room :]

    def text(self) -> str:
        text = _NOISE.sub("", (self._head + self._tail).decode(errors="replace")).replace("\0", "\ufffd")
        if len(text) <= 2 * self._half and self.size <= 2 * self._room:
            return text
        return f"{text[: self._half]}\n[{self.size:,} bytes in all; the middle is left out]\n{text[-self._half :]}"
