"""Frozen dataclasses whose fields users set by name, from a command line or a JSON file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import Field, field, fields, replace
from typing import Any, TypeVar

from masktrail.core.errors import MasktrailError

T = TypeVar("T")
Changes = Mapping[str, Any]


def choice(default: Any, *others: Any) -> Any:
    """A field with one of a few values."""
    return field(default=default, metadata={"options": (default, *others)})


def number(default: float, least: float, most: float) -> Any:
    """A field with a number from `least` to `most`, which is whole if its default is."""
    return field(default=default, metadata={"range": (least, most)})


def names_of(*settings: Any) -> list[str]:
    """The fields of the dataclasses."""
    return [item.name for each in settings for item in fields(each)]


def normalised(changes: Changes, known: list[str]) -> dict[str, Any]:
    """The changes under the fields' own spelling. Any that is not `known` is refused."""
    plain = {str(name).strip().replace("-", "_"): value for name, value in changes.items()}
    if unknown := [name for name in plain if name not in known]:
        raise MasktrailError(f"unknown setting {unknown[0]!r}; choose from {', '.join(known)}")
    return plain


def changed(settings: T, changes: Changes) -> T:
    """`settings` with those of the `changes` that name its fields. A value may be given as text."""
    own: Any = settings
    wanted = [item for item in fields(own) if item.name in changes]
    return replace(own, **{item.name: _checked(item, changes[item.name]) for item in wanted})


def _checked(item: Field[Any], given: Any) -> Any:
    kind: Any = type(item.default)
    value = given
    if isinstance(given, str) and kind is not str:
        with suppress(ValueError):
            value = json.loads(given.lower())
    fits = type(value) is kind or (kind is float and type(value) is int)
    if options := item.metadata.get("options"):
        fits, wanted = fits and value in options, f"one of {', '.join(map(str, options))}"
    elif bounds := item.metadata.get("range"):
        fits = fits and bounds[0] <= value <= bounds[1]
        wanted = f"a {'whole ' * (kind is int)}number from {bounds[0]:g} to {bounds[1]:g}"
    else:
        wanted = "true or false" if kind is bool else "text"
    if not fits:
        raise MasktrailError(f"{item.name} is {wanted}, not {given!r}")
    return kind(value)
