"""What pirlift raises. Messages spell options as the command line does: --force is force=True."""


class Error(Exception):
    """Any failure of pirlift's."""


class InvalidError(Error, ValueError):
    """Bad usage, a bad file or a bad input."""


class BlockedError(Error, NotImplementedError):
    """A sound model that needs something pirlift or the target lacks. The message lists every blocker."""


class LimitError(Error):
    """Past a limit of size, memory or time."""
