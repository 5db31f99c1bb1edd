import json
import os
import re
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from agentlint.lint import settings
from tests.browsing import dump_dom
from tests.platforms import IS_WINDOWS, not_on_windows

ROOT = Path(__file__).parents[2]
COLON, ESCAPED_COLON = ("", "") if IS_WINDOWS else (":", "%3A")
ODD_PATH = f"a,b{COLON} 100% 한글/AGENTS.md"
TOKEN = "ghp_" + "q7Zk2Lw9Xb4Nc8Rt1Vy6Hs3Jd5Fg0Pm7Ka2E"


@pytest.fixture
def faulty(project):
    project.write(ODD_PATH, "# API\n\n- Follow best practices.\n- See the [guide](docs/a%20b.md).\n")
    return project


def test_sarif_places_each_finding(faulty):
    (run,) = json.loads(faulty.run("check", "--format", "sarif", status=1).stdout)["runs"]
    rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert [rules[result["ruleIndex"]] for result in run["results"]] == ["generic-advice", "broken-link"]
    assert run["results"][1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {
            "uri": f"a%2Cb{ESCAPED_COLON}%20100%25%20%ED%95%9C%EA%B8%80/AGENTS.md",
            "uriBaseId": "%SRCROOT%",
        },
        "region": {"startLine": 4, "endLine": 4},
    }


@not_on_windows("line breaks in file names")
def test_a_file_name_cannot_forge_an_annotation(faulty):
    faulty.write("x\n::error::forged/AGENTS.md", "See the [guide](gone.md).\n")
    lines = faulty.run("check", "--format", "github", status=1).stdout.splitlines()
    commands = [line for line in lines if line.startswith("::")]
    assert len(commands) == 3 and all(line.startswith("::warning file=") for line in commands)
    assert commands[1].startswith("::warning file=a%2Cb%3A 100%25 한글/AGENTS.md,line=4,endLine=4,title=broken-link::")
    assert "a%2520b.md" in commands[1]


@pytest.mark.beyond_base
def test_the_page_marks_passages_and_keeps_text_as_text(project, tmp_path):
    hostile = "<script>document.title = 'ran'</script></span><img src=x>"
    text = f"# 장부\n\n- Follow best practices.\n- Escape `{hostile}`.\n\n## Key {TOKEN}\n\n{hostile}\n\n"
    project.write("AGENTS.md", text + "![chart](https://example.com/a.png) [more](https://example.com)\n")
    page = tmp_path / "page.html"
    page.write_text(project.run("check", "--format", "html", "--ignore", "secret", status=1).stdout)
    shown = dump_dom(project, page)
    assert re.search(r'<li><div class="block certain">(<span id="[\w-]+"></span>)*<p>Follow best practices', shown)
    assert '<p class="heading h1">장부</p>' in shown and "<code>&lt;script&gt;" in shown
    assert shown.index("Next step") < shown.index("after archiving") < shown.index("Files")
    assert "<script" not in shown and "<img" not in shown and TOKEN not in shown
    targets = re.findall(r'href="([^"]*)"', shown)
    assert targets and all(f'id="{target.removeprefix("#")}"' in shown for target in targets)


@not_on_windows("bash")
def test_the_actions_script_annotates_and_writes_sarif(faulty, tmp_path):
    script = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))["runs"]["steps"][-1]["run"]
    (tmp_path / "agentlint").symlink_to(Path(sys.executable).parents[1])
    faulty.write("other/AGENTS.md", "See the [guide](gone.md).\n")
    inputs = {"RUNNER_TEMP": str(tmp_path), "PATHS": f"{os.path.dirname(ODD_PATH)}\n", "SARIF_FILE": "out.sarif"}
    faulty.environment |= inputs
    printed = faulty.call("bash", "-eo", "pipefail", "-c", script, status=1).stdout
    assert printed.count("::warning ") == len(json.loads(faulty.read("out.sarif"))["runs"][0]["results"]) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs bash 4.4, which macOS and Windows lack")
def test_bash_completes_commands_and_rules(project):
    script = """
        eval "$(_AGENTLINT_COMPLETE=bash_source agentlint)"
        offer() { COMP_WORDS=(agentlint "$@"); COMP_CWORD=$#; COMPREPLY=(); _agentlint_completion agentlint; echo "${COMPREPLY[@]}"; }
        offer arch; offer check --select secret,shou
    """  # noqa: E501
    assert project.call("bash", "-c", script).stdout.split() == ["archive", "secret,shouting"]


@pytest.mark.parametrize(
    ("table", "is_valid"),
    [
        ({"exclude": "docs/", "disable_plugins": ["a"], "severity": {"shouting": "error"}}, True),
        ({"per-path-ignores": {"a/**": ["missing-path"]}, "require-consent": True}, True),
        ({"ignor": []}, False),
        ({"severity": {"shouting": "fatal"}}, False),
        ({"select": [1]}, False),
        ({"require-consent": "yes"}, False),
    ],
)
def test_the_schema_agrees_with_the_reader(project, table, is_valid):
    import tomli_w

    schema = json.loads((ROOT / "docs/settings.schema.json").read_text("utf-8"))
    assert jsonschema.Draft7Validator(schema).is_valid(table) == is_valid
    project.write("agentlint.toml", tomli_w.dumps(table))
    project.run("check", status=0 if is_valid else 2)


def test_the_published_schema_is_current(project):
    schema = json.loads(project.run("schema").stdout)
    assert schema == json.loads((ROOT / "docs/settings.schema.json").read_text("utf-8"))
    assert {name.replace("_", "-") for name in schema["properties"]} == set(settings.NAMES)
