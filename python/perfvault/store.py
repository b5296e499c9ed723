"""A store, with `sql` and a method for each of the program's analyses."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perfvault._methods import method_for
from perfvault._program import ask, warn_of
from perfvault._values import Plain, plain
from perfvault.errors import UsageError
from perfvault.result import Result, fetch


class Store:
    """A perfvault store, as `perfvault.open` gives it.

    Each call runs the program on the store as it is then. So nothing is locked between calls, and any thread
    may call. The methods for analyses are those of the installed program, and appear with the first store.
    """

    def __init__(self, path: str | os.PathLike[str], *, wait: float = 600, jobs: int | None = None) -> None:
        self.path = Path(path).expanduser().absolute()
        self._options: dict[str, object] = {"db": self.path, "wait": wait, "jobs": jobs}
        self._add_methods()

    def _add_methods(self) -> None:
        reply = ask({"kind": "describe"}, self._options)
        for analysis in reply.items["analyses"]:
            setattr(Store, analysis["method"], method_for(analysis))
        warn_of(reply.notes, stacklevel=4)

    def sql(self, query: str, parameters: Iterable[object] | Mapping[str, object] = ()) -> Result:
        """The rows of one read-only SQLite statement, with the tables and functions of `perfvault sql`.

        `parameters` is a list for the query's `?`, or a dict for its `:name`.

        >>> store.sql("select event, exclusive_mean from profile where trial_id = ?", [8])
        """
        if isinstance(parameters, str | bytes) or not isinstance(parameters, Iterable):
            raise TypeError(f"parameters takes a list or a dict, such as [{parameters!r}]")
        bound = (
            {name: _parameter(value) for name, value in parameters.items()}
            if isinstance(parameters, Mapping)
            else list(map(_parameter, parameters))
        )
        return fetch({"kind": "sql", "query": query, "parameters": bound}, self._options)

    def __repr__(self) -> str:
        return f"perfvault.open({str(self.path)!r})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A worker process that is handed a store has opened none, and lacks the methods."""
        vars(self).update(state)
        if not hasattr(Store, "list"):
            self._add_methods()

    if TYPE_CHECKING:

        def __getattr__(self, analysis: str) -> Callable[..., Result]: ...


def _parameter(value: object) -> Plain:
    simple = plain(value)
    if isinstance(simple, float) and math.isinf(simple):
        raise UsageError("a parameter cannot be infinite; write 9e999 in the query")
    return simple
