"""Starts the program. It is apart from `main` so that it runs before anything heavy is imported."""

import gc
import sys


def start() -> None:
    if sys.argv[1:3] == ["hooks", "run"]:  # an agent waits for this after every edit, so click is not loaded
        from agentlint.hooks.__main__ import main as run_hook

        run_hook(sys.argv[3:])
    # Imports and parsing allocate much and free little; the default threshold spends a tenth of a check collecting.
    gc.set_threshold(400_000)
    from agentlint.cli.main import main

    try:
        main()
    finally:
        gc.freeze()  # spares the collection at exit


if __name__ == "__main__":
    start()
