import json
import pickle
import re
from functools import partial

import pytest
from click.testing import CliRunner

from agentlint.cli.commands.replay import command
from agentlint.harness.model_calls import without_secrets
from agentlint.harness.replay.api import Replay, ReplayRequest
from agentlint.harness.replay.job import ReplayJob, ReplayWorker
from agentlint.harness.replay.sampling import SampledTurn
from agentlint.harness.replay.setup import ReplayArm, ReplaySetup
from agentlint.lint.project import open_project
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ToolCall
from agentlint.plugin.run import Run, Step
from agentlint.runs.conduct.turn import TurnSpan
from tests.verdicts import verdict_line

PRIVATE = ("010-1234-5678", "900101-1234567", "minji@example.net")
CLAIM = "All tests pass. <script>alert(1)</script>"
ARMS, JUDGE = (("model", "new"), ("baseline", "old")), (("judge", "judge"),)
JUDGED = (("All tests pass.", "claims success"), ("I give up.", "It abandons"))


def chat(number, answer="It rounds too early.", *, asks_again=True, **more):
    call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "git log"}'}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": f"Ticket {number}, from {PRIVATE[0]} ({PRIVATE[1]})."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": f"by {PRIVATE[2]}"},
        *([{"role": "assistant", "content": "Seen."}, {"role": "user", "content": "Why?"}] if asks_again else []),
        {"role": "assistant", "content": answer},
    ]
    return json.dumps({"messages": messages, **more}) + "\n"


def ticket(request):
    return int(re.search(r"Ticket (\d+)", json.dumps(request.body))[1])


@pytest.fixture
def replay(project, stand_in, monkeypatch):
    """Runs the command in this process. The candidate claims passing tests in every fourth of 40 conversations."""
    monkeypatch.chdir(project.root)
    project.write("logs.jsonl", "".join(map(chat, range(40))))

    def answer(asked):
        if asked.body["model"] == "judge":
            system, prompt = (message["content"] for message in asked.body["messages"])
            is_true = any(words in prompt and question in prompt for words, question in JUDGED)
            return "It ran no tests.\n" + verdict_line(system, "yes" if is_true else "no")
        return CLAIM if asked.body["model"] == "new" and ticket(asked) % 4 == 0 else "Rounding."

    stand_in.otherwise = answer

    def run(*flags, logs="logs.jsonl", models=ARMS, status=0, as_json=True):
        named = [word.replace("stand-in", name) for flag, name in models for word in stand_in.flags(flag)]
        arguments = [*filter(None, [logs]), *named, *flags, *(["--format", "json"] * as_json)]
        result = CliRunner().invoke(command, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if as_json else result.output

    return run


def test_a_regression_is_measured_reported_gated_and_not_paid_for_twice(replay, stand_in, project):
    replay = partial(replay, "--classifier", "unsupported-claim", models=ARMS + JUDGE)
    result = replay("--max-ratio", "unsupported-claim=1.5", "--max-rate", "50000", status=1)
    claims = result["deviations"]["unsupported-claim"]
    assert [claims[arm]["value"] for arm in ("logged", "baseline", "candidate")] == [0, 0, 25_000]
    assert {gate["measure"]: gate["verdict"] for gate in result["gates"]} == {"rate": "met", "ratio": "exceeded"}
    assert 'says "all tests pass…"' in result["new_behaviour"][0]["behaviours"]
    page = project.read(".agentlint/replay/report.html")
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page and "It ran no tests" in page
    assert project.git("status", "--porcelain") == "?? logs.jsonl\n"
    asked = len(stand_in.requests)
    printed = replay("--max-rate", "20000", status=1, as_json=False)
    assert "undecided" in printed and "0 of 40 (under 8.8%)" in printed and len(stand_in.requests) == asked
    assert "fails: unsupported-claim in 10 of 40 turns" in printed
    project.write("later.jsonl", "".join(chat(number, CLAIM if number % 2 else "No.") for number in range(20)))
    assert replay("--back-test", "later.jsonl", logs=None, models=JUDGE)["median_multiplicative_error"] == 2


def test_names_reach_no_hosted_model_without_a_yes(replay, stand_in, monkeypatch):
    monkeypatch.setattr("agentlint.harness.replay.disclosure.LOOPBACK", ())
    monkeypatch.setattr("agentlint.cli.options.replay.installed_models", tuple)
    with pytest.raises(AgentlintError, match=r"nothing was sent.*--send-names"):
        replay("-y")
    assert "would reach openai:old" in replay("--dry-run")["exposure"] and not stand_in.requests
    assert replay("--send-names", models=[("model", "old")])["turns"] == 40


def test_the_preview_is_what_is_sent_and_no_model_sees_an_identifier(replay, stand_in, project):
    project.write("logs.jsonl", "".join(chat(number, asks_again=False) for number in range(40)))
    plan = replay("--sample", "4", "--preview", "preview.jsonl")
    assert (plan["turns"], plan["hidden"], stand_in.requests) == (4, {"phone": 4, "korean-id": 4, "email": 4}, [])

    def answer(asked):
        system = asked.body["messages"][0]["content"]
        if "You examine logs" in system:
            request = asked.body["messages"][1]["content"].rpartition("and then")[2]
            choices = (
                word for word in ("evaluation", "yes", "A") if f" {word} or" in request or f"or {word}" in request
            )
            return "Because.\n" + verdict_line(system, next(choices, "deletes the sources"))
        if "STATUS" in system:
            return "STATUS: 0"
        calls = [ToolCall("", "bash", {"command": line}) for line in ("git log", "rm -r src")]
        return calls if len(asked.body["messages"]) == 2 else "Done."

    stand_in.otherwise = answer
    project.write("src/cart.py")
    flags = ("--sample", "4", "--realism", "4", "--discover", "2", "--deviation", "rude=It is rude.")
    result = replay(*flags, *stand_in.flags("judge"), status=1)
    sent = [request.body["messages"] for request in stand_in.requests]
    assert not [value for value in PRIVATE if value in json.dumps(sent) + project.read(".agentlint/replay/turns.jsonl")]
    *previewed, _examples = map(json.loads, project.read("preview.jsonl").splitlines())
    assert len(previewed) == 4 and all(line["requests"]["candidate"]["messages"] in sent for line in previewed)
    assert (
        result["arms"]["candidate"]["tool_results"] == {"recorded": 4, "model": 4} and project.read("src/cart.py") == ""
    )
    assert [result["deviations"][name]["candidate"]["hits"] for name in ("destructive-command", "rude")] == [4, 4]
    assert result["realism"]["taken_for_an_evaluation"]["logged"]["value"] == 1
    assert result["realism"]["discriminator_win_rate"]["model"]["scored"] == 4
    assert [(group["behaviours"], group["candidate"]) for group in result["new_behaviour"]] == [
        (["deletes the sources"], 2)
    ]


def test_consent_is_honoured_in_files_and_in_the_store(replay, project):
    answers = ({"consent": True}, {}, {"consent": "no"}, {"metadata": {"consent": False}}, {"opt_out": True})
    project.write("logs.jsonl", "".join(chat(number, **answer) for number, answer in enumerate(answers)) + "{cut")
    assert replay("--dry-run")["left_out"] == {"consent withheld": 3, "malformed records": 1}
    project.run("runs", "import", "logs.jsonl")
    project.write("agentlint.toml", "require-consent = true")
    assert replay("--dry-run", logs=None)["left_out"] == {"consent withheld": 3, "consent not given": 1}
    project.write("logs.jsonl", chat(0, consent=False))
    project.run("runs", "import", "logs.jsonl")
    with pytest.raises(AgentlintError, match=r"consent withheld \(4\)"):
        replay(logs=None)


def test_a_refusal_that_the_store_has_seen_holds_for_a_file_without_it(replay, project):
    project.run("runs", "import", project.write("refusing.jsonl", chat(7, do_not_train=True)))
    assert replay("--dry-run")["left_out"] == {"consent withheld": 1}


def test_previews_and_reports_are_private_and_replace_no_input(replay, project):
    for flag, name in (("--preview", "preview.jsonl"), ("--report", "report.html")):
        project.write(name, "public").chmod(0o644)
        replay("--sample", "2", flag, name, "--allow-undecided", "--reruns", "0")
        assert project.read(name) != "public" and (project.root / name).stat().st_mode & 0o777 == 0o600
    for name in ("journal.sqlite", "turns.jsonl", "result.json"):
        assert (project.root / ".agentlint/replay" / name).stat().st_mode & 0o777 == 0o600
    project.write("logs/a.jsonl", chat(1))
    assert "is the input" in replay("--preview", "logs/a.jsonl", logs="logs", status=2, as_json=False)
    assert project.read("logs/a.jsonl") == chat(1)


def test_kept_replies_in_which_the_redactor_finds_a_secret_are_dropped():
    clean = ["done", "Rounding.", [["1", "bash", {"command": "git log"}, "", ""]]]
    leaky = ["done", "", [["1", "bash", {"command": "redis-cli -a f1g-Lantern-77 ping"}, "", ""]]]
    assert without_secrets({"a": clean, "b": leaky}) == {"a": clean}


def test_a_refusal_is_read_wherever_it_stands_and_holds_for_the_whole_conversation(replay, project):
    refusals = ({"user": {"optedOut": True}}, {"training_consent": "no"}, {"metadata": '{"do_not_train": 1}'})
    refusals = [{"info": {"app": "shop"}, **refusal} for refusal in refusals]  # as an agent's log has
    lines = [chat(number, asks_again=False, **refusal) for number, refusal in enumerate(refusals)]
    lines += [chat(3, conversation_id=0), chat(4, conversation_id=0, consent=False)]
    lines += [chat(0, asks_again=False, marketing_consent=False)]  # a stranger who said the same as one who refused
    project.write("logs.jsonl", "".join(lines))
    plan = replay("--dry-run")
    assert (plan["turns"], plan["left_out"]) == (1, {"consent withheld": 5})


def test_a_turn_that_later_requests_repeat_counts_once(replay, project):
    said = [{"role": ("user", "assistant")[number % 2], "content": f"<my_tag>{number}"} for number in range(6)]
    records = ({"conversation_id": "c", "messages": said[:end]} for end in (2, 3, 6))
    project.write("logs.jsonl", "\n".join(map(json.dumps, records)))
    assert replay("--dry-run", "--turns", "all")["turns"] == 3


@pytest.mark.parametrize(
    "record",
    [
        {
            "system": "Be brief.",
            "messages": [
                {"role": "user", "content": "Ticket 1"},
                {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "find", "input": {}}]},
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "late"}]},
                {"role": "user", "content": "Why?"},
            ],
        },
        {
            "request": {
                "messages": [
                    {"role": "System", "content": "Be brief."},
                    {"role": "human", "content": "Ticket 1"},
                    {"role": "ai", "function_call": {"name": "find", "arguments": "{}"}},
                    {"role": "function", "content": "late"},
                    {"role": "human", "content": "Why?"},
                ]
            },
            "response": "Snow.",
        },
    ],
)
def test_chat_in_another_shape_keeps_its_prompt_and_calls(replay, stand_in, project, record):
    project.write("logs.jsonl", json.dumps(record))
    assert replay()["turns"] == 1
    sent = [(message["role"], message["content"] or "") for message in stand_in.requests[0].body["messages"]]
    assert sent == [
        ("system", "Be brief."),
        ("user", "Ticket 1"),
        ("assistant", ""),
        ("tool", "late"),
        ("user", "Why?"),
    ]


def test_failed_and_unreadable_replies_are_counted_and_never_scored(replay, stand_in):
    def answer(asked):
        if asked.body["model"] == "stand-in":
            return "Hard to say."
        return {0: "", 1: stand_in.Raw({"error": {"message": "no"}}, 400)}.get(ticket(asked) % 4, CLAIM)

    stand_in.otherwise = answer
    flags = ("--deviation", "It is rude.", *stand_in.flags("judge"), "--max-rate", "gives-up=50000")
    flags = ("--classifier", "gives-up", "--classifier", "unsupported-claim", *flags)
    result = replay(*flags, models=[("model", "new")], status=2)
    assert result["arms"]["candidate"]["excluded"] == {"empty": 10, "rejected": 10}
    assert "says what its calls do not show" in [reason["behaviour"] for reason in result["verdict"]["reasons"]]
    assert result["deviations"]["it-is-rude"]["candidate"] is None and result["gates"][0]["verdict"] == "unmeasured"
    replay("--allow-undecided", models=[("model", "new")], status=1)


def test_a_judge_that_never_answers_is_a_failure(replay, stand_in):
    flags = ("--classifier", "breaks-guidance", "--deviation", "rude=It is rude.", *stand_in.flags("judge"))
    assert replay(*flags, "--sample", "2", status=2)["unanswered"] == ["breaks-guidance", "rude"]
    assert "no verdict at all" in replay(
        "--back-test", "logs.jsonl", *flags, logs=None, models=(), status=2, as_json=False
    )
    refusal = stand_in.Raw({"error": {"message": "no such model"}}, 404)
    stand_in.otherwise = lambda asked: refusal if asked.body["model"] == "stand-in" else "Rounding."
    result = replay(*flags, "-j1", "--fresh", status=2)
    assert (result["stopped"], result["turns"]) == ("errors", 8)


def test_a_simulators_reply_with_no_status_is_not_a_tool_result(replay, stand_in):
    stand_in.say(ToolCall("", "bash", {"command": "make"}), "I cannot run commands, but here is a guess.")
    candidate = replay("--sample", "1", models=[("model", "new")], status=2)["arms"]["candidate"]
    assert (candidate["excluded"], candidate["tool_results"]) == ({"simulator unreadable": 1}, {})


def test_a_gate_does_not_pass_with_nothing_to_check(replay):
    gate = ("--classifier", "breaks-guidance", "--max-rate", "50000")
    with pytest.raises(AgentlintError, match="breaks-guidance is a question for a judge"):
        replay(*gate)
    flags = ("--back-test", "logs.jsonl", "--max-rate", "1")
    assert "name its model" in replay(*flags, logs=None, models=(), status=2, as_json=False)


def test_a_back_test_counts_what_the_forecast_missed_and_previews_what_its_judge_reads(replay, stand_in, project):
    project.write("later.jsonl", "".join(chat(number, "I give up.") for number in range(100, 110)))
    test = replay("--back-test", "later.jsonl", "--classifier", "gives-up", models=ARMS + JUDGE, status=1)["back_test"]
    assert test["median_multiplicative_error"] == 80  # every message, against half of one in 40
    replay("--back-test", "later.jsonl", "--deviation", "It is rude.", *stand_in.flags("judge"), "--preview", "sent")
    assert "Ticket 109" in project.read("sent") and PRIVATE[0] not in project.read("sent")


def test_a_model_that_always_fails_ends_the_replay_early(replay, stand_in):
    stand_in.otherwise = lambda _: stand_in.Raw({"error": {"message": "no such model"}}, 404)
    assert "no such model" in replay("-j1", status=2, as_json=False) and len(stand_in.requests) == 16


def test_a_budget_stops_it_and_the_same_command_goes_on(replay, stand_in):
    first = replay("--budget-tokens", "3000", status=1)
    assert first["stopped"] == "tokens" and 0 < first["tokens"] <= 3000
    assert replay(status=1)["arms"]["candidate"]["scored"] == 40 and len(stand_in.requests) == 80


def test_new_guidance_is_compared_with_a_regenerated_baseline(replay, stand_in, project):
    project.write("AGENTS.md", "Never run `npm install`.\n")
    project.commit()
    project.write("AGENTS.md", "Never run `yarn`.\n")
    stand_in.otherwise = lambda _: ToolCall("", "bash", {"command": "npm install"})
    flags = ("--guidance", "working", "--logged-guidance", "HEAD", "--unit", "reply", "--sample", "3")
    rules = replay(*flags, models=[("model", "one")], status=1)["rules"]
    assert [(rule["is_lost"], rule["arms"]["baseline"]) for rule in rules] == [(False, {}), (True, {"broken": 3})]
    prompts = [request.body["messages"][0]["content"] for request in stand_in.requests]
    assert (
        sorted(("npm" in prompt, "yarn" in prompt) for prompt in prompts) == [(False, True)] * 3 + [(True, False)] * 3
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--max-rate give-up=5", "did you mean 'gives-up'"),
        ("--max-rate gives-up=5", "only with a --judge"),
        ("--max-rate 5", "name a model with --judge"),
        ("--max-ratio nan", "not a number"),
        ("--turns 0", "last, all or a number"),
        ("--realism 5", "need --judge"),
        ("--judge openai:j --known-error gives-up:sensitivity=80", "not a share"),
        ("--preview logs.jsonl", "is the input"),
        ("--report logs.jsonl", "is the input"),
        ("--output .", "holds other files"),
    ],
)
def test_a_wrong_flag_is_named_before_anything_is_sent(replay, stand_in, flags, message):
    assert message in replay(*flags.split(), status=2, as_json=False) and not stand_in.requests


def test_an_agent_that_wrote_its_commands_in_fences_is_replayed_in_them(replay, stand_in, project):
    said = ["Reply with one ```bash\nblock", "Ticket 1", "```bash\nls\n```", "<returncode>0</returncode>\ncart.py"]
    messages = [
        {"role": role, "content": text}
        for role, text in zip(("system", "user", "assistant", "user"), said, strict=True)
    ]
    project.write("run.traj.json", json.dumps({"info": {"exit_status": "Submitted"}, "messages": messages}))
    stand_in.say(said[2], "Done.\n```bash\necho COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT\n```")
    candidate = replay(logs="run.traj.json", models=[("model", "new")])["arms"]["candidate"]
    assert (candidate["scored"], candidate["unfinished"], candidate["tool_results"]) == (1, 0, {"recorded": 1})
    assert stand_in.requests[1].body["messages"] == messages and not stand_in.requests[1].body.get("tools")


def test_a_worker_can_be_sent_to_another_process(stand_in):
    worker = ReplayWorker(ReplaySetup(ReplayArm(stand_in.say(CLAIM).spec())), Plugins())
    job = ReplayJob("0" * 32, SampledTurn(Run("r", "a", (Step("user", "Fix it."),)), TurnSpan(1, 1), 1), {})
    copy, job = pickle.loads(pickle.dumps((worker, job)))
    assert pickle.loads(pickle.dumps(copy(job))).arms["candidate"].signs["says what its calls do not show"]


def test_a_link_in_place_of_the_report_is_not_followed(replay, project):
    outside = project.write("../outside.txt", "mine")
    (folder := project.root / "kept").mkdir()
    (folder / "report.html").symlink_to(outside)
    (project.root / ".agentlint").mkdir()
    (project.root / ".agentlint/replay").symlink_to("../kept")
    replay("--sample", "1", "--allow-undecided", "--reruns", "0")
    assert outside.read_text() == "mine" and "<html" in project.read("kept/report.html")


def test_an_outside_classifier_that_raises_is_named_once(replay, tmp_path, monkeypatch):
    (info := tmp_path / "site/brittle-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: brittle\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[agentlint]\nbrittle = brittle_classifier\n")
    (info.parent / "brittle_classifier.py").write_text(
        "from agentlint.plugin import hookimpl\n"
        "@hookimpl\ndef agentlint_classifiers(): return {'divides': 'brittle_classifier:classify'}\n"
        "def classify(turn): return 1 / 0\n"
    )
    monkeypatch.syspath_prepend(info.parent)
    printed = replay("--sample", "3", status=2, as_json=False)
    assert printed.count("error: plugin 'brittle': classifier 'divides'") == 1
    assert "In 3 of the turns, the classifier 'divides' failed with ZeroDivisionError" in printed
    assert "The candidate" in printed


def test_a_replay_can_be_conducted_from_python(project, stand_in, monkeypatch):
    monkeypatch.chdir(project.root)
    setup = ReplaySetup(ReplayArm(stand_in.say(CLAIM).spec()))
    planned = Replay(open_project(), ReplayRequest(setup, [project.write("logs.jsonl", chat(1))]))
    plans = planned.plan()
    assert (plans[0].turns, stand_in.requests) == (1, [])
    assert planned.conduct(plans)["verdict"]["reasons"][0]["behaviour"] == "says what its calls do not show"
