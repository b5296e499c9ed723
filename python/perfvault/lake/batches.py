"""Writes a batch so that readers see all of it or none, reads one, and deletes one."""

import json
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from perfvault.lake.layout import Batch, Folder, LakeError, Partition, sync
from perfvault.lake.tables import TABLES, current_rows

RUNS_IN_A_BATCH = 1000
_ROW_GROUP_BYTES = 16 << 20
_MOST_WAITING_PARTS = 256
_ABANDONED_AFTER_SECONDS = 24 * 3600
_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class _TableWriter:
    """One file of a batch. Texts stay dictionary-coded all the way, and readers see plain strings."""

    def __init__(self, path: Path, table: str, batch: str) -> None:
        self._batch = pa.array([batch])
        self._schema = pa.schema(
            [field.with_type(_CODED_TEXT) if field.type == pa.string() else field for field in TABLES[table]]
        )
        # BYTE_STREAM_SPLIT would pack doubles a little better, but Spark 4.1 cannot read it.
        encodings = {pa.float64(): "PLAIN", pa.int64(): "DELTA_BINARY_PACKED"}
        self._file = pq.ParquetWriter(
            path,
            self._schema,
            compression="zstd",
            compression_level=3,
            use_dictionary=[field.name for field in TABLES[table] if field.type == pa.string()],
            column_encoding={field.name: encodings[field.type] for field in TABLES[table] if field.type in encodings},
            write_statistics=["trial_key", "started_at", "metric", "key"],
            write_page_checksum=True,
            max_rows_per_page=1 << 17,
            store_schema=False,
        )
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_bytes = 0
        # One row group is compressed while the next is read.
        self._helper = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def add(self, rows: pa.RecordBatch) -> None:
        """Columns that `rows` lacks are NULL."""
        given = dict(zip(rows.schema.names, rows.columns, strict=True))
        given["batch"] = pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), len(rows)), self._batch)
        columns = [
            given[field.name].cast(field.type) if field.name in given else pa.nulls(len(rows), field.type)
            for field in self._schema
        ]
        self._waiting.append(pa.RecordBatch.from_arrays(columns, schema=self._schema))
        self._waiting_bytes += self._waiting[-1].get_total_buffer_size()
        if self._waiting_bytes >= _ROW_GROUP_BYTES:
            self._await_writing()
            self._writing = self._helper.submit(self._write, self._waiting)
            self._waiting, self._waiting_bytes = [], 0
        elif len(self._waiting) >= _MOST_WAITING_PARTS:
            self._waiting = self._joined(self._waiting).to_batches()

    def _joined(self, parts: list[pa.RecordBatch]) -> pa.Table:
        return pa.Table.from_batches(parts, self._schema).unify_dictionaries().combine_chunks()

    def _write(self, parts: list[pa.RecordBatch]) -> None:
        if any(map(len, parts)):
            self._file.write_table(self._joined(parts))

    def _await_writing(self) -> None:
        if self._writing:
            self._writing.result()

    def finish(self) -> None:
        self._await_writing()
        self._write(self._waiting)
        self.close()

    def close(self) -> None:
        self._helper.shutdown()
        self._file.close()


class BatchWriter:
    """A context in which rows are added. Nothing shows unless `commit` is called in it."""

    def __init__(self, lake: Folder, partition: Partition, replaces: Collection[Batch] = ()) -> None:
        self._lake = lake
        self._replaces = replaces
        self.batch = Batch.new(partition, replaces)
        self._draft = lake.unfinished / self.batch.name
        self._writers: dict[str, _TableWriter] = {}

    def __enter__(self) -> "BatchWriter":
        self._draft.mkdir(parents=True)
        partition = self.batch.partition
        (self._draft / "partition.json").write_text(json.dumps([partition.application, partition.month]))
        for table in TABLES:
            self._writers[table] = _TableWriter(self._draft / f"{table}.parquet", table, self.batch.name)
        return self

    def add(self, table: str, rows: pa.RecordBatch) -> None:
        self._writers[table].add(rows)

    def commit(self) -> None:
        """The file of `trial` moves last: no other table's rows count without it."""
        moves = {}
        for table, writer in self._writers.items():
            writer.finish()
            moves[self._draft / f"{table}.parquet"] = self._lake.file(table, self.batch)
        if self._replaces:
            (self._draft / "replaces.json").write_text(json.dumps([old.name for old in self._replaces]))
            moves[self._draft / "replaces.json"] = self._lake.replacement_list(self.batch)
        for draft in moves:
            sync(draft)
        for draft in sorted(moves, key=lambda file: file.stem == "trial"):
            moves[draft].parent.mkdir(parents=True, exist_ok=True)
            draft.rename(moves[draft])
            sync(moves[draft].parent)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        for writer in self._writers.values():
            with suppress(OSError):  # on a full disk, the first error is the one to tell
                writer.close()
        _discard_draft(self._lake, self._draft)


def _discard_draft(lake: Folder, draft: Path) -> None:
    # Once the draft has another name, its writer can no longer commit it.
    discarded = draft.with_suffix(".discarded")
    with suppress(FileNotFoundError):
        draft.rename(discarded)
    if (discarded / "trial.parquet").exists():
        with suppress(FileNotFoundError, ValueError):  # then it was killed before it moved any file
            delete_batch(lake, Batch(Partition(*json.loads((discarded / "partition.json").read_bytes())), draft.stem))
    shutil.rmtree(discarded, ignore_errors=True)


def discard_abandoned_drafts(lake: Folder) -> int:
    """Those of killed writers, which nothing has touched for a day. Returns how many there were."""
    count = 0
    for draft in list(lake.unfinished.glob("*")):
        with suppress(FileNotFoundError):
            touched = max(path.stat().st_mtime for path in [draft, *draft.glob("*")])
            if time.time() - touched < _ABANDONED_AFTER_SECONDS:
                continue
            if draft.is_dir():
                _discard_draft(lake, draft)
            else:
                draft.unlink()
            count += 1
    return count


def delete_batch(lake: Folder, batch: Batch) -> None:
    for table in sorted(TABLES, key=lambda table: table != "trial"):
        lake.file(table, batch).unlink(missing_ok=True)
    lake.replacement_list(batch).unlink(missing_ok=True)


@contextmanager
def _opened(lake: Folder, table: str, batch: Batch) -> Iterator[pq.ParquetFile]:
    path = lake.file(table, batch)
    texts = [field.name for field in TABLES[table] if field.type == pa.string()]
    with open(path, "rb") as file:
        try:
            yield pq.ParquetFile(file, read_dictionary=texts, page_checksum_verification=True)
        except (pa.ArrowInvalid, OSError) as error:
            raise LakeError(f"{path} is damaged ({str(error).strip()}); restore it from a backup") from None


def read_rows(lake: Folder, table: str, batch: Batch) -> Iterator[pa.RecordBatch]:
    with _opened(lake, table, batch) as file:
        for group in range(file.num_row_groups):
            yield from file.read_row_group(group).to_batches()


def current_trials(lake: Folder, batches: Iterable[Batch], *columns: str) -> dict[str, dict[str, Any]]:
    """By `trial_key`: the row that counts among these batches of one partition, be it a withdrawal."""
    rows: list[dict[str, Any]] = []
    for batch in batches:
        with _opened(lake, "trial", batch) as file:
            rows += file.read(["batch", "trial_key", "withdrawn", "revision", *columns]).to_pylist()
    return current_rows(rows)
