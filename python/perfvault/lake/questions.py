"""A centre's questions. The figures come from the texts in sql/; this adds what they leave out, in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import pyarrow as pa

from perfvault.errors import NotAvailable, UsageError
from perfvault.installation import find_extension
from perfvault.lake.native import STEPS, date_span, find_steps
from perfvault.lake.snapshot import Snapshot, sql_text

CATEGORIES = ("Computation", "Kernel Computation", "MPI", "Kernel MPI", "all")
_MOST_HISTORIES = 6


@dataclass
class Answer:
    question: str
    rows: pa.Table
    notes: list[str]
    histories: pa.Table | None = None  # the runs of the series that changed most, for charts
    date: str = ""  # of the maintenance


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class _Runs:
    """Makes the table `run`, and counts what notes may have to tell of it."""

    def __init__(
        self,
        snapshot: Snapshot,
        experiment: str | None,
        group_by: Sequence[str] = (),
        *,
        size_key: str | None = None,
        like: bool = False,
    ) -> None:
        """With `like`, a group holds runs that one profiler measured alike, and by default those of one setting."""
        keys = [group_by] if isinstance(group_by, str) else list(group_by)
        labels = [f"concat(:key{at}, '=', coalesce(value{at}, '(not set)'))" for at in range(len(keys))]
        keys += [size_key] if size_key else []
        joins = []
        for at, key in enumerate(keys):
            snapshot.add_table(f"parameter{at}", sql_text("parameter"), {"key": key})
            if not snapshot.table(f"SELECT 1 FROM parameter{at} WHERE value IS NOT NULL LIMIT 1"):
                raise UsageError(f"none of these trials has a tag or metadata '{key}'")
            joins.append(
                f"JOIN (SELECT application, month, trial_key, value AS value{at} FROM parameter{at}) p{at} "
                "USING (application, month, trial_key)"
            )
        ungrouped = "nullif(setting, '')" if like else "CAST(NULL AS STRING)"
        query = sql_text("run").format(
            group=f"concat_ws(', ', {', '.join(labels)})" if labels else ungrouped,
            kind="concat_ws(' ', format, time_metric, CAST(ranks AS STRING), CAST(has_trace AS STRING))"
            if like
            else "''",
            size=f"try_cast({f'value{len(labels)}' if size_key else 'processors'} AS DOUBLE)",
            parameters=" ".join(joins),
        )
        snapshot.add_table(
            "run", query, {"experiment": experiment or ""} | {f"key{at}": key for at, key in enumerate(keys)}
        )
        [self.counts] = snapshot.table(sql_text("coverage")).to_pylist()
        if self.counts["runs"] == 0:
            raise NotAvailable(
                "the lake has no trial"
                + (f" of the experiment '{experiment}'" if experiment else "")
                + " in this selection"
            )

    def notes(self, **sentences: str) -> list[str]:
        """Each sentence is for the count of its name, which takes the place of its {}, and is told unless that is 0."""
        sentences = {"without_time": "Left out: {} without a measured time."} | sentences
        sentences["warned"] = "Import warnings affect the numbers of {}; the table 'note' has them."
        return [text.format(counted(self.counts[name], "run")) for name, text in sentences.items() if self.counts[name]]


_NO_THREADS = "Left out: {} without times by thread."
_BLIND = "In {}, waits were not timed and count as work, so efficiencies are upper bounds; 'blind_spot' says which."
_COPIES = "Counted once: the content of {} is also filed under another experiment or name."
_FILE_DATES = "The date of {} is that of a file, and may not be when it ran."


def _mixed_settings(rows: pa.Table, subject: str) -> list[str]:
    mixed = sum(map(bool, rows["mixes_settings"].to_pylist()))
    if not mixed:
        return []
    return [
        f"Runs of different settings are pooled in {counted(mixed, subject)}, which 'mixes_settings' marks. "
        "The column 'setting' of the table 'trial' shows them; group by the key that differs."
    ]


def imbalance(
    snapshot: Snapshot,
    experiment: str | None = None,
    category: str = "Kernel Computation",
    group_by: Sequence[str] = (),
) -> Answer:
    names = [name for name in CATEGORIES if name.lower() == category.lower()]
    if not names:
        raise UsageError(f"the category must be one of {', '.join(CATEGORIES)}")
    runs = _Runs(snapshot, experiment, group_by)
    rows = snapshot.table(sql_text("imbalance"), {"category": names[0]})
    return Answer("imbalance", rows, runs.notes(without_threads=_NO_THREADS, blind=_BLIND))


def scaling(
    snapshot: Snapshot,
    experiment: str | None = None,
    weak: bool = False,
    baseline: int | None = None,
    processors_from: str | None = None,
    group_by: Sequence[str] = (),
) -> Answer:
    runs = _Runs(snapshot, experiment, group_by, size_key=processors_from)
    parameters = {"weak": weak, "baseline": baseline or 0, "has_size_key": bool(processors_from)}
    rows = snapshot.table(sql_text("scaling"), parameters)
    notes = runs.notes(
        without_size="Left out: {} whose processors or run time are unknown.",
        without_threads="Load balance and communication efficiency are unknown for {} without times by thread.",
        blind=_BLIND,
    )
    if rows["efficiency"].null_count:
        notes.append(f"A study with no run on {baseline} processors has no speedup or efficiency.")
    kind = (
        "weak-scaling study"
        if weak
        else "strong-scaling study; if its work grows with the processors, ask for weak scaling"
    )
    notes.append(f"Each experiment is taken for a {kind}.")
    return Answer("scaling", rows, notes + _mixed_settings(rows, "row"))


def lost(snapshot: Snapshot, experiment: str | None = None) -> Answer:
    runs = _Runs(snapshot, experiment)
    rows = snapshot.table(sql_text("lost"))
    notes = runs.notes(
        without_time="No hours are known for {} without a measured time.",
        without_size="No hours are known for {} whose processors or run time are unknown.",
        only_ranks="The loss of {} with only sums over ranks counts as other, since imbalance and communication look alike there.",
        copies=_COPIES,
    )
    if unjudged := runs.counts["runs"] - runs.counts["copies"] - sum(rows["judged_runs"].to_pylist()):
        notes.append(
            f"Not judged: {counted(unjudged, 'run')} with one processor, only a run time, or no timed waits. "
            "A loss is a share of the judged hours."
        )
    notes.append(
        "Core hours are measured processors times run time. Cores that a job held but did not measure, GPUs, and "
        "work that was slower than it need be are not counted."
    )
    return Answer("lost", rows, notes)


def hottest(snapshot: Snapshot, experiment: str | None = None, by: str = "function", limit: int = 20) -> Answer:
    if by not in ("function", "library") or limit < 0:
        raise UsageError("'by' must be function or library, and the limit 0 or more")
    runs = _Runs(snapshot, experiment)
    rows = snapshot.table(sql_text("hottest"), {"by": by, "limit": limit or 2**31 - 1})
    notes = runs.notes(copies=_COPIES)
    notes.append("Hours are exclusive times on processors, with their waits. Helper threads and GPUs are left out.")
    if "(not recorded)" in rows["library"].to_pylist():
        notes.append(
            "'(not recorded)' is code whose profiler names no library; MPI's functions are told by their names."
        )
    return Answer(f"hottest_{by}", rows.drop_columns(["function"] if by == "library" else []), notes)


def hosts(
    snapshot: Snapshot, experiment: str | None = None, group_by: Sequence[str] = (), min_change: float = 5
) -> Answer:
    runs = _Runs(snapshot, experiment, group_by, like=True)
    rows = snapshot.table(sql_text("hosts"), {"min_change": _fraction(min_change)})
    notes = runs.notes(
        without_threads=_NO_THREADS, blind="In {}, waits were not timed; those on several hosts are left out."
    )
    if not rows:
        notes.append("No run records its hosts, so nothing is known of them.")
    if untested := rows["verdict"].to_pylist().count("too few runs"):
        notes.append(
            f"Nothing can be said of {counted(untested, 'host')}. A verdict takes about ten runs that at least two "
            "other hosts repeated in the same month, with the same experiment, processors and setting."
        )
    notes.append("Only working time is compared, so a slow network or file system does not show.")
    return Answer("hosts", rows, notes)


def _fraction(percent: float) -> float:
    if not 0 <= percent < 1e6:
        raise UsageError("the least change must be a percentage of 0 or more")
    return percent / 100


def _detect(snapshot: Snapshot, min_change: float) -> None:
    """Makes the tables `series` and `step`."""
    detector = partial(find_steps, extension=str(find_extension()), least_change=_fraction(min_change))
    snapshot.add_table("series", sql_text("series"))
    snapshot.engine.add_by_series("step", snapshot.prepared(sql_text("series_regions")), detector, STEPS)


def _histories(snapshot: Snapshot, series: list[str]) -> pa.Table | None:
    chosen = {f"series{at}": one for at, one in enumerate(list(dict.fromkeys(series))[:_MOST_HISTORIES])}
    if not chosen:
        return None
    names = ", ".join(f":{name}" for name in chosen)
    return snapshot.table(
        f"SELECT series, started_at, total FROM series WHERE series IN ({names}) ORDER BY position", chosen
    )


def changes(
    snapshot: Snapshot, experiment: str | None = None, group_by: Sequence[str] = (), min_change: float = 2
) -> Answer:
    runs = _Runs(snapshot, experiment, group_by)
    _detect(snapshot, min_change)
    rows = snapshot.table(sql_text("changes"))
    [count] = snapshot.table(
        "SELECT count(*) AS series, count(CASE WHEN runs >= 6 THEN 1 END) AS searched FROM series WHERE position = 0"
    ).to_pylist()
    notes = runs.notes(dated_by_file=_FILE_DATES) + _mixed_settings(rows, "change")
    if count["searched"] < count["series"]:
        notes.append(
            f"A change needs 3 runs on each side, so {count['series'] - count['searched']:,} of "
            f"{counted(count['series'], 'series', 'series')} could not be searched."
        )
    if count["searched"] and not rows:
        notes.append(f"No change beyond noise in {counted(count['searched'], 'series', 'series')}.")
    if count["searched"] >= 250:
        notes.append(
            f"Each p-value is for its own series; chance alone may give {count['searched'] // 250} of the changes."
        )
    largest = sorted(rows.to_pylist(), key=lambda row: -abs(row["change"] or 0))
    # Where settings differ, a change may mean nothing, so such series are drawn only for want of others.
    drawn = [row for row in largest if not row["mixes_settings"]] or largest[:2]
    return Answer("changes", rows, notes, _histories(snapshot, [row["series"] for row in drawn]))


def maintenance(
    snapshot: Snapshot,
    date: str,
    days: int = 30,
    experiment: str | None = None,
    group_by: Sequence[str] = (),
    min_change: float = 2,
) -> Answer:
    moment = date_span(date)[0]
    try:
        ends = [datetime.fromisoformat(moment[:-1]) + timedelta(days=shift) for shift in (-days, days)]
    except OverflowError:
        ends = []
    if days < 1 or not ends:
        raise UsageError("the days on each side must be 1 or more, and stay within the calendar")
    snapshot = snapshot.within(ends[0].isoformat() + "Z", ends[1].isoformat() + "Z")
    runs = _Runs(snapshot, experiment, group_by, like=True)
    _detect(snapshot, min_change)
    rows = snapshot.table(sql_text("maintenance"), {"date": moment, "min_change": _fraction(min_change)})
    verdicts = rows["verdict"].to_pylist()
    notes = runs.notes(dated_by_file=_FILE_DATES)
    if untested := verdicts.count("too few runs"):
        notes.append(
            f"Not compared: {untested:,} of {counted(len(rows), 'series', 'series')}, which lack 3 like runs within "
            f"{counted(days, 'day')} on each side."
        )
    if bounds := [row["bound"] for row in rows.to_pylist() if row["verdict"] == "no change found"]:
        notes.append(f"Where no change was found, one of up to {max(bounds):.1%} may hide in the noise.")
    changed = [
        one
        for one, verdict in zip(rows["series"].to_pylist(), verdicts, strict=True)
        if verdict in ("slower", "faster")
    ]
    if changed:
        notes.append(
            "A change at that date may have another cause; 'also_changed' lists tags and metadata that changed too."
        )
    return Answer("maintenance", rows, notes, _histories(snapshot, changed), moment)
