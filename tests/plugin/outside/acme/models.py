import json

from agentlint.plugin.model import Message, Reply, ToolCall


class Recite:
    """`recite:FILE` makes the one call that FILE holds, and then repeats its result."""

    def __init__(self, spec):
        self.name = spec.name
        with open(spec.model) as file:
            self.tool, self.arguments = json.load(file)

    def reply(self, messages, tools=(), *, seed=None):
        if messages[-1].role == "tool":
            return Reply(Message("assistant", messages[-1].shown), input_tokens=30, output_tokens=4)
        return Reply(Message("assistant", calls=(ToolCall("1", self.tool, self.arguments),)), input_tokens=20)
