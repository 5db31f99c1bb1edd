"""A line of cmd.exe as a POSIX line."""

import re

from agentlint.runs.commands.windows.words import Word, as_argument, as_path, cmdlet_line, program_line

TOKEN = re.compile(r'&&|\|\||[&|\n]|\d?>>?(?:&\d)?|(?:"[^"]*+"?|\^.|[^\s&|>"])++')
OPERATORS = {"&&": " && ", "||": " || ", "|": " | ", "&": "; ", "\n": "; "}
REDIRECTION = re.compile(r"\d?>>?(&\d)?")
SWITCHES = {"/s": "-Recurse", "/q": "-Force", "/f": "-Force"}  # as PowerShell's aliases of these commands take them


def from_cmd(line: str) -> str:
    parts: list[str] = []
    command: list[str] = []
    for token in [*TOKEN.findall(line), "\n"]:
        if token not in OPERATORS:
            command.append(token)
        elif command:
            parts += [_command(command), OPERATORS[token]]
            command = []
    return "".join(parts[:-1])


def _command(tokens: list[str]) -> str:
    words, redirections = [], []
    remaining = iter(tokens)
    for token in remaining:
        if not (redirection := REDIRECTION.fullmatch(token)):
            words.append(_word(token))
        elif redirection[1]:
            redirections.append(token)
        else:
            target = next(remaining, "nul")
            redirections.append(token + ("/dev/null" if target.lower() == "nul" else as_path(_word(target)).quoted()))
    if words and words[0].text.lower() == "call":
        del words[0]
    return " ".join([_line(words[0], words[1:]) if words else "true", *redirections])


def _line(program: Word, arguments: list[Word]) -> str:
    name = program.text.lower().removeprefix("@")
    if name == "set" and arguments and "=" in arguments[0].text:
        variable, _, value = " ".join(word.text for word in arguments).partition("=")
        return f"export {variable}={as_argument(Word(value, '$' in value)).quoted()}"
    switches = [word for word in arguments if re.fullmatch(r"/[A-Za-z]", word.text)]
    parameters = [Word(SWITCHES[word.text.lower()]) for word in switches if word.text.lower() in SWITCHES]
    operands = [word for word in arguments if word not in switches]
    builtin = cmdlet_line("where.exe" if name == "where" else name, parameters + operands)
    return builtin or program_line(program, arguments)


def _word(token: str) -> Word:
    text = re.sub(r'\^(.)|"', lambda match: match[1] or "", token)
    expanded = re.sub(r"%(\w+)%", lambda name: "$?" if name[1].lower() == "errorlevel" else f"${name[1]}", text)
    return Word(expanded, expanded != text)
