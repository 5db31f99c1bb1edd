"""An HTTP proxy that is an outside agent's only way out of the sandbox: to its model, and to granted hosts.

The model's key is added here, outside the sandbox, so neither the agent nor a command that it runs ever holds it.
"""

import contextlib
import re
import secrets
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

import httpx2
import orjson

from agentlint.gym_env.sandboxes.sockets import relay
from agentlint.harness.agents.meter import Failure, Meter, Receipt, receipt_of
from agentlint.harness.agents.options import Host
from agentlint.plugin.models.hosted import LOOPBACK
from agentlint.runs.logs.logfile import parse_json
from agentlint.runs.privacy.redact import REDACTED

OF_ONE_CONNECTION = frozenset(
    "connection content-length expect host keep-alive proxy-authorization proxy-connection te trailer "
    "transfer-encoding upgrade".split()
)
MAX_REQUEST = 128 << 20
CONNECT_SECONDS = 30
WITHOUT_BODY = (204, 304)
LAST_CHUNK = b"0\r\n\r\n"


@dataclass(frozen=True)
class GatewayProvider:
    address: str
    address_variable: str
    key_variable: str
    key_headers: tuple[str, ...]  # those that can carry the key, the usual one first
    replies: str  # a pattern for the paths at which the model answers
    questions: str  # and for those that cost nothing and change nothing. The key opens no others.


ANTHROPIC = GatewayProvider(
    "https://api.anthropic.com",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_KEY",
    ("x-api-key", "authorization"),
    replies=r"/v1/messages",
    questions=r"POST /v1/messages/count_tokens|GET /v1/models(?:/\w[\w.:-]*)?",
)
OPENAI = GatewayProvider(
    "https://api.openai.com/v1",
    "OPENAI_BASE_URL",
    "OPENAI_API_KEY",
    ("authorization",),
    replies=r"/(?:chat/completions|completions|responses|responses/compact)",
    questions=r"POST /responses/input_tokens|GET /models(?:/\w[\w.:-]*)?",
)
GEMINI = GatewayProvider(
    "https://generativelanguage.googleapis.com",
    "GOOGLE_GEMINI_BASE_URL",
    "GEMINI_API_KEY",
    ("x-goog-api-key",),
    replies=r"/v1\w*/models/\w[\w.-]*:(?:generateContent|streamGenerateContent)",
    questions=r"POST /v1\w*/models/\w[\w.-]*:countTokens|GET /v1\w*/models(?:/\w[\w.-]*)?",
)
PROVIDERS = {"anthropic": ANTHROPIC, "openai": OPENAI, "openai-responses": OPENAI, "gemini": GEMINI}


@dataclass(frozen=True)
class Upstream:
    """The model's real server, with the key for it."""

    provider: GatewayProvider
    address: str
    key: str = field(repr=False)  # if empty, what the agent sends is passed on
    timeout: float
    has_asides: bool  # whether a request that offers no tools is no part of the conversation


@dataclass
class _Answer:
    """What the model's server has sent so far for one request."""

    status: int = 0
    body: bytearray = field(default_factory=bytearray)
    error: Exception | None = None

    def keep(self, chunk: bytes) -> bytes:
        self.body += chunk
        return chunk

    def account(self) -> tuple[Receipt, Failure | None]:
        receipt = receipt_of(bytes(self.body))
        if self.error:
            is_absent = isinstance(self.error, httpx2.ConnectError | httpx2.ConnectTimeout)
            return receipt, Failure(0, str(self.error) or type(self.error).__name__, is_absent)
        if self.status >= 300:
            return receipt, Failure(self.status, receipt.error or self.body.decode(errors="replace") or "no text")
        return receipt, Failure(0, receipt.error) if receipt.error else None


class Gateway:
    def __init__(self, upstream: Upstream | None, hosts: Sequence[Host], meter: Meter) -> None:
        self.upstream, self.hosts, self.meter = upstream, hosts, meter
        self.refused: dict[str, None] = {}  # the hosts that were asked for in vain, in order
        self.closed = threading.Event()
        # With no sandbox the port is the machine's, where other users could otherwise spend on the key.
        self.prefix = f"/{secrets.token_hex(8)}"
        self._sockets: set[socket.socket] = set()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]

    @property
    def ports(self) -> list[int]:
        """The ports to open inside. Clients use no proxy for loopback, so a granted local port is forwarded."""
        return [self.port, *{host.port for host in self.hosts if host.is_local and host.port}]

    @property
    def model_address(self) -> str:
        return f"http://127.0.0.1:{self.port}{self.prefix}"

    def proxy_variables(self) -> dict[str, str]:
        if all(host.is_local for host in self.hosts):
            return {}
        proxy = f"http://127.0.0.1:{self.port}"
        variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ",".join(LOOPBACK)}
        return variables | {name.upper(): value for name, value in variables.items()} | {"NODE_USE_ENV_PROXY": "1"}

    def serve(self, listener: socket.socket) -> None:
        def accept() -> None:
            with self.holding(listener):
                port = listener.getsockname()[1]
                listener.settimeout(0.5)  # not every system wakes a waiting `accept` when its socket is shut down
                while not self.closed.is_set():
                    with contextlib.suppress(TimeoutError):
                        threading.Thread(target=self._attend, args=(listener.accept()[0], port), daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()

    def close(self) -> None:
        self.closed.set()
        for open_socket in list(self._sockets):
            with contextlib.suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)

    @contextlib.contextmanager
    def holding(self, held: socket.socket) -> Iterator[None]:
        """Keep a socket where `close` finds it. Either side may hang up at any moment."""
        self._sockets.add(held)
        try:
            with held, contextlib.suppress(OSError):
                yield
        finally:
            self._sockets.discard(held)

    def _attend(self, client: socket.socket, port: int) -> None:
        with self.holding(client):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if port == self.port:
                _Request(client, self)
            else:
                with self.holding(server := socket.create_connection(("localhost", port), CONNECT_SECONDS)):
                    relay(client, server)


class _Request(BaseHTTPRequestHandler):
    """Handles one connection from the agent."""

    protocol_version = "HTTP/1.1"

    def __init__(self, client: socket.socket, gateway: Gateway) -> None:
        self._gateway = gateway
        super().__init__(client, ("", 0), None)  # type: ignore[arg-type]

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_CONNECT(self) -> None:
        self.close_connection = True
        if not (target := self._granted(f"//{self.path}")):
            return
        try:
            server = socket.create_connection(target, CONNECT_SECONDS)
        except OSError as error:
            self._refuse(502, f"cannot reach {self.path}: {error}")
            return
        with self._gateway.holding(server):
            self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            relay(self.connection, server)

    def do_GET(self) -> None:
        gateway = self._gateway
        try:
            body = self._body()
        except ValueError:
            self._refuse(400, f"the request's length is wrongly stated, or over {MAX_REQUEST >> 20} MB")
            return
        sent = {name.lower(): value.strip() for name, value in self.headers.items()}
        headers = {name: value for name, value in sent.items() if name not in OF_ONE_CONNECTION and value.isascii()}
        if gateway.upstream and self.path.startswith(f"{gateway.prefix}/"):
            self._ask_model(gateway.upstream, self.path.removeprefix(gateway.prefix), headers, body)
        elif not self.path.startswith("http://"):
            self._refuse(404, "there is no model at this address")
        elif self._granted(self.path):
            try:
                with _client(self.path).stream(self.command, self.path, headers=headers, content=body) as response:
                    self._relay(response.status_code, response.headers, response.iter_raw())
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                self._refuse(502, str(error))

    do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = do_GET

    def _ask_model(self, upstream: Upstream, target: str, headers: dict[str, str], body: bytes) -> None:
        provider, meter, path = upstream.provider, self._gateway.meter, target.partition("?")[0]
        is_reply = self.command == "POST" and bool(re.fullmatch(provider.replies, path))
        if not is_reply and not re.fullmatch(provider.questions, f"{self.command} {path}"):
            self._refuse(404, f"only the model is served here, not {path}")
            return
        is_turn = is_reply and (not upstream.has_asides or _offers_tools(body))
        if is_reply and not meter.admit(is_turn=is_turn):
            self.close_connection = True
            self._gateway.closed.wait()  # an error would be logged as the model's last words
            return
        headers.pop("accept-encoding", None)
        if upstream.key:
            name = next((name for name in provider.key_headers if name in headers), provider.key_headers[0])
            headers.pop("authorization", None)
            headers[name] = f"Bearer {upstream.key}" if name == "authorization" else upstream.key
        answer = _Answer()
        try:
            self._forward(upstream, upstream.address + target, headers, body, answer)
        finally:
            # Before the agent sees the end, so that its next request is judged on the new counts.
            if is_reply:
                meter.settle(*answer.account(), is_turn=is_turn)
        if not answer.status:
            self._refuse(502, "the model's server did not answer")
        elif answer.error or answer.status in WITHOUT_BODY:
            self.close_connection = True
        else:
            self.wfile.write(LAST_CHUNK)

    def _forward(self, upstream: Upstream, url: str, headers: dict[str, str], body: bytes, answer: _Answer) -> None:
        timeout = httpx2.Timeout(upstream.timeout, connect=CONNECT_SECONDS)
        try:
            with _client(url).stream(self.command, url, headers=headers, content=body, timeout=timeout) as response:
                chunks = response.iter_bytes()
                if response.status_code >= 300 and upstream.key:  # a server may quote the key that it rejects
                    chunks = iter([response.read().replace(upstream.key.encode(), REDACTED.encode())])
                response.headers.pop("content-encoding", None)
                answer.status = response.status_code
                self._relay(answer.status, response.headers, map(answer.keep, chunks), finish=False)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            answer.error = error

    def _relay(self, status: int, headers: httpx2.Headers, chunks: Iterator[bytes], *, finish: bool = True) -> None:
        has_body = self.command != "HEAD" and status not in WITHOUT_BODY
        self.send_response_only(status)
        for name, value in headers.multi_items():
            if name not in OF_ONE_CONNECTION:
                self.send_header(name, value)
        self.send_header(*(("transfer-encoding", "chunked") if has_body else ("connection", "close")))
        self.end_headers()
        for chunk in filter(None, chunks):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        if has_body and finish:
            self.wfile.write(LAST_CHUNK)

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("transfer-encoding", "").lower():
            return self._read(int(self.headers.get("content-length", 0)), MAX_REQUEST)
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._read(size, MAX_REQUEST - len(body))
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(body)

    def _read(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            raise ValueError(size)
        return self.rfile.read(size)

    def _granted(self, url: str) -> tuple[str, int] | None:
        try:
            parts = urlsplit(url)
            name, port = parts.hostname or "", parts.port or 80
        except ValueError:
            name, port = "", 0
        if any(host.covers(name, port) for host in self._gateway.hosts):
            return name, port
        self._gateway.refused[f"{name}:{port}"] = None
        self._refuse(403, f"{name}:{port} was not granted with --allow-host")
        return None

    def _refuse(self, status: int, message: str) -> None:
        body = orjson.dumps({"type": "error", "error": {"type": "gateway_error", "message": f"agentlint: {message}"}})
        self.send_response_only(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(body)


def _client(url: str) -> httpx2.Client:
    return _shared_client(is_local=urlsplit(url).hostname in LOOPBACK)


@cache
def _shared_client(*, is_local: bool) -> httpx2.Client:
    """Every run uses its open connections. It keeps no cookies, which would pass from one run to the next."""
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    client = httpx2.Client(timeout=CONNECT_SECONDS, cookies=no_cookies, trust_env=not is_local)
    client.headers = httpx2.Headers({"accept-encoding": "identity"})
    return client


def _offers_tools(body: bytes) -> bool:
    request = parse_json(body)
    return not isinstance(request, Mapping) or bool(request.get("tools"))
