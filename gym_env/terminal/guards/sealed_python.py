"""Runs a verifier's Python script, in the sandbox, with its reward files leading to the socket of `../sealing.py`."""

import sys

if __name__ == "__main__":
    is_isolated = sys.path[0] != ""
    del sys.path[: not is_isolated]  # the workspace, from which nothing is imported until the script asks

    import builtins
    import ctypes
    import io
    import os

    PR_SET_DUMPABLE = 4
    getattr(ctypes.CDLL(None), "prctl", max)(PR_SET_DUMPABLE, 0, 0, 0, 0)
    channel, mark, plain_open = os.dup(4), os.read(5, 99).strip(), io.open
    os.close(4)
    os.close(5)

    def sealed_open(file, mode="r", *more, **options):  # type: ignore[no-untyped-def]
        name = "" if isinstance(file, int) else os.path.basename(os.fsdecode(file))
        if "w" in mode and name in ("reward.txt", "reward.json"):
            os.write(channel, mark + name[7:].encode() + b"\0")
            file = os.dup(channel)
        return plain_open(file, mode, *more, **options)

    builtins.open = io.open = sealed_open
    del sys.argv[0]
    script = sys.argv[0]
    if not is_isolated:
        sys.path.insert(0, os.path.dirname(script))
    with sys.stdin.buffer if script == "-" else plain_open(script, "rb") as source:
        code = compile(source.read(), script, "exec")
    module = type(sys)("__main__")
    module.__file__, sys.modules["sealed_python"], sys.modules["__main__"] = script, sys.modules["__main__"], module
    exec(code, vars(module))
    vars(module).clear()  # closes a reward file that was left open
