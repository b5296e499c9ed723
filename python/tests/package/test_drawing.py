"""Charts of results, and documents of DataFrames."""

import subprocess

import pandas as pd
import pytest

import perfvault
from perfvault.document import Column, Plot, Section, table_text, write_pdf

pytestmark = pytest.mark.filterwarnings("ignore::perfvault.Note")

HOURS = pd.DataFrame({"application": ["ocean", "<b>&co"], "hours": [1500.0, None], "lost": [0.25, 0.5]})
COLUMNS = {"application": Column("Application"), "hours": Column("Hours"), "lost": Column("Lost", "percent")}


def text_of(pdf):
    return subprocess.run(["pdftotext", "-layout", pdf, "-"], capture_output=True, text=True, check=True).stdout


def test_a_chart_is_the_command_lines(cli, store, tmp_path):
    store.scaling("ocean/strong").chart(title="--size", size="4x3in", x_range=(2, None)).save(tmp_path / "a.svg")
    options = ["--title=--size", "--size", "4x3in", "--x-range", "2:"]
    cli("scaling", "ocean/strong", "--db", store.path, "--chart", tmp_path / "b.svg", *options)
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_a_query_has_a_chart(store, tmp_path):
    result = store.sql("select event, exclusive_sum from profile where trial_id = ?", [1])
    result.chart(subtitle="").save(tmp_path / "a.pdf")
    assert {"solve", "14", "MPI_Barrier"} <= set(text_of(tmp_path / "a.pdf").split())


def test_a_chart_says_what_is_wrong(store, tmp_path):
    with pytest.raises(perfvault.UsageError, match="no chart"):
        store.list().chart()
    with pytest.raises(perfvault.UsageError, match="^y_scale= takes one of"):
        store.top(1).chart(y_scale="round").save(tmp_path / "a.svg")
    with pytest.raises(perfvault.UsageError, match="is the store itself|.svg"):
        store.top(1).chart().save(store.path)
    assert not list(tmp_path.iterdir())


def test_a_table_as_text():
    lines = [line.split() for line in table_text(HOURS, COLUMNS).splitlines()]
    assert lines[0] == ["Application", "Hours", "Lost"]
    assert lines[2:] == [["ocean", "1,500", "25.0%"], ["<b>&co", "-", "50.0%"]]


def test_a_document_has_its_sections_on_several_pages(tmp_path):
    nights = pd.DataFrame({"night": pd.date_range("2026-03-01", periods=120, tz="UTC"), "time": 0.25})
    history = Plot("lines", "night", "time", marks={pd.Timestamp("2026-04-15"): "maintenance"})
    sections = [
        Section("Hours", HOURS, columns=COLUMNS, plots=[Plot("bars", "application", "lost")], notes=["A note."]),
        Section("Nights", nights, columns={"night": Column(), "time": Column(unit="s")}, plots=[history], most_rows=90),
        Section("Nothing", HOURS[:0], plots=[Plot("bars", "application", "lost")]),
    ]
    pages = write_pdf(tmp_path / "a.pdf", "The centre", sections, subtitle="Simulated")
    text = text_of(tmp_path / "a.pdf")
    assert pages == text.count("\f") > 1
    for words in ("The centre", "Simulated", "Lost by Application", "<b>&co", "25.0%", "A note.", "maintenance"):
        assert words in text
    assert text.count("250 ms") == 90 and "the first 90 of 120 rows" in text
    assert "There are no rows." in text


def test_a_stack_keeps_its_total_with_many_series(tmp_path):
    causes = pd.DataFrame({"application": "ocean", "cause": range(20), "hours": 10})
    write_pdf(
        tmp_path / "a.pdf",
        "Hours",
        [Section("Causes", causes, plots=[Plot("stacked", "application", "hours", "cause")], most_rows=0)],
    )
    words = text_of(tmp_path / "a.pdf").split()
    assert str(10 * int(words[words.index("others") - 1])) in words


@pytest.mark.parametrize(
    ("plot", "words"),
    [
        (Plot("pie", "application", "lost"), "kind= takes one of"),
        (Plot("bars", "application", "missing"), "not one column 'missing'"),
        (Plot("bars", "lost", "application"), "columns of numbers"),
        (Plot("lines", "application", "lost"), "neither numbers nor dates"),
        (Plot("bars", "application", ["hours", "lost"]), "different units"),
        (Plot("lines", "hours", "lost", marks={"soon": "a mark"}), "no place"),
    ],
)
def test_a_wrong_plot_leaves_no_file(tmp_path, plot, words):
    with pytest.raises(perfvault.UsageError, match=words):
        write_pdf(tmp_path / "a.pdf", "Hours", [Section("Hours", HOURS, columns=COLUMNS, plots=[plot])])
    assert not list(tmp_path.iterdir())
