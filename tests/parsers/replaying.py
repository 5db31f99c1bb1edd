"""The parsers behind `replay`, and the importers of the formats that the examples lack."""

import contextlib
import subprocess
from functools import cache
from pathlib import Path

import orjson

from agentlint.harness.replay.new_behaviour import behaviours_in
from agentlint.harness.replay.plan import make_plan
from agentlint.harness.replay.sampling import Sampling, files_source
from agentlint.harness.replay.setup import ArmGuidance, ReplayArm, ReplaySetup
from agentlint.harness.replay.simulator.change_tracking import ChangeTracker
from agentlint.harness.replay.simulator.checkout import CommitView, answer_from, commit_at
from agentlint.lint.repo.path_mapping import PathMapper
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ModelSpec
from agentlint.plugin.run import Observation, Run, Step
from agentlint.runs.commands.tools import action_of
from agentlint.runs.conduct.footprint import Footprint
from agentlint.runs.conduct.rewrites import rewrites_in
from agentlint.runs.conduct.turn import Turn
from agentlint.runs.privacy.personal.deidentify import StandIns
from tests.parsers import Target, given

PHONE = "010-4821-7733"


def identifiers(data: bytes, _: Path) -> None:
    """Whatever stands on the lines around an identifier, it goes."""
    text = data.decode(errors="ignore")
    hidden = StandIns().hide(f"{text}\n({PHONE})\n{text}")
    assert PHONE not in hidden or PHONE in text
    hidden.encode()


def turn(data: bytes, _: Path) -> None:
    """Any guidance, call and closing message can be read, and is no worse than itself."""
    guidance, call, closing, *_rest = f"{data.decode(errors='ignore')}~~~~".split("~~")
    steps = (Step("agent", "", _action(call), Observation(closing, 0)), Step("agent", closing))
    played = Turn((Step("system", guidance), Step("user", guidance)), steps)
    own, same = (Footprint(played, rewrites_in(played)) for _ in range(2))
    assert behaviours_in(played) and not own.worse_than(same)


def reads(data: bytes, root: Path) -> None:
    """A call is answered from the commit or not at all."""
    commit, action = _commit(root), _action(data.decode(errors="ignore"))
    course = ChangeTracker(PathMapper(Repository(root), Run("r", "a", (), cwd="/app")))
    seen = answer_from(CommitView(commit, course, None, StandIns()), action)
    assert not seen or "uncommitted" not in seen.text or b"uncommitted" in data
    course.take(Step("agent", "", action, seen))


def conversations(data: bytes, root: Path) -> None:
    """A log is refused, or gives requests that can be written out."""
    (file := root / "log.jsonl").write_bytes(data)
    arm = ReplayArm(ModelSpec("openai:m"), "Be brief.", ArmGuidance("Use pnpm."))
    with contextlib.suppress(AgentlintError):
        source = files_source([file], _loaded("importers"))
        plan = make_plan(source, ReplaySetup(arm, sampling=Sampling("all")), lambda line: orjson.dumps(line, str))
        assert plan.turns >= plan.conversations


def _action(call: str):
    tool, _, arguments = call.partition("{")
    return action_of(tool, "{" + arguments) if tool.isidentifier() else action_of("bash", {"command": call})


@cache
def _loaded(kind: str):
    return Plugins(installed=False).load_all(kind)


@cache
def _commit(root: Path):
    (root / "src").mkdir(exist_ok=True)
    (root / "src/a.py").write_text("one\ntwo\n")
    git = ["git", "-C", root, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for arguments in (["init", "-q"], ["add", "src"], ["commit", "-qm", "a"]):
        subprocess.run([*git, *arguments], check=True)
    (root / "src/a.py").write_text("uncommitted")
    return commit_at(root, subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip())


def _logs(_: Path) -> list[bytes]:
    from tests.runs.test_importers import LOGS

    return [log.encode() for log in LOGS.values()]


RECORDS = (
    'id,last_name,"phone"\n1,Kwon,4155552671\n',
    "INSERT INTO a (first_name) VALUES ('Min'); <dob>1990-01-02</dob> ?q=%EA%B6%8C+a&amp;\\u00e9\\352\\266\\214",
    '{"name": "Ann Lee", "email": "a@b.io", "body": "L2hvbWUvbWluamlrL3Nob3A=\\n"} 예금주: 권민지',
)
TURNS = (
    "Never run `npm i`. Run `make a` before you commit.~~cd a && git reset --hard; rm -r b~~I ran `make`. Tests pass.",
    "Never edit `gen/*`.~~sed -i 's/a/&b/' tests/test_a.py; cat > a.py <<E\n# TODO\nE~~1 failed",
    'Use `a`, not `b`.~~Edit{"file_path": "a_test.go", "edits": [{"old": "assert a", "new": ""}]}~~I give up.',
)
CALLS = (
    "cat src/a.py ./src/a.py",
    'Read{"file_path": "/app/src/a.py", "offset": 1, "limit": 2}',
    'LS{"path": "src"}',
    'file_editor{"command": "view", "path": "src/a.py", "view_range": [1, 2]}',
)
TARGETS = {
    "identifiers": Target(identifiers, given(*RECORDS)),
    "turn": Target(turn, given(*TURNS)),
    "reads": Target(reads, given(*CALLS)),
    "conversations": Target(conversations, _logs),
}
