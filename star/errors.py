"""Expected failures. Each message is one line that names the cause and says what to do."""


class StarError(Exception):
    """The base of every failure that a user can mend."""


class InputError(StarError, ValueError):
    """A post, query, parameter or file is not usable."""


class StoreError(StarError):
    """The collection cannot be opened or written."""
