"""From the names that a user types to a model's classes."""

from collections.abc import Sequence

from masktrail.core import MasktrailError
from masktrail.core.names import SYNONYMS, class_key

_UNUSED = "N/A"


def choose_classes(labels: Sequence[str], names: str | Sequence[str] | None) -> list[int]:
    """The places in `labels` of the classes named, or of all. A text may list several, with commas."""
    known = {class_key(label): label for label in labels if label != _UNUSED}
    entries = [names] if isinstance(names, str) else names or ()
    wanted = [name.strip() for entry in entries for name in entry.split(",") if name.strip()]
    if entries and not wanted:
        raise MasktrailError("the list of classes is empty; leave it out to find every class")
    keys = {_key_of(name, known) for name in wanted} or set(known)
    return [place for place, label in enumerate(labels) if class_key(label) in keys]


def _key_of(name: str, known: dict[str, str]) -> str:
    key = class_key(name)
    spellings = [key, key.removesuffix("s"), key.removesuffix("es")]
    spellings += [other for group in SYNONYMS if set(group) & set(spellings) for other in group]
    unspaced = {other.replace(" ", ""): other for other in known}
    for spelling in spellings:
        if found := unspaced.get(spelling.replace(" ", "")):
            return found
    raise MasktrailError(f"unknown class {name!r}; the model knows {', '.join(sorted(known.values()))}")
