"""A clipboard manager, as freedesktop.org specifies it. On X, what was copied is otherwise lost with its program."""

from contextlib import suppress
from typing import Any

from Xlib import X, Xatom
from Xlib.error import XError
from Xlib.protocol.event import SelectionNotify

# Larger contents come in parts, and do not outlive their program.
_LARGEST = 200_000
_NOT_CONTENT = ("TARGETS", "MULTIPLE", "TIMESTAMP", "SAVE_TARGETS", "DELETE", "INSERT_SELECTION", "INSERT_PROPERTY")


class ClipboardManager:
    """A program that is about to end asks it to take over. It fetches each format in turn, and then serves them."""

    def __init__(self, display: Any) -> None:
        self._atom = display.get_atom
        self._window = display.screen().root.create_window(-1, -1, 1, 1, 0, 0, X.InputOnly, override_redirect=True)
        self._window.set_selection_owner(self._atom("CLIPBOARD_MANAGER"), X.CurrentTime)
        self.id = self._window.id
        self._request: Any = None
        self._wanted: list[int] = []
        self._kept: dict[int, tuple[int, bytes]] = {}

    def handle(self, event: Any) -> None:
        with suppress(XError):  # The other side may be gone.
            if event.type == X.SelectionNotify and self._request:
                self._receive(event)
            elif event.type == X.SelectionRequest and event.target == self._atom("SAVE_TARGETS"):
                self._request, self._wanted, self._kept = event, [], {}
                self._ask_for(self._atom("TARGETS"))
            elif event.type == X.SelectionRequest:
                self._serve(event)

    def _ask_for(self, target: int) -> None:
        self._window.convert_selection(self._atom("CLIPBOARD"), target, target, X.CurrentTime)

    def _receive(self, event: Any) -> None:
        found = event.property and self._window.get_full_property(event.property, X.AnyPropertyType)
        if found and event.target == self._atom("TARGETS"):
            self._wanted = list(set(found.value) - set(map(self._atom, _NOT_CONTENT)))
        elif found and found.format == 8 and len(found.value) < _LARGEST:
            content = found.value.encode() if isinstance(found.value, str) else bytes(found.value)
            self._kept[event.target] = found.property_type, content
        if self._wanted:
            self._ask_for(self._wanted.pop())
            return
        self._window.set_selection_owner(self._atom("CLIPBOARD"), X.CurrentTime)
        request, self._request = self._request, None
        _answer(request, request.property)

    def _serve(self, request: Any) -> None:
        place = request.property or request.target
        if request.target == self._atom("TARGETS"):
            request.requestor.change_property(place, Xatom.ATOM, 32, [request.target, *self._kept])
        elif request.target in self._kept:
            kind, content = self._kept[request.target]
            request.requestor.change_property(place, kind, 8, content)
        else:
            place = X.NONE
        _answer(request, place)


def _answer(request: Any, place: int) -> None:
    fields = {name: getattr(request, name) for name in ("time", "requestor", "selection", "target")}
    request.requestor.send_event(SelectionNotify(property=place, **fields))
