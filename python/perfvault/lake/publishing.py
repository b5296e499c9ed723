"""Writes the trials that a lake lacks. Publishers need no lock: what two of them both write counts once."""

import itertools
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from perfvault import inbox
from perfvault.errors import StoreError
from perfvault.lake.batches import RUNS_IN_A_BATCH, BatchWriter, current_trials, now
from perfvault.lake.layout import Folder, LakeError, Partition, application_folder
from perfvault.lake.stores import is_in_inbox, list_trials, read_trials

_TRIALS_UNDER_ONE_LOCK = 250

# The plan lies in a temporary database, so that memory does not grow with the stores.
_PLAN = """
CREATE TABLE offered (
  application TEXT, key TEXT, month TEXT, fingerprint TEXT, store BLOB, id INTEGER, revision INTEGER,
  UNIQUE (application, key));
CREATE TABLE held (key TEXT PRIMARY KEY, month TEXT, fingerprint TEXT, revision INTEGER, withdrawn INTEGER);
CREATE TABLE in_inbox (file BLOB, key TEXT);
CREATE TABLE in_lake (key TEXT PRIMARY KEY);"""


@dataclass
class Published:
    """How many trials met each fate, and why any were left out."""

    new: int = 0
    replaced: int = 0
    held: int = 0
    changed: int = 0  # held, but with another name, other tags or other rules
    withdrawn: int = 0
    measurement_rows: int = 0
    problems: list[str] = field(default_factory=list)


def publish(
    stores: Iterable[str | os.PathLike[str]],
    lake: str | os.PathLike[str],
    *,
    replace: bool = False,
    drain: bool = False,
) -> Published:
    """Publishes stores, and the stores in inbox folders. With `replace`, changed trials are written again.

    With `drain`, an inbox's file is deleted once the lake has all its trials.
    """
    result = Published()
    with closing(sqlite3.connect("")) as plan:
        plan.executescript(_PLAN)
        for store in stores:
            _offer(plan, Path(store).expanduser(), result)
        applications = [name for (name,) in plan.execute("SELECT DISTINCT application FROM offered")]
        if result.problems and not applications:
            return result
        folder = Folder(lake, create=True)
        for application in applications:
            try:
                application_folder(application)
            except LakeError as error:
                result.problems.append(str(error))
                continue
            _drop_held(plan, folder, application, replace, result)
            _write_application(plan, folder, application, result)
        finished = "SELECT file FROM in_inbox GROUP BY file HAVING min(key IN (SELECT key FROM in_lake))"
        for (file,) in plan.execute(finished) if drain else ():
            Path(os.fsdecode(file)).unlink(missing_ok=True)
    return result


def _offer(plan: sqlite3.Connection, source: Path, result: Published) -> None:
    for store in [*inbox.waiting(source), *sorted(source.glob("*.db"))] if source.is_dir() else [source]:
        file = os.fsencode(store)
        try:
            if is_in_inbox(store) and not inbox.is_intact(store):
                raise StoreError(f"{store} is damaged, as its checksum shows; 'perfvault merge' sets it aside")
            for trial in list_trials(store):
                row = (trial.application, trial.key, trial.month, trial.fingerprint, file, trial.id)
                result.held += 1 - plan.execute("INSERT OR IGNORE INTO offered VALUES (?,?,?,?,?,?,1)", row).rowcount
                if is_in_inbox(store):
                    plan.execute("INSERT INTO in_inbox VALUES (?, ?)", (file, trial.key))
        except (StoreError, OSError) as error:
            plan.execute("INSERT INTO in_inbox VALUES (?, '')", [file])  # so that it is never drained
            _tell_failure(store, error, result)


def _tell_failure(store: Path, error: Exception, result: Published) -> None:
    # Another publisher, or a merge, may drain the same inbox.
    if store.exists() or not is_in_inbox(store):
        result.problems.append(str(error))


def _drop_held(plan: sqlite3.Connection, lake: Folder, application: str, replace: bool, result: Published) -> None:
    """Looks in all months, since a file that was copied gives its trial another date."""
    plan.execute("DELETE FROM held")
    for partition in lake.partitions(application):
        for batch in lake.batches(partition):
            rows = current_trials(lake, [batch], "fingerprint").values()
            plan.executemany(
                """INSERT INTO held VALUES (:trial_key, :month, :fingerprint, :revision, :withdrawn)
                ON CONFLICT DO UPDATE SET
                  month = :month, fingerprint = :fingerprint, revision = :revision, withdrawn = :withdrawn
                WHERE (:withdrawn, :revision) >= (withdrawn, revision)""",
                (row | {"month": partition.month} for row in rows),
            )
    held, changed, withdrawn = plan.execute(
        """SELECT count(*), total(NOT withdrawn AND h.fingerprint <> o.fingerprint), total(withdrawn)
        FROM offered o JOIN held h USING (key) WHERE application = ?""",
        [application],
    ).fetchone()
    if replace:
        replaced = plan.execute(
            """UPDATE offered SET revision = h.revision + 1 FROM held h WHERE application = ? AND h.key = offered.key
            AND NOT withdrawn AND h.fingerprint <> offered.fingerprint AND h.month = offered.month""",
            [application],
        ).rowcount
        held, changed = held - replaced, changed - replaced
    plan.execute(
        "INSERT INTO in_lake SELECT key FROM offered JOIN held USING (key) WHERE application = ? AND offered.revision = 1",
        [application],
    )
    plan.execute(
        "DELETE FROM offered WHERE application = ? AND revision = 1 AND key IN (SELECT key FROM held)", [application]
    )
    result.held += held - int(withdrawn)
    result.changed += int(changed)
    result.withdrawn += int(withdrawn)


def _write_application(plan: sqlite3.Connection, lake: Folder, application: str, result: Published) -> None:
    cursor = plan.execute("SELECT * FROM offered WHERE application = ? ORDER BY month, store, id", [application])
    cursor.row_factory = sqlite3.Row
    for month, offered in itertools.groupby(cursor, lambda trial: trial["month"]):
        while trials := list(itertools.islice(offered, RUNS_IN_A_BATCH)):  # noqa: B031
            written = _write_batch(lake, Partition(application, month), trials, result)
            plan.executemany("INSERT INTO in_lake VALUES (?)", ([trial["key"]] for trial in written))
            result.new += sum(trial["revision"] == 1 for trial in written)
            result.replaced += sum(trial["revision"] > 1 for trial in written)


def _write_batch(lake: Folder, partition: Partition, trials: list[sqlite3.Row], result: Published) -> list[sqlite3.Row]:
    by_key = {trial["key"]: trial for trial in trials}
    written: list[sqlite3.Row] = []
    with BatchWriter(lake, partition) as writer:
        for store, keys in _readings(trials):
            # If a store fails half way, some of its trials lack rows, and so none may count.
            trial_rows = []
            try:
                for table, rows in read_trials(store, keys):
                    if table == "problem":
                        result.problems += [f"{store}: {message}" for message in rows["message"].to_pylist()]
                    elif table == "trial":
                        trial_rows.append(rows)
                    else:
                        writer.add(table, rows)
                        result.measurement_rows += len(rows) if table == "measurement" else 0
            except StoreError as error:
                _tell_failure(store, error, result)
                continue
            for rows in trial_rows:
                own = [by_key[key] for key in rows["trial_key"].to_pylist()]
                writer.add("trial", _with_standing(rows, own))
                written += own
        if written:
            writer.commit()
    return written


def _readings(trials: list[sqlite3.Row]) -> Iterator[tuple[Path, dict[int, str]]]:
    """Each is one statement, and writers to the store get their turn between two."""
    for store, own in itertools.groupby(trials, lambda trial: trial["store"]):
        while some := list(itertools.islice(own, _TRIALS_UNDER_ONE_LOCK)):  # noqa: B031
            yield Path(os.fsdecode(store)), {trial["id"]: trial["key"] for trial in some}


def _with_standing(rows: pa.RecordBatch, trials: list[sqlite3.Row]) -> pa.RecordBatch:
    standing = {
        "withdrawn": [False] * len(trials),
        "revision": [trial["revision"] for trial in trials],
        "fingerprint": [trial["fingerprint"] for trial in trials],
        "published_at": [now()] * len(trials),
    }
    for name, values in standing.items():
        rows = rows.append_column(name, pa.array(values))
    return rows
