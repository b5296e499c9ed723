"""How people see each answer, in the terminal and in a PDF. CSV and JSON get every column, as it is."""

from typing import Any

import pandas as pd
import pyarrow as pa

from perfvault.document import Column
from perfvault.lake.reading import data_frame


def _hours(text: str) -> Column:
    return Column(text, "number")


def _share(text: str) -> Column:
    return Column(text, "percent")


def _count(text: str) -> Column:
    return Column(text, "count")


def _time(text: str) -> Column:
    return Column(text, "quantity", "s")


_APPLICATION = {"application": Column("Application")}
_EXPERIMENT = _APPLICATION | {"experiment": Column("Experiment"), "group": Column("Group")}
_SERIES = _EXPERIMENT | {"processors": _count("Processors")}
_HOTTEST = {"library": Column("Library")} | _APPLICATION
_HOTTEST |= {"applications": _count("Applications"), "runs": _count("Runs")}
_HOTTEST |= {"core_hours": _hours("Core hours"), "share": _share("Share")}
_STEP = {"before": _time("Before"), "after": _time("After"), "change": Column("Change", "change")}
_BLIND = {"blind_spot": Column("Blind spot", "text")}
_MIXED = {"mixes_settings": Column("Mixes settings", "text")}

CAUSES = {
    "imbalance_hours": _hours("Imbalance"),
    "communication_hours": _hours("Comm."),
    "startup_hours": _hours("Start-up"),
    "idle_hours": _hours("Idle"),
    "overhead_hours": _hours("Overhead"),
    "other_hours": _hours("Other"),
}

HEADINGS: dict[str, dict[str, Column]] = {
    "imbalance": _EXPERIMENT
    | {"trial": Column("Trial"), "threads": _count("Threads"), "category": Column("Category", "text")}
    | {"mean": _share("Mean"), "max": _share("Max"), "min": _share("Min"), "load_balance": _share("Load balance")}
    | _BLIND,
    "scaling": _SERIES
    | {"runs": _count("Runs"), "runtime_s": _time("Run time"), "speedup": Column("Speedup", "number")}
    | {"efficiency": _share("Efficiency"), "load_balance": _share("Load balance")}
    | {"communication_efficiency": _share("Comm. eff."), "parallel_efficiency": _share("Parallel eff.")}
    | _BLIND
    | _MIXED,
    "lost": _APPLICATION
    | {"runs": _count("Runs"), "core_hours": _hours("Core hours"), "judged_hours": _hours("Judged")}
    | {"lost_hours": _hours("Lost"), "lost_share": _share("Share")}
    | CAUSES,
    "hottest_function": {"function": Column("Function")} | _HOTTEST,
    "hottest_library": _HOTTEST,
    "hosts": {"host": Column("Host"), "verdict": Column("Verdict", "text")}
    | {"slowdown": Column("Working time", "change"), "applications": _count("Applications")}
    | {"slow_applications": _count("Slower in"), "runs": _count("Runs compared")},
    "changes": _SERIES
    | {"trial": Column("First trial after"), "started_at": Column("Started", "text")}
    | _STEP
    | {"direction": Column("Is", "text"), "short_name": Column("Main cause")}
    | _MIXED,
    "maintenance": _SERIES
    | {"verdict": Column("Verdict", "text"), "runs_before": _count("Runs before"), "runs_after": _count("Runs after")}
    | _STEP
    | {"short_name": Column("Main cause"), "also_changed": Column("Also changed", "sentence")},
}

_EFFICIENCIES = ("load_balance", "communication_efficiency", "parallel_efficiency")


def for_people(question: str, rows: pa.Table) -> tuple[dict[str, Column], pd.DataFrame]:
    """Without empty columns, and without the figures that are perfect only because nothing could show otherwise."""
    shown: list[dict[str, Any]] = rows.to_pylist()
    sizes: dict[tuple[Any, ...], set[int]] = {}
    for row in shown if question == "scaling" else ():
        sizes.setdefault((row["application"], row["experiment"], row["group"]), set()).add(row["processors"])
    for row in shown:
        is_alone = len(sizes.get((row.get("application"), row.get("experiment"), row.get("group")), ())) == 1
        if is_alone:
            row["speedup"] = row["efficiency"] = None
        if row.get("blind_spot") or 1 in (row.get("processors"), row.get("threads")):
            row.update({key: None for key in _EFFICIENCIES if (row.get(key) or 0) >= 0.99})
    rows = pa.Table.from_pylist(shown, rows.schema)
    for key in (_BLIND | _MIXED).keys() & rows.schema.names:
        marks = pa.array(["yes" if row[key] else None for row in shown], pa.string())
        rows = rows.set_column(rows.schema.get_field_index(key), key, marks)
    headings = {key: heading for key, heading in HEADINGS[question].items() if rows[key].null_count < len(rows)}
    return headings, data_frame(rows)
