"""What pyautogui cannot do alone on X11: any character on any layout, more buttons, and a clean slate."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from Xlib import X
from Xlib.ext.xtest import fake_input

from agentlint.gym_env.desktop.worker.inputs import PRESS_GAP, Inputs
from agentlint.gym_env.errors import InvalidAction

_EXTRA_BUTTONS = {"back": 8, "forward": 9, "unused": 10}
_LOCKS = {"capslock": X.LockMask, "numlock": X.Mod2Mask}
_CONTROL_KEYSYMS = {"\n": 0xFF0D, "\t": 0xFF09}
# Characters per round trip to the app, so that a long text does not leave it far behind.
_BATCH = 200


def _keysym(character: str) -> int:
    """Latin-1 characters are their own keysyms; X11 puts the rest of Unicode at an offset."""
    code = ord(character)
    return _CONTROL_KEYSYMS.get(character, code if code < 0x100 else 0x01000000 + code)


class X11Inputs(Inputs):
    """Types a character that the layout lacks by lending it a spare key, so that apps get real key events.

    `announce_layout` returns once the app knows of a change to the layout.
    """

    def __init__(self, gui: Any, catch_up: Callable[[], None], announce_layout: Callable[[], None]) -> None:
        super().__init__(gui, catch_up)
        self._announce_layout = announce_layout
        self._lent: set[int] = set()
        self._last_released: Sequence[str] = ()
        self.ignores_unused_button = False
        # Chromium needs it. Another program would begin to redraw in the gap, and might take too long to count on.
        self.spaces_presses = True
        self._display = gui.platformModule._display
        first, last = self._display.display.info.min_keycode, self._display.display.info.max_keycode
        rows = dict(enumerate(self._display.get_keyboard_mapping(first, last - first + 1), first))
        # pyautogui presses only keys that it has a name for, and guesses Shift from a US layout: it types > for <.
        gui.platformModule.keyboardMapping.update({f"code{code}": code for code in rows})
        self._strokes: dict[int, list[str]] = {}
        for code, row in rows.items():
            for keysym, shift in zip(row, ([], ["shift"]), strict=False):
                self._strokes.setdefault(keysym, [*shift, f"code{code}"])
        # Chromium ignores the first keycode, which it takes for "no key".
        self._spare = [code for code, row in rows.items() if not any(row) and code != first]

    @contextmanager
    def holding(self, keys: Sequence[str]) -> Iterator[None]:
        strokes = self._keys_for(key for key in keys if len(key) == 1)
        names = [name for key in keys for name in strokes.get(key, [key])]
        with self._striking(list(dict.fromkeys(names))):
            yield

    def write(self, text: str) -> None:
        locked = self._locked("capslock")
        if locked:
            self.gui.press("capslock")
        for batch in self._batches(text):
            strokes = self._keys_for(batch)
            for character in batch:
                with self._striking(strokes[character]):
                    pass
            if len(batch) == _BATCH:
                self.catch_up()
        if locked:
            self.gui.press("capslock")

    def press_button(self, button: str, down: bool) -> None:
        if button in _EXTRA_BUTTONS:
            fake_input(self._display, X.ButtonPress if down else X.ButtonRelease, _EXTRA_BUTTONS[button])
            self._display.sync()
        else:
            super().press_button(button, down)

    def end_click_run(self, seconds_left: float) -> None:
        if self.ignores_unused_button:  # A click of another button ends the run at once.
            self.press_button("unused", True)
            self.press_button("unused", False)
            time.sleep(PRESS_GAP)
        else:
            super().end_click_run(seconds_left)

    def restore_layout(self) -> None:
        self._remap(dict.fromkeys(self._lent, X.NoSymbol))
        self._lent.clear()

    def unlock(self) -> None:
        for key in filter(self._locked, _LOCKS):
            self.gui.press(key)

    def _click(self, button: str, count: int) -> None:
        """The presses of a double click go in one batch. On a loaded machine, round trips would part them."""
        if count == 1 or button != "left":
            super()._click(button, count)
            return
        self._begin_click_run()
        for _ in range(count):
            fake_input(self._display, X.ButtonPress, X.Button1, time=round(1000 * PRESS_GAP) * self.spaces_presses)
            fake_input(self._display, X.ButtonRelease, X.Button1)
        self._display.sync()
        self.buttons_down.discard(button)
        self._last_press = time.monotonic(), self.position()

    @contextmanager
    def _striking(self, names: Sequence[str]) -> Iterator[None]:
        """Blender drops a press that comes in the same millisecond as that key's release, taking it for auto-repeat."""
        if any(name in self._last_released for name in names):
            time.sleep(PRESS_GAP)
        with super().holding(names):
            yield
        self._last_released = names

    def _locked(self, key: str) -> bool:
        return bool(self._display.screen().root.query_pointer().mask & _LOCKS[key])

    def _batches(self, text: str) -> Iterator[str]:
        start, lacking = 0, set[str]()
        for index, character in enumerate(text):
            needs_key = _keysym(character) not in self._strokes and character not in lacking
            if index - start == _BATCH or (needs_key and len(lacking) == len(self._spare)):
                yield text[start:index]
                start, lacking = index, set()
            if _keysym(character) not in self._strokes:
                lacking.add(character)
        yield text[start:]

    def _keys_for(self, characters: Iterable[str]) -> dict[str, list[str]]:
        """The keys that type each character, lending spare ones where the layout has none."""
        strokes = {character: self._strokes.get(_keysym(character), []) for character in characters}
        lacking = [character for character, keys in strokes.items() if not keys]
        if len(lacking) > len(self._spare):
            raise InvalidAction(f"the keyboard layout has no spare key with which to type {lacking[-1]!r}")
        lent = dict(zip(self._spare, lacking, strict=False))
        if lent:
            if self._lent:
                self.catch_up()  # An app looks a key up when it reads the event, not when the key was pressed.
            self._lent.update(lent)
            self._remap({code: _keysym(character) for code, character in lent.items()})
            self._announce_layout()
        return strokes | {character: [f"code{code}"] for code, character in lent.items()}

    def _remap(self, keysyms: dict[int, int]) -> None:
        for code, keysym in keysyms.items():
            self._display.change_keyboard_mapping(code, [(keysym, keysym)])
        if keysyms:
            self._display.sync()
            while self._display.pending_events():  # MappingNotify would pile up.
                self._display.next_event()
