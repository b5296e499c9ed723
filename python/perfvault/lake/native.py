"""The program's own code, through the extension: its detector of changes, and its reading of dates."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa

from perfvault.errors import UsageError
from perfvault.installation import find_extension
from perfvault.lake.tables import schema

STEPS = schema(
    """series text, position integer, before real, after real, change real, p_value real, is_hidden boolean,
    event text, short_name text, event_change real"""
)


def _call(extension: str, function: str, arguments: Sequence[str | bytes]) -> list[Any]:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.enable_load_extension(True)
        connection.load_extension(extension)
        return connection.execute(f"SELECT * FROM {function}({', '.join('?' * len(arguments))})", arguments).fetchall()


def date_span(text: str) -> tuple[str, str]:
    """The first and the last second that a written date covers, as in the column `started_at`."""
    try:
        [(first, last)] = _call(str(find_extension()), "stored_date_span", [text])
    except sqlite3.Error as error:
        raise UsageError(str(error)) from None
    return first, last


def find_steps(series: pa.Table, extension: str, least_change: float) -> pa.Table:
    """`series` holds the rows that sql/series_regions.sql gives for one series. Spark's workers call this."""
    series = series.sort_by([("position", "ascending"), ("region_key", "ascending")])
    _, first_rows = np.unique(series["position"].to_numpy(), return_index=True)
    regions = series.filter(series["region_key"].is_valid())
    runs = regions["position"].to_numpy()
    _, numbers = np.unique(regions["region_key"].to_numpy(), return_inverse=True)
    arrays = [[least_change], series["total"].to_numpy()[first_rows], runs, numbers]
    arrays += [regions[name].to_numpy() for name in ("value", "peak", "waits")]

    found = _call(extension, "stored_series_changes", [np.asarray(array, np.float64).tobytes() for array in arrays])

    steps = []
    for position, before, after, change, p_value, is_hidden, region, event_change in found:
        names = [None, None]
        if region is not None:
            rows = np.flatnonzero(numbers == region)
            nearest = int(rows[np.argmin(np.abs(runs[rows] - position))])
            names = [regions[name][nearest].as_py() for name in ("event", "short_name")]
        row = [series["series"][0].as_py(), position, before, after, change, p_value, bool(is_hidden)]
        steps.append(dict(zip(STEPS.names, [*row, *names, event_change], strict=True)))
    return pa.Table.from_pylist(steps, STEPS)
