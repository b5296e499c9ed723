"""Answers as a PDF, in the program's own charts."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from perfvault.document import Column, Plot, Section, write_pdf
from perfvault.lake.headings import CAUSES, for_people
from perfvault.lake.questions import Answer, counted
from perfvault.lake.reading import data_frame

_MOST_BARS = 15
_MOST_LINES = 8
_ONLY_IN_PLOTS = {
    "label": Column(shown=False),
    "total": Column("Run time", "quantity", "s", shown=False),
    "started": Column("Started", shown=False),
}

Drawing = tuple[str, str, list[Plot]]  # a section's title, text and plots


def _labelled(rows: pd.DataFrame, *keys: str) -> pd.DataFrame:
    parts = rows[list(keys)].to_numpy(object)
    return rows.assign(label=["/".join(str(part) for part in row if not pd.isna(part)) for row in parts])


def _imbalance(answer: Answer, rows: pd.DataFrame) -> Drawing:
    worst = rows.dropna(subset="load_balance").nsmallest(_MOST_BARS, "load_balance")
    keys = ["application", "experiment", "trial", *(["category"] if rows["category"].nunique() > 1 else [])]
    title = "The least balanced trials (higher is better)"
    plot = Plot("bars", "label", "load_balance", title=title, rows=_labelled(worst, *keys))
    return "Imbalance", "Load balance is the mean over the maximum of each processor's share of its time.", [plot]


def _scaling(answer: Answer, rows: pd.DataFrame) -> Drawing:
    studies = _labelled(rows.dropna(subset="efficiency"), "application", "experiment", "group")
    longest = studies[studies["label"].isin(studies["label"].value_counts().index[:_MOST_LINES])]
    plot = Plot("lines", "processors", "efficiency", "label", title="Efficiency (higher is better)", rows=longest)
    return "Scaling", "Each processor count is given by its median run, against its experiment's baseline.", [plot]


def _lost(answer: Answer, rows: pd.DataFrame) -> Drawing:
    judged, lost = rows["judged_hours"].sum(), rows["lost_hours"].sum()
    text = "No run could show a loss."
    if judged > 0:
        text = f"Of the core hours that could be judged, {lost / judged:.1%} were not spent working."
        if (unjudged := 1 - judged / rows["core_hours"].sum()) >= 0.001:
            text += f" Of all that were measured, {unjudged:.1%} could not be judged."
    worst = rows.dropna(subset="lost_hours").head(_MOST_BARS)
    causes = [cause for cause in CAUSES if worst[cause].sum() > 1e-9 * lost]
    title = "Core hours lost, by cause (lower is better)"
    plot = Plot(
        "stacked", "application", causes, title=title, label="Core hours", rows=worst.fillna(dict.fromkeys(causes, 0))
    )
    shares = Plot(
        "bars", "application", "lost_share", title="Their share of the judged hours (lower is better)", rows=worst
    )
    return "Core hours lost", text, [plot, shares] if causes else []


def _hottest_libraries(answer: Answer, rows: pd.DataFrame) -> Drawing:
    plot = Plot("bars", "library", "core_hours", title="Core hours by library", rows=rows.head(_MOST_BARS))
    return "The hottest libraries", "Tuning a library helps every application that uses it.", [plot]


def _hottest_functions(answer: Answer, rows: pd.DataFrame) -> Drawing:
    top = rows.head(_MOST_BARS)
    places = top["application"].where(
        top["library"].isin(["(program)", "(not recorded)"]), top["library"].str.strip("()")
    )
    plot = Plot(
        "bars",
        "label",
        "core_hours",
        title="Core hours by function",
        rows=top.assign(label=top["function"] + " (" + places + ")"),
    )
    return "The hottest functions", "A library's function is summed over all the applications that call it.", [plot]


def _hosts(answer: Answer, rows: pd.DataFrame) -> Drawing:
    tested = rows[rows["verdict"] != "too few runs"]
    text = "No host ran enough like runs to be judged."
    if len(tested):
        slow = int((tested["verdict"] == "slow").sum())
        text = f"Of {counted(len(tested), 'host')} with enough like runs, {slow:,} proved slow in two or more applications."
    title = "Working time against other hosts (lower is better)"
    caption = "The median over a host's applications, with its verdict. Only a slow host's bar is shown to be more than chance"
    top = tested.assign(label=tested["host"] + " (" + tested["verdict"] + ")").head(_MOST_BARS)
    return "Slow hosts", text, [Plot("bars", "label", "slowdown", title=title, caption=caption, rows=top)]


def _history_plots(answer: Answer, rows: pd.DataFrame) -> list[Plot]:
    if answer.histories is None:
        return []
    runs = data_frame(answer.histories)
    plots = []
    for series, history in runs.assign(started=runs["started_at"]).groupby("series"):
        own = _labelled(rows[rows["series"] == series], "application", "experiment", "group")
        processors = own["processors"].iloc[0]
        title = own["label"].iloc[0] + ("" if pd.isna(processors) else f" on {counted(processors, 'processor')}")
        if answer.date:
            marks = {answer.date: "maintenance"}
        else:
            marks = {date: f"{change:+.1%}" for date, change in zip(own["started_at"], own["change"], strict=True)}
        caption = f"Each run of {title}"
        if "mixes_settings" in own and own["mixes_settings"].notna().any():
            caption += ". Their settings differ, which may be all that changed"
        title += " (lower is better)"
        plots.append(Plot("points", "started", "total", title=title, caption=caption, marks=marks, rows=history))
    return sorted(plots, key=lambda plot: plot.title)


def _changes(answer: Answer, rows: pd.DataFrame) -> Drawing:
    text = (
        "A series is the runs of one experiment and processor count. Each change is listed for the first run after it."
    )
    return "Changes", text, _history_plots(answer, rows)


def _maintenance(answer: Answer, rows: pd.DataFrame) -> Drawing:
    verdicts = rows["verdict"].tolist()
    compared = len(verdicts) - verdicts.count("too few runs")
    text = "No series has enough like runs on both sides of the date."
    if compared:
        text = (
            f"Of {counted(compared, 'series', 'series')} with enough like runs on both sides, "
            f"{verdicts.count('slower'):,} got slower at the date and {verdicts.count('faster'):,} faster."
        )
    return f"The maintenance of {answer.date[:10]}", text, _history_plots(answer, rows)


_DRAWINGS: dict[str, Callable[[Answer, pd.DataFrame], Drawing]] = {
    "imbalance": _imbalance,
    "scaling": _scaling,
    "lost": _lost,
    "hottest_library": _hottest_libraries,
    "hottest_function": _hottest_functions,
    "hosts": _hosts,
    "changes": _changes,
    "maintenance": _maintenance,
}


def _section(answer: Answer) -> Section:
    columns, rows = for_people(answer.question, answer.rows)
    title, text, plots = _DRAWINGS[answer.question](answer, rows)
    if "verdict" in rows:
        rows = rows[rows["verdict"] != "too few runs"]  # a note counts them
    notes = list(answer.notes)
    # A page has no room for a column of sentences.
    if "also_changed" in columns:
        columns["also_changed"] = replace(columns["also_changed"], shown=False)
        told = _labelled(rows.dropna(subset="also_changed").head(_MOST_LINES), "application", "experiment")
        notes += [
            f"Also changed in {label}: {what}." for label, what in zip(told["label"], told["also_changed"], strict=True)
        ]
    return Section(
        title, rows if len(rows) else None, text=text, notes=notes, columns=columns | _ONLY_IN_PLOTS, plots=plots
    )


def draw(answers: Sequence[Answer], path: str, subtitle: str) -> None:
    sections = list(map(_section, answers))
    write_pdf(
        path, sections[0].title if len(sections) == 1 else "Where the core hours went", sections, subtitle=subtitle
    )
