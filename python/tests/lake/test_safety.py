"""Kills, and writers and readers side by side."""

import errno
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import perfvault.lake
from perfvault.lake import compact, publish, withdraw

ROWS_OF_EACH_TRIAL = """
SELECT experiment, (SELECT count(*) FROM measurement m WHERE m.trial_key = t.trial_key),
  (SELECT count(*) FROM activity a WHERE a.trial_key = t.trial_key)
FROM trial t ORDER BY 1"""


def whole(*experiments):
    return [(experiment, 4, 2) for experiment in experiments]


def states_that_a_kill_leaves(lake, work):
    """Copies of the lake from just before each step that changes its names."""
    copies = []

    def after_a_copy(step):
        def run(*arguments, **options):
            copies.append(shutil.copytree(lake, lake.with_name(f"killed{len(copies)}")))
            return step(*arguments, **options)

        return run

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace", "unlink"):
            patch.setattr(Path, name, after_a_copy(getattr(Path, name)))
        work()
    assert len(copies) > 8
    return copies


def assert_tidied(lake):
    """A day later, one batch is left and nothing else."""
    for path in (lake / "_tmp").rglob("*"):
        os.utime(path, (0, 0))
    compact(lake, grace_hours=0)
    assert len([path for path in lake.rglob("*") if path.is_file()]) == 9


def test_a_publisher_may_be_killed_at_any_step(stores, lake, sql):
    for killed in states_that_a_kill_leaves(lake, lambda: publish(stores[:2], lake)):
        if (killed / "lake.json").exists():
            assert sql(killed, ROWS_OF_EACH_TRIAL) in ([], whole(*"ab"))
        publish(stores[:2], killed)
        assert_tidied(killed)
        assert sql(killed, ROWS_OF_EACH_TRIAL) == whole(*"ab")


def test_compacting_may_be_killed_at_any_step(stores, lake, sql):
    publish(stores[:2], lake)
    withdraw(lake, ["app/b/r0"])
    for killed in states_that_a_kill_leaves(lake, lambda: compact(lake, grace_hours=0)):
        assert sql(killed, ROWS_OF_EACH_TRIAL) == whole("a")
        assert_tidied(killed)
        assert sql(killed, "SELECT count(*), count(name) FROM stored_trial") == [(2, 1)]


def test_a_reader_outlives_compacting(stores, lake):
    for store in stores[:3]:
        publish([store], lake)
    with perfvault.lake.open(lake) as opened:
        before = opened.snapshot()
        before.table("SELECT * FROM trial")
        assert compact(lake).waiting == 3
        assert len(before.table("SELECT * FROM measurement")) == 12
        after = opened.snapshot()
        after.table("SELECT * FROM trial")
        assert compact(lake, grace_hours=0).deleted == 3
        assert len(after.table("SELECT * FROM measurement")) == 12


WRITER = """
import random, sys
from perfvault.lake import compact, publish
lake, *stores = sys.argv[1:]
print(flush=True)
for store in stores:
    assert not publish([store], lake).problems
    compact(lake)
"""


def test_many_writers_with_kills_beside_a_reader(stores, lake, sql):
    chance = random.Random(1)
    publish(stores[:2], lake)
    withdraw(lake, ["app/a/r0"])
    seen = set()
    for victims in (2, 2, 0):
        commands = [[sys.executable, "-c", WRITER, lake, *chance.sample(stores, len(stores))] for _ in range(4)]
        writers = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
        for writer in writers[:victims]:
            writer.stdout.readline()
            time.sleep(chance.uniform(0, 0.1))
            writer.kill()
        while any(writer.poll() is None for writer in writers):
            rows = sql(lake, ROWS_OF_EACH_TRIAL)
            assert seen <= set(rows) and rows == whole(*sorted({row[0] for row in rows} - {"a"}))
            seen = set(rows)
        for writer in writers:
            writer.stdout.close()
        assert {writer.returncode for writer in writers[victims:]} == {0}
    assert_tidied(lake)
    assert sql(lake, ROWS_OF_EACH_TRIAL) == whole(*"bcdef")


def test_a_batch_of_many_row_groups_is_written_whole_or_not_at_all(stores, lake, sql, monkeypatch):
    monkeypatch.setattr("perfvault.lake.batches._ROW_GROUP_BYTES", 1)

    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(pq.ParquetWriter, "write_table", fail)
        publish(stores[:1], lake)
    assert [path.name for path in lake.rglob("*") if path.is_file()] == ["lake.json"]

    publish(stores, lake)
    assert [pq.read_metadata(file).num_row_groups for file in lake.glob("measurement/*/*/*")] == [len(stores)]
    assert sql(lake, ROWS_OF_EACH_TRIAL) == whole(*"abcdef")
