"""Any command. It gets the task on standard input, and its model through the variables that the SDKs read."""

import re
from dataclasses import replace

from agentlint.harness.agents.options import AgentOptions
from agentlint.harness.agents.outside import Assignment, Launch, OutsideAgent
from agentlint.harness.scene import Result, Scene
from agentlint.plugin.errors import AgentlintError

LOG = "log.json"
PLACEHOLDER = re.compile(r"\{(task|model|log)\}")


def launch(given: Assignment) -> Launch:
    values = {"task": given.task, "model": given.model.model, "log": str(given.home / LOG)}
    environment = {"AGENTLINT_MODEL": values["model"], "AGENTLINT_LOG": values["log"]}
    if provider := given.provider:
        environment |= {provider.address_variable: given.address, provider.key_variable: given.key}
    # Only a whole word is replaced: inside a longer one, such as a shell's script, a task's text would become code.
    arguments = [values[found[1]] if (found := PLACEHOLDER.fullmatch(word)) else word for word in given.arguments]
    return Launch(arguments, given.task, environment)


AGENT = OutsideAgent("", "Name it by its path, or put it on PATH.", launch, logs=LOG, needs_model=False)


def work(scene: Scene) -> Result:
    options = AgentOptions.of(scene.agent.options)
    if not options.command:
        raise AgentlintError("--agent command needs --agent-command")
    first = next((place for place, word in enumerate(options.command) if place and PLACEHOLDER.fullmatch(word)), None)
    program, rest = (options.command[:first], options.command[first:]) if first else (options.command, ())
    split = {**scene.agent.options, "command": program, "arguments": (*rest, *options.arguments)}
    return AGENT(replace(scene, agent=replace(scene.agent, options=split)))
