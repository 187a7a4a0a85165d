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


class FitError(InputError):
    """These rows cannot support this model. The message gives the reason.

    >>> try:
    ...     su.Cox().fit(np.eye(4), su.outcome([1, 2, 3, 4], [True, False, False, False]))
    ... except su.FitError as error:
    ...     print(str(error).split(",")[0])
    A Cox model cannot be fitted: it has 4 coefficients for 1 event
    """
