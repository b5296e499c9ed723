"""An open lake."""

import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import pyarrow as pa

from perfvault.errors import Note, NotInstalled, UsageError
from perfvault.lake import questions
from perfvault.lake.engine import Engine
from perfvault.lake.layout import Folder
from perfvault.lake.native import date_span
from perfvault.lake.snapshot import Selection, Snapshot

if TYPE_CHECKING:
    from pandas import DataFrame


def _start_engine(name: str, master: str | None) -> Engine:
    try:
        if name == "spark":
            from perfvault.lake.spark_engine import Spark

            return Spark(master)
        from perfvault.lake.duckdb_engine import DuckDB

        return DuckDB()
    except ModuleNotFoundError as error:
        raise NotInstalled(f"the engine {name} needs the Python package {error.name}; install it") from None


def data_frame(rows: pa.Table) -> "DataFrame":
    import pandas as pd

    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return cast("DataFrame", rows.to_pandas(types_mapper=nullable.get))


class Lake:
    """Each call sees the lake as it is then, and gives a DataFrame. What an answer leaves out comes as a warning."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        engine: str | None = None,
        master: str | None = None,
        app: str | Sequence[str] = (),
        since: str | None = None,
        until: str | None = None,
    ) -> None:
        """`engine` is duckdb or spark, and `master` names a Spark cluster. The others choose the trials."""
        engine = engine or ("spark" if master else "duckdb")
        if engine not in ("duckdb", "spark") or (master and engine != "spark"):
            raise UsageError("the engine must be duckdb or spark, and only spark has a master")
        self._folder = Folder(path)
        self._selection = Selection(
            [app] if isinstance(app, str) else app,
            date_span(since)[0] if since else Selection.since,
            date_span(until)[1] if until else Selection.until,
        )
        self._engine = _start_engine(engine, master)

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> "Lake":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def snapshot(self) -> Snapshot:
        """For the package's own use."""
        return Snapshot(self._folder, self._engine, self._selection)

    def _frame(self, answer: questions.Answer) -> "DataFrame":
        for note in answer.notes:
            warnings.warn(note, Note, stacklevel=3)
        return data_frame(answer.rows)

    def sql(self, query: str, **parameters: str | int | float | bool) -> "DataFrame":
        """One statement in the engine's SQL, in which `:name` stands for a parameter."""
        return data_frame(self.snapshot().table(query, parameters))

    def imbalance(
        self, *, experiment: str | None = None, category: str = "Kernel Computation", group_by: Sequence[str] = ()
    ) -> "DataFrame":
        """How evenly each trial's processors are loaded."""
        return self._frame(questions.imbalance(self.snapshot(), experiment, category, group_by))

    def scaling(
        self,
        *,
        experiment: str | None = None,
        weak: bool = False,
        baseline: int | None = None,
        processors_from: str | None = None,
        group_by: Sequence[str] = (),
    ) -> "DataFrame":
        """Speedup and efficiency over each experiment's processor counts."""
        return self._frame(questions.scaling(self.snapshot(), experiment, weak, baseline, processors_from, group_by))

    def lost(self, *, experiment: str | None = None) -> "DataFrame":
        """The core hours that each application did not spend working, by cause."""
        return self._frame(questions.lost(self.snapshot(), experiment))

    def hottest(self, *, experiment: str | None = None, by: str = "function", limit: int = 20) -> "DataFrame":
        """The functions or libraries that took most core hours."""
        return self._frame(questions.hottest(self.snapshot(), experiment, by, limit))

    def hosts(
        self, *, experiment: str | None = None, group_by: Sequence[str] = (), min_change: float = 5
    ) -> "DataFrame":
        """Which hosts are slower than others at the same work, by `min_change` percent or more."""
        return self._frame(questions.hosts(self.snapshot(), experiment, group_by, min_change))

    def changes(
        self, *, experiment: str | None = None, group_by: Sequence[str] = (), min_change: float = 2
    ) -> "DataFrame":
        """When each series of runs got slower or faster, by `min_change` percent or more."""
        return self._frame(questions.changes(self.snapshot(), experiment, group_by, min_change))

    def maintenance(
        self,
        date: str,
        *,
        days: int = 30,
        experiment: str | None = None,
        group_by: Sequence[str] = (),
        min_change: float = 2,
    ) -> "DataFrame":
        """Which series of like runs changed at a date, judged by the `days` on each side."""
        return self._frame(questions.maintenance(self.snapshot(), date, days, experiment, group_by, min_change))
