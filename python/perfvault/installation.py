"""Finds the program `perfvault` and its SQLite extension."""

import os
import shutil
import sys
from pathlib import Path

from perfvault.errors import NotInstalled


def find_program() -> Path:
    """The program that $PERFVAULT_PROGRAM names, else the one on PATH, else one near this package."""
    if setting := os.environ.get("PERFVAULT_PROGRAM"):
        if found := shutil.which(os.path.expanduser(setting)):
            return Path(found).resolve()
        raise NotInstalled(f"PERFVAULT_PROGRAM is '{setting}', which is not a program that can be run")
    # A notebook's kernel often runs without its environment on PATH.
    checkout = Path(__file__).resolve().parent.parent.parent
    nearby = [Path(sys.prefix, "bin"), os.path.expanduser("~/.local/bin"), checkout / "build"]
    if found := shutil.which("perfvault", path=os.pathsep.join([*os.get_exec_path(), *map(str, nearby)])):
        return Path(found).resolve()
    raise NotInstalled("the program perfvault is not on PATH; install it, or set PERFVAULT_PROGRAM to its file")


def find_extension() -> Path:
    """The file that $PERFVAULT_EXTENSION names, else the extension that was built or installed with the program."""
    if setting := os.environ.get("PERFVAULT_EXTENSION"):
        places = [Path(setting).expanduser()]
    else:
        folder = find_program().parent
        places = [folder / "perfvault.so", folder.parent / "lib" / "perfvault" / "perfvault.so"]
    for place in places:
        if place.is_file():
            return place.resolve()
    looked_at = " or ".join(map(str, places))
    raise NotInstalled(f"the SQLite extension is not at {looked_at}; set PERFVAULT_EXTENSION to its file")
