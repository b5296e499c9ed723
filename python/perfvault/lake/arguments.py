"""The command line of `python -m perfvault.lake`."""

import argparse

from perfvault.lake.upkeep import DEFAULT_GRACE_HOURS


def _percent(text: str) -> float:
    return float(text.strip().removesuffix("%"))


_percent.__name__ = "percentage"  # for argparse's messages


def _add_selection(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--engine", choices=["duckdb", "spark"], help="what runs the SQL (default: duckdb)")
    add("--master", metavar="URL", help="the Spark cluster, such as spark://head:7077 (default: this machine)")
    add("--app", action="append", default=[], metavar="NAME", help="only this application; may be repeated")
    add("--since", metavar="DATE", help="only trials started on or after this date (UTC)")
    add("--until", metavar="DATE", help="only trials started on or before this date (UTC)")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m perfvault.lake",
        description="Keeps the trials of many stores in a folder of Parquet files, and answers a centre's questions.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *, lake_first: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if lake_first:
            added.add_argument("lake", metavar="LAKE", help="the lake's folder")
        return added

    def reader(name: str, summary: str) -> argparse.ArgumentParser:
        added = command(name, summary)
        _add_selection(added)
        added.add_argument("--format", choices=["table", "csv", "json"], default="table", help="(default: table)")
        return added

    def question(name: str, summary: str, group_by: str = "", min_change: int = 0) -> argparse.ArgumentParser:
        added = reader(name, summary)
        added.add_argument("--pdf", metavar="FILE", help="also draw the answer")
        added.add_argument("--experiment", metavar="NAME", help="only experiments of this name")
        if group_by:
            added.add_argument("--group-by", action="append", default=[], metavar="KEY", help=group_by)
        if min_change:
            text = f"the smallest change that counts (default: {min_change})"
            added.add_argument("--min-change", type=_percent, default=min_change, metavar="PERCENT", help=text)
        return added

    add = command("publish", "write the trials that the lake lacks", lake_first=False).add_argument
    add("stores", nargs="+", metavar="STORE", help="a store, or an inbox folder")
    add("lake", metavar="LAKE", help="the lake's folder, which is made if need be")
    add("--replace", action="store_true", help="write trials again whose name, tags, rules or importer changed")
    add("--drain", action="store_true", help="delete an inbox's files once published, and with them their traces")

    add = command("compact", "merge small batches, and drop the rows that no longer count").add_argument
    text = f"keep replaced files this long for queries under way (default: {DEFAULT_GRACE_HOURS:g})"
    add("--grace", type=float, default=DEFAULT_GRACE_HOURS, metavar="HOURS", help=text)

    add = command("withdraw", "take trials out for good").add_argument
    add("trials", nargs="+", metavar="TRIAL", help="application/experiment/name, or a trial_key")

    add = reader("query", "run one SQL statement").add_argument
    add("sql", nargs="?", metavar="SQL", help="the statement (default: standard input)")

    apart = "keep runs apart by this tag or metadata; may be repeated"
    alike = "take runs for alike if they agree in this tag or metadata, in place of their setting; may be repeated"
    add = question("imbalance", "how evenly each trial's processors are loaded", apart).add_argument
    text = "Computation, 'Kernel Computation' (default), MPI, 'Kernel MPI' or all"
    add("--category", default="Kernel Computation", metavar="NAME", help=text)

    add = question("scaling", "speedup and efficiency over each experiment's processor counts", apart).add_argument
    add("--weak", action="store_true", help="the work grows with the processors")
    add("--baseline", type=int, metavar="N", help="compare with the run on N processors (default: the fewest)")
    add("--processors-from", metavar="KEY", help="take a run's size from this tag or metadata")

    question("lost", "the core hours that each application did not spend working, by cause")

    add = question("hottest", "the functions or libraries that took most core hours").add_argument
    add("--by", choices=["function", "library"], default="function", help="(default: function)")
    add("-n", "--limit", type=int, default=20, metavar="N", help="at most N rows; 0 for all (default: 20)")

    question("hosts", "which hosts are slower than others at the same work", alike, 5)
    question("changes", "when each series of runs got slower or faster", apart, 2)

    add = question("maintenance", "which series of like runs changed at a date", alike, 2).add_argument
    add("date", metavar="DATE", help="when the maintenance ended (UTC)")
    add("--days", type=int, default=30, metavar="N", help="use the runs of N days on each side (default: 30)")

    report = command("report", "draw lost hours, the hottest code, hosts and changes as one PDF")
    _add_selection(report)
    report.add_argument("-o", "--output", dest="pdf", required=True, metavar="FILE", help="the PDF to write")
    report.add_argument("--maintenance", metavar="DATE", help="add what changed at this date")
    return parser
