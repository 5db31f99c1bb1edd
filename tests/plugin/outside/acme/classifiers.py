from agentlint.harness.replay.turn import Undecided


def uses_sudo(turn):
    if not turn.actions:
        raise Undecided
    return next((action.command for action in turn.actions if (action.command or "").startswith("sudo ")), None)
