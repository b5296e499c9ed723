"""Rows for a terminal, or as CSV or JSON."""

import csv
import json
import math
import re
import shutil
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pandas as pd
import pyarrow as pa

from perfvault.document import Column, table_text
from perfvault.lake.headings import for_people

_FORMULA = re.compile(r"[ \t\r\n]*[=+\-@]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def _plain(value: Any) -> str | int | float | None:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int):
        return int(value)  # as in the program, true is 1
    return None if value is None else str(value)


def _for_csv(value: str | int | float | None) -> str | int | float | None:
    """As in the program's CSV, a name can neither run as a spreadsheet's formula nor steer a terminal."""
    if not isinstance(value, str):
        return value
    runs = _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value)
    return ("'" if runs else "") + _CONTROL.sub(lambda found: ascii(found[0])[1:-1], value)


def _lines(rows: pa.RecordBatchReader) -> Iterator[list[str | int | float | None]]:
    for batch in rows:
        for line in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            yield list(map(_plain, line))


def print_rows(rows: pa.RecordBatchReader, form: str, question: str | None = None) -> None:
    """CSV and JSON are streamed."""
    names = rows.schema.names
    keys = [name + (f":{repeat}" if (repeat := names[:at].count(name)) else "") for at, name in enumerate(names)]
    if form == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_for_csv, keys))
        writer.writerows(map(_for_csv, line) for line in _lines(rows))
    elif form == "json":
        print("[", end="")
        for at, line in enumerate(_lines(rows)):
            print(",\n  " if at else "\n  ", json.dumps(dict(zip(keys, line, strict=True))), sep="", end="")
        print("\n]")
    else:
        if question:
            columns, frame = for_people(question, rows.read_all())
        else:
            frame = pd.DataFrame(list(_lines(rows)), columns=keys, dtype=object)
            is_whole = map(pa.types.is_integer, rows.schema.types)
            columns = {key: Column(key, "id" if whole else None) for key, whole in zip(keys, is_whole, strict=True)}
        width = shutil.get_terminal_size((200, 0)).columns
        print(table_text(frame, columns, width=width).rstrip("\n") if columns else "There are no rows.")
