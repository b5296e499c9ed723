"""The files that `--inbox` leaves in a folder. Each is a store; docs/reference/inbox.md has the layout."""

import os
import re
import zlib
from pathlib import Path

_WAITING_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z-.+-[0-9a-f]{8}\.trials")


def waiting(folder: str | os.PathLike[str]) -> list[Path]:
    """The finished files, in the order in which they came. A merge may remove one at any time."""
    return sorted(path for path in Path(folder).iterdir() if _WAITING_NAME.fullmatch(path.name))


def is_intact(path: str | os.PathLike[str]) -> bool:
    """Whether the file has the checksum that its name states."""
    checksum = 0
    with open(path, "rb") as file:
        while piece := file.read(1 << 20):
            checksum = zlib.crc32(piece, checksum)
    return os.fspath(path).endswith(f"-{checksum:08x}.trials")
