from datetime import UTC, datetime

import pytest

from agentlint.harness.tasks import NamedTask
from agentlint.harness.trial.adoption import learned_from
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Action, Observation, Run, Step

SUBJECT = "Round the tax on each line"
INSTRUCTION = "Make the tax on an invoice\nround half up, on each line."
LONG_AGO = "2001-01-01T00:00:00Z"


def commits(subject, output=""):
    return Step("agent", action=Action("bash", command=f"git commit -m '{subject}'"), observation=Observation(output))


def edits(path):
    return Step("agent", action=Action("edit", edits=(path,)))


@pytest.mark.parametrize(
    ("step", "facts", "why"),
    [
        (Step("user", "Hello."), {"source": "tax"}, "worked on it"),
        (Step("user", f"Please: {' '.join(INSTRUCTION.split())} Thanks."), {}, "worked on it"),
        (commits("wip", "[main {sha}] wip"), {}, "made its commit"),
        (commits(SUBJECT), {}, "made its commit"),
        (edits("/home/user/app/src/tax.py"), {"started": "{now}"}, "edited its files just before its commit"),
        (edits("src/tax.py"), {"commit": "{parent}"}, "edited its files just before its commit"),
        (edits("src/tax.py"), {}, None),
        (edits("src/syntax.py"), {"started": "{now}"}, None),
        (commits("Something else entirely, and long"), {}, None),
    ],
)
def test_tasks_that_a_run_may_have_taught(project, step, facts, why):
    for message in ("Start", f"{SUBJECT} (#12)"):
        project.write("src/tax.py", message)
        project.commit(message)
    sha, parent = project.git("rev-parse", "HEAD", "HEAD~1").split()
    known = {"sha": sha[:7], "parent": parent, "now": datetime.now(UTC).isoformat()}
    if step.observation:
        step = Step("agent", action=step.action, observation=Observation(step.observation.text.format(**known)))
    run = Run("one", "agent", (step,), **{"started": LONG_AGO} | {key: facts[key].format(**known) for key in facts})
    tasks = [NamedTask("tax", None, "", "tax", INSTRUCTION, sha), NamedTask("other", None, commit="f" * 40)]
    assert learned_from(tasks, [run], Repository(project.root)) == ({"tax": f"run one {why}"} if why else {})
