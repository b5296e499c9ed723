"""DataFrames and charts from a perfvault store."""

from perfvault.errors import Error, NotInstalled, Note, StoreError, UsageError

__version__ = "1.0.0"
__all__ = ["Error", "NotInstalled", "Note", "StoreError", "UsageError"]
