"""The tables of agents and of manifests agree with the lists that are kept beside them."""

from agentlint.lint.agents import AGENT_FOLDERS, LOADED_NAMES, NESTABLE_NAMES, PERSONAL_FILE, ROOT_NAMES, SKILL_FOLDERS
from agentlint.lint.repo.manifests import RUNNERS, needed_by


def test_each_file_and_folder_of_an_agent_is_accounted_for():
    fallbacks = {"CONTEXT.md", ".claude/AGENTS.md"}
    assert {*ROOT_NAMES, PERSONAL_FILE, *fallbacks} == LOADED_NAMES > set(NESTABLE_NAMES)
    assert {folder.split("/")[0] for folder in SKILL_FOLDERS} == set(AGENT_FOLDERS)


def test_a_task_runner_reads_each_manifest_that_its_program_needs():
    assert (needed_by("make")[0], needed_by("just")[0], needed_by("ls"), needed_by("")) == (
        "Makefile",
        "justfile",
        (),
        (),
    )
    assert all(name.endswith(RUNNERS[program].manifests) for program in RUNNERS for name in needed_by(program))
