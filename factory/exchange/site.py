"""Exports a mock app as a static site."""

from agentlint.gym_env.desktop.apps import PAGES, MockApp

_OPENING = """\
const start = await (await fetch("state.json", { cache: "no-store" })).json();
await %s;
"""


def site_of(app: MockApp) -> dict[str, str]:
    """An app as files for any web server. It opens on `state.json`."""
    own = ["declared/*"] if app.described else [f"{app.name}.*", f"{app.name}/*"]
    paths = [path for pattern in ("index.html", "kit/*", *own) for path in PAGES.glob(pattern)]
    files = {path.relative_to(PAGES).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    files["index.html"] += '<script type="module" src="open.js"></script>\n'
    return files | {"open.js": _OPENING % app.opening("start")}
