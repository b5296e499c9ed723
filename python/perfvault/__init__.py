"""DataFrames and charts from a perfvault store.

>>> store = perfvault.open("perfvault.db")
>>> study = store.scaling("gromacs/strong")
>>> study.chart().save("scaling.pdf")
>>> store.sql("select name, runtime_s from trial where application = ?", ["gromacs"])
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from perfvault.errors import Error, NotAvailable, Note, NotInstalled, StoreError, UsageError

if TYPE_CHECKING:
    from perfvault.store import Store

__version__ = "2.0.0"
# Without `open`, which would hide Python's own.
__all__ = ["Error", "NotAvailable", "NotInstalled", "Note", "StoreError", "UsageError"]


def open(path: str | os.PathLike[str] | None = None, *, wait: float = 600, jobs: int | None = None) -> Store:
    """The store at `path`, by default $PERFVAULT_DB or else perfvault.db. It is only read, and needs no closing.

    `wait` is the most seconds that a call waits for a writer, and `jobs` the most threads that it computes on.
    """
    from perfvault.store import Store  # pandas takes a second to load, and the lake's publishers need none

    return Store(path or os.environ.get("PERFVAULT_DB") or "perfvault.db", wait=wait, jobs=jobs)
