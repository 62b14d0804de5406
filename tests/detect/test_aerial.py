import numpy as np
import pytest

from masktrail.core.boxes import box_iou
from masktrail.detect import DetectSession
from masktrail.detect.job import _advice
from masktrail.formats import read
from masktrail.models.detector import DEFAULT_DETECTOR
from masktrail.models.folder import find_trained
from masktrail.video import read_image


def test_the_shipped_model_is_small_and_has_its_card():
    folder = find_trained("aerial", "ht-vis").folder
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 15e6
    assert "CC BY-SA" in (folder / "README.md").read_text()


@pytest.mark.parametrize("turns", [0, 1])
def test_it_finds_the_cars_of_a_street_that_it_was_not_trained_on(data, turns):
    [clip] = [clip for clip in read(data / "aerial-cars") if clip.name == "MunichStreet02-MOS85"]
    pixels, [frame] = read_image(clip.media), clip.frames
    truth = np.array([item.box for item in frame.instances])
    if turns:
        pixels, truth = np.ascontiguousarray(pixels.swapaxes(0, 1)), truth[:, [1, 0, 3, 2]]
    found = DetectSession(model="aerial", stills=True).step(pixels).instances
    hits = (box_iou(truth[:, None], [item.box for item in found]) >= 0.5).any(1).sum()
    assert 2 * hits / (len(truth) + len(found)) > 0.8


def test_only_a_default_run_for_vehicles_names_it():
    assert "--model aerial" in _advice({"model": DEFAULT_DETECTOR, "classes": ["person", "car"]})
    assert not _advice({"model": DEFAULT_DETECTOR, "classes": ["person"]})
    assert not _advice({"model": "aerial", "classes": ["car"]})
