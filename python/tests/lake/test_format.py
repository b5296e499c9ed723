"""What the page on the lake's format promises to other engines."""

import re
import shutil
from pathlib import Path

import duckdb
import pytest

from perfvault.lake import compact, publish, withdraw
from perfvault.lake.tables import TABLES

FORMAT_PAGE = Path(__file__).parents[3] / "docs/internals/lake-format.md"


@pytest.fixture
def untidy_lake(stores, cli, tmp_path, lake):
    """Holds a withdrawal, a replaced trial, two publishers' copies of another, and batches in their grace."""
    publish(stores[:3], lake)
    publish(stores[2:4], tmp_path / "rival")
    shutil.copytree(tmp_path / "rival", lake, dirs_exist_ok=True)
    compact(lake)
    cli("rename", "--db", stores[1], "@1", "--name", "renamed")
    publish(stores[:2], lake, replace=True)
    withdraw(lake, ["app/a/r0"])
    return lake


def documented(language):
    return re.findall(f"```{language}\n(.*?)```", FORMAT_PAGE.read_text(), re.DOTALL)[0]


def test_the_documented_sql_reads_a_lake_with_no_code_of_ours(untidy_lake, sql, monkeypatch):
    monkeypatch.chdir(untidy_lake.parent)
    with duckdb.connect() as plain:
        plain.execute(documented("sql"))
        assert plain.sql("SELECT name FROM trial ORDER BY experiment").fetchall() == [("renamed",), ("r0",), ("r0",)]
        query = "SELECT exclusive, inclusive FROM measurement ORDER BY ALL"
        assert plain.sql(query).fetchall() == sql(untidy_lake, query)
        assert len(sql(untidy_lake, query)) == 12


def test_the_documented_polars_code_does_too(untidy_lake, sql, monkeypatch):
    monkeypatch.chdir(untidy_lake.parent)
    names = {}
    exec(documented("python"), names)
    assert sorted(names["trial"].collect()["name"]) == ["r0", "r0", "renamed"]
    theirs = names["measurement"].select("exclusive").collect().rows()
    assert sorted(theirs) == sql(untidy_lake, "SELECT exclusive FROM measurement ORDER BY 1")


def test_every_column_is_documented():
    sections = dict(part.split("\n", 1) for part in FORMAT_PAGE.read_text().split("\n### ")[1:])
    assert sections.keys() == TABLES.keys()
    for table, text in sections.items():
        first_cells = " ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE))
        assert set(re.findall(r"`(\w+)`", first_cells)) == set(TABLES[table].names) - {"batch", "trial_key"}
