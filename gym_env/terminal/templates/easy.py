"""Tasks that take one short command, for the smallest models."""

from random import Random

from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.templates.parts import absent, holds, notes, verifier, words


def _scene(random: Random) -> tuple[str, str, dict[str, str], dict[str, str]]:
    """A file that is there, a word that is free, all the files, and the others."""
    *stems, free = words(random, 4)
    files = notes(random, (f"{stem}.txt" for stem in stems))
    name, *others = files
    return name, free, files, {other: files[other] for other in others}


def create_file(random: Random) -> TerminalTask:
    _, word, files, _ = _scene(random)
    check = verifier(holds(f"{word}.txt", ""), kept=files)
    return TerminalTask(f"Create an empty file named {word}.txt.", files, check, f"touch {word}.txt")


def make_folder(random: Random) -> TerminalTask:
    _, word, files, _ = _scene(random)
    check = verifier(f"[[ -d {word} && ! -L {word} ]]", kept=files)
    return TerminalTask(f"Create a directory named {word}.", files, check, f"mkdir {word}")


def delete_file(random: Random) -> TerminalTask:
    name, _, files, others = _scene(random)
    return TerminalTask(f"Delete the file {name}.", files, verifier(absent(name), kept=others), f"rm {name}")


def copy_file(random: Random) -> TerminalTask:
    name, word, files, _ = _scene(random)
    check = verifier(holds(f"{word}.txt", files[name]), kept=files)
    return TerminalTask(f"Copy {name} to {word}.txt.", files, check, f"cp {name} {word}.txt")


def rename_file(random: Random) -> TerminalTask:
    name, word, files, others = _scene(random)
    check = verifier(holds(f"{word}.txt", files[name]), absent(name), kept=others)
    return TerminalTask(f"Rename {name} to {word}.txt.", files, check, f"mv {name} {word}.txt")


def write_word(random: Random) -> TerminalTask:
    _, stem, files, _ = _scene(random)
    [word] = words(random, 1)
    check = verifier(holds(f"{stem}.txt", word), kept=files)
    return TerminalTask(f"Write the word {word} to a new file {stem}.txt.", files, check, f"echo {word} > {stem}.txt")


def append_line(random: Random) -> TerminalTask:
    name, word, files, others = _scene(random)
    check = verifier(holds(name, files[name] + word), kept=others)
    return TerminalTask(f"Add the line {word} to the end of {name}.", files, check, f"echo {word} >> {name}")


def make_executable(random: Random) -> TerminalTask:
    _, word, files, _ = _scene(random)
    files[f"{word}.sh"] = f"echo {word}\n"
    check = verifier(f"[[ -x {word}.sh ]]", kept=files)
    return TerminalTask(f"Make {word}.sh executable.", files, check, f"chmod +x {word}.sh")


ALL = (create_file, make_folder, delete_file, copy_file, rename_file, write_word, append_line, make_executable)
