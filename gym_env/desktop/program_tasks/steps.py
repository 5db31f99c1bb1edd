"""Short ways to write a solution in a real program. Points are for the default screen size."""

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.script import press, write

SAVE = press("ctrl+s")


def keys(chords: str) -> list[Action]:
    """A step for each chord, as in "alt+f s"."""
    return [press(chord) for chord in chords.split()]


def repeat(chord: str, times: int) -> list[Action]:
    return [press(chord) | {"repeat": times}] if times else []


def click_at(x: int, y: int, count: int = 1) -> Action:
    return {"type": "click", "x": x, "y": y, "count": count}


def go_to(area: str) -> list[Action]:
    """Select cells in Calc through the Name Box."""
    return [press("ctrl+shift+f5"), write(f"{area}\n")]


def find(text: str) -> list[Action]:
    """In Writer, select the next place where `text` stands."""
    return [press("ctrl+f"), write(f"{text}\n"), press("esc")]


def switch_to(window: int) -> Action:
    """Click a window's button in the task bar, counting from 0."""
    return click_at(130 + 264 * window, 706)


def drag_between(start: tuple[int, int], end: tuple[int, int]) -> Action:
    return {"type": "drag", "path": [list(start), list(end)]}
