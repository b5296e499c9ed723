"""Spark, on this machine or on a cluster whose workers see the same files."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

import perfvault
from perfvault.lake.engine import Parameters, QueryError, used_parameters

_SQL_SETTINGS = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.ansi.doubleQuotedIdentifiers": "true",
    "spark.sql.variable.substitute": "false",
    # The files are known, and need no job to list them.
    "spark.sql.sources.parallelPartitionDiscovery.threshold": str(2**31 - 1),
}
_JAVA_ERROR = "py4j"


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not isinstance(error, PySparkException) and not type(error).__module__.startswith(_JAVA_ERROR):
            raise
        # Neither Java's stack nor the query's plan helps the user.
        text = re.sub(r"\AAn error occurred while calling .*\n: ", "", str(error))
        message = re.split(r"\n\tat |;\n'?[A-Z]|\nJVM stacktrace|\n== SQL", text)[0].strip()
        causes = re.findall(r"^Caused by: .*", text, re.MULTILINE)
        raise QueryError("\n".join([f"Spark: {message}", *causes[-1:]])) from None


def _start(master: str | None) -> SparkSession:
    builder = SparkSession.builder.appName("perfvault").config("spark.ui.enabled", "false")
    builder = builder.config("spark.ui.showConsoleProgress", "false").config("spark.log.level", "OFF")
    builder = builder.config("spark.executorEnv.PYTHONPATH", str(Path(perfvault.__file__).parent.parent))
    # Java names files by its locale, and applications' names are UTF-8.
    builder = builder.config("spark.executorEnv.LC_ALL", "C.UTF-8")
    os.environ["LC_ALL"] = "C.UTF-8"
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master is None or re.match(r"local\b|spark://(127\.0\.0\.1|localhost):", master):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
    logging.getLogger("SQLQueryContextLogger").disabled = True  # it would print each error as JSON too
    return builder.master(master or "local[*]").getOrCreate()


class Spark:
    def __init__(self, master: str | None) -> None:
        """Joins the process's session if it has one, with views and settings of its own."""
        running = SparkSession.getActiveSession()
        with _translated_errors():
            self._own = None if running else _start(master)
            self._session = (running or self._own or _start(master)).newSession()
        for name, value in _SQL_SETTINGS.items():
            self._session.conf.set(name, value)
        self._tables: dict[str, DataFrame] = {}

    def _frame(self, query: str, parameters: Parameters) -> DataFrame:
        return self._session.sql(query, args=used_parameters(query, parameters) or None)

    def add_files(self, name: str, schema: pa.Schema, folder: Path, files: list[Path]) -> None:
        columns = from_arrow_schema(pa.schema([("application", pa.string()), ("month", pa.string()), *schema]))
        if not files:
            nulls = ", ".join(f"CAST(NULL AS {field.dataType.simpleString()}) AS {field.name}" for field in columns)
            return self.add_view(name, f"SELECT {nulls} WHERE false")
        with _translated_errors():
            reader = self._session.read.schema(columns).option("basePath", f"file:{folder}")
            paths = ["file:" + re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", str(file)) for file in files]
            reader.parquet(*paths).select(*columns.names).createOrReplaceTempView(name)

    def add_view(self, name: str, query: str) -> None:
        with _translated_errors():
            self._frame(query, {}).createOrReplaceTempView(name)

    def _keep(self, name: str, frame: DataFrame) -> None:
        # Unlike a cache, this also keeps the plans of later queries small.
        self._tables[name] = frame.localCheckpoint()
        self._tables[name].createOrReplaceTempView(name)

    def add_table(self, name: str, query: str, parameters: Parameters) -> None:
        with _translated_errors():
            self._keep(name, self._frame(query, parameters))

    def add_by_series(self, name: str, query: str, function: Callable[[pa.Table], pa.Table], schema: pa.Schema) -> None:
        def on_a_worker(series):  # type: ignore[no-untyped-def]  # Spark would inspect the annotations
            return function(series)

        with _translated_errors():
            self._keep(
                name, self._frame(query, {}).groupBy("series").applyInArrow(on_a_worker, from_arrow_schema(schema))
            )

    def run(self, query: str, parameters: Parameters) -> pa.RecordBatchReader:
        with _translated_errors():
            return self._frame(query, parameters).toArrow().to_reader()

    def close(self) -> None:
        self._tables.clear()
        if self._own:
            self._own.stop()
