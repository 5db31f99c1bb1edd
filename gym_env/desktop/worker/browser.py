"""A web app in Chromium: starting the browser, opening the app afresh, and knowing when its frame is final."""

import json
import os
import re
import select
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agentlint.gym_env.desktop.actions import Action, Size
from agentlint.gym_env.desktop.worker.activity import is_runnable
from agentlint.gym_env.desktop.worker.desktop import AppStatus, Screen
from agentlint.gym_env.desktop.worker.elements import Element
from agentlint.gym_env.desktop.worker.inputs import Inputs
from agentlint.gym_env.desktop.worker.page_tree import read_page
from agentlint.gym_env.desktop.worker.xserver import Window, Windows, box_of, client_sandbox
from agentlint.gym_env.errors import EnvironmentFault, InvalidAction, TaskError
from agentlint.gym_env.sandboxes.bwrap import Child

Message = dict[str, Any]
# For what Chromium draws outside the page, where there is no signal: dialogs and drop-down lists.
_QUIET_OUTSIDE_PAGE = 0.1
# Left alone, Chromium keeps over 100 MiB of closed pages before it collects them.
_PAGES_PER_COLLECTION = 8
# Chromium's key events hold 16 bits. Other characters, such as emoji, go in as they do from a picker.
_BEYOND_KEYS = re.compile("([\U00010000-\U0010ffff]+)")
# settle.js follows fetch and XHR itself, since it can tell a reaction from a poll.
_AWAITED = ("Document", "Script", "Stylesheet", "Image", "Font")
# Not every message gets a reply.
_REPLY_SECONDS = 0.5

_POLICIES = {
    "URLBlocklist": ["*"],
    "URLAllowlist": ["http://localhost", "http://127.0.0.1", "about:blank", "about:srcdoc", "data:*", "blob:*"],
    "DownloadRestrictions": 3,
    "IncognitoModeAvailability": 1,
    "DefaultNotificationsSetting": 2,
    "DefaultGeolocationSetting": 2,
    "SavingBrowserHistoryDisabled": True,
    **dict.fromkeys(
        (
            *("AllowFileSelectionDialogs", "PrintingEnabled", "TranslateEnabled", "SpellcheckEnabled"),
            *("PasswordManagerEnabled", "AutofillAddressEnabled", "AutofillCreditCardEnabled"),
            *("TaskManagerEndProcessEnabled", "CommandLineFlagSecurityWarningsEnabled", "MetricsReportingEnabled"),
            *("AudioCaptureAllowed", "VideoCaptureAllowed", "EditBookmarksEnabled"),
        ),
        False,
    ),
}
_FEATURES_OFF = (
    *("BackForwardCache", "SpareRendererForSitePerProcess", "RenderDocument", "PaintHolding", "MediaRouter"),
    *("OptimizationHints", "AutofillServerCommunication", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),
    *("PreloadTopChromeWebUI", "InitialWebUI", "WebUIReloadButton", "OverscrollHistoryNavigation"),
)
_FLAGS = (
    # In app mode Chromium reserves no keys for itself, so confine.js can cancel them all.
    *("--app=data:text/html,", "--remote-debugging-pipe", "--user-data-dir=/tmp/profile"),
    *("--no-first-run", "--no-default-browser-check", "--noerrdialogs", "--password-store=basic", "--log-level=3"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    *("--disable-extensions", "--disable-breakpad", "--disable-hang-monitor", "--mute-audio", "--no-proxy-server"),
    "--disable-component-extensions-with-background-pages",
    # Draw as soon as there is something to draw, not at 60 Hz.
    *("--disable-gpu", "--disable-frame-rate-limit", "--disable-gpu-vsync", "--disable-smooth-scrolling"),
    *("--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding", "--allow-pre-commit-input"),
    "--disable-ipc-flooding-protection",
    # The same page gives the same pixels, and a frame holds all of it.
    *("--force-color-profile=srgb", "--force-device-scale-factor=1", "--disable-lcd-text", "--lang=en-US"),
    *("--disable-partial-raster", "--disable-checker-imaging"),
    # GTK's input method reads the keyboard layout on a second connection, and can be late for a change.
    "--disable-gtk-ime",
    # Fewer processes, less memory.
    "--disable-site-isolation-trials",
    *("--in-process-gpu", "--disable-software-rasterizer", "--enable-features=NetworkServiceInProcess2"),
    "--js-flags=--optimize-for-size --max-semi-space-size=1",
    f"--disable-features={','.join(_FEATURES_OFF)}",
)


class Browser:
    """One Chromium with one page, which is reused from episode to episode."""

    def __init__(self, screen: Screen, windows: Windows, shares_screen: bool = False) -> None:
        self._screen, self._windows = screen, windows
        self._page: str | None = None
        self._dialog = self._loading = self._resetting = self._had_overlay = False
        self._marks = self._opened = 0
        self._origins: set[str] = set()
        self._quiet, self._question = 0.0, ""
        # When each request is due whose end a page's scripts cannot see: lazy code and styles, and WebSocket replies.
        self._due: dict[str, float] = {}
        earlier = list(windows.managed)
        self._chromium = start_chromium(None if shares_screen else screen.size)
        self._tools = tools = DevTools(self._chromium, self._on_event)
        tools.send("Target.setDiscoverTargets", discover=True, filter=[{"type": "page"}])
        while self._page is None or all(window in earlier for window in windows.managed):
            tools.pump(0.01)
            windows.arrange()
        self.window: Window = next(window for window in windows.managed if window not in earlier)
        tools.session = tools.call("Target.attachToTarget", targetId=self._page, flatten=True)["sessionId"]
        tools.send("Page.enable")
        tools.send("Inspector.enable")
        tools.send("Page.setInterceptFileChooserDialog", enabled=True, cancel=True)
        for name in ("settle.js", "confine.js"):
            source = Path(__file__).with_name(name).read_text(encoding="utf-8")
            tools.call("Page.addScriptToEvaluateOnNewDocument", source=source)

    def open(self, url: str, quiet: float = 0) -> None:
        """Load `url` with nothing stored and no history.

        With `quiet`, the page's signal is not taken to be the whole story: the screen and the network must rest too.
        """
        tools = self._tools
        self._quiet, self._resetting = quiet, True
        self._dismiss_dialog()
        self._navigate("about:blank")  # First, since the old page may write to storage as it unloads.
        if quiet:
            tools.send("Network.enable", maxTotalBufferSize=1, maxResourceBufferSize=1)
        else:
            tools.send("Network.disable")
        tools.call("Network.clearBrowserCache")
        tools.call("Network.clearBrowserCookies")
        while self._origins:
            tools.call("Storage.clearDataForOrigin", origin=self._origins.pop(), storageTypes="all")
        self._opened += 1
        if self._opened % _PAGES_PER_COLLECTION == 0:
            tools.call("HeapProfiler.collectGarbage")
        # These two belong to the tab, and can be reached only from a page of the app.
        script = "if (window === top) { window.name = ''; sessionStorage.clear(); }"
        once = tools.call("Page.addScriptToEvaluateOnNewDocument", source=script)
        self._navigate(url)
        tools.call("Page.removeScriptToEvaluateOnNewDocument", **once)
        tools.call("Page.resetNavigationHistory")
        if self._opened > 1:
            self.check_window()
        self._resetting = False

    def check_window(self) -> None:
        """Raises if the agent got past confine.js and changed the window: the next episode gets a new desktop."""
        view = self._evaluate("[innerWidth, innerHeight, devicePixelRatio]").get("result", {}).get("value")
        if view != [*self._screen.size, 1] or len(self._windows.managed) > 1:
            raise EnvironmentFault("the last episode changed the browser's window")

    def evaluate(self, expression: str) -> Any:
        """The JSON value of a task's JavaScript expression, awaited if it is a promise."""
        self._resetting = True  # A dialog would block the page.
        self._dismiss_dialog()
        reply = self._evaluate(expression)
        self._resetting = False
        if details := reply.get("exceptionDetails"):
            cause = details.get("exception", {}).get("description", details["text"]).splitlines()[0]
            raise TaskError(f"{expression[:80]!r} failed in the page: {cause}")
        if "error" in reply:
            raise TaskError(f"{expression[:80]!r} failed in the page: {reply['error']['message']}")
        return reply["result"].get("value")

    def catch_up(self) -> None:
        """Return once the page has seen all input sent so far."""
        self._windows.catch_up()
        self._evaluate("__agentlint.nextFrame()")

    def settle(self, deadline: float) -> bool:
        """Wait until the screen shows the page at rest. False if it was still busy at the deadline."""
        self._windows.catch_up()
        while True:
            idle = self._show_page_at_rest(deadline)
            self._windows.arrange()
            overlay = self._shows_overlay()
            quiet = max(self._quiet, _QUIET_OUTSIDE_PAGE if overlay or self._had_overlay else 0)
            self._had_overlay = overlay
            if not (idle and quiet):
                return idle
            dialog = self._dialog
            still = self._screen.wait_until_still(quiet, deadline, self._is_working)
            if not still:
                self._due.clear()  # What outlasts a whole wait is not waited for again.
            # Work can start late, and a dialog can close late.
            if not still or (dialog == self._dialog and not self._loading and not self._page_is_busy()):
                return still

    def perform(self, action: Action, inputs: Inputs) -> None:
        self._tools.pump()
        self._windows.arrange()
        pieces = _BEYOND_KEYS.split(action.get("text", ""))
        # While Chromium's own dialog or list has the keyboard, the page cannot cancel the browser's shortcuts.
        if self._shows_overlay() and (_is_shortcut(action.get("keys", [])) or len(pieces) > 1):
            raise InvalidAction("shortcuts and emoji do nothing while a dialog or a drop-down list is open")
        if action["type"] == "scroll":
            self._scroll(action, inputs)
        else:
            inputs.perform(action | {"text": pieces[0]} if "text" in action else action)
        for inserted, typed in zip(pieces[1::2], pieces[2::2], strict=True):
            self.catch_up()
            self._tools.call("Input.insertText", self._shows_overlay, text=inserted)
            inputs.write(typed)

    def _scroll(self, action: Action, inputs: Inputs) -> None:
        """For half a second Chromium keeps the wheel on what it last scrolled, even if that is gone, and holds back
        hover. An empty gesture ends that, and is answered only after the wheel events before it."""
        empty_gesture = {"type": "mouseWheel", "x": 0, "y": 0, "deltaX": 0, "deltaY": 0}
        self._tools.call("Input.dispatchMouseEvent", self._shows_overlay, **empty_gesture)
        inputs.perform(action)
        self._windows.catch_up()
        self._tools.call("Input.dispatchMouseEvent", self._shows_overlay, **empty_gesture)
        self.catch_up()
        x, y = inputs.position()
        inputs.perform({"type": "move", "x": x, "y": y})

    def is_busy(self) -> bool:
        """Whether the page is still reacting. For a shared screen, where its corner may be covered."""
        self._tools.pump()
        return not self._dialog and (self._loading or self._page_is_busy())

    def elements(self) -> list[Element]:
        """What the page shows or, since a dialog blocks the page, what that says."""
        left, top, width, height = window = box_of(self.window)
        if not self._dialog and (size := self._evaluate("[innerWidth, innerHeight]").get("result", {}).get("value")):
            # On a shared screen Chromium draws a frame, whose sides and bottom are equally thick.
            edge = (width - size[0]) // 2
            ask = partial(self._tools.call_each, unless=lambda: self._dialog)
            return read_page(ask, (left + edge, top + height - edge - size[1], *size))
        asked = Element(role="dialog", name=self._question, value="", states=[], box=window, depth=0, interactive=False)
        return [asked] if self._dialog else []

    def stop(self) -> None:
        self._chromium.stop()

    def status(self) -> AppStatus:
        return "asking" if self._dialog else "running"

    def _shows_overlay(self) -> bool:
        return self._dialog or bool(self._windows.popups or self._windows.dialogs)

    def _show_page_at_rest(self, deadline: float) -> bool:
        """The page paints a new colour in its corner pixel when idle. Once that is on screen, so is all the rest."""
        while True:
            self._tools.pump()
            while self._loading and not self._dialog and time.monotonic() < deadline:
                self._tools.pump(0.01)
            if self._dialog:
                return True
            self._marks = self._marks % 0xFFFF + 1
            mark = 0x5A0000 + self._marks
            patience = max(0, deadline - time.monotonic()) * 1000
            reply = self._evaluate(f"__agentlint.settle({mark}, {patience})")
            idle = reply.get("result", {}).get("value")
            # Even a busy page gets time to show what it has.
            limit = max(deadline, time.monotonic() + 1)
            while idle is not None and not (self._loading or self._dialog) and time.monotonic() < limit:
                self._windows.arrange()
                if self._screen.corner() == mark or self._windows.popups:  # A popup may cover the corner.
                    return bool(idle)
                self._tools.pump(0.0005)
            if time.monotonic() >= deadline:
                return False

    def _is_working(self) -> bool:
        self._tools.pump()
        return any(due > time.monotonic() for due in self._due.values()) or is_runnable()

    def _page_is_busy(self) -> bool:
        return not self._dialog and bool(self._evaluate("__agentlint.busy()").get("result", {}).get("value"))

    def _evaluate(self, expression: str) -> Message:
        return self._tools.call(
            "Runtime.evaluate", lambda: self._dialog, expression=expression, awaitPromise=True, returnByValue=True
        )

    def _navigate(self, url: str) -> None:
        self._loading = True
        if error := self._tools.call("Page.navigate", url=url).get("errorText"):
            raise EnvironmentFault(f"the browser could not load {url}: {error}")
        while self._loading:
            self._tools.pump(0.05)

    def _dismiss_dialog(self) -> None:
        if self._dialog:
            self._tools.call("Page.handleJavaScriptDialog", accept=False)
            self._dialog = False

    def _on_event(self, event: str, details: Message) -> None:
        match event.removeprefix("Network."):
            case "Target.targetCreated" if self._page is None:
                self._page = details["targetInfo"]["targetId"]
            case "Target.targetCreated" if details["targetInfo"]["targetId"] != self._page:
                self._tools.send("Target.closeTarget", targetId=details["targetInfo"]["targetId"])
            case "Inspector.targetCrashed" | "Target.detachedFromTarget":
                raise EnvironmentFault("the browser's page died")
            case "Page.javascriptDialogOpening" if self._resetting:
                self._tools.send("Page.handleJavaScriptDialog", accept=details["type"] == "beforeunload")
            case "Page.javascriptDialogOpening" | "Page.javascriptDialogClosed":
                self._dialog, self._question = event.endswith("Opening"), details.get("message", "")
            case "Page.frameStartedLoading" | "Page.frameStoppedLoading" if details["frameId"] == self._page:
                self._loading = event == "Page.frameStartedLoading"
            case "Page.frameNavigated":
                if (address := urlsplit(details["frame"]["url"])).scheme == "http":
                    self._origins.add(f"http://{address.netloc}")
                if details["frame"]["id"] == self._page:
                    self._due.clear()
            case "requestWillBeSent" if details.get("type") in _AWAITED:
                self._due[details["requestId"]] = float("inf")
            case "webSocketFrameSent":
                self._due[details["requestId"]] = time.monotonic() + _REPLY_SECONDS
            case "loadingFinished" | "loadingFailed" | "webSocketFrameReceived" | "webSocketClosed":
                self._due.pop(details["requestId"], None)


def _is_shortcut(keys: list[str]) -> bool:
    if keys[:1] == ["ctrl"] and len(keys) == 2:
        return keys[1] not in ("a", "c", "v", "x", "z", "left", "right", "home", "end", "backspace")
    return {"shift", "esc"} <= set(keys) or any(re.fullmatch(r"ctrl|alt|meta|f\d+", key) for key in keys)


def start_chromium(size: Size | None) -> Child:
    """Starts Chromium in a sandbox. The DevTools pipe is the child's standard input and output."""
    files = {
        "/etc/chromium/policies/managed/agentlint.json": json.dumps(_POLICIES),
        "/etc/chromium.d/README": "",  # Debian's launcher fails if this folder is empty.
    }
    on_descriptors_3_and_4 = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
    window = ["--kiosk", "--window-position=0,0", "--window-size={},{}".format(*size)] if size else []
    command = client_sandbox(files).wrap([*on_descriptors_3_and_4, "chromium", *_FLAGS, *window])
    return Child(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


class DevTools:
    """The DevTools protocol over Chromium's pipe. There is no port, so nothing else can connect."""

    def __init__(self, browser: Child, on_event: Callable[[str, Message], None]) -> None:
        assert browser.process.stdin and browser.process.stdout
        self._browser = browser
        self._requests, self._replies = browser.process.stdin, browser.process.stdout
        self._on_event = on_event
        self._unread = b""
        self._sent = 0
        self._awaited: dict[int, Message | None] = {}
        self.session: str | None = None

    def send(self, method: str, **params: Any) -> int:
        """Send a command without waiting for its reply."""
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": params}
        if not method.startswith(("Target.", "Browser.")):
            message["sessionId"] = self.session
        try:
            self._requests.write(json.dumps(message).encode() + b"\0")
            self._requests.flush()
        except BrokenPipeError:
            raise self._died() from None
        return self._sent

    def call(self, method: str, unless: Callable[[], bool] = lambda: False, **params: Any) -> Message:
        """The reply's result, or its error under "error"; empty if `unless` came true first."""
        return self.call_each(method, [params], unless)[0]

    def call_each(self, method: str, each: Sequence[Message], unless: Callable[[], bool]) -> list[Message]:
        """Like `call`, for many sets of parameters at once."""
        numbers = []
        for params in each:
            numbers.append(self.send(method, **params))
            self._awaited[numbers[-1]] = None
        for number in numbers:
            while self._awaited[number] is None and not unless():
                self.pump(0.05)
        replies = (self._awaited.pop(number) or {} for number in numbers)
        return [reply.get("result", reply) for reply in replies]

    def pump(self, seconds: float = 0) -> None:
        """Handle what has arrived, waiting up to `seconds` for it."""
        while select.select([self._replies], [], [], seconds)[0]:
            seconds = 0
            if not (chunk := os.read(self._replies.fileno(), 1 << 16)):
                raise self._died()
            *complete, self._unread = (self._unread + chunk).split(b"\0")
            for message in map(json.loads, complete):
                if "method" in message:
                    self._on_event(message["method"], message["params"])
                elif message["id"] in self._awaited:
                    self._awaited[message["id"]] = message

    def _died(self) -> EnvironmentFault:
        return EnvironmentFault(f"the browser died: {self._browser.last_words() or 'it left no message'}")
