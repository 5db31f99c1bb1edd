"""Model servers on loopback: a stand-in that says what it is told to, and a real one with a small model."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

from agentlint.plugin.model import ModelSpec, ToolCall
from agentlint.plugin.models.hosted import PROBE

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass
class Raw:
    """An answer sent as it is. A body of bytes is not turned into JSON, and a status of 0 hangs up."""

    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    pause: float = 0  # before each line of the body


@dataclass
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict


class Served:
    model = "stand-in"

    def spec(self, provider="openai", **settings):
        address = self.url.removesuffix("/v1") if provider == "anthropic" else self.url
        return ModelSpec(f"{provider}:{self.model}", address, **settings)

    def flags(self, flag="model", provider="openai"):
        spec, prefix = self.spec(provider), "" if flag == "model" else f"{flag}-"
        return [f"--{flag}", spec.name, f"--{prefix}base-url", spec.base_url]


class StandIn(Served):
    """Speaks Chat Completions, Responses and Anthropic's Messages, without streaming.

    `say(*lines)` queues replies: a text, a `ToolCall`, a list of those for one reply, or a `Raw`. When none is left,
    `otherwise(request)` gives one. Every request is kept in `requests`, but for the adapters' probes for dropped tools.
    """

    Raw = Raw

    def __init__(self):
        self.requests, self.probes, self._lines, self._ids = [], [], deque(), count()
        self.otherwise = lambda request: Raw({"error": {"message": "the script has run out"}}, 400)
        self.counts_tools = True
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def say(self, *lines):
        self._lines.extend(lines)
        return self

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        prompt = json.dumps([request.body.get(part) for part in ("system", "messages", "input")])
        prompt = prompt.replace(', "cache_control": {"type": "ephemeral"}', "")
        if PROBE in prompt:
            self.probes.append(request)
            line = "OK"
        else:
            self.requests.append(request)
            line = self._lines.popleft() if self._lines else self.otherwise(request)
        if isinstance(line, Raw):
            return line
        parts = line if isinstance(line, list) else [line]
        text = "".join(part for part in parts if isinstance(part, str))
        calls = [(part.id or f"call_{next(self._ids)}", part) for part in parts if isinstance(part, ToolCall)]
        read = len(prompt + json.dumps(request.body.get("tools") if self.counts_tools else None)) // 4
        build = PROTOCOLS[request.path.rpartition("/")[2]]
        return Raw({"id": "reply", "model": request.body["model"], **build(text, calls, read, len(str(line)) // 4 + 1)})


def _chat(text, calls, read, written):
    asked = [
        {"id": key, "type": "function", "function": {"name": call.name, "arguments": json.dumps(call.arguments)}}
        for key, call in calls
    ]
    message = {"role": "assistant", "content": text or None, **({"tool_calls": asked} if asked else {})}
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _response(text, calls, read, written):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    said = {"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": content}
    asked = [
        {"type": "function_call", "call_id": key, "name": call.name, "arguments": json.dumps(call.arguments)}
        for key, call in calls
    ]
    return {
        "object": "response",
        "status": "completed",
        "output": [said] * bool(text) + asked,
        "usage": {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    }


def _message(text, calls, read, written):
    asked = [{"type": "tool_use", "id": key, "name": call.name, "input": call.arguments} for key, call in calls]
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": text}] * bool(text) + asked,
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": read, "output_tokens": written},
    }


PROTOCOLS = {"completions": _chat, "responses": _response, "messages": _message}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.answer(Request(self.path.partition("?")[0], headers, body))
        time.sleep(raw.delay)
        if not raw.status:
            self.close_connection = True
            return
        content = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        with suppress(ConnectionError):  # the client has timed out
            self.send_response(raw.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(content),
                **raw.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            for part in content.splitlines(keepends=True) if raw.pause else [content]:
                if raw.pause:
                    time.sleep(raw.pause)
                self.wfile.write(part)

    def log_message(self, *arguments):
        pass


@dataclass
class SmallModelServer(Served):
    url: str
    model: str = SMALL_MODEL


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serve_small_model(log, model=SMALL_MODEL):
    """`transformers serve`, on one thread."""
    port = free_port()
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", model, "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    command += ["--dtype", "float32"]  # most processors emulate the checkpoint's 16 bits, many times slower
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1", "OMP_NUM_THREADS": "1"}
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | quiet)
    try:
        deadline = time.monotonic() + 600
        while not _is_up(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.25)
        yield SmallModelServer(f"http://127.0.0.1:{port}/v1", model)
    finally:
        process.kill()
        process.wait()


def _is_up(port):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"http://127.0.0.1:{port}/health", timeout=5):
        return True
    return False
