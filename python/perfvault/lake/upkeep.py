"""Withdraws trials, and merges small batches. Neither changes a file: each writes a batch that takes precedence."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from perfvault.errors import UsageError
from perfvault.lake.batches import (
    RUNS_IN_A_BATCH,
    BatchWriter,
    current_trials,
    delete_batch,
    discard_abandoned_drafts,
    now,
    read_rows,
)
from perfvault.lake.layout import Batch, Folder, LakeError, Partition
from perfvault.lake.tables import TABLES

DEFAULT_GRACE_HOURS = 24.0


def withdraw(lake: str | os.PathLike[str], trials: Iterable[str]) -> list[str]:
    """Each trial is `application/experiment/name` or a `trial_key`. Returns the names of those that it withdrew.

    Nothing is withdrawn unless each stands for exactly one trial.
    """
    folder = Folder(lake)
    by_partition: dict[Partition, dict[str, str]] = defaultdict(dict)
    for wanted in trials:
        found = list(_find(folder, wanted))
        keys = sorted({key for _, key, _ in found})
        if not keys:
            raise LakeError(f"the lake has no trial '{wanted}'; give application/experiment/name, or a trial_key")
        if len(keys) > 1:
            raise UsageError(f"{len(keys)} trials are called '{wanted}'; give their keys, such as {' '.join(keys[:5])}")
        for partition, key, name in found:
            if name is not None:
                by_partition[partition][key] = name
    for partition, names in by_partition.items():
        rows = [{"trial_key": key, "withdrawn": True, "revision": 1, "published_at": now()} for key in names]
        with BatchWriter(folder, partition) as writer:
            writer.add("trial", pa.RecordBatch.from_pylist(rows))
            writer.commit()
    return [name for names in by_partition.values() for name in names.values()]


def _find(lake: Folder, wanted: str) -> Iterator[tuple[Partition, str, str | None]]:
    """With its key and its name. A trial that is withdrawn already has no name."""
    for application in lake.applications():
        if "/" in wanted and not wanted.startswith(application + "/"):
            continue
        for partition in lake.partitions(application):
            for key, row in current_trials(lake, lake.batches(partition), "experiment", "name").items():
                name = None if row["withdrawn"] else f"{application}/{row['experiment']}/{row['name']}"
                if wanted in (key, name):
                    yield partition, key, name


@dataclass
class Compacted:
    """Counts of batches."""

    merged: int = 0
    written: int = 0
    deleted: int = 0
    waiting: int = 0  # replaced, and kept for readers until their grace is over
    abandoned: int = 0


def compact(lake: str | os.PathLike[str], *, grace_hours: float = DEFAULT_GRACE_HOURS) -> Compacted:
    """Merges small batches, and rewrites those with rows that no longer count.

    A replaced batch is deleted by the first call that comes `grace_hours` or more after its replacement.
    """
    if not grace_hours >= 0:
        raise UsageError("the grace must be 0 or more hours")
    folder = Folder(lake)
    result = Compacted(abandoned=discard_abandoned_drafts(folder))
    for partition in folder.all_partitions():
        _compact_partition(folder, partition, result)
        _delete_replaced(folder, partition, grace_hours * 3600, result)
    return result


def _compact_partition(lake: Folder, partition: Partition, result: Compacted) -> None:
    batches = lake.batches(partition)
    current = current_trials(lake, batches)
    kept: dict[Batch, list[str]] = {batch: [] for batch in batches}
    for key, row in current.items():
        kept[Batch(partition, row["batch"])].append(key)
    stale = {batch for batch in batches if len(current_trials(lake, [batch])) > len(kept[batch])}

    groups: list[list[Batch]] = [[]]
    for batch in batches:
        if batch not in stale and len(kept[batch]) >= RUNS_IN_A_BATCH // 2:
            continue
        if sum(len(kept[other]) for other in groups[-1]) >= RUNS_IN_A_BATCH:
            groups.append([])
        groups[-1].append(batch)
    for group in groups:
        if len(group) > 1 or stale.intersection(group):
            _merge(lake, partition, {batch: kept[batch] for batch in group})
            result.merged += len(group)
            result.written += 1


def _merge(lake: Folder, partition: Partition, kept: dict[Batch, list[str]]) -> None:
    with BatchWriter(lake, partition, replaces=kept) as writer:
        for batch, keys in kept.items():
            wanted = pa.array(keys, pa.string())
            for table in TABLES if keys else ():
                for rows in read_rows(lake, table, batch):
                    is_kept = pc.is_in(rows["trial_key"], wanted)
                    writer.add(table, rows if pc.all(is_kept).as_py() else _without_traces(rows.filter(is_kept)))
        writer.commit()


def _without_traces(rows: pa.RecordBatch) -> pa.RecordBatch:
    """A dictionary would still hold the texts of the rows that are gone, and would be written whole."""
    columns = [_used_texts(column) if pa.types.is_dictionary(column.type) else column for column in rows.columns]
    return pa.RecordBatch.from_arrays(columns, rows.schema.names)


def _used_texts(column: pa.DictionaryArray) -> pa.DictionaryArray:
    used = column.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(used.indices, column.dictionary.take(used.dictionary))


def _delete_replaced(lake: Folder, partition: Partition, grace_seconds: float, result: Compacted) -> None:
    for batch, replaced in lake.replacements(partition).items():
        with suppress(FileNotFoundError):  # it is not committed yet
            # A rename sets this time, so it is that of the commit.
            if grace_seconds > 0 and time.time() - lake.file("trial", batch).stat().st_ctime < grace_seconds:
                result.waiting += len(replaced)
                continue
            lake.file("trial", batch).stat()
            for old in replaced:
                delete_batch(lake, old)
            lake.replacement_list(batch).unlink()
            result.deleted += len(replaced)
