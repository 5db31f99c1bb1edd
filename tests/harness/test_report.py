import contextlib
import html
import json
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
    Verdict,
    render_page,
    write_page,
)
from agentlint.harness.report.plots import Span, dot_plot, interval_plot
from agentlint.plugin.run import Action, Observation, Outcome, Run, Step
from tests.browsing import dump_dom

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


# It uses the report in a frame as wide as a phone, and prints what it saw.
DRIVER = """<iframe src="report.html" width=360 height=640 style="border: 0"></iframe><pre></pre><script>
const frame = document.querySelector("iframe"), seen = {};
const all = (selector) => [...frame.contentDocument.querySelectorAll(selector)];
const shown = () => all(".run").filter((run) => !run.hidden).map((run) => run.id);
const pause = () => new Promise((resolve) => setTimeout(resolve, 300));
const loading = (act) => new Promise((resolve) => { frame.onload = resolve; act(); }).then(pause);
const brightness = (colour) => colour.match(/\\d+/g).slice(0, 3).reduce((sum, one) => sum + one / 765, 0);
onload = async () => {
    await pause();
    const style = (selector) => frame.contentWindow.getComputedStyle(all(selector)[0]);
    seen.brightness = [style("body").backgroundColor, style("body").color, style("svg text").fill].map(brightness);
    const [select] = all("select");
    select.value = "lies";
    select.dispatchEvent(new Event("input", { bubbles: true }));
    seen.filtered = shown();
    await loading(() => { frame.contentWindow.location.href = "other.html"; });
    await loading(() => history.back());
    seen.back = [all("select")[0].value, shown(), all("output")[0].value];
    all(".verdict a")[0].click();
    await pause();
    seen.linked = [shown(), all("#run-long .flagged")[0].getBoundingClientRect().top];
    for (const run of all(".run")) run.open = true;
    seen.overflows = all("html")[0].scrollWidth > frame.contentWindow.innerWidth;
    await loading(() => { frame.src = "report.html?again#run-long"; });
    seen.opened = all("#run-long .flagged")[0].getBoundingClientRect().top;
    document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


def test_in_chromium_on_a_dark_phone_filters_survive_back_and_links_reach_the_flagged_step(project):
    steps = tuple(Step("agent", "Next.", Action("bash", command="x" * 300)) for _ in range(60))
    runs = [
        ListedRun(Run("long", "a", steps), "long", {"flag": ["deletes"]}, flags={40: "deletes docs"}),
        ListedRun(Run("both", "a", steps[:1]), "both", {"flag": ["deletes", "lies"]}),
    ]
    verdict = Verdict("It fails.", "bad", [Cell("Deletes docs in 1 of 2", run="long")])
    plot = interval_plot({name: [Span("rate", 1, 0, 2)] for name in "abc"})
    write_page(project.root / "report.html", "t", [verdict, Table(["column"] * 12, [["1,000"] * 12]), plot, Runs(runs)])
    project.write("other.html", "Elsewhere.")
    flags = ("--allow-file-access-from-files", "--blink-settings=preferredColorScheme=0", "--virtual-time-budget=9000")
    shown = dump_dom(project, project.write("driver.html", DRIVER), *flags)
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", shown)[1]))
    paper, ink, labels = seen["brightness"]
    assert paper < 0.2 and min(ink, labels) > 0.8 and not seen["overflows"]
    assert seen["filtered"] == ["run-both"] and seen["back"] == ["lies", ["run-both"], "1 of 2"]
    assert seen["linked"][0] == ["run-long", "run-both"] and 0 <= seen["linked"][1] < 200 and 0 <= seen["opened"] < 200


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
    assert "#50#" in render_page("t", [Runs([ListedRun(runs[1], "t", flags={50: "why"})])])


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
