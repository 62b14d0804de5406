"""Exports against PyTorch, the cost of int8, the speed of `aerial`, and the light install. Linux only.

python benchmarks/export.py PART... [--model NAME|DIR] [--data DIR]
"""

import subprocess
import sys
from pathlib import Path
from statistics import fmean

from ht_vis import junction, stills
from process import masktrail, python, run_parts

from masktrail.core import Span
from masktrail.export import Agreement, Trial, export
from masktrail.follow import follow_split
from masktrail.formats import read
from masktrail.metrics import pair_clips, score_vos
from masktrail.models.folder import find_trained
from masktrail.results import Output

FORMATS = "onnx", "openvino"
_FIRST_RESULT = """import os, sys
from masktrail.detect import detect_frames
next(detect_frames(sys.argv[1], model=sys.argv[2]))
os._exit(0)"""


def kind_of(model: str) -> str:
    trained = find_trained(model, "ht-vis", "shape-motion")
    return trained.config["model"] if trained else "sam2"


def trials(data: Path, work: Path, model: str) -> dict[str, Trial]:
    if kind_of(model) == "ht-vis":
        return {
            "junction at 640x360": Trial(junction(data, work, (640, 360), None), Span()),
            "junction at 1920x1080": Trial(data / "unlabelled/junction-rotating.mp4", Span(0, 30)),
        }
    return {
        "dog": davis(data, "dog", Span(0, 20)),
        "schoolgirls": Trial(data / "schoolgirls/video.mp4", Span(0, 8), data / "schoolgirls/masks"),
    }


def davis(data: Path, name: str, frames: Span) -> Trial:
    return Trial(data / "davis/JPEGImages/480p" / name, frames, data / "davis/Annotations/480p" / name)


def parity(data: Path, work: Path, model: str) -> None:
    """Whole runs in float32, on clips and at sizes that the export has not seen."""
    for to in FORMATS:
        export(model, work / to, to, outliner=False, overwrite=True)
    for name, trial in trials(data, work, model).items():
        ready = trial.ready(kind_of(model), work)
        wanted = ready.run(work / name, "", lambda *_: None, model=model, device="torch-cpu:float32")
        for to in FORMATS:
            found = ready.run(
                work / f"{name} {to}", "", lambda *_: None, model=work / to, device="cpu:float32"
            )
            print(f"  {name}, {to}: {Agreement.of(wanted, found)}", flush=True)


def int8(data: Path, work: Path, model: str) -> None:
    """Calibrated on footage of the training split, and scored against the labels of the other."""
    if kind_of(model) == "ht-vis":
        trial = Trial(data / "aerial-cars/images/train", Span(0, None, 5), stills=True)
    else:
        trial = davis(data, "goat", Span(0, 12 if kind_of(model) == "sam2" else 20))
    for to, rounded in ("onnx", False), ("onnx", True), ("openvino", True):
        folder = work / f"{to}-{rounded}"
        report = export(model, folder, to, trial=trial if rounded else None, int8=rounded, outliner=False)
        size = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        print(
            f"  {to} {'int8' if rounded else 'float32'}, {size:.0f} MB: {score(data, folder)}; {report.cost}"
        )


def score(data: Path, model: Path) -> str:
    if kind_of(str(model)) == "ht-vis":
        return stills([clip for clip in read(data / "aerial-cars") if clip.split == "val"], str(model))
    split, runs = data / "davis/ImageSets/2016/val.txt", model.with_suffix(".runs")
    frames = Span(0, 20 if kind_of(str(model)) == "sam2" else None)
    done = follow_split(split, Output(runs, ["davis"]), frames=frames, model=model)
    seconds = sum(each.seconds for each in done)
    summary = score_vos(pair_clips(read(split), read(runs / "Annotations")), frames=frames).summary
    return f"J&F {100 * summary['J&F-Mean']:.1f} in {seconds:.0f} s"


def speed(data: Path, work: Path, model: str) -> None:
    """The whole `detect` command at 640x360, with start-up and the default files."""
    video = junction(data, work, (640, 360), None)
    models = {"PyTorch": (model, "--device", "torch-cpu")}
    for to in FORMATS:
        for rounded in False, True:
            name = to + " int8" * rounded
            export(model, work / name, to, trial=Trial(video, Span(0, None, 16)), int8=rounded)
            models[name] = (work / name,)
    for name, choice in models.items():
        seconds, kib = masktrail("detect", video, "-o", work / "run", "--overwrite", "--model", *choice)
        [frames] = (list(clip.frames) for clip in read(work / "run"))
        first = "" if choice[1:] else f", first result in {python(_FIRST_RESULT, video, *choice)[0]:.2f} s"
        objects = fmean(len(frame.instances) for frame in frames)
        print(
            f"  {name}: {len(frames) / seconds:.1f} frames/s, {objects:.0f} objects, "
            f"{kib * 1.024e-3:.0f} MB{first}"
        )


def light(data: Path, work: Path, model: str) -> None:
    """The install of docs/deploy.md in a new environment for each format, and a run there."""
    run = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", work, Path(__file__).parents[1]]
    subprocess.run(run, check=True)
    job = ["detect", data / "unlabelled/junction-rotating.mp4"]
    if kind_of(model) != "ht-vis":
        box = (data / "drone-targets/person12.txt").read_text().split()[0]
        x, y, width, height = map(float, box.split(","))
        job = ["follow", data / "drone-targets/person12.mp4", "--box", f"{x},{y},{x + width},{y + height}"]
    for to in FORMATS:
        folder, tools = work / to, work / f"{to}-environment/bin"
        export(model, folder, to, overwrite=True)
        for command in (
            [sys.executable, "-m", "venv", "--clear", tools.parent],
            [tools / "pip", "install", "-q", "-r", folder / "requirements.txt"],
            [tools / "pip", "install", "-q", "--no-deps", *work.glob("*.whl")],
            [tools / "masktrail", *job, "--frames", ":8", "--model", folder, "-o", tools.parent / "run"],
            ["du", "-sm", tools.parent / "lib"],
        ):
            subprocess.run(command, check=True)
        assert not [
            *tools.parent.glob("lib/*/site-packages/torch"),
            *tools.parent.glob("lib/*/*/transformers"),
        ]


if __name__ == "__main__":
    run_parts(__doc__, {"parity": parity, "int8": int8, "speed": speed, "light": light}, "aerial")
