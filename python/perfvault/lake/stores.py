"""Reads what the lake keeps of a store's trials, through the extension."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from perfvault.errors import NotInstalled, StoreError
from perfvault.extension import connect

# `copy` tells apart trials of equal content in one experiment, as `import --force` makes them.
_TRIALS = """
SELECT id, application, substr(started_at, 1, 7), experiment, content_hash,
  (SELECT count(*) FROM main.trial o WHERE o.application = t.application AND o.experiment = t.experiment
   AND o.content_hash = t.content_hash AND o.id < t.id) AS copy,
  json_array(name, importer_version, rules_version,
    (SELECT json_group_array(json_array(key, value)) FROM (SELECT * FROM tag WHERE trial_id = t.id ORDER BY key)),
    (SELECT json_group_array(json_array(activity, pattern))
     FROM (SELECT * FROM activity_rule WHERE application = t.application ORDER BY id)))
FROM trial t"""


class ListedTrial(NamedTuple):
    id: int
    application: str
    month: str
    key: str
    fingerprint: str  # of what can change in a stored trial


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def is_in_inbox(store: Path) -> bool:
    return store.suffix == ".trials"


@contextmanager
def _reading(store: Path) -> Iterator[sqlite3.Connection]:
    with closing(connect(store, immutable=is_in_inbox(store))) as connection:
        try:
            yield connection
        except sqlite3.Error as error:
            if "no such table: stored_lake_columns" in str(error):
                raise NotInstalled("the SQLite extension is older than this package; install both together") from None
            raise StoreError(f"{store}: {error}") from None


def list_trials(store: Path) -> Iterator[ListedTrial]:
    with _reading(store) as connection:
        connection.execute("SELECT * FROM stored_lake_columns('')").fetchall()  # refuses a newer format
        if not connection.execute("SELECT 1 FROM main.trial LIMIT 1").fetchall():
            return
        for trial_id, application, month, experiment, content_hash, copy, labels in connection.execute(_TRIALS):
            identity = json.dumps([application, experiment, content_hash, copy])
            yield ListedTrial(trial_id, application, month, _digest(identity), _digest(labels)[:16])


def _column(kind: str, *blobs: bytes) -> pa.Array:
    valid, numbers, offsets, texts = map(pa.py_buffer, blobs)
    rows = numbers.size // 8
    if kind == "null":
        return pa.nulls(rows)
    values = pa.Array.from_buffers(pa.float64() if kind == "real" else pa.int64(), rows, [valid, numbers])
    if kind != "text":
        return values
    distinct = pa.Array.from_buffers(pa.string(), offsets.size // 4 - 1, [None, offsets, texts])
    return pa.DictionaryArray.from_arrays(values.cast(pa.int32()), distinct)


def read_trials(store: Path, keys: Mapping[int, str]) -> Iterable[tuple[str, pa.RecordBatch]]:
    """Chunks of the lake's tables for the trials with these ids, and of a table `problem` for damaged ones."""
    wanted = " ".join(f"{trial_id}={key}" for trial_id, key in keys.items())
    with _reading(store) as connection:
        columns = {}
        for table, columns_left, name, *column in connection.execute("SELECT * FROM stored_lake_columns(?)", [wanted]):
            columns[name] = _column(*column)
            if columns_left == 0:
                yield table, pa.record_batch(columns)
                columns = {}
