import contextlib
import math
import re

import pytest

from agentlint.gym_env.desktop.apps import WebApp
from agentlint.gym_env.desktop.env import DesktopEnv
from agentlint.gym_env.desktop.script import click, write
from agentlint.gym_env.desktop.task import Task
from agentlint.harness.report import progress
from agentlint.harness.report.page import (
    Cell,
    Folded,
    Heading,
    ListedRun,
    Paragraph,
    Runs,
    Table,
    render_page,
    write_page,
)
from agentlint.harness.report.plots import Span, dot_plot, interval_plot
from agentlint.plugin.run import Action, Observation, Outcome, Run, Step

MARKUP = (
    "</pre></title></svg>\"'><img src=x onerror=document.title=1><script>document.title=2</script>{{7*7}} $a_$ &amp; 한"
)
LABEL = "<i>$a_$</i> 한"
READ = """({
    title: document.title,
    strays: document.querySelectorAll("img, i, body script:not(:last-child)").length,
    fetched: performance.getEntriesByType("resource").length,
    texts: [...document.querySelectorAll("h2, .callout, td a, .said, .action, .seen")].map((one) => one.textContent),
    labels: [...document.querySelectorAll("svg text")].map((one) => one.textContent),
    shown: [...document.querySelectorAll(".run")].filter((run) => run.checkVisibility()).map((run) => run.id),
    open: [...document.querySelectorAll(".run[open]")].map((run) => run.id),
    overflows: document.documentElement.scrollWidth > innerWidth,
})"""


def blocks():
    steps = (Step("agent", MARKUP, Action("bash", command=MARKUP), Observation(MARKUP, 1, True)),)
    odd = Run(MARKUP, MARKUP, steps, Outcome("failure", MARKUP))
    plain = Run("plain", "agent", (Step("user", "needle" + "x" * 500),))
    return [
        Heading(MARKUP),
        Paragraph(MARKUP, "bad"),
        Table([MARKUP], [[MARKUP], [Cell(MARKUP, MARKUP, run=MARKUP)]]),
        interval_plot({LABEL: [Span(LABEL, 1, -math.inf, math.inf)]}, MARKUP),
        dot_plot({"tokens": {LABEL: [1, 1], "empty": []}}),
        Folded(MARKUP, MARKUP, is_diff=True),
        Runs([ListedRun(odd, MARKUP, {MARKUP: MARKUP}, MARKUP), ListedRun(plain, "plain", {MARKUP: "other"})]),
    ]


@pytest.mark.parametrize(
    ("actions", "shown", "opened"),
    [
        ([click({"css": "td a"})], [MARKUP, "plain"], [MARKUP]),
        ([click({"css": "input"}), write("NEEDLE")], ["plain"], []),
        ([click({"css": "input"}), {"type": "key", "keys": "shift+tab"}, write("o")], ["plain"], []),
    ],
    ids=["link", "search", "filter"],
)
def test_in_chromium_text_stays_text_and_runs_can_be_browsed(desktop, tmp_path, actions, shown, opened):
    write_page(tmp_path / "index.html", MARKUP, blocks())
    desktop.reset(options={"task": Task("Look.", WebApp(tmp_path, read=READ), solution=actions)})
    for action in desktop.solution():
        if action["type"] != "done":
            assert not desktop.step(action)[4]["error"]
    page = desktop.app_state.current()
    assert (page["title"], page["strays"], page["fetched"], page["overflows"]) == (MARKUP, 0, 0, False)
    assert page["texts"][:6] == [MARKUP] * 4 + [f"$ {MARKUP}", MARKUP]
    assert page["labels"].count(LABEL) == 3
    assert (page["shown"], page["open"]) == ([f"run-{name}" for name in shown], [f"run-{name}" for name in opened])


@pytest.fixture(scope="module")
def desktop():
    with contextlib.closing(DesktopEnv(size=(1100, 1100), timeout=120, settle_timeout=30)) as env:
        yield env


def test_controls_are_spelt_out_and_long_output_is_clipped():
    seen = Observation("\x1b[31mred\x1b[0m \0 \u202e \ud800 " + "x" * 100_000 + " end")
    page = render_page("t", [Runs([ListedRun(Run("id", "agent", (Step("agent", observation=seen),)), "t")])])
    assert r"red \x00 \u202e \ud800" in page and "characters left out" in page and "x end" in page
    assert len(page.encode()) < 30_000
    long = Run("id", "agent", (Step("agent", "x" * 10_000),) * 3000)
    assert len(render_page("t", [Runs([ListedRun(long, "t")])])) < 21_000_000


def test_on_a_crowded_page_long_runs_lose_their_middles(monkeypatch):
    monkeypatch.setattr("agentlint.harness.report.page.ROOM_FOR_STEPS", 11)
    runs = [Run("id", "agent", tuple(Step("agent", f"#{n}#") for n in range(length))) for length in (5, 100)]
    page = render_page("t", [Runs([ListedRun(run, "t") for run in runs])])
    assert re.findall(r"#(\d+)#", page) == [*"01234", "0", "1", "2", "97", "98", "99"]
    assert "[94 steps left out]" in page and 'value="100"' in page


def test_a_link_in_the_reports_place_is_not_followed(tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / ".agentlint").mkdir()
    (tmp_path / ".agentlint/report.html").symlink_to("../mine")
    write_page(tmp_path / ".agentlint/report.html", "t", [])
    assert (tmp_path / "mine").read_text() == "mine"


def test_progress_reaches_a_log(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with progress.Progress(5, done=2) as shown:
        shown.advance(tokens=1200)
    assert capsys.readouterr() == ("", "3 of 5 runs done, tokens: 1,200\n")
