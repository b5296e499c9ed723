"""A lake as it is at one moment, as tables of an engine."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files

import pyarrow as pa

from perfvault.lake.engine import Engine, Parameters
from perfvault.lake.layout import Batch, Folder, LakeError, Partition
from perfvault.lake.tables import TABLES, view_of


@dataclass(frozen=True)
class Selection:
    """Which trials are seen. The files of other applications and months are not even listed."""

    applications: Sequence[str] = ()
    since: str = "0001-01-01T00:00:00Z"
    until: str = "9999-12-31T23:59:59Z"

    def within(self, since: str, until: str) -> "Selection":
        return replace(self, since=max(self.since, since), until=min(self.until, until))

    def partitions(self, lake: Folder) -> list[Partition]:
        known = lake.applications()
        if missing := sorted(set(self.applications) - set(known)):
            some = ", ".join(known[:10]) + (", ..." if len(known) > 10 else "")
            raise LakeError(f"the lake has no application '{missing[0]}'; it has {some or 'none'}")
        return [
            partition
            for application in sorted(set(self.applications)) or known
            for partition in lake.partitions(application)
            if self.since[:7] <= partition.month <= self.until[:7]
        ]


def sql_text(name: str) -> str:
    return (files("perfvault.lake") / "sql" / f"{name}.sql").read_text()


class Snapshot:
    """All tables come from one listing of the batches, so none has rows that another lacks."""

    def __init__(self, lake: Folder, engine: Engine, selection: Selection) -> None:
        self._lake = lake
        self._selection = selection
        self._added: set[str] = set()
        self.engine = engine

    @cached_property
    def _batches(self) -> list[Batch]:
        return [
            batch for partition in self._selection.partitions(self._lake) for batch in self._lake.batches(partition)
        ]

    def within(self, since: str, until: str) -> "Snapshot":
        """It takes this one's place in the engine."""
        return Snapshot(self._lake, self.engine, self._selection.within(since, until))

    def prepared(self, query: str) -> str:
        """Adds the tables that the query names, and gives it back."""
        for table in TABLES:
            if table not in self._added and (table == "trial" or re.search(rf"(?i)(\b|stored_){table}\b", query)):
                paths = [self._lake.file(table, batch) for batch in self._batches]
                self.engine.add_files(f"stored_{table}", TABLES[table], self._lake.root / table, paths)
                self.engine.add_view(table, view_of(table) + (self._dates() if table == "trial" else ""))
                self._added.add(table)
        return query

    def _dates(self) -> str:
        return f" AND started_at BETWEEN '{self._selection.since}' AND '{self._selection.until}'"

    def add_table(self, name: str, query: str, parameters: Parameters | None = None) -> None:
        self.engine.add_table(name, self.prepared(query), parameters or {})

    def stream(self, query: str, parameters: Parameters | None = None) -> pa.RecordBatchReader:
        return self.engine.run(self.prepared(query), parameters or {})

    def table(self, query: str, parameters: Parameters | None = None) -> pa.Table:
        return self.stream(query, parameters).read_all()
