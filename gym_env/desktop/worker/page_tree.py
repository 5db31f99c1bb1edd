"""The part of Chromium's accessibility tree that can be seen: what is covered or scrolled away is left out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from agentlint.gym_env.desktop.worker.elements import MOST_ELEMENTS, Box, Element, centre, overlap

Message = dict[str, Any]
# Sends one DevTools method once for each set of parameters, and gives the results.
Ask = Callable[[str, Sequence[Message]], list[Message]]
_CONTROLS = frozenset(
    "button link textbox searchbox combobox checkbox radio switch slider spinbutton tab option treeitem gridcell "
    "menuitem menuitemcheckbox menuitemradio DisclosureTriangle Date DateTime InputTime ColorWell".split()
)
_GROUPS = frozenset("dialog alertdialog alert menu menubar toolbar tablist listbox table grid navigation".split())
_PARTS_OF_TEXT = ("InlineTextBox", "LineBreak", "ListMarker")
_STATES = ("focused", "checked", "pressed", "selected", "expanded", "disabled")


@dataclass
class _Layout:
    """The DOM's nodes, by their back-end ids. Boxes are relative to the viewport."""

    boxes: dict[int, Box] = field(default_factory=dict)
    parents: dict[int, int] = field(default_factory=dict)
    clickable: set[int] = field(default_factory=set)
    frames: list[str] = field(default_factory=list)

    def add(self, snapshot: Message, index: int = 0, origin: Box = (0, 0)) -> None:
        document, strings = snapshot["documents"][index], snapshot["strings"]
        nodes, layout = document["nodes"], document["layout"]
        ids = nodes["backendNodeId"]
        left, top = origin[0] - document["scrollOffsetX"], origin[1] - document["scrollOffsetY"]
        self.frames.append(strings[document["frameId"]])
        self.parents |= {ids[node]: ids[parent] for node, parent in enumerate(nodes["parentIndex"]) if parent >= 0}
        self.clickable |= {ids[node] for node in nodes["isClickable"]["index"]}
        pointing: set[int] = set()
        for node, (x, y, *size), styles in zip(layout["nodeIndex"], layout["bounds"], layout["styles"], strict=True):
            self.boxes.setdefault(ids[node], (x + left, y + top, *size))
            if styles and strings[styles[0]] == "pointer":
                pointing.add(ids[node])
        self.clickable |= {node for node in pointing if self.parents.get(node) not in pointing}  # It is inherited.
        for node, inner in zip(*map(nodes["contentDocumentIndex"].get, ("index", "value")), strict=True):
            if ids[node] in self.boxes:
                self.add(snapshot, inner, self.boxes[ids[node]])

    def is_within(self, node: int | None, ancestor: int) -> bool:
        while node is not None and node != ancestor:
            node = self.parents.get(node)
        return node == ancestor


def read_page(ask: Ask, viewport: Box) -> list[Element]:
    """`viewport` is where the page lies on the screen."""
    [snapshot] = ask("DOMSnapshot.captureSnapshot", [{"computedStyles": ["cursor"]}])
    if "documents" not in snapshot:  # It is between two pages.
        return []
    layout, page = _Layout(), snapshot["documents"][0]
    layout.add(snapshot)
    trees = ask("Accessibility.getFullAXTree", [{"frameId": frame} for frame in layout.frames])
    found = [pair for tree in trees for pair in _walk(tree.get("nodes", []), layout, (0, 0, *viewport[2:]))]
    points = [centre(element["box"]) for _, element in found[: 4 * MOST_ELEMENTS]]
    scrolled = [{"x": int(x + page["scrollOffsetX"]), "y": int(y + page["scrollOffsetY"])} for x, y in points]
    shown = []
    for (node, element), hit in zip(found, ask("DOM.getNodeForLocation", scrolled), strict=False):
        owner = layout.parents.get(node, node) if element["role"] == "text" else node
        if layout.is_within(hit.get("backendNodeId"), owner):
            element["box"][:2] = element["box"][0] + int(viewport[0]), element["box"][1] + int(viewport[1])
            shown.append(element)
    return shown[:MOST_ELEMENTS]


def _walk(nodes: list[Message], layout: _Layout, view: Box) -> Iterator[tuple[int, Element]]:
    by_id = {node["nodeId"]: node for node in nodes}
    # Each with its depth, and what the element that holds it has said already.
    waiting = [(child, 0, "") for root in nodes[:1] for child in reversed(root.get("childIds", ()))]
    while waiting:
        key, depth, said = waiting.pop()
        if not (node := by_id.get(key)):
            continue
        element = _element(node, layout, view, depth)
        if element and not (element["role"] == "text" and element["name"] in said):
            yield node["backendDOMNodeId"], element
            depth, said = depth + 1, f"{element['name']}\n{element['value']}"
        waiting += [(child, depth, said) for child in reversed(node.get("childIds", ()))]


def _element(node: Message, layout: _Layout, view: Box, depth: int) -> Element | None:
    role, name, value = (str(node.get(key, {}).get("value", "")) for key in ("role", "name", "value"))
    place = node.get("backendDOMNodeId", -1)
    if node["ignored"] or role in _PARTS_OF_TEXT or not (box := overlap(layout.boxes.get(place, (0, 0, 0, 0)), view)):
        return None
    properties = {each["name"]: each["value"].get("value") for each in node.get("properties", ())}
    is_text = role == "StaticText"
    takes_clicks = not is_text and place in layout.clickable and box[2] * box[3] < view[2] * view[3] / 4
    interactive = role in _CONTROLS or takes_clicks or bool(properties.get("editable") and properties.get("focusable"))
    if not (interactive or name.strip() or role in _GROUPS):
        return None
    states = [state for state in _STATES if properties.get(state) in (True, "true")]
    role = {"StaticText": "text", "generic": "clickable" if interactive else "group"}.get(role, role)
    return Element(
        role=role, name=name.strip(), value=value, states=states, box=box, depth=depth, interactive=interactive
    )
