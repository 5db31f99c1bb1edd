import pytest

FACTS = "# Shop\n\nRun `make test` before you push.\n\n## Notes\n\n"
TREE = "```\nsrc/\n├── api/      # {}\n└── models/   # data models\n```\n"
SOURCES = {"src/api/routes.py": "", "src/models/user.py": ""}
MANIFEST = {"package.json": '{"dependencies": {"react": "18", "next": "15"}, "devDependencies": {"vite": "5"}}'}


def certain(findings):
    return [finding.rule for finding in findings if finding.removal == "certain"]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("- Write clean, readable code.", "generic-advice"),
        ("Always follow best practices.", "generic-advice"),
        ("- **Handle errors gracefully**", "generic-advice"),
        ("- Don't repeat yourself.", "generic-advice"),
        ("- 깨끗하고 가독성 좋은 코드를 작성하세요.", "generic-advice"),
        ("- 의미 있는 변수명을 사용한다", "generic-advice"),
        ("- 読みやすいコードを書いてください。", "generic-advice"),
        ("- 编写清晰、可维护的代码。", "generic-advice"),
        ("You are a senior software engineer with 15 years of experience.", "persona"),
        ("Act as an expert TypeScript developer.", "persona"),
        ("당신은 숙련된 시니어 개발자입니다.", "persona"),
        ("당신은 10년 경력의 시니어 개발자입니다.", "persona"),
        ("You are an expert in TypeScript, Next.js App Router, Shadcn UI and Tailwind.", "persona"),
        ("You are a senior Python developer. Your goal is to write high quality code.", "persona"),
        ("Write production-ready code and never introduce bugs.", "generic-advice"),
        ("Follow Python best practices.", "generic-advice"),
        ("Stop and think before you act.", "ritual"),
        ("<role>\nYou are a highly skilled AI coding assistant.\n</role>", "persona"),
        ("Take a deep breath. I will tip you $200 for a perfect solution.", "ritual"),
        ("Think step by step.", "ritual"),
        ("Take a deep breath and double-check your work.", "ritual"),
        ("Before every edit, re-read the file twice.", "ritual"),
        ("단계별로 신중하게 생각하세요.", "ritual"),
        ("1. Read the task.\n2. Make a plan.\n3. Implement the solution.", "step-script"),
        ("Step 1: read the task. Step 2: understand it. Step 3: write the code.", "step-script"),
        ("This file provides guidance to coding agents when working with code in this repository.", "boilerplate"),
    ],
)
def test_dead_weight_is_certain(lint, text, rule):
    assert certain(lint(FACTS + text + "\n")) == [rule]


@pytest.mark.parametrize(
    "text",
    [
        'Reviewers reject comments such as "write clean code".',
        "Reviewers reject comments such as:\n\n- Write clean code.\n- Follow best practices.",
        "<example>\n\nWrite clean code.\n\n</example>",
        "Write clean code comments in Norwegian.",
        "write clean code comments in english",
        "- 주석은 한국어로 명확하게 작성한다",
        "A retry on `/pay` would be helpful only with an idempotency key.",
        "- Keep functions small: under 40 lines.",
        "- Do not add comments.",
        "- Use single quotes.",
        "- Use Solid.",
        "You are a senior developer. Write comments in Norwegian.",
        "You are an expert engineer. Use TypeScript.",
        "You are an expert engineer. Write unit tests.",
        "You are a senior engineer who never writes comments.",
        "You are a senior engineer who writes comments in Norwegian.",
        "- Use consistent naming across both apps.",
        "Follow these three rules:\n\n- Write clean code.\n- Amounts are in cents.\n- Follow best practices.",
        "- Avoid recursion.",
        "- Prefer performance over readability.",
        "- Comment every function clearly.",
        "- 주석을 작성하지 마세요.",
        "- 不要写注释。",
        "- Think carefully before removing any file.",
        "- Be careful with changes that cannot be undone.",
        "- 파일 제거 전에 신중하게 확인하세요.",
        "In `legacy/`, do not do any of the following:\n\n- Refactor complex code into smaller functions.",
        "The grader gives one point for each of these:\n\n- Meaningful variable names.",
        "Handle errors gracefully.\n\nThat means returning `Result`.",
        "<!-- BEGIN managed by rulegen -->\n\nWrite clean code.\n\n<!-- END -->",
        "- Write tests first.",
        "- Handle errors gracefully by returning Result, never by throwing.",
        "You are a senior engineer on Acme Billing, where all amounts are in cents.",
        "Think carefully before you delete anything.",
        "Always follow best practices and never commit secrets.",
        "1. Read `schema.proto`.\n2. Run `make gen`.\n3. Restart the worker.",
        "````md\n```\nFollow best practices.\n```\nFollow best practices.\n````",
        "    Write clean code.",
        "Schreibe sauberen Code und halte die Funktionen klein.",
    ],
)
def test_facts_quotations_warnings_and_code_stay(lint, text):
    bloat = "\n\n## Quality\n\n- Write maintainable code.\n- Use meaningful names.\n"
    first = FACTS.count("\n") + 1
    own = range(first, first + text.count("\n") + 1)
    assert not [f for f in lint(FACTS + text + bloat) if f.removal == "certain" and f.line in own]


def test_a_lean_file_has_no_finding(lint):
    text = (
        "# Grid\n\nNever edit `gen/` by hand - regenerate it with `make gen`.\n\n"
        "- Types are declared in stubs (see lib/grid.pyi).\n- Use pnpm, not npm.\n"
    )
    assert lint({"AGENTS.md": text, "lib/grid.pyi": "", "gen/a.py": "", "Makefile": "gen:\n"}) == []


def test_a_tree_goes_only_if_the_disk_shows_it_and_it_warns_of_nothing(lint):
    plain = FACTS + TREE.format("API routes")
    assert certain(lint(plain)) == []
    assert certain(lint({"AGENTS.md": plain, **SOURCES})) == ["directory-tree"]
    for comment in (
        "generated, never edit",
        "amounts in cents",
        "patched lodash",
        "수정 금지",
        "нельзя менять вручную",
    ):
        assert certain(lint(FACTS + TREE.format(comment))) == []


def test_a_stack_goes_whole_or_not_at_all(lint):
    text = FACTS + "Ports are in `.env`.\n\n## Tech stack\n\n- React 18\n- Next.js 15\n- Vite 5\n"
    found = [f for f in lint({"AGENTS.md": text, **MANIFEST}) if f.removal == "certain"]
    assert [(f.rule, f.line, f.end_line) for f in found] == [("dependency-list", 11, 13)]
    assert certain(lint(text + "- Biome (not ESLint)\n")) == []


def test_a_skill_loses_only_stock_sentences_that_are_not_its_subject(lint):
    skill = "---\nname: a\ndescription: {}\n---\nRun `a`.\n\n- Write clean code.\n"
    assert certain(lint({"a/SKILL.md": skill.format("Ships a build.")})) == ["generic-advice"]
    assert certain(lint({"a/SKILL.md": skill.format("Reviews a change.")})) == []


def test_a_generated_file_is_not_edited(lint):
    findings = lint("<!-- Generated by rulegen. DO NOT EDIT. -->\n\n" + FACTS + "Write clean code.\n")
    assert [(f.removal, f.severity) for f in findings] == [("likely", "suggestion")]


def test_the_learned_section_is_left_to_regenerate(lint):
    assert (
        certain(lint(FACTS + "<!-- agentlint:learned -->\n\n- Write clean code.\n\n<!-- /agentlint:learned -->\n"))
        == []
    )
