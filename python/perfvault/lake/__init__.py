"""A whole centre's trials in a folder of Parquet files, for DuckDB and Spark. See docs/reference/lake.md."""

from perfvault.errors import NotInstalled

try:
    from perfvault.lake.engine import QueryError
except ModuleNotFoundError as error:
    raise NotInstalled(f"the lake needs the Python package {error.name}; install it, and duckdb") from None
from perfvault.lake.layout import LakeError
from perfvault.lake.publishing import publish
from perfvault.lake.reading import Lake
from perfvault.lake.upkeep import compact, withdraw

open = Lake
__all__ = ["Lake", "LakeError", "QueryError", "compact", "open", "publish", "withdraw"]
