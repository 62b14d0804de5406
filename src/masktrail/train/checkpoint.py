"""The state that resuming needs, and the model that a run keeps."""

import json
import pickle
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from masktrail.core import MasktrailError
from masktrail.formats.staging import staged
from masktrail.models.folder import save_trained
from masktrail.models.hub import CONFIG, WEIGHTS
from masktrail.results.output import nearest_folder
from masktrail.train.options import Options
from masktrail.train.task import Figures, Task

CHECKPOINT = "checkpoint.pt"


@dataclass
class Standing:
    """`seconds` is the time spent in the loop, over all sittings. `best` is empty until a validation."""

    step: int = 0
    seconds: float = 0
    best: Figures = field(default_factory=dict)
    validated_step: int = 0
    validated_share: float = 0


def check_folder(folder: Path, options: Options) -> None:
    """Refuse, before any work, a folder whose contents are to be left alone."""
    nearest_folder(folder, "a model")
    if options.overwrite or (options.resume and (folder / CHECKPOINT).exists()):
        return
    if taken := [name for name in (CHECKPOINT, WEIGHTS, CONFIG) if (folder / name).exists()]:
        go_on = "--resume to go on, or " * (CHECKPOINT in taken)
        raise MasktrailError(f"{folder} holds {taken[0]}; pass {go_on}--overwrite to replace it")


def read_tensors(path: Path) -> Any:
    """A file of `torch.save`. It can hold no code."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (EOFError, KeyError, IndexError, RuntimeError, ValueError, pickle.UnpicklingError) as error:
        raise MasktrailError(f"{path} is damaged, or holds more than tensors") from error


class Keeper:
    """Writes a task's files. Each is replaced whole, so a kill leaves the last good one."""

    def __init__(
        self, folder: Path, task: Task, optimiser: torch.optim.Optimizer, job: dict[str, Any]
    ) -> None:
        self._folder, self._task, self._optimiser = folder, task, optimiser
        self._job = {
            "model": task.kind,
            "labels": task.fingerprint,
            **asdict(task.settings),
            **asdict(task.recipe),
            **job,
        }

    def restore(self) -> Standing:
        """Take up the checkpoint, if there is one."""
        path = self._folder / CHECKPOINT
        if not path.exists():
            return Standing()
        saved = read_tensors(path)
        if not isinstance(saved, dict) or "standing" not in saved:
            raise MasktrailError(f"{path} is not a masktrail checkpoint")
        earlier = json.loads(saved["job"])
        if other := [name for name, value in self._job.items() if earlier.get(name) != value]:
            raise MasktrailError(
                f"{self._folder} cannot be resumed: it was not trained with the same {other[0]}"
            )
        self._task.network.load_state_dict(saved["network"])
        self._optimiser.load_state_dict(saved["optimiser"])
        return Standing(**saved["standing"])

    def save_state(self, standing: Standing) -> None:
        saved = {
            "job": json.dumps(self._job),
            "standing": asdict(standing),
            "network": self._task.network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
        }
        with staged(self._folder / CHECKPOINT) as new, new.open("wb") as file:
            try:
                torch.save(saved, file)
            except RuntimeError as error:
                raise MasktrailError(f"cannot write to {self._folder}; is its disk full?") from error

    def save_model(self, standing: Standing, settings: Any) -> None:
        task = self._task
        weights = {
            # Batch norm's folded gains may be too large for float16.
            name: value.half() if task.recipe.half and value.ndim > 1 else value
            for name, value in task.network.state_dict().items()
        }
        record = {
            "step": standing.step,
            "held out": standing.best,
            "seed": self._job["seed"],
            **asdict(task.recipe),
        }
        save_trained(self._folder, task.kind, settings, task.classes, weights, record)
