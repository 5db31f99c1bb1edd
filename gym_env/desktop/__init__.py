"""The desktop environment. Every worker imports this package, so it imports nothing heavy."""

from agentlint.plugin.extras import require_extra

PACKAGES = ("gymnasium", "mss", "PIL", "pyautogui")
# Task files and schemas are read with these alone. `DesktopEnv` asks for what opens a screen.
require_extra("desktop", "gymnasium", "PIL")
