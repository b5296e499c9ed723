"""Sends one request to the program, and reads its reply. cli/python/bridge.hpp is the other end."""

import json
import signal
import subprocess
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from perfvault import errors
from perfvault.installation import find_program

PROTOCOL = 1


@dataclass
class Reply:
    items: dict[str, Any] = field(default_factory=dict)
    columns: list[list[Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def ask(request: Mapping[str, object], options: Mapping[str, object]) -> Reply:
    """`options` are the program's, by their Python names; None is left out."""
    program = find_program()
    words = [word for name, value in options.items() if value is not None for word in _option(name, str(value))]
    try:
        text = json.dumps({"protocol": PROTOCOL, **request}, ensure_ascii=False, allow_nan=False)
        sent = text.encode()
    except UnicodeEncodeError as error:
        raise errors.UsageError(f"{error.object[error.start : error.end]!a} is not valid text") from None
    status, output, messages = _run([str(program), "--python", *words], sent)
    if status == -signal.SIGINT:
        raise KeyboardInterrupt
    if status < 0:
        raise errors.Error(f"{program} was ended by signal {-status} ({signal.strsignal(-status)}) {messages}".strip())

    reply = _parse(output)
    if error_item := reply.items.get("error"):
        raise getattr(errors, error_item["kind"])(_as_keywords(error_item["message"], options))
    if "there is no command '--python'" in messages:
        raise errors.NotInstalled(f"{program} is older than this package; install both from one release")
    if status != 0:
        raise errors.Error(messages.removeprefix("perfvault: ") or f"{program} exited with status {status}")
    for line in messages.splitlines():
        if line.startswith("note: "):
            reply.notes.append(_as_keywords(line.removeprefix("note: "), options))
    return reply


def warn_of(notes: list[str], stacklevel: int) -> None:
    """`stacklevel` is as the caller would give it to `warnings.warn`."""
    for note in notes:
        warnings.warn(note, errors.Note, stacklevel=stacklevel + 1)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _option(name: str, value: str) -> list[str]:
    # After "=", a value that starts with a dash stays a value; but there it cannot be empty.
    return [f"{_flag(name)}={value}"] if value else [_flag(name), ""]


def _as_keywords(message: str, options: Mapping[str, object]) -> str:
    """The options of a chart belong to no analysis, so the program names them as its own."""
    for name in options:
        for after in " ,;.":
            message = message.replace(_flag(name) + after, f"{name}={after}")
    return message


def _run(command: list[str], sent: bytes) -> tuple[int, bytes, str]:
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise errors.NotInstalled(f"cannot run {command[0]}: {error.strerror}") from None
    with process:
        try:
            output, messages = process.communicate(sent)
        except BaseException:
            process.terminate()  # unlike a kill, it lets the program remove an unfinished file
            process.wait()
            raise
    return process.returncode, output, messages.decode(errors="replace").strip()


def _parse(output: bytes) -> Reply:
    reply = Reply()
    for line in output.splitlines():
        ((key, value),) = json.loads(line).items()
        if key == "columns":
            for column, more in zip(reply.columns, value, strict=True):
                column += more
        elif key == "note":
            reply.notes.append(value)
        else:
            reply.items[key] = value
            if key == "fields":
                reply.columns = [[] for _ in value]
    return reply
