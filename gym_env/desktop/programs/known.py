"""The programs that come prepared. Their profiles are in `config/`, which becomes every home's `.config`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Recipe:
    """What is known about starting a program."""

    packages: Sequence[str] = ()  # Debian's
    flags: Sequence[str] = ()  # go first among its arguments
    window: str = ""  # a pattern for its main window's title, which tells that from a splash or an error
    opengl: bool = False
    # How many times too fast its clock runs. These programs redraw on timers of up to half a second, for which each
    # step would otherwise wait.
    pace: float = 1
    rest: float | None = None  # seconds, if it needs more or less than most programs
    foresight: float = (
        0  # A step also waits for a timer that is due within these seconds. Most programs always have one.
    )
    # Patterns, from above its home and /tmp, of what it works out at a first start and would find again at the next.
    caches: Sequence[str] = ()
    launches: bool = False  # whether it opens other programs, and so needs a task bar


_FAST = 8
_OFFICE = Recipe(
    ("libreoffice-gtk3",), ("--nologo", "--norestore"), "LibreOffice( Calc| Writer| Impress| Draw)?$", pace=_FAST
)
_GIMP = Recipe(
    ("gimp",),
    ("--no-splash",),
    "GIMP$|GNU Image Manipulation Program",
    pace=_FAST,
    foresight=0.6,  # A message leaves its status bar after a second, and a selection's outline moves on as seldom.
    caches=("home/.config/GIMP/*/pluginrc",),
)
# Its settings file is binary. With no tooltips, glides, smoothing passes or reports in the status bar, which leave
# after five seconds, it draws nothing after a delay.
_BLENDER_SETTINGS = (
    "import bpy; settings = bpy.context.preferences; settings.view.show_splash = settings.view.show_tooltips = False; "
    "settings.view.smooth_view = 0; settings.system.viewport_aa = 'OFF'; "
    "settings.system.use_overlay_smooth_wire = False; settings.filepaths.file_preview_type = 'NONE'; "
    "settings.view.open_sublevel_delay = 1; bpy.types.STATUSBAR_HT_header.draw = lambda bar, _: "
    "(bar.layout.template_input_status(), bar.layout.separator_spacer(), bar.layout.template_running_jobs())[0]"
)
RECIPES = {
    "libreoffice": _OFFICE,
    "soffice": _OFFICE,
    **{
        f"lo{part}": replace(_OFFICE, packages=(f"libreoffice-{part}", *_OFFICE.packages))
        for part in ("calc", "writer", "impress", "draw")
    },
    "gimp": _GIMP,
    "gimp-2.10": _GIMP,
    "gimp-console": _GIMP,
    # A passing message, such as that a file was saved, leaves its status bar within two seconds of its own.
    "inkscape": Recipe(("inkscape",), window="Inkscape$", pace=_FAST, rest=2 / _FAST),
    "blender": Recipe(
        ("blender", "libgl1-mesa-dri"),
        ("-noaudio", "--python-expr", _BLENDER_SETTINGS),
        "Blender",
        opengl=True,
        rest=0.06,
        caches=("tmp/cache/mesa_shader_cache/*/*",),
    ),
    "pcmanfm": Recipe(("pcmanfm", "adwaita-icon-theme"), pace=_FAST, launches=True),
    "mousepad": Recipe(("mousepad",), window="Mousepad$", pace=_FAST),
}
# Made when LibreOffice is installed, so dpkg does not vouch for them. They hold its defaults.
GENERATED_FILES = ("/etc/libreoffice/registry", "/var/lib/libreoffice", "/var/spool/libreoffice")


def recipe_for(program: str) -> Recipe:
    """An unknown program may need OpenGL."""
    return RECIPES.get(Path(program).name, Recipe(opengl=True))


@cache
def prepared_profile() -> dict[str, str]:
    """Every known program's settings, since any of them can be started from the file manager or a script."""
    folder = Path(__file__).with_name("config")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {f".config/{path.relative_to(folder).as_posix()}": path.read_text(encoding="utf-8") for path in files}
