import pytest

from tests.plugin.test_manager import install_by_hand
from tests.runs.logs import sh, write_sessions

PLUGIN = """
import pluggy

@pluggy.HookimplMarker("agentlint")
def agentlint_importers():
    return {{"odd": "odd:importer"}}

class Importer:
    def recognises(self, record):
        return {recognises}

    def read(self, log):
        raise RuntimeError("out of order")

{name} = Importer()
"""


@pytest.mark.parametrize(
    ("name", "recognises", "complaint"),
    [
        ("misspelt", "False", "error: plugin 'odd' cannot load 'odd'"),
        ("importer", "'odd' in record", "odd.jsonl: plugin 'odd'"),
        ("importer", "'odd' in record and 1 / 0", "odd.jsonl: plugin 'odd'"),
    ],
)
def test_a_broken_importer_is_an_error_and_other_logs_are_still_read(project, name, recognises, complaint):
    install_by_hand(project, PLUGIN.format(name=name, recognises=recognises))
    logs = write_sessions(project.home / "logs", [sh("make test")])
    (logs / "odd.jsonl").write_text('{"odd": 1}\n')
    result = project.run("runs", "import", logs, status=2)
    assert complaint in result.stderr and "Read 3 runs" in result.stdout
