"""Which classes are scored, and which of the prediction's names mean which of the truth's."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from masktrail.core import Clip, MasktrailError
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.core.names import SYNONYMS, class_key
from masktrail.formats.files import warn

LEFT_OUT = -1
IGNORED_REGION = -2
"""It excuses a prediction that lies mostly inside it."""
DISTRACTOR = -3
"""It excuses a prediction that matches it, as in MOT17 and VisDrone."""
_REGIONS = {"ignore", "ignored", "ignore region", "ignored region", "ignored regions", "void"}
_DISTRACTORS = {"person on vehicle", "static person", "distractor", "reflection", "others"}


@dataclass(frozen=True)
class Classes:
    """The truth knows the first `known` of `names`; the rest are only predicted.

    `truth` and `prediction` give each label's place in `names`, or one of the negative codes above.
    """

    names: list[str]
    known: int
    agnostic: bool
    truth: dict[str, int]
    prediction: dict[str, int]


def assign_classes(
    pairs: Sequence[tuple[Clip, Clip]],
    true_labels: Mapping[str, bool],
    predicted_labels: Collection[str],
    chosen: Collection[str],
    agnostic: bool,
) -> Classes:
    """Keep the `chosen` classes, or all. A side that names no classes is kept whole and matches any class.

    `true_labels` says of each label whether it has an object that is not marked to be ignored.
    """
    # The clips of one file share their categories.
    tables = {id(truth.categories): truth.categories for truth, _ in pairs}.values()
    declared = dict.fromkeys(name for table in tables for name in table.values())
    unscored = {}
    for label in [*declared, *true_labels]:
        if class_key(label) in _REGIONS:
            unscored[label] = IGNORED_REGION
        elif not true_labels.get(label) and class_key(label) in _DISTRACTORS:
            unscored[label] = DISTRACTOR
        elif not true_labels.get(label) and label not in declared:
            unscored[label] = LEFT_OUT
    listed = [label for label in [*declared, *true_labels] if label not in unscored]
    truths = [label for label in true_labels if label not in unscored]
    predictions = list(predicted_labels)
    true_named, found_named = (set(side) - {DEFAULT_LABEL} for side in (truths, predictions))
    class_of = _class_names(listed, predictions, chosen if true_named or found_named else ())
    if true_named:
        truths = [label for label in truths if label in class_of]
    if found_named:
        predictions = [label for label in predictions if label in class_of]
    if len(found_named) > 1 and not (true_named or chosen or agnostic):
        warn(f"the truth names no classes, so {_some(found_named)} all count; choose with --classes")

    agnostic = agnostic or not true_named or bool(predictions and not found_named)
    if agnostic:
        listed = [DEFAULT_LABEL]
        class_of = dict.fromkeys([*listed, *truths, *predictions], DEFAULT_LABEL)
    known = dict.fromkeys(class_of[label] for label in listed if label in class_of)
    strangers = dict.fromkeys(class_of[label] for label in predictions if class_of[label] not in known)
    if strangers and not any(class_of[label] in known for label in predictions):
        raise MasktrailError(
            f"{pairs[0][1].origin} predicts {_some(predictions)}, but {pairs[0][0].origin} labels "
            f"{_some(true_named)}; join names with --classes A+B, or ignore them with --class-agnostic"
        )
    if strangers:
        warn(f"the truth has no class {_some(strangers)}, so those predictions are not scored")
    places = {name: place for place, name in enumerate(known | strangers)}
    return Classes(
        list(places),
        len(known),
        agnostic,
        dict.fromkeys(true_labels, LEFT_OUT)
        | unscored
        | {label: places[class_of[label]] for label in truths},
        dict.fromkeys(predicted_labels, LEFT_OUT) | {label: places[class_of[label]] for label in predictions},
    )


def _class_names(listed: list[str], predicted: Collection[str], chosen: Collection[str]) -> dict[str, str]:
    """The class of each label that is kept, in the truth's spelling. A chosen `car+van` makes one of two."""
    spellings = {class_key(label): label for label in reversed(listed)}
    for group in SYNONYMS:
        if name := next((spellings[key] for key in group if key in spellings), None):
            spellings = dict.fromkeys(group, name) | spellings
    spellings = {class_key(label): label for label in predicted} | spellings
    class_of = {label: spellings[class_key(label)] for label in [*listed, *predicted]}
    kept = {}
    for entry in chosen:
        members = [entry] if class_key(entry) in spellings else entry.split("+")
        for member in members:
            if (name := spellings.get(class_key(member))) is None:
                raise MasktrailError(f"neither side has the class {member}; they have {_some(class_of)}")
            kept[name] = entry if len(members) > 1 else name
    return {label: kept.get(name, name) for label, name in class_of.items() if name in kept or not chosen}


def _some(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    return ", ".join(distinct[:8]) + (f" and {len(distinct) - 8} more" if len(distinct) > 8 else "")
