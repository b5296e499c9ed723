"""DuckDB, in this process."""

import glob
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from perfvault.lake.engine import Parameters, QueryError, used_parameters


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError) as error:
        raise QueryError(str(error)) from None


class DuckDB:
    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="perfvault-lake-")
        self._connection = duckdb.connect(
            config={"temp_directory": self._scratch.name, "autoinstall_known_extensions": False}
        )
        self._execute("SET enable_progress_bar = false")
        self._execute("CREATE MACRO array_join(items, separator) AS array_to_string(items, separator)")

    def _execute(self, query: str, parameters: Parameters | None = None) -> duckdb.DuckDBPyConnection:
        used = used_parameters(query, parameters or {})
        for name in used:
            query = re.sub(rf":{name}\b", f"${name}", query)
        with _translated_errors():
            return self._connection.execute(query, used)

    def add_files(self, name: str, schema: pa.Schema, folder: Path, files: list[Path]) -> None:
        # DuckDB takes the columns from the first file, whether or not the query needs its rows.
        empty = Path(self._scratch.name, "application=none", "month=none", f"{name}.parquet")
        empty.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(schema.empty_table(), empty)
        paths = ", ".join("'" + glob.escape(str(file)).replace("'", "''") + "'" for file in [empty, *files])
        self.add_view(
            name,
            f"SELECT application, month, {', '.join(schema.names)} FROM read_parquet([{paths}], "
            "hive_partitioning = true, hive_types = {'application': VARCHAR, 'month': VARCHAR})",
        )

    def add_view(self, name: str, query: str) -> None:
        self._execute(f"CREATE OR REPLACE VIEW {name} AS {query}")

    def add_table(self, name: str, query: str, parameters: Parameters) -> None:
        self._execute(f"CREATE OR REPLACE TABLE {name} AS {query}", parameters)

    def add_by_series(self, name: str, query: str, function: Callable[[pa.Table], pa.Table], schema: pa.Schema) -> None:
        results = [function(series) for series in _each_series(self.run(f"FROM ({query}) ORDER BY series", {}))]
        self._connection.register("results_by_series", pa.concat_tables([schema.empty_table(), *results]))
        self.add_table(name, "FROM results_by_series", {})
        self._connection.unregister("results_by_series")

    def run(self, query: str, parameters: Parameters) -> pa.RecordBatchReader:
        reader = self._execute(query, parameters).to_arrow_reader(1 << 16)

        def batches() -> Iterator[pa.RecordBatch]:
            with _translated_errors():
                yield from reader

        return pa.RecordBatchReader.from_batches(reader.schema, batches())

    def close(self) -> None:
        self._connection.close()
        self._scratch.cleanup()


def _each_series(ordered: pa.RecordBatchReader) -> Iterator[pa.Table]:
    """One series is in memory at a time."""
    parts: list[pa.RecordBatch] = []
    for rows in ordered:
        start = 0
        for end in pc.run_end_encode(rows["series"]).run_ends.to_pylist():
            if parts and parts[0]["series"][0] != rows["series"][start]:
                yield pa.Table.from_batches(parts)
                parts = []
            parts.append(rows.slice(start, end - start))
            start = end
    if parts:
        yield pa.Table.from_batches(parts)
