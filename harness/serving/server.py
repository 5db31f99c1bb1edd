"""The server: an OpenEnv app for each environment, under its name."""

import socket
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from openenv.core.env_server.http_server import create_fastapi_app
from openenv.core.env_server.types import ConcurrencyConfig

from agentlint.harness.serving.access import Gate
from agentlint.harness.serving.offer import Offer
from agentlint.harness.serving.session import Action, Observation, Session
from agentlint.plugin.errors import AgentlintError

_ABANDONED_SECONDS = 600  # for a session that no WebSocket holds


def serve(offers: Sequence[Offer], listener: socket.socket, token: str, max_sessions: int) -> None:
    """Runs until it is interrupted, and then closes every session."""
    # Screenshots are compressed already, and doing it again would hold up every session.
    settings = uvicorn.Config(
        Gate(_app(offers, max_sessions), token), log_level="warning", ws_per_message_deflate=False, proxy_headers=False
    )
    uvicorn.Server(settings).run([listener])


def _app(offers: Sequence[Offer], max_sessions: int) -> FastAPI:
    places = threading.Semaphore(max_sessions)
    parts = {offer.name: _openenv_app(offer, places, max_sessions) for offer in offers}

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for part in parts.values():  # Mounted apps are not told of the start.
                await stack.enter_async_context(part.router.lifespan_context(part))
            yield

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.get("/health")(lambda: {"status": "healthy"})
    app.get("/list_environments")(lambda: list(parts))
    for name, part in parts.items():
        app.mount(f"/{name}", part)
    return app


def _openenv_app(offer: Offer, places: threading.Semaphore, max_sessions: int) -> FastAPI:
    limits = ConcurrencyConfig(max_concurrent_envs=max_sessions, session_timeout=_ABANDONED_SECONDS)
    factory = partial(Session, offer, places)
    app: FastAPI = create_fastapi_app(
        factory, Action, Observation, concurrency_config=limits, env_name=offer.name, mode="simulation"
    )
    app.add_exception_handler(AgentlintError, _explain)
    return app


def _explain(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400)
