"""What differs between the systems that the tests run on."""

import os
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

IS_WINDOWS = sys.platform == "win32"
SCRIPTS = Path(sysconfig.get_path("scripts"))


def _can_link():
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "link")
        try:
            link.symlink_to("target")
        except OSError:
            return False
        return link.is_symlink()  # wine reports success and makes nothing


def _ignores_case():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a").touch()
        return Path(folder, "A").exists()


CAN_LINK = _can_link()
NO_LINKS = "this account cannot make symbolic links"
IGNORES_CASE = _ignores_case()

needs_symlinks = pytest.mark.skipif(not CAN_LINK, reason=NO_LINKS)
needs_case_sensitive_disk = pytest.mark.skipif(IGNORES_CASE, reason="this disk ignores case")


def not_on_windows(lacks):
    """A mark that skips a test on Windows, which has no `lacks`."""
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {lacks}")


def home_environment(home):
    """The variables that make `home` the user's folder, with the few that the system needs to start a program."""
    if not IS_WINDOWS:
        return {"HOME": str(home)}
    system = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")}
    roaming, local = home / "AppData/Roaming", home / "AppData/Local"
    return system | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "APPDATA": str(roaming),
        "LOCALAPPDATA": str(local),
        # platformdirs asks Windows, and not the variables above.
        "WIN_PD_OVERRIDE_APPDATA": str(roaming),
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(local),
    }
