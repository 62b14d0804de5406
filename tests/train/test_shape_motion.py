import json

import numpy as np
import pytest
from PIL import Image
from safetensors.torch import load_file
from train.scenes import SIZE, SMALL, as_run, flags, scene

from masktrail.core import Mask
from masktrail.follow import FollowSession, Prompt
from masktrail.formats import read
from masktrail.models.shape_motion import MotionPredictor
from masktrail.runtime import open_runtime
from masktrail.train import Options, Sources, train
from masktrail.train.shape_motion import judging
from masktrail.train.shape_motion.tracks import at_constant_velocity


@pytest.fixture(scope="module")
def model(labels, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    settings = {**SMALL["shape-motion"], "pretrained": "auto", "frozen_stages": 3, "second_object": 0.5}
    train("shape-motion", Sources(labels, held_out=0), folder, Options(steps=100, settings=settings))
    return folder


@pytest.fixture(scope="module")
def session(model):
    return FollowSession(model=model, device="torch-cpu")


def moving(index):
    pixels, instances = scene([("disc", 25 + 2 * (index % 30), 60), ("block", 104, 25 + index % 30)], seed=9)
    return pixels, {item.id: item.mask for item in instances}


def prompts(masks, *ids):
    return [Prompt(id_, mask=masks[id_]) for id_ in ids]


def masks_in(frame):
    return {item.id: item.mask for item in frame.instances}


def test_both_runtimes_follow_the_objects_alike(model, session):
    session.reset()
    other = FollowSession(model=model, device="cpu")
    for index in range(7):
        pixels, truth = moving(index)
        first, second = (
            masks_in(each.step(pixels, () if index else prompts(truth, 1, 2))) for each in (session, other)
        )
        assert not (first[1] & first[2]).area
        assert all(first[id_].iou(truth[id_]) > 0.6 and first[id_].iou(second[id_]) > 0.9 for id_ in truth)


def test_objects_can_come_late_be_corrected_and_be_dropped(session):
    session.reset()
    for index in range(4):
        pixels, truth = moving(index)
        found = masks_in(session.step(pixels, prompts(truth, *{0: [1], 2: [2]}.get(index, ()))))
        assert sorted(found) == [1, 2][: 1 + (index >= 2)]
    assert found[2].iou(truth[2]) > 0.6 and session.engine.bank.of(2)[0].index == 2
    assert masks_in(session.prompt(*prompts(truth, 1)))[1] == truth[1]
    assert sorted(masks_in(session.drop(1))) == [2]
    pixels, truth = moving(4)
    taken = Mask.from_crop(truth[2].crop()[:10], *truth[2].box[:2], SIZE)
    found = masks_in(session.step(pixels, taken=[taken]))
    assert found[2].area and not (found[2] & taken).area
    assert not session.engine.bank.of(1)


def test_the_memory_keeps_the_prompt_and_stays_bounded(model):
    settings = {"memory_frames": 2, "memory_every": 3, "memory_last": False}
    session = FollowSession(model=model, device="torch-cpu", settings=settings)
    for index in range(14):
        pixels, truth = moving(index)
        session.step(pixels, () if index else prompts(truth, 1))
    assert [entry.index for entry in session.engine.bank.of(1)] == [0, 9, 12]


def test_follow_takes_a_late_box_goes_backwards_and_explains(model, labels, tmp_path, cli):
    frames, [truth] = labels.with_name("run-frames"), read(labels)
    result = cli("follow", frames, "-o", tmp_path, "--model", model, "--box", "3:18,11,41,34", "--explain")
    assert result.code == 0, result.err
    for found, wanted in zip(read(tmp_path)[0].frames, truth.frames, strict=True):
        assert (found.instances[0].mask & wanted.instances[0].mask).area > 0.7 * wanted.instances[0].mask.area
    assert np.asarray(Image.open(tmp_path / "explain.png")).shape[1] > 5 * 480
    assert (
        "unknown setting 'width'"
        in cli(
            "follow", frames, "-o", tmp_path / "x", "--model", model, "--box", "1,1,9,9", "--set", "width=64"
        ).err
    )


def test_the_motion_module_learns_from_masks_alone_and_starts_the_whole_network(labels, tmp_path):
    def growing(seed):
        rows, columns = np.indices(SIZE)
        return [
            Mask.from_array(np.hypot(columns - 50 - seed - 2 * t, rows - 48) < (8 + seed) * 1.15**t)
            for t in range(6)
        ]

    lines = [f"{t} 1001 1 {SIZE[0]} {SIZE[1]} {mask.to_rle()['counts']}" for t, mask in enumerate(growing(0))]
    (tmp_path / "masks.txt").write_text("\n".join(lines))
    options = Options(steps=60, settings={"batch": 4})
    train("motion", Sources(tmp_path / "masks.txt", held_out=0), tmp_path / "motion", options)
    *masks, following = growing(3)
    predicted = MotionPredictor.open(tmp_path / "motion", "torch-cpu").predict(masks)
    assert predicted.iou(following) > at_constant_velocity(masks).iou(following) + 0.05

    options = Options(init=tmp_path / "motion", steps=2, settings=SMALL["shape-motion"])
    train("shape-motion", Sources(labels, held_out=0), tmp_path / "whole", options)
    alone, whole = (load_file(tmp_path / name / "model.safetensors") for name in ("motion", "whole"))
    assert all(whole[name].equal(value) for name, value in alone.items())


def test_the_papers_size_and_recipe_go_through_all_three_stages(labels, tmp_path, cli):
    changes = {
        "motion_stage": 1,
        "static_stage": 1,
        "main_stage": 1,
        "static_batch": 1,
        "motion_width": 16,
        "width": 64,
    }
    arguments = (
        "--size",
        "paper",
        "--recipe",
        "paper",
        "--steps",
        3,
        "--held-out",
        0,
        *flags("shape-motion", **changes),
    )
    result = cli("train", "shape-motion", "--data", labels, "-o", tmp_path, *arguments)
    assert result.code == 0 and all(f"{stage} losses" in result.out for stage in ("motion", "static", "main"))


def test_the_ablation_trains_and_scores_four_rows(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(judging, "open_runtime", lambda _: open_runtime("torch-cpu"))
    data = [as_run(tmp_path, name, length=4) for name in "ab"]
    arguments = "--ablation", "--steps", 1, "--held-out", 0.5, *flags("shape-motion")
    assert cli("train", "shape-motion", "--data", *data, "-o", tmp_path / "rows", *arguments).code == 0
    rows = json.loads((tmp_path / "rows" / "ablation.json").read_text())
    counts = [rows[name]["parameters"] for name in ("neither", "shape", "motion", "both")]
    assert counts == sorted(set(counts)) and all(0 <= row["J&F"] <= 1 for row in rows.values())
