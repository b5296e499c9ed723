"""Python's values as the program takes them, and its columns as pandas has them."""

import datetime
import math
import numbers
import os
from typing import Any

import numpy as np
import pandas as pd

Plain = str | int | float | None

_DATE_KEYS = ("started_at", "imported_at")
_DATE_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def plain(value: object) -> Plain:
    """As the store would hold it: a time in UTC as text, a duration in seconds, and anything missing as None."""
    if isinstance(value, np.datetime64):
        return plain(pd.Timestamp(value))
    if isinstance(value, np.timedelta64):
        return plain(pd.Timedelta(value))
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, str):
        return str(value)
    if isinstance(value, numbers.Integral | np.bool_):
        whole = int(value)
        return whole if -(2**63) <= whole < 2**63 else float(whole)
    if isinstance(value, datetime.datetime):
        return (value.astimezone(datetime.UTC) if value.tzinfo else value).strftime(_DATE_FORMAT)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, numbers.Number) and hasattr(value, "__float__"):
        real = float(value)
        return None if math.isnan(real) else real
    raise TypeError(f"expected text, a number or a date, not {type(value).__name__}")


def typed_column(key: str, declared: str, values: list[Any]) -> "pd.Series[Any]":
    """`declared` is the column's type in SQL, if it has one. The values overrule it where they do not fit."""
    kinds = set(map(type, values)) - {type(None)}
    if declared == "REAL" and kinds <= {int, float}:
        return pd.Series(values, dtype="float64")
    if kinds == {int} or (declared == "INTEGER" and all(map(_is_whole, values))):
        return pd.Series(values, dtype="Int64")
    if kinds and kinds <= {int, float}:
        return pd.Series(values, dtype="float64")
    if kinds == {str} or (not kinds and declared == "TEXT"):
        texts = pd.Series(values, dtype="string")
        if key.partition(":")[0] in _DATE_KEYS:
            dates = pd.to_datetime(texts, format=_DATE_FORMAT, utc=True, errors="coerce")
            if dates.count() == texts.count():
                return dates.astype("datetime64[us, UTC]")
        return texts
    return pd.Series(values, dtype=object)


def _is_whole(value: object) -> bool:
    return (
        value is None
        or isinstance(value, int)
        or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53)
    )
