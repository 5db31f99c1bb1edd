"""Errors that are the user's to fix."""


class AgentlintError(Exception):
    """An error that is shown as one message, without a traceback. The message names the file and the cause."""


class PluginError(AgentlintError):
    """A plugin could not be loaded, or failed while it ran."""


class SetupError(AgentlintError):
    """This machine lacks something. The message says how to get it."""


def newer_version(place: object, version: object) -> str:
    """Why something that was stored cannot be opened."""
    return f"{place}: was written by a newer agentlint (version {version}); upgrade agentlint"
