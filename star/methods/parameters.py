"""Typed parameters, checked alike whether they come from Python or as text from the command line."""

import math
from collections.abc import Sequence
from dataclasses import Field, field
from numbers import Integral, Real
from typing import Any

from star.errors import InputError

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def number(default: float, lowest: float, highest: float) -> Any:
    """A parameter within bounds: a whole number if its default is one."""
    return field(default=default, metadata={"bounds": (lowest, highest)})


def choice(*options: str) -> Any:
    """One of the options, by default the first."""
    return field(default=options[0], metadata={"options": options})


def several(default: str, options: Sequence[str]) -> Any:
    """Some of the options, joined by `+`."""
    return field(default=default, metadata={"options": tuple(options), "several": True})


def text() -> Any:
    """Any text, by default none."""
    return field(default="", metadata={"text": True})


def valid_values(parameter: Field[Any]) -> str:
    if "bounds" in parameter.metadata:
        kind = "a whole number" if isinstance(parameter.default, int) else "a number"
        return "{} from {:g} to {:g}".format(kind, *parameter.metadata["bounds"])
    if "options" in parameter.metadata:
        start = "one or more (joined by +) of" if "several" in parameter.metadata else "one of"
        return f"{start} {', '.join(parameter.metadata['options'])}"
    return "text" if "text" in parameter.metadata else "true or false"


def checked(method: str, parameter: Field[Any], value: object) -> Any:
    """The value in the parameter's type."""
    converted = _converted(parameter, value)
    if converted is None:
        raise InputError(f"{method}: {parameter.name} must be {valid_values(parameter)}, not {value!r}")
    return converted


def _converted(parameter: Field[Any], value: object) -> Any:
    if "bounds" in parameter.metadata:
        whole = isinstance(parameter.default, int)
        if isinstance(value, bool) or not isinstance(value, str | Integral if whole else str | Real):
            return None
        try:
            amount = (int if whole else float)(str(value))
        except ValueError:
            amount = math.nan
        lowest, highest = parameter.metadata["bounds"]
        return amount if lowest <= amount <= highest else None
    if "text" in parameter.metadata:
        return value if isinstance(value, str) else None
    word = str(value).strip().lower()
    if "options" in parameter.metadata:
        parts = word.split("+") if "several" in parameter.metadata else [word]
        return word if set(parts) <= set(parameter.metadata["options"]) else None
    return _TRUTHS.get(word)
