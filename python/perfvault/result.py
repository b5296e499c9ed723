"""What a query or an analysis gives: a DataFrame, with what the program says beside it, and its chart."""

import os
import struct
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from perfvault._program import ask, warn_of
from perfvault._values import plain, typed_column
from perfvault.errors import UsageError

Range = tuple[object, object] | str


@dataclass(frozen=True)
class Verdict:
    """What `fail_above=` decided. It is true if the gate passed, so that `assert result.verdict` is a test."""

    passed: bool
    reasons: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True, repr=False)
class Chart:
    """One of the program's charts. It is drawn from the store when it is shown or saved."""

    _request: Mapping[str, object]
    _options: Mapping[str, object]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as SVG, PDF or PNG, by the end of `path`."""
        warn_of(ask(self._request, {**self._options, "chart": os.path.expanduser(path)}).notes, stacklevel=2)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        # Several SVG files in one page would share the ids of their glyphs.
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "chart.png")
            self.save(file)
            image = file.read_bytes()
        (width,) = struct.unpack_from(">I", image, 16)
        return image, {"width": width // 2}  # sharp on a dense screen

    def __repr__(self) -> str:
        return f"<perfvault chart of {self._request.get('analysis', 'a query')}; save() writes it to a file>"


class Result(pd.DataFrame):
    """A DataFrame that also has `notes`, `conclusion`, `verdict` and `chart()`.

    These speak of the whole result, so whatever is derived from it is a plain DataFrame.
    """

    _metadata = ["notes", "conclusion", "verdict", "_chart"]

    notes: tuple[str, ...] = ()
    """What was left out or assumed. Each was also a warning."""
    conclusion: str | None = None
    """What the rows come to, where the analysis says so."""
    verdict: Verdict | None = None
    """Of the gate that `fail_above=` sets."""
    _chart: Chart | None = None

    def chart(
        self,
        *,
        title: str | None = None,
        subtitle: str | None = None,
        size: str | None = None,
        font_size: float | None = None,
        x_scale: str | None = None,
        y_scale: str | None = None,
        x_range: Range | None = None,
        y_range: Range | None = None,
    ) -> Chart:
        """The chart that `--chart` draws. A notebook shows it, and its `save` writes a file.

        `size` is such as "3.5x2.4in", a scale is "linear" or "log", and a range is (low, high), where an end
        may be None.
        """
        if self._chart is None:
            raise UsageError("this result has no chart; DataFrame.plot() draws any")
        looks = {"title": title, "subtitle": subtitle, "size": size, "font_size": font_size}
        axes = {"x_scale": x_scale, "y_scale": y_scale, "x_range": _range(x_range), "y_range": _range(y_range)}
        return Chart(self._chart._request, {**self._chart._options, **looks, **axes})


def _range(ends: Range | None) -> str | None:
    if ends is None or isinstance(ends, str):
        return ends
    low, high = ("" if end is None else plain(end) for end in ends)
    return None if low == high == "" else f"{low}..{high}"


def _is_cut_at(rows: pd.DataFrame, limit: int) -> bool:
    """A limit holds for each trial."""
    counts = rows["trial_id"].value_counts(dropna=False).tolist() if "trial_id" in rows else [len(rows)]
    return limit > 0 and limit in counts


def fetch(request: Mapping[str, Any], options: Mapping[str, object], *, unasked_limit: int = 0) -> Result:
    """For a method that the user has called, to whose line the warnings point."""
    reply = ask(request, options)
    fields = zip(reply.items["fields"], reply.columns, strict=True)
    result = Result({field["key"]: typed_column(field["key"], field["type"], values) for field, values in fields})
    # A terminal's reader expects only the first rows, but whoever sums a column does not.
    if _is_cut_at(result, unasked_limit) and not any("limit=0" in note for note in reply.notes):
        reply.notes.append(f"Only the first {unasked_limit} rows are given, and there may be more; limit=0 gives all.")
    result.notes = tuple(reply.notes)
    result.conclusion = reply.items.get("conclusion") or None
    if gate := reply.items.get("gate"):
        result.verdict = Verdict(gate["passed"], tuple(gate["reasons"]))
    if reply.items["has_chart"]:
        result._chart = Chart(request, options)
    warn_of(reply.notes, stacklevel=3)
    return result
