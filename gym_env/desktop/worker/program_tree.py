"""The accessibility trees of installed programs, over AT-SPI on a bus of this desktop's own."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jeepney import DBusAddress, HeaderFields, Message, MessageType, message_bus, new_method_call
from jeepney.io.blocking import open_dbus_connection

from agentlint.gym_env.desktop.worker.elements import LONGEST_TEXT, MOST_ELEMENTS, Box, Element, centre, overlap
from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.sandboxes.bwrap import BwrapCommand, Child

FOLDER = "/run/accessibility"
ENVIRONMENT = {"NO_AT_BRIDGE": "0", "GTK_MODULES": "gail:atk-bridge", "AT_SPI_BUS_ADDRESS": f"unix:path={FOLDER}/bus"}
# It has no services, so nothing can be started through it.
_SETTINGS = f"""<busconfig><listen>{ENVIRONMENT["AT_SPI_BUS_ADDRESS"]}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""
_ACCOUNTS = "user:x:1000:1000::/:/usr/sbin/nologin\n"
_PATIENCE = 10
_CALLS_AT_ONCE = 100  # The bus allows 128 that await an answer.
_MOST_LEVELS = 60
_MOST_CHILDREN = 200  # A sheet has billions. What shows of more than this is found by pointing.
_GAP = 4
# The bits of AtspiStateType.
_ACTIVE, _EDITABLE, _ENABLED, _SELECTED, _SHOWING, _VISIBLE = (1 << bit for bit in (1, 7, 8, 23, 25, 30))
_STATES = {"focused": 1 << 12, "checked": 1 << 4, "pressed": 1 << 20, "selected": _SELECTED, "expanded": 1 << 10}
# What says that a child may show, by its parent's role. A page's tab can be hidden, and GTK 2 says only by an item's
# place whether its menu is open.
_SIGNS = {"page tab list": _SHOWING | _SELECTED, "menu": _VISIBLE}
_ROLE_ENDINGS = ("button", "box", "item", "menu", "tab", "cell", "slider", "link", "icon")
_LAYOUT = ("panel", "filler", "scroll pane", "viewport", "root pane", "split pane", "separator", "scroll bar")
_OPENERS = ("menu", "combo box")  # What they open hangs outside them.
_CLIPPING = ("scroll pane", "viewport", "table", "tree table", "list")
Reference = tuple[str, str]  # a connection's name, and an object's path


@dataclass
class _Node:
    reference: Reference
    box: list[int]  # empty for a hidden tab
    view: Box  # outside which nothing in it shows
    bits: int = 0
    whole: Box = (0, 0, 0, 0)
    shift: tuple[float, float] = (0, 0)  # from where the program says that it is, to where it is
    child_count: int = 0
    role: str = ""
    name: str = ""
    value: str = ""
    children: list["_Node"] = field(default_factory=list)

    def child(self, reference: Reference, claimed: Box, bits: int) -> "_Node":
        """An only child of this size lies just here. LibreOffice would place its own widgets a menu bar too high."""
        fills = self.child_count == 1 and tuple(claimed[2:]) == tuple(self.whole[2:])
        shift = (self.whole[0] - claimed[0], self.whole[1] - claimed[1]) if fills else self.shift
        whole = (claimed[0] + shift[0], claimed[1] + shift[1], *claimed[2:])
        return _Node(reference, overlap(whole, self.view) or [], self.view, bits, whole, shift)


class AccessibilityBus:
    """The bus, in a sandbox of its own. A program joins it if it has `folder` as `FOLDER`, and `ENVIRONMENT`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / "bus.conf").write_text(_SETTINGS)
        (folder / "passwd").write_text(_ACCOUNTS)
        sandbox = BwrapCommand({"/etc/passwd": folder / "passwd"}, {FOLDER: folder}, joined=True)
        command = ["dbus-daemon", f"--config-file={FOLDER}/bus.conf", "--nofork", "--print-address"]
        self._daemon = Child(sandbox.wrap(command), stdout=subprocess.PIPE)
        if not (self._daemon.process.stdout and self._daemon.process.stdout.readline()):
            raise EnvironmentFault(f"the accessibility bus did not start: {self._daemon.last_words()}")
        self._connection = open_dbus_connection(f"unix:path={folder}/bus", auth_timeout=_PATIENCE)

    def read(self, screen: Box, title: str) -> list[Element]:
        """The window in front, which has `title`, and any menu that is open. Nothing if the program is too busy."""
        with suppress(TimeoutError):
            [names] = self._ask([message_bus.ListNames()])
            others = [name for name in names if name.startswith(":") and name != self._connection.unique_name]
            roots = [(name, "/org/a11y/atspi/accessible/root") for name in others]
            listed = self._ask([_call(root, "Accessible", "GetChildren") for root in roots])
            seen: set[Reference] = set()
            desktop = _Node(("", ""), [], screen)
            shown = self._showing([(window, desktop) for each in listed for window in each or ()], seen)
            windows = [
                each for each in shown if each and (each.name == title or each.bits & _ACTIVE or each.role == "window")
            ]
            level = windows
            for _ in range(_MOST_LEVELS):
                level = self._expand(level, screen, seen) if len(seen) < 10 * MOST_ELEMENTS else []
            return _uncovered([pair for window in windows for pair in _flatten(window, 0, False)])[:MOST_ELEMENTS]
        return []

    def _expand(self, level: Sequence[_Node], screen: Box, seen: set[Reference]) -> list[_Node]:
        """Gives the nodes their children that show, and returns those. A whole level is asked for at once."""
        plain = []
        for node, reply in zip(level, self._ask([_get(node.reference, "ChildCount") for node in level]), strict=True):
            node.child_count = count = reply[1] if reply else 0
            node.view = screen if node.role in _OPENERS else node.box if node.role in _CLIPPING else node.view
            if not 0 <= count <= _MOST_CHILDREN:
                node.children = list(self._cells(node, seen))
            elif count:
                plain.append(node)
        listed = self._ask([_call(node.reference, "Accessible", "GetChildren") for node in plain])
        pairs = [(child, node) for node, children in zip(plain, listed, strict=True) for child in children or ()]
        for (_, node), child in zip(pairs, self._showing(pairs, seen), strict=True):
            node.children += [child] if child else []
        return [child for node in plain for child in node.children]

    def _showing(self, wanted: Sequence[tuple[Reference, _Node]], seen: set[Reference]) -> list[_Node | None]:
        """For each child and its parent, the child's node if it is new and can be seen."""
        nodes: list[_Node | None] = [None] * len(wanted)
        replies = self._ask([_call(reference, "Accessible", "GetState") for reference, _ in wanted])
        states = [reply[0] if reply else 0 for reply in replies]
        showing = [
            index for index, (_, parent) in enumerate(wanted) if states[index] & _SIGNS.get(parent.role, _SHOWING)
        ]
        for index, box in zip(showing, self._ask([_extents(wanted[index][0]) for index in showing]), strict=True):
            reference, parent = wanted[index]
            node = parent.child(reference, box or (0, 0, 0, 0), states[index])
            if (node.box or parent.role == "page tab list") and reference not in seen:
                seen.add(reference)
                nodes[index] = node
        found = [node for node in nodes if node]
        roles = self._ask([_call(node.reference, "Accessible", "GetRoleName") for node in found])
        for node, role in zip(found, roles, strict=True):
            node.role = role or ""
        found = [node for node in found if node.role not in _LAYOUT]
        names = self._ask([_get(node.reference, "Name") for node in found])
        texts = self._ask([_call(node.reference, "Text", "GetText", "ii", 0, -1) for node in found])
        for node, name, text in zip(found, names, texts, strict=True):
            node.name, node.value = name[1].strip() if name else "", (text or "")[:LONGEST_TEXT]
        nameless = [node for node in found if not (node.name or node.value)]  # An icon has only its tooltip.
        for node, tip in zip(
            nameless, self._ask([_get(node.reference, "Description") for node in nameless]), strict=True
        ):
            node.name = tip[1].strip() if tip else ""
        return nodes

    def _cells(self, grid: _Node, seen: set[Reference]) -> Iterator[_Node]:
        """What shows of a sheet or a long list. A row at a time, since a program soon forgets such objects."""
        rows = self._centres(grid, 1, grid.box[0] + _GAP) if grid.box else []
        # A merged heading would hide columns, so they are measured lower down.
        columns = self._centres(grid, 0, rows[len(rows) // 2]) if rows else []
        for y in rows:
            row = self._ask([_at(grid, x, y) for x in columns])
            yield from filter(None, self._showing([(cell, grid) for cell in row if cell], seen))

    def _centres(self, grid: _Node, axis: int, line: int) -> list[int]:
        """Of its columns (0) along the line y = `line`, or of its rows (1) along x = `line`."""
        point, end, found = [line, line], grid.box[axis] + grid.box[axis + 2], []
        point[axis] = grid.box[axis] + _GAP
        while point[axis] < end:
            [cell] = self._ask([_at(grid, *point)])
            [box] = self._ask([_extents(cell)]) if cell else [None]
            part = box and overlap(grid.child(cell, box, 0).whole, grid.box)
            if part and part[axis] + part[axis + 2] > point[axis]:
                found.append(centre(part)[axis])
                point[axis] = part[axis] + part[axis + 2]
            point[axis] += _GAP
        return found

    def _ask(self, calls: Sequence[Message]) -> list[Any]:
        """Each call's first result, or None where it failed: an object may be gone, or lack the interface."""
        results: list[Any] = [None] * len(calls)
        for start in range(0, len(calls), _CALLS_AT_ONCE):
            waiting = {}
            for index in range(start, min(start + _CALLS_AT_ONCE, len(calls))):
                waiting[serial := next(self._connection.outgoing_serial)] = index
                self._connection.send(calls[index], serial)
            while waiting:
                reply = self._connection.receive(timeout=_PATIENCE)
                asked = waiting.pop(reply.header.fields.get(HeaderFields.reply_serial), None)
                if asked is not None and reply.header.message_type == MessageType.method_return:
                    results[asked] = reply.body[0]
        return results


def _call(reference: Reference, interface: str, method: str, signature: str | None = None, *body: Any) -> Message:
    return new_method_call(
        DBusAddress(reference[1], reference[0], f"org.a11y.atspi.{interface}"), method, signature, body
    )


def _get(reference: Reference, name: str) -> Message:
    address = DBusAddress(reference[1], reference[0], "org.freedesktop.DBus.Properties")
    return new_method_call(address, "Get", "ss", ("org.a11y.atspi.Accessible", name))


def _at(node: _Node, x: int, y: int) -> Message:
    point = int(x - node.shift[0]), int(y - node.shift[1])
    return _call(node.reference, "Component", "GetAccessibleAtPoint", "iiu", *point, 0)


def _extents(reference: Reference) -> Message:
    return _call(reference, "Component", "GetExtents", "u", 0)


def _flatten(node: _Node, depth: int, floats: bool) -> Iterator[tuple[Element, bool]]:
    """The elements, each with whether it is part of an open menu."""
    states = [state for state, bit in _STATES.items() if node.bits & bit]
    interactive = node.role.endswith(_ROLE_ENDINGS) or bool(node.bits & _EDITABLE and not node.children)
    is_blank_cell = node.role == "table cell" and not (node.value or states) and bool(node.bits & _EDITABLE)
    if node.box and node.role not in _LAYOUT and (interactive or node.name or node.value) and not is_blank_cell:
        states += ["disabled"] if interactive and not node.bits & _ENABLED else []
        value = "" if node.value.strip() == node.name else node.value
        yield (
            Element(
                role=node.role,
                name=node.name,
                value=value,
                states=states,
                box=node.box,
                depth=depth,
                interactive=interactive,
            ),
            floats,
        )
        depth += 1
    for child in node.children:
        yield from _flatten(child, depth, floats or node.role in ("menu", "window"))


def _uncovered(found: Sequence[tuple[Element, bool]]) -> list[Element]:
    covers = [element["box"] for element, floats in found if floats]
    return [
        element
        for element, floats in found
        if floats or not element["depth"] or not any(overlap(box, (*centre(element["box"]), 1, 1)) for box in covers)
    ]
