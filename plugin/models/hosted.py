"""What the adapters for servers share: the address and key, the SDK's client, and what its errors mean.

Each adapter is a `Hosted` that supplies only its protocol.
"""

import json
import os
import re
import ssl
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, ClassVar
from urllib.parse import urlsplit

from agentlint.plugin.extras import require_extra
from agentlint.plugin.model import (
    ContextOverflow,
    Message,
    ModelError,
    ModelSpec,
    ModelUnavailable,
    Reply,
    Tool,
    ToolsUnsupported,
)
from agentlint.plugin.models.conversation import portable_name, portable_tool, well_formed, with_native
from agentlint.plugin.models.text_commands import instructions

CONNECT_SECONDS = 10
LOOPBACK = ("localhost", "127.0.0.1", "::1")
LONGEST_RETRY_AFTER = 120  # seconds; Anthropic's SDK would sleep for as many days as it is told to
RETRY_HEADERS = {"retry-after": 1, "retry-after-ms": 1000}  # and how many of its units make a second
TOKENS = ("input_tokens", "output_tokens", "cached_tokens")
PROBE = "Answer with a lone full stop."
# Failed connections in a row after which a server counts as absent: at first, and once it has answered.
ATTEMPTS_TO_FIND, ATTEMPTS_TO_FIND_AGAIN = 2, 15
# Compatible servers share no error codes, so their words are all there is to go by.
OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|max(imum)?[ _-]model[ _-]len"
    r"|maximum prompt length|exceeds the maximum number of tokens|string_above_max_length",
    re.I,
)
_NO_TOOLS = re.compile(
    r"(not support|that support) (tools|tool use|tool calling|function calling)(?! types?)|enable-auto-tool-choice"
    r"|tools param requires|(tools|tool use|tool calling|function calling)\W* (is|are) not (supported|enabled)",
    re.I,
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit_balance_exhausted|\w{0,20}(spend|usage)_limit_exceeded")
_POLICY_CODES = re.compile(r"invalid_prompt|content_filter|\w+_policy(_violation)?")


class RequestRejected(ModelError):
    """The server found fault with the request. `said` is its explanation."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


class Blocked(ModelError):
    """The provider's policy stopped the request, which makes it a refusal."""


@dataclass(frozen=True)
class Provider:
    sdk: str
    address: str
    keys: Mapping[str, str]  # the client's argument for each variable, in order of preference
    connect: Callable[..., Any]  # takes the SDK's module and the client's arguments
    base_error: str
    account_headers: tuple[str, ...] = ()
    # Takes the SDK's module and a streamed response, and gives the status and body of the same answer unstreamed.
    assemble: Callable[[Any, Any], tuple[int, Any]] | None = None


OPENAI = Provider(
    "openai",
    "https://api.openai.com/v1",
    {"OPENAI_API_KEY": "api_key"},
    lambda sdk, **arguments: sdk.OpenAI(admin_api_key="", **arguments),
    "OpenAIError",
    ("OpenAI-Organization", "OpenAI-Project"),
)


@dataclass(frozen=True)
class ModelRequest:
    """One request to a hosted model, before it is put in a provider's protocol."""

    messages: Sequence[Message]  # well formed
    tools: Sequence[Tool]
    seed: int | None
    max_tokens: int | None
    without: frozenset[str] = frozenset()  # the optional parts that this model has rejected


class Hosted(ABC):
    """The base of the adapters for servers. A subclass writes the request's body, and reads the answer."""

    provider: ClassVar[Provider]
    path: ClassVar[str]
    shortest_reply: ClassVar[int] = 1  # the least that may be asked for, in tokens
    # Parts of a request that not every model takes, each with the word by which a rejection names it.
    optional: ClassVar[Mapping[str, str]] = {}

    def __init__(self, spec: ModelSpec) -> None:
        self.name, self.spec = spec.name, spec
        self.endpoint = Endpoint(spec, self.provider)
        self._rejected: frozenset[str] = frozenset()
        self._calls_tools = self.endpoint.official or spec.text_commands is False
        self._probed = False

    @abstractmethod
    def request(self, turn: ModelRequest) -> dict[str, Any]:
        """The body. Entries that are None are left out."""

    @abstractmethod
    def read(self, answer: dict[str, Any], turn: ModelRequest) -> Reply: ...

    def headers(self, turn: ModelRequest) -> dict[str, str]:
        return {}

    def reply(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, seed: int | None = None) -> Reply:
        portable = [portable_tool(tool) for tool in tools]
        reply = self._ask(ModelRequest(well_formed(messages, self.name), portable, seed, self.spec.max_tokens))
        self._calls_tools |= bool(reply.message.calls)
        if tools and not self._calls_tools:
            if _holds_a_call(reply.message.text, portable):
                raise ToolsUnsupported(f"the server of {self.name} leaves its tool calls unread")
            if reply.input_tokens and not self._probed:
                if self._drops(portable):
                    raise ToolsUnsupported(f"{self.name} is never shown the tools that its server is sent")
                self._probed = True
        return replace(reply, message=_with_given_names(reply.message, tools))

    def _ask(self, turn: ModelRequest) -> Reply:
        turn = replace(turn, without=self._rejected)
        while True:
            body = {name: value for name, value in self.request(turn).items() if value is not None}
            try:
                answer = self.endpoint.post(self.path, body, self.headers(turn))
            except Blocked as block:
                return Reply(Message("assistant", str(block)), "refused")
            except RequestRejected as rejection:
                named = (part for part, word in self.optional.items() if word in rejection.said.lower())
                if not (part := next((part for part in named if part not in turn.without), None)):
                    raise
                turn = replace(turn, without=turn.without | {part})
                continue
            self._rejected |= turn.without  # only now is it known to have been the cause
            try:
                reply = self.read(answer, turn)
                return Reply(reply.message, reply.stop, *(_count(getattr(reply, name)) for name in TOKENS))
            except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
                raise self.endpoint.unreadable() from None

    def _drops(self, tools: Sequence[Tool]) -> bool:
        """Whether the server counts no more tokens with the tools than without, though it does count words."""

        def tokens(text: str, offered: Sequence[Tool] = ()) -> int:
            return self._ask(ModelRequest([Message("user", text)], offered, None, self.shortest_reply)).input_tokens

        try:
            return tokens(PROBE, tools) == (bare := tokens(PROBE)) and tokens(instructions(tools[:1]) + PROBE) > bare
        except RequestRejected:
            return False


@dataclass(frozen=True)
class Access:
    url: str
    official: bool  # the provider's own address
    trusted: bool  # that, or the address that the environment pairs with the provider's key
    variable: str
    key: str = field(repr=False)  # empty where none is to be sent


class Endpoint:
    """A connection to one model's server, which turns its failures into kinds of `ModelError`."""

    def __init__(self, spec: ModelSpec, provider: Provider) -> None:
        require_extra("models", provider.sdk)
        access = find_access(spec, provider.address, f"{provider.sdk.upper()}_BASE_URL", provider.keys)
        self._url, self.official, self._variable, self._key = access.url, access.official, access.variable, access.key
        self._label = f"{spec.name} at {self._url}"
        self._sdk = import_module(provider.sdk)
        self._failures, self._patience = 0, ATTEMPTS_TO_FIND
        self._absent = getattr(self._sdk, provider.base_error)
        self._client = provider.connect(
            self._sdk,
            # With no key at all, the SDKs would look for one themselves.
            **{provider.keys.get(self._variable, "api_key"): self._key or "none"},
            base_url=self._url,
            timeout=self._sdk.Timeout(spec.timeout, connect=min(spec.timeout, CONNECT_SECONDS)),
            max_retries=spec.retries,
            default_headers={} if access.trusted else dict.fromkeys(_account_headers(provider), self._sdk.Omit()),
            http_client=self._http_client(provider),
        )

    def post(self, path: str, body: Mapping[str, Any], headers: Mapping[str, str]) -> dict[str, Any]:
        """Send a request, with the SDK's own retries.

        Its typed methods are passed over: they check the whole history each turn, and the replies of compatible
        servers often stray from their types.
        """
        try:
            sent = self._client.post(path, cast_to=object, content=_encoded(body), options={"headers": headers})
            answer = json.loads(_encoded(sent))
        except self._sdk.APIStatusError as error:
            raise self.failure(error.status_code, error.body) from None
        except self._sdk.APITimeoutError:
            raise ModelUnavailable(f"{self._label} timed out") from None
        except self._sdk.APIConnectionError as error:
            raise ModelUnavailable(self._line(f"lost the connection: {error.__cause__}")) from None
        except self._absent as error:
            raise ModelError(self._line(f"cannot be reached: {error}")) from None
        except (ValueError, RecursionError):
            raise ModelUnavailable(f"{self._label} sent broken JSON") from None
        if not isinstance(answer, dict):
            raise self.unreadable()
        if problem := answer.get("error"):
            raise self.failure(_status_of(problem), problem)
        return answer

    def unreadable(self) -> ModelError:
        return ModelError(f"{self._label} did not answer in this provider's protocol; check the address and its path")

    def failure(self, status: int, body: Any) -> ModelError:
        said, code = _explanation(body)
        line = self._line(f"answered {status}: {said}")
        if status == 401:  # its text may quote part of the key
            advice = f"rejected the key in {self._variable}" if self._key else "wants a key: name one with --key-env"
            return ModelError(f"{self._label} {advice}")
        if _POLICY_CODES.fullmatch(code) or "blocked by content filtering" in said:
            return Blocked(line)
        if _NO_CREDIT.fullmatch(code) or status in (402, 403):
            return ModelError(line)
        if is_overflow(status, f"{code} {said}"):
            return ContextOverflow(line)
        if _NO_TOOLS.search(said):
            return ToolsUnsupported(line)
        if may_pass(status):
            return ModelUnavailable(line)
        if status == 404 and not urlsplit(self._url).path.strip("/") and self._sdk.__name__ == "openai":
            line += "; the address usually ends in /v1"
        return RequestRejected(line, self._line(said, label=False))

    def _line(self, text: str, *, label: bool = True) -> str:
        text = " ".join((text.replace(self._key, "[key]") if len(self._key) >= 8 else text).split())
        return f"{self._label} {text[:500].encode(errors='replace').decode()}" if label else text

    def _http_client(self, provider: Provider) -> Any:
        import httpx2

        # A redirect would take the conversation, and the account's headers, to another host.
        options: dict[str, Any] = {"follow_redirects": False}
        if (address := urlsplit(self._url)).hostname in LOOPBACK and address.scheme == "http":
            # No proxy stands between two local programs, and loading the certificates is slow.
            options |= {"trust_env": False, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}
        client = self._sdk.DefaultHttpxClient(**options)
        send = client.send

        def send_or_give_up(*arguments: Any, **keywords: Any) -> Any:
            try:
                response = send(*arguments, **keywords)
            except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                self._failures += 1
                if self._failures >= self._patience:
                    raise self._absent(str(error)) from None  # the one kind of error that the SDKs never retry
                raise
            self._failures, self._patience = 0, ATTEMPTS_TO_FIND_AGAIN
            for name, units in RETRY_HEADERS.items():
                if (wait := response.headers.get(name)) and not _is_short(wait, units):
                    del response.headers[name]
            is_stream = response.headers.get("content-type", "").lower().startswith("text/event-stream")
            if provider.assemble and is_stream and response.is_success:
                # Here, so that the SDK retries a stream that fails as it does any other request.
                status, body = provider.assemble(self._sdk, response)
                headers = {"content-type": "application/json"}
                elapsed = response.elapsed
                response = httpx2.Response(status, headers=headers, content=_encoded(body), request=response.request)
                response.elapsed = elapsed
            return response

        client.send = send_or_give_up
        return client


def find_access(spec: ModelSpec, address: str, address_variable: str, keys: Collection[str]) -> Access:
    """Where to send requests, and with which key. Those in the variables `keys` go only to a trusted address."""
    paired = os.environ.get(address_variable) or address
    url = check_address(spec.base_url or paired)
    official = _origin(url) == _origin(address)
    trusted = official or _origin(url) == _origin(paired)
    variables = [spec.key_env] if spec.key_env else keys if trusted else []
    variable = next((name for name in variables if os.environ.get(name, "").strip()), "")
    key = os.environ.get(variable, "").strip()
    if not key and (official or spec.key_env):
        # Not its name: someone may have given the key itself there.
        where = "the variable that --key-env names" if spec.key_env else next(iter(keys))
        raise ModelError(f"{spec.name} needs a key: set {where}")
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has")
    return Access(url, official, trusted, variable, key)


def check_address(url: str) -> str:
    """`url`, if it can be used. The message never repeats the address, which may hold a password."""
    try:
        parts = urlsplit(url := url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise ModelError("a model's address looks like http://localhost:11434/v1")
    if "@" in parts.netloc or parts.query:
        raise ModelError("a model's address is stored and printed, so it takes no password or query: use --key-env")
    return url


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url.strip().lower())
    return parts.scheme, parts.netloc


def is_overflow(status: int, said: str) -> bool:
    return status == 413 or (status != 429 and bool(OVERFLOW.search(said)))


def may_pass(status: int) -> bool:
    """Whether a request that failed so may succeed later."""
    return status in (408, 409, 429, 499) or (status >= 500 and status != 501)


def _encoded(value: Any) -> bytes:
    """Half of a surrogate pair, as of an emoji that was cut in two, can be neither sent nor stored."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _is_short(wait: str, units: int) -> bool:
    try:
        return float(wait) / units <= LONGEST_RETRY_AFTER
    except ValueError:  # a date
        return False


def _account_headers(provider: Provider) -> list[str]:
    """What the SDK would add from the environment, whatever the address."""
    custom = os.environ.get(f"{provider.sdk.upper()}_CUSTOM_HEADERS", "").split("\n")
    return [*provider.account_headers, *(line.partition(":")[0].strip() for line in custom if ":" in line)]


def _explanation(body: Any) -> tuple[str, str]:
    """The message and the code."""
    match body:
        case {"error": dict() | str() as inner} | [{"error": inner}]:
            return _explanation(inner)
        case dict():
            return str(body.get("message") or body.get("detail") or body), str(body.get("code") or "")
    return str(body or ""), ""


def _status_of(problem: Any) -> int:
    """For an error that came with status 200, as from a gateway or a failed Responses request."""
    code = _explanation(problem)[1]
    if len(code) == 3 and code.isdecimal():
        return int(code)
    return 400 if code.startswith(("invalid", "unsupported", "data_residency")) or "image" in code else 502


def _count(tokens: Any) -> int:
    """Compatible servers also send 12.0, "12", and -1 for a count that they lack."""
    return number if 0 < (number := int(tokens)) < 2**40 else 0


def _holds_a_call(text: str, tools: Sequence[Tool]) -> bool:
    """In the markup that chat templates teach, which a server with no parser for it passes on as text."""
    names = "|".join(tool.name for tool in tools)
    return bool(re.search(rf'"name":\s*"(?:{names})",\s*"(?:arguments|parameters)":|<function=(?:{names})>', text))


def _with_given_names(message: Message, tools: Sequence[Tool]) -> Message:
    names = {portable_name(tool.name): tool.name for tool in tools}
    calls = tuple(replace(call, name=names.get(call.name, call.name)) for call in message.calls)
    if calls == message.calls:
        return message
    return with_native(replace(message, calls=calls, native=None), message.native.model, message.native.parts)
