"""The two failures that the command reports without a traceback of its own."""


class InputError(ValueError):
    """Bad input. The message names the cause; the command prints it and exits with 2.

    >>> su.require_events(rossi, 200)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    survutil.errors.InputError: The cohort has 114 events...
    """

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback, and how the pipeline knows any subclass."""
        return [f"Bad input: {self}"]


class BuildError(RuntimeError):
    """A chapter, a page or the site failed. The command prints it and exits with 1."""
