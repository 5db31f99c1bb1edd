"""What the desktop is measured against. Each peer has `step`, which changes its screen and returns the new picture."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Any

import gymnasium
import numpy as np
from PIL import Image, ImageGrab

from agentlint.gym_env.desktop.apps import PAGES
from agentlint.gym_env.desktop.tasks import SAMPLES


class MiniWob:
    """MiniWoB++ as it ships: headless Chromium under Selenium, at 160x210. A step ticks a checkbox."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory()
        launcher = Path(self._folder.name, "chromium")
        launcher.write_text(
            '#!/bin/sh\nexec chromium --disable-background-networking --disable-component-update "$@"\n'
        )
        launcher.chmod(0o700)
        os.environ.update(
            MINIWOB_CHROME_BINARY=str(launcher),
            MINIWOB_CHROMEDRIVER=shutil.which("chromedriver") or sys.exit("sudo apt-get install chromium-driver"),
            SE_AVOID_STATS="true",
        )
        self._env: Any = gymnasium.make("miniwob:miniwob/click-checkboxes-v1").unwrapped
        self.reset()

    def reset(self) -> None:
        observation, _ = self._env.reset()
        box = next(element for element in observation["dom_elements"] if element["tag"] == "input_checkbox")
        self._click = self._env.create_action("CLICK_COORDS", coords=np.concatenate([box["left"], box["top"]]) + 5)

    def step(self) -> Any:
        return self._env.step(self._click)[0]["screenshot"]

    def close(self) -> None:
        self._env.close()
        self._folder.cleanup()


class ProcessPerAction:
    """OSWorld's method on our mail app: a new Python for each action, then a PNG screenshot.

    It has no VM, no HTTP and no sleep after the action, and does not wait for the frame, all of which favours it.
    """

    def __init__(self, size: tuple[int, int], points: list[tuple[int, int]]) -> None:
        self._points, self._steps = points, 0
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self._folder.name)
        page = shutil.copytree(PAGES, folder / "pages") / "index.html"
        page.write_text(
            f"{page.read_text()}<body><script>kit.open('mail', {json.dumps(SAMPLES['mail'](Random(0)))})</script>"
        )
        screen = ["-screen", "0", "{}x{}x24".format(*size)]
        server = self._start(
            ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", *screen], stdout=subprocess.PIPE
        )
        assert server.stdout
        self._display = f":{int(server.stdout.readline())}"
        self._environment = {**os.environ, "DISPLAY": self._display, "XAUTHORITY": os.devnull, "HOME": str(folder)}
        flags = ["--kiosk", "--no-first-run", "--disable-gpu", f"--user-data-dir={folder}/profile"]
        flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        flags += [
            "--window-position=0,0",
            "--window-size={},{}".format(*size),
            "--test-type",
            "--allow-file-access-from-files",
        ]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        self._processes = [self._start(["chromium", *flags, page.as_uri()], env=self._environment), server]
        deadline = time.monotonic() + 60
        while ImageGrab.grab(xdisplay=self._display).getcolors(256) and time.monotonic() < deadline:
            time.sleep(0.1)

    def step(self) -> Any:
        self._steps += 1
        x, y = self._points[self._steps % len(self._points)]
        code = f"import pyautogui; pyautogui.FAILSAFE = False; pyautogui.click({x}, {y})"
        subprocess.run([sys.executable, "-c", code], env=self._environment, check=True, stdout=subprocess.DEVNULL)
        encoded = io.BytesIO()
        ImageGrab.grab(xdisplay=self._display).save(encoded, "PNG")
        return np.array(Image.open(encoded))

    def close(self) -> None:
        for process in self._processes:
            process.terminate()
            process.wait()
        self._folder.cleanup()

    @staticmethod
    def _start(command: list[str], **options: Any) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(command, **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options})
