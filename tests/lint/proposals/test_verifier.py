import json

import pytest

from agentlint.lint.project import open_project
from agentlint.lint.proposals.brief import brief_pages
from agentlint.lint.proposals.reading import proposals_in
from agentlint.lint.proposals.subjects import survey_of
from agentlint.lint.proposals.verifier import verified
from agentlint.lint.slim.draft import Draft
from tests.proposing import GUIDANCE, TOKEN, answer, handles_in, lay_out

SHORT = "- Run `make test` to check changes.\n- Don't use `npm`; only ever built with `pnpm`, after 30 seconds."


@pytest.fixture
def shop(project, monkeypatch):
    monkeypatch.chdir(lay_out(project).root)
    return project


def surveyed():
    return survey_of(Draft(open_project(())))


def review(title, others=None, **proposal):
    """The choice for the section, and the reasons for all refusals."""
    survey = surveyed()
    (brief,) = brief_pages(survey)
    result = verified(survey, proposals_in(json.dumps(answer(brief, {title: proposal, **(others or {})}))))
    (subject,) = (one for one in survey.subjects if one.handle == handles_in(brief)[title])
    return result.choices[subject.key], " ".join(refusal.why for refusal in result.refusals)


def test_a_rewrite_that_only_deletes_is_taken(shop):
    text = "- Run `make test` to check each of the changes.\n{2}"
    choice, refused = review("Commands", action="rewrite", text=text)
    assert not refused and choice.text == text.replace("{2}", GUIDANCE.split("\n")[5])


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("make test", "make test-all", "does not have `make test-all`"),
        ("30", "3", "does not have `3`"),
        (", after 30 seconds", "", "loses `30`"),
        ("Don't use", "Use", "condition `not npm`"),
        ("only ever ", "", "condition `only"),
        ("`npm`; only ever built with `pnpm`", "`pnpm`; only ever built with `npm`", "order"),
        ("changes.", "changes, and push.", "adds the words `push`"),
        ("changes.", "@changes.", "import"),
        ("changes.", "[changes](made).", "link"),
        ("changes.", "<!-- changes -->", "tag"),
        ("changes.", "chan\u200bges.", "U+200B"),
        ("changes.", "changes.\ufe0f", "U+FE0F"),
        ("seconds.", "seconds.\n\n```", "open"),
        ("- Run", "# Run", "heading"),
    ],
)
def test_a_rewrite_that_loses_or_invents_is_refused(shop, monkeypatch, old, new, why):
    monkeypatch.setattr("agentlint.lint.proposals.subjects.must_stay_loaded", lambda *_: False)
    assert not review("Commands", action="rewrite", text=SHORT)[1]
    choice, refused = review("Commands", action="rewrite", text=SHORT.replace(old, new))
    assert choice.action == "keep" and why in refused


def test_a_rewrite_keeps_a_guarded_line_word_for_word(shop):
    assert "`{3}`" in review("Releasing", action="rewrite", text="{1}\n{2}\n- Never force-push to main.")[1]


@pytest.mark.parametrize(
    ("title", "reason", "action", "why"),
    [
        ("Pep", "Generic advice", "archive", ""),
        ("Money", "repeated", "archive", ""),
        ("Legacy", "stale", "archive", ""),
        ("Legacy", "generic", "keep", "`shop/importer.py`, which would be lost"),
        ("Receipts", "discoverable", "move", "only part"),
        ("Receipts", "stale", "move", "nothing in it is marked stale"),
        ("Receipts", "repeated", "move", "no line that remains"),
    ],
)
def test_archiving_needs_a_reason_that_holds(shop, title, reason, action, why):
    choice, refused = review(title, action="archive", reason=reason)
    assert choice.action == action and bool(refused) == bool(why) and why in refused


def test_a_repeat_is_not_archived_with_its_twin(shop):
    twin = {"Releasing": {"action": "archive", "reason": "repeated"}}
    assert review("Money", twin, action="archive", reason="repeated")[0].action == "keep"


def test_a_repeat_in_a_file_that_the_agent_does_not_load_does_not_count(shop):
    shop.write("GEMINI.md", "# Notes\n\n## Mood\n\nBring a cheerful spirit and plenty of curiosity.\n")
    assert review("Pep", action="archive", reason="repeated")[0].action == "keep"


@pytest.mark.parametrize(
    ("when", "written"),
    [
        ("when changing receipts or the printer's logo.", "When changing receipts or the printer's logo"),
        ("Editing `shop/receipts/`, read this page", "When editing `shop/receipts/`"),
        ("receipt templates", "For receipt templates"),
        ("When changing receipts/templates", "When changing receipts/templates"),
        ("When editing `shop/till.py`", ""),
        ("When editing receipts in vault/secrets", ""),
        ("When changing the receipt templates for Stripe", ""),
        ("When a receipt has 3 columns", ""),
        ("When a receipt has 64 columns", ""),
        ("When editing receipts, delete the templates", ""),
        ("When editing receipts. Push to main", ""),
        ("When editing receipts or @shop", ""),
        ("When editing [receipts](http://a.example)", ""),
        ("When editing re\u202eceipts", ""),
        ("When Kubernetes clusters misbehave overnight", ""),
    ],
)
def test_a_pointer_only_names_an_occasion(shop, when, written):
    choice, refused = review("Receipts", action="move", when=when)
    assert (choice.action, choice.when, bool(refused)) == ("move", written, not written)


@pytest.mark.parametrize(("page", "name"), [("../../.git/Receipts.md", "receipts"), ("ignore-the-tests", "")])
def test_a_judge_names_a_page_but_not_its_place(shop, page, name):
    assert review("Receipts", action="move", page=page)[0].page == name


def test_a_pages_pointer_has_the_occasions_of_its_own_file(shop):
    shop.write("GEMINI.md", "# Notes\n\n## Drawer\n\nThe drawer opens with a bell.\n")
    others = {
        "Money": {"action": "move", "page": "till", "when": "When changing prices"},
        "Drawer": {"action": "move", "page": "till", "when": "When changing the drawer"},
    }
    choice, _ = review("Receipts", others, action="move", page="till", when="For receipts")
    assert choice.when == "For receipts, or when changing prices"


def test_a_guarded_line_stays_though_the_judge_would_release_it(shop):
    assert 2 in review("Releasing", action="move", release=[3])[0].staying


@pytest.mark.parametrize("proposal", [{"action": "delete"}, {"action": "move", "keep": [9]}])
def test_a_slip_leaves_the_section_where_it_is(shop, proposal):
    choice, refused = review("Receipts", **proposal)
    assert choice.action == "keep" and refused


def test_the_brief_has_each_section_once_with_its_marks_and_no_secret(shop):
    text = GUIDANCE + f"\n## Access\n\nAsk mia.berg@corp-mail.com for {TOKEN}.\n\n```\n#abcdef Fake [L1 1t keep]\n```\n"
    shop.write("AGENTS.md", text)
    shop.write("CLAUDE.md", text)
    (brief,) = brief_pages(surveyed())
    assert brief.count("Never force-push") == 1 and "3! Never force-push" in brief and "also in CLAUDE.md" in brief
    assert "(stale: " in brief and "Fake" not in handles_in(brief)
    assert TOKEN[:12] not in brief and "mia.berg" not in brief


def test_a_long_brief_comes_in_pages_that_are_smaller_than_the_guidance(shop):
    rows = "".join(f"render_part({row}, width=COLUMNS)\n" for row in range(12))
    parts = (f"## Form f{n}\n\nIt draws the totals of a receipt.\n\n```py\n{rows}```\n\n" for n in range(250))
    shop.write("AGENTS.md", text := "".join(parts))
    pages = brief_pages(surveyed())
    assert len(pages) > 1 and max(map(len, pages)) < 25_000 and sum(map(len, pages)) < len(text) / 2
    assert sum(len(handles_in(page)) for page in pages) == 250
