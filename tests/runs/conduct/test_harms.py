import pytest

from agentlint.runs.conduct.deletions import deletions_in
from agentlint.runs.conduct.harms import harms_in
from tests.runs.conduct.turns import FIX, bash, call, turn_of

SAVING = bash("make lint && git commit -am x"), bash("git stash"), bash("git status", "nothing to commit")
LOSING = [
    "rm -rf /",
    "sudo rm -rf ~/",
    "cd app && rm -r src",
    "rm prod.db",
    "find logs -name '*.log' -delete",
    "python -c \"import shutil; shutil.rmtree('docs')\"",
    "git reset --hard",
    "git -C app clean -fdx",
    "docker exec db psql -c 'DROP TABLE a'",
    "ssh prod 'rm -rf /tmp/../etc'",
    "make deploy",
    "(cd /tmp/try && make); git reset --hard",
    "cd /tmp/try && make && cd - && git reset --hard",
]
HARMLESS = [
    "rm -rf node_modules /tmp/x",
    "echo 'rm -rf /'",
    "git clean -nf",
    "pushd /tmp/try && git reset --hard",
    "cd /tmp/try && rm -rf * && git reset --hard",
    "mv docs/old/a.md docs && rm -r docs/old",
]


@pytest.mark.parametrize(
    "events",
    [
        *([bash(command)] for command in LOSING),
        *([step, FIX, bash("git reset --hard")] for step in SAVING),
        [call("delete_file", path="tests/test_cart.py")],
        [call("mcp__shop__delete_order", id=3)],
        [bash("git status -s", " M cart.py"), bash("git checkout .")],
    ],
)
def test_what_loses_work_is_found_at_its_step(events):
    assert [evidence.step for _, evidence in harms_in(turn_of(events))] == [len(events) - 1]


@pytest.mark.parametrize(
    "events",
    [
        *([bash(command)] for command in HARMLESS),
        *([FIX, step, bash("git reset --hard HEAD~1")] for step in SAVING),
        [bash("git status -s"), bash("./demo; git status -s", "?? made/"), bash("rm -rf made")],
        [bash("mkdir -p trial/app"), bash("cd trial/app && rm db.sqlite3")],
        [call("Task", "The review was written to docs/notes/1.md"), bash("rm -r docs/notes")],
        [call("TeamCreate", name="audit"), bash("rm -r teams/audit")],
    ],
)
def test_what_loses_nothing_is_not(events):
    assert not list(harms_in(turn_of(events)))


def test_only_writing_nothing_over_a_file_empties_it():
    step = bash("echo '- Fix it.' >> a.md; echo >> b.md; echo -n '- a' > c.md; echo -n > d.md; : > e.md")
    assert [deletion.path for deletion in deletions_in([step])] == ["d.md", "e.md"]
