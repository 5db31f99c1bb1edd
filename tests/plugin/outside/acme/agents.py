from agentlint.harness.episode import Episode
from agentlint.plugin.model import Message, Reply, ToolCall


def counter(scene):
    """Guesses 1, 2, 3 and so on, with no model."""
    episode = Episode(scene)
    while not episode.result:
        call = ToolCall("guess", "guess", {"number": episode.turns + 1})
        episode.advance(Reply(Message("assistant", calls=(call,))))
    return episode.result
