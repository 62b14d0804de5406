"""Which classes are scored, and which of the prediction's names mean which of the truth's."""

import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from masktrail.core import Clip, MasktrailError, MasktrailWarning
from masktrail.core.frame import DEFAULT_LABEL

LEFT_OUT = -1
IGNORED_REGION = -2
_REGIONS = {"ignore", "ignored", "ignore region", "ignored region", "ignored regions", "void"}
_SYNONYMS = [("person", "pedestrian"), ("motorcycle", "motorbike", "motor")]
"""What COCO, MOTChallenge, YouTube-VIS and VisDrone call the same things."""


def class_key(name: str) -> str:
    """Letter case and the kind of gap between words do not tell classes apart."""
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()


@dataclass(frozen=True)
class Classes:
    """The truth knows the first `known` of `names`; the rest are only predicted.

    `truth` and `prediction` give each label's place in `names`, or LEFT_OUT or IGNORED_REGION.
    """

    names: list[str]
    known: int
    agnostic: bool
    truth: dict[str, int]
    prediction: dict[str, int]


def assign_classes(
    pairs: Sequence[tuple[Clip, Clip]],
    true_labels: Collection[str],
    predicted_labels: Collection[str],
    chosen: Collection[str],
    agnostic: bool,
) -> Classes:
    """Keep the `chosen` classes, or all. A side that names no classes is kept whole and matches any class."""
    regions = {label for label in true_labels if class_key(label) in _REGIONS}
    true_named, found_named = (
        set(side) - regions - {DEFAULT_LABEL} for side in (true_labels, predicted_labels)
    )
    # The clips of one file share their categories.
    tables = {id(truth.categories): truth.categories for truth, _ in pairs}.values()
    spellings: dict[str, str] = {}
    for label in [*(name for table in tables for name in table.values()), *true_labels]:
        if class_key(label) not in _REGIONS:
            spellings.setdefault(class_key(label), label)
    aliases = {name: key for group in _SYNONYMS for key in group if key in spellings for name in group}

    def key(label: str) -> str:
        return (
            class_key(label)
            if class_key(label) in spellings
            else aliases.get(class_key(label), class_key(label))
        )

    kept = {key(name) for name in chosen}
    if unknown := kept - spellings.keys() - {key(label) for label in predicted_labels}:
        have = _some([*spellings.values(), *predicted_labels])
        raise MasktrailError(
            f"neither the truth nor the prediction has the class {_some(unknown)}; they have {have}"
        )
    truths = [label for label in true_labels if not (kept and true_named) or key(label) in kept]
    predictions = [label for label in predicted_labels if not (kept and found_named) or key(label) in kept]
    agnostic = agnostic or not true_named or bool(predicted_labels and not found_named)
    if agnostic:
        names, known, places = [DEFAULT_LABEL], 1, {key(label): 0 for label in [*truths, *predictions]}
    else:
        spellings = {name: label for name, label in spellings.items() if not kept or name in kept}
        strangers = {key(label): label for label in predictions if key(label) not in spellings}
        if strangers and all(key(label) in strangers for label in predictions):
            raise MasktrailError(
                f"{pairs[0][1].origin} predicts {_some(predictions)}, but {pairs[0][0].origin} labels "
                f"{_some(true_named)}; to let any class match any other, use --class-agnostic"
            )
        if strangers:
            message = (
                f"the truth has no class {_some(strangers.values())}, so those predictions are not scored"
            )
            warnings.warn(message, MasktrailWarning, stacklevel=4)
        names, known = [*spellings.values(), *strangers.values()], len(spellings)
        places = {name: place for place, name in enumerate([*spellings, *strangers])}
    true_places = {label: places[key(label)] for label in truths if label not in regions}
    return Classes(
        names,
        known,
        agnostic,
        dict.fromkeys(true_labels, LEFT_OUT) | true_places | dict.fromkeys(regions, IGNORED_REGION),
        dict.fromkeys(predicted_labels, LEFT_OUT) | {label: places[key(label)] for label in predictions},
    )


def _some(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    return ", ".join(distinct[:8]) + (f" and {len(distinct) - 8} more" if len(distinct) > 8 else "")
