"""The folder of a model that masktrail trained. Its layout is described in docs/training.md."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from masktrail.core import MasktrailError
from masktrail.core.settings import Changes, changed, names_of, normalised
from masktrail.formats.staging import staged
from masktrail.models.hub import CONFIG, WEIGHTS, Checkpoint

if TYPE_CHECKING:
    from torch import Tensor, nn

FORMAT_VERSION = 1
LAYERS = Path(__file__).parent / "layers"
_SHIPPED = {"aerial": Path(__file__).parent / "ht_vis" / "aerial"}
_USES = {
    "ht-vis": "use it with detect",
    "shape-motion": "use it with follow",
    "motion": "give it to train shape-motion with --init",
}

T = TypeVar("T")


def find_trained(model: str | Path, *kinds: str) -> Checkpoint | None:
    """The model if it is ours, which must then be of one of `kinds`. None if it is another's.

    A folder wins over a shipped model of the same name, unless it holds no model: runs get such names too.
    """
    folder = Path(model)
    if not (folder / CONFIG).is_file():
        if model not in _SHIPPED:
            return None
        folder = _SHIPPED[str(model)]
    checkpoint = Checkpoint.find(folder)
    config = checkpoint.config
    version, kind = config.get("masktrail"), config.get("model")
    if version is None:
        return None
    if version != FORMAT_VERSION:
        raise MasktrailError(f"model {model} has format version {version!r}; upgrade masktrail to open it")
    classes = config.get("classes")
    named = isinstance(classes, list) and all(isinstance(name, str) for name in classes)
    if kind not in list(_USES) or not named or not isinstance(config.get("settings"), dict):
        raise MasktrailError(f"{folder / CONFIG} lacks the model's kind, classes or settings")
    if kind not in kinds:
        raise MasktrailError(f"model {model} is of the kind {kind}; {_USES[str(kind)]}")
    return replace(checkpoint, name=str(model))


def settings_of(checkpoint: Checkpoint, defaults: T, changes: Changes | None = None) -> T:
    """The model's settings. `changes` may name those in their `RUN_TIME`, which need no other weights.

    Those in `IN_GRAPHS` are part of an export, and cannot be changed there.
    """
    try:
        stored = changed(defaults, normalised(checkpoint.config["settings"], names_of(defaults)))
    except MasktrailError as error:
        raise MasktrailError(f"{checkpoint.folder / CONFIG}: {error}") from error
    settings = changed(stored, normalised(changes or {}, list(getattr(defaults, "RUN_TIME", ()))))
    for name in getattr(defaults, "IN_GRAPHS", ()) if checkpoint.export else ():
        if getattr(settings, name) != getattr(stored, name):
            raise MasktrailError(f"{name} is built into the exported {checkpoint.name}; give --set to export")
    return settings


def refuse_settings(model: object, changes: Changes | None) -> None:
    """For a model that is not ours."""
    if changes:
        raise MasktrailError(f"model {model} has no setting {min(changes)!r}; only trained models have any")


def load_weights(network: "nn.Module", checkpoint: Checkpoint) -> None:
    """Every weight must be in the file, and fit."""
    try:
        network.load_state_dict(checkpoint.weights())
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()[:150]
        raise MasktrailError(f"the weights of {checkpoint.name} do not fit its settings: {cause}") from error


def save_trained(
    folder: Path, kind: str, settings: Any, classes: list[str], weights: Mapping[str, "Tensor"], training: Any
) -> None:
    """Each file is replaced whole. `training` is a record for people."""
    from safetensors.torch import save

    with staged(folder / WEIGHTS) as new:
        new.write_bytes(save({name: value.cpu().contiguous() for name, value in weights.items()}))
    config = {"masktrail": FORMAT_VERSION, "model": kind, "classes": classes, "settings": asdict(settings)}
    with staged(folder / CONFIG) as new:
        new.write_text(json.dumps({**config, "training": training}, indent=2) + "\n")
