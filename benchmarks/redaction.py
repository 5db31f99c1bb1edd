"""Scores the redactor on a JSON Lines file of cases: how many secrets it hides, and how many harmless texts it changes.

A case has `text`, `secret` (null for a harmless text) and optionally `kind`.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from agentlint.runs.privacy.redact import redact

FRAGMENT = 6  # so many characters of a secret in a row are a leak


def is_hidden(text: str, secret: str, redacted: str) -> bool:
    """A fragment that the text also has outside the secret does not count."""
    surroundings = text.replace(secret, "\0")
    size = min(FRAGMENT, len(secret))
    fragments = {secret[start : start + size] for start in range(len(secret) - size + 1)}
    return secret not in redacted and not any(one in redacted and one not in surroundings for one in fragments)


def score(cases: list[dict], hide: Callable[[str], str]) -> tuple[dict, list[dict]]:
    """The figures, and the cases that went wrong."""
    by_kind, alarms, wrong = defaultdict(list), [], []
    for number, case in enumerate(cases, 1):
        text, secret = case["text"], case["secret"]
        if secret is not None and (not secret or secret not in text):
            raise SystemExit(f"case {number}: its secret is not in its text")
        redacted = hide(text)
        if secret is None:
            is_right = redacted == text
            alarms.append(not is_right)
        else:
            is_right = is_hidden(text, secret, redacted)
            by_kind[case.get("kind") or "other"].append(is_right)
        if not is_right:
            wrong.append(case | {"redacted": redacted})
    hidden = [one for results in by_kind.values() for one in results]
    figures = {
        "secrets": len(hidden),
        "recall": _share(hidden),
        "harmless": len(alarms),
        "false_alarm_rate": _share(alarms),
        "by_kind": {kind: f"{sum(results)} of {len(results)}" for kind, results in sorted(by_kind.items())},
    }
    return figures, wrong


def _share(results: list[bool]) -> float | None:
    return round(sum(results) / len(results), 3) if results else None


def _deidentify(text: str) -> str:
    from agentlint.runs.privacy.personal.deidentify import StandIns

    return StandIns().hide(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--replay", action="store_true", help="score replay's de-identification instead")
    parser.add_argument("--wrong", action="store_true", help="also print each case that went wrong")
    options = parser.parse_args()
    cases = [json.loads(line) for line in options.cases.read_text("utf-8").split("\n") if line.strip()]
    figures, wrong = score(cases, _deidentify if options.replay else redact)
    for record in [*(wrong if options.wrong else ()), figures]:
        print(json.dumps(record, ensure_ascii=False))


if __name__ == "__main__":
    main()
