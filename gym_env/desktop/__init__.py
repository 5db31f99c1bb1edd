"""The desktop environment. Every worker imports this package, so it imports nothing heavy."""

from agentlint.gym_env.requirements import require_extra

PACKAGES = ("gymnasium", "mss", "PIL", "pyautogui")
require_extra("desktop", *PACKAGES)
