"""A plugin with one object of each kind, which uses only what docs/plugins.md shows. This is its entry module."""

from pathlib import Path

from agentlint.plugin import hookimpl


@hookimpl
def agentlint_rules():
    return {"old-host": "acme.rules:old_host"}


@hookimpl
def agentlint_importers():
    return {"shell-lines": "acme.importers"}


@hookimpl
def agentlint_models():
    return {"recite": "acme.models:Recite"}


@hookimpl
def agentlint_agents():
    return {"counter": "acme.agents:counter"}


@hookimpl
def agentlint_environments():
    return {"Guess-v0": "acme.environments:Guess"}


@hookimpl
def agentlint_sandboxes():
    return {"marked": "acme.sandboxes:Marked"}


@hookimpl
def agentlint_searches():
    return {"wiki": "acme.searches:Wiki"}


@hookimpl
def agentlint_classifiers():
    return {"uses-sudo": "acme.classifiers:uses_sudo"}


@hookimpl
def agentlint_connectors():
    return {"orders": "acme.connectors:orders"}


@hookimpl
def agentlint_cores():
    return {"narrow": "acme.cores:CORE"}


@hookimpl
def agentlint_trainers():
    return {"constant": "acme.trainers:constant"}


@hookimpl
def agentlint_before_action(action):
    return "13 is unlucky" if action.arguments.get("number") == 13 else None


@hookimpl
def agentlint_after_step(step):
    _note(f"step {step.role}")


@hookimpl
def agentlint_run_finished(run):
    _note(f"finished {run.outcome.status}")


def _note(line):
    with Path("events.txt").open("a") as file:
        print(line, file=file)
