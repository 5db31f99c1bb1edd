"""Tells an outside agent's own ending from a fault, which says nothing about the agent or its guidance."""

from agentlint.base.text import one_line
from agentlint.harness.agents.confinement import Exit
from agentlint.harness.agents.gateway import Gateway
from agentlint.harness.scene import Ending
from agentlint.plugin.errors import SetupError
from agentlint.plugin.model import ModelError
from agentlint.plugin.models.endpoint import is_overflow

CANNOT_START = (126, 127)
KILLED = 137


def ending_of(name: str, ended: Exit, gateway: Gateway, breakdown: str) -> tuple[Ending, str]:
    """The ending, and the fault if it is one. What would spoil every attempt is raised.

    Exit statuses come last: agents exit with 0 after an outage, and with anything when they are stopped.
    """
    meter, upstream = gateway.meter, gateway.upstream
    if upstream and (failure := meter.failure):
        is_too_long = is_overflow(failure.status, failure.message)
        if is_too_long and meter.turns:
            return "context", ""
        cause = f"answered {failure.status}" if failure.status else "failed"
        fault = f"{name}: {upstream.address} {cause}: {one_line(failure.message[:4000])[:500]}"
        if failure.is_lasting and not meter.turns and not is_too_long:
            raise ModelError(fault)
        return "fault", fault
    said = one_line((ended.stderr.strip() or ended.stdout)[-4000:])[-500:] or "it printed nothing"
    if gateway.refused:
        said += f" (not granted with --allow-host: {', '.join(list(gateway.refused)[:5])})"
    if ended.status in CANNOT_START and not meter.turns and not meter.ending:
        raise SetupError(f"{name} cannot start in the sandbox: {said}. --agent-readable shows it more files.")
    if upstream and not meter.turns:
        when = " before the time was up" if meter.ending == "seconds" else ""
        return "fault", f"{name} had no reply from its model{when}: {said}"
    if breakdown:
        return "fault", f"{name}: {breakdown}"
    if meter.ending:
        return meter.ending, ""
    if ended.status == KILLED:
        return ("resources", "") if ended.limit else ("fault", f"{name} was killed, perhaps for lack of memory: {said}")
    return ("fault", f"{name} exited with status {ended.status}: {said}") if ended.status else ("finished", "")
