"""Where a lake's files lie. docs/internals/lake-format.md is the specification."""

import json
import os
import re
import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from perfvault.errors import Error

LAYOUT_VERSION = 1
_MARKER = "lake.json"
_LONGEST_FOLDER_NAME = 255


class LakeError(Error):
    """The lake is missing, damaged or of a newer layout, or cannot hold what it was given."""


def application_folder(application: str) -> str:
    """Escapes ASCII only: Spark, Hive and Trino read each %XX as a character, and DuckDB and Polars as a byte."""
    escaped = re.sub(r"[^A-Za-z0-9._\-\x80-\U0010ffff]", lambda found: f"%{ord(found[0]):02X}", application)
    if escaped.lower() in ("null", "__hive_default_partition__"):  # engines take these for NULL
        escaped = f"%{ord(escaped[0]):02X}{escaped[1:]}"
    folder = f"application={escaped}"
    if len(folder.encode()) > _LONGEST_FOLDER_NAME:
        raise LakeError(
            f"the application's name '{application}' is too long for a folder; shorten it with 'perfvault rename'"
        )
    return folder


@dataclass(frozen=True, order=True)
class Partition:
    application: str
    month: str

    @property
    def folder(self) -> str:
        return f"{application_folder(self.application)}/month={self.month}"


@dataclass(frozen=True, order=True)
class Batch:
    partition: Partition
    name: str

    @staticmethod
    def new(partition: Partition, replaces: Collection["Batch"] = ()) -> "Batch":
        """Its name sorts after those that it replaces, so that its rows are the ones that count."""
        generation = max((int(old.name.partition("-")[0]) + 1 for old in replaces), default=0)
        return Batch(partition, f"{generation:06}-{uuid.uuid4().hex}")


def _entries(folder: Path, pattern: str) -> list[str]:
    """Of the names in the folder that match, the pattern's group."""
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return []
    return sorted(found[1] for name in names if (found := re.fullmatch(pattern, name, re.DOTALL)))


class Folder:
    """A lake's folder, of a layout that this release knows."""

    def __init__(self, path: str | os.PathLike[str], *, create: bool = False) -> None:
        self.root = Path(path).expanduser().absolute()
        self.unfinished = self.root / "_tmp"
        if create and not (self.root / _MARKER).exists():
            self._create()
        try:
            version = json.loads((self.root / _MARKER).read_bytes())["layout"]
            is_newer = version > LAYOUT_VERSION
        except (FileNotFoundError, NotADirectoryError):
            raise LakeError(f"there is no lake at {path}; 'publish STORE... LAKE' makes one") from None
        except (ValueError, KeyError, TypeError):
            raise LakeError(f"{self.root / _MARKER} is damaged; restore it from a backup") from None
        if is_newer:
            raise LakeError(
                f"the lake at {path} has layout {version}, and this release knows layouts up to {LAYOUT_VERSION}; "
                "install a newer perfvault"
            )

    def _create(self) -> None:
        # Another publisher may be doing the same. It writes nothing else before the marker.
        is_taken = self.root.exists() and (not self.root.is_dir() or set(os.listdir(self.root)) - {"_tmp"})
        if is_taken and not (self.root / _MARKER).exists():
            raise LakeError(f"{self.root} is neither a lake nor an empty folder; name the lake last, after the stores")
        self.unfinished.mkdir(parents=True, exist_ok=True)
        draft = self.unfinished / f"{uuid.uuid4().hex}.json"
        draft.write_text(json.dumps({"format": "perfvault lake", "layout": LAYOUT_VERSION}) + "\n")
        sync(draft)
        draft.replace(self.root / _MARKER)

    def file(self, table: str, batch: Batch) -> Path:
        return self.root / table / batch.partition.folder / f"{batch.name}.parquet"

    def replacement_list(self, batch: Batch) -> Path:
        return self.root / "_replaces" / batch.partition.folder / f"{batch.name}.json"

    def applications(self) -> list[str]:
        return sorted(map(unquote, _entries(self.root / "trial", "application=(.+)")))

    def partitions(self, application: str) -> list[Partition]:
        months = _entries(self.root / "trial" / application_folder(application), r"month=(\d{4}-\d\d)")
        return [Partition(application, month) for month in months]

    def all_partitions(self) -> Iterator[Partition]:
        for application in self.applications():
            yield from self.partitions(application)

    def replacements(self, partition: Partition) -> dict[Batch, list[Batch]]:
        """The batches that each merged one replaces, for as long as those may still be there."""
        replaced = {}
        for name in _entries(self.root / "_replaces" / partition.folder, r"(\d+-[0-9a-f]+)\.json"):
            batch = Batch(partition, name)
            try:
                replaced[batch] = [
                    Batch(partition, old) for old in json.loads(self.replacement_list(batch).read_bytes())
                ]
            except FileNotFoundError:
                continue
        return replaced

    def batches(self, partition: Partition) -> list[Batch]:
        """Those that are committed and not replaced. They stay readable for at least the grace of `compact`."""
        # The lists are read first, since each is deleted after the batches that it names.
        replacements = self.replacements(partition)
        names = _entries(self.root / "trial" / partition.folder, r"(\d+-[0-9a-f]+)\.parquet")
        committed = {Batch(partition, name) for name in names}
        return sorted(committed - {old for batch in committed for old in replacements.get(batch, [])})


def sync(path: Path) -> None:
    """Makes a file's bytes, or a folder's names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
