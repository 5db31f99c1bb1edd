import io
from dataclasses import replace

import pytest
from PIL import Image

from agentlint.gym_env.desktop.apps import WebApp
from agentlint.gym_env.desktop.env import DesktopEnv
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.recording import RecordRun
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.task import TerminalTask
from agentlint.harness.attempt import Attempt, set_scene
from agentlint.harness.episode import Episode, drive
from agentlint.harness.keeping import Keeper
from agentlint.harness.scene import Limits
from agentlint.plugin import hookimpl
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ContextOverflow, Message, ModelUnavailable, Reply, ToolCall
from agentlint.plugin.models.scripted import Scripted
from agentlint.runs.store.folder import STORE
from agentlint.runs.store.opening import open_store

TASK = TerminalTask("Make a file named done.", verifier="test -f done")
SKILL = {".claude/skills/greet/SKILL.md": b"---\nname: greet\ndescription: How to greet.\n---\nSay bonjour.\n"}


def bash(command):
    return ToolCall("call", "bash", {"command": command})


@pytest.fixture
def play():
    with TerminalEnv() as terminal:

        def played(script, env=terminal, plugin=None, **settings):
            plugins, model = Plugins(installed=False), Scripted(script)
            if plugin:
                plugins.manager.register(plugin)
            return drive(model, set_scene(env, replace(Attempt(TASK), **settings), plugins)), model

        yield played


def test_a_reply_after_the_end_cannot_change_the_score():
    with TerminalEnv() as terminal:
        episode = Episode(set_scene(terminal, Attempt(TASK), Plugins(installed=False)))
        episode.advance(Reply(Message("assistant", "Finished.")))
        ended = episode.result
        episode.advance(Reply(Message("assistant", calls=(bash("touch done"),))))
        episode.stop("finished")
    assert episode.result is ended and not ended.succeeded


def test_the_verifier_decides_and_not_the_agents_word(play):
    assert play([bash("touch done"), "I failed."])[0].succeeded
    assert play(["All done, and the tests pass."])[0].run.outcome.status == "failure"


def test_a_failing_command_shows_its_status(play):
    result, model = play([bash("echo no; (exit 3)"), "Done."])
    assert model.asked[1][-1].text == "no\n[exit status 3]"
    assert result.run.steps[2].observation.exit_code == 3


@pytest.mark.parametrize(("limits", "ending"), [(Limits(steps=2), "steps"), (Limits(tokens=150), "tokens")])
def test_at_a_limit_the_work_so_far_is_scored(play, limits, ending):
    reply = Reply(Message("assistant", calls=(bash("touch done"),)), input_tokens=90, output_tokens=10)
    result, _ = play(lambda _: reply, limits=limits)
    assert (result.ending, result.turns, result.tokens, result.succeeded) == (ending, 2, 200, True)


def test_a_cut_off_call_is_answered_but_never_run(play):
    result, model = play([Reply(Message("assistant", calls=(bash("touch done"),)), "cut_off"), "Done."])
    answer = model.asked[1][-1]
    assert (answer.call_id, answer.text, result.succeeded) == ("call", "", False)
    assert "cut off" in answer.warning


@pytest.mark.parametrize(
    "line", ["", ToolCall("c", "python"), ToolCall("c", "bash"), ToolCall("c", "bash", problem="?")]
)
def test_useless_replies_end_the_run_soon(play, line):
    result, _ = play(lambda _: line)
    assert (result.ending, result.turns) == ("stuck", 3)


def test_an_outage_is_no_failure_but_a_full_context_is(play):
    outage, _ = play([bash("touch done"), ModelUnavailable("503")])
    assert (outage.ending, outage.fault, outage.run.outcome.status) == ("fault", "503", "unknown")
    full, _ = play([ContextOverflow("too long")])
    assert (full.ending, full.run.outcome.status) == ("context", "failure")


def test_a_plugin_vetoes_an_action_and_hears_each_step(play):
    class Guard:
        heard = ()

        @hookimpl
        def agentlint_before_action(self, action):
            return "no touching" if "touch" in action.command else None

        @hookimpl
        def agentlint_after_step(self, step):
            self.heard += (step,)

    result, model = play([bash("touch done"), bash("ls"), "Done."], plugin=(guard := Guard()))
    assert not result.succeeded
    assert "no touching" in model.asked[1][-1].warning
    assert guard.heard == result.run.steps[2:]


def test_only_a_skills_description_is_loaded(play):
    _, model = play([bash("cat .claude/skills/greet/SKILL.md"), "Done."], guidance=SKILL)
    assert "greet: How to greet. (.claude/skills/greet/SKILL.md)" in model.asked[0][0].text
    assert "bonjour" not in model.asked[0][0].text
    assert "bonjour" in model.asked[1][-1].text


def test_a_condensed_run_is_still_kept_whole(play):
    script = [*(bash(f"seq {start}000 {start}150") for start in range(1, 9)), "Done."]
    result, model = play(script, limits=Limits(condense_at=1000))
    assert len(model.asked[-1]) < 10
    assert sum(bool(step.action) for step in result.run.steps) == 8


def test_a_recorded_episode_reaches_the_store(tmp_path):
    plugins = Plugins(installed=False)
    plugins.manager.register(Keeper(tmp_path))
    with RecordRun(TerminalEnv(TASK), plugins=plugins) as env:
        env.reset()
        env.step("touch done")
        env.step("submit")
    with open_store(tmp_path / STORE, "read") as store:
        (run,) = store.runs()
    assert (run.outcome.status, run.steps[1].action.command) == ("success", "touch done")


def test_a_model_works_a_large_desktop_in_each_dialect(play, tmp_path):
    page = "<script>clicks = []; onclick = event => clicks.push([event.clientX, event.clientY])</script>"
    (tmp_path / "index.html").write_text(page)
    wanted = {"clicks": [[201, 101], [401, 101], [601, 101]]}
    task = Task("Click.", WebApp(tmp_path, read="{clicks}"), reward=lambda _, state: float(state == wanted))
    script = [
        ToolCall("a", "skill", {"name": "greet"}),
        ToolCall("b", "computer", {"type": "click", "x": 100, "y": 50}),
        ToolCall("c", "computer", {"action": "left_click", "coordinate": [200, 50]}, "anthropic"),
        ToolCall("d", "computer", {"type": "click", "button": "left", "x": 300, "y": 50}, "openai"),
        ToolCall("e", "computer", {"action": "cursor_position"}, "anthropic"),
        "Done.",
    ]
    with DesktopEnv(size=(1600, 1600), timeout=120, settle_timeout=30) as env:
        result, model = play(script, env, task=task, guidance=SKILL)
    assert result.succeeded
    assert "bonjour" in model.asked[1][-1].text
    assert model.asked[-1][-1].text == "X=300,Y=50"
    assert Image.open(io.BytesIO(model.asked[-1][-1].images[0])).size == (800, 800)
