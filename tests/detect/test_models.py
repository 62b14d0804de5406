"""With the real models, which are downloaded on first use."""

import json

import numpy as np
import pytest
import torch
import transformers
from detect.blobs import RED, Blobs, ground, scene
from PIL import Image

from masktrail.core.boxes import box_iou
from masktrail.detect import DetectSession
from masktrail.formats import read
from masktrail.models.detector import DEFAULT_DETECTOR, HubDetector
from masktrail.models.sam2.boxes import plan_windows
from masktrail.runtime import open_runtime
from masktrail.video.scene import draw_scene

PICTURE, TRUTH = next(draw_scene(size=(240, 320)))


def reference(model, pixels, **size):
    processor = transformers.AutoImageProcessor.from_pretrained(model)
    network = transformers.AutoModelForObjectDetection.from_pretrained(model)
    with torch.inference_mode():
        output = network(**processor(images=pixels, return_tensors="pt", **size))
    [found] = processor.post_process_object_detection(output, 0, [pixels.shape[:2]])
    best = found["scores"].argsort(descending=True)[:3]
    return (found[key][best].numpy() for key in ("boxes", "scores", "labels"))


def assert_agrees(model, pixels, **size):
    found = HubDetector(model, open_runtime("cpu", exact=True)).find(pixels)
    for box, score, label in zip(*reference(model, pixels, **size), strict=True):
        off = np.abs(found.boxes - box.clip(0, pixels.shape[1::-1] * 2)).max(1)
        assert np.abs(found.scores[off < 1, label] - score).min() < 0.02


def test_detr_agrees_with_transformers():
    pixels = np.array(Image.fromarray(PICTURE.pixels).resize((1056, 800)))
    assert_agrees(DEFAULT_DETECTOR, pixels, do_resize=False)


def tiny(kind):
    stages = {"embedding_size": 8, "hidden_sizes": [8, 16, 24, 32], "depths": [1] * 4, "layer_type": "basic"}
    if kind == "yolos":
        config = transformers.YolosConfig(
            hidden_size=24, num_hidden_layers=1, intermediate_size=32, initializer_range=0.2
        )
        return config, transformers.YolosImageProcessor(size={"shortest_edge": 96, "longest_edge": 128})
    backbone = transformers.RTDetrResNetConfig(**stages, out_indices=[2, 3, 4])
    config = transformers.RTDetrV2Config(
        backbone_config=backbone,
        encoder_in_channels=[16, 24, 32],
        decoder_layers=2,
        num_queries=20,
        initializer_range=0.1,
    )
    return config, transformers.RTDetrImageProcessor(size={"height": 96, "width": 128})


@pytest.mark.parametrize("kind", ["yolos", "rt_detr_v2"])
def test_other_architectures_agree_with_transformers(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    torch.manual_seed(0)
    config, processor = tiny(kind)
    transformers.AutoModelForObjectDetection.from_config(config).save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    assert_agrees(tmp_path, PICTURE.pixels[:96, :128].copy())


def test_neighbours_share_a_window_and_strangers_do_not():
    boxes = np.array(
        [[100, 100, 130, 130], [3000, 2000, 3030, 2030], [135, 100, 165, 130], [0, 0, 3840, 2160.0]]
    )
    windows = list(plan_windows(boxes, (2160, 3840)))
    assert sorted(members for _, members in windows) == [[0, 2], [1], [3]]


def test_an_object_that_the_user_adds_is_followed():
    session, background = DetectSession(model=Blobs()), ground()
    frames = [scene([(RED, 10, 10), ((20, 240, 20), 100 + 2 * t, 80)], background) for t in range(40)]
    session.step(frames[0])
    added = session.add((98, 78, 122, 112), "crate")
    last = [session.step(pixels) for pixels in frames[1:]][-1].instances[1]
    assert (last.id, last.label) == (added, "crate")
    assert last.mask.box == pytest.approx((178, 80, 198, 110), abs=2)


def test_convert_adds_masks_to_boxes(cli, tmp_path):
    Image.fromarray(PICTURE.pixels).save(tmp_path / "a.png")
    boxes = [item.box for item in TRUTH.instances]
    labels = {
        "images": [{"id": 1, "file_name": "a.png", "width": 320, "height": 240}],
        "categories": [{"id": 1, "name": "ladybird"}],
        "annotations": [
            {"id": number, "image_id": 1, "category_id": 1, "bbox": [x0, y0, x1 - x0, y1 - y0]}
            for number, (x0, y0, x1, y1) in enumerate(boxes, 1)
        ],
    }
    (tmp_path / "boxes.json").write_text(json.dumps(labels))
    result = cli(
        "convert", tmp_path / "boxes.json", "--to", "coco", "-o", tmp_path / "out.json", "--add-masks"
    )
    assert result.code == 0
    [[frame]] = (clip.frames for clip in read(tmp_path / "out.json"))
    for item, true in zip(frame.instances, TRUTH.instances, strict=True):
        assert (item.box, item.model_labelled) == (true.box, True)
        assert item.mask.iou(true.mask) > 0.6


def test_the_command_tracks_people(cli, data, tmp_path):
    result = cli("detect", data / "pets09/video.avi", "-o", tmp_path, "--classes", "People", "--frames", ":6")
    assert (result.code, result.out.split(" in ")[0]) == (0, "3 objects (person: 3)")
    lines = [json.loads(line) for line in (tmp_path / "tracks.jsonl").read_text().splitlines()]
    [truth] = read(data / "pets09/gt.txt")
    for line, frame in zip(lines, truth.frames, strict=False):
        found = np.array([item["box"] for item in line["instances"]])
        assert (box_iou(found[:, None], [item.box for item in frame.instances]).max(0) > 0.5).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--classes", "unicorn"], "unknown class 'unicorn'; the model knows airplane, "),
        (["--line", "1,2,x,4"], "not of the form"),
        (["--stills", "--zone", "0,0,9,9"], "stills"),
        (["--model", "facebook/sam2.1-hiera-tiny"], "not an object detector"),
    ],
)
def test_the_command_refuses_in_one_line(cli, tmp_path, arguments, message):
    Image.fromarray(PICTURE.pixels).save(tmp_path / "a.png")
    result = cli("detect", tmp_path / "a.png", "-o", tmp_path / "run", *arguments)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert not (tmp_path / "run").exists()
