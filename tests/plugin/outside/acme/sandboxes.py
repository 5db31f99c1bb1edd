import os
import re
import signal
from contextlib import suppress

from agentlint.gym_env.sandboxes import Child
from agentlint.plugin.errors import SetupError


class Marked:
    """Confines nothing, and sets a variable by which a command can tell where it runs."""

    usual_image = ""

    def image(self, source):
        raise SetupError("marked runs no images")

    def unpack(self, image, folders):
        pass

    def translator(self, plan):
        places = {**plan.writable, **plan.readable}
        places.pop("/tmp", None)
        inside = re.compile(rf"(?<![\w/])(?:{'|'.join(map(re.escape, places))})\b")
        return lambda text: inside.sub(lambda found: str(places[found[0]]), text)

    def open(self, plan):
        return Box(plan.writable[plan.directory])


class Box:
    def __init__(self, folder):
        self.folder, self.child = folder, None

    def start(self, argv, **streams):
        self.child = Child(argv, cwd=self.folder, env={"PATH": os.defpath, "MARK": "in acme's box"}, **streams)
        return self.child

    def interrupt(self):
        self._send(signal.SIGINT)

    def kill(self):
        self._send(signal.SIGKILL)

    def police(self):
        return ""

    def stop(self):
        if self.child:
            self.kill()
            self.child.stop()
        self.child = None

    close = stop

    def _send(self, number):
        if self.child and not self.child.ended.is_set():
            with suppress(ProcessLookupError):
                os.killpg(self.child.process.pid, number)
