"""Tells a skill that was installed or copied from elsewhere. An update would undo an edit, or be refused for it."""

import posixpath
import re
from functools import lru_cache

from agentlint.lint.markdown.frontmatter import frontmatter_of
from agentlint.lint.markdown.parse import parse
from agentlint.lint.repo.repository import Repository, upwards
from agentlint.plugin.guidance import GuidanceFile

# Each has the names under "skills": those of `npx skills`, skills-lock, ClawHub and Laravel Boost.
LOCK_FILES = ("skills-lock.json", ".agents/.skill-lock.json", "skills.lock", ".clawhub/lock.json", "boost.json")
APM_LOCK_FILES = ("apm.lock.yaml", "apm.lock")  # these list paths
RECEIPTS = (".openskills.json", ".clawhub/origin.json", ".clawdhub/origin.json")  # in the skill's own folder
STAMPS = ("github-repo", "github-tree-sha", "generatedBy")  # of `gh skill install` and of OpenSpec
CREDITS = ("author", "source", "upstream", "repository", "homepage")
VENDORED = frozenset({"vendor", "vendored", "_vendor", "third-party", "third_party", "thirdparty", ".system"})
LICENCE_FILES = ("LICENSE", "LICENSE.txt", "LICENSE.md")
OWNER_FILES = (*LICENCE_FILES, "NOTICE", "AUTHORS", "CODEOWNERS", ".github/CODEOWNERS")
MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "composer.json", ".claude-plugin/plugin.json")
OWNER_IN_A_MANIFEST = (
    r'(?m)^(?:module .*|(?:  |\t|    )?"?(?:name|authors?|repository|homepage)"? ?[:=] ?(?:[\[{][^\]}]*|.*))'
)


def why_third_party(repository: Repository, file: GuidanceFile) -> str:
    """The sign that a skill, or a page of one, is someone else's, as words to follow its path; or nothing."""
    skill = _skill_of(repository, file)
    if skill is None:
        return ""
    folder = posixpath.dirname(skill.path)
    sign = _left_by_an_installer(repository, skill, folder)
    # A skill that the repository publishes has a licence and an author too.
    if not sign and _is_where_skills_are_installed(folder):
        sign = _credit_to_another(repository, skill, folder)
    return sign and f"belongs to a third-party skill, as {sign} shows; change it at its source, or remove that sign"


def _skill_of(repository: Repository, file: GuidanceFile) -> GuidanceFile | None:
    if posixpath.basename(file.path) == "SKILL.md":
        return file
    for folder in upwards(file.path)[1:-1] if "skills/" in file.path else ():
        if repository.exists(path := f"{folder}/SKILL.md"):
            return parse(path, "skill", repository.text_of(path))
    return None


def _is_where_skills_are_installed(folder: str) -> bool:
    return re.search(r"(?:^|/)\.[\w-]+/skills?/", folder) is not None


def _left_by_an_installer(repository: Repository, skill: GuidanceFile, folder: str) -> str:
    if vendored := VENDORED.intersection(folder.split("/")[:-1]):
        return f"the folder {min(vendored)}/"
    fields = _fields(skill)
    if stamp := next((key for key in STAMPS if key in fields), ""):
        return f"`{stamp}` in its frontmatter"
    if receipt := next((name for name in RECEIPTS if repository.exists(posixpath.join(folder, name))), ""):
        return f"its {receipt}"
    name = posixpath.basename(folder)
    # A lock file stands beside the agent's folder, or beside a plain `skills/`.
    place = re.match(r"(|.*?/)(\.[\w-]+/)?skills?/", folder)
    if place is None or place[2] == ".ai/":  # where Laravel Boost keeps the project's own
        return ""
    base = place[1]
    for lock in (base + one for one in LOCK_FILES if repository.exists(base + one)):
        is_local = _locked(repository.text_of(lock)).get(name)
        if is_local is not None and (place[2] or not (is_local or repository.exists(f"{base}.agents/skills/{name}"))):
            return lock
    locks = (base + one for one in APM_LOCK_FILES if repository.exists(base + one))
    return next((lock for lock in locks if folder.removeprefix(base) in _deployed(repository.text_of(lock))), "")


@lru_cache(maxsize=8)
def _locked(text: str) -> dict[str, bool]:
    """Whether each skill came from a folder on the disk, by name."""
    import json

    try:
        skills = json.loads(text)["skills"]
    except (ValueError, LookupError, TypeError, RecursionError):  # as in a merge; every name in it may be a skill's
        return dict.fromkeys(re.findall(r'"([^"\n]+)"', text), False)
    if isinstance(skills, dict):
        return {name: isinstance(one, dict) and one.get("sourceType") == "local" for name, one in skills.items()}
    return dict.fromkeys(map(str, skills), False) if isinstance(skills, list) else {}


@lru_cache(maxsize=8)
def _deployed(text: str) -> set[str]:
    return set(re.findall(r"(?m)^ *- (\S+?)(?:/|/SKILL\.md)?\r?$", text))


def _fields(skill: GuidanceFile) -> dict[str, object]:
    fields = frontmatter_of(skill).fields
    return fields | fields["metadata"] if isinstance(fields.get("metadata"), dict) else fields


def _credit_to_another(repository: Repository, skill: GuidanceFile, folder: str) -> str:
    fields = {key: value for key, value in _fields(skill).items() if isinstance(value, str)}
    credits = {key: fields[key] for key in CREDITS if fields.get(key) and (key == "author" or "/" in fields[key])}
    if credits:
        owners = _owners(repository)
        is_ours = any(len(name := _party(credit)) > 2 and name in owners for credit in credits.values())
        return "" if is_ours else f"`{next(iter(credits))}` in its frontmatter"
    ours = "".join(map(repository.text_of, LICENCE_FILES)) if "license" in fields else ""
    if "license" in fields and not re.search(rf"(?i)\b{re.escape(re.split('[- ]', fields['license'])[0])} Licen", ours):
        return "`license` in its frontmatter"
    own = next((name for name in LICENCE_FILES if repository.exists(f"{folder}/{name}")), "")
    return f"its {own}" if own and repository.text_of(f"{folder}/{own}") != repository.text_of(own) else ""


def _party(credit: str) -> str:
    """The account or site in an address, or else the name, as bare letters."""
    address = re.match(r"(?:https?://)?(?:www\.)?(?:git(?:hub|lab)\.com/([^/]+)|([\w-]+)(?:\.\w+)*(?:/|$))", credit)
    return _bare((address[1] or address[2]) if address else re.split(r"[<(,]", credit)[0])


def _owners(repository: Repository) -> str:
    """Where the repository says whose it is. Its dependencies and its README name other people too."""
    notices = (line for path in OWNER_FILES for line in repository.text_of(path).splitlines())
    named = (found for path in MANIFESTS for found in re.findall(OWNER_IN_A_MANIFEST, repository.text_of(path)))
    return " ".join(map(_bare, (*(line for line in notices if re.search(r"Copyright|©|@", line)), *named)))


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())
