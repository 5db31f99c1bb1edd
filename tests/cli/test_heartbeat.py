import queue

import click

from agentlint.cli.render import heartbeat


def test_silent_work_is_reported_until_it_ends(monkeypatch):
    lines = queue.SimpleQueue()
    monkeypatch.setattr(heartbeat, "FIRST_SECONDS", 0.001)
    monkeypatch.setattr(click, "echo", lambda line, err: lines.put(click.unstyle(line)))
    with heartbeat.Heartbeat("loading") as beating:
        assert lines.get(timeout=60).endswith("s] loading")
        beating.doing("sampling\x1b")
        while (line := lines.get(timeout=60)).endswith("loading"):
            pass
        assert line.endswith("s] sampling\\x1b")
    assert not beating._thread.is_alive()
