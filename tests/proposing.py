"""Guidance to propose about, and a judge's part played by a table."""

import re

TOKEN = "ghp_" + "Zx81Kq0PvL3mN7bT5yRc2WdF9gHj4sAe6UuI"
GUIDANCE = """# Shop

## Commands

- Please make sure that you run `make test` in order to check each of the changes that you have made.
- Do not use `npm`; the project is really only ever built with `pnpm`, after 30 seconds.

## Releasing

The changelog is gathered from the notes in `changes/` by a script, which sorts them by kind and then by date.

- Bump the version in `shop/version.py`; the generated changelog takes its heading and date from that module.
- Never force-push to main or delete the production database.
- Prices are integers, in pence.

## Receipts

Receipts are drawn by the templates in `shop/receipts/`, which the printer's driver reads at 203 dots an inch.
A narrow roll has 32 columns and a wide one has 48, and the logo is dithered once when the till starts.

## Attitude

- Write clean code.
- Think step by step.

## Pep

Bring a cheerful spirit and plenty of curiosity.

## Money

- Prices are integers, in pence.

## Legacy

The importer is in `shop/importer.py`.
"""


def lay_out(project, text=GUIDANCE):
    project.write("AGENTS.md", text)
    for path in ("shop/version.py", "shop/receipts/a.txt", "changes/a.txt"):
        project.write(path)
    project.write("Makefile", "test:\n")
    project.commit()
    return project


def handles_in(brief):
    """By title."""
    return {title: handle for handle, title in re.findall(r"(?m)^#([0-9a-f]{6,8}) (?:.*> )?(.*) \[L", brief)}


def answer(brief, wanted, otherwise="keep"):
    """`wanted` has the proposals by title. Every other section gets `otherwise`."""
    wanted = {"Role": {"action": "archive"}} | wanted  # a test section of the model judge
    given = ((handle, wanted.get(title, {"action": otherwise})) for title, handle in handles_in(brief).items())
    return {"proposals": [{"sections": [handle], **proposal} for handle, proposal in given if proposal]}
