import time


def eventually(look):
    """What `look` gives, once another process has made that true."""
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return found
