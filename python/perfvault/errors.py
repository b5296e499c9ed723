"""What the package raises, and what it warns of."""


class Error(Exception):
    """A failure, whose message names the cause and what to do."""


class UsageError(Error, ValueError):
    """The request itself is wrong, whatever the data."""


class StoreError(Error):
    """The store is missing, locked, damaged or of a newer format."""


class NotAvailable(Error):
    """A trial lacks the data that the analysis needs."""


class NotInstalled(Error):
    """The program or its SQLite extension was not found, or cannot be used."""


class Note(UserWarning):
    """What an answer left out or assumed."""
