"""A mock app as files that any web server can serve. It opens on `state.json`."""

from agentlint.gym_env.desktop.apps import PAGES, MockApp

_OPENING = """\
const start = await (await fetch("state.json", { cache: "no-store" })).json();
await %s;
"""
_SAVING = """\
let saved, queue = Promise.resolve();
function save() {
  const body = JSON.stringify(kit.dump());
  if (body === saved) return;
  saved = body;
  queue = queue.then(() => fetch("state.json", { method: "PUT", body })).catch(() => (saved = null));
}
new MutationObserver(save).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
for (const name of ["pointerup", "click", "keyup", "input"]) addEventListener(name, () => setTimeout(save), true);
"""


def site_of(app: MockApp, *, saves: bool) -> dict[str, str]:
    """The site's files, by path. With `saves`, each change is sent back to the server."""
    own = ["declared/*"] if app.described else [f"{app.name}.*"]
    if app.name == "spreadsheet" and not app.described:
        own.append("formulas.js")
    paths = [path for pattern in ("index.html", "kit/*", *own) for path in PAGES.glob(pattern)]
    files = {path.relative_to(PAGES).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    files["index.html"] += '<script type="module" src="open.js"></script>\n'
    return files | {"open.js": _OPENING % app.opening("start") + (_SAVING if saves else "")}
