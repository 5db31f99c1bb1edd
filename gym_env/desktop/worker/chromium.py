"""How Chromium is started."""

import json
import subprocess

from agentlint.gym_env.desktop.actions import Size
from agentlint.gym_env.desktop.worker.xserver import client_sandbox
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
