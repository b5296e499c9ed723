"""Parses, calls and prints. The exit status is 1 for a failure, and 2 for a wrong request."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from perfvault.errors import Error, UsageError
from perfvault.lake import Lake, compact, publish, questions, withdraw
from perfvault.lake.arguments import make_parser
from perfvault.lake.questions import Answer, counted


def print_message(text: str) -> None:
    """Names come from files that others wrote, and must not steer the terminal."""
    sys.stdout.flush()
    shown = (letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text)
    print("".join(shown), file=sys.stderr)


def _publish(arguments: argparse.Namespace) -> int:
    done = publish(arguments.stores, arguments.lake, replace=arguments.replace, drain=arguments.drain)
    for problem in done.problems:
        print_message(f"perfvault: left out: {problem}")
    others = {"replaced": done.replaced, "there already": done.held, "withdrawn before": done.withdrawn}
    told = "".join(f"; {count:,} {fate}" for fate, count in others.items() if count)
    print(f"Published {counted(done.new, 'trial')}{told}.")
    if done.changed:
        print_message(
            f"The name, tags, rules or importer of {counted(done.changed, 'trial')} differ from the lake's copy, which "
            + ("lies in another month and stays." if arguments.replace else "stays; --replace writes them again.")
        )
    return 1 if done.problems else 0


def _compact(arguments: argparse.Namespace) -> None:
    done = compact(arguments.lake, grace_hours=arguments.grace)
    print(f"Rewrote {counted(done.merged, 'batch', 'batches')} as {done.written:,}, and deleted {done.deleted:,}.")
    if done.waiting:
        print(f"Kept {counted(done.waiting, 'replaced batch', 'replaced batches')} until the grace is over.")
    if done.abandoned:
        print(f"Removed {counted(done.abandoned, 'unfinished batch', 'unfinished batches')} of killed writers.")


def _withdraw(arguments: argparse.Namespace) -> None:
    names = withdraw(arguments.lake, arguments.trials)
    print(f"Withdrew {counted(len(names), 'trial')}.")
    print_message(
        "Withdrawn rows stay on disk until 'compact' has rewritten their batch and, after its grace, deleted it."
    )


def _report(lake: Lake, date: str | None) -> list[Answer]:
    answers = [questions.maintenance(lake.snapshot(), date)] if date else []
    snapshot = lake.snapshot()
    standing = [questions.lost(snapshot), questions.hottest(snapshot, by="library"), questions.hottest(snapshot)]
    return [*standing, questions.hosts(snapshot), questions.changes(snapshot), *answers]


def _scope(arguments: argparse.Namespace) -> str:
    parts = [str(Path(arguments.lake).absolute()), *arguments.app, getattr(arguments, "experiment", None)]
    parts += [arguments.since and f"since {arguments.since}", arguments.until and f"until {arguments.until}"]
    return ", ".join(filter(None, parts))


def _read(arguments: argparse.Namespace) -> None:
    # These load pandas, which a publisher can do without.
    from perfvault.lake.drawing import draw
    from perfvault.lake.printing import print_rows

    options = vars(arguments).copy()
    command, path, form, pdf = (options.pop(name, None) for name in ("command", "lake", "format", "pdf"))
    selection = {name: options.pop(name) for name in ("engine", "master", "app", "since", "until")}
    if pdf and not pdf.lower().endswith(".pdf"):
        raise UsageError(f"'{pdf}' must end in .pdf")
    with Lake(path, **selection) as lake:
        if command == "query":
            query = sys.stdin.read() if arguments.sql is None else arguments.sql
            if not query.strip():
                raise UsageError("give an SQL statement, as an argument or on standard input")
            return print_rows(lake.snapshot().stream(query), form)
        if command == "report":
            answers = _report(lake, arguments.maintenance)
        else:
            answers = [getattr(questions, command)(lake.snapshot(), **options)]
            print_rows(answers[0].rows.to_reader(), form, answers[0].question)
            for note in answers[0].notes:
                print_message(f"note: {note}")
    if pdf:
        draw(answers, pdf, _scope(arguments))
        print_message(f"Wrote {pdf}.")


def main(words: Sequence[str] | None = None) -> int:
    parser = make_parser()
    arguments, rest = parser.parse_known_args(words)
    # argparse cannot place an optional operand that follows an option.
    if arguments.command == "query" and arguments.sql is None and len(rest) == 1 and " " in rest[0]:
        arguments.sql = rest.pop()
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        status = {"publish": _publish, "compact": _compact, "withdraw": _withdraw}.get(arguments.command, _read)(
            arguments
        )
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (Error, OSError) as error:
        print_message(f"perfvault: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    # A batch system ends a job with this signal, and drafts are then removed as after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.exit(main())
