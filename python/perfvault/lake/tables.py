"""The lake's tables: their columns in the files, and the views that hide duplicates and withdrawn trials."""

from collections.abc import Iterable

import pyarrow as pa

_TYPES = {"text": pa.string(), "integer": pa.int64(), "real": pa.float64(), "boolean": pa.bool_()}


def schema(columns: str) -> pa.Schema:
    """From 'name type, name type'."""
    return pa.schema([(name, _TYPES[kind]) for name, kind in map(str.split, columns.split(","))])


def _table(columns: str) -> pa.Schema:
    return schema(f"batch text, trial_key text, {columns}")


_STATISTICS = ", ".join(
    f"{extent}_{statistic} real"
    for extent in ("exclusive", "inclusive")
    for statistic in ("sum", "mean", "min", "max", "stddev")
)

TABLES: dict[str, pa.Schema] = {
    "trial": _table(
        """withdrawn boolean, revision integer, fingerprint text, published_at text, experiment text, name text,
        started_at text, date_source text, imported_at text, store_id integer, format text, source text,
        content_hash text, ranks integer, threads integer, processors integer, time_metric text, runtime_s real,
        time_sum_s real, time_divisor real, time_detail text, blind_spot text, setting text, has_trace boolean,
        importer_version integer, rules_version integer"""
    ),
    "thread": _table(
        """thread_index integer, rank integer, thread integer, context integer, kind text, device text, host text,
        role text, reason text"""
    ),
    "activity": _table(
        """thread_index integer, total_s real, working_s real, communication_s real, startup_s real, idle_s real,
        overhead_s real"""
    ),
    "profile": _table(
        f"""event text, short_name text, module text, region_key integer, activity text, metric text, unit text,
        threads_present integer, calls real, processor_sum real, {_STATISTICS}"""
    ),
    "measurement": _table(
        """thread_index integer, event text, metric text, unit text, calls real, stored_per_unit real,
        stored_exclusive real, stored_inclusive real, is_leaf boolean"""
    ),
    "metadata": _table(
        "thread_index integer, threads integer, key text, value text, number real, is_incidental boolean"
    ),
    "tag": _table("key text, value text, number real"),
    "note": _table("severity text, message text"),
}

_TRIAL_VIEW = """
SELECT application, month, {columns} FROM (
  SELECT *, row_number() OVER (
    PARTITION BY application, month, trial_key ORDER BY withdrawn DESC, revision DESC, batch DESC) AS place
  FROM stored_trial)
WHERE place = 1 AND NOT withdrawn"""

# The partition's columns are among the keys, so that a condition on them prunes both sides.
_OTHER_VIEW = """
SELECT s.application, s.month, {columns} FROM stored_{table} s JOIN trial t
  ON t.application = s.application AND t.month = s.month AND t.trial_key = s.trial_key AND t.batch = s.batch"""

_IN_UNITS = [
    "s.stored_exclusive / s.stored_per_unit AS exclusive",
    "CASE WHEN s.is_leaf THEN s.stored_exclusive ELSE s.stored_inclusive END / s.stored_per_unit AS inclusive",
]


def view_of(table: str) -> str:
    """The query, for either engine, that gives a table's rows that count from those of `stored_TABLE`."""
    names = TABLES[table].names
    if table == "trial":
        return _TRIAL_VIEW.format(columns=", ".join(name for name in names if name != "withdrawn"))
    shown = [f"s.{name}" for name in names if name not in ("batch", "is_leaf") and not name.startswith("stored_")]
    return _OTHER_VIEW.format(table=table, columns=", ".join(shown + _IN_UNITS if table == "measurement" else shown))


def precedence(row: dict[str, object]) -> tuple[object, ...]:
    """Of a trial's rows in one month's files, the greatest counts. It is the order of the view `trial`."""
    return row["withdrawn"], row["revision"], row["batch"]


def current_rows(rows: Iterable[dict[str, object]]) -> dict[str, dict[str, object]]:
    """By `trial_key`, the row that counts among those of one month."""
    return {str(row["trial_key"]): row for row in sorted(rows, key=precedence)}
