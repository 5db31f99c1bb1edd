"""Checks that an extra is installed."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from agentlint.plugin.errors import SetupError

DISTRIBUTION = "agentlint-harness"


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        command = f"{_pip()} install {_quoted(_requirement(extra))}"
        raise SetupError(f"{DISTRIBUTION} needs its '{extra}' extra for {', '.join(missing)}: {command}")


def _quoted(word: str) -> str:
    """Windows' cmd takes single quotes as part of the word."""
    return f'"{word}"' if sys.platform == "win32" else shlex.quote(word)


def _pip() -> str:
    """pipx gives agentlint an environment of its own, which the `pip` on the PATH does not reach."""
    prefix = Path(sys.prefix)
    return f"pipx runpip {_quoted(prefix.name)}" if (prefix / "pipx_metadata.json").exists() else "pip"


def _requirement(extra: str) -> str:
    """From where this copy came, and never by name alone: the distribution is not on PyPI."""
    import json
    from importlib.metadata import distributions
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    records = (installed.read_text("direct_url.json") for installed in distributions(name=DISTRIBUTION))
    origin = json.loads(next(filter(None, records), "{}"))
    if vcs := origin.get("vcs_info"):
        return f"{DISTRIBUTION}[{extra}] @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    url = urlsplit(origin.get("url", ""))
    return f"{url2pathname(url.path) if url.scheme == 'file' else 'PATH_TO_YOUR_CLONE'}[{extra}]"
