"""From a model to an exported folder that has been checked."""

from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from masktrail.core import MasktrailError
from masktrail.core.extras import require
from masktrail.core.settings import Changes
from masktrail.export.checking import Agreement, difference
from masktrail.export.cost import Cost, costing
from masktrail.export.papers import write_papers
from masktrail.export.trial import Trial
from masktrail.formats import replacing
from masktrail.formats.staging import staged
from masktrail.models.folder import find_trained, refuse_settings, settings_of
from masktrail.models.ht_vis import HtVisSettings
from masktrail.models.hub import Checkpoint
from masktrail.models.sam2 import DEFAULT_MODEL
from masktrail.models.shape_motion import ShapeMotionSettings
from masktrail.models.shape_motion.network import OUTLINER
from masktrail.results import Progress
from masktrail.runtime import open_runtime
from masktrail.runtime.exported import SUFFIXES, Export

if TYPE_CHECKING:
    from masktrail.export.recording import Calls

_SETTINGS = {"ht-vis": HtVisSettings(), "shape-motion": ShapeMotionSettings()}
_WRONG = 0.1
"""A difference that neither rounding nor a few ties, decided the other way, can explain."""


@dataclass(frozen=True)
class Report:
    """`differences` is each step's relative error against PyTorch, and `agreement` is that of a whole run."""

    folder: Path
    differences: dict[str, float]
    agreement: Agreement
    cost: Cost | None
    """Of int8."""


def export(
    model: str | Path,
    folder: str | Path,
    to: str = "onnx",
    *,
    trial: Trial | None = None,
    int8: bool = False,
    settings: Changes | None = None,
    outliner: bool = True,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Export HT-VIS, shape-and-motion or SAM 2.1 `to` onnx or openvino. Nothing is left if it fails.

    `settings` become a trained model's own. With `outliner`, shape-and-motion takes along the SAM 2.1 that
    it needs for boxes and clicks.
    """
    folder, trial, progress = Path(folder), trial or Trial(), progress or (lambda *_: None)
    if to not in SUFFIXES:
        raise MasktrailError(f"unknown format {to!r}; choose {' or '.join(SUFFIXES)}")
    if int8 and trial.clip is None:
        raise MasktrailError("int8 is calibrated on footage like yours; give some with --clip")
    if trial.truth and not int8:
        raise MasktrailError("--gt is for the cost of --int8")
    require("export", *(("onnxruntime", "onnx") if to == "onnx" or int8 else ()))
    checkpoint, kind, config = _source(model, settings)
    replacing.check_free(folder, [checkpoint.folder, *map(Path, filter(None, [trial.clip]))], overwrite)
    replacing.check_ours(folder)
    from masktrail.export.recording import Recording

    with TemporaryDirectory() as work, staged(folder) as new:
        scratch, recording = Path(work), Recording()
        trial = trial.ready(kind, scratch)
        wanted = trial.run(
            scratch / "a", "PyTorch", progress, model=model, settings=settings, device=recording
        )
        cost_of = costing(trial, wanted) if int8 else lambda _: None
        new.mkdir()
        if kind == "shape-motion" and outliner:
            export(DEFAULT_MODEL, new / OUTLINER, to, progress=_within(OUTLINER, progress))
        write_papers(new, config, checkpoint.folder, to)
        differences = _write_steps(recording.steps, Export(new, to, int8, {}), progress)
        found = trial.run(scratch / "b", "exported", progress, model=new, device="cpu:float32")
        replacing.claim(new, folder)
        return Report(folder, differences, Agreement.of(wanted, found), cost_of(found))


def _source(model: str | Path, changes: Changes | None) -> tuple[Checkpoint, str, dict[str, Any]]:
    """The model, its kind, and the configuration that its export gets."""
    if not find_spec("torch"):
        raise MasktrailError("exporting needs torch; do it where all of masktrail is installed")
    trained = find_trained(model, *_SETTINGS)
    checkpoint = trained or Checkpoint.find(model)
    checkpoint.refuse_export()
    config = checkpoint.config
    if trained:
        settings: Any = settings_of(trained, _SETTINGS[config["model"]], changes)
        return checkpoint, config["model"], config | {"settings": asdict(settings)}
    if not str(config.get("model_type")).startswith("sam2"):
        raise MasktrailError(f"model {model} cannot be exported; HT-VIS, shape-and-motion and SAM 2.1 can")
    refuse_settings(model, changes)
    return checkpoint, "sam2", config


def _within(part: str, progress: Progress) -> Progress:
    return lambda stage, *counts: progress(f"{stage} ({part})", *counts)


def _write_steps(steps: dict[str, "Calls"], draft: Export, progress: Progress) -> dict[str, float]:
    """Gives each step's difference from PyTorch."""
    from masktrail.export.writing import write_step

    for done, (name, calls) in enumerate(steps.items()):
        progress("exporting", done, len(steps))
        draft.steps[name] = write_step(calls, draft, name)
    draft.save()
    exported = open_runtime("cpu:float32", model=draft.folder).load(draft, dict)
    differences = {name: difference(calls, exported.pop(name)) for name, calls in steps.items()}
    progress("exporting", len(steps), len(steps))
    for name, error in () if draft.int8 else differences.items():
        if not error < _WRONG:
            raise MasktrailError(
                f"the exported step {name} differs from PyTorch by {error:.2g}; nothing is kept"
            )
    return differences
