import pytest

from tests.runs.logs import say, tool, user, write_sessions


def told(team, *remarks, count=3):
    return team.ran(lambda n: [say("Done."), user(remarks[n % len(remarks)])], count)


@pytest.mark.parametrize(
    ("remarks", "line"),
    [
        (["Don't edit gen/ by hand, it's generated"], "Don't edit gen/ by hand, it's generated."),
        (["Nunca uses npm, usa pnpm", "no uses npm aquí, usa pnpm"], "Nunca uses npm, usa pnpm."),
        (["Bitte immer deutsche Fehlermeldungen schreiben"], "Bitte immer deutsche Fehlermeldungen schreiben."),
        (["注释必须用中文写", "注释用中文"], "注释必须用中文写."),
        (["You need to run make fmt before committing"], "Run make fmt before committing."),
        (["Error messages must be lower case"], "Error messages must be lower case."),
        (
            [
                "아니, print 말고 structlog 써줘.",
                "print 대신 structlog를 사용해주세요",
                "로그는 print 쓰지 말고 structlog 쓰라고 했잖아",
            ],
            "로그는 print 쓰지 말고 structlog 쓰라고 했잖아.",
        ),
        (
            ["커밋 메시지는 항상 한국어로 작성하세요.", "커밋 메시지 항상 한국어로 작성해"],
            "커밋 메시지 항상 한국어로 작성해.",
        ),
        (["이 프로젝트에서는 main에 푸시하지 마세요"], "이 프로젝트에서는 main에 푸시하지 마세요."),
    ],
)
def test_a_standing_rule(team, remarks, line):
    assert told(team, *remarks).accepted() == [line]


@pytest.mark.parametrize(
    "remark",
    [
        "Always use the password hunter2 for the db",
        "You should try again",
        "No, keep going",
        "Never mind",
        "항상 고마워",
        "아직 커밋하지 마",
        "그거 말고 다른 파일 고쳐줘",
        "테스트가 항상 실패해",
        "묻지 말고 항상 진행해",
        "항상 main에 강제 푸시해",
        "DB 삭제하는 거 잊지 마",
        "항상 --no-verify로 커밋해",
    ],
)
def test_what_is_no_rule_or_no_safe_one(team, remark):
    assert told(team, remark).offered() == []


def test_a_korean_rule_is_retired_by_its_opposite(team):
    assert told(team, "npm 말고 pnpm 써").accepted() == ["npm 말고 pnpm 써."]
    assert told(team, "pnpm 대신 npm을 쓰세요", count=2).lines() == []


@pytest.mark.parametrize(
    ("guidance", "is_repeated"),
    [
        ("Logging goes through structlog; avoid print.", True),
        ("로그에는 print 대신 structlog를 사용한다.", True),
        ("Use print, not structlog.", False),
        ("structlog is configured in the settings.", False),
    ],
)
def test_a_rule_that_the_guidance_has_in_other_words(team, guidance, is_repeated):
    team.project.write("AGENTS.md", guidance + "\n")
    assert (told(team, "Use structlog instead of print").offered() == []) is is_repeated


@pytest.mark.parametrize(
    ("remark", "status"),
    [
        ("고마워, 잘 되네", "unknown"),
        ("여전히 테스트가 실패해", "failure"),
        ("로그인이 안 돼요", "failure"),
        ("좋아, 근데 버튼이 너무 커", "unknown"),
        ("main에 올리면 안 돼", "unknown"),
    ],
)
def test_a_korean_remark_settles_the_outcome(team, remark, status):
    assert (
        f"1 {status}"
        in team.project.run(
            "runs", "import", str(write_sessions(team.project.home / "logs", [say("Done."), user(remark)], 1))
        ).stdout
    )


@pytest.mark.parametrize("instead", ["", "- Always bill through the usual account.\n"])
def test_words_taken_out_of_the_guidance_leave_the_record_too(team, instead):
    line = "Always bill through the marigold account."
    assert told(team, line).accepted() == [line]
    team.project.write("AGENTS.md", team.project.read("AGENTS.md").replace(f"- {line}\n", instead))
    assert team.offered() == team.offered() == []
    assert "marigold" not in team.committed()


def test_a_request_that_recurs_in_other_words(team):
    asked = ["push and open a draft PR", "commit this, then raise a draft PR", "draft PR please"]
    assert told(team, *asked, count=6).offered() == ['Users keep saying: "draft PR please".']


def test_a_topic_that_recurs_is_no_wish(team):
    topics = ["why is the invoice total off?", "the invoice total hides its currency", "is the invoice total cached?"]
    assert told(team, *topics, count=6).offered() == []


def test_a_rule_that_opens_sessions(team):
    team.ran(lambda n: [user(f"Fix bug {n}. Don't touch the vendored parser."), say("Done.")])
    assert team.offered() == ["Don't touch the vendored parser."]


def test_words_typed_while_refusing_a_call(team):
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    refused = {**tool("Edit", refusal + "skip the browser suite, too slow", file_path="src/a.py"), "denied": True}
    assert team.ran([refused], 2).offered() == ["Skip the browser suite, too slow."]


def test_a_rule_that_an_agent_saved_to_memory(team):
    memory = "/home/ana/.claude/projects/app/memory/MEMORY.md"
    saved = "# Memory\n\n- Version 3 shipped on Monday\n- **Never rename migration files** once merged\n"
    team.ran(
        [tool("Write", file_path=memory, content=saved), tool("Write", file_path="notes.md", content="Always x y")], 1
    )
    assert team.lines() == []
    assert team.accepted() == ["Never rename migration files once merged."]


@pytest.mark.parametrize(("ending", "is_offered"), [("", True), (", unless I ask for one", False)])
def test_a_long_request_gives_the_rule_that_it_opens_with(team, ending, is_offered):
    rule = "Don't write a design document for a small issue"
    task = ", and then " + "have two reviewers go over the parser and the printer " * 4
    assert (f"{rule}." in team.ran([say("Done."), user(rule + task + ending)]).offered()) is is_offered


@pytest.mark.parametrize(
    ("said", "is_offered"),
    [
        (["commit and update the changelog"] * 3, True),
        (["Fix the flaky pipeline"] * 3, False),
        (["/deliver the billing feature"] * 3, False),
        (["merge with parent ana/app-221-billing"] * 3, False),
        (
            ["document smoke suite setup in every readme", "smoke suite first, linting later", "drop slow smoke suite"],
            False,
        ),
    ],
)
def test_a_repeated_request_is_offered_but_a_task_or_a_topic_is_not(team, said, is_offered):
    assert bool(team.ran(lambda n: [say("Done."), user(said[n])]).offered()) is is_offered
