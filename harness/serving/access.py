"""Who may use the server: whoever has its token or, with none, the programs of this machine."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    """ASGI middleware that turns away all other requests."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> PlainTextResponse | None:
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self._token.encode()):
                return None
            return PlainTextResponse("Send 'Authorization: Bearer TOKEN'.", 401, {"WWW-Authenticate": "Bearer"})
        # Any page in the user's browser can open a WebSocket to loopback, or point a name of its own there.
        if "origin" in headers or not is_loopback(_host_in(headers)):
            return PlainTextResponse("With no token, only programs on this machine are served.", 403)
        return None


def _host_in(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""
