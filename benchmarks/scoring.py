"""Time `masktrail eval` beside its peers, and at ten times the input. Linux only.

    pip install --no-deps --target /tmp/peers vos-benchmark scikit-image lazy-loader trackeval tabulate
    PYTHONPATH=/tmp/peers python benchmarks/scoring.py DAVIS/Annotations/480p

The peers go without their dependencies, because both ask for a second build of OpenCV.
"""

import json
import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from process import masktrail, python

from masktrail.core import Clip, Frame, Instance, Mask
from masktrail.formats import read, write
from masktrail.metrics import score_mot

REPEATS = 3
SIZE = 480, 854
PEER = """import sys, vos_benchmark.benchmark as peer
print(peer.benchmark([sys.argv[1]], [sys.argv[2]], num_processes=int(sys.argv[3]), verbose=False)[0][0])"""


def against_vos_benchmark(annotations: Path, folder: Path) -> None:
    """Each frame's prediction is the truth of the frame before. Both are saved as palette PNG."""
    truth = [replace(clip, frames=list(clip.frames), split="all") for clip in read(annotations)]
    late = []
    for clip in truth:
        frames = list(clip.frames)
        pairs = zip(frames, frames[:1] + frames, strict=False)
        late.append(replace(clip, frames=[replace(now, instances=before.instances) for now, before in pairs]))
    write(truth, "davis", folder / "gt")
    write(late, "davis", folder / "pred")
    scores = folder / "scores.json"
    ours, _ = masktrail(
        "eval", "vos", "--gt", folder / "gt", "--pred", folder / "pred", "--json", scores, repeats=REPEATS
    )
    theirs, printed = python(
        PEER, folder / "gt", folder / "pred", len(os.sched_getaffinity(0)), repeats=REPEATS
    )
    score = 100 * json.loads(scores.read_text())["overall"]["J&F-Mean"]
    print(f"{annotations}: {sum(len(list(clip.frames)) for clip in truth)} frames")
    print(f"  masktrail {ours:.2f} s, J&F {score:.3f}")
    print(f"  vos-benchmark {theirs:.2f} s, J&F {float(printed.split()[-1]):.3f}: {theirs / ours:.1f}x")


def traffic(length: int, *, masks: bool, life: int, errors: bool, seed: int = 0) -> Clip:
    """Ten discs at a time, each replaced after `life` frames. `errors` stray, vanish or switch id."""
    noise, frames = np.random.default_rng(seed), []
    disc = np.hypot(*np.ogrid[-25:26, -25:26]) <= 25
    for index in range(length):
        instances = []
        for lane in range(10):
            turn, age = divmod(index + lane * life // 10, life)
            x, y, id_ = 20 + 700 * age // life, 20 + 40 * lane, 1 + lane + 10 * turn
            if errors:
                x, y = x + int(noise.integers(-12, 13)), y + int(noise.integers(-12, 13))
                id_ += 1_000_000 * (life < length and lane % 3 == 0 and 2 * age > life)
            if not errors or noise.random() > 0.05:
                mask = Mask.from_crop(disc, x, y, SIZE) if masks else None
                box = x, y, x + 51 + errors * noise.random() * (not masks), y + 51
                instances.append(Instance(id_, box, mask, "car", noise.random() if errors else 1.0))
        frames.append(Frame(index, tuple(instances), SIZE))
    return Clip("traffic", frames, Path("traffic"))


def at_ten_times(folder: Path) -> None:
    """One video grows longer, which for vis and mot also multiplies its tracks."""
    for kind in "vos", "vis", "mot":
        for length in 300, 3000:
            paths = [folder / f"{kind}-{length}-{side}.jsonl" for side in ("gt", "pred")]
            for errors, path in enumerate(paths):
                life = 10**6 if kind == "vos" else 30
                write([traffic(length, masks=True, life=life, errors=bool(errors))], "jsonl", path)
            seconds, kib = masktrail("eval", kind, "--gt", paths[0], "--pred", paths[1], repeats=REPEATS)
            peak = kib / 1024
            print(f"eval {kind}, {length} frames of 10 masks: {seconds:.2f} s, {peak:.0f} MiB")


def trackeval_figures(truth: Clip, prediction: Clip) -> dict[str, float]:
    from trackeval.datasets._base_dataset import _BaseDataset
    from trackeval.metrics import CLEAR, HOTA, Identity

    data, boxes = {"num_timesteps": len(list(truth.frames))}, []
    for side, clip in ("gt", truth), ("tracker", prediction):
        places: dict[int, int] = {}
        ids = [[places.setdefault(i.id, len(places)) for i in frame.instances] for frame in clip.frames]
        data |= {f"{side}_ids": [np.array(each, int) for each in ids], f"num_{side}_ids": len(places)}
        data[f"num_{side}_dets"] = sum(map(len, ids))
        boxes.append([np.array([i.box for i in f.instances], float).reshape(-1, 4) for f in clip.frames])
    data["similarity_scores"] = [
        _BaseDataset._calculate_box_ious(*pair, "x0y0x1y1") for pair in zip(*boxes, strict=True)
    ]
    metrics = (metric({"PRINT_CONFIG": False}) for metric in (HOTA, CLEAR, Identity))
    return {name: np.mean(value) for metric in metrics for name, value in metric.eval_sequence(data).items()}


def against_trackeval() -> None:
    """Both start from boxes in memory. The short clips warm up and check agreement."""
    worst = 0.0
    for seed, length in enumerate([40] * 20 + [600, 6000]):
        pair = [traffic(length, masks=False, life=30, errors=errors, seed=seed) for errors in (False, True)]
        start = time.perf_counter()
        ours = score_mot([(pair[0], pair[1])]).summary
        middle = time.perf_counter()
        theirs = trackeval_figures(*pair)
        if length > 40:
            end = time.perf_counter()
            print(f"{length} frames: score_mot {middle - start:.2f} s, trackeval {end - middle:.2f} s")
        worst = max(worst, *(abs(value - theirs[name]) for name, value in ours.items()))
    print(f"largest difference from trackeval: {worst:.1e}")


if __name__ == "__main__":
    for source in sys.argv[1:]:
        with TemporaryDirectory() as scratch:
            against_vos_benchmark(Path(source), Path(scratch))
    with TemporaryDirectory() as scratch:
        at_ten_times(Path(scratch))
    against_trackeval()
