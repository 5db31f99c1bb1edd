"""The entry module is imported by every agentlint command, so it only announces."""

from agentlint.plugin import hookimpl


@hookimpl
def agentlint_rules() -> dict[str, str]:
    return {"expired-instruction": "agentlint_dates.rules:expired_instruction"}
