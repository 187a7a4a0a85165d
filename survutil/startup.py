"""Settings that shorten the start of a process of our own. A user's script keeps Python's."""

import atexit
import gc
import sys

# Jupyter's libraries import these if they are installed, and we use neither. The first builds 39
# grammars to check web addresses in JSON, which takes over a second.
_UNUSED = ("rfc3987_syntax", "jupyter_server")


def hurry() -> None:
    for name in _UNUSED:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    # By default, a fifth of the time of importing goes on looking for garbage among the modules.
    gc.set_threshold(10_000, 10, 100)
    atexit.register(gc.freeze)
