import contextlib
import datetime
import os
import shutil
import signal
import sqlite3
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perfvault
from perfvault import inbox
from perfvault.extension import connect

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n, trial"


def test_values_come_back_as_they_were_bound(store):
    values = [2**63 - 1, 0.1 + 0.2, 5e-324, 'it\'s -- "é"\n\x00😀', "007", None]
    result = store.sql("select " + ", ".join("?" * len(values)), values)
    assert [result[key][0] for key in result] == values


def test_takes_pandas_values_by_name(store):
    query = "select id from trial where id = :id and started_at = :at and started_at >= :day and :gone is null"
    at, day = store.list(1).started_at[0], datetime.date(2026, 3, 31)
    assert store.sql(query, {"id": np.int64(1), "at": at, "day": day, "gone": pd.NA}).id.tolist() == [1]


def test_columns_are_typed_with_and_without_rows(store):
    query = "select id, ranks, name, runtime_s, started_at from trial where id = ?"
    for trial in (1, -1):
        types = store.sql(query, [trial]).dtypes.map(str).tolist()
        assert types == ["Int64", "Int64", "string", "float64", "datetime64[us, UTC]"]
    assert store.sql(query, [1]).started_at[0] == pd.Timestamp("2026-03-31T14:05:06Z")

    mixed = store.sql("select 1 a, 1 b, 1 c, 'soon' started_at union all select null, 0.5, 'x', null")
    assert mixed.dtypes.map(str).tolist() == ["Int64", "float64", "object", "string"]
    assert store.sql("select 1 a, 2 a").columns.tolist() == ["a", "a:1"]


def test_many_rows(store):
    rows = store.sql("with recursive n(i) as (select 1 union all select i + 1 from n limit 10000) select i from n")
    assert rows.i.tolist() == list(range(1, 10001))


@pytest.mark.parametrize(
    ("query", "parameters", "words"),
    [
        ("delete from trial", (), "only reads"),
        ("select * from trail", (), "did you mean"),
        ("select ?, ?", [1], "has 2 parameters, and was given 1"),
        ("select :a", {"b": 1}, ":a was given no value"),
        ("select ?", {"a": 1}, "takes a list"),
        ("-- nothing", (), "empty"),
    ],
)
def test_refuses(store, query, parameters, words):
    with pytest.raises(perfvault.Error, match=words):
        store.sql(query, parameters)


def test_open_names_what_is_wrong_and_makes_no_file(tmp_path):
    with pytest.raises(perfvault.StoreError, match=r"there is no store at .*perfvault\.open\(\) names another"):
        perfvault.open(tmp_path / "missing.db")
    assert not list(tmp_path.iterdir())
    with pytest.raises(perfvault.StoreError, match="not a perfvault store"):
        perfvault.open(__file__)


def test_holds_no_lock_and_sees_what_is_new(cli, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path(shutil.copy(store.path, "-a copy?.db"))
    copy = perfvault.open(path, wait=0)
    assert copy.sql("select name from trial where id = 1").name[0] == "run"
    assert path.read_bytes() == store.path.read_bytes()

    cli("tag", "@1", "queue=long", f"--db={path}", "--wait", 0)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("begin exclusive")
        with pytest.raises(perfvault.StoreError, match="locked by another process; try again, or raise wait="):
            copy.list()
    monkeypatch.chdir("/")
    assert copy.list(tag={"queue": "long"}).trial_id.tolist() == [1]


def test_an_interrupt_ends_the_query_and_the_program(cli, store):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a test runner may ignore it
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        store.sql(ENDLESS)
    signal.signal(signal.SIGINT, previous)
    with contextlib.closing(sqlite3.connect(store.path, timeout=0)) as writer:
        writer.execute("begin exclusive")


def test_the_extension_reads_only(store):
    with contextlib.closing(connect(store.path)) as connection:
        assert connection.execute("select sum(exclusive) from measurement where trial_id = 1").fetchall() == [(16,)]
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            connection.execute("delete from tag")


def test_only_connect_needs_extensions(store, monkeypatch):
    monkeypatch.setattr(sqlite3, "Connection", object)
    with pytest.raises(perfvault.NotInstalled, match="built without extensions"):
        connect(store.path)
    assert store.sql("select median(exclusive) m from measurement where trial_id = 1").m[0] == 6


def test_reads_the_files_of_an_inbox(cli, tmp_path):
    for seconds in (3, 1, 2):
        (tmp_path / "run.csv").write_text(f"rank,region,time\n0,solve,{seconds}\n")
        cli("import", tmp_path / "run.csv", "--inbox", tmp_path)
    files = inbox.waiting(tmp_path)
    for file, seconds in zip(files, (3, 1, 2), strict=True):
        assert inbox.is_intact(file)
        with contextlib.closing(connect(file, immutable=True)) as connection:
            assert connection.execute("select exclusive from measurement").fetchall() == [(seconds,)]
    os.truncate(files[0], 4096)
    assert not inbox.is_intact(files[0])
