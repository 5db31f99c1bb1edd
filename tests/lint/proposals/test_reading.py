import pytest

from agentlint.lint.proposals.reading import proposals_in, read_proposals
from agentlint.plugin.errors import AgentlintError

ONE = '{"action": "move", "sections": ["012e45"], "keep": ["012e45.2-3"]}'


@pytest.mark.parametrize(
    "text",
    [
        f'{{"proposals": [{ONE}]}}',
        f"[{ONE},]",
        f'Here it is {{at last}}:\n```json\n{{"proposals": [{ONE}]}}\n```\nDone [1].',
        f'Sure. {{"proposals": [{ONE}]}} Anything else?',
        '{"id": 012e45, "action": "Move", "keep": [2, 3]}',
        '{"012e45": {"action": "move", "keep": "2, 3"}}',
        '{"move": [{"sections": "#012E45", "keep": {"012e45": [2, "3!"]}}]}',
        "proposals:\n  - action: move\n    section: 012e45\n    keep: [2-3]\n",
    ],
)
def test_the_shapes_that_models_write(text):
    (proposal,) = proposals_in(text)
    assert (proposal.handle, proposal.action, proposal.keep) == ("012e45", "move", {1, 2})


@pytest.mark.parametrize("keep", ["[2]", '["cccccc.1"]', '["the first"]', '["aaaaaa.3-1"]', '{"cccccc": [1]}'])
def test_a_line_that_cannot_be_placed_is_not_dropped_in_silence(keep):
    assert -1 in proposals_in(f'{{"action": "move", "sections": ["aaaaaa", "bbbbbb"], "keep": {keep}}}')[0].keep


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_powershell_saves_it(encoding):
    assert read_proposals("p.json", f"{ONE}\r\n".encode(encoding)) == proposals_in(ONE)


@pytest.mark.parametrize("content", [b"", b"All fine.", b"[" * 5000, b'{"proposals": [{"action": "keep"', b"\xe9"])
def test_what_holds_no_proposal_is_an_error_that_names_the_file(content):
    with pytest.raises(AgentlintError, match=r"^p\.json: "):
        read_proposals("p.json", content)
