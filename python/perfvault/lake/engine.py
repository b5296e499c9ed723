"""What the lake needs of an SQL engine. The SQL that it is given is the same for each."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from perfvault.errors import Error

Parameters = Mapping[str, str | int | float | bool]


class QueryError(Error):
    """The engine refused a statement, or failed in it."""


class Engine(Protocol):
    """Statements name their parameters as `:name`."""

    def add_files(self, name: str, schema: pa.Schema, folder: Path, files: list[Path]) -> None:
        """A view of Parquet files below `folder`, with `application` and `month` from their paths."""

    def add_view(self, name: str, query: str) -> None: ...

    def add_table(self, name: str, query: str, parameters: Parameters) -> None:
        """A result that is worked out once."""

    def add_by_series(self, name: str, query: str, function: Callable[[pa.Table], pa.Table], schema: pa.Schema) -> None:
        """A table of what `function` gives for the query's rows of each `series`."""

    def run(self, query: str, parameters: Parameters) -> pa.RecordBatchReader: ...

    def close(self) -> None: ...


def used_parameters(query: str, parameters: Parameters) -> dict[str, str | int | float | bool]:
    return {name: value for name, value in parameters.items() if re.search(rf":{name}\b", query)}
