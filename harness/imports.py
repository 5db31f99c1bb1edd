"""Puts the text of imported files in place of the `@` lines that name them."""

import re

from agentlint.lint.discovery import Guidance
from agentlint.lint.loading import LoadedGuidance, follows
from agentlint.plugin.guidance import GuidanceFile


def expanded(load: LoadedGuidance, guidance: Guidance) -> str:
    """What the agent loads, with each file once. One that a sentence imports follows the file that names it."""
    if not load.importers:
        return load.text(separator="\n")
    waiting = {file.path: file for file in load.files}

    def text_of(file: GuidanceFile) -> str:
        del waiting[file.path]
        lines, after = list(load.sent_lines(file)), []
        for found in guidance.written_imports(file.path):
            if not follows(load.agent, found) or not any(found.path == other.path for other in load.files):
                continue
            row, written = found.line - 1, f"@{found.word.target}"
            inner = text_of(waiting[found.path]) if found.path in waiting else ""
            if re.fullmatch(rf"\W*{re.escape(written)}\s*", lines[row]):
                lines[row] = inner and inner.rstrip("\r\n") + "\n"
            else:
                lines[row] = lines[row].replace(written, found.path, 1)
                after += [f"\nContents of {found.path}:\n\n{inner}"] if inner else []
        return "".join([*lines, *after])

    texts = []
    while waiting:
        texts.append(text_of(next(iter(waiting.values()))))
    return "\n".join(dict.fromkeys(texts))
