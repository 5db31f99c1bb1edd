"""Starts Chromium, and speaks the DevTools protocol over its pipe. There is no port, so nothing else can connect."""

import json
import os
import select
import subprocess
from collections.abc import Callable
from typing import Any

from agentlint.gym_env.desktop.actions import Size
from agentlint.gym_env.desktop.worker.xserver import client_sandbox
from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.sandboxes.bwrap import Child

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
    *("--kiosk", "--app=data:text/html,", "--remote-debugging-pipe", "--user-data-dir=/tmp/profile"),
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
Message = dict[str, Any]


def start_chromium(size: Size) -> Child:
    """Starts Chromium in a sandbox. The DevTools pipe is the child's standard input and output."""
    files = {
        "/etc/chromium/policies/managed/agentlint.json": json.dumps(_POLICIES),
        "/etc/chromium.d/README": "",  # Debian's launcher fails if this folder is empty.
    }
    sandbox = client_sandbox(files)
    on_descriptors_3_and_4 = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
    window = ["--window-position=0,0", "--window-size={},{}".format(*size)]
    command = sandbox.wrap([*on_descriptors_3_and_4, "chromium", *_FLAGS, *window])
    return Child(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


class DevTools:
    """A client of one browser, which passes events to `on_event`."""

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
        number = self.send(method, **params)
        self._awaited[number] = None
        while self._awaited[number] is None and not unless():
            self.pump(0.05)
        reply = self._awaited.pop(number) or {}
        result: Message = reply.get("result", reply)
        return result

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
