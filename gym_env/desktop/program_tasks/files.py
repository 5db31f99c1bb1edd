"""PCManFM, the file manager: tasks that are scored on the home folder."""

from collections.abc import Mapping, Sequence
from configparser import ConfigParser
from random import Random

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.hub.samples import PROJECTS
from agentlint.gym_env.desktop.program_tasks import records
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, click_at, keys, repeat
from agentlint.gym_env.desktop.programs.app import NativeApp
from agentlint.gym_env.desktop.programs.home import Files
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.script import press, write
from agentlint.gym_env.desktop.task import Task

# Text files open in Mousepad.
FILE_MANAGER = NativeApp(["pcmanfm"], "mousepad")
_FIRST_ROW, _ROW_HEIGHT = 121, 29


def visit(folder: str) -> list[Action]:
    return [press("ctrl+l"), write(f"/home/user/{folder}\n")]


def row(files: Mapping[str, object], path: str, count: int = 1) -> Action:
    """Click `path` in its folder's list, where folders come first."""
    folder, _, name = path.rpartition("/")
    prefix = f"{folder}/" if folder else ""
    entries = {each.removeprefix(prefix).partition("/")[:2] for each in files if each.startswith(prefix)}
    ordered = sorted(entries, key=lambda entry: (not entry[1], entry[0].lower()))
    names = [entry for entry, _ in ordered if entry and not entry.startswith(".")]
    return click_at(260, _FIRST_ROW + _ROW_HEIGHT * names.index(name), count)


def select(files: Mapping[str, object], paths: Sequence[str]) -> list[Action]:
    return [row(files, path) | {"modifiers": ["ctrl"] * bool(index)} for index, path in enumerate(paths)]


def new_folder(name: str) -> list[Action]:
    return [press("ctrl+shift+n"), write(f"{name}\n")]


def moved(files: Mapping[str, str | bytes], paths: Sequence[str], folder: str) -> dict[str, str | bytes | None]:
    return dict.fromkeys(paths) | {f"{folder}/{path.rpartition('/')[2]}": files[path] for path in paths}


def papers(random: Random, folder: str, names: Sequence[str]) -> Files:
    return {
        f"{folder}/{name}": f"{name}\n\n{records.sentences(random, random.choice(PROJECTS), 1)[0]}\n" for name in names
    }


def home(random: Random) -> tuple[list[str], Files]:
    """Three projects, and a home with their papers in Documents."""
    projects = [project.lower() for project in random.sample(PROJECTS, 3)]
    names = [
        f"{project}-{kind}.txt"
        for project in projects
        for kind in random.sample(["budget", "minutes", "plan", "report"], 3)
    ]
    return projects, papers(random, "Documents", names) | papers(random, "Downloads", ["manual.txt", "timetable.txt"])


def task(instruction: str, files: Files, reward: Saved, solution: Sequence[Action]) -> Task:
    return Task(instruction, FILE_MANAGER, {"files": files}, reward, solution)


def rename(random: Random) -> Task:
    _, files = home(random)
    old = random.choice([path for path in files if path.startswith("Documents/")])
    new = old.replace(".txt", f"-{random.choice(['final', 'old', '2029'])}.txt")
    before, after = (path.partition("/")[2] for path in (old, new))
    solution = [*visit("Documents"), row(files, old), *keys("f2 ctrl+a"), write(f"{after}\n")]
    return task(f"In Documents, rename {before} to {after}.", files, Saved({old: None, new: files[old]}), solution)


def sort_into_folders(random: Random) -> Task:
    projects, files = home(random)
    changes: dict[str, str | bytes | None] = {}
    left, solution = dict(files), visit("Documents")
    for project in projects:
        paths, folder = [path for path in files if f"/{project}-" in path], f"Documents/{project.title()}"
        changes |= moved(files, paths, folder)
        left[f"{folder}/"] = ""
        solution += [
            *new_folder(project.title()),
            *select(left, paths),
            press("ctrl+x"),
            row(left, folder, 2),
            *keys("ctrl+v alt+up"),
        ]
        left = {path: text for path, text in left.items() if path not in paths}
    names = ", ".join(project.title() for project in projects)
    instruction = (
        f"Tidy up Documents: make a folder in it for each project ({names}), and move each project's files into its "
        "folder."
    )
    return task(instruction, files, Saved(changes), solution)


def delete_drafts(random: Random) -> Task:
    projects, files = home(random)
    versions = {project: sorted(random.sample(range(1, 10), random.randint(2, 3))) for project in projects}
    files |= papers(
        random, "Drafts", [f"{project}-v{number}.txt" for project in projects for number in versions[project]]
    )
    old = [f"Drafts/{project}-v{number}.txt" for project in projects for number in versions[project][:-1]]
    instruction = (
        "The Drafts folder has several versions of each proposal. Keep the highest version of each, and delete the "
        "rest."
    )
    return task(
        instruction, files, Saved(dict.fromkeys(old)), [*visit("Drafts"), *select(files, old), *keys("delete enter")]
    )


def back_up(random: Random) -> Task:
    projects, files = home(random)
    paths, folder = [path for path in files if f"/{projects[0]}-" in path], f"{random.choice(records.MONTHS)} backup"
    instruction = (
        f'Copy all the {projects[0].title()} files from Documents to a new folder "{folder}" in my home folder.'
    )
    solution = [
        *new_folder(folder),
        *visit("Documents"),
        *select(files, paths),
        press("ctrl+c"),
        *visit(folder),
        press("ctrl+v"),
    ]
    return task(instruction, files, Saved({path.replace("Documents", folder): files[path] for path in paths}), solution)


def find_by_content(random: Random) -> Task:
    _, files = home(random)
    customers, first = random.sample(records.CUSTOMERS, 4), random.randint(1000, 8000)
    scans = {
        f"Downloads/scan-{first + index}.txt": f"Invoice\n\nTo: {customer}\nDue: ${records.price(random)}\n"
        for index, customer in enumerate(customers)
    }
    files |= scans
    index = random.randrange(len(customers))
    solution = visit("Downloads")
    for path in list(scans)[: index + 1]:
        solution += [row(files, path, 2), press("ctrl+q")]
    solution += [press("ctrl+x"), *visit("Documents"), press("ctrl+v")]
    instruction = f"One of the scans in Downloads is the invoice to {customers[index]}. Move that one to Documents."
    return task(instruction, files, Saved(moved(files, [path], "Documents")), solution)


def _settings(content: bytes) -> dict[str, dict[str, str]]:
    parser = ConfigParser(interpolation=None, delimiters="=")
    parser.read_string("\n".join(line.strip() for line in content.decode().splitlines()))
    return {name: dict(parser[name]) for name in parser.sections()}


def edit_dotfile(random: Random) -> Task:
    _, files = home(random)
    person = records.people(random, 1)[0]
    old, new = (
        f"{person.split()[0].lower()}@{domain}"
        for domain in ("example.org", f"{random.choice(PROJECTS).lower()}.example.com")
    )
    files[".gitconfig"] = f"[init]\n\tdefaultBranch = main\n[user]\n\tname = {person}\n\temail = {old}\n"
    reward = Saved({".gitconfig": files[".gitconfig"].replace(old, new)}, {".gitconfig": _settings})
    instruction = (
        f"My email address is now {new}. Update it in my Git settings, the hidden file .gitconfig in my home folder."
    )
    solution = [
        press("ctrl+h"),
        row(files, "Documents"),
        *keys("end enter ctrl+end left"),
        *repeat("backspace", len(old)),
        write(new),
        SAVE,
    ]
    return task(instruction, files, reward, solution)


TEMPLATES = (rename, sort_into_folders, delete_drafts, back_up, find_by_content, edit_dotfile)
