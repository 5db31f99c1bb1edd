"""Peak memory and speed of `runs import` and `refresh` on one large log, in each of several shapes.

The logs are generated. Speed is that of the whole command, by the processor time of all its processes and by the
clock. Memory is that of its largest process. Needs a POSIX system.
"""

import argparse
import base64
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

MB = 10**6
STARTED = "2026-03-01T09:00:00Z"
SESSION = "6513270e-269e-4d37-b2a7-4de452e6b438"
LONG = "@long@"  # stands for a text that is written in pieces, so that this process stays small
Record = dict[str, Any]


class Shape(NamedTuple):
    place: str  # of the long text: output, arguments, image or details
    size: int  # of that text in each call, in bytes


SHAPES = {
    "small-records": Shape("output", 40),
    "usual": Shape("output", 4000),
    "large-outputs": Shape("output", 1_900_000),
    "one-huge-output": Shape("output", 300 * MB),
    "large-arguments": Shape("arguments", 200_000),
    "huge-arguments": Shape("arguments", 50 * MB),
    "images": Shape("image", 2 * MB),
    "long-lists": Shape("details", 12 * MB),
}


def claude_code(number: int, place: str, root: Path) -> Iterator[Record]:
    def record(role: str, content: Any, **more: Any) -> Record:
        facts = {"uuid": str(uuid.uuid4()), "sessionId": SESSION, "cwd": str(root), "timestamp": STARTED}
        usage = {"id": f"msg_{number:024}", "usage": {"input_tokens": 9, "output_tokens": 9}} if role != "user" else {}
        return {"type": role, **facts, "message": {"role": role, "content": content, **usage}, **more}

    if not number:
        yield record("user", "Fix the rounding.")
    call = f"toolu_{number:024}"
    tool, given = "Bash", {"command": f"pytest tests/test_{number % 997}.py -k case_{number}"}
    if place == "arguments":
        tool, given = "Write", {"file_path": f"{root}/data_{number}.txt", "content": LONG}
    yield record("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}])
    image = [{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": LONG}}]
    content = {"output": LONG, "image": image}.get(place, "1 passed")
    details = {"toolUseResult": {"structuredPatch": [{"lines": [LONG]}]}} if place == "details" else {}
    yield record("user", [{"type": "tool_result", "tool_use_id": call, "content": content}], **details)


def codex(number: int, place: str, root: Path) -> Iterator[Record]:
    def record(kind: str = "response_item", /, **payload: Any) -> Record:
        return {"timestamp": STARTED, "type": kind, "payload": payload}

    if not number:
        yield record("session_meta", id=SESSION, cwd=str(root))
        yield record(type="message", role="user", content=[{"type": "input_text", "text": "Fix the rounding."}])
    call = f"call_{number:024}"
    if place == "arguments":
        patch = f"*** Begin Patch\n*** Add File: data_{number}.txt\n{LONG}\n*** End Patch"
        yield record(type="custom_tool_call", call_id=call, name="apply_patch", input=patch)
    else:
        given = json.dumps({"cmd": f"pytest tests/test_{number % 997}.py -k case_{number}"})
        yield record(type="function_call", call_id=call, name="exec_command", arguments=given)
    image = [{"type": "input_image", "image_url": f"data:image/png;base64,{LONG}"}]
    output = {"output": f"Process exited with code 0\nOutput:\n{LONG}", "image": image}.get(place, "Done")
    yield record(type="function_call_output", call_id=call, output=output)
    if place == "details":
        yield record("compacted", message="", replacement_history=[LONG])


AGENTS: dict[str, Callable[[int, str, Path], Iterator[Record]]] = {"claude-code": claude_code, "codex": codex}


def write_log(file: Path, agent: str, shape: Shape, size: int, root: Path) -> None:
    draw = random.Random(0)
    if shape.place == "image":
        pieces = [base64.b64encode(draw.randbytes(57)) for _ in range(20_000)]
    else:
        # One emoji makes Python keep a whole string at four bytes a character.
        ending = '", "' if shape.place == "details" else "\\n"
        lines = (f"tests/test_{draw.getrandbits(40):x}.py::test_total PASSED" for _ in range(20_000))
        pieces = [f"{line}{'' if at % 500 else ' 🎉'}{ending}".encode() for at, line in enumerate(lines)]
    with file.open("wb") as log:
        for number in count():
            if log.tell() >= size:
                return
            for record in AGENTS[agent](number, shape.place, root):
                before, has_long, after = json.dumps(record).encode().partition(LONG.encode())
                log.write(before)
                left = min(shape.size, size) if has_long else 0
                while left > 0:
                    left -= log.write(b"".join(draw.choices(pieces, k=min(1 + left // 80, 10_000))))
                log.write(after + b"\n")


def measure(program: str, root: Path, *arguments: str) -> tuple[int, float]:
    """Peak memory in MB, and processor seconds."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(root.parent), "LANG": "C.UTF-8"}
    process = subprocess.Popen([program, *arguments], cwd=root, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`{' '.join(arguments)}` failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return round(peak / MB), round(usage.ru_utime + usage.ru_stime, 2)


def figures_of(program: str, agent: str, shape: Shape, size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        root, log = Path(scratch, "project").resolve(), Path(scratch, f"{SESSION}.jsonl")
        subprocess.run(["git", "init", "-q", root], check=True)
        write_log(log, agent, shape, size, root)
        start = time.perf_counter()
        peak, seconds = measure(program, root, "runs", "import", str(log))
        elapsed = time.perf_counter() - start
        peak_again, seconds_again = measure(program, root, "runs", "import", str(log))
        peak_refresh, seconds_refresh = measure(program, root, "refresh", "--logs", str(log))
        return {
            "import_mb": peak,
            "import_mb_per_s": round(log.stat().st_size / MB / seconds),
            "import_mb_per_s_by_clock": round(log.stat().st_size / MB / elapsed),
            "unchanged_mb": peak_again,
            "unchanged_s": seconds_again,
            "refresh_mb": peak_refresh,
            "refresh_s": seconds_refresh,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=300, help="of each log, in MB")
    parser.add_argument("--agent", choices=AGENTS, action="append")
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--program", default=str(Path(sys.executable).with_name("agentlint")), help="to measure")
    options = parser.parse_args()
    results = {}
    for shape in options.shape or SHAPES:
        for agent in options.agent or AGENTS:
            name = f"{agent} {shape}"
            results[name] = figures_of(options.program, agent, SHAPES[shape], options.size * MB)
            print(name, results[name], flush=True)
    peak = max(figure[key] for figure in results.values() for key in ("import_mb", "refresh_mb"))
    print(json.dumps({"peak_mb": peak, "logs": results}))


if __name__ == "__main__":
    main()
