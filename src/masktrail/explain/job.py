"""From a run to `RUN/explain.png`."""

from contextlib import closing
from pathlib import Path

from PIL import Image

from masktrail.core import MasktrailError
from masktrail.explain.panels import sheet
from masktrail.formats.png import is_signed, save_png
from masktrail.formats.staging import staged
from masktrail.models.folder import find_trained
from masktrail.models.hub import Checkpoint
from masktrail.store import Run
from masktrail.video import open_video


def check_explainable(model: str | Path, kind: str) -> Checkpoint:
    checkpoint = find_trained(model, kind)
    if checkpoint is None:
        raise MasktrailError(f"--explain shows the inside of a trained {kind} model, which {model} is not")
    checkpoint.refuse_export()
    return checkpoint


def explain_run(folder: str | Path, device: str = "auto") -> Path:
    """Look again at a few frames of a run that a trained model made, and give the picture's path."""
    with Run.open(folder) as run:
        settings, path = run.settings, run.path.with_name("explain.png")
        job = settings.get("job", {})
        follows = job.get("command") == "follow"
        checkpoint = check_explainable(job.get("model", "its model"), "shape-motion" if follows else "ht-vis")
        if not settings.get("media"):
            raise MasktrailError("the frames of a live video are gone, so its run cannot be explained")
        if path.exists() and not is_signed(path):
            raise MasktrailError(f"{path} would be lost; move it away")
        with closing(open_video(settings["media"], stills=bool(settings.get("stills")))) as video:
            if follows:
                from masktrail.explain import shape_motion

                rows = shape_motion.rows(run, video, device)
            else:
                from masktrail.explain import ht_vis

                rows = ht_vis.rows(run, video, checkpoint)
    with staged(path) as new:
        save_png(Image.fromarray(sheet(rows)), new)
    return path
