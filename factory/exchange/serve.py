"""Serves an exported app and keeps its state in a file. It is copied into the task, so it needs no package.

Usage: serve.py SITE STATE_FILE PORT
"""

import json
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, state: Path, *arguments: Any, **options: Any) -> None:
        self.state = state
        super().__init__(*arguments, **options)

    def translate_path(self, path: str) -> str:
        return str(self.state) if path == "/state.json" else super().translate_path(path)

    def do_PUT(self) -> None:
        state = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        staging = self.state.with_suffix(".new")
        staging.write_text(json.dumps(state))
        staging.replace(self.state)
        self.send_response(204)
        self.end_headers()


def server(site: str, state: str, port: str) -> ThreadingHTTPServer:
    return ThreadingHTTPServer(("127.0.0.1", int(port)), partial(Handler, Path(state), directory=site))


if __name__ == "__main__":
    server(*sys.argv[1:]).serve_forever()
