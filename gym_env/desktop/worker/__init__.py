"""The process that drives one desktop.

pyautogui binds to one display when imported, is neither thread-safe nor fork-safe, and hangs with a frozen server.
So each desktop has a process of its own, which the environment can kill.
"""
