"""A shape-and-motion model's speed, and a motion module's predictions. Run it on an idle machine.

python benchmarks/shape_motion.py PART... --model DIR [--data DIR]
"""

import time
from pathlib import Path
from statistics import fmean

from follow import reference_seconds
from process import masktrail, run_parts

from masktrail.core import Span
from masktrail.follow import FollowSession, Prompt
from masktrail.formats import read
from masktrail.models.shape_motion import MotionPredictor
from masktrail.train import Options, Sources, train
from masktrail.train.data.corpus import Corpus
from masktrail.train.shape_motion.tracks import Tracks
from masktrail.video import open_video

HELD_OUT_KITTI = "0002", "0013", "0016"


def motion(data: Path, work: Path, model: str) -> None:
    """Next-mask IoU on the sequences that docs/shape-motion.md does not train on."""
    predictor = MotionPredictor.open(model)
    kitti = [clip for name in HELD_OUT_KITTI for clip in read(data / "kitti-mots-masks" / f"{name}.txt")]
    for name, clips in ("kitti", kitti), ("davis", read(data / "davis/ImageSets/2016/val.txt")):
        figures = Tracks(Corpus(clips, None)).score(predictor)
        print(f"  {name}:", ", ".join(f"{title} {value:.3f}" for title, value in figures.items()), flush=True)


def modules(data: Path, work: Path, model: str) -> None:
    """Seconds a frame with and without the two modules, in turns. As they start as no-ops, both networks
    make the same masks, and so see the same windows."""
    [clip] = read(data / "davis/Annotations/480p/car-shadow")
    first = [Prompt(1, mask=next(iter(clip.frames)).instances[0].mask)]
    bare, sources = {"shape": False, "motion": False}, Sources(clip.origin, held_out=0)
    for size, length in ("lite", 40), ("paper", 8):
        start = {"init": model} if size == "lite" else {"size": size}
        train(
            "shape-motion", sources, work / "base", Options(settings=bare, steps=0, overwrite=True, **start)
        )
        both = Options(init=work / "base", settings=dict.fromkeys(bare, True), steps=0, overwrite=True)
        train("shape-motion", sources, work / "both", both)
        sessions = {name: FollowSession(model=work / name) for name in ("base", "both")}
        seconds = {name: [] for name in sessions}
        for picture in open_video(clip.media).pictures(Span(0, length)):
            for name, session in sessions.items():
                begun = time.perf_counter()
                session.step(picture, () if picture.index else first)
                seconds[name].append(time.perf_counter() - begun)
        base, whole = (fmean(each[3:]) for each in seconds.values())
        print(f"  {size}: {base:.3f} s without, {whole:.3f} s with, {whole / base - 1:+.0%}", flush=True)


def speed(data: Path, work: Path, model: str) -> None:
    """The whole command on the five scoring clips, with start-up and the default files, beside SAM 2.1."""
    split = data / "davis/ImageSets/2016/val.txt"
    command = "follow", split, "-o", work / "out", "--overwrite", "--model", model
    masktrail(*command, "--frames", ":1")
    seconds, kib = masktrail(*command)
    seconds /= sum(open_video(clip.media).length for clip in read(split))
    print(f"  {seconds:.3f} s a frame, {kib / 1e6:.2f} GB, {reference_seconds(data) / seconds:.0f}x SAM 2.1")


PARTS = {"motion": motion, "modules": modules, "speed": speed}

if __name__ == "__main__":
    run_parts(__doc__, PARTS, None)
