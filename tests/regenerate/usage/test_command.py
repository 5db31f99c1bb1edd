import json
import re

import pytest

from tests.browsing import dump_dom
from tests.runs.logs import sh

TOKEN = "ghp_" + "Zq3Lk9Xw2Rt7Vb5Nm8Hs4Jd6Fg1Pc0Ya3Ue7"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def shown(timeline):
    text = f"## {MARKUP}\n\nNever run `git push --force`.\n\n## Keys\n\nAlways sign in with {TOKEN}.\n"
    timeline.commit(0, {"CLAUDE.md": text})
    timeline.ran(1, [sh("git push")])
    timeline.ran(2, [sh(f"git push --force '{MARKUP}{'x' * 150}'")], 2)
    return lambda *options: timeline.project.run("usage", "--logs", timeline.logs, *options).stdout


def test_the_text_opens_with_the_verdict_and_leads_to_the_step(shown, project):
    text = shown("--all")
    assert re.match(r"Over 3 runs, guidance took .*; 1 of 1 rule that came up was broken at least once\.\n", text)
    assert "broken in 2 of 3 runs" in text
    assert "Always sign in" in text and TOKEN not in text
    assert "git push --force" in project.run(*re.search(r"\(agentlint (runs show .*)\)", text)[1].split()).stdout
    rule = json.loads(shown("--format", "json"))["rules"][0]
    assert (rule["verdict"], [one["run"] for one in rule["broken"]]) == ("broken", ["b2-0", "b2-1"])


@pytest.mark.beyond_base
def test_the_page_shows_text_as_text_fits_a_phone_and_has_a_dark_mode(shown, project):
    page = shown("--format", "html")
    assert "<img" not in page and "&lt;img" in page and TOKEN not in page
    frame = project.home / "frame.html"
    opened = page.replace("<details", "<details open")
    measure = (
        "const page = frames[0].document; document.title = "
        "[page.documentElement.scrollWidth, frames[0].getComputedStyle(page.body).color].join(' ')"
    )
    source = opened.replace("&", "&amp;").replace('"', "&quot;")
    frame.write_text(f'<iframe width="360" height="4000" srcdoc="{source}" onload="{measure}"></iframe>')
    dom = dump_dom(project, frame, "--force-dark-mode", "--blink-settings=preferredColorScheme=0")
    assert re.search("<title>(.*?)</title>", dom)[1] == "360 rgb(255, 255, 255)"
