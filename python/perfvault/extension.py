"""A connection of Python's own sqlite3 to a store, for reading more rows than fit in memory."""

import os
import sqlite3
import sys
from pathlib import Path

from perfvault.errors import NotInstalled, StoreError
from perfvault.installation import find_extension


def connect(path: str | os.PathLike[str], *, wait: float = 600, immutable: bool = False) -> sqlite3.Connection:
    """A read-only connection with the extension loaded. The caller closes it.

    It holds a lock on the store while a cursor has rows left. `wait` is the most seconds to wait for a writer.
    With `immutable`, for a file that nobody writes to, such as an inbox's, it takes no lock.
    """
    if not hasattr(sqlite3.Connection, "enable_load_extension"):
        raise NotInstalled(
            f"the sqlite3 module of {sys.executable} was built without extensions; "
            "use a Python from conda-forge or Debian, or store.sql(), which needs none"
        )
    extension = find_extension()
    file = Path(path).expanduser().resolve()
    if not file.is_file():
        raise StoreError(f"there is no store at {path}; 'perfvault import' makes one")
    try:
        # With mode=ro, SQLite could not roll back what a killed writer has left.
        mode = "mode=ro&immutable=1" if immutable else "mode=rw"
        connection = sqlite3.connect(f"{file.as_uri()}?{mode}", uri=True, timeout=wait)
    except sqlite3.Error as error:
        raise StoreError(f"{path}: {error}; check its permissions") from None
    try:
        connection.enable_load_extension(True)
        connection.load_extension(str(extension))
        connection.enable_load_extension(False)
        connection.execute("PRAGMA query_only = ON")
        connection.execute("SELECT count(*) FROM trial WHERE id = 0").fetchall()
    except sqlite3.Error as error:
        connection.close()
        raise StoreError(f"{path} cannot be read as a perfvault store: {error}") from None
    return connection
