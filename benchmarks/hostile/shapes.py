"""Guidance in the shapes that are hardest on each part of the linter. `{n}` counts up, so that no cache helps."""

from typing import NamedTuple

STOCK = "Write clean, maintainable code."


class Shape(NamedTuple):
    unit: str
    start: str = ""
    end: str = "\n"

    def text(self, size: int, lines: int | None = None) -> str:
        """As many units as fit in `size` bytes, and in that many `lines`."""
        units = (size - len(self.start + self.end)) // len(self.unit.replace("{n}", "123456").encode())
        if lines and "\n" in self.unit:
            units = min(units, (lines - (self.start + self.end).count("\n") - 1) // self.unit.count("\n"))
        return self.start + "".join(self.unit.replace("{n}", str(n)) for n in range(units)) + self.end


SHAPES = {
    "items": Shape("- w{n}\n"),
    "stock items": Shape(f"- {STOCK}\n"),
    "stock among facts": Shape(f"- {STOCK}\n- Port {{n}} is the cache's.\n"),
    "stock sections": Shape(f"## Part {{n}}\n\n{STOCK}\n\n"),
    "stock sections, cited": Shape(f"## Rules w{{n}}\n\n{STOCK}\n\n## Ports\n\nSee port {{n}} section.\n\n"),
    "stock between lists": Shape(f"- Port {{n}}\n\n{STOCK}\n\n"),
    "stock in tags": Shape(f"<rules>\n\n{STOCK}\n\n</rules>\n\nPort {{n}}.\n\n"),
    "stock under a long lead-in": Shape(f"- {STOCK}\n", "word " * 10_000 + ":\n\n"),
    "numbered steps": Shape(f"1. {STOCK}\n2. Open port {{n}}.\n"),
    "numbered headings": Shape(f"## {{n}}. Part\n\n{STOCK}\n\n"),
    "procedures": Shape("## Releasing w{n}\n\n" + f"1. {'Tag the build and send it on. ' * 8}\n" * 5 + "\n"),
    "headings": Shape("# w{n}\n"),
    "lead-ins": Shape("Use w{n}:\n- a\n\n"),
    "one paragraph": Shape("w{n} and so on\n"),
    "one line": Shape("w{n} "),
    "one word": Shape("a"),
    "one Korean line": Shape("깨끗한코드를작성하세요"),
    "sentences on one line": Shape(f"{STOCK} "),
    "blank lines": Shape("\n", "- a\n", "b\n"),
    "spaces": Shape(" ", "a", "b\n"),
    "deep list on one line": Shape("- ", "", "a\n"),
    "lines after a deep list": Shape("w{n}\n", "- " * 100_000 + "a\n"),
    "lines after ever deeper lists": Shape("w{n}\n", "".join(f"{chr(9) * 50 * n}{'- ' * 100}a\n" for n in range(300))),
    "deep lists": Shape("".join(f"{'  ' * depth}- w{{n}}\n" for depth in range(60))),
    "deep quotes": Shape(">" * 90 + " w{n}\n"),
    "lazy quote": Shape("w{n}\n", ">" * 100_000 + "a\n"),
    "interrupted quotes": Shape("> # a\nw{n}\n"),
    "table": Shape("| `src/w{n}.py` | b |\n", "| a | b |\n|---|---|\n"),
    "wide table": Shape("|a\n", "|a" * 2000 + "\n" + "|-" * 2000 + "\n"),
    "sparse tables": Shape("|a" * 200 + "\n" + "|-" * 200 + "\n" + "a\n" * 200 + "\n"),
    "tree": Shape("├── w{n}.py\n", "```\nsrc/\n", "```\n"),
    "shell block": Shape("make w{n}\n", "```sh\n", "```\n"),
    "commands": Shape("- Run `npm run w{n}`.\n"),
    "commands on one line": Shape("`npm install w{n}` "),
    "commands in a block's one line": Shape("npm run w{n};", "```sh\n", "\n```\n"),
    "paths": Shape("- See `src/w{n}.py`.\n"),
    "paths in one paragraph": Shape("See src/w{n}.py now\n"),
    "paths on one line": Shape("`src/w{n}.py` "),
    "one long path": Shape("a/", "`src/", "b.py`\n"),
    "one long bare path": Shape("a/", "See src/", "b.py\n"),
    "links": Shape("[a](src/w{n}.md) "),
    "imports": Shape("@src/w{n}.md\n"),
    "definitions": Shape("[w{n}]: a\n"),
    "unclosed definition": Shape("w{n}\n", "[a]: b '"),
    "unclosed labels": Shape("[w{n}\n"),
    "brackets": Shape("[]("),
    "backticks": Shape("` `` ``` "),
    "stars": Shape("**a *"),
    "shouting": Shape("- IMPORTANT: you MUST ALWAYS use w{n}!!!\n"),
    "shouting on one line": Shape("NEVER w{n}. "),
    "shouting in one paragraph": Shape("IMPORTANT: you MUST use w{n}.\n"),
    "formatting rules": Shape("- Use {n} spaces for indentation.\n"),
    "invisible characters": Shape("a\u200b{n}\n"),
    "secrets": Shape("token=aB3dE5gH7jK9mN{n} "),
    "comments": Shape("<!-- w{n} -->\n"),
    "directives left on": Shape("<!-- agentlint: off w-{n} -->\n"),
    "directives switched": Shape("<!-- agentlint: off w-{n} -->\n<!-- agentlint: on x-{n} -->\n"),
    "directives for the file": Shape("<!-- agentlint: ignore-file w-{n} -->\n- NEVER EVER do w{n}!!!\n\n"),
    "directives in one paragraph": Shape("a <!-- agentlint: kep w-{n} -->\n"),
    "frontmatter": Shape("w{n}: a\n", "---\n", "---\nText.\n"),
    "frontmatter globs": Shape("{a,b}", "---\nname: a\npaths: '", "'\n---\nText.\n"),
}

# The records of a chat log, as (command, output). With no command, the output is something that the user says.
LOG_SHAPES = {
    "long request": (None, Shape("Always use w{n}. ")),
    "long output": ("pytest", Shape("FAILED w{n} ")),
    "one-word output": ("pytest", Shape("a")),
    "secrets in output": ("env", Shape("token=aB3dE5gH7jK9mN{n} a@b.org /home/w{n} ")),
    "keywords in output": ("env", Shape("token")),
    "long command": (Shape("make w{n} && "), ""),
    "nested command": (Shape("$("), ""),
}
STEP_SHAPES = {
    "distinct commands": "make w{n}",
    "ever deeper folders": "cd w{n} && make test",
    "exported variables": "export W{n}=1 && make test",
    "scratch scripts": "echo write > w{n}.py && python w{n}.py",
    "commits": "git commit -m 'The subject of change w{n}'",
}
