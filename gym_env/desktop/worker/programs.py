"""A desktop for installed programs: a window manager, one home folder, and a sandbox for each program."""

import os
import re
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from agentlint.gym_env.desktop.actions import Action, Size
from agentlint.gym_env.desktop.programs.headless import ENVIRONMENT, run_in
from agentlint.gym_env.desktop.programs.home import Files, as_text, read_files, write_files
from agentlint.gym_env.desktop.worker import program_tree
from agentlint.gym_env.desktop.worker.activity import Watch, wait_until_asleep
from agentlint.gym_env.desktop.worker.browser import Browser
from agentlint.gym_env.desktop.worker.desktop import AppStatus, Reply
from agentlint.gym_env.desktop.worker.private import PrivateDesktop
from agentlint.gym_env.desktop.worker.window_manager import ManagedWindows
from agentlint.gym_env.desktop.worker.xserver import Window, client_sandbox
from agentlint.gym_env.errors import EnvironmentFault, TaskError
from agentlint.gym_env.sandboxes.bwrap import HOME, Child

# A program that has done nothing for this long, and shows no main window, is not going to.
_GIVE_UP_SECONDS = 3
_FIRST_SETTLE_SECONDS = 30
_DOUBLE_CLICK_SECONDS = 1.05  # Just over what the profile gives GTK.
# The first character, and then up to each Enter.
_PIECES = re.compile(r"\A.|[^\n]*\n|[^\n]+")
# The sandbox outlasts the command, since that may have left its window to another process.
_REPORT_STATUS = ["sh", "-c", '"$@" >&2; echo $?; exec sleep infinity', "sh"]


class Program:
    """One command in its sandbox."""

    def __init__(
        self, command: Sequence[str], pace: float, folder: Path, system_files: Sequence[str], bus: Path | None
    ) -> None:
        self.name = shlex.join(command)
        shared = {HOME: folder / "home", "/tmp": folder / "tmp"}
        shared |= {program_tree.FOLDER: bus} if bus else {}
        environment = ENVIRONMENT | (program_tree.ENVIRONMENT if bus else {})
        sandbox = client_sandbox(writable=shared, system_files=system_files, environment=environment)
        # With the worker's network, a macro could go behind a web app's screen to its server.
        sandbox = replace(sandbox, options=[*sandbox.options, "--unshare-net"])
        self.child = Child(sandbox.wrap([*_REPORT_STATUS, *_with_clock(pace), *command]), stdout=subprocess.PIPE)
        self._status: int | None = None

    def status(self, wait: float = 0) -> int | None:
        """Its exit status, or None while it runs."""
        output = self.child.process.stdout
        assert output
        if self._status is None and select.select([output], [], [], wait)[0]:
            said = os.read(output.fileno(), 16).strip()
            self._status = int(said) if said.isdigit() else -1
        return self._status


def _with_clock(pace: float) -> list[str]:
    """A prefix for a command, with which its clocks, timers and sleeps run `pace` times as fast."""
    library = "/usr/$LIB/faketime/libfaketimeMT.so.1"  # The loader fills in $LIB.
    settings = [f"FAKETIME=+0 x{pace:g}", "NO_FAKE_STAT=1", "FAKETIME_CACHE_DURATION=1000000"]
    return ["env", f"LD_PRELOAD={library}", *settings] if pace > 1 else []


def _first_point(action: Action) -> Sequence[int]:
    """Where the pointer goes before a button is pressed, if anywhere."""
    if len(path := action.get("path", ())) > 1:
        return list(path[0])
    return () if action.get("x") is None else (action["x"], action["y"])


class ProgramDesktop(PrivateDesktop):
    """Programs share a home, a /tmp and the clipboard. The browser may be among them, but shares only the last."""

    _windows: ManagedWindows
    _windows_kind = ManagedWindows

    def __init__(self, size: Size, handover: int, system_files: list[str], opengl: bool, accessible: bool) -> None:
        super().__init__(size, handover, opengl)
        self.inputs.double_click_seconds = _DOUBLE_CLICK_SECONDS
        self._bus = program_tree.AccessibilityBus(Path(tempfile.mkdtemp())) if accessible else None
        self._system_files, self._opengl = system_files, opengl
        self._folder = Path(tempfile.mkdtemp())
        self._programs: list[Program] = []
        self._main_windows: list[Window] = []
        self._watch: list[str] = []
        self._quiet = self._foresight = 0.0
        self._is_waiting = False
        self._steady_frame: bytearray | None = None
        self._converted: tuple[object, Files] = (None, {})

    def start_session(self, files: Files, watch: list[str], quiet: float, foresight: float, task_bar: bool) -> Reply:
        self._stop_session()
        self._foresight = foresight
        self._folder, self._watch, self._quiet = Path(tempfile.mkdtemp()), watch, quiet
        for name in ("home", "tmp"):
            (self._folder / name).mkdir()
        write_files(self._folder / "home", files)
        self.inputs.gui.moveTo(0, 0)
        self._windows.start(task_bar)
        return {}

    def run(self, command: list[str]) -> Reply:
        if failure := run_in(self._folder / "home", command, self._system_files):
            raise TaskError(f"{shlex.join(command)} failed with {failure}")
        return {}

    def launch(self, command: list[str], pace: float, window: str, allow_dialogs: bool, caches: Files) -> Reply:
        """Start a program, and return once its main window is at rest. Anything else is a fault."""
        write_files(self._folder, {name: text for name, text in caches.items() if not (self._folder / name).exists()})
        earlier = list(self._windows.managed)
        program = Program(command, pace, self._folder, self._system_files, self._bus.folder if self._bus else None)
        self._programs.append(program)
        main = self._await_window(program, earlier, window, allow_dialogs and bool(window))
        # On a loaded machine, Blender takes longer than one wait to draw anything.
        while not self.settle(time.monotonic() + _FIRST_SETTLE_SECONDS) and self._is_blank():
            pass
        shown = [window for window in self._windows.managed if window not in earlier]
        if program.status() or not shown:
            raise EnvironmentFault(f"{program.name} ended as it started: {program.child.last_words()}")
        if not allow_dialogs and any(map(self._windows.is_dialog, shown)):
            raise self._stuck(program, list(filter(self._windows.is_dialog, shown)))
        self._main_windows.append(main)
        return {}

    def read_caches(self, patterns: list[str]) -> Reply:
        paths = [path for pattern in patterns for path in self._folder.glob(pattern) if not path.is_symlink()]
        return {"files": {str(path.relative_to(self._folder)): as_text(path.read_bytes()) for path in paths}}

    def open_page(self, url: str, quiet: float) -> Reply:
        self._browser = Browser(self.screen, self._windows, shares_screen=True)
        self._browser.open(url, quiet)
        self._main_windows.append(self._browser.window)
        return {}

    def show_first_window(self) -> Reply:
        """A program takes the keyboard in its own time, and would take it from the next if that did not wait."""
        for window in reversed(self._main_windows[:-1]):
            self.settle(time.monotonic() + _FIRST_SETTLE_SECONDS)
            self._windows.activate(window)
        return {}

    def files(self, commands: list[list[str]]) -> Reply:
        """`commands` run on a copy. They may fail, since the agent may have deleted what they read."""
        files = read_files(self._folder / "home", self._watch, links=True)
        if not commands:
            return {"files": files}
        everything = read_files(self._folder / "home", ["*"], links=True)
        if self._converted[0] != (files, commands):
            with tempfile.TemporaryDirectory() as copy:
                write_files(Path(copy), everything)
                for command in commands:
                    run_in(Path(copy), command, self._system_files)
                self._converted = (files, commands), read_files(Path(copy), self._watch)
        return {"files": self._converted[1]}

    def elements(self) -> Reply:
        """Those of the window in front."""
        if self._browser_has_keyboard():
            return super().elements()
        title = "".join(map(self._windows.title, self._windows.managed[-1:]))
        return {"elements": self._bus.read((0, 0, *self.screen.size), title) if self._bus else []}

    def catch_up(self) -> None:
        if self._browser and self._browser_has_keyboard():
            self._browser.catch_up()
        else:
            self._windows.catch_up()

    def perform(self, action: Action) -> None:
        self._windows.arrange()
        self._is_waiting = action["type"] == "wait"
        if action["type"] in ("click", "mouse_down", "drag"):
            self._windows.focus_at(*(_first_point(action) or self.inputs.position()))
        self.inputs.spaces_presses = self._browser_has_keyboard()
        if self._browser and self._browser_has_keyboard():
            self._browser.perform(action, self.inputs)
        elif action["type"] == "type":
            self._type(action["text"])
        else:
            # A program that draws its own buttons, as Blender does, loses a click that comes with the pointer.
            if self._opengl and action["type"] != "move" and (point := _first_point(action)):
                self.inputs.gui.moveTo(*point)
                self.catch_up()
            self.inputs.perform(action)

    def settle(self, deadline: float) -> bool:
        self.catch_up()
        watch = Watch(self.screen, self._has_news)
        in_time = takewhile(lambda _: time.monotonic() < deadline, watch)
        foresight = 0 if self._is_waiting else self._foresight  # A wait has no result that could come late.
        settled = any(slept and slept >= self._quiet and not watch.expects_timer(foresight) for slept in in_time)
        self._steady_frame = watch.steady_frame()
        return settled

    def capture(self) -> Reply:
        reply = self.screen.capture()
        return reply | {"pixels": self._steady_frame or reply["pixels"]}

    def app_status(self) -> AppStatus:
        """The agent may close every window; a crash is a fault."""
        self._windows.check()
        for program in self._programs:
            if status := program.status(0 if self._windows.managed else 2):
                raise EnvironmentFault(f"{program.name} died with status {status}: {program.child.last_words()}")
        if self._browser:
            return self._browser.status()
        ended = all(program.status() is not None for program in self._programs)
        return "closed" if ended and not self._windows.managed else "running"

    def _type(self, text: str) -> None:
        """A first key can start an editor, and Enter can open a dialog. Keys that arrive meanwhile go astray."""
        for index, piece in enumerate(_PIECES.findall(text)):
            if index:
                self.catch_up()
                wait_until_asleep()
            self.inputs.write(piece)

    def _is_blank(self) -> bool:
        """Whether the middle row of the screen is of one colour."""
        width, height = self.screen.size
        start = height // 2 * width
        return len(set(memoryview(self.screen.grab().raw).cast("I")[start : start + width])) == 1

    def _browser_has_keyboard(self) -> bool:
        return bool(self._browser) and self._windows.managed[-1:] == [self._browser and self._browser.window]

    def _has_news(self) -> bool:
        in_page = self._browser and self._browser_has_keyboard() and self._browser.is_busy()
        return self._windows.arrange() or bool(in_page)

    def _await_window(self, program: Program, earlier: list[Window], title: str, may_be_dialog: bool) -> Window:
        resting = iter(Watch(self.screen, self._windows.arrange))
        while True:
            idle, status = next(resting), program.status()
            shown = [window for window in self._windows.managed if window not in earlier]
            for window in shown:
                if re.search(title, self._windows.title(window)) and (
                    may_be_dialog or not self._windows.is_dialog(window)
                ):
                    return window
            if status or (status == 0 and not shown and idle > 1):
                raise EnvironmentFault(f"{program.name} ended without opening a window: {program.child.last_words()}")
            if shown and idle > _GIVE_UP_SECONDS:
                raise self._stuck(program, shown)
            if idle > 10 * _GIVE_UP_SECONDS:
                raise EnvironmentFault(f"{program.name} opened no window: {program.child.last_words()}")
            time.sleep(0.02)

    def _stuck(self, program: Program, shown: list[Window]) -> EnvironmentFault:
        titles = ", ".join(repr(self._windows.title(window)) for window in shown)
        advice = "if that is meant, match its title with the app's `window`"
        return EnvironmentFault(
            f"{program.name} did not start: it shows {titles}; {advice}. {program.child.last_words()}"
        )

    def _stop_session(self) -> None:
        self.inputs.release()
        self.inputs.unlock()
        if self._browser:
            self._browser.stop()
        while self._programs:
            self._programs.pop().child.stop()
        self._browser, self._main_windows, self._converted = None, [], (None, {})
        self._windows.stop()
        self._windows.clear_clipboards()
        shutil.rmtree(self._folder, ignore_errors=True)
