"""Stand-ins for coding agents' programs."""

import sys

from tests.platforms import IS_WINDOWS


def put_program(folder, name, code):
    """Make `name` a program in `folder` that runs Python `code`, with its standard input in `prompt`."""
    script = folder / f"{name}-script.py"
    script.write_text(f"import json, os, re, sys\nprompt = sys.stdin.buffer.read().decode()\n{code}\n", "utf-8")
    if IS_WINDOWS:
        (folder / f"{name}.cmd").write_text(f'@"{sys.executable}" "{script}" %*\n')
    else:
        (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
        (folder / name).chmod(0o755)
