"""Following a drawn clip, whose true masks are known."""

from pathlib import Path
from statistics import fmean
from typing import Any

from masktrail.follow.job import follow_to_run
from masktrail.follow.prompt import Prompt
from masktrail.results import Output, Progress, Summary
from masktrail.store import Run
from masktrail.video import write_video
from masktrail.video.scene import draw_scene

_CLIP = "ladybirds.mp4"


def run_demo(folder: Path, progress: Progress | None = None, **options: Any) -> tuple[Summary, float]:
    """The run's summary, and the mean IoU of its masks. An earlier run is replaced only if it is a demo."""
    clip = folder / _CLIP
    output = Output(folder, overwrite=_is_demo(folder))
    output.check_free()
    pictures, truth = zip(*draw_scene(), strict=True)
    folder.mkdir(parents=True, exist_ok=True)
    write_video(clip, pictures)
    prompts = [Prompt(item.id, label=item.label, box=item.box) for item in truth[0].instances]
    summary = follow_to_run(clip, prompts, output, progress=progress, **options)
    with Run.open(folder) as run:
        found = {(frame.index, item.id): item.mask for frame in run.frames() for item in frame.instances}
    pairs = [(item.mask, found.get((frame.index, item.id))) for frame in truth for item in frame.instances]
    return summary, fmean(drawn.iou(mask) if mask else 0 for drawn, mask in pairs)


def _is_demo(folder: Path) -> bool:
    if not Output(folder).run_file.exists():
        return False
    with Run.open(folder) as run:
        return bool(run.settings["name"] == Path(_CLIP).stem and (folder / _CLIP).exists())
