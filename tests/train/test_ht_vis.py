import json
import shutil

import numpy as np
import pytest
from PIL import Image
from safetensors.torch import load_file
from train.scenes import SMALL, as_run, flags, scene

from masktrail.core import Picture
from masktrail.core.boxes import box_iou
from masktrail.detect import DetectSession, detect_frames
from masktrail.train import Options, Sources, train
from masktrail.train.ht_vis import judging


@pytest.fixture(scope="module")
def model(labels, tmp_path_factory):
    """`aerial`, fine-tuned onto classes that it never knew."""
    folder = tmp_path_factory.mktemp("model")
    settings = {
        **SMALL["ht-vis"],
        "crop": 96,
        "light": 0.2,
        "zoom": 1.2,
        "warm_up": 0.1,
        "view": "upright",
        "frozen_stages": 2,
    }
    trained = train("ht-vis", Sources(labels), folder, Options(init="aerial", steps=150, settings=settings))
    assert trained.figures["AP50"] > 0.8
    return folder


def moving(length=6):
    return [
        scene([("disc", 30 + 6 * index, 60), ("block", 100, 25 + 4 * index)], seed=9)
        for index in range(length)
    ]


@pytest.mark.parametrize(
    "options", [{"association": "paper"}, {"interval": 0}, {"device": "torch-cpu"}], ids=str
)
def test_a_fine_tuned_model_finds_outlines_and_tracks_its_new_classes(model, options):
    session, names = DetectSession(model=model, **options), set()
    for pixels, truth in moving():
        found = session.step(pixels).instances
        for item in truth:
            best = max(found, key=lambda each: box_iou(each.box, item.box))
            assert best.mask.iou(item.mask) > 0.55
            names.add((item.label, best.label, best.id))
    assert {name[:2] for name in names} == {("disc", "disc"), ("block", "block")} and len(names) == 2


@pytest.mark.parametrize("association", ["motion", "paper"])
def test_a_restored_session_goes_on_exactly(model, association):
    pictures = [Picture(index, index / 8, pixels) for index, (pixels, _) in enumerate(moving(8))]
    whole, cut = (DetectSession(model=model, association=association) for _ in range(2))
    for picture in pictures[:4]:
        whole.step(picture)
    cut.restore(json.loads(json.dumps(whole.state())), lambda steps: pictures[3 - steps])
    assert [cut.step(each) for each in pictures[4:]] == [whole.step(each) for each in pictures[4:]]
    assert cut.state() == whole.state()


def test_fine_tuning_keeps_the_weights_of_a_class_that_was_known(model, labels, tmp_path):
    train("ht-vis", Sources(labels, classes="disc"), tmp_path, Options(init=model, steps=0))
    before, after = (load_file(folder / "model.safetensors") for folder in (model, tmp_path))
    assert json.loads((tmp_path / "config.json").read_text())["classes"] == ["disc"]
    assert after["head.logits.weight"].equal(before["head.logits.weight"][1:])
    assert after["pyramid.outputs.0.weight"].equal(before["pyramid.outputs.0.weight"])


def test_detect_explains_a_run_and_can_switch_the_memory_off(model, labels, tmp_path, cli):
    frames = labels.with_name("run-frames")
    arguments = "--model", model, "--device", "torch-cpu", "--set", "use_memory=false", "--explain"
    result = cli("detect", frames, "-o", tmp_path, *arguments)
    assert result.code == 0 and "explain.png" in result.out and "aerial" not in result.out
    assert np.asarray(Image.open(tmp_path / "explain.png")).shape[1] > 3 * 480
    assert "trained ht-vis model" in cli("detect", frames, "-o", tmp_path / "other", "--explain").err


def test_the_papers_size_and_recipe_train_and_run(labels, tmp_path, cli):
    arguments = (
        "--size",
        "paper",
        "--recipe",
        "paper",
        "--set=pretrained=none",
        "--set=longest_side=160",
        "--set=batch=2",
    )
    assert cli("train", "ht-vis", "--data", labels, "-o", tmp_path, "--steps", 1, *arguments).code == 0
    settings = json.loads((tmp_path / "config.json").read_text())["settings"]
    assert (settings["nms"], settings["levels"], settings["backbone"]) == (0.3, 5, "resnet50")
    assert (
        len(
            list(
                detect_frames(
                    labels.with_name("run-frames") / "00000.png", model=tmp_path, device="torch-cpu"
                )
            )
        )
        == 1
    )


def test_the_ablation_trains_and_scores_five_rows(tmp_path, cli, monkeypatch):
    data = [as_run(tmp_path, name, length=2) for name in "ab"]
    arguments = "--ablation", "--steps", 1, "--held-out", 0.5, "--device", "cpu", "--init", "aerial"
    # Converting five models for OpenVINO would be most of this test's time.
    monkeypatch.setattr(
        judging, "DetectSession", lambda **given: DetectSession(**given | {"device": "torch-cpu"})
    )
    result = cli("train", "ht-vis", "--data", *data, "-o", tmp_path / "rows", *arguments, *flags("ht-vis"))
    rows = json.loads((tmp_path / "rows" / "ablation.json").read_text())
    assert result.code == 0 and all(name in result.out for name in rows)
    counts = [rows[name]["parameters"] for name in ("baseline", "shoc", "phoc", "phoc-memory")]
    assert (
        len(rows) == 5 and counts == sorted(set(counts)) and all(0 <= row["AP"] <= 1 for row in rows.values())
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"masktrail": 2}, "upgrade masktrail"),
        ({"classes": "disc"}, "lacks the model's kind, classes or settings"),
        ({"classes": ["disc"]}, "do not fit its settings"),
        ({"settings": {"width": 7}}, "width is one of"),
        ({"model": "shape-motion"}, "use it with follow"),
    ],
)
def test_a_damaged_model_folder_gets_one_line(model, labels, tmp_path, cli, change, message):
    shutil.copy(model / "model.safetensors", tmp_path)
    (tmp_path / "config.json").write_text(
        json.dumps(json.loads((model / "config.json").read_text()) | change)
    )
    result = cli("detect", labels.with_name("run-frames"), "-o", tmp_path / "run", "--model", tmp_path)
    assert result.code == 1 and message in result.err and result.err.count("\n") == 1
