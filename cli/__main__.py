"""Starts the program. It is apart from `main` so that it runs before anything heavy is imported."""

import atexit
import gc
import os
import sys


def start() -> None:
    if sys.argv[1:3] == ["hooks", "run"]:  # an agent waits for this after every edit, so click is not loaded
        from agentlint.hooks.__main__ import main as run_hook

        run_hook(sys.argv[3:])
    # Imports and parsing allocate much and free little; the default threshold spends a tenth of a check collecting.
    gc.set_threshold(400_000)
    statuses: list[int] = []
    if sys.argv[1:2] in ([], ["check"]):
        atexit.register(_exit_at_once, statuses)  # before any plugin's handler, so that it runs after them
    try:
        if _is_a_plain_check(sys.argv[1:]):
            _check(sys.argv[2:])
        from agentlint.cli.main import main

        main()
    except SystemExit as ending:
        statuses += [ending.code] if isinstance(ending.code, int) else []
        raise
    finally:
        gc.freeze()  # spares the collection at exit


def _is_a_plain_check(arguments: list[str]) -> bool:
    """Whether there is nothing for click to parse, expand or complete. Loading it takes a tenth of a small check."""
    are_paths = all(os.path.exists(path) and not path.startswith("-") for path in arguments[1:])
    return arguments[:1] in ([], ["check"]) and are_paths and "_AGENTLINT_COMPLETE" not in os.environ


def _check(paths: list[str]) -> None:
    from agentlint.cli.checking import CheckRequest, run_check
    from agentlint.cli.render.output import errors_reported, use_utf8

    gc.disable()  # it keeps nearly all that it makes
    use_utf8()
    with errors_reported():
        try:
            sys.exit(run_check(CheckRequest(paths)))
        except KeyboardInterrupt:  # these two end as they do under click
            sys.exit("\nAborted!")
        except BrokenPipeError:
            os._exit(1)


def _exit_at_once(statuses: list[int]) -> None:
    """Spares a check the freeing of every module and parsed file, one object at a time."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except (OSError, ValueError, AttributeError):  # Python's own ending deals with a stream that is closed or gone
        return
    if statuses:
        os._exit(statuses[0])


if __name__ == "__main__":
    start()
