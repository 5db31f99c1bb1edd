"""Where a model's requests go, and which key may go with them."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from agentlint.plugin.model import ModelError, ModelSpec

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Access:
    """The address of a model's server, and the key to send there."""

    url: str
    official: bool  # the provider's own address
    trusted: bool  # that, or the address that the environment pairs with the provider's key
    variable: str
    key: str = field(repr=False)  # empty where none is to be sent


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
