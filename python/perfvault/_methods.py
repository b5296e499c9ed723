"""Makes a method from the program's description of an analysis."""

import datetime
import inspect
import numbers
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from perfvault._values import plain
from perfvault.errors import UsageError
from perfvault.result import Result, fetch

Description = Mapping[str, Any]

_TYPES: dict[str, Any] = {
    "flag": bool,
    "count": int,
    "number": float,
    "percent": float | str,
    "duration": float | str | datetime.timedelta,
    "date": str | datetime.date,
    "trials": str | int,
    "trial": str | int,
}
_HINTS = {
    "percent": "A percentage: 5 or '5%' means 5%.",
    "duration": "In seconds, or such as '250ms'.",
    "trials": "An integer is a trial's id.",
    "trial": "An integer is a trial's id.",
}


def method_for(analysis: Description) -> Callable[..., Result]:
    name = analysis["method"]
    parameters = sorted(analysis["parameters"], key=lambda each: (not each["is_operand"], not each["is_required"]))
    by_keyword = {parameter["keyword"]: parameter for parameter in parameters}
    signature = inspect.Signature([_in_signature(parameter) for parameter in parameters], return_annotation=Result)
    default_limit = int(by_keyword.get("limit", {}).get("default") or 0)

    def method(self: Any, /, *operands: object, **keywords: object) -> Result:
        try:
            given = signature.bind(*operands, **keywords).arguments
        except TypeError as error:
            raise TypeError(f"{name}(): {error}; help(store.{name}) lists the arguments") from None
        arguments = [
            (by_keyword[keyword]["name"], text)
            for keyword, value in given.items()
            for text in _texts(by_keyword[keyword], value)
        ]
        request = {"kind": "analysis", "analysis": analysis["name"], "arguments": arguments}
        return fetch(request, self._options, unasked_limit=default_limit if given.get("limit") is None else 0)

    self_parameter = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    method.__signature__ = signature.replace(parameters=[self_parameter, *signature.parameters.values()])  # type: ignore[attr-defined]
    method.__name__, method.__qualname__, method.__module__ = name, f"Store.{name}", "perfvault.store"
    method.__doc__ = _docstring(analysis, parameters)
    return method


def _in_signature(parameter: Description) -> inspect.Parameter:
    kind, written = parameter["type"], parameter["default"]
    annotation: Any = Literal[tuple(parameter["choices"])] if parameter["choices"] else _TYPES.get(kind, str)
    if parameter["placeholder"] == "LIST":
        annotation = str | int | Iterable[int]
    elif parameter["repeats"]:
        annotation = (
            annotation | list[annotation] | dict[str, Any] if _takes_pairs(parameter) else annotation | list[annotation]
        )
    default: object
    if parameter["is_required"]:
        default = inspect.Parameter.empty
    elif kind == "flag":
        default = False
    elif written:
        default = int(written) if written.isdigit() else written
    else:
        default, annotation = None, annotation | None
    place = inspect.Parameter.POSITIONAL_OR_KEYWORD if parameter["is_operand"] else inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(parameter["keyword"], place, default=default, annotation=annotation)


def _takes_pairs(parameter: Description) -> bool:
    return bool(parameter["repeats"]) and "=" in parameter["placeholder"]


def _texts(parameter: Description, value: object) -> list[str]:
    """The value as the command line would have it, a text for each time that the option is given."""
    if value is None:
        return []
    if isinstance(value, Mapping) and _takes_pairs(parameter):
        pairs = [f"{key}={_with_commas(parameter, each)}" for key, each in value.items()]
        return [",".join(pairs)] if "," in parameter["placeholder"] else pairs
    if parameter["repeats"]:
        return _several(parameter, value, may_be_empty=not parameter["is_operand"])
    return [_with_commas(parameter, value) if parameter["placeholder"] == "LIST" else _text(parameter, value)]


def _several(parameter: Description, value: object, *, may_be_empty: bool = False) -> list[str]:
    values = value if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else [value]
    texts = [_text(parameter, each) for each in values]
    if not texts and not may_be_empty:  # to leave it out would select everything
        raise UsageError(f"{parameter['keyword']}= is empty, and so selects nothing")
    return texts


def _with_commas(parameter: Description, value: object) -> str:
    return ",".join(_several(parameter, value))


def _text(parameter: Description, value: object) -> str:
    keyword, kind = parameter["keyword"], parameter["type"]
    if isinstance(value, bool) and kind != "flag":
        raise TypeError(f"{keyword}= takes a value, not {value}")
    try:
        simple = plain(value)
    except TypeError as error:
        raise TypeError(f"{keyword}=: {error}") from None
    if simple is None:
        raise UsageError(f"{keyword}= was given a missing value, {value}")
    # A row of a DataFrame that also has real numbers holds its integers as floats.
    if isinstance(simple, float) and simple.is_integer() and kind in ("count", "trial", "trials"):
        simple = int(simple)
    return f"@{simple}" if kind in ("trial", "trials") and isinstance(value, numbers.Real) else str(simple)


def _docstring(analysis: Description, parameters: list[Description]) -> str:
    def wrapped(text: str, indent: str = "") -> str:
        return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)

    def described(parameter: Description) -> str:
        words = [parameter["help"].rstrip(".") + ".", _HINTS.get(parameter["type"], "")]
        if parameter["name"] == "fail_above":
            words.append("In Python a failed gate raises nothing; the result's `verdict` is false.")
        if parameter["repeats"]:
            words.append("A list or a dict gives several." if _takes_pairs(parameter) else "A list gives several.")
        return f"{parameter['keyword']}\n" + wrapped(" ".join(filter(None, words)), "    ")

    def returned(view: Description) -> str:
        heading = f"Result, with {view['chosen_by']}" if view["chosen_by"] else "Result"
        return heading + "\n" + wrapped(f"{view['summary']}: {', '.join(view['keys'])}.", "    ")

    sections = {
        "Parameters": map(described, parameters),
        "Returns": map(returned, analysis["views"]),
        "Examples": (f">>> {call}" for call in dict.fromkeys(analysis["examples"])),
    }
    parts = [analysis["summary"] + ".", *map(wrapped, analysis["details"].splitlines())]
    parts += ["\n".join([title, "-" * len(title), *lines]) for title, lines in sections.items()]
    return "\n\n".join(parts)
