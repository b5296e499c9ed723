"""Sets DataFrames as a PDF, or as text, with the program's own tables and charts.

>>> hours = Section("Core hours", frame, plots=[Plot("bars", x="application", y="core_hours")])
>>> write_pdf("march.pdf", "The centre in March", [hours])
"""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import pandas as pd

from perfvault._program import ask
from perfvault._values import Plain, plain
from perfvault.errors import UsageError

Style = Literal["text", "name", "sentence", "id", "count", "number", "quantity", "percent", "change"]


@dataclass(frozen=True)
class Column:
    """How a column is read. By default its heading is its key, and its style follows from its values."""

    heading: str = ""
    style: Style | None = None
    unit: str = ""
    """Of a quantity: "s" and "B" get the prefix that suits each value."""
    shown: bool = True
    """False for a column that only plots use."""


@dataclass(frozen=True, eq=False)
class Plot:
    """A chart of the columns `y` against `x`. For bars, `x` holds labels; otherwise numbers or dates."""

    kind: Literal["bars", "stacked", "lines", "points", "steps"]
    x: str
    y: str | Sequence[str]
    by: str | None = None
    """A column whose values split the rows into series."""
    _: KW_ONLY
    title: str = ""
    label: str = ""
    """Of the axis of `y`."""
    caption: str = ""
    marks: Mapping[Any, str] = field(default_factory=dict)
    """Dashed lines at these values of `x`, with their labels. Bars have none."""
    rows: pd.DataFrame | None = None
    """In place of the section's table."""


@dataclass(frozen=True, eq=False)
class Section:
    """A numbered heading, then its text, plots, table and notes."""

    title: str
    table: pd.DataFrame | None = None
    _: KW_ONLY
    text: str = ""
    """An empty line starts a paragraph."""
    notes: Sequence[str] = ()
    columns: Mapping[str, Column] = field(default_factory=dict)
    """Those to print, in order; by default all."""
    plots: Sequence[Plot] = ()
    caption: str = ""
    most_rows: int = 30
    """Of the table; a note counts the rest. With 0 there is no table."""


def write_pdf(
    path: str | os.PathLike[str],
    title: str,
    sections: Iterable[Section],
    *,
    subtitle: str = "",
    paper: Literal["a4", "letter"] = "a4",
) -> int:
    """Gives the number of pages. An older file is replaced only once the new one is whole."""
    if not os.fspath(path).lower().endswith(".pdf"):
        raise UsageError(f"this writes a PDF, so end '{path}' in .pdf")
    request = {"title": title, "subtitle": subtitle, "paper": paper, "sections": list(map(_section, sections))}
    return int(ask({"kind": "pdf", **request}, {"output": os.path.expanduser(path)}).items["pages"])


def table_text(table: pd.DataFrame, columns: Mapping[str, Column] | None = None, *, width: int = 160) -> str:
    """As the program prints a table to a terminal of this width."""
    request = {"kind": "text", "table": _printed(table, columns or {}), "width": width}
    return str(ask(request, {}).items["text"])


def _section(section: Section) -> dict[str, object]:
    notes = [section.notes] if isinstance(section.notes, str) else list(section.notes)
    table = None
    if section.table is not None and section.most_rows > 0:
        table = _printed(section.table.head(section.most_rows), section.columns)
        if len(section.table) > section.most_rows:
            notes.insert(0, f"These are the first {section.most_rows:,} of {len(section.table):,} rows.")
    paragraphs = [" ".join(part.split()) for part in section.text.split("\n\n") if part.strip()]
    plots = [_plot(plot, section) for plot in section.plots if not _rows(plot, section).empty]
    if not (paragraphs or plots or notes or (table and table["rows"])):
        paragraphs = ["There are no rows."]  # or the heading would be dropped
    texts = {"title": section.title, "text": paragraphs, "caption": section.caption or section.title, "notes": notes}
    return {**texts, "plots": plots, "table": table}


def _rows(plot: Plot, section: Section) -> pd.DataFrame:
    rows = section.table if plot.rows is None else plot.rows
    if rows is None:
        raise UsageError(f"a plot in '{section.title}' has nothing to draw; give the section a table, or the plot rows")
    return rows


def _plot(plot: Plot, section: Section) -> dict[str, object]:
    values = [plot.y] if isinstance(plot.y, str) else list(plot.y)
    table = _table(_rows(plot, section), [plot.x, *values, *filter(None, [plot.by])], section.columns)
    for row in table["rows"]:
        for key, value in zip(values, row[1:], strict=False):
            if isinstance(value, str):
                raise UsageError(f"y= takes columns of numbers, and '{key}' holds '{value}'")
    if plot.by:  # to the program, a column of text splits the series, and one of numbers is a series
        table["fields"][-1]["style"] = "name"
        for row in table["rows"]:
            row[-1] = "-" if row[-1] is None else str(row[-1])
    marks = [(plain(place), label) for place, label in plot.marks.items()]
    words = {"kind": plot.kind, "title": plot.title, "label": plot.label, "caption": plot.caption}
    return {**words, "marks": marks, "table": table}


def _printed(frame: pd.DataFrame, columns: Mapping[str, Column]) -> dict[str, list[Any]]:
    shown = [key for key, column in columns.items() if column.shown]
    return _table(frame, shown or [key for key in frame.columns if key not in columns], columns)


def _table(frame: pd.DataFrame, keys: list[str], columns: Mapping[str, Column]) -> dict[str, list[Any]]:
    fields, cells = [], []
    for key in keys:
        if list(frame.columns).count(key) != 1:
            raise UsageError(f"there is not one column '{key}' among {', '.join(map(str, frame.columns))}")
        values = [_finite(plain(value)) for value in frame[key].tolist()]
        column = columns.get(key, Column())
        style = column.style or ("quantity" if column.unit else "name" if str in map(type, values) else "number")
        fields.append({"key": str(key), "heading": column.heading, "style": style, "unit": column.unit})
        cells.append(values)
    return {"fields": fields, "rows": list(map(list, zip(*cells, strict=True)))}


def _finite(value: Plain) -> Plain:
    return None if isinstance(value, float) and math.isinf(value) else value
